//! The table of operations on two operands.

use crate::coded::Coded;
use crate::fp8::Paired;
use crate::integer::{Divide, if_within_width, wrapping_pow};
use crate::lanes::{Interleaved, Truth, Widened};
use crate::{Check, Step, real, row::*};
use axiswise_dtype::{Complex, DType, DType::*, Kind, bf16, f16};
use axiswise_math as math;
use axiswise_simd::{F8E4M3, F8E5M2, prelude::*};

/// The row of an instruction on floats. Converting fp8 leaves nothing for a bare loop to gain.
macro_rules! arithmetic {
    ($($rule:tt)*) => {
        row(vector!([Paired<F8E4M3>, Paired<F8E5M2>], $($rule)*))
            .costing(DIVISION)
            .with(light!(All, vector!(floats, $($rule)*)))
            .with(light!(vector!([f16, bf16], $($rule)*)))
    };
}

/// Steps that take a real operand beside a complex one as it is.
macro_rules! complex_with_real {
    ($(|$a:ident: $A:ty, $b:ident: $B:ty| $body:expr),*) => {
        &[$(
            { type T = f32; kernel!(|$a: $A, $b: $B| -> Complex<T> { $body }) },
            { type T = f64; kernel!(|$a: $A, $b: $B| -> Complex<T> { $body }) },
        )*]
    };
}

/// Steps that compare `u64` with a signed integer exactly.
macro_rules! across_signs {
    ($operator:tt) => {
        const {
            &[
        scalar_kernel!(|a: u64, b: i64| -> bool { i128::from(a) $operator i128::from(b) }),
        scalar_kernel!(|a: i64, b: u64| -> bool { i128::from(a) $operator i128::from(b) }),
            ]
        }
    };
}

/// Steps of `nextafter`. A scalar target may be beyond a narrow float's range, so it can be wider.
macro_rules! next_after {
    ($($T:ty, $Target:ty: $digits:expr, $least_exponent:expr, $largest:expr;)*) => {
        &[$(kernel!(|a: $T, b: $Target| -> $T {
            math::next_after(a, b, $digits, $least_exponent, $largest)
        })),*]
    };
}

