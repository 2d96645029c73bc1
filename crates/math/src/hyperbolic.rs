//! The hyperbolic functions and their inverses, from exponentials and logarithms of double words.

use crate::Real;
use crate::coefficients::TANH_SINGLE;
use crate::double_word::{ordered_sum, product, quotient, sum};
use crate::exponential::{Expm1, exp_unscaled, saturation};
use crate::logarithm::log_of_words;
use crate::real::{at_least, at_most, power_of_two, scale};
use axiswise_simd::{fma, prelude::*};

/// The hyperbolic sine.
#[inline(always)]
pub fn sinh<S: Simd, V: Real<S>>(x: V) -> V {
    // Half of E + E / (E + 1), with E = expm1 |x|.
    let Expm1 { high, low, n, unit } = Expm1::of(at_most(x.abs(), saturation(x)));
    let (high, low) = ordered_sum(high, low);
    let (ratio, ratio_low) = share((high, low), unit);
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
        return TANH_SINGLE.at_magnitude(x).1.copysign(x);
    }
    // E / (E + 2), with E = expm1 2|x|.
    let magnitude = at_most(x.abs(), x.constant(20.0));
    let Expm1 { high, low, unit, .. } = Expm1::of(magnitude + magnitude);
    let (ratio, ratio_low) = share(ordered_sum(high, low), unit + unit);
    (ratio + ratio_low).copysign(x)
}

/// e / (e + `other`), for a double word e and a power of two.
#[inline(always)]
fn share<S: Simd, V: Real<S>>((high, low): (V, V), other: V) -> (V, V) {
    let (divisor, error) = ordered_sum(other, high);
    quotient((high, low), (divisor, error + low))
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
