//! What the lane driver is asked to do, and the way from a call's tensors to it.
#![allow(unsafe_code)]

use crate::elementwise::{Overlap, result_layout};
use crate::{Context, DType, Error, Order, Result, TensorRef, tensor::Layout};
use axiswise_lane::Routine;

/// One routine on every lane of a tensor.
#[derive(Clone, Copy)]
pub(crate) struct Job<'a> {
    pub routine: &'a Routine,
    /// It casts to the routine's input.
    pub x: &'a TensorRef,
    pub axis: usize,
    /// Whether lanes are walked from their last element.
    pub reverse: bool,
    /// A weight and a bias, with one axis as long as a lane. They cast to the routine's input.
    pub coefficients: [Option<&'a TensorRef>; 2],
}

impl Job<'_> {
    /// Runs the job into an output that may overlap any input.
    ///
    /// # Safety
    /// `out` is writable, has the shape of `x`, and has a dtype that the routine's output casts to.
    #[inline]
    pub unsafe fn run_given(&self, context: &Context, out: &TensorRef) -> Result<()> {
        let clashes = |tensor: &Option<&TensorRef>| tensor.is_some_and(|it| it.may_overlap(out));
        // SAFETY: the caller's promise, and whatever clashes is copied first.
        unsafe {
            if Overlap::of(self.x, out) != Overlap::Partial
                && !self.coefficients.iter().any(clashes)
            {
                return self.run(context, out);
            }
            let copy = |tensor: Option<&TensorRef>| tensor.map(|it| context.copy(it, None));
            let [weight, bias] = self.coefficients.map(|tensor| copy(tensor).transpose());
            let (weight, bias) = (weight?, bias?);
            let partial = Overlap::of(self.x, out) == Overlap::Partial;
            let x = copy(partial.then_some(self.x)).transpose()?;
            let coefficients = [weight.as_deref(), bias.as_deref()];
            Job { x: x.as_deref().unwrap_or(self.x), coefficients, ..*self }.run(context, out)
        }
    }
}

#[inline]
pub(crate) fn check_shape(op: &'static str, out: &TensorRef, expected: &[usize]) -> Result<()> {
    if out.shape().iter().eq(expected) {
        return Ok(());
    }
    Err(Error::OutputShape { op, got: out.shape().to_vec(), expected: expected.to_vec() })
}

/// A dense layout with the shape and the memory order of `x`.
#[inline]
pub(crate) fn layout_like(x: &TensorRef, dtype: DType) -> Result<Layout> {
    let order = x.is_contiguous(Order::RowMajor).then_some(Order::RowMajor);
    result_layout(x.shape(), dtype, &[x], order)
}
