//! The vector loop for inputs that are not adjacent, which it rearranges in registers.

use crate::cursor::{Cursor, Slot};
use crate::vector::ALIGN_FROM_BLOCKS;
use crate::{Block, Map, Sizes, Spacing, Span};
use axiswise_simd::{Dispatch, Isa, Kernel, Simd, VECTOR_BYTES, is_compact, opaque};
use std::{marker::PhantomData, mem::MaybeUninit};

/// Takes rows of at least a block, in whole blocks. The second and the last go back over results
/// that are done, which is harmless, since an input that is not adjacent is not the target.
pub struct Spaced<M>(PhantomData<M>);

impl<M: Map> Kernel for Spaced<M> {
    type Args = Span;

    #[inline(always)]
    unsafe fn run<S: Simd>(simd: S, span: &Span) {
        let Span { rows, columns, inputs: [a, b, c], stream, .. } = *span;
        if const { is_compact::<S>() } {
            unreachable!("the baseline packs its inputs");
        }
        let size = const { size_of::<M::Out<S>>() / M::LANES };
        let alignment = size_of::<M::Out<S>>().min(VECTOR_BYTES);
        let aligns = stream || columns >= ALIGN_FROM_BLOCKS * M::LANES;
        // A store whose address has none of these bits is streamed.
        let unaligned = if stream { alignment - 1 } else { usize::MAX };
        let (reversed, last) = (span.spacing == Spacing::Reversed, columns - M::LANES);
        let (slot_a, slot_b, slot_c) =
            &mut (Slot::<_, 2>::uninit(), Slot::<_, 2>::uninit(), Slot::<_, 2>::uninit());

        for row in 0..rows {
            // The inputs are then read in one direction, which the hardware's prefetcher follows.
            let row = if reversed { rows - 1 - row } else { row };
            let target = span.target_at(row, 0, 0);
            let behind = if aligns { target.addr() % alignment / size } else { 0 };
            let (mut column, mut next) = (0, M::LANES - behind);
            // SAFETY: every block is within the row, and streams only to an aligned address.
            unsafe {
                let a = Cursor::<M::A<S>>::new(simd, a, row, M::LANES, slot_a);
                let b = Cursor::<M::B<S>>::new(simd, b, row, M::LANES, slot_b);
                let c = Cursor::<M::C<S>>::new(simd, c, row, M::LANES, slot_c);
                loop {
                    column = opaque(column);
                    let (a, b, c) = if reversed {
                        if stream {
                            a.prefetch(column, -1);
                            b.prefetch(column, -1);
                            c.prefetch(column, -1);
                        }
                        let end = column + M::LANES - 1;
                        (a.reversed(simd, end), b.reversed(simd, end), c.reversed(simd, end))
                    } else {
                        if stream {
                            a.prefetch(column, 2);
                            b.prefetch(column, 2);
                            c.prefetch(column, 2);
                        }
                        let a = a.every_second(simd, column);
                        (a, b.every_second(simd, column), c.every_second(simd, column))
                    };
                    let target = target.add(column * size);
                    M::apply(simd, a, b, c).put(target, target.addr() & unaligned == 0);
                    if column == last {
                        break;
                    }
                    (column, next) = (next.min(last), next + M::LANES);
                }
            }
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
