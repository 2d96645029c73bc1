//! What each operation gives on single values, in `i128` and `f64`.

use crate::support::same;
use axiswise::{Binary::*, Complex, DType, Op, Operand, Scalar, TensorRef, Unary::*};
use std::cmp::Ordering;
use std::f64::consts::{FRAC_2_PI, LN_2, SQRT_2};

type Z = Complex<f64>;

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

fn ulp(x: f64, dtype: DType) -> f64 {
    let (bits, smallest, _) = format(dtype);
    libm::ldexp(1.0, libm::ilogb(x).saturating_sub(bits - 1).clamp(smallest, 971))
}

fn round(x: f64, dtype: DType) -> f64 {
    let rounded = (x / ulp(x, dtype)).round_ties_even() * ulp(x, dtype);
    match rounded.abs() > format(dtype).2 {
        true if dtype == DType::F8E4M3 => f64::NAN,
        true => f64::INFINITY.copysign(x),
        false => rounded,
    }
}

fn integer(x: Scalar) -> Option<i128> {
    match x {
        Scalar::Bool(truth) => Some(truth.into()),
        Scalar::Int(int) => Some(int),
        _ => None,
    }
}

fn complex(x: Scalar) -> Z {
    if let Scalar::Complex(z) = x { z } else { x.to_f64().into() }
}

fn is_true(x: Scalar) -> bool {
    complex(x) != Z::ZERO
}

fn predicate(op: Op, a: Scalar, b: Scalar) -> Option<bool> {
    let order = match (integer(a), integer(b)) {
        (Some(a), Some(b)) => Some(a.cmp(&b)),
        _ if complex(a).im != complex(b).im => None,
        _ => a.to_f64().partial_cmp(&b.to_f64()),
    };
    let z = complex(a);
    Some(match op {
        Op::Binary(Equal) => order.is_some_and(Ordering::is_eq),
        Op::Binary(NotEqual) => order.is_none_or(Ordering::is_ne),
        Op::Binary(Less) => order.is_some_and(Ordering::is_lt),
        Op::Binary(LessEqual) => order.is_some_and(Ordering::is_le),
        Op::Binary(Greater) => order.is_some_and(Ordering::is_gt),
        Op::Binary(GreaterEqual) => order.is_some_and(Ordering::is_ge),
        Op::Binary(LogicalAnd) => is_true(a) && is_true(b),
        Op::Binary(LogicalOr) => is_true(a) || is_true(b),
        Op::Binary(LogicalXor) => is_true(a) != is_true(b),
        Op::Unary(LogicalNot) => !is_true(a),
        Op::Unary(IsNan) => z.re.is_nan() || z.im.is_nan(),
        Op::Unary(IsInf) => z.re.is_infinite() || z.im.is_infinite(),
        Op::Unary(IsFinite) => z.is_finite(),
        Op::Unary(Signbit) => z.re.is_sign_negative(),
        _ => return None,
    })
}

