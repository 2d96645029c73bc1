//! Each family's cases as calls.

use crate::entry::Entry;
use axiswise::{
    Binary, Bins, DType, Normalization, Order, Over, Reduction, Row, Scan, SegmentOp, Unary,
};
use protocol::Result;

pub fn reduce(mut entry: Entry) -> Result {
    let (op, x, axes): (Reduction, _, _) = (entry.case.op.parse()?, entry.view(0)?, entry.axes());
    entry
        .both(move |ctx| ctx.reduce(op, x, axes), move |ctx, out| ctx.reduce_into(op, x, axes, out))
}

pub fn scan(mut entry: Entry) -> Result {
    let (x, axes) = (entry.view(0)?, entry.axes());
    match entry.case.op.as_str() {
        "masked_sum" => {
            let mask = entry.view(1)?;
            entry.both(
                move |ctx| ctx.reduce(Reduction::Sum, x, Over::axes(axes).mask(mask)),
                move |ctx, out| {
                    ctx.reduce_into(Reduction::Sum, x, Over::axes(axes).mask(mask), out)
                },
            )
        }
        name if let Ok(op) = name.parse::<Scan>() => entry.both(
            move |ctx| ctx.scan(op, x, axes[0]),
            move |ctx, out| ctx.scan_into(op, x, axes[0], out),
        ),
        name if let Ok(op) = name.parse::<Normalization>() => {
            let [weight, bias] = [1, 2].map(|index| {
                (index < entry.case.operands.len()).then(|| entry.view(index).map(|view| &**view))
            });
            let eps = entry.case.params.get("eps").copied().unwrap_or(Row::DEFAULT_EPS);
            let row =
                Row::axis(axes[0]).weight(weight.transpose()?).bias(bias.transpose()?).eps(eps);
            entry.both(
                move |ctx| ctx.normalize(op, x, row),
                move |ctx, out| ctx.normalize_into(op, x, row, out),
            )
        }
        _ => reduce(entry),
    }
}

pub fn select(mut entry: Entry) -> Result {
    let (x, axes, params) = (entry.view(0)?, entry.axes(), &entry.case.params);
    match entry.case.op.as_str() {
        "top_k" => {
            let k = params["k"] as usize;
            entry.allocating(move |ctx| Ok(ctx.top_k(x, k, axes[0])?.values))
        }
        "median" => entry.allocating(move |ctx| ctx.median(x, axes)),
        "quantile" => {
            let q = params["q"];
            entry.allocating(move |ctx| ctx.quantile(x, q, axes))
        }
        "histogram" => {
            let [count, low, high] = ["bins", "low", "high"].map(|name| params[name]);
            let bins = move || Bins::within(count as usize, low, high);
            entry.allocating(move |ctx| Ok(ctx.histogram(x, bins())?.counts))
        }
        _ => {
            let (ids, segments) = (entry.view(1)?, params["segments"] as usize);
            entry.allocating(move |ctx| ctx.segment_reduce(SegmentOp::Sum, x, ids, segments))
        }
    }
}

pub fn elementwise(mut entry: Entry) -> Result {
    let case = entry.case;
    let (x, y) = (entry.view(0)?, entry.view(case.operands.len() - 1)?);
    match case.op.as_str() {
        "where" => {
            let a = entry.view(1)?;
            entry.both(move |ctx| ctx.where_(x, a, y), move |ctx, out| ctx.where_into(x, a, y, out))
        }
        "clip" => {
            let [low, high] = ["low", "high"].map(|bound| entry.scalar(bound));
            entry.both(
                move |ctx| ctx.clip(x, low, high),
                move |ctx, out| ctx.clip_into(x, low, high, out),
            )
        }
        "astype" => {
            let to: DType = case.result_dtype.parse()?;
            entry.both(move |ctx| ctx.astype(x, to), move |ctx, out| ctx.astype_into(x, false, out))
        }
        "copy" => entry
            .both(move |ctx| ctx.copy(x, Order::RowMajor), move |ctx, out| ctx.copy_into(x, out)),
        "outer" => entry.both(
            move |ctx| ctx.outer(Binary::Multiply, x, y),
            move |ctx, out| ctx.outer_into(Binary::Multiply, x, y, out),
        ),
        name if case.operands.len() == 1 => {
            let op: Unary = name.parse()?;
            entry.both(move |ctx| ctx.unary(op, x), move |ctx, out| ctx.unary_into(op, x, out))
        }
        name => {
            let op: Binary = name.parse()?;
            entry.both(
                move |ctx| ctx.binary(op, x, y),
                move |ctx, out| ctx.binary_into(op, x, y, out),
            )
        }
    }
}