operations! {
    $ binary_operations,
    /// A function of two elements.
    ///
    /// ```
    /// # use axiswise_map::Binary;
    /// assert_eq!(Binary::FloorDivide.name(), "floor_divide");
    /// ```
    Binary;

    /// a + b. Integers wrap, and `bool`s take the logical or.
    Add add = arithmetic!(|a, b| a + b)
        .with(light!(vector!(interleaved, |a, b| a + b)))
        .any_sign(light!(vector!(unsigned, |a, b| a + b)))
        .with(OR)
        .mixing(complex_with_real!(
            |z: Complex<T>, x: T| (z.0 + x, z.1),
            |x: T, z: Complex<T>| (x + z.0, z.1)
        ));
    /// a − b. Integers wrap.
    Subtract subtract = arithmetic!(|a, b| a - b)
        .with(vector!(interleaved, |a, b| a - b))
        .any_sign(vector!(unsigned, |a, b| a - b))
        .mixing(complex_with_real!(
            |z: Complex<T>, x: T| (z.0 - x, z.1),
            |x: T, z: Complex<T>| (x - z.0, -z.1)
        ));
    /// a · b. Integers wrap, and `bool`s take the logical and.
    Multiply multiply = arithmetic!(|a, b| a * b)
        .with(light!(vector!(unordered_complex, |a, b| math::complex::multiply(a, b))))
        .any_sign(light!(vector!(unsigned, |a, b| a * b)))
        .with(AND)
        .mixing(complex_with_real!(
            |z: Complex<T>, x: T| (z.0 * x, z.1 * x),
            |x: T, z: Complex<T>| (x * z.0, x * z.1)
        ));
    /// a / b. Integers give `f64`.
    Divide divide = row(light!(All, vector!(floats, |a, b| a / b)))
        .with(vector!([f16, bf16, Paired<F8E4M3>, Paired<F8E5M2>], |a, b| a / b))
        .with(vector!(unordered_complex, |a, b| math::complex::divide(a, b)))
        .costing(DIVISION)
        .through(&[Bool], F64)
        .through(INTEGERS, F64)
        .mixing(complex_with_real!(|z: Complex<T>, x: T| (z.0 / x, z.1 / x)));
    /// The quotient rounded down, as Python's `//`.
    FloorDivide floor_divide = division(UNSIGNED_QUOTIENT, vector!(signed, |a, b| a.quotient::<true>(b)))
        .with(vector!(floats, |a, b| math::floor_divide(a, b)))
        .costing(FUNCTION);
    /// The quotient rounded towards zero, as Rust's `/` on integers.
    TruncDivide trunc_divide = division(UNSIGNED_QUOTIENT, vector!(signed, |a, b| a.quotient::<false>(b)))
        .with(vector!(floats, |a, b| math::trunc_divide(a, b)))
        .costing(FUNCTION);
    /// What `floor_divide` leaves, with the sign of b, as Python's `%`.
    Remainder remainder = division(UNSIGNED_MODULUS, vector!(signed, |a, b| a.modulus::<true>(b)))
        .with(vector!(floats, |a, b| math::remainder(a, b)))
        .costing(FUNCTION);
    /// What `trunc_divide` leaves, with the sign of a, as Rust's `%`.
    Fmod fmod = division(UNSIGNED_MODULUS, vector!(signed, |a, b| a.modulus::<false>(b)))
        .with(vector!(floats, |a, b| math::fmod(a, b)))
        .costing(FUNCTION);
    /// aᵇ. Integers wrap, and refuse a negative exponent.
    Pow pow = row(vector!(floats, |a, b| math::pow(a, b)))
        .with(vector!([Widened<Complex<f32>>, Complex<f64>], |a, b| math::complex::pow(a, b)))
        .costing(4 * FUNCTION)
        .any_sign(vector!(unsigned, |a, b| wrapping_pow(a, b)))
        .costing(FUNCTION)
        .through(&[Bool], I8)
        .checking(Kind::Signed, Check::NonNegative);

    /// The larger, or NaN if either is. +0 is above −0.
    Maximum maximum = MAXIMUM
        .with(light!(All, vector!(floats, |a, b| real::maximum(a, b))))
        .with(vector!(coded, |a, b| a.maximum(b)));
    /// The smaller, or NaN if either is. −0 is below +0.
    Minimum minimum = MINIMUM
        .with(light!(vector!(floats, |a, b| real::minimum(a, b))))
        .with(vector!(coded, |a, b| a.minimum(b)));
    /// The larger, or the one that is not NaN.
    Fmax fmax = MAXIMUM.with(vector!(floats, |a, b| real::fmax(a, b)))
        .with(vector!(coded, |a, b| a.or(b).maximum(b.or(a))));
    /// The smaller, or the one that is not NaN.
    Fmin fmin = MINIMUM.with(vector!(floats, |a, b| real::fmin(a, b)))
        .with(vector!(coded, |a, b| a.or(b).minimum(b.or(a))));

    /// a = b.
    Equal equal = comparison(predicate!([bool, f32, f64], |a, b| a.simd_eq(b)))
        .with(predicate!(coded, |a, b| a.simd_eq(b)))
        .any_sign(predicate!(unsigned, |a, b| a.simd_eq(b)))
        .with(predicate!(complex, |a, b| a.0.simd_eq(b.0) & a.1.simd_eq(b.1)))
        .mixing(across_signs!(==));
    /// a ≠ b, which holds if either is NaN.
    NotEqual not_equal = comparison(predicate!([bool, f32, f64], |a, b| !a.simd_eq(b)))
        .with(predicate!(coded, |a, b| !a.simd_eq(b)))
        .any_sign(predicate!(unsigned, |a, b| !a.simd_eq(b)))
        .with(predicate!(complex, |a, b| !(a.0.simd_eq(b.0) & a.1.simd_eq(b.1))))
        .mixing(across_signs!(!=));
    /// a < b.
    Less less = LESS.mixing(across_signs!(<));
    /// a ≤ b.
    LessEqual less_equal = LESS_EQUAL.mixing(across_signs!(<=));
    /// a > b.
    Greater greater = comparison(mirrored!(ordered, LESS)).mixing(across_signs!(>));
    /// a ≥ b.
    GreaterEqual greater_equal = comparison(mirrored!(ordered, LESS_EQUAL)).mixing(across_signs!(>=));

    /// Whether both are non-zero.
    LogicalAnd logical_and = row(AND).through(&DType::ALL, Bool);
    /// Whether either is non-zero.
    LogicalOr logical_or = row(OR).through(&DType::ALL, Bool);
    /// Whether exactly one is non-zero.
    LogicalXor logical_xor = row(XOR).through(&DType::ALL, Bool);
    /// The bits that are set in both.
    BitwiseAnd bitwise_and = row(AND).any_sign(vector!(unsigned, |a, b| a & b));
    /// The bits that are set in either.
    BitwiseOr bitwise_or = row(OR).any_sign(vector!(unsigned, |a, b| a | b));
    /// The bits that are set in exactly one.
    BitwiseXor bitwise_xor = row(XOR).any_sign(vector!(unsigned, |a, b| a ^ b));
    /// a · 2ᵇ, wrapped. A count that is negative, or not below the width, gives 0.
    BitwiseLeftShift bitwise_left_shift = row(&[])
        .any_sign(vector!(unsigned, |a, b| if_within_width(b, a << b)))
        .through(&[Bool], I8);
    /// a / 2ᵇ, rounded down. A count that is negative, or not below the width, gives 0 or −1.
    BitwiseRightShift bitwise_right_shift = row(vector!(unsigned, |a, b| if_within_width(b, a >> b)))
        .with(vector!(signed, |a, b| a >> b.cast_unsigned().min(T::BITS as <T as SimdIntElement>::Unsigned - 1).cast_signed()))
        .through(&[Bool], I8);

    /// The angle of the point (b, a), from −π to π.
    Atan2 atan2 = widened!(|a, b| math::atan2(a, b));
    /// √(a² + b²), with no overflow or underflow on the way.
    Hypot hypot = widened!(|a, b| math::complex::abs((a, b)));
    /// ln(eᵃ + eᵇ), with no overflow on the way.
    Logaddexp logaddexp = function(vector!(floats, |a, b| math::logaddexp(a, b)));
    /// |a| with the sign of b.
    Copysign copysign = row(vector!(floats, |a, b| a.copysign(b)))
        .reusing(NARROW, vector!([u8, u16], |a, b| b ^ ((a ^ b) & (T::MAX >> 1))))
        .float_function();
    /// The neighbour of a, in the result's dtype, on the side of b.
    Nextafter nextafter = function(next_after! {
        F8E4M3, f32: 4, -6, 448.0;
        F8E5M2, f32: 3, -14, 57344.0;
        f16, f32: 11, -14, 65504.0;
        bf16, bf16: 8, -126, bf16::MAX.to_f64_const();
        f32, f32: 24, -126, f32::MAX.into();
        f64, f64: 53, -1022, f64::MAX;
    })
    .role(Role::Steps);
}