/// The result before it wraps.
fn on_integers(op: Op, [a, b, c]: [i128; 3], dtype: DType) -> i128 {
    let count = if (0..8 * dtype.size() as i128).contains(&b) { b } else { 64 };
    let floor = || a / b - i128::from(a % b != 0 && (a < 0) != (b < 0));
    match op {
        Op::Unary(Negative) => -a,
        Op::Unary(Positive | Conj | Real | Floor | Ceil | Trunc | Round) => a,
        Op::Unary(Abs) => a.abs(),
        Op::Unary(Sign) => a.signum(),
        Op::Unary(Imag) => 0,
        Op::Unary(Square) => a.wrapping_mul(a),
        Op::Unary(Relu) => a.max(0),
        Op::Unary(BitwiseInvert) if dtype == DType::Bool => 1 - a,
        Op::Unary(BitwiseInvert) => !a,
        Op::Binary(Add) => a + b,
        Op::Binary(Subtract) => a - b,
        Op::Binary(Multiply) => a.wrapping_mul(b),
        Op::Binary(FloorDivide) => floor(),
        Op::Binary(TruncDivide) => a / b,
        Op::Binary(Remainder) => a - floor() * b,
        Op::Binary(Fmod) => a % b,
        Op::Binary(Pow) => {
            let high = a.wrapping_pow(1 << 16).wrapping_pow(1 << 16).wrapping_pow((b >> 32) as u32);
            high.wrapping_mul(a.wrapping_pow(b as u32))
        }
        Op::Binary(Maximum | Fmax) => a.max(b),
        Op::Binary(Minimum | Fmin) => a.min(b),
        Op::Binary(BitwiseAnd) => a & b,
        Op::Binary(BitwiseOr) => a | b,
        Op::Binary(BitwiseXor) => a ^ b,
        Op::Binary(BitwiseLeftShift) => a << count,
        Op::Binary(BitwiseRightShift) => a >> count,
        Op::Clip => a.max(b).min(c),
        _ => panic!("{op:?} gave {dtype}"),
    }
}

fn extreme(a: f64, b: f64, wanted: Ordering) -> f64 {
    match a.total_cmp(&b) {
        _ if a.is_nan() || b.is_nan() => f64::NAN,
        order if order == wanted => a,
        _ => b,
    }
}

fn next_after(a: f64, b: f64, dtype: DType) -> f64 {
    match a.partial_cmp(&b) {
        None | Some(Ordering::Equal) => {
            if a.is_nan() {
                a
            } else {
                b
            }
        }
        _ if a.is_infinite() => format(dtype).2.copysign(a),
        _ if a == 0.0 => ulp(a, dtype).copysign(b),
        Some(order) if order.is_lt() == (a > 0.0) => a + ulp(a, dtype).copysign(a),
        _ => (a.abs() - ulp(a.abs().next_down(), dtype)).copysign(a),
    }
}

/// The result, and the ulps that it may be off by, this oracle's own included.
fn on_floats(op: Op, [a, b, c]: [f64; 3], dtype: DType) -> (f64, f64) {
    let sigmoid =
        |x: f64| if x < 0.0 { x.exp() / (1.0 + x.exp()) } else { 1.0 / (1.0 + (-x).exp()) };
    let gated = |gate: f64| if gate == 0.0 { -0.0 } else { a * gate };
    let rounds_away = a % b != 0.0 && (a < 0.0) != (b < 0.0);
    let quotient = |down: bool| {
        let whole = ((a - a % b) / b).round() - f64::from(down);
        let whole =
            if b == 0.0 || (a.is_finite() && (a / b).is_infinite()) { a / b } else { whole };
        (whole.copysign(a / b), if whole.abs() > 1e6 { 2.0 } else { 0.0 })
    };
    let exact = match op {
        Op::Unary(Negative) => -a,
        Op::Unary(Positive | Conj | Real) => a,
        Op::Unary(Abs) => a.abs(),
        Op::Unary(Sign) if a == 0.0 => 0.0,
        Op::Unary(Sign) => a.signum(),
        Op::Unary(Imag) => 0.0,
        Op::Unary(Square) => a * a,
        Op::Unary(Reciprocal) => 1.0 / a,
        Op::Unary(Sqrt) => a.sqrt(),
        Op::Unary(Floor) => a.floor(),
        Op::Unary(Ceil) => a.ceil(),
        Op::Unary(Trunc) => a.trunc(),
        Op::Unary(Round) => a.round_ties_even(),
        Op::Unary(Relu) => extreme(a, 0.0, Ordering::Greater),
        Op::Binary(Add) => a + b,
        Op::Binary(Subtract) => a - b,
        Op::Binary(Multiply) => a * b,
        Op::Binary(Divide) => a / b,
        Op::Binary(Fmod) => a % b,
        Op::Binary(Remainder) => (if rounds_away { a % b + b } else { a % b }).copysign(b),
        Op::Binary(FloorDivide) => return quotient(rounds_away),
        Op::Binary(TruncDivide) => return quotient(false),
        Op::Binary(Fmax | Fmin) if a.is_nan() || b.is_nan() => a.max(b),
        Op::Binary(Maximum | Fmax) => extreme(a, b, Ordering::Greater),
        Op::Binary(Minimum | Fmin) => extreme(a, b, Ordering::Less),
        Op::Binary(Copysign) => a.copysign(b),
        Op::Binary(Nextafter) => next_after(a, b, dtype),
        Op::Clip => extreme(extreme(a, b, Ordering::Greater), c, Ordering::Less),
        Op::Unary(Erf) => return (libm::erf(a), 5.0),
        Op::Unary(Sigmoid) => return (sigmoid(a), 6.0),
        Op::Unary(Silu) if a < -700.0 && a.is_finite() => {
            return (a * (a / 2.0).exp() * (a / 2.0).exp(), 6.0);
        }
        Op::Unary(Silu) => return (gated(sigmoid(a)), 6.0),
        Op::Unary(Softplus) => return (a.max(0.0) + (-a.abs()).exp().ln_1p(), 6.0),
        Op::Unary(Gelu) => return (gated(0.5 * libm::erfc(-a / SQRT_2)), 8.0),
        Op::Unary(GeluTanh) => {
            return (gated(sigmoid(2.0 * FRAC_2_PI.sqrt() * (a + 0.044715 * a * a * a))), 10.0);
        }
        Op::Binary(Pow) if a.is_nan() || b.is_nan() => libm::pow(a, b),
        Op::Binary(Pow) => return (a.powf(b), 4.5),
        _ => return (elementary(op, a, b), 3.0),
    };
    (exact, 0.0)
}

