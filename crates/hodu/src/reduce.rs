//! One call, translated: hodu's arguments to views, and its conventions to ours.

use crate::metadata::{Dims, Metadata};
use axiswise::{Context, DType, Error, Order, Over, Reduction, Result, Scalar, View, ViewMut};
use axiswise_ffi::invalid;
use smallvec::SmallVec;

/// # Safety
/// Each pointer is null, or leads to all that `metadata` describes.
#[inline(always)]
pub unsafe fn reduce(
    op: Reduction,
    dtype: DType,
    input: *const u8,
    output: *mut u8,
    metadata: *const usize,
) -> Result<()> {
    // SAFETY: the caller's promise.
    let metadata = unsafe { Metadata::read(metadata) }?;
    let size = dtype.size() as isize;
    let mut kept = Dims::new();
    // Reduced axes take no memory in the output, whether it keeps them or not.
    metadata.kept_axes().for_each(|axis| kept.push(metadata.dims[axis]));
    if input.is_null() && !metadata.dims.contains(&0) {
        return Err(invalid("input", "NULL", "a pointer to the elements"));
    }
    if output.is_null() && !kept.contains(&0) {
        return Err(invalid("output", "NULL", "a pointer to room for the result"));
    }
    let Some(offset) = (metadata.offset as isize).checked_mul(size) else {
        return Err(invalid("offset", metadata.offset, "one within the input"));
    };
    let result_dtype = match op {
        Reduction::ArgMax | Reduction::ArgMin => DType::I32,
        Reduction::Any | Reduction::All => DType::Bool,
        _ => dtype,
    };
    let (first, Metadata { dims, strides, .. }) = (input.wrapping_offset(offset), &metadata);
    let given = |axis: usize| (dims[axis], strides[axis].saturating_mul(size));
    let extent = |axis: usize| kept[axis];
    let dense =
        |axis| (extent(axis), Order::RowMajor.byte_stride(axis, kept.len(), extent, result_dtype));
    let (mut x, mut out) = (None, None);
    // SAFETY: the caller's promise.
    let (x, out) = unsafe {
        (
            View::from_axes_in(&mut x, first, dtype, dims.len(), given)?,
            ViewMut::from_axes_in(&mut out, output, result_dtype, kept.len(), dense)?,
        )
    };

    let context = Context::global()?;
    match (op, metadata.reduce_size) {
        (Reduction::Max, 0) => context.copy_into(limits(dtype).0, out),
        (Reduction::Min, 0) => context.copy_into(limits(dtype).1, out),
        (Reduction::ArgMax | Reduction::ArgMin, 0) => context.copy_into(0, out),
        (Reduction::ArgMax | Reduction::ArgMin, size)
            if metadata.reduce_dims.len() > 1 || size > i32::MAX as usize =>
        {
            first_coordinates(context, op, x, &metadata, out)
        }
        _ => context.reduce_into(op, x, Over::axes(metadata.reduce_dims), out),
    }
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
#[inline(never)]
fn first_coordinates(
    context: &Context,
    op: Reduction,
    x: &View<'_>,
    metadata: &Metadata,
    out: &mut ViewMut<'_>,
) -> Result<()> {
    let (mut places, count) = (SmallVec::<[i64; 32]>::new(), out.len());
    let bytes = count.saturating_mul(size_of::<i64>());
    places.try_reserve_exact(count).map_err(|_| Error::OutOfMemory { bytes })?;
    places.resize(count, 0);
    {
        let mut flat = ViewMut::new(&mut places, out.shape())?;
        if metadata.reduce_dims.is_sorted() {
            context.reduce_into(op, x, Over::axes(metadata.reduce_dims), &mut flat)?;
        } else {
            let mut order: Dims<_> = metadata.kept_axes().map(|axis| axis as isize).collect();
            let last: Dims<_> = (order.len() as isize..x.rank() as isize).collect();
            order.extend(metadata.reduce_dims.iter().copied());
            context.reduce_into(op, &*x.view().permute(&order)?, Over::axes(last), &mut flat)?;
        }
    }
    let per_step = metadata.reduce_size / metadata.dims[metadata.reduce_dims[0] as usize];
    places.iter_mut().for_each(|place| *place /= per_step as i64);
    if let Some(place) = places.iter().find(|&&place| i32::try_from(place).is_err()) {
        return Err(invalid("an int32 index", place, "axiswise_reduce, which gives int64"));
    }
    let output = out.as_mut_ptr().cast::<i32>();
    for (at, &place) in places.iter().enumerate() {
        // SAFETY: the output is a run of `count` values of this type.
        unsafe { output.add(at).write_unaligned(place as i32) };
    }
    Ok(())
}