const AND: &[Step] = vector!([bool], |a, b| a & b);
const OR: &[Step] = vector!([bool], |a, b| a | b);
const XOR: &[Step] = vector!([bool], |a, b| a ^ b);
const MAXIMUM: Row = row(OR).with(integers!(|a, b| a.max(b))).role(Role::Chooses);
const MINIMUM: Row = row(AND).with(vector!(integers, |a, b| a.min(b))).role(Role::Chooses);
const LESS: Row = comparison(predicate!(ordered, |a, b| a.simd_lt(b)))
    .with(light!(All, predicate!(floats, |a, b| a.simd_lt(b))))
    .with(light!(predicate!([Coded<f16>, Coded<bf16>], |a, b| a.simd_lt(b))));
const LESS_EQUAL: Row = comparison(predicate!(ordered, |a, b| a.simd_le(b)));
const UNSIGNED_QUOTIENT: &[Step] = vector!(unsigned, |a, b| a.quotient::<false>(b));
const UNSIGNED_MODULUS: &[Step] = vector!(unsigned, |a, b| a.modulus::<false>(b));

const fn comparison(steps: &[Step]) -> Row {
    row(steps).role(Role::Compares)
}

const fn division(unsigned: &[Step], signed: &[Step]) -> Row {
    row(unsigned).with(signed).checking(Kind::Unsigned, Check::NonZero).through(&[Bool], I8)
}
