//! Every pair of dtypes on every instruction set, against rounding done in integers.
#![allow(unsafe_code)]

use axiswise_cast::{cast, saturating_cast};
use axiswise_dtype::{DType, Scalar};
use axiswise_simd::{Isa, stream_fence};
use axiswise_span::{Input, Span};

/// Significant bits, the exponent of the smallest subnormal, and the largest finite value.
fn format(dtype: DType) -> (i32, i32, f64) {
    match dtype.real() {
        DType::F8E4M3 => (4, -9, 448.0),
        DType::F8E5M2 => (3, -16, 57344.0),
        DType::F16 => (11, -24, 65504.0),
        DType::BF16 => (8, -133, 255.0 * 2f64.powi(120)),
        DType::F32 => (24, -149, f32::MAX.into()),
        _ => (53, -1074, f64::MAX),
    }
}

/// Rounds `significand` · 2^`exponent` to nearest even.
fn round(significand: u128, exponent: i32, to: DType) -> f64 {
    let (bits, smallest, _) = format(to);
    let length = 128 - significand.leading_zeros() as i32;
    let dropped = (length - bits).max(smallest - exponent).clamp(0, 100);
    let (kept, rest) = (significand >> dropped, significand & ((1 << dropped) - 1));
    let up = 2 * rest > 1 << dropped || (2 * rest == 1 << dropped && kept & 1 == 1);
    let scale = exponent + dropped;
    (kept + u128::from(up)) as f64 * 2f64.powi(scale / 2) * 2f64.powi(scale - scale / 2)
}

fn expected_float(value: Scalar, to: DType, saturate: bool) -> f64 {
    let approximate = value.to_f64();
    let magnitude = match value {
        Scalar::Int(int) => round(int.unsigned_abs(), 0, to),
        _ if !approximate.is_finite() || to.real() == DType::F64 => approximate.abs(),
        _ => {
            let bits = approximate.abs().to_bits();
            let (field, fraction) = ((bits >> 52) as i32, bits & ((1 << 52) - 1));
            round((fraction | u64::from(field > 0) << 52).into(), field.max(1) - 1075, to)
        }
    };
    let largest = format(to).2;
    let beyond = match to {
        _ if saturate => largest,
        DType::F8E4M3 => f64::NAN,
        _ => f64::INFINITY,
    };
    if magnitude > largest { beyond } else { magnitude }.copysign(approximate)
}

fn is_right(value: Scalar, result: Scalar, to: DType, saturate: bool) -> bool {
    let same = |got: f64, part| {
        let want = expected_float(part, to, saturate);
        got.to_bits() == want.to_bits() || (got.is_nan() && want.is_nan())
    };
    let imaginary = if let Scalar::Complex(z) = value { z.im } else { 0.0 };
    match result {
        Scalar::Bool(got) => got == (value.to_f64() != 0.0 || imaginary != 0.0),
        Scalar::Int(got) => {
            let (min, max) = to.integer_range().unwrap();
            match value {
                Scalar::Int(int) => got == (int - min).rem_euclid(max - min + 1) + min,
                _ => got == (value.to_f64() as i128).clamp(min, max),
            }
        }
        Scalar::Float(got) => same(got, value),
        Scalar::Complex(got) => same(got.re, value) && same(got.im, Scalar::Float(imaginary)),
    }
}

/// Every value of a small dtype; otherwise values on and beside ties, at every magnitude.
fn samples(dtype: DType) -> Vec<u8> {
    let size = dtype.real().size();
    let mut words: Vec<u64> = (0..1 << (8 * size).min(16)).collect();
    if size > 2 {
        let mut state = 1u64;
        let mut random = || {
            state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
            state ^ state >> 32
        };
        words.truncate(20_000);
        for word in &mut words {
            let short = random() >> (random() % 64) << (random() % 64) >> (random() % 8);
            let float = match random() % 16 {
                0 => [0.0, f64::INFINITY, f64::NAN, f64::MAX, 1e-320][random() as usize % 5],
                1..8 => short as f64,
                _ => (random() % 4096) as f64 * 2f64.powi((random() % 320) as i32 - 170),
            } * if random() % 2 == 0 { 1.0 } else { -1.0 };
            *word = match dtype.real() {
                DType::F32 => (float as f32).to_bits().into(),
                DType::F64 => float.to_bits(),
                _ if random() % 2 == 0 => short.wrapping_neg(),
                _ => short,
            };
            *word = word.wrapping_add(random() % 3).wrapping_sub(1);
        }
    }
    words.iter().flat_map(|word| word.to_le_bytes().into_iter().take(size)).collect()
}

#[test]
fn every_pair_rounds_once() {
    for from in DType::ALL {
        let source = samples(from);
        let count = source.len() / from.size();
        for (to, saturate) in DType::ALL.into_iter().flat_map(|to| [(to, false), (to, true)]) {
            let found = if saturate { saturating_cast(from, to) } else { cast(from, to) };
            let refused = from.is_complex() && !to.is_complex() && to != DType::Bool;
            assert_eq!(found.is_none(), refused, "{from} to {to}");
            for (isa, found) in Isa::available().filter_map(|isa| Some((isa, found?))) {
                let mut target = vec![0xAA; count * to.size()];
                // SAFETY: both buffers hold `count` elements.
                unsafe { found.run(isa, source.as_ptr(), target.as_mut_ptr(), count) };
                assert!(to != DType::Bool || target.iter().all(|&byte| byte < 2));
                for (value, result) in source.chunks(from.size()).zip(target.chunks(to.size())) {
                    let (value, result) = (from.read(value), to.read(result));
                    assert!(
                        is_right(value, result, to, saturate),
                        "{from} {value} gave {to} {result} on {isa}, saturate: {saturate}"
                    );
                }
            }
        }
    }
}

#[test]
fn spans_write_their_rows_and_nothing_else() {
    use DType::*;
    let pairs = [(U8, F32), (F64, BF16), (I16, Complex128), (I64, Bool), (Complex128, Complex128)];
    for ((from, to), isa) in pairs.iter().flat_map(|&p| Isa::available().map(move |isa| (p, isa))) {
        let (source, found) = (samples(from).repeat(16), cast(from, to).unwrap());
        for case in 0..600 {
            let (rows, columns) = (3, [0, 1, 15, 16, 17, 70, 300, 700][case % 8]);
            let (offset, splat, stream) = (case % 67, case % 3 == 0, case % 5 < 2);
            let (source_stride, stride) = ((columns + 3) * from.size(), (columns + 1) * to.size());
            let mut target = vec![0xAA; offset + rows * stride + 64];
            let mut expected = target.clone();
            let input = Input { data: source.as_ptr(), row_stride: source_stride as isize, splat };
            let first = target[offset..].as_mut_ptr();
            let row = Span::row(columns, first, [input; 3]);
            // SAFETY: both buffers hold the rows, and each single element lies within them.
            unsafe {
                found.run_span(isa, &Span { rows, target_stride: stride as isize, stream, ..row });
                stream_fence();
                for (row, column) in (0..rows * columns).map(|i| (i / columns, i % columns)) {
                    let place = expected[offset + row * stride + column * to.size()..].as_mut_ptr();
                    found.run(isa, input.at(row, column, from.size()).data, place, 1);
                }
            }
            assert!(target == expected, "{from} to {to} on {isa}, case {case}");
        }
    }
}
