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
    let mut operands = [Operand::Absent; 3];
    for (place, (name, view)) in ["a", "b", "c"].into_iter().zip(&mut views).enumerate() {
        let is_needed = place < op.arity() && (op != Op::Clip || place == 0);
        match inputs[place] {
            Some(_) if place >= op.arity() => {
                let expected = format_args!("NULL, as {} takes {}", op.name(), op.arity());
                return Err(invalid(name, "a tensor", expected));
            }
            None if !is_needed => {}
            input => {
                // SAFETY: the caller's promise.
                let view = unsafe { elements.view(required(name, input)?, view) }?;
                operands[place] = Operand::Tensor(view);
            }
        }
    }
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
            context_or_default(context)?.map_into(op, operands, output(out, &mut None)?)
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
        let places = &mut (None, None);
        // SAFETY: the header's conditions on tensors.
        let (x, out) =
            unsafe { (required("x", x)?.view_in(&mut places.0)?, output(out, &mut places.1)?) };
        context_or_default(context)?.astype_into(&*x, saturate, out)
    })
}
