//! The table of operations on one operand.

use crate::lanes::{Interleaved, Truth};
use crate::{Step, real, row::*};
use axiswise_dtype::{Complex, DType, DType::*, bf16, f16};
use axiswise_math as math;
use axiswise_simd::prelude::*;

operations! {
    $ unary_operations,
    /// A function of one element.
    ///
    /// ```
    /// # use axiswise_map::Unary;
    /// assert_eq!("log1p".parse(), Ok(Unary::Log1p));
    /// ```
    Unary;

    /// −x. Integers wrap.
    Negative negative = row(vector!(floats, |x| -x))
        .with(vector!(interleaved, |z| -z))
        .any_sign(vector!(unsigned, |x| !x + 1))
        .reusing(NARROW, vector!([u8, u16], |x| x ^ !(T::MAX >> 1)));
    /// x itself.
    Positive positive = row(BOOL_COPY).unchanged(INTEGERS).unchanged(FLOATS).unchanged(COMPLEX);
    /// |x|, which is real for complex x. The lowest signed integer wraps to itself.
    Abs abs = row(each!(floats, T => kernel!(|z: Complex<T>| -> T { math::complex::abs(z) })))
        .costing(DIVISION)
        .with(light!(All, vector!(floats, |x| x.abs())))
        .with(light!(vector!(signed, |x| x.abs())))
        .reusing(NARROW, light!(vector!([u8, u16], |x| x & (T::MAX >> 1))))
        .with(BOOL_COPY)
        .unchanged(UNSIGNED);
    /// −1, 0 or 1, and NaN for NaN. For complex z it is z/|z|, and 0 at 0.
    Sign sign = row(vector!(floats, |x| real::sign(x)))
        .with(vector!(signed, |x| x.max(-1).min(1)))
        .with(vector!(unsigned, |x| x.min(1)))
        .with(vector!(complex, |z| math::complex::sign(z)));
    /// The complex conjugate. A real x is its own.
    Conj conj = real_unchanged().with(vector!(interleaved, |z| real::negate_odd_lanes(z)));
    /// The real part.
    Real real = real_unchanged().with(each!(floats, T => kernel!(|z: Complex<T>| -> T { z.0 })));
    /// The imaginary part, which is 0 for real x.
    Imag imag = row(each!(floats, T => kernel!(|z: Complex<T>| -> T { z.1 })))
        .any_sign(ZEROS)
        .reusing(FLOATS, ZEROS)
        .reusing(&[Bool], ZEROS);
    /// x · x. Integers wrap.
    Square square = row(vector!(floats_and_halves, |x| x * x))
        .any_sign(vector!(unsigned, |x| x * x))
        .through(&[Bool], I8)
        .with(vector!(complex, |z| math::complex::multiply(z, z)));
    /// 1/x.
    Reciprocal reciprocal = row(vector!(floats, |x| 1.0 / x))
        .with(vector!(complex, |z| math::complex::reciprocal(z)))
        .costing(DIVISION)
        .float_function();
    /// √x, correctly rounded for real x.
    Sqrt sqrt = row(vector!(floats, |x| x.sqrt()))
        .with(vector!(complex, |z| math::complex::sqrt(z)))
        .costing(DIVISION)
        .float_function();
    /// 1/√x.
    Rsqrt rsqrt = function(vector!(floats, |x| 1.0 / x.sqrt()));

    /// Whether x is zero.
    LogicalNot logical_not = row(BOOL_NOT).through(&DType::ALL, Bool);
    /// The integer with every bit flipped, or the opposite `bool`.
    BitwiseInvert bitwise_invert = row(BOOL_NOT).any_sign(vector!(unsigned, |x| !x));
    /// Whether x, or either of its parts, is NaN.
    IsNan isnan = classification(NEVER)
        .with(predicate!(floats, |x| x.is_nan()))
        .with(predicate!(complex, |z| z.0.is_nan() | z.1.is_nan()));
    /// Whether x, or either of its parts, is ±∞.
    IsInf isinf = classification(NEVER)
        .with(predicate!(floats, |x| x.is_infinite()))
        .with(predicate!(complex, |z| z.0.is_infinite() | z.1.is_infinite()));
    /// Whether x is neither NaN nor ±∞, in either part.
    IsFinite isfinite = classification(ALWAYS)
        .with(predicate!(floats, |x| x.is_finite()))
        .with(predicate!(complex, |z| z.0.is_finite() & z.1.is_finite()));
    /// Whether the sign bit is set, as it is in −0.
    Signbit signbit = classification(NEVER)
        .with(NEGATIVE)
        .reusing(FLOATS, NEGATIVE);

    /// The largest whole number that is not above x.
    Floor floor = rounding(vector!(floats, |x| x.floor()));
    /// The smallest whole number that is not below x.
    Ceil ceil = rounding(vector!(floats, |x| x.ceil()));
    /// x without its fraction.
    Trunc trunc = rounding(vector!(floats, |x| x.trunc()));
    /// The nearest whole number, and the even one of two.
    Round round = rounding(vector!(floats, |x| x.round_ties_even()));

    /// eˣ.
    Exp exp = function(light!(vector!(floats_and_halves, |x| math::exp(x))))
        .with(vector!(complex, |z| math::complex::exp(z))).costing(4 * FUNCTION);
    /// eˣ − 1, accurate near 0.
    Expm1 expm1 = function(vector!(floats, |x| math::expm1(x)));
    /// The natural logarithm.
    Log log = function(light!(vector!(floats_and_halves, |x| math::log(x))))
        .with(vector!(complex, |z| math::complex::log(z))).costing(4 * FUNCTION);
    /// ln(1 + x), accurate near 0.
    Log1p log1p = function(vector!(floats, |x| math::log1p(x)));
    /// The logarithm to base 2.
    Log2 log2 = function(vector!(floats, |x| math::log2(x)));
    /// The logarithm to base 10.
    Log10 log10 = function(vector!(floats, |x| math::log10(x)));

    /// The sine of an angle in radians.
    Sin sin = function(vector!(floats, |x| math::sin(x)));
    /// The cosine of an angle in radians.
    Cos cos = function(vector!(floats, |x| math::cos(x)));
    /// The tangent of an angle in radians.
    Tan tan = widened!(|x| math::tan(x));
    /// The inverse sine.
    Asin asin = widened!(|x| math::asin(x));
    /// The inverse cosine.
    Acos acos = widened!(|x| math::acos(x));
    /// The inverse tangent.
    Atan atan = widened!(|x| math::atan(x));
    /// The hyperbolic sine.
    Sinh sinh = widened!(|x| math::sinh(x));
    /// The hyperbolic cosine.
    Cosh cosh = widened!(|x| math::cosh(x));
    /// The hyperbolic tangent.
    Tanh tanh = function(light!(vector!(floats_and_halves, |x| math::tanh(x))));
    /// The inverse hyperbolic sine.
    Asinh asinh = widened!(|x| math::asinh(x));
    /// The inverse hyperbolic cosine.
    Acosh acosh = widened!(|x| math::acosh(x));
    /// The inverse hyperbolic tangent.
    Atanh atanh = widened!(|x| math::atanh(x));

    /// The error function.
    Erf erf = function(vector!(floats, |x| math::erf(x)));
    /// 1/(1 + e⁻ˣ).
    Sigmoid sigmoid = function(vector!(floats, |x| math::sigmoid(x)));
    /// `maximum(x, 0)`.
    Relu relu = row(vector!(floats_and_halves, |x| real::relu(x)))
        .with(vector!(signed, |x| x.max(0)))
        .with(BOOL_COPY)
        .unchanged(UNSIGNED);
    /// x · sigmoid(x).
    Silu silu = function(vector!(floats, |x| math::silu(x)));
    /// ln(1 + eˣ).
    Softplus softplus = function(vector!(floats, |x| math::softplus(x)));
    /// x · Φ(x), where Φ is the normal distribution function.
    Gelu gelu = function(vector!(floats, |x| math::gelu(x)));
    /// GELU's approximation by `tanh`.
    GeluTanh gelu_tanh = function(vector!(floats, |x| math::gelu_tanh(x)));
}

const BOOL_COPY: &[Step] = vector!([bool], |x| x);
const BOOL_NOT: &[Step] = vector!([bool], |x| x ^ 1);
const NEGATIVE: &[Step] = predicate!(signed, |x| x.simd_lt(0));
const ZEROS: &[Step] = vector!(unsigned, |x| x.min(0));
const NEVER: &[Step] = predicate!(unsigned, |x| x.simd_ne(x));
const ALWAYS: &[Step] = predicate!(unsigned, |x| x.simd_eq(x));

const fn real_unchanged() -> Row {
    row(BOOL_COPY).unchanged(INTEGERS).unchanged(FLOATS)
}

const fn rounding(floats: &[Step]) -> Row {
    row(floats).with(BOOL_COPY).unchanged(INTEGERS)
}

/// Starts a test whose answer is the same for every integer.
const fn classification(integers: &[Step]) -> Row {
    row(&[]).any_sign(integers).reusing(&[Bool], integers)
}
