//! Casts, and copies into other layouts.

use crate::call::Call;
use crate::function::{Answer, Functions};
use crate::signature::Slot;
use axiswise::{Conversion, DType, Order, TensorRef};
use pyo3::PyResult;

pub fn define(functions: &Functions<'_, '_>) -> PyResult<()> {
    functions.define(
        "astype",
        "x, dtype, /, *, copy=True, order='K', saturate=False",
        "",
        astype,
    )?;
    functions.define("copy", "a, order='K'", "", |call| {
        let x = call.array(Slot::First)?;
        convert(call, x, x.dtype(), call.order(Some(x))?, true)
    })?;
    functions
        .define("ascontiguousarray", "a, dtype=None", "", |call| dense(call, Order::RowMajor))?;
    functions
        .define("asfortranarray", "a, dtype=None", "", |call| dense(call, Order::ColumnMajor))?;
    functions.define("copyto", "dst, src", "", |call| {
        call.required(Slot::First)?;
        let source = call.operand(Slot::First)?;
        let mut place = None;
        let out = call.exchange.view_mut(call.required(Slot::Out)?, &mut place)?;
        call.run(out.len(), |context| context.copy_into(source, out))?;
        Ok(call.exchange.py.None().into_bound(call.exchange.py))
    })
}

fn astype<'py>(call: &Call<'_, 'py>) -> Answer<'py> {
    let x = call.array(Slot::First)?;
    let dtype = call.dtype()?.ok_or_else(|| call.wrong_type(Slot::DType, "a dtype"))?;
    convert(call, x, dtype, call.order(Some(x))?, call.flag(Slot::Copy, true)?)
}

fn dense<'py>(call: &Call<'_, 'py>, order: Order) -> Answer<'py> {
    let x = call.array(Slot::First)?;
    let dtype = call.dtype()?.unwrap_or(x.dtype());
    match x.rank() {
        // NumPy's have at least one axis.
        0 => convert(call, &*x.view().reshape(&[1])?, dtype, None, true),
        _ => convert(call, x, dtype, Some(order), false),
    }
}

/// Unless `must_copy`, an array that is already as asked is given back itself.
#[inline(always)]
fn convert<'py>(
    call: &Call<'_, 'py>,
    x: &TensorRef,
    dtype: DType,
    order: Option<Order>,
    must_copy: bool,
) -> Answer<'py> {
    let (given, saturate) = (call.required(Slot::First)?, call.flag(Slot::Flag, false)?);
    if !(must_copy || saturate || x.is_byte_swapped())
        && x.dtype() == dtype
        && order.is_none_or(|order| x.is_contiguous(order))
        && call.exchange.is_result_kind(given)
    {
        return Ok(given.to_owned());
    }
    let to = Conversion::to(dtype).saturate(saturate).order(order);
    match x.rank() {
        0 => call.exchange.give_array(call.run(1, |context| context.astype(x, to))?),
        _ => call.give(x.len(), |context| context.astype(x, to)),
    }
}
