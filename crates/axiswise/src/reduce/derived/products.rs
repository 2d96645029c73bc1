//! Dot products and weighted means.

use super::{Call, Link, Recipe, allocated, working_dtype};
use crate::elementwise::{broadcast_shape, broadcasts_to};
use crate::tensor::Dims;
use crate::{Binary, Context, DType, Error, Op, Output, Over, Reduction, Result};
use crate::{Tensor, TensorRef, View};
use axiswise_reduce::Reducer;

impl Context {
    /// Σ conj(a) · b, where the two broadcast against each other and the axes are those of their
    /// common shape. The result has the dtype of the sum of their product.
    ///
    /// ```
    /// use axiswise::{Context, View};
    /// let (a, b) = (View::new(&[1.0f32, 2.0, 3.0, 4.0], &[2, 2])?, View::new(&[10.0f32, 1.0], &[2])?);
    /// assert_eq!(Context::global()?.vecdot(&a, &b, -1)?.to_vec::<f32>()?, [12.0, 34.0]);
    /// # Ok::<(), axiswise::Error>(())
    /// ```
    pub fn vecdot<'a>(
        &self,
        a: &TensorRef,
        b: &TensorRef,
        over: impl Into<Over<'a>>,
    ) -> Result<Tensor> {
        let over = over.into();
        // SAFETY: there is no output.
        allocated(unsafe { Operands::of_dot(a, b, &over)?.run(self, &over, None) })
    }

    /// As [`vecdot`](Self::vecdot), into an output whose dtype acts as the result's.
    pub fn vecdot_into<'a>(
        &self,
        a: &TensorRef,
        b: &TensorRef,
        over: impl Into<Over<'a>>,
        out: &mut impl Output,
    ) -> Result<()> {
        let over = over.into();
        // SAFETY: an output that is borrowed mutably is writable.
        unsafe { Operands::of_dot(a, b, &over)?.run(self, &over, Some(out)).map(drop) }
    }

    /// The dtype and shape that [`vecdot`](Self::vecdot) would give.
    pub fn vecdot_output<'a>(
        &self,
        a: &TensorRef,
        b: &TensorRef,
        over: impl Into<Over<'a>>,
    ) -> Result<(DType, Vec<usize>)> {
        let over = over.into();
        Ok(Operands::of_dot(a, b, &over)?.call(&over, None)?.output())
    }

    /// Σ x · weights / Σ weights. The weights are real. With one axis they lie along the one that
    /// is reduced; otherwise they broadcast to `x`. The result has the dtype of the mean of the
    /// product.
    ///
    /// ```
    /// use axiswise::{Context, View};
    /// let (x, weights) = (View::new(&[1.0f32, 2.0, 5.0, 6.0], &[2, 2])?, View::new(&[3.0f32, 1.0], &[2])?);
    /// assert_eq!(Context::global()?.average(&x, &weights, 0)?.to_vec::<f32>()?, [2.0, 3.0]);
    /// # Ok::<(), axiswise::Error>(())
    /// ```
    pub fn average<'a>(
        &self,
        x: &TensorRef,
        weights: &TensorRef,
        over: impl Into<Over<'a>>,
    ) -> Result<Tensor> {
        let over = over.into();
        // SAFETY: there is no output.
        allocated(unsafe { Operands::of_mean(x, weights, &over)?.run(self, &over, None) })
    }

    /// As [`average`](Self::average), into an output whose dtype acts as the result's.
    pub fn average_into<'a>(
        &self,
        x: &TensorRef,
        weights: &TensorRef,
        over: impl Into<Over<'a>>,
        out: &mut impl Output,
    ) -> Result<()> {
        let over = over.into();
        // SAFETY: an output that is borrowed mutably is writable.
        unsafe { Operands::of_mean(x, weights, &over)?.run(self, &over, Some(out)).map(drop) }
    }

    /// The dtype and shape that [`average`](Self::average) would give.
    pub fn average_output<'a>(
        &self,
        x: &TensorRef,
        weights: &TensorRef,
        over: impl Into<Over<'a>>,
    ) -> Result<(DType, Vec<usize>)> {
        let over = over.into();
        Ok(Operands::of_mean(x, weights, &over)?.call(&over, None)?.output())
    }
}

