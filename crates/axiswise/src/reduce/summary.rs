//! A tensor's vital statistics, in one pass.
#![allow(unsafe_code)]

use super::call::{Frame, Wanted};
use super::{Over, Target};
use crate::{Context, DType, Error, Result, Scalar, Tensor, TensorRef};
use axiswise_reduce::{Class, Request, Skip, Statistic};

/// Counts of a tensor's elements, and statistics of its finite ones.
///
/// ```
/// use axiswise::{Scalar, View};
/// let summary = View::new(&[3.0f32, f32::NAN, 0.0, -4.0], &[4])?.summary()?;
/// assert_eq!((summary.count, summary.nan, summary.zeros), (4, 1, 1));
/// assert_eq!((summary.min, summary.norm), (Some(Scalar::Float(-4.0)), Some(5.0)));
/// # Ok::<(), axiswise::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Summary {
    /// All elements.
    pub count: u64,
    /// The NaNs.
    pub nan: u64,
    /// The infinities.
    pub inf: u64,
    /// The zeros of either sign.
    pub zeros: u64,
    /// The least finite element. Like the rest, it is `None` if there is none. Complex numbers
    /// have no order.
    pub min: Option<Scalar>,
    /// The greatest finite element.
    pub max: Option<Scalar>,
    /// The mean of the finite elements.
    pub mean: Option<Scalar>,
    /// Their standard deviation, without a correction.
    pub std: Option<f64>,
    /// Their Euclidean norm.
    pub norm: Option<f64>,
}

/// A [`Summary`] for each result of a reduction. Where no element is finite, the norm is 0 and the
/// other statistics are NaN.
#[derive(Debug)]
pub struct Summaries {
    /// The elements in each result.
    pub count: u64,
    /// The NaNs, as `i64`.
    pub nan: Tensor,
    /// The infinities, as `i64`.
    pub inf: Tensor,
    /// The zeros, as `i64`.
    pub zeros: Tensor,
    /// The least finite element, in the input's dtype. It is `None` for complex numbers, and if the
    /// count is 0.
    pub min: Option<Tensor>,
    /// The greatest finite element, likewise.
    pub max: Option<Tensor>,
    /// The mean, as `f64` or `complex128`.
    pub mean: Tensor,
    /// The standard deviation, as `f64`.
    pub std: Tensor,
    /// The Euclidean norm, as `f64`.
    pub norm: Tensor,
}

impl Context {
    /// Summarises all of `x`.
    pub fn summary(&self, x: &TensorRef) -> Result<Summary> {
        let all = self.summaries(x, ..)?;
        let count = |tensor: &Tensor| tensor.item::<i64>().map(i64::cast_unsigned);
        let (nan, inf, zeros) = (count(&all.nan)?, count(&all.inf)?, count(&all.zeros)?);
        let value = |tensor: &Tensor| tensor.scalars().next().filter(|_| all.count > nan + inf);
        let (min, max) = (all.min.as_ref().and_then(value), all.max.as_ref().and_then(value));
        let (std, norm) =
            (value(&all.std).map(Scalar::to_f64), value(&all.norm).map(Scalar::to_f64));
        Ok(Summary {
            count: all.count,
            nan,
            inf,
            zeros,
            min,
            max,
            mean: value(&all.mean),
            std,
            norm,
        })
    }

    /// Summarises `x` along axes. Of the options, it takes `keepdims` and `correction`.
    pub fn summaries<'a>(&self, x: &TensorRef, over: impl Into<Over<'a>>) -> Result<Summaries> {
        use Statistic::*;
        let over = over.into();
        if over.mask.is_some() || over.initial.is_some() || over.dtype.is_some() {
            return Err(Error::argument(
                "a summary's option",
                "mask, initial or dtype",
                "none of them",
            ));
        }
        let frame = Frame::new("summary", x, &over)?;
        let (dtype, length) = (x.dtype, frame.length);
        let skip = if dtype.is_inexact() { Skip::NonFinite } else { Skip::Nothing };
        let reducer = |statistic| {
            // The input's own precision is enough, though the result is not rounded to it.
            let arithmetic = matches!(statistic, Mean | Deviation | Norm);
            let result = match statistic {
                Count(_) => DType::I64,
                Min | Max => dtype,
                _ => dtype.promote(if dtype.is_inexact() { DType::F32 } else { DType::F64 }),
            };
            let request = Request { statistic, dtype, result, skip, length };
            (request, if arithmetic { request.reducer().unrounded() } else { request.reducer() })
        };
        let counts = [Count(Class::NaN), Count(Class::Infinite), Count(Class::Zero)];
        let extremes = if dtype.is_complex() || length == 0 { &[][..] } else { &[Min, Max] };
        let mut parts = Vec::new();
        for &statistic in counts.iter().chain(&[Mean, Deviation, Norm]).chain(extremes) {
            let (request, reducer) = reducer(statistic);
            let result = if matches!(statistic, Min | Max) { dtype } else { reducer.output };
            // SAFETY: the pass below fills it, or it is dropped.
            parts.push((request, reducer, unsafe { frame.allocate(self, result)? }));
        }
        let wanted = parts.iter().map(|(request, reducer, out)| Wanted {
            request: *request,
            reducer: *reducer,
            target: Target::Results(out),
        });
        // SAFETY: the targets are new.
        unsafe { frame.write_all(self, &wanted.collect::<Vec<_>>())? };
        let mut results = parts.into_iter().map(|(_, _, out)| out);
        let [nan, inf, zeros, mean, std, norm] =
            std::array::from_fn(|_| results.next().expect("made above"));
        let (min, max) = (results.next(), results.next());
        Ok(Summaries { count: length as u64, nan, inf, zeros, min, max, mean, std, norm })
    }
}

impl TensorRef {
    /// Counts the NaNs, infinities and zeros, and describes the finite elements, in one pass.
    pub fn summary(&self) -> Result<Summary> {
        Context::global()?.summary(self)
    }

    /// A [`summary`](Self::summary) along axes.
    pub fn summaries<'a>(&self, over: impl Into<Over<'a>>) -> Result<Summaries> {
        Context::global()?.summaries(self, over)
    }
}
