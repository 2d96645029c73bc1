//! Norms of any order, dot products and weighted means.

use super::elementwise::broadcast_len;
use super::reduce::{over, reduce};
use crate::call::Call;
use crate::errors::Outcome;
use crate::function::{Answer, Functions};
use crate::input::small_integer;
use crate::signature::Slot;
use axiswise::{Context, Order, Over, Reduction, Result, Tensor, TensorRef, View};
use pyo3::prelude::*;

pub fn define(functions: &Functions<'_, '_>) -> PyResult<()> {
    let parameters = "x, ord=None, axis=None, keepdims=False, *, dtype=None, out=None, where=True";
    functions.define("norm", parameters, "", norm)?;
    functions.alias("vector_norm", "norm")?;
    let parameters = "x1, x2, /, out=None, *, axis=-1, keepdims=False, dtype=None, where=True";
    functions.define("vecdot", parameters, "", vecdot)?;
    let parameters = "a, axis=None, weights=None, returned=False, *, keepdims=False";
    functions.define("average", parameters, "", average)
}

fn norm<'py>(call: &Call<'_, 'py>) -> Answer<'py> {
    let is_frobenius = |ord: Borrowed<'_, 'py, PyAny>| ord.eq("fro").unwrap_or(false);
    let ord = match call.get(Slot::Order) {
        Some(ord) if !is_frobenius(ord) => call.value(Slot::Order, "a number, or 'fro'")?,
        _ => None,
    };
    let Some(ord) = ord else { return reduce(call, Reduction::Norm) };
    let (x, over) = (call.array(Slot::First)?, over(call)?);
    call.produce(
        x.len(),
        |context| context.vector_norm(x, ord, over),
        |context, out| context.vector_norm_into(x, ord, over, out),
    )
}

fn vecdot<'py>(call: &Call<'_, 'py>) -> Answer<'py> {
    let (a, b) = (call.array(Slot::First)?, call.array(Slot::Second)?);
    let (over, rank) = (over(call)?, a.rank().max(b.rank()));
    let moved = (lined_up(call, "of_vectors", a, rank)?, lined_up(call, "of_vectors", b, rank)?);
    let (a, b) = (moved.0.as_deref().unwrap_or(a), moved.1.as_deref().unwrap_or(b));
    call.produce(
        broadcast_len(&[a.into(), b.into()]),
        |context| context.vecdot(a, b, over),
        |context, out| context.vecdot_into(a, b, over, out),
    )
}

fn average<'py>(call: &Call<'_, 'py>) -> Answer<'py> {
    let (x, weights) = (call.array(Slot::First)?, call.optional_array(Slot::Second)?);
    let over = over(call)?;
    // The library itself lays one axis of weights along one reduced axis.
    let moved = match weights.filter(|weights| weights.rank() > 1) {
        Some(weights) => lined_up(call, "of_weights", weights, x.rank())?,
        None => None,
    };
    let weights = moved.as_deref().or(weights);
    let mean = |context: &Context| match weights {
        Some(weights) => context.average(x, weights, over),
        None => context.reduce(Reduction::Mean, x, over),
    };
    if !call.flag(Slot::Flag, false)? {
        return call.give(x.len(), mean);
    }
    call.exchange.give_pair(call.run(x.len(), |context| {
        let (mean, one) = (mean(context)?, View::new(&[1u8], &[])?);
        let totals = total_weights(context, x, weights.unwrap_or(&one), over, &mean)?;
        Ok((mean, totals))
    })?)
}

/// `x` among `rank` axes, unless that rule of `axiswise._axes` leaves it to broadcasting.
fn lined_up<'a>(
    call: &Call<'_, '_>,
    rule: &str,
    x: &'a TensorRef,
    rank: usize,
) -> Outcome<Option<View<'a>>> {
    let from_the_end = |axis| small_integer(axis).is_some_and(|axis| axis < 0);
    let axis = call.get(Slot::Axis).filter(|&axis| x.rank() < rank && !from_the_end(axis));
    let Some(axis) = axis else { return Ok(None) };
    let places = axis.py().import("axiswise._axes")?.call_method1(rule, (x.rank(), rank, axis))?;
    let Some(places) = places.extract::<Option<Vec<isize>>>()? else { return Ok(None) };
    let mut shape = vec![1; rank];
    for (&place, &extent) in places.iter().zip(x.shape()) {
        shape[place as usize] = extent;
    }
    Ok(Some(x.view().broadcast_in_dim(&shape, &places)?))
}

/// The sum of the weights behind each element of `mean`.
fn total_weights(
    context: &Context,
    x: &TensorRef,
    weights: &TensorRef,
    over: Over<'_>,
    mean: &TensorRef,
) -> Result<Tensor> {
    let kept = context.reduce_output(Reduction::Sum, x, over.keepdims(false))?.1.len();
    let (weights, over) = match (weights.rank(), x.rank() - kept) {
        (1, 1) if weights.len() * mean.len() == x.len() => (weights.view(), Over::all()),
        _ => (weights.view().broadcast(x.shape())?, over),
    };
    let sums = context.reduce(Reduction::Sum, &weights, over.dtype(mean.dtype()))?;
    context.copy(&*sums.view().broadcast(mean.shape())?, Order::RowMajor)
}
