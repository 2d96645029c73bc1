//! Exponentials, from x = n ln 2 + r and a polynomial in r.

use crate::Real;
use crate::coefficients::EXP;
use crate::double_word::{LN_2, ordered_sum};
use crate::real::{at_least, at_most, power_of_two, rounder, scale};
use axiswise_simd::{fma, prelude::*, register_bytes};
use std::f64::consts::LOG2_E;

/// eˣ.
#[inline(always)]
pub fn exp<S: Simd, V: Real<S>>(x: V) -> V {
    // Without AVX-512 scaling is dear, but a normal result takes n in its exponent by one addition.
    if const { register_bytes::<S>() < 64 } && x.abs().simd_lt(x.by_width(86.0, 707.0)).all_true() {
        let exponent = nearest_octave(x).to_bits() << V::FRACTION_BITS;
        return V::from_bits(exp_unscaled(x).0.to_bits() + exponent);
    }
    let (significand, n) = exp_unscaled(at_most(at_least(x, -saturation(x)), saturation(x)));
    scale(significand, n)
}

/// eˣ − 1, accurate near 0.
#[inline(always)]
pub fn expm1<S: Simd, V: Real<S>>(x: V) -> V {
    let parts = Expm1::of(at_most(at_least(x, x.constant(-40.0)), saturation(x)));
    scale(parts.high + parts.low, parts.n).copysign(x)
}

/// A magnitude at which eˣ has overflowed, and even x e⁻ˣ has underflowed.
#[inline(always)]
pub fn saturation<S: Simd, V: Real<S>>(like: V) -> V {
    like.by_width(120.0, 760.0)
}

/// `(p, n)` with eˣ = p · 2ⁿ, for |x| up to [`saturation`].
#[inline(always)]
pub fn exp_unscaled<S: Simd, V: Real<S>>(x: V) -> (V, V) {
    let (n, r) = reduce(x);
    (exp_reduced(fma(n, -LN_2.split(x).1, r)), n)
}

/// eʳ, for |r| up to ln(2) / 2.
#[inline(always)]
pub fn exp_reduced<S: Simd, V: Real<S>>(r: V) -> V {
    let one = r.constant(1.0);
    fma(fma(EXP.at(r), r, one), r, one)
}

/// The integer n nearest to x / ln 2, and exactly x less n times the high word of ln 2.
#[inline(always)]
pub fn reduce<S: Simd, V: Real<S>>(x: V) -> (V, V) {
    let n = nearest_octave(x) - rounder(x);
    (n, fma(n, -LN_2.split(x).0, x))
}

/// That integer, plus the [`rounder`].
#[inline(always)]
fn nearest_octave<S: Simd, V: Real<S>>(x: V) -> V {
    fma(x, x.constant(LOG2_E), rounder(x))
}

/// eˣ − 1 as (`high` + `low`) · 2ⁿ.
pub struct Expm1<V> {
    pub high: V,
    pub low: V,
    pub n: V,
    /// 2⁻ⁿ, or a negligible stand-in.
    pub unit: V,
}

impl<V> Expm1<V> {
    /// For `x` from −40 to [`saturation`].
    #[inline(always)]
    pub fn of<S: Simd>(x: V) -> Self
    where
        V: Real<S>,
    {
        let (n, r_high) = reduce(x);
        let r_low = n * -LN_2.split(x).1;
        let r = r_high + r_low;
        let unit = power_of_two(at_least(-n, x.constant(-100.0)));
        let (high, error) = ordered_sum(x.constant(1.0) - unit, r_high);
        Expm1 { high, low: fma(r * r, EXP.by_pairs(r), r_low + error), n, unit }
    }
}
