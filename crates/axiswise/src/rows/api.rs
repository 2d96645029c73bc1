//! The calls that run normalisations.
#![allow(unsafe_code)]

use super::{Normalization, Row};
use crate::elementwise::check_same_kind;
use crate::lanes::{Job, check_shape};
use crate::tensor::resolve_axis;
use crate::{Context, DType, Error, Output, Result, Tensor, TensorRef};
use axiswise_lane::Routine;

/// With more, `eps` would overflow in `f32`.
const LARGEST_EPS: f64 = 1e30;

impl Context {
    /// Normalises `x` into a new tensor, which follows its memory order.
    ///
    /// ```
    /// use axiswise::{Context, Normalization, Row, View};
    /// let x = View::new(&[2.0f32, -2.0], &[1, 2])?;
    /// let y = Context::global()?.normalize(Normalization::RmsNorm, &x, Row::axis(1).eps(0.0))?;
    /// assert_eq!(y.to_vec::<f32>()?, [1.0, -1.0]);
    /// # Ok::<(), axiswise::Error>(())
    /// ```
    #[inline]
    pub fn normalize<'a>(
        &self,
        op: Normalization,
        x: &TensorRef,
        row: impl Into<Row<'a>>,
    ) -> Result<Tensor> {
        self.normalize_new(op, x, &row.into())
    }

    /// Normalises `x` into an output of its shape and of any float dtype.
    #[inline]
    pub fn normalize_into<'a>(
        &self,
        op: Normalization,
        x: &TensorRef,
        row: impl Into<Row<'a>>,
        out: &mut impl Output,
    ) -> Result<()> {
        // SAFETY: an output that is borrowed mutably is writable.
        unsafe { self.normalize_given(op, x, &row.into(), out) }
    }

    /// Replaces `x`, which holds floats, with its normalisation.
    #[inline]
    pub fn normalize_in_place<'a>(
        &self,
        op: Normalization,
        x: &mut impl Output,
        row: impl Into<Row<'a>>,
    ) -> Result<()> {
        // SAFETY: an output that is borrowed mutably is writable.
        unsafe { self.normalize_given(op, x, &row.into(), x) }
    }

    /// The dtype and shape that [`normalize`](Self::normalize) would give. It reads no element.
    pub fn normalize_output<'a>(
        &self,
        op: Normalization,
        x: &TensorRef,
        row: impl Into<Row<'a>>,
    ) -> Result<(DType, Vec<usize>)> {
        check(op, x, &row.into())?;
        Ok((op.result_dtype(x.dtype), x.shape().to_vec()))
    }

    fn normalize_new(&self, op: Normalization, x: &TensorRef, row: &Row<'_>) -> Result<Tensor> {
        let (axis, dtype) = (check(op, x, row)?, op.result_dtype(x.dtype));
        let routine = axiswise_rows::routine(op.operator(), dtype == DType::F64, row.eps);
        // SAFETY: the output is new and dense, and is filled or dropped.
        unsafe {
            let out = self.uninit_like(x, dtype)?;
            job(&routine, x, axis, row).run_new(self, &out).map(|()| out)
        }
    }

    /// # Safety
    /// `out` is writable, and does not overlap itself.
    unsafe fn normalize_given(
        &self,
        op: Normalization,
        x: &TensorRef,
        row: &Row<'_>,
        out: &TensorRef,
    ) -> Result<()> {
        let (axis, dtype) = (check(op, x, row)?, op.result_dtype(x.dtype));
        check_same_kind(op.name(), dtype, out.dtype)?;
        check_shape(op.name(), out, x.shape())?;
        let double = dtype == DType::F64 || out.dtype.real() == DType::F64;
        let routine = axiswise_rows::routine(op.operator(), double, row.eps);
        // SAFETY: the caller's promise, and the shape and dtype are checked.
        unsafe { job(&routine, x, axis, row).run_given(self, out) }
    }
}

impl TensorRef {
    /// Runs a normalisation that is chosen at run time, as [`Context::normalize`] does.
    #[inline]
    pub fn normalize<'a>(&self, op: Normalization, row: impl Into<Row<'a>>) -> Result<Tensor> {
        Context::global()?.normalize(op, self, row)
    }
}

#[inline(always)]
fn job<'a>(routine: &'a Routine, x: &'a TensorRef, axis: usize, row: &Row<'a>) -> Job<'a> {
    Job { routine, x, axis, reverse: false, coefficients: [row.weight, row.bias] }
}

/// Checks everything but the output, and gives the axis.
#[inline(always)]
fn check(op: Normalization, x: &TensorRef, row: &Row<'_>) -> Result<usize> {
    let axis = resolve_axis(op.name(), row.axis, x.rank())?;
    if !op.supports(x.dtype) {
        return Err(unsupported(op, x.dtype));
    }
    if !(0.0..=LARGEST_EPS).contains(&row.eps) {
        return Err(Error::argument("`eps`", row.eps, "a number from 0 to 1e30"));
    }
    let coefficients =
        [("a weight", row.weight, op.takes_weight()), ("a bias", row.bias, op.takes_bias())];
    for (name, tensor, taken) in coefficients {
        let Some(tensor) = tensor else { continue };
        if !taken {
            return Err(Error::argument(
                name,
                "given",
                format!("none with {op}, which takes none"),
            ));
        } else if !op.supports(tensor.dtype) {
            return Err(unsupported(op, tensor.dtype));
        } else if tensor.shape() != [x.shape()[axis]] {
            return Err(Error::ShapeMismatch {
                op: op.name(),
                left: x.shape().to_vec(),
                right: tensor.shape().to_vec(),
                remedy: "give a weight and a bias with one axis, as long as the normalised one",
            });
        }
    }
    Ok(axis)
}

#[cold]
fn unsupported(op: Normalization, dtype: DType) -> Error {
    let supported = DType::ALL.into_iter().filter(|&dtype| op.supports(dtype)).collect();
    let remedy = "take `real` or `abs` first";
    Error::UnsupportedDType { op: op.name(), dtype, supported, remedy }
}
