//! Which elements the vectors of the accumulator stand for.

use std::hint::black_box;

/// The row and first column of each vector of a block.
pub trait Cover: Copy {
    /// Whether all vectors lie in one row, and whether they all have the same columns.
    const ONE_ROW: bool = false;
    const ONE_COLUMN: bool = false;

    /// The row and column of the first vector.
    fn first(&self) -> [usize; 2];

    /// The bytes from vector to vector, given those from row to row and from column to column.
    fn step(&self, strides: [isize; 2]) -> isize;

    /// Where a vector lies, in an operand that starts at `data`.
    #[inline(always)]
    fn address(&self, data: *const u8, vector: usize, strides: [isize; 2]) -> *mut u8 {
        let [row, column] = self.first();
        let first = data.wrapping_offset(row as isize * strides[0] + column as isize * strides[1]);
        first.wrapping_offset(vector as isize * self.step(strides)).cast_mut()
    }

    /// The lanes that hold an element, unless all are known to.
    fn count(&self, vector: usize) -> Option<usize>;

    /// The same, with counts that the compiler cannot see through. It would otherwise work out the
    /// masks of every rare action for each block.
    fn hidden(self) -> Self;

    /// Whether its vectors lie in neighbouring rows, rather than side by side.
    #[inline(always)]
    fn is_down(&self) -> bool {
        Self::ONE_COLUMN
    }

    #[inline(always)]
    fn is_empty(&self, _vector: usize) -> bool {
        false
    }
}

/// Whole vectors of `lanes`, side by side.
#[derive(Clone, Copy)]
pub struct Wide {
    pub first: [usize; 2],
    pub lanes: usize,
}

impl Cover for Wide {
    const ONE_ROW: bool = true;

    #[inline(always)]
    fn first(&self) -> [usize; 2] {
        self.first
    }

    #[inline(always)]
    fn step(&self, strides: [isize; 2]) -> isize {
        self.lanes as isize * strides[1]
    }

    #[inline(always)]
    fn count(&self, _: usize) -> Option<usize> {
        None
    }

    #[inline(always)]
    fn hidden(self) -> Self {
        self
    }
}

/// The same `count` columns of neighbouring rows.
#[derive(Clone, Copy)]
pub struct Tall {
    pub first: [usize; 2],
    pub count: usize,
}

impl Cover for Tall {
    const ONE_COLUMN: bool = true;

    #[inline(always)]
    fn first(&self) -> [usize; 2] {
        self.first
    }

    #[inline(always)]
    fn step(&self, strides: [isize; 2]) -> isize {
        strides[0]
    }

    #[inline(always)]
    fn count(&self, _: usize) -> Option<usize> {
        Some(self.count)
    }

    #[inline(always)]
    fn hidden(self) -> Self {
        Tall { count: black_box(self.count), ..self }
    }
}

/// The first few lanes of vectors that lie side by side, or else in neighbouring rows. One without
/// any may lie beyond the run.
#[derive(Clone, Copy)]
pub struct Part {
    pub first: [usize; 2],
    pub lanes: usize,
    pub is_down: bool,
    /// The most lanes that count in a vector, and in all of them if they lay side by side.
    pub most: [usize; 2],
}

impl Cover for Part {
    #[inline(always)]
    fn first(&self) -> [usize; 2] {
        self.first
    }

    #[inline(always)]
    fn step(&self, strides: [isize; 2]) -> isize {
        if self.is_down { strides[0] } else { self.lanes as isize * strides[1] }
    }

    #[inline(always)]
    fn count(&self, vector: usize) -> Option<usize> {
        Some(self.most[1].saturating_sub(vector * self.lanes).min(self.most[0]))
    }

    #[inline(always)]
    fn hidden(self) -> Self {
        Part { most: [black_box(self.most[0]), black_box(self.most[1])], ..self }
    }

    #[inline(always)]
    fn is_down(&self) -> bool {
        self.is_down
    }

    #[inline(always)]
    fn is_empty(&self, vector: usize) -> bool {
        vector > 0 && self.most[1] <= vector * self.lanes
    }
}
