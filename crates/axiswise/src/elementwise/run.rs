//! The commonest operands: those of one shape that fill their memory in one order.
#![allow(unsafe_code)]

use super::grid::{Grid, MOST_AXES, Tensors};
use super::shapes::result_layout;
use crate::tensor::{Dims, Layout};
use crate::{Context, DType, Order, Result, Tensor, TensorBase, TensorRef};

/// Longer calls are left to tiles, so that no count of bytes or picoseconds can overflow.
pub(super) const LONGEST: usize = usize::MAX >> 16;

/// A tensor that is row- or column-major, with at least one element and few axes.
#[derive(Clone, Copy)]
pub(super) struct Run<'a> {
    shape: &'a [usize],
    strides: &'a [isize],
    /// The logarithm of an element's size.
    shift: u32,
    pub order: Order,
    pub len: usize,
}

impl<'a> Run<'a> {
    /// `None` if `x` lies otherwise, even if only along an axis of extent 1.
    #[inline(always)]
    pub fn of(x: &'a TensorRef) -> Option<Self> {
        let (shape, size) = (x.shape(), x.dtype.size());
        let strides = x.byte_strides().get(..shape.len()).filter(|all| all.len() <= MOST_AXES)?;
        let is_row_major = strides.last().is_none_or(|&last| last == size as isize);
        let order = if is_row_major { Order::RowMajor } else { Order::ColumnMajor };
        let mut bytes = size;
        for axis in order.fastest_first(shape.len()) {
            (strides[axis] == bytes as isize).then_some(())?;
            bytes = bytes.wrapping_mul(shape[axis]);
        }
        let shift = size.trailing_zeros();
        let len = bytes >> shift;
        (1..=LONGEST).contains(&len).then_some(Run { shape, strides, shift, order, len })
    }

    /// The run that all of `tensors` are, each with elements of its own size.
    #[inline(always)]
    pub fn of_all(tensors: &Tensors<'a>) -> Option<Self> {
        let run = Run::of(tensors[0].or(tensors[1])?)?;
        (run.is_like(tensors[1]) && run.is_like(tensors[2])).then_some(run)
    }

    /// Whether `x`, if there is one, has this shape and order.
    #[inline(always)]
    pub fn is_like(&self, x: Option<&TensorRef>) -> bool {
        let Some(x) = x else { return true };
        let (shape, strides, shift) =
            (x.shape(), x.byte_strides(), x.dtype.size().trailing_zeros());
        if shape.len() != self.shape.len() || strides.len() != shape.len() {
            return false;
        }
        for axis in 0..shape.len() {
            if shape[axis] != self.shape[axis] || strides[axis] != self.stride(axis, shift) {
                return false;
            }
        }
        true
    }

    #[inline(always)]
    fn stride(&self, axis: usize, shift: u32) -> isize {
        self.strides[axis] >> self.shift << shift
    }

    /// # Safety
    /// Every element is written before any is read.
    #[inline(always)]
    pub unsafe fn uninit(&self, context: &Context, dtype: DType) -> Result<Tensor> {
        let shift = dtype.size().trailing_zeros();
        let axis = |axis: usize| (self.shape[axis], self.stride(axis, shift));
        // SAFETY: the caller's promise, and the strides are dense.
        unsafe { context.uninit_inline(dtype, self.len, self.shape.len(), axis) }
    }
}

impl Context {
    /// A tensor without gaps, with the shape and the memory order of `x`.
    ///
    /// # Safety
    /// Every element is written before any is read.
    #[inline(always)]
    pub(crate) unsafe fn uninit_like(&self, x: &TensorRef, dtype: DType) -> Result<Tensor> {
        // SAFETY: the caller's promise, and both layouts are dense.
        unsafe {
            match Run::of(x) {
                Some(run) => run.uninit(self, dtype),
                None => self.uninit_like_strided(x, dtype),
            }
        }
    }

    #[inline(never)]
    unsafe fn uninit_like_strided(&self, x: &TensorRef, dtype: DType) -> Result<Tensor> {
        let mut grid = Grid::EMPTY;
        // SAFETY: the caller's promise, and both layouts are dense.
        unsafe {
            match grid.plan(&[Some(x), None, None], None) {
                true => grid.uninit(self, dtype),
                false => self.uninit(dtype, result_layout(x.shape(), dtype, &[x], None)?),
            }
        }
    }

    /// A tensor of `len` elements, with the extent and stride that `axis` gives for each.
    ///
    /// # Safety
    /// They are dense, the rank is at most [`MOST_AXES`], and every element is written before any
    /// is read.
    #[inline(always)]
    pub(super) unsafe fn uninit_inline(
        &self,
        dtype: DType,
        len: usize,
        rank: usize,
        axis: impl Fn(usize) -> (usize, isize),
    ) -> Result<Tensor> {
        let storage = self.buffer_of(dtype, len)?;
        let (mut shape, mut strides) = ([0; MOST_AXES], [0; MOST_AXES]);
        // With a constant count this unrolls, and the layout is stored once.
        for n in 0..MOST_AXES {
            if n < rank {
                (shape[n], strides[n]) = axis(n);
            }
        }
        let (shape, strides) =
            (Dims::from_buf_and_len(shape, rank), Dims::from_buf_and_len(strides, rank));
        let layout = Layout { shape, strides };
        let raw = TensorRef { data: storage.as_ptr(), layout, dtype, swapped: false };
        Ok(TensorBase { raw, storage })
    }
}
