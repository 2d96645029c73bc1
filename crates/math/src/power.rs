//! Powers, through a logarithm of twice the precision.

use crate::Real;
use crate::coefficients::ATANH_PRECISE;
use crate::double_word::{Constant, LN_2, ordered_sum, product};
use crate::exponential::{exp_reduced, reduce, saturation};
use crate::real::{at_least, at_most, decompose, scale};
use axiswise_simd::{fma, prelude::*};

/// xʸ. It is exactly x · x where y is 2, and x where y is 1.
#[inline(always)]
pub fn pow<S: Simd, V: Real<S>>(x: V, y: V) -> V {
    let (zero, one, limit) = (x.constant(0.0), x.constant(1.0), saturation(x));
    let (log_high, log_low) = precise_log(x.abs());
    let (high, error) = product(y, log_high);
    let low = high.abs().simd_lt(limit).select(fma(y, log_low, error), zero);
    let (n, r) = reduce(at_most(at_least(high, -limit), limit));
    let magnitude = scale(exp_reduced(r + fma(n, -LN_2.split(x).1, low)), n);

    let unit = y.simd_eq(zero) | x.simd_eq(one) | (x.simd_eq(-one) & y.is_infinite());
    let magnitude = unit.select(one, magnitude);
    let whole = y.trunc().simd_eq(y);
    let half = y * x.constant(0.5);
    let odd = whole & half.trunc().simd_ne(half);
    let signed = odd.select(magnitude.copysign(x), magnitude);
    let result = (x.simd_lt(zero) & x.is_finite() & !whole).select(x.constant(f64::NAN), signed);
    y.simd_eq(x.constant(2.0)).select(x * x, y.simd_eq(one).select(x, result))
}

/// ln x as two words. The low one means nothing unless the high one is finite.
#[inline(always)]
fn precise_log<S: Simd, V: Real<S>>(x: V) -> (V, V) {
    let one = x.constant(1.0);
    let [significand, exponent] = decompose(x);
    // ln m = 2s + 2s³/3 + …, where s = (m - 1) / (m + 1).
    let f = significand - one;
    let (divisor, divisor_low) = ordered_sum(x.constant(2.0), f);
    let inverse = one / divisor;
    let s = f * inverse;
    let s_low = fma(-s, divisor_low, fma(-s, divisor, f)) * inverse;

    let (square, square_low) = product(s, s);
    let (cube, cube_error) = product(square, s);
    let (two_thirds, two_thirds_low) = Constant(2.0 / 3.0, 3.700743415417188e-17).split(x);
    let series_rest = fma(square, ATANH_PRECISE.at(square), two_thirds_low);
    let (series, series_low) = ordered_sum(two_thirds, series_rest);
    let (tail, tail_error) = product(cube, series);
    let tail_low = fma(fma(square_low, s, cube_error), series, fma(cube, series_low, tail_error));
    // The derivative of 2 atanh(s) carries the low word of s.
    let low = fma(s_low + s_low, fma(square, square, square) + one, tail_low);

    let (ln_2, ln_2_low) = LN_2.split(x);
    let (octaves, octaves_error) = product(exponent, ln_2);
    let (fraction, fraction_error) = ordered_sum(s + s, tail);
    let (sum, sum_error) = ordered_sum(octaves, fraction);
    let low = fma(exponent, ln_2_low, octaves_error) + (sum_error + (fraction_error + low));
    let (high, low) = ordered_sum(sum, low);
    (exponent.is_finite().select(high, exponent), low)
}
