//! Sine, cosine and tangent, from x = n π/2 + r and polynomials in r.

use crate::Real;
use crate::coefficients::{COS, SIN};
use crate::double_word::{ordered_sum, product, quotient};
use crate::quadrant::reduce;
use crate::real::flip_sign;
use axiswise_simd::{fma, prelude::*};

/// The sine of an angle in radians.
#[inline(always)]
pub fn sin<S: Simd, V: Real<S>>(x: V) -> V {
    cos_sin(x).1
}

/// The cosine of an angle in radians.
#[inline(always)]
pub fn cos<S: Simd, V: Real<S>>(x: V) -> V {
    cos_sin(x).0
}

/// Both, for little more than the cost of one.
#[inline(always)]
pub fn cos_sin<S: Simd, V: Real<S>>(x: V) -> (V, V) {
    let [n, high, low] = reduce(x.abs());
    let r = high + low;
    let square = r * r;
    let sine = fma(r * square, SIN.at(square), r);
    let cosine = fma(square, COS.at(square), x.constant(1.0));
    let odd = bit_as_sign(n, 0).is_sign_negative();
    (
        flip_sign(odd.select(sine, cosine), bit_as_sign(n + x.constant(1.0), 1)),
        flip_sign(flip_sign(odd.select(cosine, sine), bit_as_sign(n, 1)), x),
    )
}

/// The tangent of an angle in radians.
#[inline(always)]
pub fn tan<S: Simd, V: Real<S>>(x: V) -> V {
    let one = x.constant(1.0);
    let [n, high, low] = reduce(x.abs());
    let (r, r_low) = ordered_sum(high, low);
    // The errors of a rounded sine and cosine would add up to more than the bound.
    let (square, square_low) = product(r, r);
    let series = COS.at(square);
    let cosine = fma(square, series, one);
    let cosine_low = fma(square, series, one - cosine);
    let cosine_low = fma(-r, r_low, fma(square_low, series, cosine_low));
    let (sine, sine_low) = ordered_sum(r, fma(r * square, SIN.at(square), r_low * cosine));
    let odd = bit_as_sign(n, 0).is_sign_negative();
    let (high, low) = quotient(
        (odd.select(cosine, sine), odd.select(cosine_low, sine_low)),
        (odd.select(sine, cosine), odd.select(sine_low, cosine_low)),
    );
    flip_sign(flip_sign(high + low, bit_as_sign(n, 0)), x)
}

/// A float whose sign is that bit of the encoding of `n`.
#[inline(always)]
fn bit_as_sign<S: Simd, V: Real<S>>(n: V, bit: u32) -> V {
    V::from_bits(n.to_bits() << (if V::SINGLE { 31 } else { 63 } - bit))
}
