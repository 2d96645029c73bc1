//! Reductions over the rows that share an id.

mod driver;
mod few_rows;
mod tables;

use super::{check_ordered, fractional, unsupported};
use crate::{Context, DType, Error, Kind, Reduction, Result, Scalar, Tensor, TensorRef, View};
use axiswise_select::{Fold, Keying};
use driver::Recipe;

/// How a segment's rows combine.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum SegmentOp {
    /// Their sum; 0 for an empty segment.
    Sum,
    /// Their mean; NaN for an empty segment.
    Mean,
    /// The least. An empty segment needs [`Segments::initial`].
    Min,
    /// The greatest. An empty segment needs [`Segments::initial`].
    Max,
}

impl SegmentOp {
    /// Every operation.
    pub const ALL: [Self; 4] = [Self::Sum, Self::Mean, Self::Min, Self::Max];

    /// The name of its method.
    pub const fn name(self) -> &'static str {
        ["segment_sum", "segment_mean", "segment_min", "segment_max"][self as usize]
    }
}

/// How many segments there are. A plain number converts to this.
#[derive(Clone, Copy, Debug, Default)]
#[must_use]
pub struct Segments {
    count: Option<usize>,
    initial: Option<Scalar>,
}

impl From<usize> for Segments {
    fn from(count: usize) -> Self {
        Segments { count: Some(count), initial: None }
    }
}

impl Segments {
    /// One more than the largest id.
    pub fn inferred() -> Self {
        Segments::default()
    }

    /// A value that takes part in every segment's minimum or maximum.
    pub fn initial(self, value: impl Into<Scalar>) -> Self {
        Segments { initial: Some(value.into()), ..self }
    }
}

impl TensorRef {
    /// Adds up the rows, along axis 0, that have the same id. `ids` holds one integer for each row,
    /// in any order, and each is below the number of segments.
    ///
    /// ```
    /// use axiswise::View;
    /// let x = View::new(&[1.0f32, 2.0, 3.0, 4.0, 5.0, 6.0], &[3, 2])?;
    /// let ids = View::new(&[1, 0, 1], &[3])?;
    /// assert_eq!(x.segment_sum(&ids, 2)?.to_vec::<f32>()?, [3.0, 4.0, 6.0, 8.0]);
    /// # Ok::<(), axiswise::Error>(())
    /// ```
    pub fn segment_sum(&self, ids: &TensorRef, segments: impl Into<Segments>) -> Result<Tensor> {
        Context::global()?.segment_reduce(SegmentOp::Sum, self, ids, segments)
    }

    /// The mean of each segment. See [`segment_sum`](Self::segment_sum).
    pub fn segment_mean(&self, ids: &TensorRef, segments: impl Into<Segments>) -> Result<Tensor> {
        Context::global()?.segment_reduce(SegmentOp::Mean, self, ids, segments)
    }

    /// The minimum of each segment. See [`segment_sum`](Self::segment_sum).
    pub fn segment_min(&self, ids: &TensorRef, segments: impl Into<Segments>) -> Result<Tensor> {
        Context::global()?.segment_reduce(SegmentOp::Min, self, ids, segments)
    }

    /// The maximum of each segment. See [`segment_sum`](Self::segment_sum).
    pub fn segment_max(&self, ids: &TensorRef, segments: impl Into<Segments>) -> Result<Tensor> {
        Context::global()?.segment_reduce(SegmentOp::Max, self, ids, segments)
    }

    /// How often each integer from 0 up occurs in this 1-d tensor, as at least `minlength` counts
    /// of `i64`. With `weights`, the sum of each one's weights, as `f64`.
    ///
    /// ```
    /// let x = axiswise::View::new(&[2u8, 0, 2], &[3])?;
    /// assert_eq!(x.bincount(None, 4)?.to_vec::<i64>()?, [1, 0, 2, 0]);
    /// # Ok::<(), axiswise::Error>(())
    /// ```
    pub fn bincount(&self, weights: Option<&TensorRef>, minlength: usize) -> Result<Tensor> {
        Context::global()?.bincount(self, weights, minlength)
    }
}

impl Context {
    /// Any [`SegmentOp`]. See [`TensorRef::segment_sum`].
    pub fn segment_reduce(
        &self,
        op: SegmentOp,
        x: &TensorRef,
        ids: &TensorRef,
        segments: impl Into<Segments>,
    ) -> Result<Tensor> {
        self.reduce_segments(op, x, ids, segments.into())
    }

    /// See [`TensorRef::bincount`].
    pub fn bincount(
        &self,
        x: &TensorRef,
        weights: Option<&TensorRef>,
        minlength: usize,
    ) -> Result<Tensor> {
        const OP: &str = "bincount";
        check_ids(OP, x, weights.map_or(x.shape(), TensorRef::shape))?;
        let length = self.ids_needed(x)?.max(minlength);
        let Some(weights) = weights else { return self.count_ids(OP, x, length) };
        if weights.rank() != 1 {
            return Err(mismatch(OP, x, weights.shape(), "give one weight for each element"));
        } else if weights.dtype.is_complex() {
            let remedy = "use `segment_sum` for complex weights";
            return Err(unsupported(OP, weights.dtype, |dtype| !dtype.is_complex(), remedy));
        }
        let recipe = Recipe::new(OP, Fold::sum(DType::F64, false), DType::F64, length);
        self.fold_segments(weights, x, recipe)
    }

