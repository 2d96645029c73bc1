//! A reduction's kernels, with their types erased.

use crate::loops::{FoldArgs, Kernels, MergeArgs};
use axiswise_dtype::DType;
use axiswise_simd::{Isa, VECTOR_BYTES};

/// Rows of adjacent elements, at any alignment.
#[derive(Clone, Copy, Debug)]
pub struct Rows {
    /// The first element of the first row.
    pub data: *const u8,
    /// Bytes from one row to the next.
    pub stride: isize,
    /// Where the readable bytes end if they run on from row to row without a gap, or null.
    pub end: *const u8,
}

impl Rows {
    /// No rows: the mask of a tile whose elements are all present.
    pub const NONE: Rows = Rows { data: std::ptr::null(), stride: 0, end: std::ptr::null() };

    /// `rows` rows of `row_bytes` each.
    #[inline(always)]
    pub fn new(data: *const u8, stride: isize, rows: usize, row_bytes: usize) -> Rows {
        let gapless = stride == row_bytes as isize;
        let end = if gapless { data.wrapping_add(rows * row_bytes) } else { std::ptr::null() };
        Rows { data, stride, end }
    }
}

/// Memory that will be read soon, and need not be valid.
#[derive(Clone, Copy, Debug, Default)]
pub struct Ahead {
    /// Its start.
    pub data: *const u8,
    /// Its size.
    pub bytes: usize,
}

/// Which of a tile's axes are reduced.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    /// Each column has a result.
    Down,
    /// Each row has a result.
    Along,
    /// The tile has one result.
    Whole,
}

/// Elements for the states to take in. It has at least one.
#[derive(Clone, Copy, Debug)]
pub struct Tile {
    /// The number of rows.
    pub rows: usize,
    /// Elements in each row.
    pub columns: usize,
    /// Elements of the reducer's input dtype.
    pub values: Rows,
    /// One byte for each element, zero where it is absent, or [`Rows::NONE`].
    pub mask: Rows,
    /// Which axes are reduced.
    pub direction: Direction,
    /// The first column's or row's states, aligned to 64 bytes.
    pub states: *mut u8,
    /// Whether the states hold nothing yet, and are to be overwritten.
    pub fresh: bool,
    /// Whether every value is known to be finite, so that none need be skipped.
    pub finite: bool,
    /// What to prefetch, bit by bit, on the way.
    pub ahead: Ahead,
    /// The first element's logical index.
    pub index: i64,
    /// How the index grows from row to row and from column to column. Neither is negative.
    pub index_strides: [i64; 2],
}

impl Tile {
    /// A tile without a mask or indices, for fresh states.
    #[inline(always)]
    pub fn new(
        [rows, columns]: [usize; 2],
        values: Rows,
        direction: Direction,
        states: *mut u8,
    ) -> Tile {
        let (mask, index_strides) = (Rows::NONE, [0; 2]);
        Tile {
            rows,
            columns,
            values,
            mask,
            direction,
            states,
            fresh: true,
            finite: false,
            ahead: Ahead::default(),
            index: 0,
            index_strides,
        }
    }
}

/// States to turn into results.
#[derive(Clone, Copy, Debug)]
pub struct Finish {
    /// One lane for each result.
    pub states: *const u8,
    /// The number of results.
    pub count: usize,
    /// Takes `count` adjacent elements of the reducer's output dtype, at any alignment.
    pub target: *mut u8,
    /// What a mean divides by, unless there are `lengths`.
    pub length: f64,
    /// A divisor for each mean, or null.
    pub lengths: *const f64,
    /// What a variance takes off its divisor.
    pub correction: f64,
}

impl Finish {
    /// For one result that needs no length.
    #[inline(always)]
    pub fn one(states: *const u8, target: *mut u8) -> Finish {
        Finish { states, count: 1, target, length: 1.0, lengths: std::ptr::null(), correction: 0.0 }
    }
}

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
    /// Whether the result is a square root.
    pub roots: bool,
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
        self
    }

    /// Whether `finish` reads a length.
    #[inline]
    pub fn divides(&self) -> bool {
        self.settings.divides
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
