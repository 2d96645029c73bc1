//! A function for each row of the table of reductions, and those with several results.

use crate::call::Call;
use crate::errors::Outcome;
use crate::function::{Answer, Functions};
use crate::input::small_integer;
use crate::results;
use crate::signature::Slot;
use axiswise::{DType, Over, Reduction, Reduction::*};
use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyDict};

const PAIRS: [(&str, [Reduction; 2], &str); 4] = [
    ("minmax", [Min, Max], "a, axis=None, *, keepdims=False, where=True"),
    ("max_with_index", [Max, ArgMax], "a, axis=None, *, keepdims=False, where=True"),
    ("min_with_index", [Min, ArgMin], "a, axis=None, *, keepdims=False, where=True"),
    (
        "mean_var",
        [Mean, Var],
        "a, axis=None, *, dtype=None, ddof=0, keepdims=False, where=True, correction=None",
    ),
];

pub fn define(functions: &Functions<'_, '_>) -> PyResult<()> {
    // `norm` also takes an order, and is defined with the other weighted sums.
    for &op in Reduction::ALL.iter().filter(|&&op| op != Norm) {
        functions
            .define(op.name(), parameters(op).1, op.description(), move |call| reduce(call, op))?;
    }
    for (name, ops, parameters) in PAIRS {
        functions.define(name, parameters, "", move |call| pair(call, ops))?;
    }
    functions.define("summary", "a, axis=None, *, ddof=0, keepdims=False", "", summary)?;
    let accumulating = "reduction, chunk_dtype, axis, dtype, ddof, keepdims, initial, a=None, \
 where=True, states=(), finish=False";
    functions.define("_accumulate", accumulating, "", accumulate)?;
    let forms = Reduction::ALL.iter().map(|&op| (op.name(), parameters(op).0));
    functions.module.setattr("_REDUCTIONS", forms.into_py_dict(functions.module.py())?)?;
    functions.alias("amax", "max")?;
    functions.alias("amin", "min")
}

/// The form that a traced call of it has, and NumPy's parameters, in its order.
fn parameters(op: Reduction) -> (&'static str, &'static str) {
    let ordering = !op.supports(DType::Complex64);
    match op.result_dtype(DType::F32) {
        _ if op.takes_correction() => (
            "spread",
            "a, axis=None, dtype=None, out=None, ddof=0, keepdims=False, *, where=True, \
             correction=None",
        ),
        _ if op.takes_initial() && ordering => {
            ("extreme", "a, axis=None, out=None, keepdims=False, initial=None, where=True")
        }
        _ if op.takes_initial() => (
            "total",
            "a, axis=None, dtype=None, out=None, keepdims=False, initial=None, where=True",
        ),
        DType::Bool => ("extreme", "a, axis=None, out=None, keepdims=False, *, where=True"),
        DType::I64 => ("extreme", "a, axis=None, out=None, *, keepdims=False, where=True"),
        _ => ("total", "a, axis=None, dtype=None, out=None, keepdims=False, *, where=True"),
    }
}

/// The axes and options of a call.
#[inline(always)]
pub fn over<'a>(call: &'a Call<'_, '_>) -> Outcome<Over<'a>> {
    let over = unmasked(call)?;
    Ok(call.mask()?.map_or(over, |mask| over.mask(mask)))
}

#[inline(always)]
fn unmasked(call: &Call<'_, '_>) -> Outcome<Over<'static>> {
    let mut over = call.axes()?.keepdims(call.flag(Slot::KeepDims, false)?).dtype(call.dtype()?);
    if let Some(correction) = call.value(Slot::Correction, "a number")? {
        over = over.correction(correction);
    }
    Ok(call.scalar(Slot::Initial)?.map_or(over, |initial| over.initial(initial)))
}

pub fn reduce<'py>(call: &Call<'_, 'py>, op: Reduction) -> Answer<'py> {
    let x = call.array(Slot::First)?;
    // The commonest calls make their `Over` where it is used: moving one costs several nanoseconds.
    if call.slots.only([Slot::First, Slot::Axis]) {
        match call.get(Slot::Axis) {
            None => return call.give(x.len(), |context| context.reduce(op, x, ..)),
            Some(axis) if let Some(axis) = small_integer(axis) => {
                return call.give(x.len(), |context| context.reduce(op, x, axis));
            }
            Some(axes) => {
                let list = &mut Default::default();
                call.list_axes(axes, list)?;
                return call.give(x.len(), |context| context.reduce(op, x, Over::axes(list)));
            }
        }
    }
    let over = over(call)?;
    call.produce(
        x.len(),
        |context| context.reduce(op, x, over),
        |context, out| context.reduce_into(op, x, over, out),
    )
}

fn pair<'py>(call: &Call<'_, 'py>, ops: [Reduction; 2]) -> Answer<'py> {
    let x = call.array(Slot::First)?;
    let over = over(call)?;
    call.exchange.give_pair(call.run(x.len(), |context| context.reduce_many(ops, x, over))?.into())
}

fn summary<'py>(call: &Call<'_, 'py>) -> Answer<'py> {
    let x = call.array(Slot::First)?;
    let over = over(call)?;
    let all = call.run(x.len(), |context| context.summaries(x, over))?;
    let fields = PyDict::new(call.exchange.py);
    fields.set_item("count", all.count)?;
    for (name, tensor) in [
        ("nan", Some(all.nan)),
        ("inf", Some(all.inf)),
        ("zeros", Some(all.zeros)),
        ("min", all.min),
        ("max", all.max),
        ("mean", Some(all.mean)),
        ("std", Some(all.std)),
        ("norm", Some(all.norm)),
    ] {
        fields.set_item(name, tensor.map(|tensor| call.exchange.give(tensor)).transpose()?)?;
    }
    Ok(fields.into_any())
}

/// Merges `states` and the chunk `a`, if any. Gives the results if `finish`, and else the state.
fn accumulate<'py>(call: &Call<'_, 'py>) -> Answer<'py> {
    let op: Reduction = call.word(Slot::Order)?.unwrap_or_default().parse()?;
    let dtype = crate::dtypes::requested(call.required(Slot::Amount)?)?;
    let mut accumulator = call.context.accumulator(op, dtype, unmasked(call)?)?;
    let states = call.value::<Vec<Bound<'py, PyAny>>>(Slot::Second, "a list")?.unwrap_or_default();
    for state in &states {
        let state = call.exchange.view(state.as_borrowed())?;
        call.run(state.len(), |_| accumulator.merge_state(state))?;
    }
    if let Some(chunk) = call.optional_array(Slot::First)? {
        let mask = call.mask()?;
        call.run(chunk.len(), |_| match mask {
            Some(mask) => accumulator.update_where(chunk, mask),
            None => accumulator.update(chunk),
        })?;
    }
    let (py, size) = (call.exchange.py, accumulator.state().map_or(0, |state| state.len()));
    match accumulator.state() {
        _ if call.flag(Slot::Flag, false)? => {
            results::to_result(py, call.run(size, |_| accumulator.finish())?)
        }
        Some(state) => results::to_array(py, call.run(size, |context| context.copy(state, None))?),
        None => Ok(py.None().into_bound(py)),
    }
}
