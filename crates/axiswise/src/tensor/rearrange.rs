//! Changes of shape and strides that copy nothing.

use super::{Dims, Layout, Order, TensorBase, View, resolve_axes, resolve_axis};
use crate::{Error, Result};
use std::ops::{Bound, RangeBounds};

impl<Storage> TensorBase<Storage> {
    /// Reorders the axes: the result's axis `n` is this tensor's `axes[n]`.
    ///
    /// ```
    /// let x = axiswise::View::new(&[0u8; 24], &[2, 3, 4])?;
    /// assert_eq!(x.permute(&[-1, 0, 1])?.shape(), [4, 2, 3]);
    /// # Ok::<(), axiswise::Error>(())
    /// ```
    pub fn permute(mut self, axes: &[isize]) -> Result<Self> {
        let rank = self.rank();
        resolve_axes("permute", axes, rank)?;
        if axes.len() != rank {
            return Err(Error::argument(
                "permute's axes",
                format!("{axes:?}"),
                format!("each of the {rank} axes once"),
            ));
        }
        let old = self.raw.layout.clone();
        for (new, &axis) in axes.iter().enumerate() {
            let axis = resolve_axis("permute", axis, rank)?;
            self.raw.layout.shape[new] = old.shape[axis];
            self.raw.layout.strides[new] = old.strides[axis];
        }
        Ok(self)
    }

    /// Reverses the order of the axes.
    pub fn transpose(mut self) -> Self {
        self.raw.layout.shape.reverse();
        self.raw.layout.strides.reverse();
        self
    }

    /// Reverses the elements along `axis`.
    pub fn flip(self, axis: isize) -> Result<Self> {
        resolve_axis("flip", axis, self.rank())?;
        self.slice(axis, .., -1)
    }

    /// Keeps every `step`-th index of `range` along `axis`. A negative step starts from the range's
    /// last index.
    ///
    /// ```
    /// let x = axiswise::View::new(&[0, 1, 2, 3, 4, 5], &[6])?;
    /// assert_eq!(x.clone().slice(0, 1.., 2)?.to_vec::<i32>()?, [1, 3, 5]);
    /// assert_eq!(x.slice(0, ..5, -2)?.to_vec::<i32>()?, [4, 2, 0]);
    /// # Ok::<(), axiswise::Error>(())
    /// ```
    pub fn slice(
        mut self,
        axis: isize,
        range: impl RangeBounds<usize>,
        step: isize,
    ) -> Result<Self> {
        let axis = resolve_axis("slice", axis, self.rank())?;
        let (extent, stride) = (self.shape()[axis], self.byte_strides()[axis]);
        let start = match range.start_bound() {
            Bound::Included(&start) => start,
            Bound::Excluded(&before) => before.saturating_add(1),
            Bound::Unbounded => 0,
        };
        let end = match range.end_bound() {
            Bound::Included(&last) => last.saturating_add(1),
            Bound::Excluded(&end) => end,
            Bound::Unbounded => extent,
        };
        if start > end || end > extent {
            return Err(Error::argument(
                "a slice's range",
                format!("{start}..{end}"),
                format!("one within 0..{extent}"),
            ));
        }
        if step == 0 {
            return Err(Error::argument("a slice's step", step, "a positive or negative one"));
        }
        let kept = (end - start).div_ceil(step.unsigned_abs());
        if kept > 0 {
            let first = if step > 0 { start } else { end - 1 };
            self.raw.data = self.raw.data.wrapping_offset(first as isize * stride);
        }
        self.raw.layout.shape[axis] = kept;
        self.raw.layout.strides[axis] = if kept > 1 { stride * step } else { stride };
        Ok(self)
    }

