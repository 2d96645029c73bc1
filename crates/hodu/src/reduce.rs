//! One call, translated: hodu's arguments to views, and its conventions to ours.

use crate::metadata::{Dims, Metadata};
use axiswise::{Context, DType, Over, Reduction, Result, Scalar, View, ViewMut};
use axiswise_ffi::invalid;

/// # Safety
/// Each pointer is null, or leads to all that `metadata` describes.
#[inline]
pub unsafe fn reduce(
    op: Reduction,
    dtype: DType,
    input: *const u8,
    output: *mut u8,
    metadata: *const usize,
) -> Result<()> {
    let result_dtype = match op {
        Reduction::ArgMax | Reduction::ArgMin => DType::I32,
        Reduction::Any | Reduction::All => DType::Bool,
        _ => dtype,
    };
    // SAFETY: the caller's promise.
    let (metadata, x, mut out) = unsafe {
        let metadata = Metadata::read(metadata)?;
        let x = input_view(input, dtype, &metadata)?;
        let out = output_view(output, result_dtype, &metadata)?;
        (metadata, x, out)
    };
    let (context, over) = (Context::global()?, Over::axes(metadata.reduce_dims));
    match (op, metadata.reduce_size) {
        (Reduction::Max | Reduction::Min, 0) => {
            let (lowest, highest) = limits(dtype);
            context.copy_into(if op == Reduction::Max { lowest } else { highest }, &mut out)
        }
        (Reduction::ArgMax | Reduction::ArgMin, 0) => context.copy_into(0, &mut out),
        (Reduction::ArgMax | Reduction::ArgMin, size)
            if metadata.reduce_dims.len() > 1 || size > i32::MAX as usize =>
        {
            first_coordinates(context, op, x, &metadata, &mut out)
        }
        _ => context.reduce_into(op, &x, over, &mut out),
    }
}

#[inline]
unsafe fn input_view<'a>(input: *const u8, dtype: DType, metadata: &Metadata) -> Result<View<'a>> {
    if input.is_null() && !metadata.dims.contains(&0) {
        return Err(invalid("input", "NULL", "a pointer to the elements"));
    }
    let size = dtype.size() as isize;
    let Some(offset) = (metadata.offset as isize).checked_mul(size) else {
        return Err(invalid("offset", metadata.offset, "one within the input"));
    };
    let mut strides = Dims::from_slice(metadata.strides);
    strides.iter_mut().for_each(|stride| *stride = stride.saturating_mul(size));
    // SAFETY: the caller's promise.
    unsafe { View::from_raw_parts(input.wrapping_offset(offset), dtype, metadata.dims, &strides) }
}

/// The output without its reduced axes, which take no memory whether they are kept or not.
#[inline]
unsafe fn output_view<'a>(
    output: *mut u8,
    dtype: DType,
    metadata: &Metadata,
) -> Result<ViewMut<'a>> {
    let shape: Dims<_> = metadata.kept_axes().map(|axis| metadata.dims[axis]).collect();
    if output.is_null() && !shape.contains(&0) {
        return Err(invalid("output", "NULL", "a pointer to room for the result"));
    }
    let mut strides = Dims::from_elem(dtype.size() as isize, shape.len());
    for axis in (1..shape.len()).rev() {
        strides[axis - 1] = strides[axis].saturating_mul(shape[axis] as isize);
    }
    // SAFETY: the caller's promise.
    unsafe { ViewMut::from_raw_parts(output, dtype, &shape, &strides) }
}

/// What `max` and `min` give over no elements.
fn limits(dtype: DType) -> (Scalar, Scalar) {
    match dtype.integer_range() {
        Some((lowest, highest)) => (Scalar::Int(lowest), Scalar::Int(highest)),
        None if dtype == DType::F8E4M3 => (Scalar::Float(-448.0), Scalar::Float(448.0)),
        None => (Scalar::Float(f64::NEG_INFINITY), Scalar::Float(f64::INFINITY)),
    }
}

/// Scans the axes in the order of `reduce_dims`, and writes each extreme's place along the first.
fn first_coordinates(
    context: &Context,
    op: Reduction,
    x: View<'_>,
    metadata: &Metadata,
    out: &mut ViewMut<'_>,
) -> Result<()> {
    let mut order: Dims<_> = metadata.kept_axes().map(|axis| axis as isize).collect();
    let reduced: Dims<_> = (order.len() as isize..x.rank() as isize).collect();
    order.extend_from_slice(metadata.reduce_dims);
    let mut places = Dims::from_elem(0i64, 0);
    places.try_reserve_exact(out.len()).map_err(|_| axiswise::Error::OutOfMemory {
        bytes: out.len().saturating_mul(size_of::<i64>()),
    })?;
    places.resize(out.len(), 0);
    let mut flat = ViewMut::new(&mut places, out.shape())?;
    context.reduce_into(op, &*x.permute(&order)?, Over::axes(&reduced), &mut flat)?;

    let per_step = metadata.reduce_size / metadata.dims[metadata.reduce_dims[0] as usize];
    for place in &mut places {
        *place /= per_step as i64;
        if i32::try_from(*place).is_err() {
            return Err(invalid("an int32 index", place, "axiswise_reduce, which gives int64"));
        }
    }
    context.astype_into(&*View::new(&places, out.shape())?, false, out)
}
