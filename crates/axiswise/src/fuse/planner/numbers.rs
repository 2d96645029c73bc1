//! Arithmetic on single numbers, by the kernels that tensors go through.
#![allow(unsafe_code)]

use super::graph::{Graph, Id, Value};
use crate::elementwise::{
    call::{failed, refused},
    convert::find_cast,
};
use crate::fuse::operation::{Class, Operation};
use crate::{Context, Result, Scalar};
use axiswise_map::{Argument, Constant};
use axiswise_span::{Input, Span};

/// The number that `value` makes of those that `number` gives for its arguments.
pub(super) fn evaluate(
    graph: &Graph,
    value: &Value,
    number: impl Fn(Id) -> Scalar,
) -> Result<Scalar> {
    let (isa, first, mut result) = (Context::global()?.isa(), value.arguments[0], [0; 16]);
    match value.operation {
        Operation::Length(slice) => {
            let Scalar::Int(extent) = number(first) else { unreachable!("sizes are integers") };
            Ok(Scalar::Int(slice.length(extent as usize) as i128))
        }
        Operation::Cast { saturate } => {
            let from = graph[first].dtype;
            let cast = find_cast("astype", from, value.dtype, saturate)?;
            let source = Constant::new(number(first), from);
            // SAFETY: both hold one element of any dtype.
            unsafe { cast.run(isa, source.as_ptr(), result.as_mut_ptr(), 1) };
            Ok(value.dtype.read(&result[..value.dtype.size()]))
        }
        Operation::Map(op) => {
            let mut arguments = graph.arguments(op, &value.arguments);
            for (argument, &id) in arguments.iter_mut().zip(&value.arguments) {
                if let Argument::Scalar(stand_in) = argument {
                    *stand_in = number(id);
                }
            }
            let mut recipe = op.prepare(&arguments).map_err(|refusal| refused(op, refusal))?;
            let step = recipe.step;
            for (place, &id) in value.arguments.iter().enumerate() {
                if graph[id].class == Class::Typed {
                    recipe.constants[place] = Constant::new(number(id), step.inputs[place]);
                }
            }
            let inputs = recipe.constants.each_ref().map(|constant| Input::row(constant.as_ptr()));
            // SAFETY: each constant and the result hold one element of any dtype.
            unsafe {
                match step.check {
                    Some(check) if !check.passes(isa, step.inputs[1], inputs[1], 1, 1) => {
                        return Err(failed(op, check));
                    }
                    _ => step.kernel.call(isa, &Span::row(1, result.as_mut_ptr(), inputs)),
                }
            }
            Ok(step.output.read(&result[..step.output.size()]))
        }
        _ => unreachable!("no other operation makes a number of numbers"),
    }
}
