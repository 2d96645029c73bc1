//! Sine and cosine, from x = n π/2 + r and polynomials in r.

use crate::Real;
use crate::coefficients::{ATAN, COS, SIN};
use crate::double_word::{Constant, ordered_sum, product};
use crate::rare::redo_lanes;
use crate::real::{flip_sign, rounder};
use axiswise_simd::{fma, prelude::*};
use std::f64::consts::{FRAC_2_PI, FRAC_PI_2, FRAC_PI_4};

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
pub fn too_large<S: Simd, V: Real<S>>(x: V) -> V::Mask {
    x.abs().simd_gt(x.by_width(131_072.0, 1e12))
}

/// sin(x + quarter_turns · π/2). Calls on one `x` share all but the last steps.
#[inline(always)]
pub fn turned_sine<S: Simd, V: Real<S>>(x: V, quarter_turns: f64) -> V {
    let nearest = fma(x, x.constant(FRAC_2_PI), rounder(x));
    let minus_n = rounder(x) - nearest;
    let quadrant = if quarter_turns == 0.0 { nearest } else { nearest + x.constant(quarter_turns) };
    let (middle, middle_error) =
        product(minus_n, x.by_width(-4.371138828673793e-8, 6.123233995736766e-17));
    let (high, error) = ordered_sum(fma(minus_n, x.constant(FRAC_PI_2), x), middle);
    let last_word = x.by_width(-1.7151245100058819e-15, -1.4973849048591698e-33);
    let r = high + (fma(minus_n, last_word, middle_error) + error);

    let square = r * r;
    let sine = fma(r * square, SIN.at(square), r);
    let cosine = fma(square, COS.at(square), x.constant(1.0));
    let sign_bit = if const { V::SINGLE } { 31 } else { 63 };
    let odd = V::from_bits(quadrant.to_bits() << sign_bit).is_sign_negative();
    flip_sign(odd.select(cosine, sine), V::from_bits(quadrant.to_bits() << (sign_bit - 1)))
}

/// The angle of a finite point other than the origin, whose coordinates add without overflow.
#[inline(always)]
pub fn angle<S: Simd, V: Real<S>>(x: V, y: V) -> V {
    let steep = y.abs().simd_gt(x.abs());
    let (large, small) = (steep.select(y.abs(), x.abs()), steep.select(x.abs(), y.abs()));
    // Near the diagonal, the angle is measured from there, and the difference is exact.
    let diagonal = (small + small).simd_gt(large);
    let t = diagonal.select(small - large, small) / diagonal.select(small + large, large);
    let rest = fma(t * (t * t), ATAN.at(t * t), t);
    let eighths = diagonal.select(x.constant(1.0), x.constant(0.0));
    let eighths = steep.select(x.constant(2.0) - eighths, eighths);
    let eighths = x.is_sign_negative().select(x.constant(4.0) - eighths, eighths);
    let (high, low) = Constant(FRAC_PI_4, 3.061616997868383e-17).split(x);
    fma(eighths, high, fma(eighths, low, flip_sign(steep.select(-rest, rest), x))).copysign(y)
}
