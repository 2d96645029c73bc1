//! Each family's cases as calls.

use crate::entry::Entry;
use axiswise::{Binary, DType, Order, Unary};
use protocol::Result;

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
