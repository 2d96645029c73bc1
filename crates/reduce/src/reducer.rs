//! A reduction's kernels, with their types erased.

use crate::loops::{FoldArgs, Kernels, MergeArgs};
use crate::shortcuts::{Args, Shortcuts};
use crate::{Direction, Finish, ShortLanes, Statistic, Tile, sieve::SIEVED};
use axiswise_dtype::DType;
use axiswise_simd::{Isa, VECTOR_BYTES};

/// What tells apart the reductions that share a kernel.
#[derive(Clone, Copy, Debug, Default)]
pub struct Settings {
    /// The bits of a lane that matter: all, or all but a float's sign. This and the next three
    /// hold one lane's value in each lane of a `u64`.
    pub keep: u64,
    /// The bits to invert so that the winner of a comparison is the greatest.
    pub flip: u64,
    /// Where NaNs start, or what moves them to one end of the order.
    pub offset: u64,
    /// The largest kept bits that count.
    pub limit: u64,
    /// Whether elements may be absent because of their value.
    pub skips: bool,
    /// Whether infinities are, beside NaNs.
    pub finite: bool,
    /// Whether finite elements leave the states as they are.
    pub ignores_finite: bool,
    /// Whether a total is divided by the length.
    pub divides: bool,
    /// Whether the states count their elements, and so know that length.
    pub counts: bool,
    /// Whether the result is a square root.
    pub roots: bool,
    /// Whether an element that comes again changes nothing, not even the indices of others.
    pub ignores_repeats: bool,
    /// The extreme whose positions the states are, if they are.
    pub locates: Option<Statistic>,
    /// Whether tallies give the norm, not a spread about the mean.
    pub about_zero: bool,
    /// How a total is written.
    pub form: Form,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Form {
    #[default]
    Integer,
    /// 0 or 1.
    Truth,
    Single,
    Double,
}

/// One reduction of one dtype.
#[derive(Clone, Copy)]
pub struct Reducer {
    pub(crate) kernels: &'static Kernels,
    pub(crate) shortcuts: Option<&'static Shortcuts>,
    pub(crate) settings: Settings,
    /// The dtype of a tile's values.
    pub input: DType,
    /// The dtype of the results.
    pub output: DType,
}

impl Reducer {
    /// The elements in a vector of input.
    #[inline]
    pub fn lanes(&self) -> usize {
        self.kernels.parts << self.kernels.state.lanes_log2
    }

    /// The vectors that a row of this many elements fills.
    #[inline]
    pub fn vectors(&self, columns: usize) -> usize {
        (columns + self.lanes() - 1) >> self.lanes().trailing_zeros()
    }

    /// About how long one vector takes, in picoseconds.
    #[inline]
    pub fn picos(&self) -> usize {
        self.kernels.picos
    }

    /// Bytes of state for this many columns, or for as many folded rows.
    #[inline]
    pub fn column_bytes(&self, columns: usize) -> usize {
        let lanes = self.lanes();
        let state = self.kernels.state;
        (((columns + lanes - 1) & !(lanes - 1)) >> state.lanes_log2) * state.bytes
    }

    /// Bytes of state for this many rows, before and after they are folded.
    #[inline]
    pub fn row_bytes(&self, rows: usize) -> usize {
        rows.max(self.kernels.parts) * self.kernels.state.bytes
    }

    /// A state as a table of plain words: the words for each result, and the bytes of a word. In
    /// memory, each 64 bytes hold one word of neighbouring results, and the next word follows.
    #[inline]
    pub fn words(&self) -> (usize, usize) {
        let state = self.kernels.state;
        (state.bytes / VECTOR_BYTES, VECTOR_BYTES >> state.lanes_log2)
    }

    /// The same arithmetic on floats, with its results left in `f64`.
    pub fn unrounded(mut self) -> Reducer {
        (self.output, self.settings.form) = (self.output.promote(DType::F64), Form::Double);
        Reducer { shortcuts: None, ..self }
    }

    /// Whether `finish` reads a length.
    #[inline]
    pub fn divides(&self) -> bool {
        self.settings.divides && !self.settings.counts
    }

    /// Whether one element of a broadcast axis can stand for all.
    #[inline]
    pub fn ignores_repeats(&self) -> bool {
        self.settings.ignores_repeats
    }

