//! Runs a span a page of rows at a time, through scratch that stays in the first-level cache.
#![allow(unsafe_code)]

use super::rows::Kernel;
use crate::{DType, plan::Stack};
use axiswise_cast::copy_kernel;
use axiswise_copy::Block;
use axiswise_simd::VECTOR_BYTES as LINE;
use axiswise_span::{Input, Span};

/// Memory overlaps the reads of one page with the writes of the last, if they are no larger.
pub(super) const PAGE_BYTES: usize = 8 << 10;

/// It has room for a line that the last page left unfinished.
pub(super) type Page = Stack<{ PAGE_BYTES + LINE }>;

/// Streams the results as one run, if the span streams. If it `mirrors`, the kernel also takes the
/// inputs as runs, and only the results are turned round.
///
/// # Safety
/// As for [`Kernel::call`]. The rows of results follow each other, and each fits a page. If it
/// `mirrors`, each input is one element, or reversed rows that follow each other.
#[inline(never)]
pub(super) unsafe fn run_paged(kernel: &Kernel<'_>, span: &Span, mirrors: bool) {
    let (Span { rows, columns, stream, .. }, sizes) = (*span, kernel.sizes);
    let row_bytes = columns * usize::from(sizes.output);
    let whole = columns * sizes.widest();
    let height = if rows * whole <= PAGE_BYTES { rows } else { (PAGE_BYTES / whole).max(1) };
    let (mut backwards, mut page) = (Page::new(), Page::new());
    let (page, mut waiting, mut start) = (page.start(), 0, 0);
    while start < rows {
        let end = rows.min(start + height);
        let mut part = span.part(start..end, 0..columns, sizes);
        let (target, bytes) = (part.target, part.rows * row_bytes);
        // SAFETY: the part lies within the caller's span, and fits a page after what waits there.
        unsafe {
            if stream {
                (part.target, part.stream, part.prefetch) = (page.add(waiting), false, true);
            }
            if mirrors {
                run_mirrored(kernel, &part, backwards.start())
            } else {
                kernel.call(&part)
            }
            if stream {
                // A line that is streamed in two parts costs as much as a dozen whole ones.
                let held = waiting + bytes;
                let kept = if end < rows { ((target.addr() + bytes) % LINE).min(held) } else { 0 };
                let copy = Span::row(held - kept, target.sub(waiting), [Input::row(page); 3]);
                copy_kernel(DType::U8).call(kernel.isa, &Span { stream: true, ..copy });
                page.copy_from(page.add(held - kept), kept);
                waiting = kept;
            }
        }
        start = end;
    }
}

/// # Safety
/// As for [`run_paged`] when it mirrors, and `scratch` has room for the results.
#[inline(always)]
unsafe fn run_mirrored(kernel: &Kernel<'_>, span: &Span, scratch: *mut u8) {
    let (Span { rows, columns, target, .. }, sizes) = (*span, kernel.sizes);
    let lowest = span.part(0..1, columns - 1..columns, sizes);
    let (size, run) =
        (isize::from(sizes.output), Span::row(rows * columns, scratch, lowest.inputs));
    let down = columns as isize * size;
    // SAFETY: the run has the span's elements, and the block turns each of its rows round.
    unsafe {
        kernel.call(&Span { prefetch: span.prefetch, ..run });
        let (source, source_strides) = (scratch.offset(down - size).cast_const(), [down, -size]);
        Block { rows, columns, source, source_strides, target, target_strides: [down, size] }
            .copy(kernel.isa, size as usize);
    }
}
