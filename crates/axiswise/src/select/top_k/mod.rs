//! The largest or smallest elements along an axis.

mod search;

use super::{check_ordered, lanes::Lanes, output::AxisOrder};
use crate::plan::distinct_lanes;
use crate::tensor::{Dims, resolve_axis};
use crate::{Context, DType, Error, Result, Tensor, TensorRef};
use axiswise_select::Keying;
use search::Search;

/// Elements chosen along an axis, best first. Both tensors have `k` places on that axis.
#[derive(Debug)]
pub struct TopK {
    /// The elements, in the input's dtype.
    pub values: Tensor,
    /// Where they were along the axis, as `i64`.
    pub indices: Tensor,
}

impl TensorRef {
    /// The `k` largest elements along `axis`, largest first. NaN ranks highest, and of equal
    /// elements the first wins.
    ///
    /// ```
    /// let x = axiswise::View::new(&[3, 9, 1, 9, 5], &[5])?;
    /// let top = x.top_k(3, -1)?;
    /// assert_eq!(top.values.to_vec::<i32>()?, [9, 9, 5]);
    /// assert_eq!(top.indices.to_vec::<i64>()?, [1, 3, 4]);
    /// # Ok::<(), axiswise::Error>(())
    /// ```
    pub fn top_k(&self, k: usize, axis: isize) -> Result<TopK> {
        Context::global()?.top_k(self, k, axis)
    }

    /// The `k` smallest elements along `axis`, smallest first. See [`top_k`](Self::top_k).
    pub fn bottom_k(&self, k: usize, axis: isize) -> Result<TopK> {
        Context::global()?.bottom_k(self, k, axis)
    }
}

impl Context {
    /// See [`TensorRef::top_k`].
    pub fn top_k(&self, x: &TensorRef, k: usize, axis: isize) -> Result<TopK> {
        self.leaders("top_k", x, k, axis, |keying| keying)
    }

    /// See [`TensorRef::bottom_k`].
    pub fn bottom_k(&self, x: &TensorRef, k: usize, axis: isize) -> Result<TopK> {
        self.leaders("bottom_k", x, k, axis, |keying| keying.descending().nan_lowest())
    }

    fn leaders(
        &self,
        op: &'static str,
        x: &TensorRef,
        k: usize,
        axis: isize,
        direct: fn(Keying) -> Keying,
    ) -> Result<TopK> {
        check_ordered(op, x.dtype)?;
        let axis = resolve_axis(op, axis, x.rank())?;
        let (mut shape, order) = (Dims::from_slice(x.shape()), AxisOrder::of(x));
        let len = std::mem::replace(&mut shape[axis], k);
        if k > len {
            return Err(Error::argument(
                "k",
                k,
                format!("at most {len}, the length of axis {axis}"),
            ));
        }
        // SAFETY: every lane's `k` results are written below.
        let mut top = unsafe {
            let values = self.result(x.dtype, &shape, order.fastest_first())?;
            TopK { values, indices: self.result(DType::I64, &shape, order.fastest_first())? }
        };
        if top.values.is_empty() {
            return Ok(top);
        } else if let Some(x) = distinct_lanes(x, |other| other != axis) {
            let distinct = self.leaders(op, &x, k, axis as isize, direct)?;
            self.copy_into(&distinct.values, &mut top.values)?;
            self.copy_into(&distinct.indices, &mut top.indices)?;
            return Ok(top);
        }
        // SAFETY: a context's instruction set is available.
        let keying = direct(unsafe { Keying::new(self.isa(), x.dtype) }.zeros_tied());
        let keying = if len >= 1 << 30 { keying.widened() } else { keying };
        let lanes = Lanes::ordered(self.isa(), (x, &order), axis, keying.dtype(), &top.values);
        if lanes.are_ragged(x) {
            return self.leaders(op, &*self.copy(x, None)?, k, axis as isize, direct);
        }
        Search { context: self, lanes: &lanes, keying, k, axis, top: &top }.run()?;
        Ok(top)
    }
}
