//! Angles, as a multiple of π/4 and an odd polynomial of a number up to ½.

use crate::Real;
use crate::coefficients::{ASIN, ATAN};
use crate::double_word::Constant;
use crate::real::flip_sign;
use axiswise_simd::{fma, prelude::*};
use std::f64::consts::FRAC_PI_4;

/// The inverse sine.
#[inline(always)]
pub fn asin<S: Simd, V: Real<S>>(x: V) -> V {
    let (near_one, t, tail) = small_asin(x);
    let eighths = near_one.select(x.constant(2.0), x.constant(0.0));
    turned(eighths, near_one.select(-t, t), tail).copysign(x)
}

/// The inverse cosine.
#[inline(always)]
pub fn acos<S: Simd, V: Real<S>>(x: V) -> V {
    let (near_one, t, tail) = small_asin(x);
    let end = x.is_sign_negative().select(x.constant(4.0), x.constant(0.0));
    turned(near_one.select(end, x.constant(2.0)), flip_sign(near_one.select(t, -t), x), tail)
}

/// `(near_one, t, tail)`, where t (1 + tail) is acos |x| if |x| is near one, and else asin |x|.
#[inline(always)]
fn small_asin<S: Simd, V: Real<S>>(x: V) -> (V::Mask, V, V) {
    let (x, half) = (x.abs(), x.constant(0.5));
    let near_one = x.simd_gt(half);
    // acos x = 2 asin √((1 − x) / 2).
    let square = near_one.select(fma(x, -half, half), x * x);
    let root = square.sqrt();
    (near_one, near_one.select(root + root, x), square * ASIN.by_pairs(square))
}

/// The inverse tangent.
#[inline(always)]
pub fn atan<S: Simd, V: Real<S>>(x: V) -> V {
    atan2(x, x.constant(1.0))
}

/// The angle of the point (x, y), from −π to π.
#[inline(always)]
pub fn atan2<S: Simd, V: Real<S>>(y: V, x: V) -> V {
    let (zero, one) = (x.constant(0.0), x.constant(1.0));
    let steep = y.abs().simd_gt(x.abs());
    let (large, small) = (steep.select(y.abs(), x.abs()), steep.select(x.abs(), y.abs()));
    // Near the diagonal, the angle is measured from there, and the difference is exact.
    let diagonal = (small + small).simd_gt(large) | small.simd_eq(x.constant(f64::INFINITY));
    let shrink = large.simd_gt(one).select(x.constant(0.5), one);
    let t = diagonal.select((small - large) * shrink, small)
        / diagonal.select(fma(small, shrink, large * shrink), large);
    let t = small.simd_eq(large).select(zero, t);
    let eighths = diagonal.select(one, zero);
    let eighths = steep.select(x.constant(2.0) - eighths, eighths);
    let eighths = x.is_sign_negative().select(x.constant(4.0) - eighths, eighths);
    let tail = t * t * ATAN.by_pairs(t * t);
    turned(eighths, flip_sign(steep.select(-t, t), x), tail).copysign(y)
}

/// `eighths` · π/4 + t (1 + `tail`), with little more than one rounding.
#[inline(always)]
fn turned<S: Simd, V: Real<S>>(eighths: V, t: V, tail: V) -> V {
    let (high, low) = Constant(FRAC_PI_4, 3.061616997868383e-17).split(t);
    let sum = fma(eighths, high, t);
    sum + fma(t, tail, fma(eighths, low, fma(eighths, high, -sum) + t))
}