    /// Whether lanes are short enough for [`shortcut`](Self::shortcut): those down this many rows,
    /// or those along this many columns in each of the `layers`.
    #[inline(always)]
    pub fn has_shortcut(&self, direction: Direction, length: usize, layers: usize) -> bool {
        self.shortcuts.is_some_and(|shortcuts| match direction {
            Direction::Down => length <= shortcuts.longest[0] && layers == 1,
            _ => {
                ((length.saturating_sub(1) >> shortcuts.step_log2) + 1) * layers
                    <= shortcuts.longest[1]
            }
        })
    }

    /// Writes the results of whole lanes. It may instead give up part of the way, and say `false`.
    ///
    /// # Safety
    /// The CPU has `isa`, the lanes are readable, and they [have a shortcut](Self::has_shortcut).
    #[inline(always)]
    pub unsafe fn shortcut(&self, isa: Isa, lanes: &ShortLanes) -> bool {
        let args = Args { lanes, settings: &self.settings, gave_up: false.into() };
        let Some(Shortcuts { down, along, lone, .. }) = self.shortcuts else { return false };
        let kernel = match lanes.direction {
            Direction::Down => down,
            _ if lanes.rows == 1 && isa != Isa::Baseline => lone,
            _ => along,
        };
        // SAFETY: the caller's promise.
        unsafe { kernel.call(isa, &args) };
        !args.gave_up.get()
    }

    /// Feeds a tile to its states.
    ///
    /// # Safety
    /// The CPU has `isa`. The tile's elements are readable and its states writable.
    #[inline]
    pub unsafe fn update(&self, isa: Isa, tile: &Tile) {
        if tile.finite && self.settings.ignores_finite && !tile.fresh {
            return;
        }
        // SAFETY: the caller's promise.
        unsafe {
            match self.settings.locates {
                Some(extreme) if tile.rows * tile.columns >= SIEVED => {
                    self.sieve(isa, tile, extreme)
                }
                _ => self.feed(isa, tile),
            }
        }
    }

    /// Runs the kernel on every element, with the conditions of [`update`](Self::update).
    #[inline(always)]
    pub(crate) unsafe fn feed(&self, isa: Isa, tile: &Tile) {
        // SAFETY: the caller's promise.
        unsafe { self.kernels.update.call(isa, &(tile as _, &raw const self.settings)) }
    }

    /// Turns the states of `rows` rows, in place, into those of as many columns.
    ///
    /// # Safety
    /// The CPU has `isa`, and `states` were updated along that many rows, at least one.
    #[inline]
    pub unsafe fn fold(&self, isa: Isa, states: *mut u8, rows: usize) {
        let args = FoldArgs { states, rows };
        // SAFETY: the caller's promise.
        unsafe { self.kernels.state.fold.call(isa, &args) }
    }

    /// Makes the states of `columns` columns that have seen nothing.
    ///
    /// # Safety
    /// The CPU has `isa`, and `states` is aligned and writable for their [`Self::column_bytes`].
    #[inline]
    pub unsafe fn clear(&self, isa: Isa, states: *mut u8, columns: usize) {
        // SAFETY: the caller's promise.
        unsafe { self.merge(isa, states, std::ptr::null(), columns) }
    }

    /// Merges each of `columns` columns of `from` into that of `into`, which may be the same.
    ///
    /// # Safety
    /// The CPU has `isa`, and both hold that many columns' states.
    #[inline]
    pub unsafe fn merge(&self, isa: Isa, into: *mut u8, from: *const u8, columns: usize) {
        let state = self.kernels.state;
        let count = (columns + (1 << state.lanes_log2) - 1) >> state.lanes_log2;
        // SAFETY: the caller's promise.
        unsafe { state.merge.call(isa, &MergeArgs { into, from, count }) }
    }

    /// Writes the results.
    ///
    /// # Safety
    /// The CPU has `isa`, and `finish` is as its type describes.
    #[inline]
    pub unsafe fn finish(&self, isa: Isa, finish: &Finish) {
        // SAFETY: the caller's promise.
        unsafe { self.kernels.state.finish.call(isa, &(finish as _, &raw const self.settings)) }
    }
}