impl TensorRef {
    /// The dot product with `other`, as [`Context::vecdot`] gives it.
    pub fn vecdot<'a>(&self, other: &TensorRef, over: impl Into<Over<'a>>) -> Result<Tensor> {
        Context::global()?.vecdot(self, other, over)
    }

    /// The weighted mean, as [`Context::average`] gives it.
    pub fn average<'a>(&self, weights: &TensorRef, over: impl Into<Over<'a>>) -> Result<Tensor> {
        Context::global()?.average(self, weights, over)
    }
}

/// The first has the whole shape, and the second broadcasts to it.
struct Operands<'a> {
    a: View<'a>,
    b: View<'a>,
    mean: bool,
}

impl<'a> Operands<'a> {
    fn of_dot(a: &'a TensorRef, b: &'a TensorRef, over: &Over<'_>) -> Result<Self> {
        let shape = broadcast_shape("vecdot", &[a, b])?;
        let axes = over.axes.resolve("vecdot", shape.len())?;
        let extent = |of: &TensorRef, axis: usize| {
            (axis + of.rank()).checked_sub(shape.len()).map_or(1, |own| of.shape()[own])
        };
        if (0..shape.len()).any(|axis| axes >> axis & 1 == 1 && extent(a, axis) != extent(b, axis))
        {
            let remedy = "give both the same extent along each summed axis";
            return Err(mismatch("vecdot", a, b, remedy));
        }
        Ok(Operands { a: a.view().broadcast(&shape)?, b: b.view(), mean: false })
    }

    fn of_mean(x: &'a TensorRef, weights: &'a TensorRef, over: &Over<'_>) -> Result<Self> {
        if weights.dtype.is_complex() {
            let supported = DType::ALL.into_iter().filter(|dtype| !dtype.is_complex()).collect();
            let (dtype, remedy) = (weights.dtype, "take `real` or `abs` first");
            return Err(Error::UnsupportedDType { op: "a weight", dtype, supported, remedy });
        }
        let (axes, mut b) = (over.axes.resolve("average", x.rank())?, weights.view());
        if weights.rank() == 1 && axes.count_ones() == 1 {
            let mut shape = Dims::from_elem(1, x.rank());
            shape[axes.trailing_zeros() as usize] = weights.len();
            b = b.reshape(&shape)?;
        }
        if !broadcasts_to(b.shape(), x.shape()) {
            let remedy =
                "give weights that broadcast to the input, or lie along the one reduced axis";
            return Err(mismatch("average", x, weights, remedy));
        }
        Ok(Operands { a: x.view(), b, mean: true })
    }

    fn dtype(&self) -> DType {
        self.a.dtype.promote(self.b.dtype)
    }

    fn call<'c>(&'c self, over: &'c Over<'c>, out: Option<&TensorRef>) -> Result<Call<'c>> {
        let (op, like) =
            if self.mean { ("average", Reduction::Mean) } else { ("vecdot", Reduction::Sum) };
        Call::new(op, &self.a, (like, self.dtype()), over, out)
    }

    /// # Safety
    /// `out` is writable, and does not overlap itself.
    unsafe fn run(
        &self,
        context: &Context,
        over: &Over<'_>,
        out: Option<&TensorRef>,
    ) -> Result<Option<Tensor>> {
        let (call, dtype) = (self.call(over, out)?, self.dtype());
        let (working, link, reducer) = if call.result.is_inexact() {
            let working = match dtype.is_complex() {
                true => DType::Complex128,
                // Products of `f32`s are exact in `f64`, whatever the result.
                false => working_dtype(dtype, DType::F32),
            };
            (working, Link::zip(working), Reducer::of_products(working, self.mean, call.result))
        } else {
            let wide = Reduction::Sum.result_dtype(dtype);
            let request = Reduction::Sum.request(wide, None, call.frame.length)?;
            (wide, Link::of(Op::Binary(Binary::Multiply), wide), request.reducer())
        };
        let inputs = &[(&*self.a, working), (&*self.b, working)];
        // SAFETY: the caller's promise.
        unsafe {
            call.run(context, &Recipe { inputs, links: &[link], reducer, initial: None }, out)
        }
    }
}

#[cold]
fn mismatch(op: &'static str, a: &TensorRef, b: &TensorRef, remedy: &'static str) -> Error {
    Error::ShapeMismatch { op, left: a.shape().to_vec(), right: b.shape().to_vec(), remedy }
}
