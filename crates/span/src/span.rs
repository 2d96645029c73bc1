//! What an elementwise kernel is asked to do.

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
        let across = if self.splat { 0 } else { column * size };
        let data = self.data.wrapping_offset(row as isize * self.row_stride).wrapping_add(across);
        Input { data, ..self }
    }
}

/// A two-dimensional job whose elements are adjacent along a row, at any alignment.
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
    /// Whether results may bypass the caches. The thread must then call
    /// [`stream_fence`](axiswise_simd::stream_fence) before anything else touches them.
    pub stream: bool,
}

impl Span {
    /// One row of `columns` results.
    #[inline(always)]
    pub const fn row(columns: usize, target: *mut u8, inputs: [Input; 3]) -> Self {
        Span { rows: 1, columns, target, target_stride: 0, inputs, stream: false }
    }

    /// Where the result for `row` and `column` goes, for results of `size` bytes.
    #[inline(always)]
    pub const fn target_at(&self, row: usize, column: usize, size: usize) -> *mut u8 {
        self.target.wrapping_offset(row as isize * self.target_stride).wrapping_add(column * size)
    }
}
