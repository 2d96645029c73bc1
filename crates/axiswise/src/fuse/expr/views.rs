//! Changes of an expression's shape.

use super::dim::{fits, mismatch};
use super::node::{Node, Shape};
use super::{Dim, Expr, tensor};
use crate::fuse::operation::{Class, Operation, Rearrangement, Slice};
use crate::tensor::{resolve_axes, resolve_axis};
use crate::{DType, Error, Result};
use std::ops::{Bound, RangeBounds};
use std::sync::Arc;

impl Expr<'_> {
    /// Reorders the axes: the result's axis `n` is this one's `axes[n]`.
    pub fn permute(&self, axes: &[isize]) -> Self {
        self.then(|x| {
            let rank = x.shape.len();
            resolve_axes("permute", axes, rank)?;
            if axes.len() != rank {
                let expected = format!("each of the {rank} axes once");
                return Err(Error::argument("permute's axes", format!("{axes:?}"), expected));
            }
            rearranged(x, axes.iter().map(|axis| Some(axis.rem_euclid(rank as isize) as usize)))
        })
    }

    /// Reverses the order of the axes.
    pub fn transpose(&self) -> Self {
        self.then(|x| rearranged(x, (0..x.shape.len()).rev().map(Some)))
    }

    /// Adds an axis of extent 1, which becomes the result's `axis`.
    pub fn unsqueeze(&self, axis: isize) -> Self {
        self.as_tensor().then(|x| {
            let rank = x.shape.len();
            let new = resolve_axis("unsqueeze", axis, rank + 1)?;
            rearranged(x, (0..new).map(Some).chain([None]).chain((new..rank).map(Some)))
        })
    }

    /// Drops an axis whose extent is the number 1.
    pub fn squeeze(&self, axis: isize) -> Self {
        self.then(|x| match resolve_axis("squeeze", axis, x.shape.len())? {
            axis if x.shape[axis].is_unit() => without(x, 1 << axis),
            axis => Err(Error::argument("the extent to squeeze", &x.shape[axis], "an axis of 1")),
        })
    }

    /// Reverses the elements along `axis`.
    pub fn flip(&self, axis: isize) -> Self {
        self.slice(axis, .., -1)
    }

    /// Keeps every `step`-th index of `range` along `axis`. A negative step starts from the range's
    /// last index. Negative bounds count from the end, and the range is cut to fit, but one that
    /// names a single index must find it.
    ///
    /// ```
    /// let x = axiswise::View::new(&[1, 4, 9], &[3])?;
    /// let steps = x.lazy().slice(0, 1.., 1) - x.lazy().slice(0, ..-1, 1);
    /// assert_eq!(steps.eval()?.to_vec::<i32>()?, [3, 5]);
    /// # Ok::<(), axiswise::Error>(())
    /// ```
    pub fn slice(&self, axis: isize, range: impl RangeBounds<isize>, step: isize) -> Self {
        let after = |index: isize| if index == -1 { isize::MAX } else { index.saturating_add(1) };
        let start = match range.start_bound() {
            Bound::Included(&start) => start,
            Bound::Excluded(&before) => after(before),
            Bound::Unbounded => 0,
        };
        let end = match range.end_bound() {
            Bound::Included(&last) => after(last),
            Bound::Excluded(&end) => end,
            Bound::Unbounded => isize::MAX,
        };
        self.then(|x| {
            let axis = resolve_axis("slice", axis, x.shape.len())?;
            if step == 0 {
                return Err(Error::argument("a slice's step", step, "a positive or negative one"));
            }
            let (slice, mut shape) = (Slice { start, end, step }, x.shape.to_vec());
            const HUGE: usize = isize::MAX as usize / 2;
            shape[axis] = match (shape[axis].fixed(), slice.length(HUGE)) {
                (_, HUGE) if step == 1 => return Ok(x.clone()),
                (_, HUGE) => shape[axis].clone(),
                (Some(extent), _) => slice.length(extent).into(),
                (None, 1) => 1.into(),
                _ => Dim(Node::number(Operation::Length(slice), &[&shape[axis].0], DType::I64)),
            };
            tensor(Operation::View(Rearrangement::Slice(axis, slice)), &[x], shape.into(), x.dtype)
        })
    }

    /// Keeps one index of `axis`, and drops the axis. A negative index counts from the end.
    pub fn index(&self, axis: isize, index: isize) -> Self {
        self.slice(axis, index..=index, 1).then(|x| {
            let axis = resolve_axis("index", axis, x.shape.len())?;
            match x.shape[axis].is_unit() {
                true => without(x, 1 << axis),
                false => Err(Error::argument("an index", index, "one within the axis")),
            }
        })
    }

    /// Gives the elements a new shape, in row-major order. It copies if the strides demand that.
    pub fn reshape(&self, shape: impl IntoIterator<Item = impl Into<Dim>>) -> Self {
        let shape: Shape = shape.into_iter().map(Into::into).collect();
        self.as_tensor().then(|x| {
            let mut old = (0..x.shape.len()).filter(|&axis| !x.shape[axis].is_unit());
            let source = |dim: &Dim| match dim.is_unit() {
                true => Some(None),
                false => old.next().filter(|&axis| x.shape[axis].is_same(dim)).map(Some),
            };
            match shape.iter().map(source).collect::<Option<Vec<_>>>() {
                Some(axes) if old.next().is_none() => rearranged(x, axes),
                _ => tensor(Operation::View(Rearrangement::Reshape), &[x], shape, x.dtype),
            }
        })
    }

    /// Repeats the elements, or a number, to fill `shape`.
    pub fn broadcast(&self, shape: impl IntoIterator<Item = impl Into<Dim>>) -> Self {
        let shape: Shape = shape.into_iter().map(Into::into).collect();
        self.then(|x| {
            if !fits(&x.shape, &shape) {
                let remedy = "counted from the end, each axis must be 1 or match the new shape";
                return Err(mismatch("broadcast", &x.shape, &shape, remedy));
            }
            tensor(Operation::Fill, &[x], shape, x.dtype)
        })
    }

    /// Makes a 0-d tensor of a number.
    pub(in crate::fuse) fn as_tensor(&self) -> Self {
        match &self.node {
            Ok(x) if x.class != Class::Tensor => self.broadcast(x.shape.iter()),
            _ => self.clone(),
        }
    }
}

/// Drops `axes`, which have extent 1.
pub(super) fn without(x: &Arc<Node>, axes: u64) -> Result<Arc<Node>> {
    rearranged(x, (0..x.shape.len()).filter(|axis| axes >> axis & 1 == 0).map(Some))
}

fn rearranged(x: &Arc<Node>, axes: impl IntoIterator<Item = Option<usize>>) -> Result<Arc<Node>> {
    let axes: Arc<[_]> = axes.into_iter().map(|axis| axis.map(|axis| axis as u8)).collect();
    if axes.iter().copied().eq((0..x.shape.len() as u8).map(Some)) {
        return Ok(x.clone());
    }
    let extent = |axis: &Option<u8>| axis.map_or_else(|| 1.into(), |n| x.shape[n as usize].clone());
    let shape = axes.iter().map(extent).collect();
    tensor(Operation::View(Rearrangement::Axes(axes)), &[x], shape, x.dtype)
}
