//! What the lane driver is asked to do, and the way from a call's tensors to it.
#![allow(unsafe_code)]

use super::{sheet::Loop, small::run_small};
use crate::elementwise::Overlap;
use crate::{Context, Error, Result, TensorRef};
use axiswise_lane::Routine;

/// The most results that are computed apart, and then repeated.
const DISTINCT_BYTES: usize = 1 << 20;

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
    /// Writes `out`. If it fails, it has written nothing.
    ///
    /// # Safety
    /// As for [`run_given`](Self::run_given), and `out` is apart from the coefficients, and apart
    /// from `x` or exactly in place.
    pub unsafe fn run(&self, context: &Context, out: &TensorRef) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe {
            if out.is_empty() || run_small(self, context, out).is_some() {
                return Ok(());
            }
            self.run_large(context, out)
        }
    }

    /// Lanes that only repeat another are copied from it.
    #[inline(never)]
    unsafe fn run_large(&self, context: &Context, out: &TensorRef) -> Result<()> {
        let mut distinct = self.x.view();
        for (axis, extent) in distinct.raw.layout.shape.iter_mut().enumerate() {
            if axis != self.axis && self.x.byte_strides()[axis] == 0 {
                *extent = 1;
            }
        }
        // SAFETY: the caller's promise, and the new tensor is filled or dropped.
        unsafe {
            if distinct.len() > (out.len() / 2).min(DISTINCT_BYTES / out.dtype.size()) {
                return self.run_planned(context, out);
            }
            let results = context.uninit_like(&distinct, out.dtype)?;
            Job { x: &distinct, ..*self }.run(context, &results)?;
            context.convert_into("a broadcast", &results, false, out)
        }
    }

    /// The loop along a lane, and the offsets of its first step in the input and the output.
    #[inline(always)]
    pub(super) fn steps(&self, out: &TensorRef) -> (Loop, [isize; 2]) {
        let steps = Loop::of(self.x, out, self.axis);
        if !self.reverse {
            return (steps, [0; 2]);
        }
        (
            Loop { strides: [-steps.strides[0], -steps.strides[1]], ..steps },
            steps.advance([0; 2], steps.extent - 1),
        )
    }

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
