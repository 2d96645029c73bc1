//! Exponentials, from x = n ln 2 + r and a polynomial in r.

use crate::Real;
use crate::coefficients::{EXP, EXP_NEAR};
use crate::double_word::{LN_2, ordered_sum};
use crate::real::{at_least, at_most, lookup, power_of_two, rounder, scale};
use axiswise_simd::{fma, prelude::*, register_bytes};
use std::f64::consts::{LOG2_E, SQRT_2};

/// 2^(j/8).
const EIGHTHS: [f64; 8] = [
    1.0,
    1.0905077326652577,
    1.189207115002721,
    1.2968395546510096,
    SQRT_2,
    1.5422108254079407,
    1.681792830507429,
    1.8340080864093424,
];

/// eˣ, as 2ⁿ (1 + q) for an n in eighths. The table of those spares it half of a polynomial.
#[inline(always)]
pub fn exp<S: Simd, V: Real<S>>(x: V) -> V {
    // Where scaling is dear, a normal result takes n in its exponent by one addition.
    if const { register_bytes::<S>() < 64 } {
        if x.abs().simd_lt(x.by_width(86.0, 707.0)).all_true() {
            let ((n, _, q), shift) = (in_eighths(x), V::FRACTION_BITS - 3);
            let power = V::from_bits(eighths::<S, V, true>(n).to_bits() + (n << shift));
            return fma(power, q, power);
        }
        std::hint::cold_path();
    }
    let (bits, n, q) = in_eighths(at_most(at_least(x, -saturation(x)), saturation(x)));
    let power = eighths::<S, V, false>(bits);
    let significand = fma(power, q, power);
    if const { register_bytes::<S>() == 64 } {
        return scale(significand, n);
    }
    // A product that underflows is slow, so a subnormal is rounded as the fraction of 1 plus it.
    let (n, least, one) = (n.floor(), x.by_width(-126.0, -1022.0), x.constant(1.0));
    let is_tiny = n.simd_lt(least);
    let scaled = scale(significand, n - is_tiny.select(least, x.constant(0.0)));
    is_tiny.select(V::from_bits((scaled + one).to_bits() - one.to_bits()), scaled)
}

/// 8n in the low bits of an integer, n, and q.
#[inline(always)]
fn in_eighths<S: Simd, V: Real<S>>(x: V) -> (V::Bits, V, V) {
    let (rounder, (high, low)) = (rounder(x) * x.constant(0.125), LN_2.split(x));
    let rounded = fma(x, x.constant(LOG2_E), rounder);
    let n = rounded - rounder;
    let r = fma(n, -low, fma(n, -high, x));
    (rounded.to_bits(), n, fma(EXP_NEAR.by_pairs(r), r * r, r))
}

/// Entry j of [`EIGHTHS`] for each of `indices`. If they are `LOWERED`, j/8 is taken from its
/// exponent, to make up for adding all of n to that.
#[inline(always)]
fn eighths<S: Simd, V: Real<S>, const LOWERED: bool>(indices: V::Bits) -> V {
    let (singles, doubles) = &const {
        let (mut singles, mut doubles, mut j) = ([0; 8], [0; 8], 0);
        while j < 8 {
            let lowered = if LOWERED { j as u32 } else { 0 };
            singles[j] = (EIGHTHS[j] as f32).to_bits() - (lowered << 20);
            doubles[j] = EIGHTHS[j].to_bits() - ((lowered as u64) << 49);
            j += 1;
        }
        (singles, doubles)
    };
    if const { V::SINGLE } { lookup(singles, indices) } else { lookup(doubles, indices) }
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
    let n = fma(x, x.constant(LOG2_E), rounder(x)) - rounder(x);
    (n, fma(n, -LN_2.split(x).0, x))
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
