//! Whole quotients and exact remainders, in both sign conventions.

use crate::Real;
use crate::rare::redo_lanes;
use crate::real::flip_sign;
use axiswise_simd::{fma, prelude::*};

/// The exact remainder with the sign of `x`, as in C.
#[inline(always)]
pub fn fmod<S: Simd, V: Real<S>>(x: V, y: V) -> V {
    remainder_of_magnitudes(x, y).copysign(x)
}

/// The remainder with the sign of `y`, as in Python. It is correctly rounded.
#[inline(always)]
pub fn remainder<S: Simd, V: Real<S>>(x: V, y: V) -> V {
    let rest = remainder_of_magnitudes(x, y);
    rounds_away(x, y, rest).select(y.abs() - rest, rest).copysign(y)
}

/// The exact quotient rounded toward zero, which goes with [`fmod`].
///
/// A quotient too large for floats to count in ones is `x / y`. An infinite `x` gives NaN unless
/// `y` is zero, as in NumPy.
#[inline(always)]
pub fn trunc_divide<S: Simd, V: Real<S>>(x: V, y: V) -> V {
    signed_quotient(x, y, divide_magnitudes(x, y).quotient)
}

/// The exact quotient rounded down, which goes with [`remainder`]. See [`trunc_divide`].
#[inline(always)]
pub fn floor_divide<S: Simd, V: Real<S>>(x: V, y: V) -> V {
    let Division { quotient, rest, huge } = divide_magnitudes(x, y);
    let away = rounds_away(x, y, rest) & !huge;
    signed_quotient(x, y, away.select(quotient + x.constant(1.0), quotient))
}

struct Division<S: Simd, V: Real<S>> {
    quotient: V,
    /// Meaningless in the `huge` lanes.
    rest: V,
    huge: V::Mask,
}

#[inline(always)]
fn divide_magnitudes<S: Simd, V: Real<S>>(x: V, y: V) -> Division<S, V> {
    let (x, y, zero) = (x.abs(), y.abs(), x.constant(0.0));
    let quotient = (x / y).trunc();
    let huge = quotient.simd_gt(x.constant((2u64 << V::FRACTION_BITS) as f64));
    // The selection keeps an infinite divisor from meeting a zero quotient.
    let rest = quotient.simd_eq(zero).select(x, fma(-quotient, y, x));
    // The division may have rounded up to the next integer.
    let overshot = rest.simd_lt(zero) & !huge;
    Division {
        quotient: overshot.select(quotient - x.constant(1.0), quotient),
        rest: overshot.select(rest + y, rest),
        huge,
    }
}

#[inline(always)]
fn remainder_of_magnitudes<S: Simd, V: Real<S>>(x: V, y: V) -> V {
    let Division { rest, huge, .. } = divide_magnitudes(x, y);
    redo_lanes(huge, [x, y], [rest], |[x, y]| [libm::fmod(x.abs(), y)])[0]
}

/// The lanes whose quotient is negative and not whole.
#[inline(always)]
fn rounds_away<S: Simd, V: Real<S>>(x: V, y: V, rest: V) -> V::Mask {
    flip_sign(rest, V::from_bits(x.to_bits() ^ y.to_bits())).simd_lt(x.constant(0.0))
}

#[inline(always)]
fn signed_quotient<S: Simd, V: Real<S>>(x: V, y: V, magnitude: V) -> V {
    let undefined = x.is_infinite() & y.simd_ne(x.constant(0.0));
    undefined.select(x.constant(f64::NAN), flip_sign(flip_sign(magnitude, x), y))
}