    fn reduce_segments(
        &self,
        op: SegmentOp,
        x: &TensorRef,
        ids: &TensorRef,
        Segments { count, initial }: Segments,
    ) -> Result<Tensor> {
        let (name, dtype) = (op.name(), x.dtype);
        check_ids(name, ids, x.shape())?;
        let count = count.map_or_else(|| self.ids_needed(ids), Ok)?;
        let recipe = |fold, dtype| Recipe::new(name, fold, dtype, count);
        match (op, initial) {
            (SegmentOp::Sum | SegmentOp::Mean, Some(value)) => {
                Err(Error::argument("initial", value, "it with a minimum or maximum only"))
            }
            (SegmentOp::Sum, _) => {
                let total = match dtype.kind() {
                    Kind::Unsigned => DType::U64,
                    Kind::Bool | Kind::Signed => DType::I64,
                    Kind::Float | Kind::Complex => fractional(dtype),
                };
                self.fold_segments(x, ids, recipe(Fold::sum(dtype.real(), false), total))
            }
            (SegmentOp::Mean, _) => {
                let counts = self.count_ids(name, ids, count)?;
                let recipe = recipe(Fold::sum(dtype.real(), true), fractional(dtype));
                self.fold_segments(x, ids, Recipe { divisors: Some(counts.as_slice()?), ..recipe })
            }
            (SegmentOp::Min | SegmentOp::Max, _) => {
                check_ordered(name, dtype)?;
                if initial.is_none()
                    && !x.shape()[1..].contains(&0)
                    && self.count_ids(name, ids, count)?.as_slice::<i64>()?.contains(&0)
                {
                    let remedy = "a segment is empty, so give `initial`";
                    return Err(Error::EmptyReduction {
                        op: name,
                        shape: x.shape().to_vec(),
                        remedy,
                    });
                }
                // SAFETY: a context's instruction set is available.
                let keying = unsafe { Keying::new(self.isa(), dtype) };
                let keying = if op == SegmentOp::Min { keying.descending() } else { keying };
                let start = initial
                    .map_or(Ok(!keying.highest()), |value| self.key_of(value, dtype, keying))?;
                let recipe = recipe(Fold::highest(keying.size()), dtype);
                self.fold_segments(x, ids, Recipe { keys: Some((keying, start)), ..recipe })
            }
        }
    }

    /// The key of `value` as an element of `dtype`.
    fn key_of(&self, value: Scalar, dtype: DType, keying: Keying) -> Result<i64> {
        let mut element = self.zeros(dtype, &[], crate::Order::RowMajor)?;
        self.copy_into(value, &mut element)?;
        let element = self.astype(&element, keying.dtype())?;
        let (_buffer, [key]) = self.scratch([keying.size()])?;
        // SAFETY: there is one element, and room for its key.
        unsafe {
            keying.encode(element.as_ptr(), key, 1);
            Ok(keying.get(key, 0))
        }
    }

    /// One more than the largest id.
    fn ids_needed(&self, ids: &TensorRef) -> Result<usize> {
        if ids.is_empty() {
            return Ok(0);
        }
        Ok(match self.extreme(Reduction::Max, ids)? {
            Scalar::Int(largest) => (largest + 1).clamp(0, usize::MAX as i128) as usize,
            truth => truth.to_f64() as usize + 1,
        })
    }

    /// The rows in each segment.
    pub(super) fn count_ids(
        &self,
        op: &'static str,
        ids: &TensorRef,
        segments: usize,
    ) -> Result<Tensor> {
        let ones = View::new(&[1u8], &[])?.broadcast(ids.shape())?;
        self.fold_segments(
            &ones,
            ids,
            Recipe::new(op, Fold::sum(DType::U8, false), DType::I64, segments),
        )
    }
}

/// Checks that `ids` holds one integer for each row of `shape`.
fn check_ids(op: &'static str, ids: &TensorRef, shape: &[usize]) -> Result<()> {
    if ids.dtype.is_inexact() {
        let remedy = "ids are integers, so convert them with `astype`";
        Err(unsupported(op, ids.dtype, |dtype| !dtype.is_inexact(), remedy))
    } else if ids.rank() != 1 || shape.first() != ids.shape().first() {
        Err(mismatch(op, ids, shape, "give a 1-d tensor of ids, with one for each row"))
    } else {
        Ok(())
    }
}

#[cold]
fn mismatch(op: &'static str, ids: &TensorRef, shape: &[usize], remedy: &'static str) -> Error {
    Error::ShapeMismatch { op, left: shape.to_vec(), right: ids.shape().to_vec(), remedy }
}
