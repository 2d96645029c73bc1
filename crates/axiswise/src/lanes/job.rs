//! What the lane driver is asked to do, and the way from a call's tensors to it.
#![allow(unsafe_code)]

use super::{
    sheet::Loop,
    small::{around, run_small},
};
use crate::elementwise::Overlap;
use crate::plan::{distinct_lanes, repeats};
use crate::{Context, Error, Result, TensorRef};
use axiswise_lane::Routine;

/// The most results that are computed apart, and then repeated.
const DISTINCT_BYTES: usize = 1 << 20;
/// Fewer neighbouring elements than this do not repay a tile.
const RAGGED_RUN: usize = 32;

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
    /// Fills a new tensor.
    ///
    /// # Safety
    /// As for [`run_given`](Self::run_given), and `out` is dense and apart from every input.
    #[inline]
    pub unsafe fn run_new(&self, context: &Context, out: &TensorRef) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { self.run(context, out, true) }
    }

    /// Writes `out`. If it fails, it has written nothing, unless `out` `is_new`.
    ///
    /// # Safety
    /// As for [`run_given`](Self::run_given), and `out` is apart from the coefficients, and apart
    /// from `x` or exactly in place.
    unsafe fn run(&self, context: &Context, out: &TensorRef, is_new: bool) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe {
            if out.is_empty() || run_small(self, context, out).is_some() {
                return Ok(());
            }
            self.run_large(context, out, is_new)
        }
    }

    /// Lanes that only repeat another are copied from it.
    #[inline(never)]
    unsafe fn run_large(&self, context: &Context, out: &TensorRef, is_new: bool) -> Result<()> {
        let Job { x, axis, routine, .. } = *self;
        let distinct = distinct_lanes(x, |other| other != axis)
            .filter(|distinct| distinct.len() * out.dtype.size() <= DISTINCT_BYTES);
        let is_slowest = |other: usize| {
            out.byte_strides()[other] as usize * out.shape()[other] == out.len() * out.dtype.size()
        };
        // SAFETY: the caller's promise, and the new tensor is filled or dropped.
        unsafe {
            if let Some(distinct) = distinct {
                let results = context.uninit_like(&distinct, out.dtype)?;
                Job { x: &distinct, ..*self }.run_new(context, &results)?;
                return context.convert_into("a broadcast", &results, false, out);
            } else if !is_new {
                return self.run_planned(context, out);
            }
            let mut others = (0..x.rank()).filter(|&other| other != axis);
            if let Some(other) = others.find(|&other| repeats(x, other) && is_slowest(other)) {
                let other = other as isize;
                let (first, rest) =
                    (out.view().slice(other, ..1, 1)?, out.view().slice(other, 1.., 1)?);
                Job { x: &*x.view().slice(other, ..1, 1)?, ..*self }.run_new(context, &first)?;
                return context.convert_into("a broadcast", &first, false, &rest);
            }
            if [x.dtype, routine.output].contains(&out.dtype) && self.is_ragged(out) {
                context.convert_into("a copy", x, false, out)?;
                return Job { x: out, ..*self }.run(context, out, false);
            }
            self.run_planned(context, out)
        }
    }

    /// Whether the input's strides alone leave sheets so small that a copy is quicker to work on.
    fn is_ragged(&self, out: &TensorRef) -> bool {
        let (axis, pitch) = (self.axis, |axis: usize| out.byte_strides()[axis]);
        let others = (0..out.rank()).filter(|&other| other != axis && out.shape()[other] > 1);
        let Some(nearest) = others.min_by_key(|&other| pitch(other)) else { return false };
        let steps = if pitch(axis) < pitch(nearest) { out.shape()[axis] } else { 1 };
        out.shape()[nearest] * steps < RAGGED_RUN
            && around(self.x, out, axis).is_none()
            && around(out, out, axis).is_some()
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
                return self.run(context, out, false);
            }
            let copy = |tensor: Option<&TensorRef>| tensor.map(|it| context.copy(it, None));
            let [weight, bias] = self.coefficients.map(|tensor| copy(tensor).transpose());
            let (weight, bias) = (weight?, bias?);
            let partial = Overlap::of(self.x, out) == Overlap::Partial;
            let x = copy(partial.then_some(self.x)).transpose()?;
            let coefficients = [weight.as_deref(), bias.as_deref()];
            Job { x: x.as_deref().unwrap_or(self.x), coefficients, ..*self }
                .run(context, out, false)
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
