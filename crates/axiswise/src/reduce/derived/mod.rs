//! Reductions of values that are derived from the elements, tile by tile: norms, dot products and
//! weighted means.
#![allow(unsafe_code)]

mod norm;
mod products;
mod source;

use super::call::Frame;
use super::initial::Initial;
use super::{Job, Over, Reduction, Sink, Target};
use crate::{Context, DType, Error, Result, Tensor, TensorRef};
use axiswise_reduce::Reducer;
use source::{Derived, Link};

/// A call that has been checked.
struct Call<'a> {
    op: &'static str,
    frame: Frame<'a>,
    result: DType,
}

/// What a call reduces, and how.
struct Recipe<'a> {
    /// One or two tensors, the first with the frame's shape, and the dtype that each is read as.
    inputs: &'a [(&'a TensorRef, DType)],
    links: &'a [Link],
    reducer: Reducer,
    initial: Option<Initial>,
}

impl<'a> Call<'a> {
    /// For a result with the dtype that `like` gives elements of `dtype`, or else that of `out`.
    fn new(
        op: &'static str,
        x: &'a TensorRef,
        (like, dtype): (Reduction, DType),
        over: &'a Over<'a>,
        out: Option<&TensorRef>,
    ) -> Result<Self> {
        let frame = Frame::new(op, x, over)?;
        if let Some(initial) = over.initial {
            let expected = format!("none with {op}, which takes none");
            return Err(Error::argument("`initial`", initial, expected));
        }
        if let Some(out) = out {
            frame.check_output(op, out)?;
            check_asked_dtype(op, over.dtype, out)?;
        }
        let asked = out.map(|out| out.dtype).or(over.dtype);
        let request = like.request(dtype, asked, frame.length).map_err(|error| error.of(op))?;
        Ok(Call { op, frame, result: request.result })
    }

    fn output(&self) -> (DType, Vec<usize>) {
        (self.result, self.frame.result_shape().into_vec())
    }

    /// The results as a new tensor of `dtype`.
    fn fresh(&self, context: &Context, recipe: &Recipe<'_>, dtype: DType) -> Result<Tensor> {
        // SAFETY: the output is new, and is filled or dropped.
        unsafe {
            let out = self.frame.allocate(context, dtype)?;
            self.write(context, recipe, &out).map(|()| out)
        }
    }

    /// The results in `out`, or else in a new tensor.
    ///
    /// # Safety
    /// `out` is the one that the call was made for, and is writable.
    unsafe fn run(
        &self,
        context: &Context,
        recipe: &Recipe<'_>,
        out: Option<&TensorRef>,
    ) -> Result<Option<Tensor>> {
        let mut read = recipe.inputs.iter().map(|&(tensor, _)| tensor).chain(self.frame.over.mask);
        // SAFETY: the caller's promise.
        unsafe {
            match out {
                Some(out) if !read.any(|tensor| tensor.may_overlap(out)) => {
                    self.write(context, recipe, out).map(|()| None)
                }
                _ => self.deliver(context, self.fresh(context, recipe, self.result)?, out),
            }
        }
    }

    /// Hands over results that are in a tensor of their own.
    ///
    /// # Safety
    /// As for [`run`](Self::run).
    unsafe fn deliver(
        &self,
        context: &Context,
        results: Tensor,
        out: Option<&TensorRef>,
    ) -> Result<Option<Tensor>> {
        match out {
            Some(out) => {
                // SAFETY: the caller's promise.
                unsafe { context.convert_into(self.op, &results, false, out) }.map(|()| None)
            }
            None if results.dtype == self.result => Ok(Some(results)),
            None => context.astype(&results, self.result).map(Some),
        }
    }

    /// # Safety
    /// `out` is writable, has the result's shape and overlaps no input.
    unsafe fn write(&self, context: &Context, recipe: &Recipe<'_>, out: &TensorRef) -> Result<()> {
        let source = Derived::new(recipe.inputs, self.frame.over.mask, recipe.links);
        let sink = Sink::new(recipe.reducer, source.result_slot(), Target::Results(out));
        let sinks = &[Sink { mask: source.mask_slot(), initial: recipe.initial, ..sink }];
        let (shape, axes) = (self.frame.x.shape(), self.frame.axes);
        let job = Job {
            shape,
            axes,
            source: &source,
            sinks,
            indexed: false,
            settled_by: None,
            screen: None,
        };
        // SAFETY: the caller's promise.
        unsafe { context.run_reduction(&job) }
    }
}

/// `f32` or `f64`, or their complex forms: whichever holds the elements, and suits the result.
fn working_dtype(dtype: DType, result: DType) -> DType {
    let double = !dtype.is_inexact() || result.real() == DType::F64;
    dtype.promote(if double { DType::F64 } else { DType::F32 })
}

fn allocated(result: Result<Option<Tensor>>) -> Result<Tensor> {
    Ok(result?.expect("a call without an output makes one"))
}

/// Checks that a result dtype, if one is asked for, is the output's.
#[inline]
pub(crate) fn check_asked_dtype(
    op: &'static str,
    asked: Option<DType>,
    out: &TensorRef,
) -> Result<()> {
    let Some(from) = asked.filter(|&dtype| dtype != out.dtype) else { return Ok(()) };
    let remedy = "an output sets the result's dtype, so leave `dtype` out or make them agree";
    Err(Error::ResultDType { op, from, to: out.dtype, remedy })
}
