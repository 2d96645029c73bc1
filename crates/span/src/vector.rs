//! The vector loop: rows, splatted operands, aligned and streaming stores, and tails.

use crate::cursor::{Cursor, Slot};
use crate::{
    Block, Spacing, Span,
    spaced::{Spaced, run_packed, sizes_of},
};
use axiswise_simd::{prelude::*, *};
use std::{hint::black_box, marker::PhantomData};

/// An elementwise operation on one block of lanes.
///
/// Each type holds [`LANES`](Map::LANES) elements, which gives their size in memory. Lanes past
/// the end of a row hold zeros, and their results are dropped.
pub trait Map {
    /// Elements in a block.
    const LANES: usize;
    /// Whether the operation is common enough to be worth its build time twice over: for an
    /// unrolled loop, and a second one that reads any [`Spacing`] a vector at a time.
    const HOT: bool = false;
    /// The first input.
    type A<S: Simd>: Block<S>;
    /// The second input, or [`Unused`](crate::Unused).
    type B<S: Simd>: Block<S>;
    /// The third input, or [`Unused`](crate::Unused).
    type C<S: Simd>: Block<S>;
    /// The result.
    type Out<S: Simd>: Block<S>;

    /// Computes one block. Implementations are `#[inline(always)]`.
    fn apply<S: Simd>(simd: S, a: Self::A<S>, b: Self::B<S>, c: Self::C<S>) -> Self::Out<S>;
}

/// Compiles `M` into a kernel for every instruction set.
pub const fn vectorized<M: Map>() -> Dispatch<Span> {
    Dispatch::of::<Loop<M>>()
}

/// The instruction set that `simd` stands for. It folds to a constant.
#[inline(always)]
pub fn isa_of<S: Simd>(simd: S) -> Isa {
    match is_baseline(simd) {
        true => Isa::Baseline,
        false if has_lane_masks(simd) => Isa::Avx512,
        false if cfg!(target_arch = "x86_64") => Isa::Avx2,
        false => Isa::Neon,
    }
}

/// From this many blocks in a row, an extra step to align the stores pays for itself.
pub(crate) const ALIGN_FROM_BLOCKS: usize = 48;

struct Loop<M>(PhantomData<M>);

impl<M: Map> Kernel for Loop<M> {
    type Args = Span;

    #[inline(always)]
    unsafe fn run<S: Simd>(simd: S, span: &Span) {
        // SAFETY: the caller's promise, and `simd` proves the instruction set.
        unsafe {
            match span.spacing {
                Spacing::Adjacent => {}
                _ if const { M::HOT && !is_compact::<S>() } && span.columns >= M::LANES => {
                    // Inlined, it would lengthen the start of every call.
                    return black_box(const { Dispatch::of::<Spaced<M>>() })
                        .call(isa_of(simd), span);
                }
                _ => {
                    let (kernel, sizes) = &const { (vectorized::<M>(), sizes_of::<S, M>()) };
                    return run_packed(kernel, isa_of(simd), span, *sizes);
                }
            }
        }
        let Span { rows, columns, target_stride, inputs: [a, b, c], stream, .. } = *span;
        if columns == 0 {
            return;
        }
        let size = const { size_of::<M::Out<S>>() / M::LANES };
        let alignment = size_of::<M::Out<S>>().min(VECTOR_BYTES);
        let aligns = stream || columns >= ALIGN_FROM_BLOCKS * M::LANES;
        let (slot_a, slot_b, slot_c) =
            &mut (Slot::<_, 1>::uninit(), Slot::<_, 1>::uninit(), Slot::<_, 1>::uninit());
        let mut row_target = span.target;

        for row in 0..rows {
            // SAFETY: every step stays within the row, and streams only to aligned addresses.
            unsafe {
                let mut a = Cursor::<M::A<S>>::new(simd, a, row, M::LANES, slot_a);
                let mut b = Cursor::<M::B<S>>::new(simd, b, row, M::LANES, slot_b);
                let mut c = Cursor::<M::C<S>>::new(simd, c, row, M::LANES, slot_c);
                let mut target = row_target;
                row_target = row_target.wrapping_offset(target_stride);
                let gap = target.addr().wrapping_neg() % alignment;
                let streams = stream && gap.is_multiple_of(size);
                let mut left = columns;
                let mut partial = if aligns { (gap / size).min(left) } else { 0 };

                // One partial step serves as head and tail, so `apply` is compiled twice. The
                // baseline takes every step that way.
                loop {
                    if const { is_compact::<S>() } {
                        partial = left.min(M::LANES);
                    }
                    if partial > 0 {
                        let a = a.first(simd, partial);
                        let (b, c) = (b.first(simd, partial), c.first(simd, partial));
                        M::apply(simd, a, b, c).store_first(simd, target, partial * size);
                        target = target.add(partial * size);
                        left -= partial;
                    }
                    while const { !is_compact::<S>() } && left >= M::LANES {
                        if const { !M::HOT } {
                            left = opaque(left);
                        } else if streams {
                            a.prefetch(0, 1);
                            b.prefetch(0, 1);
                            c.prefetch(0, 1);
                        }
                        M::apply(simd, a.next(), b.next(), c.next()).put(target, streams);
                        target = target.add(size_of::<M::Out<S>>());
                        left -= M::LANES;
                    }
                    if left == 0 {
                        break;
                    }
                    partial = left;
                }
            }
        }
    }
}
