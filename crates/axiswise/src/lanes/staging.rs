//! Moves a tile between a tensor and scratch, where its rows have no gaps.
//!
//! Extents and strides come in pairs, for rows and then columns, which are passed in registers.
#![allow(unsafe_code)]

use crate::{DType, Isa, TensorRef, plan::Stage};
use axiswise_span::{Input, Span};

/// Gives the stride of the rows in `scratch`. Rows that repeat are staged once.
///
/// # Safety
/// The block at `source` lies within `x`, which casts to `dtype`, and `scratch` can hold it.
pub(super) unsafe fn gather(
    isa: Isa,
    x: &TensorRef,
    source: *const u8,
    (down, across): (isize, isize),
    (rows, columns): (usize, usize),
    dtype: DType,
    scratch: *mut u8,
) -> isize {
    let (rows, pitch) = if down == 0 { (1, 0) } else { (rows, (columns * dtype.size()) as isize) };
    let stage = Stage::new(x.dtype, x.swapped, dtype);
    // SAFETY: the caller's promise.
    unsafe { stage.gather(isa, source, [down, across], rows, columns, scratch, pitch) };
    pitch
}

/// # Safety
/// The block at `target` lies within `out`, and `scratch` holds it in a dtype that casts to that
/// of `out`. A thread that `streams` fences its stores.
pub(super) unsafe fn scatter(
    isa: Isa,
    (scratch, dtype): (*const u8, DType),
    extents: (usize, usize),
    out: &TensorRef,
    target: *mut u8,
    (down, across): (isize, isize),
    streams: bool,
) {
    let ((rows, columns), pitch) = (joined(extents, (down, across)), extents.1 * dtype.size());
    let stage = Stage::new(dtype, out.swapped, out.dtype).streaming(streams);
    // SAFETY: the caller's promise.
    unsafe { stage.scatter(isa, scratch, pitch as isize, rows, columns, target, [down, across]) }
}

/// As [`scatter`], but past the caches where the block has long runs. `spare` can hold it too.
pub(super) unsafe fn stream(
    isa: Isa,
    (mut scratch, dtype): (*const u8, DType),
    extents: (usize, usize),
    out: &TensorRef,
    target: *mut u8,
    (down, across): (isize, isize),
    spare: *mut u8,
) {
    let ((mut rows, mut columns), size) = (joined(extents, (down, across)), out.dtype.size());
    // SAFETY: the caller's promise. A transposed block without gaps fills as much of the spare.
    unsafe {
        if [down, across] == [size, extents.0 * size].map(|it| it as isize) && size <= dtype.size()
        {
            scatter(isa, (scratch, dtype), extents, out, spare, (down, across), false);
            (scratch, rows, columns) = (spare, 1, extents.0 * extents.1);
        } else if !Stage::new(dtype, out.swapped, out.dtype).is_direct(across) {
            return scatter(isa, (scratch, dtype), extents, out, target, (down, across), true);
        }
        let row = Span::row(columns, target, [Input::rows(scratch, (columns * size) as isize); 3]);
        let span = Span { rows, target_stride: down, stream: true, ..row };
        axiswise_cast::copy_kernel(out.dtype).call(isa, &span);
    }
}

/// The extents as one row, if each row continues the one before.
#[inline(always)]
fn joined((rows, columns): (usize, usize), (down, across): (isize, isize)) -> (usize, usize) {
    if down == across.wrapping_mul(columns as isize) {
        (1, rows * columns)
    } else {
        (rows, columns)
    }
}
