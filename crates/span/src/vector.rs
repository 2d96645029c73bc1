//! The one vector loop: rows, splatted operands, aligned and streaming stores, and tails.

use crate::{Block, Input, Pair, Span};
use axiswise_simd::{prelude::*, *};
use std::{marker::PhantomData, mem::MaybeUninit};

/// An elementwise operation on one block of lanes.
///
/// Each type holds [`LANES`](Map::LANES) elements, which gives their size in memory. Lanes past
/// the end of a row hold zeros, and their results are dropped.
pub trait Map {
    /// Elements in a block.
    const LANES: usize;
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

/// From this many blocks in a row, an extra partial step to align the stores pays for itself.
const ALIGN_FROM_BLOCKS: usize = 16;

struct Loop<M>(PhantomData<M>);

impl<M: Map> Kernel for Loop<M> {
    type Args = Span;

    #[inline(always)]
    unsafe fn run<S: Simd>(simd: S, span: &Span) {
        let Span { rows, columns, target_stride, inputs: [a, b, c], .. } = *span;
        if columns == 0 {
            return;
        }
        let size = size_of::<M::Out<S>>() / M::LANES;
        let alignment = size_of::<M::Out<S>>().min(VECTOR_BYTES);
        let aligns = span.stream || columns >= ALIGN_FROM_BLOCKS * M::LANES;
        let mut splats = [MaybeUninit::uninit(); 3];
        let [splat_a, splat_b, splat_c] = &mut splats;
        let mut row_target = span.target;

        for row in 0..rows {
            // SAFETY: every step stays within the row, and streams only to aligned addresses.
            unsafe {
                let mut a = Cursor::<M::A<S>>::new(simd, a, row, M::LANES, splat_a);
                let mut b = Cursor::<M::B<S>>::new(simd, b, row, M::LANES, splat_b);
                let mut c = Cursor::<M::C<S>>::new(simd, c, row, M::LANES, splat_c);
                let mut target = row_target;
                row_target = row_target.wrapping_offset(target_stride);
                let gap = target.addr().wrapping_neg() % alignment;
                let streams = span.stream && gap.is_multiple_of(size);
                let mut left = columns;
                let mut partial = if aligns { (gap / size).min(left) } else { 0 };

                // One partial step serves as head and tail, so `apply` is compiled twice. The
                // baseline has no speed target, and takes every step that way.
                loop {
                    if is_baseline(simd) {
                        partial = left.min(M::LANES);
                    }
                    if partial > 0 {
                        let a = a.first(simd, partial, M::LANES);
                        let b = b.first(simd, partial, M::LANES);
                        let c = c.first(simd, partial, M::LANES);
                        M::apply(simd, a, b, c).store_first(simd, target, partial * size);
                        target = target.add(partial * size);
                        left -= partial;
                    }
                    while !is_baseline(simd) && left >= M::LANES {
                        let result = M::apply(simd, a.next(), b.next(), c.next());
                        if streams {
                            result.stream(target);
                        } else {
                            target.cast::<M::Out<S>>().write_unaligned(result);
                        }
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

/// Walks along one row of an input. Over a splatted element it stays where it is.
struct Cursor<T> {
    at: *const u8,
    step: usize,
    block: PhantomData<T>,
}

impl<T> Cursor<T> {
    /// # Safety
    /// `row` is one of the input's, and `splat` outlives the cursor.
    #[inline(always)]
    unsafe fn new<S: Simd>(
        simd: S,
        input: Input,
        row: usize,
        lanes: usize,
        splat: &mut MaybeUninit<Pair<u8x64<S>>>,
    ) -> Self {
        let first = input.at(row, 0, 0).data;
        if const { size_of::<T>() == 0 } || !input.splat {
            return Cursor { at: first, step: size_of::<T>(), block: PhantomData };
        }
        // SAFETY: each arm reads one element.
        let repeated: u8x64<S> = unsafe {
            match size_of::<T>() / lanes {
                1 => u8x64::splat(simd, first.read()),
                2 => u16x32::splat(simd, first.cast::<u16>().read_unaligned()).to_bytes(),
                4 => u32x16::splat(simd, first.cast::<u32>().read_unaligned()).to_bytes(),
                8 => u64x8::splat(simd, first.cast::<u64>().read_unaligned()).to_bytes(),
                _ => u8x64::block_splat(load(simd, first)),
            }
        };
        let at = splat.as_mut_ptr().cast::<u8x64<S>>();
        // SAFETY: the slot holds two vectors.
        unsafe {
            at.write(repeated);
            if const { size_of::<T>() > VECTOR_BYTES } {
                at.add(1).write(repeated);
            }
        }
        Cursor { at: at.cast(), step: 0, block: PhantomData }
    }

    /// # Safety
    /// A whole block is left in the row, and any bytes are a valid `T`.
    #[inline(always)]
    unsafe fn next(&mut self) -> T {
        let source = if const { size_of::<T>() == 0 } { std::ptr::dangling() } else { self.at };
        self.at = self.at.wrapping_add(self.step);
        // SAFETY: the caller's promise.
        unsafe { source.cast::<T>().read_unaligned() }
    }

    /// # Safety
    /// `count` elements are left in the row, and they are at most a block of `lanes`.
    #[inline(always)]
    unsafe fn first<S: Simd>(&mut self, simd: S, count: usize, lanes: usize) -> T
    where
        T: Block<S>,
    {
        let source = self.at;
        self.at = self.at.wrapping_add(self.step / lanes * count);
        // SAFETY: the caller's promise.
        unsafe { T::load_first(simd, source, size_of::<T>() / lanes * count) }
    }
}
