//! Sine and cosine, from x = n π/2 + r and polynomials in r.

use crate::Real;
use crate::coefficients::{COS, SIN};
use crate::double_word::{ordered_sum, product};
use crate::rare::redo_lanes;
use crate::real::{flip_sign, rounder};
use axiswise_simd::{fma, prelude::*};
use std::f64::consts::{FRAC_2_PI, FRAC_PI_2};

/// The sine of an angle in radians.
#[inline(always)]
pub fn sin<S: Simd, V: Real<S>>(x: V) -> V {
    let result = flip_sign(turned_sine(x.abs(), 0.0), x);
    redo_lanes(too_large(x), [x], [result], |[x]| [libm::sin(x)])[0]
}

/// The cosine of an angle in radians.
#[inline(always)]
pub fn cos<S: Simd, V: Real<S>>(x: V) -> V {
    redo_lanes(too_large(x), [x], [turned_sine(x.abs(), 1.0)], |[x]| [libm::cos(x)])[0]
}

/// The lanes for which three words of π/2 are too few.
#[inline(always)]
fn too_large<S: Simd, V: Real<S>>(x: V) -> V::Mask {
    x.abs().simd_gt(x.by_width(131_072.0, 1e12))
}

/// sin(x + quarter_turns · π/2).
#[inline(always)]
fn turned_sine<S: Simd, V: Real<S>>(x: V, quarter_turns: f64) -> V {
    let offset = rounder(x) + x.constant(quarter_turns);
    let quadrant = fma(x, x.constant(FRAC_2_PI), offset);
    let minus_n = offset - quadrant;
    let (middle, middle_error) =
        product(minus_n, x.by_width(-4.371138828673793e-8, 6.123233995736766e-17));
    let (high, error) = ordered_sum(fma(minus_n, x.constant(FRAC_PI_2), x), middle);
    let last_word = x.by_width(-1.7151245100058819e-15, -1.4973849048591698e-33);
    let r = high + (fma(minus_n, last_word, middle_error) + error);

    let square = r * r;
    let sine = fma(r * square, SIN.at(square), r);
    let cosine = fma(square, COS.at(square), x.constant(1.0));
    let sign_bit = if V::SINGLE { 31 } else { 63 };
    let odd = V::from_bits(quadrant.to_bits() << sign_bit).is_sign_negative();
    flip_sign(odd.select(cosine, sine), V::from_bits(quadrant.to_bits() << (sign_bit - 1)))
}
