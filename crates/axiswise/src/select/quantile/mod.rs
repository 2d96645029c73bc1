//! Medians and quantiles.

mod driver;
mod long;
mod picks;
mod request;

pub use request::{QuantileMethod, Quantiles};

use super::lanes::Lanes;
use super::{check_ordered, fractional, output::AxisOrder};
use crate::plan::distinct_lanes;
use crate::{Context, DType, Error, MAX_RANK, Over, Result, Tensor, TensorRef};
use axiswise_select::Keying;
use driver::Driver;
use std::mem::MaybeUninit;

impl TensorRef {
    /// The middle value, or the mean of the two middle ones. A lane that holds NaN gives NaN.
    ///
    /// ```
    /// let x = axiswise::View::new(&[5.0f32, 1.0, 2.0, 8.0, 9.0, 4.0], &[2, 3])?;
    /// assert_eq!(x.median(1)?.to_vec::<f32>()?, [2.0, 8.0]);
    /// assert_eq!(x.median(..)?.item::<f32>()?, 4.5);
    /// # Ok::<(), axiswise::Error>(())
    /// ```
    pub fn median<'a>(&self, over: impl Into<Over<'a>>) -> Result<Tensor> {
        Context::global()?.median(self, over)
    }

    /// The median of the elements that are not NaN, or NaN if there are none.
    pub fn nanmedian<'a>(&self, over: impl Into<Over<'a>>) -> Result<Tensor> {
        Context::global()?.nanmedian(self, over)
    }

    /// One or several [`Quantiles`]. A lane that holds NaN gives NaN.
    ///
    /// ```
    /// let x = axiswise::View::new(&[40, 10, 30, 20, 0], &[5])?;
    /// assert_eq!(x.quantile([0.125, 0.75], 0)?.to_vec::<f64>()?, [5.0, 30.0]);
    /// # Ok::<(), axiswise::Error>(())
    /// ```
    pub fn quantile<'a>(
        &self,
        q: impl Into<Quantiles>,
        over: impl Into<Over<'a>>,
    ) -> Result<Tensor> {
        Context::global()?.quantile(self, q, over)
    }

    /// Quantiles of the elements that are not NaN, or NaN if there are none.
    pub fn nanquantile<'a>(
        &self,
        q: impl Into<Quantiles>,
        over: impl Into<Over<'a>>,
    ) -> Result<Tensor> {
        Context::global()?.nanquantile(self, q, over)
    }
}

impl Context {
    /// See [`TensorRef::median`].
    pub fn median<'a>(&self, x: &TensorRef, over: impl Into<Over<'a>>) -> Result<Tensor> {
        self.quantiles("median", x, &0.5.into(), &over.into(), false)
    }

    /// See [`TensorRef::nanmedian`].
    pub fn nanmedian<'a>(&self, x: &TensorRef, over: impl Into<Over<'a>>) -> Result<Tensor> {
        self.quantiles("nanmedian", x, &0.5.into(), &over.into(), true)
    }

    /// See [`TensorRef::quantile`].
    pub fn quantile<'a>(
        &self,
        x: &TensorRef,
        q: impl Into<Quantiles>,
        over: impl Into<Over<'a>>,
    ) -> Result<Tensor> {
        self.quantiles("quantile", x, &q.into(), &over.into(), false)
    }

    /// See [`TensorRef::nanquantile`].
    pub fn nanquantile<'a>(
        &self,
        x: &TensorRef,
        q: impl Into<Quantiles>,
        over: impl Into<Over<'a>>,
    ) -> Result<Tensor> {
        self.quantiles("nanquantile", x, &q.into(), &over.into(), true)
    }

    fn quantiles(
        &self,
        op: &'static str,
        x: &TensorRef,
        wanted: &Quantiles,
        over: &Over<'_>,
        skip_nan: bool,
    ) -> Result<Tensor> {
        check_ordered(op, x.dtype)?;
        wanted.check()?;
        let (reduced, keepdims) = (over.axes.resolve(op, x.rank())?, over.keepdims);
        let dtype = result_dtype(op, x.dtype, wanted.method, over)?;

        // The output's axes: one for a list of quantiles, then those of `x` that stay.
        let kept = |axis: usize| reduced >> axis & 1 == 0;
        let (mut shape, mut output_axis) = ([MaybeUninit::uninit(); MAX_RANK + 1], [0u8; MAX_RANK]);
        shape[0].write(wanted.fractions.len());
        let mut rank = usize::from(wanted.listed);
        for (axis, &extent) in x.shape().iter().enumerate() {
            shape[rank].write(if kept(axis) { extent } else { 1 });
            output_axis[axis] = rank as u8;
            rank += usize::from(kept(axis) || keepdims);
        }
        let order = AxisOrder::of(x);
        let staying = order.fastest_first().filter(|&axis| kept(axis) || keepdims);
        let axes = staying.map(|axis| output_axis[axis].into()).chain(wanted.listed.then_some(0));
        // SAFETY: the shape is filled up to its rank, and every element is written below.
        let mut output = unsafe { self.result(dtype, shape[..rank].assume_init_ref(), axes)? };
        if output.is_empty() {
            return Ok(output);
        } else if x.is_empty() && dtype.is_float() {
            self.copy_into(f64::NAN, &mut output)?;
            return Ok(output);
        } else if x.is_empty() {
            let remedy = "use the linear method, which gives NaN";
            return Err(Error::EmptyReduction { op, shape: x.shape().to_vec(), remedy });
        } else if let Some(x) = distinct_lanes(x, kept) {
            self.copy_into(&self.quantiles(op, &x, wanted, over, skip_nan)?, &mut output)?;
            return Ok(output);
        }

        // SAFETY: a context's instruction set is available.
        let keying = unsafe { Keying::new(self.isa(), x.dtype) };
        let (strides, size) = (output.byte_strides(), dtype.size().trailing_zeros());
        let stride =
            |axis: usize| kept(axis).then(|| strides[usize::from(output_axis[axis])] >> size);
        let lanes = &Lanes::unordered(self.isa(), (x, &order), keying.dtype(), stride);
        if lanes.are_ragged(x) {
            return self.quantiles(op, &*self.copy(x, None)?, wanted, over, skip_nan);
        }
        Driver { context: self, lanes, keying, wanted, skip_nan, output: &output }.run()?;
        Ok(output)
    }
}

/// Also refuses the options that quantiles do not have.
#[inline]
fn result_dtype(
    op: &'static str,
    input: DType,
    method: QuantileMethod,
    over: &Over<'_>,
) -> Result<DType> {
    if over.mask.is_some() || over.initial.is_some() || over.correction != 0.0 {
        let (given, expected) = ("a mask, initial or correction", "axes, keepdims and dtype");
        return Err(Error::argument("a quantile's options", given, expected));
    }
    let natural = if method.interpolates() { fractional(input) } else { input };
    match over.dtype {
        Some(to) if to != natural && !to.is_float() => {
            Err(Error::ResultDType { op, from: input, to, remedy: "ask for a float dtype" })
        }
        asked => Ok(asked.unwrap_or(natural)),
    }
}
