//! Functions of `f32` values that are held in `f64` lanes.
//!
//! With so much range and precision to spare, the textbook formulas round to the right `f32` or,
//! very rarely, its neighbour. They do not meet the bounds for other `f64` values.

use crate::real::at_most;
use crate::trigonometric::angle;
use crate::{cos, exp, expm1, log1p, sin};
use axiswise_simd::{f64x8, prelude::*};

/// Stands for infinity, and its reciprocal for zero, without overflow in a square.
const HUGE: f64 = 1e150;

/// The tangent of an angle in radians.
#[inline(always)]
pub fn tan<S: Simd>(x: f64x8<S>) -> f64x8<S> {
    sin(x) / cos(x)
}

/// The inverse sine.
#[inline(always)]
pub fn asin<S: Simd>(x: f64x8<S>) -> f64x8<S> {
    angle((1.0 - x * x).sqrt(), x)
}

/// The inverse cosine.
#[inline(always)]
pub fn acos<S: Simd>(x: f64x8<S>) -> f64x8<S> {
    angle(x, (1.0 - x * x).sqrt())
}

/// The inverse tangent.
#[inline(always)]
pub fn atan<S: Simd>(x: f64x8<S>) -> f64x8<S> {
    angle(f64x8::splat(x.simd, 1.0), limited(x, HUGE).copysign(x))
}

/// The angle of the point (x, y), from −π to π.
#[inline(always)]
pub fn atan2<S: Simd>(y: f64x8<S>, x: f64x8<S>) -> f64x8<S> {
    angle((limited(x, HUGE) + 1.0 / HUGE).copysign(x), limited(y, HUGE).copysign(y))
}

/// The hyperbolic sine.
#[inline(always)]
pub fn sinh<S: Simd>(x: f64x8<S>) -> f64x8<S> {
    let excess = expm1(limited(x, 100.0));
    ((excess + excess / (excess + 1.0)) * 0.5).copysign(x)
}

/// The hyperbolic cosine.
#[inline(always)]
pub fn cosh<S: Simd>(x: f64x8<S>) -> f64x8<S> {
    let growth = exp(x.abs());
    (growth + 1.0 / growth) * 0.5
}

/// The inverse hyperbolic sine.
#[inline(always)]
pub fn asinh<S: Simd>(x: f64x8<S>) -> f64x8<S> {
    let square = limited(x, HUGE) * limited(x, HUGE);
    log1p(x.abs() + square / ((square + 1.0).sqrt() + 1.0)).copysign(x)
}

/// The inverse hyperbolic cosine.
#[inline(always)]
pub fn acosh<S: Simd>(x: f64x8<S>) -> f64x8<S> {
    let excess = x - 1.0;
    log1p(excess + (excess * (x.abs() + 1.0)).sqrt())
}

/// The inverse hyperbolic tangent.
#[inline(always)]
pub fn atanh<S: Simd>(x: f64x8<S>) -> f64x8<S> {
    (log1p(x.abs() * 2.0 / (1.0 - x.abs())) * 0.5).copysign(x)
}

/// √(x² + y²), which is infinite if either is, even beside NaN.
#[inline(always)]
pub fn hypot<S: Simd>(x: f64x8<S>, y: f64x8<S>) -> f64x8<S> {
    let infinity = f64x8::splat(x.simd, f64::INFINITY);
    (x.is_infinite() | y.is_infinite()).select(infinity, (x * x + y * y).sqrt())
}

/// The lesser of |x| and `limit`, or NaN.
#[inline(always)]
fn limited<S: Simd>(x: f64x8<S>, limit: f64) -> f64x8<S> {
    at_most(x.abs(), f64x8::splat(x.simd, limit))
}
