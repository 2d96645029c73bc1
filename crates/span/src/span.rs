//! What an elementwise kernel is asked to do.

use crate::Spacing;
use std::ops::Range;

/// One operand of a [`Span`].
#[derive(Clone, Copy, Debug)]
pub struct Input {
    /// The first element of the first row.
    pub data: *const u8,
    /// Bytes from one row to the next.
    pub row_stride: isize,
    /// Whether a row is one element that stands for every column.
    pub splat: bool,
}

impl Input {
    /// Fills the places that a kernel does not read.
    pub const UNUSED: Input = Input::row(std::ptr::null());

    /// Rows of adjacent elements.
    #[inline(always)]
    pub const fn rows(data: *const u8, row_stride: isize) -> Self {
        Input { data, row_stride, splat: false }
    }

    /// The same adjacent elements in every row.
    #[inline(always)]
    pub const fn row(data: *const u8) -> Self {
        Input::rows(data, 0)
    }

    /// The same element everywhere.
    #[inline(always)]
    pub const fn scalar(data: *const u8) -> Self {
        Input { data, row_stride: 0, splat: true }
    }

    /// The part that starts at `row` and `column`, for elements of `size` bytes.
    #[inline(always)]
    pub const fn at(self, row: usize, column: usize, size: usize) -> Self {
        let across = if self.splat { 0 } else { column.wrapping_mul(size) };
        let data = self.data.wrapping_offset(row as isize * self.row_stride).wrapping_add(across);
        Input { data, ..self }
    }
}

/// The bytes of a kernel's elements.
#[derive(Clone, Copy, Debug)]
pub struct Sizes {
    /// Of each input, or 0 for one that it does not have.
    pub inputs: [u8; 3],
    /// Of the result.
    pub output: u8,
}

impl Sizes {
    /// The largest of them.
    #[inline(always)]
    pub fn widest(self) -> usize {
        self.inputs.into_iter().fold(self.output, u8::max).into()
    }
}

/// A two-dimensional job whose results are adjacent along a row, at any alignment.
///
/// To run it, the target is writable and the kernel's inputs are readable, for `rows` by `columns`
/// elements of the kernel's dtypes. An input either has exactly the target's elements, or shares
/// no byte with it.
#[derive(Clone, Copy, Debug)]
pub struct Span {
    /// The number of rows.
    pub rows: usize,
    /// Elements in each row.
    pub columns: usize,
    /// Where the first result goes.
    pub target: *mut u8,
    /// Bytes from one row of results to the next.
    pub target_stride: isize,
    /// The operands in order, followed by any values.
    pub inputs: [Input; 3],
    /// How the elements lie along the rows of every input that is not a splat.
    pub spacing: Spacing,
    /// Whether results may bypass the caches. The thread must then call
    /// [`stream_fence`](axiswise_simd::stream_fence) before anything else touches them.
    pub stream: bool,
    /// Whether the inputs are worth prefetching, as they are wherever results are streamed.
    pub prefetch: bool,
}

impl Span {
    /// One row of `columns` results.
    #[inline(always)]
    pub const fn row(columns: usize, target: *mut u8, inputs: [Input; 3]) -> Self {
        let spacing = Spacing::Adjacent;
        Span {
            rows: 1,
            columns,
            target,
            target_stride: 0,
            inputs,
            spacing,
            stream: false,
            prefetch: false,
        }
    }

    /// The job for some of the rows and columns.
    #[inline(always)]
    pub fn part(&self, rows: Range<usize>, columns: Range<usize>, sizes: Sizes) -> Self {
        let (row, column) = (rows.start, columns.start);
        let input = |place: usize| self.input_at(place, row, column, sizes.inputs[place].into());
        Span {
            rows: rows.end - row,
            columns: columns.end - column,
            target: self.target_at(row, column, sizes.output.into()),
            inputs: [input(0), input(1), input(2)],
            ..*self
        }
    }

    /// Where each input that has elements of `sizes` starts, if its rows are read upwards.
    #[inline(always)]
    pub(crate) fn lowest_inputs(&self, sizes: Sizes) -> [Input; 3] {
        let column = if self.spacing == Spacing::Reversed { self.columns - 1 } else { 0 };
        let lowest = |place: usize| {
            self.inputs[place].at(0, column, usize::from(sizes.inputs[place]).wrapping_neg())
        };
        [lowest(0), lowest(1), lowest(2)]
    }

    /// The edge of a row of results, of `size` bytes each, from which a kernel fills it. Inputs are
    /// read upwards, so that is the end if they are reversed.
    #[inline(always)]
    pub(crate) fn edge(&self, row: usize, size: usize) -> usize {
        let column = if self.spacing == Spacing::Reversed { self.columns } else { 0 };
        self.target_at(row, column, size).addr()
    }

    /// The bits that are set in any row's [`edge`](Self::edge).
    #[inline(always)]
    pub(crate) fn edge_bits(&self, size: usize) -> usize {
        self.edge(0, size) | if self.rows > 1 { self.target_stride as usize } else { 0 }
    }

    /// The part of an input that starts at `row` and `column`, for elements of `size` bytes.
    #[inline(always)]
    pub const fn input_at(&self, place: usize, row: usize, column: usize, size: usize) -> Input {
        self.inputs[place].at(row, column, size.wrapping_mul(self.spacing as usize))
    }

    /// Where the result for `row` and `column` goes, for results of `size` bytes.
    #[inline(always)]
    pub const fn target_at(&self, row: usize, column: usize, size: usize) -> *mut u8 {
        self.target.wrapping_offset(row as isize * self.target_stride).wrapping_add(column * size)
    }
}
