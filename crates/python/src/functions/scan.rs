//! A function for each row of the tables of scans and of row operations.

use super::elementwise::flattened;
use crate::call::Call;
use crate::function::{Answer, Functions};
use crate::signature::Slot;
use axiswise::{Along, Normalization, Row, Scan};
use pyo3::prelude::*;

pub fn define(functions: &Functions<'_, '_>) -> PyResult<()> {
    let numpys = "a, axis=None, dtype=None, out=None, *, exclusive=False, reverse=False";
    for &op in Scan::ALL {
        functions.define(op.name(), numpys, op.description(), move |call| scan(call, op))?;
    }
    functions.module.setattr("_SCANS", Vec::from_iter(Scan::ALL.iter().map(|op| op.name())))?;
    let standards = "x, /, *, axis=None, dtype=None, out=None, include_initial=False";
    for (name, op) in [("cumulative_sum", Scan::CumSum), ("cumulative_prod", Scan::CumProd)] {
        functions.define(name, standards, "", move |call| {
            if call.array(Slot::First)?.rank() > 1 && call.get(Slot::Axis).is_none() {
                return Err(call.wrong_value(Slot::Axis, "an integer if there are several axes"));
            }
            scan(call, op)
        })?;
    }
    for &op in Normalization::ALL {
        let parameters = match (op.takes_weight(), op.takes_bias()) {
            (_, true) => "x, weight=None, bias=None, eps=1e-05, *, axis=-1, out=None",
            (true, _) => "x, weight=None, eps=1e-05, *, axis=-1, out=None",
            _ => "x, axis=-1, *, out=None",
        };
        functions
            .define(op.name(), parameters, op.description(), move |call| normalize(call, op))?;
    }
    Ok(())
}

fn scan<'py>(call: &Call<'_, 'py>, op: Scan) -> Answer<'py> {
    let (x, mut flat) = (call.array(Slot::First)?, None);
    let (x, axis) = match call.get(Slot::Axis) {
        Some(_) => (x, call.one_axis()?),
        None => (flattened(call, x, &mut flat)?, 0),
    };
    let along = Along::axis(axis)
        .exclusive(call.flag(Slot::Flag, false)?)
        .reverse(call.flag(Slot::Reverse, false)?)
        .include_initial(call.flag(Slot::Initial, false)?)
        .dtype(call.dtype()?);
    call.produce(
        x.len(),
        |context| context.scan(op, x, along),
        |context, out| context.scan_into(op, x, along, out),
    )
}

fn normalize<'py>(call: &Call<'_, 'py>, op: Normalization) -> Answer<'py> {
    let x = call.array(Slot::First)?;
    let mut row = Row::axis(call.one_axis()?)
        .weight(call.optional_array(Slot::Second)?)
        .bias(call.optional_array(Slot::Third)?);
    if let Some(eps) = call.value(Slot::Amount, "a number")? {
        row = row.eps(eps);
    }
    call.produce(
        x.len(),
        |context| context.normalize(op, x, row),
        |context, out| context.normalize_into(op, x, row, out),
    )
}
