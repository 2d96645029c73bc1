//! The `dtype`, `order` and `where` of NumPy's ufuncs, as several library calls.

use super::elementwise::broadcast_len;
use crate::call::Call;
use crate::errors::Failure;
use crate::function::Answer;
use crate::input::tensors;
use axiswise::{Context, DType, Error, Op, Operand, Order, Result, Tensor, TensorRef, ViewMut};

#[cold]
pub fn apply<'py>(call: &Call<'_, 'py>, op: Op, operands: &[Operand<'_>]) -> Answer<'py> {
    let (elements, order) = (broadcast_len(operands), call.order(tensors(operands).next())?);
    let (mask, out) = (call.mask()?, call.out()?);
    let casts = match call.dtype()? {
        Some(dtype) => call.run(elements, |context| cast_operands(context, op, operands, dtype))?,
        None => Vec::new(),
    };
    let operands = &with_casts(operands, &casts)[..];
    match (mask, out) {
        (None, _) => call.produce(
            elements,
            |context| match order {
                Some(order) => context.map_ordered(op, operands, order),
                None => context.map(op, operands),
            },
            |context, out| context.map_into(op, operands, out),
        ),
        (Some(mask), Some(out)) => {
            let mut place = None;
            let (before, view) =
                (call.exchange.view(out)?, call.exchange.view_mut(out, &mut place)?);
            call.run(view.len(), |context| masked(context, op, operands, mask, before, view))?;
            Ok(out.to_owned())
        }
        (Some(_), None) => Err(Failure::of_value(format!(
            "{}: `where` leaves elements unwritten, so it needs `out`",
            op.name()
        ))),
    }
}

fn with_casts<'a>(operands: &[Operand<'a>], casts: &'a [Option<Tensor>]) -> Vec<Operand<'a>> {
    let cast = |place| casts.get(place).and_then(Option::as_ref).map(Operand::from);
    operands.iter().enumerate().map(|(place, &operand)| cast(place).unwrap_or(operand)).collect()
}

/// The operands in `dtype`, if that is what makes the operation give `dtype`.
fn cast_operands(
    context: &Context,
    op: Op,
    operands: &[Operand<'_>],
    dtype: DType,
) -> Result<Vec<Option<Tensor>>> {
    if context.map_output(op, operands).is_ok_and(|(natural, _)| natural == dtype) {
        return Ok(Vec::new());
    }
    let cast = |operand: &Operand<'_>| match operand {
        Operand::Tensor(x) if x.dtype() == dtype => Ok(None),
        _ => same_kind_cast(context, op, *operand, dtype).map(Some),
    };
    let casts = operands.iter().map(cast).collect::<Result<Vec<_>>>()?;
    match context.map_output(op, &with_casts(operands, &casts))?.0 {
        result if result == dtype => Ok(casts),
        from => {
            let remedy = "convert the result with `astype`";
            Err(Error::ResultDType { op: op.name(), from, to: dtype, remedy })
        }
    }
}

fn same_kind_cast(context: &Context, op: Op, x: Operand<'_>, dtype: DType) -> Result<Tensor> {
    match x {
        Operand::Tensor(x) if x.dtype().casts_same_kind(dtype) => context.astype(x, dtype),
        Operand::Tensor(x) => {
            let remedy = "ask for the operands' kind of dtype, and convert with `astype`";
            Err(Error::ResultDType { op: op.name(), from: x.dtype(), to: dtype, remedy })
        }
        _ => {
            let mut value = context.zeros(dtype, &[], Order::RowMajor)?;
            context.copy_into(x, &mut value).map(|()| value)
        }
    }
}

/// Writes the results where `mask` holds. `before` is a view of `out`.
fn masked(
    context: &Context,
    op: Op,
    operands: &[Operand<'_>],
    mask: &TensorRef,
    before: &TensorRef,
    out: &mut ViewMut<'_>,
) -> Result<()> {
    let mut result = match (context.map(op, operands), operands) {
        // The divisor or exponent that was refused may be one that the mask leaves out.
        (
            Err(Error::DivisionByZero { .. } | Error::NegativeExponent { .. }),
            &[a, b @ Operand::Tensor(_)],
        ) => context.map(op, &[a, (&context.where_(mask, b, true)?).into()])?,
        (result, _) => result?,
    };
    if result.dtype() != out.dtype() {
        result = same_kind_cast(context, op, (&result).into(), out.dtype())?;
    }
    context.where_into(mask, &result, before, out)
}
