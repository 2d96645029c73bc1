//! The functions over the whole range: the textbook formulas on scaled numbers, and C99's rules
//! for infinities.

use super::textbook::{self, is_zero, norm, select};
use crate::Real;
use crate::exponential::{exp_unscaled, saturation};
use crate::real::{at_least, at_most, binade, rounder, scale_in_halves};
use axiswise_simd::{fma, prelude::*};
use std::f64::consts::LN_2;

/// The product is infinite if one factor is and the other is not zero.
#[inline(always)]
pub fn multiply<S: Simd, V: Real<S>>(a: V, b: V, c: V, d: V) -> [V; 2] {
    let (z, w) = (Scaled::of(a, b), Scaled::of(c, d));
    let product = scale_parts(textbook::multiply(z.parts, w.parts), z.exponent + w.exponent);
    if (z.finite & w.finite).all_true() {
        return product.into();
    }
    let plain = textbook::multiply((a, b), (c, d));
    let lost = plain.0.is_nan() & plain.1.is_nan() & (z.infinite | w.infinite);
    let direction = textbook::multiply(without_nan(z.parts), without_nan(w.parts));
    let special = select(lost, times(direction, a.constant(f64::INFINITY)), plain);
    select(z.finite & w.finite, product, special).into()
}

#[inline(always)]
pub fn divide<S: Simd, V: Real<S>>(a: V, b: V, c: V, d: V) -> [V; 2] {
    let (z, w) = (Scaled::of(a, b), Scaled::of(c, d));
    let (one, infinity) = (a.constant(1.0), a.constant(f64::INFINITY));
    let ((re, im), norm) = textbook::fraction(z.parts, w.parts);
    let limit = z.infinite.select(infinity, one) * w.infinite.select(a.constant(0.0), one);
    let quotient = scale_parts(times((re / norm, im / norm), limit), z.exponent - w.exponent);
    select(is_zero((c, d)), times((a, b), infinity.copysign(c)), quotient).into()
}

#[inline(always)]
pub fn abs<S: Simd, V: Real<S>>(re: V, im: V) -> [V; 1] {
    let z = Scaled::of(re, im);
    [z.unless_infinite(scale_in_halves(norm(z.parts).sqrt(), z.exponent))]
}

#[inline(always)]
pub fn log_abs<S: Simd, V: Real<S>>(re: V, im: V) -> [V; 1] {
    let z = Scaled::of(re, im);
    let log_scaled = crate::log(norm(z.parts)) * re.constant(0.5);
    [z.unless_infinite(fma(z.exponent, re.constant(LN_2), log_scaled))]
}

#[inline(always)]
pub fn sign<S: Simd, V: Real<S>>(re: V, im: V) -> [V; 2] {
    let nan = re.constant(f64::NAN);
    select(re.is_nan() | im.is_nan(), (nan, nan), textbook::sign(Scaled::of(re, im).parts)).into()
}

#[inline(always)]
pub fn sqrt<S: Simd, V: Real<S>>(re: V, im: V) -> [V; 2] {
    let z = Scaled::of(re, im);
    let large = textbook::larger_part_of_root(z.parts);
    let large = z.unless_infinite(scale_in_halves(large, z.exponent * re.constant(0.5)));
    let small = im.is_infinite().select(large, im.abs() / (large + large));
    // A NaN's sign depends on the CPU, so it must not reach an infinity.
    textbook::arrange_root((re, without_nan((re, im)).1), large, small)
}

/// eʳᵉ (`cos` + i `sin`), whose modulus may overflow where a part does not.
#[inline(always)]
pub fn exp<S: Simd, V: Real<S>>(re: V, cos: V, sin: V) -> [V; 2] {
    let zero = re.constant(0.0);
    // At the upper limit, even the product with the least subnormal overflows.
    let limited = at_most(at_least(re, -saturation(re)), re.by_width(194.0, 1460.0));
    let (significand, n) = exp_unscaled(limited);
    // Part of the scaling comes first, which keeps the digits of a subnormal sine.
    let early = re.by_width(30.0, 64.0);
    let parts = scale_parts(times((cos, sin), scale_in_halves(significand, early)), n - early);
    let parts = (parts.0, sin.simd_eq(zero).select(sin, parts.1));
    let limit = select(re.simd_lt(zero), (zero, zero), (re, sin));
    select(re.is_infinite() & sin.is_nan(), limit, parts).into()
}

/// A number as `parts` · 2^`exponent`.
struct Scaled<S: Simd, V: Real<S>> {
    /// Large enough to keep a far smaller part, and small enough to multiply. For an infinite
    /// number, they are ±1 where it is infinite and else zero.
    parts: (V, V),
    /// An even integer.
    exponent: V,
    finite: V::Mask,
    infinite: V::Mask,
}

impl<S: Simd, V: Real<S>> Scaled<S, V> {
    #[inline(always)]
    fn of(re: V, im: V) -> Self {
        let size = binade(re).max(binade(im));
        let finite = size.simd_lt(re.constant(f64::INFINITY));
        // Shrinking the part beside a NaN would make subnormal products, which are slow.
        let size = finite.select(size, re.constant(1.0));
        let even = size.to_bits() >> (V::FRACTION_BITS + 1) << 1;
        // The bias, and the exponent that the larger part is brought to.
        let offset = re.by_width(127.0 + 39.0, 1023.0 + 249.0);
        let exponent = V::from_bits(even | rounder(re).to_bits()) - (rounder(re) + offset);
        let infinite = re.is_infinite() | im.is_infinite();
        let scaled = (scale_in_halves(re, -exponent), scale_in_halves(im, -exponent));
        let parts = select(infinite, (direction(re), direction(im)), scaled);
        Scaled { parts, exponent, finite, infinite }
    }

    #[inline(always)]
    fn unless_infinite(&self, x: V) -> V {
        self.infinite.select(x.constant(f64::INFINITY), x)
    }
}

/// A part of an infinite number, relative to its modulus.
#[inline(always)]
fn direction<S: Simd, V: Real<S>>(x: V) -> V {
    let zero = x.constant(0.0);
    x.is_nan().select(zero, x.is_infinite().select(x.constant(1.0), zero).copysign(x))
}

#[inline(always)]
fn without_nan<S: Simd, V: Real<S>>((re, im): (V, V)) -> (V, V) {
    let zero = re.constant(0.0);
    (re.is_nan().select(zero, re), im.is_nan().select(zero, im))
}

#[inline(always)]
fn times<S: Simd, V: Real<S>>((re, im): (V, V), factor: V) -> (V, V) {
    (re * factor, im * factor)
}

/// z · 2ⁿ, for a z that is out of range anyway if n is more than two factors can hold.
#[inline(always)]
fn scale_parts<S: Simd, V: Real<S>>((re, im): (V, V), n: V) -> (V, V) {
    let most = n.by_width(252.0, 2044.0);
    let n = at_most(at_least(n, -most), most);
    (scale_in_halves(re, n), scale_in_halves(im, n))
}