    /// Gives the elements a new shape, in row-major order. It fails where the strides allow that
    /// only by a copy.
    ///
    /// ```
    /// let x = axiswise::View::new(&[0u8; 24], &[4, 6])?.slice(1, ..4, 1)?;
    /// assert_eq!(x.clone().reshape(&[2, 2, 4])?.byte_strides(), [12, 6, 1]);
    /// assert!(x.reshape(&[16]).is_err());
    /// # Ok::<(), axiswise::Error>(())
    /// ```
    pub fn reshape(mut self, shape: &[usize]) -> Result<Self> {
        Layout::check_shape(shape, 1)?;
        let mismatch = |remedy| Error::ShapeMismatch {
            op: "reshape",
            left: self.shape().to_vec(),
            right: shape.to_vec(),
            remedy,
        };
        if shape.iter().product::<usize>() != self.len() {
            return Err(mismatch("give a shape with as many elements"));
        }
        let layout = self.layout.reshaped(shape, self.dtype.size());
        self.raw.layout =
            layout.ok_or_else(|| mismatch("these strides need a copy, which `to_shape` makes"))?;
        Ok(self)
    }
}

impl View<'_> {
    /// Repeats the elements to fill `shape`, by NumPy's rules.
    ///
    /// ```
    /// let x = axiswise::View::new(&[1, 2], &[2])?.broadcast(&[2, 2])?;
    /// assert_eq!(x.to_vec::<i32>()?, [1, 2, 1, 2]);
    /// # Ok::<(), axiswise::Error>(())
    /// ```
    pub fn broadcast(mut self, shape: &[usize]) -> Result<Self> {
        Layout::check_shape(shape, 1)?;
        let mut aligned = self.shape().iter().rev().zip(shape.iter().rev());
        if self.rank() > shape.len() || aligned.any(|(&from, &to)| from != to && from != 1) {
            let remedy = "counted from the end, each axis must be 1 or match the new shape";
            return Err(Error::ShapeMismatch {
                op: "broadcast",
                left: self.shape().to_vec(),
                right: shape.to_vec(),
                remedy,
            });
        }
        let strides =
            (0..shape.len()).map(|axis| self.layout.broadcast_stride(axis, shape.len())).collect();
        self.raw.layout = Layout { shape: Dims::from_slice(shape), strides };
        Ok(self)
    }
}

impl<Borrow> TensorBase<std::marker::PhantomData<Borrow>> {
    /// Declares that the elements are stored in the opposite byte order.
    ///
    /// ```
    /// let x = axiswise::View::new(&[0x0100u16], &[1])?.byte_swapped();
    /// assert_eq!(x.item::<u16>()?, 1);
    /// # Ok::<(), axiswise::Error>(())
    /// ```
    pub fn byte_swapped(mut self) -> Self {
        self.raw.swapped ^= self.dtype.size() > 1;
        self
    }
}

impl Layout {
    /// The stride along `axis` once this layout is broadcast to `rank` axes.
    #[inline]
    pub fn broadcast_stride(&self, axis: usize, rank: usize) -> isize {
        match (axis + self.shape.len()).checked_sub(rank) {
            Some(own) if self.shape[own] != 1 => self.strides[own],
            _ => 0,
        }
    }

    /// The same elements in `shape`, which has as many, if strides can say so.
    pub fn reshaped(&self, shape: &[usize], size: usize) -> Option<Layout> {
        if self.is_contiguous(Order::RowMajor, size) {
            return Layout::ordered(shape, size, Order::RowMajor).ok();
        }
        let mut old = self.axes().rev().filter(|&(extent, _)| extent != 1);
        let mut strides = Dims::from_elem(0, shape.len());
        // What is left of the evenly spaced run that new axes are being cut from.
        let (mut left, mut stride) = (1, size as isize);
        for (axis, &extent) in shape.iter().enumerate().rev() {
            while left % extent != 0 {
                let (next_extent, next_stride) = old.next()?;
                if left == 1 {
                    stride = next_stride;
                } else if stride.checked_mul(left as isize) != Some(next_stride) {
                    return None;
                }
                left *= next_extent;
            }
            strides[axis] = stride;
            left /= extent;
            stride = if left > 1 { stride * extent as isize } else { size as isize };
        }
        Some(Layout { shape: Dims::from_slice(shape), strides })
    }
}
