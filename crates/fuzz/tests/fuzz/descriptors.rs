//! What C callers describe tensors with. A description of more memory than there is cannot be told
//! from an honest one, so it is tried only where no memory could be that large.

use crate::calls::{LONGEST, exercise};
use crate::campaign::{accept, trace};
use crate::pages::PAGE;
use crate::tape::Tape;
use crate::views::{places, reach};
use axiswise::dlpack::{DLDataType, DLDevice, DLTensor};
use axiswise::{DType, MAX_RANK, Order, Reduction};
use std::ptr;

/// The address of the first element, with memory for exactly the others if any can hold them.
fn first(shape: &[usize], strides: &[isize], size: usize, tape: &mut Tape<'_>) -> Option<*mut u8> {
    let reach = reach(shape, strides, size, size);
    match isize::try_from(reach.end - reach.start).map(|bytes| bytes as usize) {
        Ok(bytes) if bytes > PAGE => None,
        Ok(bytes) => Some(places([bytes, 0], tape)[0].wrapping_add(-reach.start as usize)),
        Err(_) => Some(places([0, 0], tape)[0]),
    }
}

pub fn dlpack(data: &[u8]) {
    let tape = &mut Tape(data);
    let (shape, mut dtype) = (tape.shape(), DLDataType::from(tape.dtype()));
    let mut strides = tape.strides(&shape);
    if tape.one_in(16) {
        let (bits, lanes) = (tape.pick(&[0, 1, 8, 16, 32, 64, 128]), tape.pick(&[1, 1, 0, 4]));
        dtype = DLDataType { code: tape.below(18) as u8, bits, lanes };
    }
    let is_compact = tape.one_in(4);
    if is_compact {
        strides = Order::RowMajor.byte_strides(&shape, DType::U8);
    }
    let Some(first) = first(&shape, &strides, usize::from(dtype.bits / 8), tape) else { return };
    let byte_offset = tape.size();
    let mut tensor = DLTensor {
        data: first.wrapping_sub(byte_offset).cast(),
        device: DLDevice::CPU,
        ndim: shape.len() as i32,
        dtype,
        shape: shape.as_ptr().cast(),
        strides: if is_compact { ptr::null() } else { strides.as_ptr().cast() },
        byte_offset: byte_offset as u64,
    };
    match tape.below(32) {
        31 => tensor.data = ptr::null_mut(),
        30 => tensor.shape = ptr::null(),
        29 => tensor.ndim = tape.pick(&[-1, i32::MIN, 65, i32::MAX]),
        28 => tensor.device.device_type = tape.signed() as i32,
        _ => (),
    }
    // SAFETY: the memory is there unless the description is impossible, and is not written.
    let (view, is_writable) = unsafe { (tensor.view(), tensor.view_mut().is_ok()) };
    assert!(view.is_ok() || !is_writable, "an output is accepted where an input is not");
    if let Ok(x) = view {
        assert_eq!((x.shape(), DLDataType::from(x.dtype())), (&shape[..], dtype));
        exercise(&x, tape);
    }
}

pub fn hodu(data: &[u8]) {
    use Reduction::*;
    let tape = &mut Tape(data);
    let op = tape.pick(&[Sum, Prod, Max, Min, Mean, Var, Std, Norm, ArgMax, ArgMin, Any, All]);
    let dtype = Some(tape.dtype()).filter(|dtype| !dtype.is_complex()).unwrap_or(DType::F64);
    let (dims, keep_dim, offset) = (tape.shape(), tape.one_in(2), tape.size());
    let (strides, axes) = (tape.strides(&dims), tape.axes(dims.len()));

    let (mut output_shape, mut results, mut reduce_size) = (Vec::new(), 1usize, 1usize);
    for (axis, &extent) in (0..).zip(&dims) {
        let is_reduced = axes.contains(&axis);
        output_shape.extend(if is_reduced { keep_dim.then_some(1) } else { Some(extent) });
        let count = if is_reduced { &mut reduce_size } else { &mut results };
        *count = count.saturating_mul(extent);
    }
    let result_size = match op {
        ArgMax | ArgMin => 4,
        Any | All => 1,
        _ => dtype.size(),
    };
    let output_bytes = match results.saturating_mul(result_size) {
        bytes if bytes > isize::MAX as usize => 0,
        bytes if bytes > PAGE => return,
        bytes => bytes,
    };
    let Some(first) = first(&dims, &strides, dtype.size(), tape) else { return };
    if (LONGEST..=isize::MAX as usize).contains(&results.saturating_mul(reduce_size)) {
        return;
    }

    let mut words = [&[dims.len()], &dims[..]].concat();
    words.extend(strides.iter().map(|&stride| stride as usize).chain([offset]));
    // Changing the input's layout would be a lie about memory. The rest can be checked.
    let checkable = words.len();
    words.extend([output_shape.len()].iter().chain(&output_shape).chain(&[axes.len()]));
    words.extend(axes.iter().map(|&axis| axis as usize).chain([keep_dim.into(), reduce_size]));
    let is_damaged = tape.one_in(4);
    if is_damaged {
        let place = checkable + tape.below(words.len() - checkable);
        words[place] = tape.size();
    }
    words.resize(words.len() + 3 * MAX_RANK, 0);
    trace(format_args!("{op} {dtype} {words:?}"));

    // A damaged call that still agrees with itself has the same number of results.
    let input = first.wrapping_sub(offset.wrapping_mul(dtype.size()));
    let output = places([0, output_bytes], tape)[1];
    // SAFETY: `places` gave these bytes.
    let contents = || unsafe { std::slice::from_raw_parts(output, output_bytes) }.to_vec();
    let before = contents();
    // SAFETY: the memory is there unless the description is impossible.
    match unsafe { axiswise_hodu::reduce(op, dtype, input, output, words.as_ptr()) } {
        Ok(()) => accept(),
        Err(_) => assert!(contents() == before, "a refused call wrote to its output"),
    }
}