fn elementary(op: Op, a: f64, b: f64) -> f64 {
    match op {
        Op::Unary(Rsqrt) => 1.0 / a.sqrt(),
        Op::Unary(Exp) => a.exp(),
        Op::Unary(Expm1) => a.exp_m1(),
        Op::Unary(Log) => a.ln(),
        Op::Unary(Log1p) => a.ln_1p(),
        Op::Unary(Log2) => a.log2(),
        Op::Unary(Log10) => a.log10(),
        Op::Unary(Sin) => a.sin(),
        Op::Unary(Cos) => a.cos(),
        Op::Unary(Tan) => a.tan(),
        Op::Unary(Asin) => a.asin(),
        Op::Unary(Acos) => a.acos(),
        Op::Unary(Atan) => a.atan(),
        Op::Unary(Sinh) => a.sinh(),
        Op::Unary(Cosh) => a.cosh(),
        Op::Unary(Tanh) => a.tanh(),
        Op::Unary(Asinh) => libm::asinh(a),
        Op::Unary(Acosh) if a < 1.0 => f64::NAN,
        Op::Unary(Acosh) => libm::acosh(a),
        Op::Unary(Atanh) => libm::atanh(a),
        Op::Binary(Atan2) => a.atan2(b),
        Op::Binary(Hypot) => libm::hypot(a, b),
        Op::Binary(Logaddexp) if a == b => a + LN_2,
        Op::Binary(Logaddexp) => a.max(b) + (-(a - b).abs()).exp().ln_1p(),
        _ => panic!("{op:?} gave a float"),
    }
}

