//! Logarithms, from x = (1 + f) · 2ᵉ and a polynomial in f.

use crate::Real;
use crate::coefficients::{ATANH, LOG};
use crate::double_word::{Constant, ordered_sum, product};
use crate::real::decompose;
use axiswise_simd::{fma, prelude::*};
use std::f64::consts::{LN_2, LOG2_E, LOG10_2, LOG10_E};

/// ln x as `exponent` · ln 2 + `f` + `factor` · `cofactor`, where the last term is the smallest.
struct Terms<V> {
    exponent: V,
    f: V,
    factor: V,
    cofactor: V,
}

#[inline(always)]
fn terms<S: Simd, V: Real<S>>(x: V) -> Terms<V> {
    let [significand, exponent] = decompose(x);
    let f = significand - x.constant(1.0);
    if const { V::SINGLE } {
        return Terms { exponent, f, factor: f * f, cofactor: LOG.at(f) };
    }
    // A division saves a dozen terms: ln(1 + f) = 2 atanh(s), and 2s = f - sf.
    let s = f / (f + x.constant(2.0));
    let square = s * s;
    Terms { exponent, f, factor: s, cofactor: fma(square, ATANH.at(square), -f) }
}

/// The natural logarithm.
#[inline(always)]
pub fn log<S: Simd, V: Real<S>>(x: V) -> V {
    let Terms { exponent, f, factor, cofactor } = terms(x);
    fma(exponent, x.constant(LN_2), fma(factor, cofactor, f))
}

/// ln(1 + x), accurate near 0.
#[inline(always)]
pub fn log1p<S: Simd, V: Real<S>>(x: V) -> V {
    log_of_words(ordered_sum(x.constant(1.0), x), x.constant(-0.0)).copysign(x)
}

/// ln((`high` + `low`) · 2^`octaves`). A `low` of NaN counts as zero.
#[inline(always)]
pub fn log_of_words<S: Simd, V: Real<S>>((high, low): (V, V), octaves: V) -> V {
    let Terms { exponent, f, factor, cofactor } = terms(high);
    let lost = low / high;
    let lost = lost.is_nan().select(high.constant(0.0), lost);
    fma(exponent + octaves, high.constant(LN_2), f + fma(factor, cofactor, lost))
}

/// The base-2 logarithm, exact at powers of two.
#[inline(always)]
pub fn log2<S: Simd, V: Real<S>>(x: V) -> V {
    let terms = terms(x);
    let octaves = (terms.exponent, x.constant(-0.0));
    rebased(terms, octaves, Constant(LOG2_E, 2.0355273740931033e-17))
}

/// The base-10 logarithm, exact at powers of ten.
#[inline(always)]
pub fn log10<S: Simd, V: Real<S>>(x: V) -> V {
    const OCTAVE: f64 = 1233.0 / 4096.0;
    let (terms, octave_rest) = (terms(x), x.by_width(LOG10_2 - OCTAVE, 4.605038981195214e-6));
    let octaves = (terms.exponent * x.constant(OCTAVE), terms.exponent * octave_rest);
    rebased(terms, octaves, Constant(LOG10_E, 1.098319650216765e-17))
}

/// The logarithm in another base, given those of 2^`exponent` and of e.
#[inline(always)]
fn rebased<S: Simd, V: Real<S>>(terms: Terms<V>, (octaves, rest): (V, V), log_e: Constant) -> V {
    let Terms { exponent, f, factor, cofactor } = terms;
    let (high, low) = log_e.split(f);
    // The large terms nearly cancel just below ¾, so their rounding errors are kept.
    let (linear, linear_error) = product(f, high);
    let (large, large_error) = ordered_sum(octaves, linear);
    let small = fma(f, low, linear_error) + (rest + large_error);
    exponent.is_finite().select(large + fma(factor * cofactor, high, small), exponent)
}
