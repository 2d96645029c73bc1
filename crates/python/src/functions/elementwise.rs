//! A function for each row of the elementwise tables.

use super::ufunc_options;
use crate::call::Call;
use crate::errors::Outcome;
use crate::function::{Answer, Functions};
use crate::input::tensors;
use crate::signature::Slot;
use axiswise::{Binary, Op, Operand, Tensor, TensorRef, Unary, View};
use pyo3::PyResult;

const OPTIONS: &str = "out=None, *, where=True, order='K', dtype=None";

/// NumPy's names, where the array API's differ.
const ALIASES: [(&str, &str); 17] = [
    ("absolute", "abs"),
    ("arccos", "acos"),
    ("arccosh", "acosh"),
    ("arcsin", "asin"),
    ("arcsinh", "asinh"),
    ("arctan", "atan"),
    ("arctan2", "atan2"),
    ("arctanh", "atanh"),
    ("around", "round"),
    ("bitwise_not", "bitwise_invert"),
    ("conjugate", "conj"),
    ("invert", "bitwise_invert"),
    ("left_shift", "bitwise_left_shift"),
    ("mod", "remainder"),
    ("power", "pow"),
    ("right_shift", "bitwise_right_shift"),
    ("true_divide", "divide"),
];

pub fn define(functions: &Functions<'_, '_>) -> PyResult<()> {
    let (of_one, of_two) = (format!("x, /, {OPTIONS}"), format!("x1, x2, /, {OPTIONS}"));
    for op in Unary::ALL {
        let name = if op == Unary::Round { "rint" } else { op.name() };
        functions
            .define(name, &of_one, op.description(), move |call| apply::<1>(call, Op::Unary(op)))?;
    }
    for op in Binary::ALL {
        functions.define(op.name(), &of_two, op.description(), move |call| {
            apply::<2>(call, Op::Binary(op))
        })?;
    }
    functions.define("round", "a, decimals=0, out=None", "", |call| {
        match call.value(Slot::Amount, "an integer")? {
            None | Some(0) => apply::<1>(call, Op::Unary(Unary::Round)),
            Some(decimals) => super::decimals::round(call, decimals),
        }
    })?;
    functions.define("where", "condition, if_true, if_false, /, *, out=None", "", |call| {
        apply::<3>(call, Op::Select)
    })?;
    let bounds = "a, a_min=None, a_max=None, out=None, *, min=None, max=None";
    functions.define("clip", bounds, "", |call| apply::<3>(call, Op::Clip))?;
    functions.define("outer", "a, b, out=None", "", outer)?;
    ALIASES.into_iter().try_for_each(|(alias, name)| functions.alias(alias, name))
}

fn apply<'py, const N: usize>(call: &Call<'_, 'py>, op: Op) -> Answer<'py> {
    let mut operands = [Operand::Absent; N];
    for (operand, slot) in operands.iter_mut().zip([Slot::First, Slot::Second, Slot::Third]) {
        call.read_operand(slot, operand)?;
        if matches!(operand, Operand::Absent) && (op != Op::Clip || slot == Slot::First) {
            return Err(call.wrong_type(slot, "an array or a number"));
        }
    }
    let operands = &operands;
    if !call.slots.only([Slot::First, Slot::Second, Slot::Third, Slot::Out, Slot::Amount]) {
        return ufunc_options::apply(call, op, operands);
    }
    call.produce(
        broadcast_len(operands),
        |context| context.map(op, operands),
        |context, out| context.map_into(op, operands, out),
    )
}

/// The elements of the result, if the shapes fit.
#[inline(always)]
pub fn broadcast_len(operands: &[Operand<'_>]) -> usize {
    let (mut rows, mut columns) = (1usize, 1);
    for operand in operands {
        let Operand::Tensor(x) = operand else { continue };
        match *x.shape() {
            [] => {}
            [across] => columns = columns.max(across),
            [down, across] => (rows, columns) = (rows.max(down), columns.max(across)),
            _ => return general_len(operands),
        }
    }
    rows.saturating_mul(columns)
}

fn general_len(operands: &[Operand<'_>]) -> usize {
    let mut len = 1usize;
    for from_end in 1.. {
        let extent = |x: &TensorRef| x.shape().get(x.rank().wrapping_sub(from_end)).copied();
        let Some(longest) = tensors(operands).map(extent).fold(None, Option::max) else { break };
        len = len.saturating_mul(longest);
    }
    len
}

fn outer<'py>(call: &Call<'_, 'py>) -> Answer<'py> {
    let (mut first, mut second) = (None, None);
    let a = flattened(call, call.array(Slot::First)?, &mut first)?;
    let b = flattened(call, call.array(Slot::Second)?, &mut second)?;
    call.produce(
        a.len().saturating_mul(b.len()),
        |context| context.outer(Binary::Multiply, a, b),
        |context, out| context.outer_into(Binary::Multiply, a, b, out),
    )
}

/// A tensor along one axis: a view if its strides allow that.
pub enum Flat<'a> {
    View(View<'a>),
    Copy(Tensor),
}

/// The elements of `x` in row-major order along one axis. `place` keeps what that takes.
#[inline(always)]
pub fn flattened<'a, 'x: 'a>(
    call: &Call<'_, '_>,
    x: &'x TensorRef,
    place: &'a mut Option<Flat<'x>>,
) -> Outcome<&'a TensorRef> {
    if x.rank() == 1 {
        return Ok(x);
    }
    let flat = match x.view().reshape(&[x.len()]) {
        Ok(view) => Flat::View(view),
        Err(_) => Flat::Copy(call.run(x.len(), |context| context.to_shape(x, &[x.len()]))?),
    };
    Ok(match place.insert(flat) {
        Flat::View(view) => view,
        Flat::Copy(copy) => copy,
    })
}
