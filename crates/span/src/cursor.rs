//! A kernel's place in the rows of an input.

use crate::{Block, Input};
use axiswise_simd::{Simd, VECTOR_BYTES, opaque, prefetch};
use std::mem::MaybeUninit;

/// How far ahead to prefetch.
const AHEAD: usize = 2048;

/// Room for as much of a splatted element as a step reads.
pub type Slot<T> = MaybeUninit<[T; 2]>;

/// Reads the blocks `T` of one row after another. Over a splatted element it stays where it is.
pub struct Cursor<T> {
    /// The lowest element of this row, or the slot.
    start: *const u8,
    /// All ones over a splatted element, and otherwise zero.
    still: usize,
    /// The rows that are yet to come.
    rest: Input,
    slot: *mut T,
    /// The bytes of an element.
    size: usize,
}

impl<T: Copy> Cursor<T> {
    /// Stands before the first row, for blocks of `lanes` elements.
    #[inline(always)]
    pub fn new(input: Input, lanes: usize, slot: &mut Slot<T>) -> Self {
        let (slot, size) = (slot.as_mut_ptr().cast::<T>(), size_of::<T>() / lanes);
        let still = if size > 0 { opaque(usize::from(input.splat).wrapping_neg()) } else { 0 };
        Cursor { start: slot.cast(), still, rest: input, slot, size }
    }

    /// # Safety
    /// The input has another row, and the slot is still alive.
    #[inline(always)]
    pub unsafe fn next_row<S: Simd>(&mut self, simd: S)
    where
        T: Block<S>,
    {
        if self.still != 0 {
            // SAFETY: the caller's promise.
            unsafe {
                let block = T::load_repeated(simd, self.rest.data, self.size);
                self.slot.write(block);
                self.slot.add(1).write(block);
            }
        } else if const { size_of::<T>() > 0 } {
            self.start = self.rest.data;
        }
        self.rest = self.rest.at(1, 0, 0);
    }

    /// Where the element `steps` on from the lowest lies.
    #[inline(always)]
    fn at(&self, steps: usize) -> *const u8 {
        self.start.wrapping_add((steps & !self.still).wrapping_mul(self.size))
    }

    /// Asks for what lies somewhat after the block that starts `steps` elements on.
    #[inline(always)]
    pub fn prefetch(&self, steps: usize) {
        // A block of four lines is a table, and at hand.
        for line in 0..const { size_of::<T>().div_ceil(VECTOR_BYTES) % 4 } {
            prefetch(self.at(steps).wrapping_add(AHEAD + line * VECTOR_BYTES));
        }
    }

    /// The block of adjacent elements that starts with `column`.
    ///
    /// # Safety
    /// The block is within the row, and any bytes are a valid `T`.
    #[inline(always)]
    pub unsafe fn whole(&self, column: usize) -> T {
        // SAFETY: the caller's promise.
        unsafe { self.at(column).cast::<T>().read_unaligned() }
    }

    /// # Safety
    /// The row has `count` adjacent elements from `column` on, and they are at most a block.
    #[inline(always)]
    pub unsafe fn first<S: Simd>(&self, simd: S, column: usize, count: usize) -> T
    where
        T: Block<S>,
    {
        // SAFETY: the caller's promise.
        unsafe { T::load_first(simd, self.at(column), self.size * count) }
    }

    /// The block of a row with gaps that starts `steps` elements on.
    ///
    /// # Safety
    /// The block is within the row.
    #[inline(always)]
    pub unsafe fn every_second<S: Simd>(&self, simd: S, steps: usize) -> T
    where
        T: Block<S>,
    {
        // SAFETY: the caller's promise. A gap shares its page with an element beside it.
        unsafe { T::load_every_second(simd, self.at(steps), self.size) }
    }
}
