//! A kernel's place in one row of an input.

use crate::{Block, Input};
use axiswise_simd::{Simd, VECTOR_BYTES, prefetch};
use std::{marker::PhantomData, mem::MaybeUninit};

/// How far ahead to prefetch adjacent elements.
const AHEAD: isize = 2048;

/// Room for as much of a splatted element as a step reads.
pub type Slot<T, const REACH: usize> = MaybeUninit<[T; REACH]>;

/// Walks along a row in blocks `T`. Over a splatted element it stays where it is.
pub struct Cursor<T> {
    at: *const u8,
    /// All ones, or zero over a splatted element.
    moves: usize,
    /// The bytes of an element.
    size: usize,
    block: PhantomData<T>,
}

impl<T> Cursor<T> {
    /// For blocks of `lanes` elements, and steps that reach over `REACH` blocks.
    ///
    /// # Safety
    /// `row` is one of the input's, and `slot` outlives the cursor.
    #[inline(always)]
    pub unsafe fn new<S: Simd, const REACH: usize>(
        simd: S,
        input: Input,
        row: usize,
        lanes: usize,
        slot: &mut Slot<T, REACH>,
    ) -> Self
    where
        T: Block<S>,
    {
        let (first, size) = (input.at(row, 0, 0).data, size_of::<T>() / lanes);
        if const { size_of::<T>() == 0 } || !input.splat {
            return Cursor { at: first, moves: usize::MAX, size, block: PhantomData };
        }
        // SAFETY: the element is readable.
        let blocks = slot.write([unsafe { T::load_repeated(simd, first, size) }; REACH]);
        Cursor { at: blocks.as_ptr().cast(), moves: 0, size, block: PhantomData }
    }

    /// Where the element `steps` on from the cursor lies.
    #[inline(always)]
    fn ahead(&self, steps: usize) -> *const u8 {
        self.at.wrapping_add((steps & self.moves).wrapping_mul(self.size))
    }

    /// Asks for what a step at `column` of a row with this `spacing` will read somewhat later.
    #[inline(always)]
    pub fn prefetch(&self, column: usize, spacing: isize) {
        if const { size_of::<T>() > 0 } {
            let at =
                self.ahead(column.wrapping_mul(spacing as usize)).wrapping_offset(spacing * AHEAD);
            let lines = (size_of::<T>() * spacing.unsigned_abs()).div_ceil(VECTOR_BYTES);
            prefetch(at);
            if lines > 1 {
                prefetch(at.wrapping_add(VECTOR_BYTES));
            }
            if lines > 2 {
                prefetch(at.wrapping_add(2 * VECTOR_BYTES));
                prefetch(at.wrapping_add(3 * VECTOR_BYTES));
            }
        }
    }

    /// # Safety
    /// A whole block is left in the row, and any bytes are a valid `T`.
    #[inline(always)]
    pub unsafe fn next(&mut self) -> T {
        let source = if const { size_of::<T>() == 0 } { std::ptr::dangling() } else { self.at };
        self.at = self.at.wrapping_add(size_of::<T>() & self.moves);
        // SAFETY: the caller's promise.
        unsafe { source.cast::<T>().read_unaligned() }
    }

    /// # Safety
    /// `count` elements are left in the row, and they are at most a block.
    #[inline(always)]
    pub unsafe fn first<S: Simd>(&mut self, simd: S, count: usize) -> T
    where
        T: Block<S>,
    {
        let source = self.at;
        self.at = self.ahead(count);
        // SAFETY: the caller's promise.
        unsafe { T::load_first(simd, source, self.size * count) }
    }

    /// The block of a reversed row that ends with column `last`.
    ///
    /// # Safety
    /// The block is within the row.
    #[inline(always)]
    pub unsafe fn reversed<S: Simd>(&self, simd: S, last: usize) -> T
    where
        T: Block<S>,
    {
        // SAFETY: the caller's promise.
        unsafe { T::load_reversed(simd, self.ahead(last.wrapping_neg()), self.size) }
    }

    /// The block of a row with gaps that starts with column `first`.
    ///
    /// # Safety
    /// The block is within the row.
    #[inline(always)]
    pub unsafe fn every_second<S: Simd>(&self, simd: S, first: usize) -> T
    where
        T: Block<S>,
    {
        // SAFETY: the caller's promise. A gap shares its page with an element beside it.
        unsafe { T::load_every_second(simd, self.ahead(2 * first), self.size) }
    }
}