/// The result, and how much the operation magnifies rounding errors.
fn on_complex(op: Op, a: Z, b: Z) -> (Z, f64) {
    let value = match op {
        Op::Unary(Negative) => -a,
        Op::Unary(Positive) => a,
        Op::Unary(Abs) => a.norm().into(),
        Op::Unary(Sign) if a == Z::ZERO => a,
        Op::Unary(Sign) => a / a.norm(),
        Op::Unary(Conj) => a.conj(),
        Op::Unary(Real) => a.re.into(),
        Op::Unary(Imag) => a.im.into(),
        Op::Unary(Square) => a * a,
        Op::Unary(Reciprocal) => a.inv(),
        Op::Unary(Sqrt) => a.sqrt(),
        Op::Unary(Exp) => a.exp(),
        Op::Unary(Log) => return (a.ln(), 1.0 + 1.0 / a.ln().norm().max(1e-3)),
        Op::Binary(Add) => a + b,
        Op::Binary(Subtract) => a - b,
        Op::Binary(Multiply) => a * b,
        Op::Binary(Divide) => a / b,
        Op::Binary(Pow) => return ((a.ln() * b).exp(), 1.0 + b.norm() * (1.0 + a.ln().norm())),
        _ => panic!("{op:?} took a complex number"),
    };
    (value, 1.0)
}

fn is_right(op: Op, values: [Scalar; 3], got: Scalar, dtype: DType) -> bool {
    let [a, b, c] = values;
    let working = if dtype.real() == DType::F64 { DType::F64 } else { DType::F32 };
    if let Some(truth) = predicate(op, a, b) {
        return got == Scalar::Bool(truth);
    } else if op == Op::Select {
        return is_right(Op::Unary(Positive), [if is_true(a) { b } else { c }; 3], got, dtype);
    } else if let Some((min, max)) = dtype.integer_range() {
        let exact = on_integers(op, values.map(|value| integer(value).unwrap()), dtype);
        let wrapped = (exact.wrapping_sub(min) & (max - min)) + min;
        return integer(got) == Some(if dtype == DType::Bool { exact.min(1) } else { wrapped });
    } else if dtype.is_complex() || matches!(a, Scalar::Complex(_)) {
        // The elementary functions' own tests cover the ends of the range.
        let (want, growth) = on_complex(op, complex(a), complex(b));
        let error = (complex(got) - want).norm();
        let ordinary = [want, complex(a), complex(b)].map(|z| z.norm() < 1e30 && z.is_finite());
        let tiny = |z: Scalar| complex(z).norm() < 1e-30 && is_true(z);
        return ordinary.contains(&false)
            || tiny(a)
            || tiny(b)
            || error <= 8.0 * growth * ulp(want.norm(), working);
    }
    let (want, ulps) = on_floats(op, values.map(Scalar::to_f64), dtype);
    let narrowed = |x: f64| round(round(x, working), dtype);
    let cancels = op == Op::Binary(Logaddexp)
        || (matches!(op, Op::Unary(Gelu | GeluTanh)) && a.to_f64() < -2.0);
    let slack = ulps * ulp(want, working) + if cancels { ulp(1.0, working) } else { 0.0 };
    let (low, high) = (narrowed(want - slack), narrowed(want + slack));
    same(got, Scalar::Float(narrowed(want)))
        || (ulps > 0.0 && ((low..=high).contains(&got.to_f64()) || same(got, high.into())))
        || (op == Op::Binary(Copysign)
            && b.to_f64().is_nan()
            && same(got, (-narrowed(want)).into()))
}

/// Checks every element of `result`. Scalars must be ones that each dtype holds exactly.
#[track_caller]
pub fn check(op: Op, operands: &[Operand<'_>], result: &TensorRef, case: &str) {
    let column = |place: usize| match operands.get(place).unwrap_or(&operands[0]) {
        Operand::Tensor(x) => x.view().broadcast(result.shape()).unwrap().scalars().collect(),
        Operand::Scalar(value) => vec![*value; result.len()],
        Operand::Absent => unreachable!("open bounds have their own test"),
    };
    let [a, b, c] = [0, 1, 2].map(column);
    for (index, got) in result.scalars().enumerate() {
        let values = [a[index], b[index], c[index]];
        let shown = &values[..op.arity()];
        let right = is_right(op, values, got, result.dtype());
        assert!(right, "{case}: {op:?} of {shown:?} gave {} {got:?} at {index}", result.dtype());
    }
}
