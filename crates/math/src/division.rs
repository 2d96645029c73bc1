//! Whole quotients and exact remainders, in both sign conventions.

use crate::Real;
use crate::rare::redo_lanes;
use crate::real::{at_most, binade, decompose, flip_sign};
use axiswise_simd::{fma, prelude::*};

/// The exact remainder with the sign of `x`, as in C.
#[inline(always)]
pub fn fmod<S: Simd, V: Real<S>>(x: V, y: V) -> V {
    modulo(x.abs(), y.abs()).copysign(x)
}

/// The remainder with the sign of `y`, as in Python. It is correctly rounded.
#[inline(always)]
pub fn remainder<S: Simd, V: Real<S>>(x: V, y: V) -> V {
    modulo(flip_sign(x, y), y.abs()).copysign(y)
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

/// x − ⌊x / y⌋ y for a `y` that is not negative, rounded once. Zero has either sign.
#[inline(always)]
fn modulo<S: Simd, V: Real<S>>(x: V, y: V) -> V {
    let quotient = (x / y).floor();
    // The limit keeps an infinite divisor from meeting a zero quotient.
    let rest = fma(-quotient, at_most(y, x.by_width(f32::MAX.into(), f64::MAX)), x);
    // The division may have rounded up to the next integer.
    let rest = rest.simd_lt(x.constant(0.0)).select(rest + y, rest);
    let huge = quotient.abs().simd_ge(x.constant((2u64 << V::FRACTION_BITS) as f64));
    redo_lanes!(huge & !rest.is_nan(), long_modulo(x, y), [rest])[0]
}

/// As [`modulo`], by long division, with nearly a significand's worth of the quotient in each step.
#[inline(always)]
fn long_modulo<S: Simd, V: Real<S>>(x: V, y: V) -> [V; 1] {
    let zero = x.constant(0.0);
    let mut rest = (x.is_finite() & y.simd_gt(zero)).select(x, zero);
    let unit = decompose(y)[0] * x.constant(4.0 / (1u64 << V::FRACTION_BITS) as f64);
    loop {
        let multiple = unit * binade(rest);
        let unfinished = multiple.simd_gt(y) & rest.is_finite();
        let divisor = unfinished.select(multiple, y);
        rest = fma(-(rest / divisor).round_ties_even(), divisor, rest);
        if !unfinished.any_true() {
            return [rest.simd_lt(zero).select(rest + y, rest)];
        }
    }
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
