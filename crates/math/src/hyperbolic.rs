//! The hyperbolic functions and their inverses, from exponentials and logarithms of double words.

use crate::Real;
use crate::coefficients::{TANH, TANH_SINGLE};
use crate::double_word::{LN_2, ordered_sum, product, quotient, sum};
use crate::exponential::{Expm1, exp_unscaled, saturation};
use crate::logarithm::log_of_words;
use crate::real::{at_least, at_most, flip_sign, power_of_two, rounder, scale};
use axiswise_simd::{fma, prelude::*};
use std::f64::consts::LOG2_E;

/// The hyperbolic sine.
#[inline(always)]
pub fn sinh<S: Simd, V: Real<S>>(x: V) -> V {
    // Half of E + E / (E + 1), with E = expm1 |x|.
    let Expm1 { high, low, n, unit } = Expm1::of(at_most(x.abs(), saturation(x)));
    let (high, low) = ordered_sum(high, low);
    let (divisor, error) = ordered_sum(unit, high);
    let (ratio, ratio_low) = quotient((high, low), (divisor, error + low));
    let (total, error) = ordered_sum(high, unit * ratio);
    scale(total + (error + fma(unit, ratio_low, low)), n - x.constant(1.0)).copysign(x)
}

/// The hyperbolic cosine.
#[inline(always)]
pub fn cosh<S: Simd, V: Real<S>>(x: V) -> V {
    let (significand, n) = exp_unscaled(at_most(x.abs(), saturation(x)));
    let decay = power_of_two(at_least(-(n + n), x.constant(-100.0))) / significand;
    scale(significand + decay, n - x.constant(1.0))
}

/// The hyperbolic tangent.
#[inline(always)]
pub fn tanh<S: Simd, V: Real<S>>(x: V) -> V {
    if const { V::SINGLE } {
        return flip_sign(TANH_SINGLE.at_magnitude(x).1, x);
    }
    // With |x| = n ln(2) / 2 + r and t = tanh r, it is (a + bt) / (b + at), where a, b = 1 ∓ 2⁻ⁿ.
    let (one, magnitude) = (x.constant(1.0), at_most(x.abs(), x.constant(20.0)));
    let bias = rounder(x) + x.constant(1023.0);
    let biased = fma(magnitude, x.constant(-2.0 * LOG2_E), bias);
    let (unit, minus_n) = (V::from_bits(biased.to_bits() << V::FRACTION_BITS), biased - bias);
    let (high, low) = LN_2.split(x);
    let r = fma(minus_n, high * x.constant(0.5), magnitude);
    let (square, a, b) = (r * r, one - unit, one + unit);
    let t = r + fma(r * square, TANH.by_pairs(square), minus_n * (low * x.constant(0.5)));
    // Only the distance from a², which is near the result, takes the errors of the quotient.
    let near = fma(unit, unit - x.constant(2.0), one);
    flip_sign(near + fma(fma(-near, a, b), t, a * unit * unit) / fma(a, t, b), x)
}

/// The inverse hyperbolic sine.
#[inline(always)]
pub fn asinh<S: Simd, V: Real<S>>(x: V) -> V {
    area(x.abs(), x.constant(1.0)).copysign(x)
}

/// The inverse hyperbolic cosine.
#[inline(always)]
pub fn acosh<S: Simd, V: Real<S>>(x: V) -> V {
    area(x, x.constant(-1.0))
}

/// ln(x + √(x² + `unit`)), for a `unit` of ±1.
#[inline(always)]
fn area<S: Simd, V: Real<S>>(x: V, unit: V) -> V {
    let zero = x.constant(0.0);
    let (square, square_error) = product(x, x);
    let (radicand, error) = ordered_sum(unit, square);
    let (radicand, radicand_low) = ordered_sum(radicand, error + square_error);
    let root = radicand.sqrt();
    let root_low = (fma(-root, root, radicand) + radicand_low) / (root + root);
    let (high, error) = sum(x, root);
    // From here on the root is as good as x.
    let far = x.abs().simd_gt(x.by_width(2048.0, 67_108_864.0));
    let words = (far.select(x, high), far.select(zero, error + root_low));
    log_of_words(words, far.select(x.constant(1.0), zero))
}

/// The inverse hyperbolic tangent.
#[inline(always)]
pub fn atanh<S: Simd, V: Real<S>>(x: V) -> V {
    // Half of ln(1 + 2|x| / (1 − |x|)).
    let (magnitude, one, zero) = (x.abs(), x.constant(1.0), x.constant(-0.0));
    let (excess, low) = quotient((magnitude + magnitude, zero), ordered_sum(one, -magnitude));
    let (high, error) = ordered_sum(one, excess);
    (log_of_words((high, error + low), zero) * x.constant(0.5)).copysign(x)
}
