//! Which elements the vectors of the accumulator stand for.

/// The row and first column of each vector of a block.
pub trait Cover: Copy {
    /// Whether all vectors lie in one row.
    const ONE_ROW: bool = false;

    /// The bytes to a vector, in an operand with this row stride and size of elements.
    fn offset(&self, vector: usize, stride: isize, size: usize) -> isize;

    /// The lanes that hold an element, unless all are known to.
    fn count(&self, vector: usize) -> Option<usize>;
}

#[inline(always)]
fn offset([row, column]: [usize; 2], stride: isize, size: usize) -> isize {
    row as isize * stride + (column * size) as isize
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
    fn offset(&self, vector: usize, stride: isize, size: usize) -> isize {
        offset(self.first, stride, size) + (vector * self.lanes * size) as isize
    }

    #[inline(always)]
    fn count(&self, _: usize) -> Option<usize> {
        None
    }
}

/// The same `count` columns of neighbouring rows.
#[derive(Clone, Copy)]
pub struct Tall {
    pub first: [usize; 2],
    pub count: usize,
}

impl Cover for Tall {
    #[inline(always)]
    fn offset(&self, vector: usize, stride: isize, size: usize) -> isize {
        offset(self.first, stride, size) + vector as isize * stride
    }

    #[inline(always)]
    fn count(&self, _: usize) -> Option<usize> {
        Some(self.count)
    }
}

/// Any vectors, each as its row, column and count. One may be listed twice.
#[derive(Clone, Copy)]
pub struct Scattered<const N: usize>(pub [[usize; 3]; N]);

impl<const N: usize> Cover for Scattered<N> {
    #[inline(always)]
    fn offset(&self, vector: usize, stride: isize, size: usize) -> isize {
        offset([self.0[vector][0], self.0[vector][1]], stride, size)
    }

    #[inline(always)]
    fn count(&self, vector: usize) -> Option<usize> {
        Some(self.0[vector][2])
    }
}
