//! Makes a kernel of an operation on vectors, which chooses the loop for each span.

use crate::detours::{run_aligned, run_packed, sizes_of};
use crate::{Block, Spacing, Span, walk::walk};
use axiswise_simd::{prelude::*, *};
use std::marker::PhantomData;

/// The rows for which a kernel has bare loops, beside the one that takes any. They hold splats in
/// registers and test nothing, which pays for a few instructions on data in the caches.
#[derive(Clone, Copy)]
pub enum Bare {
    /// It has none, and is quickest to compile.
    None,
    /// Rows of adjacent elements that whole blocks can cover.
    Adjacent,
    /// Rows of any [`Spacing`] and length.
    All,
}

/// An elementwise operation on one block of lanes.
///
/// Each type holds [`LANES`](Map::LANES) elements, which gives their size in memory. Lanes past
/// the end of a row hold zeros, and their results are dropped.
pub trait Map {
    /// Elements in a block.
    const LANES: usize;
    /// The rows that have loops of their own.
    const BARE: Bare = Bare::None;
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

/// From this many bytes of results in a row, a second call that aligns the stores pays for itself:
/// where they stay in the caches, and where only aligned ones can be streamed.
const ALIGN_FROM_BYTES: [usize; 2] = [8 << 10, 512];

/// Takes any span.
struct Loop<M>(PhantomData<M>);

impl<M: Map> Kernel for Loop<M> {
    type Args = Span;

    #[inline(always)]
    unsafe fn run<S: Simd>(simd: S, span: &Span) {
        let (kernel, sizes) = &const { (vectorized::<M>(), sizes_of::<S, M>()) };
        let size = usize::from(sizes.output);
        let bits = span.edge_bits(size);
        // SAFETY: the caller's promise, and `simd` proves the instruction set.
        unsafe {
            if const { !is_compact::<S>() }
                && !bits.is_multiple_of(VECTOR_BYTES)
                && span.columns >= ALIGN_FROM_BYTES[usize::from(span.stream)] / size
                && bits.is_multiple_of(size)
            {
                return run_aligned(kernel, isa_of(simd), span, (*sizes, M::LANES));
            }
            if span.spacing != Spacing::Adjacent && (is_compact::<S>() || span.columns < M::LANES) {
                return run_packed(kernel, isa_of(simd), span, *sizes);
            }
            walk::<S, M>(simd, span)
        }
    }
}
