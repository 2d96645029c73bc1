//! Vector norms of any order.

use super::{Call, Link, Recipe, allocated, working_dtype};
use crate::reduce::initial::Initial;
use crate::{Binary, Context, DType, Error, Op, Output, Over, Reduction, Result, Scalar};
use crate::{Tensor, TensorRef, Unary};

const NAME: &str = "vector_norm";
/// From this order on, a norm rounds to the greatest or least magnitude.
const AS_GOOD_AS_INFINITE: f64 = 1e19;

impl Context {
    /// (Σ|x|^`ord`)^(1/`ord`). Order 0 counts the elements that are not zero, ∞ gives the greatest
    /// magnitude and −∞ the least. The result is a real float, as for [`Reduction::Norm`].
    ///
    /// ```
    /// use axiswise::{Context, View};
    /// let (context, x) = (Context::global()?, View::new(&[3.0f32, 0.0, -4.0], &[3])?);
    /// for (ord, norm) in [(0.0, 2.0), (1.0, 7.0), (2.0, 5.0), (f64::INFINITY, 4.0)] {
    ///     assert_eq!(context.vector_norm(&x, ord, ..)?.item::<f32>()?, norm);
    /// }
    /// # Ok::<(), axiswise::Error>(())
    /// ```
    pub fn vector_norm<'a>(
        &self,
        x: &TensorRef,
        ord: f64,
        over: impl Into<Over<'a>>,
    ) -> Result<Tensor> {
        // SAFETY: there is no output.
        allocated(unsafe { self.run_norm(x, ord, &over.into(), None) })
    }

    /// As [`vector_norm`](Self::vector_norm), into an output whose dtype acts as the result's.
    pub fn vector_norm_into<'a>(
        &self,
        x: &TensorRef,
        ord: f64,
        over: impl Into<Over<'a>>,
        out: &mut impl Output,
    ) -> Result<()> {
        // SAFETY: an output that is borrowed mutably is writable.
        unsafe { self.run_norm(x, ord, &over.into(), Some(out)).map(drop) }
    }

    /// The dtype and shape that [`vector_norm`](Self::vector_norm) would give.
    pub fn vector_norm_output<'a>(
        &self,
        x: &TensorRef,
        ord: f64,
        over: impl Into<Over<'a>>,
    ) -> Result<(DType, Vec<usize>)> {
        Ok(check(x, ord, &over.into(), None)?.output())
    }

    /// # Safety
    /// `out` is writable, and does not overlap itself.
    unsafe fn run_norm(
        &self,
        x: &TensorRef,
        ord: f64,
        over: &Over<'_>,
        out: Option<&TensorRef>,
    ) -> Result<Option<Tensor>> {
        let call = check(x, ord, over, out)?;
        let results = match ord {
            0.0 => self.reduce(Reduction::CountNonzero, x, over.dtype(call.result))?,
            2.0 => self.reduce(Reduction::Norm, x, over.dtype(call.result))?,
            _ if ord != 1.0 && ord.abs() < AS_GOOD_AS_INFINITE => self.power_norm(&call, ord)?,
            _ => {
                let (op, initial) = match ord {
                    1.0 => (Reduction::Sum, None),
                    0.0.. => (Reduction::Max, Some(0.0)),
                    _ => (Reduction::Min, Some(f64::INFINITY)),
                };
                let working = working_dtype(x.dtype, call.result);
                let request = op.request(working.real(), Some(call.result), call.frame.length)?;
                let recipe = Recipe {
                    inputs: &[(x, working)],
                    links: &[Link::of(Op::Unary(Unary::Abs), working)],
                    reducer: request.reducer(),
                    initial: initial.map(|value| Initial::new(request, Scalar::Float(value))),
                };
                // SAFETY: the caller's promise.
                return unsafe { call.run(self, &recipe, out) };
            }
        };
        // SAFETY: the caller's promise.
        unsafe { call.deliver(self, results, out) }
    }

    /// exp(logsumexp(p · ln|x|) / p) in `f64`, where no power can overflow or underflow.
    fn power_norm(&self, call: &Call<'_>, ord: f64) -> Result<Tensor> {
        let (x, real) = (call.frame.x, DType::F64);
        let links = [
            Link::of(Op::Unary(Unary::Abs), x.dtype.promote(real)),
            Link::of(Op::Unary(Unary::Log), real),
            Link::of(Op::Binary(Binary::Multiply), real).with(ord),
        ];
        let reducer = Reduction::LogSumExp.request(real, None, call.frame.length)?.reducer();
        let inputs = &[(x, x.dtype.promote(real))];
        let mut norms =
            call.fresh(self, &Recipe { inputs, links: &links, reducer, initial: None }, real)?;
        self.binary_in_place(Binary::Divide, &mut norms, ord)?;
        self.unary_in_place(Unary::Exp, &mut norms)?;
        Ok(norms)
    }
}

impl TensorRef {
    /// The norm of order `ord`, as [`Context::vector_norm`] gives it.
    pub fn vector_norm<'a>(&self, ord: f64, over: impl Into<Over<'a>>) -> Result<Tensor> {
        Context::global()?.vector_norm(self, ord, over)
    }
}

fn check<'a>(
    x: &'a TensorRef,
    ord: f64,
    over: &'a Over<'a>,
    out: Option<&TensorRef>,
) -> Result<Call<'a>> {
    if ord.is_nan() {
        return Err(Error::argument("`ord`", ord, "a number, or either infinity"));
    }
    Call::new(NAME, x, (Reduction::Norm, x.dtype), over, out)
}
