//! Spans that a kernel runs as simpler ones. This code is compiled once, for all kernels.

use crate::{Map, Sizes, Spacing, Span};
use axiswise_simd::{Dispatch, Isa, Simd, VECTOR_BYTES};
use std::mem::MaybeUninit;

/// Runs each row in two parts, the second of which is filled from the edge of a cache line.
///
/// # Safety
/// As for [`run_packed`]. The rows of results are aligned to an element and longer than a line,
/// and the kernel's blocks have `lanes` elements.
#[inline(never)]
pub unsafe fn run_aligned(
    kernel: &Dispatch<Span>,
    isa: Isa,
    span: &Span,
    (sizes, lanes): (Sizes, usize),
) {
    // Inputs that are not adjacent are quick only in whole blocks, and are not the target.
    let least = if span.spacing == Spacing::Adjacent { 0 } else { lanes };
    let (columns, reversed) = (span.columns, span.spacing == Spacing::Reversed);
    for row in 0..span.rows {
        let edge = span.edge(row, sizes.output.into());
        let gap = if reversed { edge } else { edge.wrapping_neg() } % VECTOR_BYTES;
        let head = gap >> sizes.output.trailing_zeros();
        let part = |start: usize, end: usize| {
            let range = if reversed { columns - end..columns - start } else { start..end };
            span.part(row..row + 1, range, sizes)
        };
        // SAFETY: the two parts make up a row of the caller's.
        unsafe {
            if head > 0 {
                kernel.call(isa, &Span { stream: false, ..part(0, head.max(least)) });
            }
            kernel.call(isa, &part(head, columns));
        }
    }
}

/// The bytes of the elements of `M`.
pub const fn sizes_of<S: Simd, M: Map>() -> Sizes {
    const fn size<T>(lanes: usize) -> u8 {
        (size_of::<T>() / lanes) as u8
    }
    let inputs = [size::<M::A<S>>(M::LANES), size::<M::B<S>>(M::LANES), size::<M::C<S>>(M::LANES)];
    Sizes { inputs, output: size::<M::Out<S>>(M::LANES) }
}

/// The number of inputs of `M`.
pub const fn arity<S: Simd, M: Map>() -> usize {
    1 + (size_of::<M::B<S>>() > 0) as usize + (size_of::<M::C<S>>() > 0) as usize
}

/// Runs `kernel` on copies of the inputs that are adjacent, made an element at a time.
///
/// # Safety
/// The CPU has `isa`, and `span` meets its conditions for the kernel, whose elements have `sizes`.
#[cold]
#[inline(never)]
pub unsafe fn run_packed(kernel: &Dispatch<Span>, isa: Isa, span: &Span, sizes: Sizes) {
    const WIDTH: usize = 64;
    let mut slots = [MaybeUninit::<[u128; WIDTH]>::uninit(); 3];
    for row in 0..span.rows {
        for start in (0..span.columns).step_by(WIDTH) {
            let mut part = span.part(row..row + 1, start..span.columns.min(start + WIDTH), sizes);
            for (place, slot) in slots.iter_mut().enumerate() {
                let (size, slot) =
                    (usize::from(sizes.inputs[place]), slot.as_mut_ptr().cast::<u8>());
                if size == 0 || part.inputs[place].splat {
                    continue;
                }
                for column in 0..part.columns {
                    let source = part.input_at(place, 0, column, size).data;
                    // SAFETY: the element is within the span, and the slot holds a part of any size.
                    unsafe { slot.add(column * size).copy_from_nonoverlapping(source, size) }
                }
                part.inputs[place].data = slot;
            }
            // SAFETY: the part is the caller's, with the same values.
            unsafe { kernel.call(isa, &Span { spacing: Spacing::Adjacent, ..part }) }
        }
    }
}
