//! Times one of hodu's reduction symbols, from whichever library defines it.

use protocol::{Calls, Case, Result, Sampled};
use std::ffi::c_void;

/// Takes the input, the output and the metadata.
pub type Kernel = unsafe extern "C" fn(*const c_void, *mut c_void, *const usize);

/// Adds the case's one call. The interface has no allocating form: the caller owns the output.
pub fn prepare<'a>(kernel: Kernel, case: &'a Case, calls: &mut Calls<'a>) -> Result {
    let x = &case.operands[0];
    let strides: Vec<_> = x.strides.iter().map(|&stride| stride as usize).collect();
    let output_shape = if case.is_whole() { &[1][..] } else { &case.result_shape };
    let metadata = [
        &[x.shape.len()][..],
        &x.shape,
        &strides,
        &[x.offset, output_shape.len()],
        output_shape,
        &[case.axes.len()],
        &case.axes,
        &[0, case.lane()],
    ]
    .concat();
    let mut output = vec![0u64; case.written.div_ceil(8)];
    let start = output.as_mut_ptr().cast();
    let run = move || {
        // SAFETY: the metadata describes the operand, and the output, which `sample` keeps alive.
        unsafe { kernel(x.bytes().as_ptr().cast(), start, metadata.as_ptr()) };
    };
    let sample = move |(): &(), positions: &[usize]| {
        let (bytes, len): (&[u8], _) =
            (bytemuck::cast_slice(&output), output_shape.iter().product::<usize>());
        let size = case.written / len;
        let value = |at: usize| decode(&case.result_dtype, &bytes[at * size..][..size]);
        let values = positions.iter().map(|&at| [value(at), 0.0]);
        Ok(Sampled { dtype: case.result_dtype.clone(), len, values: values.collect() })
    };
    calls.add("", run, sample);
    Ok(())
}

fn decode(dtype: &str, bytes: &[u8]) -> f64 {
    let bits = bytes.iter().rev().fold(0u64, |bits, &byte| bits << 8 | u64::from(byte));
    match dtype {
        "f64" => f64::from_bits(bits),
        "f32" => f32::from_bits(bits as u32).into(),
        "bf16" => f32::from_bits((bits as u32) << 16).into(),
        "f16" => small_float(bits, 5, 10),
        "f8e5m2" => small_float(bits, 5, 2),
        "f8e4m3" if bits & 0x7f == 0x7f => f64::NAN,
        "f8e4m3" => small_float(bits, 4, 3),
        "i32" => (bits as i32).into(),
        _ => bits as i64 as f64,
    }
}

fn small_float(bits: u64, exponent_bits: u32, fraction_bits: u32) -> f64 {
    let exponent = (bits >> fraction_bits) as i32 & ((1 << exponent_bits) - 1);
    let fraction = (bits & ((1 << fraction_bits) - 1)) as f64 / f64::from(1 << fraction_bits);
    let bias = (1 << (exponent_bits - 1)) - 1;
    let magnitude = match exponent {
        0 => fraction * 2f64.powi(1 - bias),
        31 if fraction == 0.0 => f64::INFINITY,
        31 => f64::NAN,
        _ => (1.0 + fraction) * 2f64.powi(exponent - bias),
    };
    if bits >> (exponent_bits + fraction_bits) == 1 { -magnitude } else { magnitude }
}
