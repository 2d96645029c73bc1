//! `round` to a number of decimal places, as several library calls.

use crate::call::Call;
use crate::function::Answer;
use crate::signature::Slot;
use axiswise::{Binary::*, Context, DType, Result, Scalar, Tensor, TensorRef, Unary};

#[cold]
pub fn round<'py>(call: &Call<'_, 'py>, decimals: i32) -> Answer<'py> {
    let x = call.array(Slot::First)?;
    call.deliver(x.len(), |context| match x.dtype() {
        dtype if dtype.is_narrow_float() => {
            let wide = context.astype(x, DType::F32)?;
            context.astype(&*round_float(context, &wide, decimals)?, dtype)
        }
        dtype if dtype.is_inexact() => round_float(context, x, decimals),
        _ if decimals > 0 => context.copy(x, None),
        _ => round_integer(context, x, 10i128.saturating_pow(decimals.unsigned_abs())),
    })
}

/// Scales, rounds and scales back, as NumPy does. A value that the scaling overflows has no digits
/// to lose.
fn round_float(context: &Context, x: &TensorRef, decimals: i32) -> Result<Tensor> {
    let unit: f64 = format!("1e{}", decimals.unsigned_abs()).parse().unwrap_or(f64::INFINITY);
    let (there, back) = if decimals > 0 { (Multiply, Divide) } else { (Divide, Multiply) };
    let whole = context.unary(Unary::Round, context.binary(there, x, unit))?;
    let (finite, zero) =
        (context.unary(Unary::IsFinite, &whole)?, context.binary(Equal, &whole, 0));
    let rounded = context.where_(zero, &whole, context.binary(back, &whole, unit));
    context.where_(&finite, rounded, x)
}

/// The nearest multiple of `unit`, and the even one of two.
fn round_integer(context: &Context, x: &TensorRef, unit: i128) -> Result<Tensor> {
    let largest = x.dtype().integer_range().map_or(0, |range| range.1);
    if largest < unit / 2 {
        return context.binary(Multiply, x, false);
    }
    let half = Scalar::Int(unit / 2);
    if largest < unit {
        // Only 0 and ±`unit` are near, and that wraps.
        let beyond = |op, edge| context.astype(&*context.binary(op, x, edge)?, x.dtype());
        let units =
            context.binary(Subtract, beyond(Greater, half), beyond(Less, Scalar::Int(-unit / 2)));
        return context.binary(Multiply, context.binary(Multiply, units, half), 2);
    }
    let unit = Scalar::Int(unit);
    let units = context.binary(FloorDivide, x, unit)?;
    let odd = context.binary(BitwiseAnd, &units, 1);
    let excess = context.binary(Add, context.binary(Remainder, x, unit), odd);
    let up = context.binary(Greater, excess, half);
    context.binary(Multiply, context.binary(Add, units, up), unit)
}
