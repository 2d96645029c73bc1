//! Reductions.

use crate::arguments::{Answer, Elements, answer, context_or_default, output, required};
use crate::codes::REDUCTIONS;
use crate::status::{Status, status};
use axiswise::{Context, MAX_RANK, Over, Reduction, Result, View, dlpack::DLTensor};
use axiswise_ffi::invalid;
use smallvec::SmallVec;
use std::slice;

/// `axiswise_reduce_options`.
#[repr(C)]
struct Options<'a> {
    axes: *const i32,
    axis_count: usize,
    keepdims: bool,
    correction: f64,
    mask: Option<&'a DLTensor>,
    initial: Option<&'a DLTensor>,
}

impl Options<'_> {
    #[inline(always)]
    unsafe fn axes(&self) -> Result<Over<'static>> {
        match (self.axes.is_null(), self.axis_count) {
            (true, 0) => Ok(Over::all()),
            (true, count) => Err(invalid("axes", "NULL", format_args!("an array of {count}"))),
            (false, count @ ..=MAX_RANK) => {
                // SAFETY: the caller's promise.
                let axes = unsafe { slice::from_raw_parts(self.axes, count) };
                let widened = axes.iter().map(|&axis| axis as isize);
                Ok(match axes {
                    &[axis] => Over::axis(axis as isize),
                    _ => Over::axes(SmallVec::<[_; 8]>::from_iter(widened)),
                })
            }
            (false, count) => Err(invalid("axis_count", count, "at most the rank")),
        }
    }
}

/// Calls `then` with the reduction, its input and its options.
#[inline]
unsafe fn with_call(
    op: u32,
    x: Option<&DLTensor>,
    options: Option<&Options<'_>>,
    elements: Elements,
    then: impl FnOnce(Reduction, &View<'_>, Over<'_>) -> Result<()>,
) -> Result<()> {
    let op = REDUCTIONS.decode(op)?;
    let (mut x_place, mut mask_place) = (None, None);
    // SAFETY: the caller's promise, here and below.
    let x = unsafe { elements.view(required("x", x)?, &mut x_place) }?;
    let Some(options) = options else { return then(op, x, Over::all()) };
    // SAFETY: as above.
    let mut over = unsafe { options.axes() }?.keepdims(options.keepdims);
    if options.correction != 0.0 {
        over = over.correction(options.correction);
    }
    if let Some(mask) = options.mask {
        // SAFETY: as above.
        over = over.mask(unsafe { elements.view(mask, &mut mask_place) }?);
    }
    if let Some(initial) = options.initial {
        // SAFETY: as above.
        let initial = unsafe { initial.view() }?;
        let value = initial.scalars().next().filter(|_| initial.len() == 1);
        let shape = format_args!("of shape {:?}", initial.shape());
        over = over.initial(value.ok_or_else(|| invalid("initial", shape, "one element"))?);
    }
    then(op, x, over)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn axiswise_reduce(
    context: Option<&Context>,
    op: u32,
    x: Option<&DLTensor>,
    options: Option<&Options<'_>>,
    out: Option<&DLTensor>,
) -> Status {
    // SAFETY: the header's conditions on tensors and options.
    status("axiswise_reduce", || unsafe {
        with_call(op, x, options, Elements::Read, |op, x, over| {
            context_or_default(context)?.reduce_into(op, x, over, output(out, &mut None)?)
        })
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn axiswise_reduce_shape(
    op: u32,
    x: Option<&DLTensor>,
    options: Option<&Options<'_>>,
    result: Answer<'_>,
) -> Status {
    // SAFETY: the header's conditions on tensors and options; the query reads no element.
    status("axiswise_reduce_shape", || unsafe {
        with_call(op, x, options, Elements::Ignored, |op, x, over| {
            answer(result, Context::global()?.reduce_output(op, x, over)?)
        })
    })
}
