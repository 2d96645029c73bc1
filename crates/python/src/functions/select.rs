//! Order statistics, histograms and segments.

use super::reduce::over;
use crate::call::Call;
use crate::errors::Outcome;
use crate::function::{Answer, Functions};
use crate::signature::Slot;
use axiswise::{
    Binary, Bins, Context, DType, Histogram, Operand, Quantiles, Result, Scalar, SegmentOp,
    Segments, Tensor, TensorRef,
};
use pyo3::prelude::*;

pub fn define(functions: &Functions<'_, '_>) -> PyResult<()> {
    for (name, largest) in [("top_k", true), ("bottom_k", false)] {
        functions.define(name, "x, k, axis=-1", "", move |call| top_k(call, largest))?;
    }
    let parameters = "a, axis=None, out=None, overwrite_input=False, keepdims=False, *, dtype=None";
    for (name, skips_nan) in [("median", false), ("nanmedian", true)] {
        functions.define(name, parameters, "", move |call| median(call, skips_nan))?;
    }
    let parameters = "a, q, axis=None, out=None, overwrite_input=False, method='linear', \
                      keepdims=False, *, dtype=None";
    for (name, whole, skips_nan) in [
        ("quantile", 1.0, false),
        ("nanquantile", 1.0, true),
        ("percentile", 100.0, false),
        ("nanpercentile", 100.0, true),
    ] {
        functions.define(name, parameters, "", move |call| quantile(call, whole, skips_nan))?;
    }
    let (plain, seeded) =
        ("x, segment_ids, num_segments=None", "x, segment_ids, num_segments=None, *, initial=None");
    for (name, op, parameters) in [
        ("segment_sum", SegmentOp::Sum, plain),
        ("segment_mean", SegmentOp::Mean, plain),
        ("segment_min", SegmentOp::Min, seeded),
        ("segment_max", SegmentOp::Max, seeded),
    ] {
        functions.define(name, parameters, "", move |call| segments(call, op))?;
    }
    functions.define("histogram", "a, bins=10, range=None, density=False", "", histogram)?;
    functions.define("bincount", "x, /, weights=None, minlength=0", "", |call| {
        let (x, weights) = (call.array(Slot::First)?, call.optional_array(Slot::Second)?);
        let minlength = call.count(Slot::Amount)?.unwrap_or(0);
        call.give(x.len().max(minlength), |context| context.bincount(x, weights, minlength))
    })
}

fn top_k<'py>(call: &Call<'_, 'py>, largest: bool) -> Answer<'py> {
    let (x, axis) = (call.array(Slot::First)?, call.one_axis()?);
    let k = call.count(Slot::Amount)?.ok_or_else(|| call.wrong_type(Slot::Amount, "a count"))?;
    let top = call.run(x.len(), |context| match largest {
        true => context.top_k(x, k, axis),
        false => context.bottom_k(x, k, axis),
    })?;
    call.exchange.give_pair((top.values, top.indices))
}

fn median<'py>(call: &Call<'_, 'py>, skips_nan: bool) -> Answer<'py> {
    let (x, over) = (call.array(Slot::First)?, over(call)?);
    call.deliver(x.len(), |context| match skips_nan {
        false => context.median(x, over),
        true => context.nanmedian(x, over),
    })
}

/// `q` runs from 0 to `whole`.
fn quantile<'py>(call: &Call<'_, 'py>, whole: f64, skips_nan: bool) -> Answer<'py> {
    let (x, over) = (call.array(Slot::First)?, over(call)?);
    let fraction = |q: f64| match (0.0..=whole).contains(&q) {
        true => Ok(q / whole),
        false => Err(call.wrong_value(Slot::Amount, &format!("from 0 to {whole}"))),
    };
    let mut quantiles: Quantiles = match call.operand(Slot::Amount)? {
        Operand::Scalar(q) if !matches!(q, Scalar::Complex(_)) => fraction(q.to_f64())?.into(),
        Operand::Tensor(q) if q.rank() < 2 => {
            let fractions =
                floats(call, q)?.into_iter().map(fraction).collect::<Outcome<Vec<_>>>()?;
            if q.rank() == 0 { fractions[0].into() } else { fractions[..].into() }
        }
        _ => return Err(call.wrong_value(Slot::Amount, "a real number, or a list of them")),
    };
    if let Some(method) = call.word(Slot::Order)? {
        quantiles = quantiles.method(method.parse()?);
    }
    call.deliver(x.len(), |context| match skips_nan {
        false => context.quantile(x, quantiles, over),
        true => context.nanquantile(x, quantiles, over),
    })
}

fn floats(call: &Call<'_, '_>, x: &TensorRef) -> Outcome<Vec<f64>> {
    call.run(x.len(), |context| context.astype(x, DType::F64)?.to_vec())
}

fn segments<'py>(call: &Call<'_, 'py>, op: SegmentOp) -> Answer<'py> {
    let (x, ids) = (call.array(Slot::First)?, call.array(Slot::Second)?);
    let mut segments = call.count(Slot::Amount)?.map_or_else(Segments::inferred, Segments::from);
    if let Some(initial) = call.scalar(Slot::Initial)? {
        segments = segments.initial(initial);
    }
    call.give(x.len(), |context| context.segment_reduce(op, x, ids, segments))
}

fn histogram<'py>(call: &Call<'_, 'py>) -> Answer<'py> {
    const EXPECTED: &str = "a number of bins, or a list of their edges";
    let x = call.array(Slot::First)?;
    if call.get(Slot::Amount).is_some_and(|bins| bins.is_instance_of::<pyo3::types::PyString>()) {
        return Err(call.wrong_value(Slot::Amount, EXPECTED));
    }
    let edges;
    let bins = match call.operand(Slot::Amount)? {
        Operand::Tensor(list) if list.rank() == 1 => {
            edges = floats(call, list)?;
            Bins::Edges(&edges)
        }
        _ => Bins::Equal {
            count: call.value(Slot::Amount, EXPECTED)?.unwrap_or(10),
            range: call.value::<[f64; 2]>(Slot::Range, "two numbers")?.map(Into::into),
        },
    };
    let as_density = call.flag(Slot::Flag, false)?;
    call.exchange.give_pair(call.run(x.len(), |context| {
        let Histogram { counts, edges } = context.histogram(x, bins)?;
        Ok((if as_density { density(context, &counts, &edges)? } else { counts }, edges))
    })?)
}

fn density(context: &Context, counts: &Tensor, edges: &Tensor) -> Result<Tensor> {
    let (lower, upper) =
        (edges.view().slice(0, ..counts.len(), 1)?, edges.view().slice(0, 1.., 1)?);
    let per_width =
        context.binary(Binary::Divide, counts, context.binary(Binary::Subtract, upper, lower));
    context.binary(Binary::Divide, per_width, context.reduce(axiswise::Reduction::Sum, counts, ..))
}
