//! Elementwise operations and casts.

use crate::arguments::{Answer, Elements, answer, context_or_default, output, required};
use crate::codes::ELEMENTWISE;
use crate::status::{Status, status};
use axiswise::{Context, Op, Operand, Result, dlpack::DLTensor};
use axiswise_ffi::invalid;

type Inputs<'a> = [Option<&'a DLTensor>; 3];

/// Calls `then` with the operation and its operands.
#[inline]
unsafe fn with_operands(
    op: u32,
    inputs: Inputs<'_>,
    elements: Elements,
    then: impl FnOnce(Op, &[Operand<'_>]) -> Result<()>,
) -> Result<()> {
    let op = ELEMENTWISE.decode(op)?;
    let mut views = [None, None, None];
    for (place, name) in ["a", "b", "c"].into_iter().enumerate() {
        let is_needed = place < op.arity() && (op != Op::Clip || place == 0);
        match inputs[place] {
            Some(_) if place >= op.arity() => {
                let expected = format_args!("NULL, as {} takes {}", op.name(), op.arity());
                return Err(invalid(name, "a tensor", expected));
            }
            None if !is_needed => {}
            // SAFETY: the caller's promise.
            input => views[place] = Some(unsafe { elements.view(required(name, input)?) }?),
        }
    }
    let operands = views.each_ref().map(|view| view.as_ref().map_or(Operand::Absent, Into::into));
    then(op, &operands[..op.arity()])
}

#[unsafe(no_mangle)]
unsafe extern "C" fn axiswise_elementwise(
    context: Option<&Context>,
    op: u32,
    a: Option<&DLTensor>,
    b: Option<&DLTensor>,
    c: Option<&DLTensor>,
    out: Option<&DLTensor>,
) -> Status {
    // SAFETY: the header's conditions on tensors.
    status("axiswise_elementwise", || unsafe {
        with_operands(op, [a, b, c], Elements::Read, |op, operands| {
            context_or_default(context)?.map_into(op, operands, &mut output(out)?)
        })
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn axiswise_elementwise_shape(
    op: u32,
    a: Option<&DLTensor>,
    b: Option<&DLTensor>,
    c: Option<&DLTensor>,
    result: Answer<'_>,
) -> Status {
    // SAFETY: the header's conditions on tensors; the query reads no element.
    status("axiswise_elementwise_shape", || unsafe {
        with_operands(op, [a, b, c], Elements::Ignored, |op, operands| {
            answer(result, Context::global()?.map_output(op, operands)?)
        })
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn axiswise_cast(
    context: Option<&Context>,
    x: Option<&DLTensor>,
    saturate: bool,
    out: Option<&DLTensor>,
) -> Status {
    status("axiswise_cast", || {
        // SAFETY: the header's conditions on tensors.
        let (x, mut out) = unsafe { (required("x", x)?.view()?, output(out)?) };
        context_or_default(context)?.astype_into(&x, saturate, &mut out)
    })
}
