//! Broadcasting by naming the axis that each axis becomes, and outer products.

use super::Binary;
use crate::tensor::{Dims, Layout, resolve_axes, resolve_axis};
use crate::{Context, Error, MAX_RANK, Output, Result, Tensor, TensorRef, View};
use std::marker::PhantomData;

impl View<'_> {
    /// Repeats the elements to fill `shape`, with this view's axis `n` as its axis `axes[n]`.
    /// Nothing is copied, so an operation on two such views is an outer product of any form.
    ///
    /// ```
    /// use axiswise::View;
    /// // out[batch, i, j] = a[batch, i] * b[j, batch]
    /// let a = View::new(&[1, 2, 3, 4], &[2, 2])?.broadcast_in_dim(&[2, 2, 1], &[0, 1])?;
    /// let b = View::new(&[10, 100], &[1, 2])?.broadcast_in_dim(&[2, 2, 1], &[2, 0])?;
    /// assert_eq!((a * b)?.to_vec::<i32>()?, [10, 20, 300, 400]);
    /// # Ok::<(), axiswise::Error>(())
    /// ```
    pub fn broadcast_in_dim(mut self, shape: &[usize], axes: &[isize]) -> Result<Self> {
        const OP: &str = "broadcast_in_dim";
        Layout::check_shape(shape, 1)?;
        resolve_axes(OP, axes, shape.len())?;
        if axes.len() != self.rank() {
            let expected = format!("one axis for each of the tensor's {}", self.rank());
            return Err(Error::argument("the axis map", format!("{axes:?}"), expected));
        }
        let mut strides = Dims::from_elem(0, shape.len());
        for (&axis, (extent, stride)) in axes.iter().zip(self.layout.axes()) {
            let axis = resolve_axis(OP, axis, shape.len())?;
            if extent != 1 && extent != shape[axis] {
                let (left, right) = (self.shape().to_vec(), shape.to_vec());
                let remedy = "each axis must be 1, or match the axis that it is mapped to";
                return Err(Error::ShapeMismatch { op: OP, left, right, remedy });
            }
            strides[axis] = if extent == 1 { 0 } else { stride };
        }
        self.raw.layout = Layout { shape: Dims::from_slice(shape), strides };
        Ok(self)
    }
}

impl Context {
    /// Applies `op` to every element of `a` with every element of `b`. The result has the axes of
    /// `a`, then those of `b`.
    ///
    /// ```
    /// use axiswise::{Binary, Context, View};
    /// let (a, b) = (View::new(&[1, 2], &[2])?, View::new(&[1, 10, 100], &[3])?);
    /// let table = Context::global()?.outer(Binary::Multiply, &a, &b)?;
    /// assert_eq!(table.to_vec::<i32>()?, [1, 10, 100, 2, 20, 200]);
    /// # Ok::<(), axiswise::Error>(())
    /// ```
    pub fn outer(&self, op: Binary, a: &TensorRef, b: &TensorRef) -> Result<Tensor> {
        self.binary(op, &ahead_of(a, b)?, b)
    }

    /// As [`outer`](Self::outer), into an output.
    pub fn outer_into(
        &self,
        op: Binary,
        a: &TensorRef,
        b: &TensorRef,
        out: &mut impl Output,
    ) -> Result<()> {
        self.binary_into(op, &ahead_of(a, b)?, b, out)
    }
}

/// `a`, followed by an axis of extent 1 for each axis of `b`.
#[inline(always)]
fn ahead_of<'a>(a: &'a TensorRef, b: &TensorRef) -> Result<View<'a>> {
    let rank = a.rank() + b.rank();
    if rank > MAX_RANK {
        return Err(Error::RankTooHigh { rank });
    }
    // Pushing onto a view that then moves would cost a small call a fifth of its time.
    if let ([extent], [stride], 2) = (a.shape(), a.byte_strides(), rank) {
        let shape = Dims::from_buf_and_len([*extent, 1, 0, 0, 0], 2);
        let strides = Dims::from_buf_and_len([*stride, 0, 0, 0, 0], 2);
        let raw = TensorRef { layout: Layout { shape, strides }, ..*a };
        return Ok(View { raw, storage: PhantomData });
    }
    let mut view = a.view();
    for _ in 0..b.rank() {
        view.raw.layout.shape.push(1);
        view.raw.layout.strides.push(0);
    }
    Ok(view)
}
