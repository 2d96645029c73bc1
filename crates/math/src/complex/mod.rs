//! Complex functions of `(re, im)` vectors, with no overflow or underflow on the way.
//!
//! Each takes the textbook formula, and redoes the lanes that leave its safe range.

mod careful;
mod power;
mod textbook;

pub use power::pow;

use crate::double_word::{ordered_sum, product};
use crate::rare::redo_lanes;
use crate::trigonometric::cos_sin;
use crate::{Real, atan2};
use axiswise_simd::prelude::*;
use textbook::{is_zero, norm};

/// The product. It commutes, and a number times its conjugate is real.
#[inline(always)]
pub fn multiply<S: Simd, V: Real<S>>((a, b): (V, V), (c, d): (V, V)) -> (V, V) {
    let (re, im) = textbook::multiply((a, b), (c, d));
    redo_lanes!(!(re + im).is_finite(), careful::multiply(a, b, c, d), [re, im]).into()
}

/// The quotient. A finite non-zero number over itself is exactly 1.
#[inline(always)]
pub fn divide<S: Simd, V: Real<S>>((a, b): (V, V), (c, d): (V, V)) -> (V, V) {
    let ((re, im), norm) = textbook::fraction((a, b), (c, d));
    let safe = in_safe_range(norm) & (in_safe_range(re.abs() + im.abs()) | is_zero((a, b)));
    redo_lanes!(!safe, careful::divide(a, b, c, d), [re / norm, im / norm]).into()
}

/// 1 / z.
#[inline(always)]
pub fn reciprocal<S: Simd, V: Real<S>>((re, im): (V, V)) -> (V, V) {
    divide((re.constant(1.0), re.constant(0.0)), (re, im))
}

/// The modulus, which is infinite if either part is, even beside NaN.
#[inline(always)]
pub fn abs<S: Simd, V: Real<S>>(z @ (re, im): (V, V)) -> V {
    redo_lanes!(is_extreme(z), careful::abs(re, im), [norm(z).sqrt()])[0]
}

/// z / |z|, and 0 at 0. An infinite number gives its direction.
#[inline(always)]
pub fn sign<S: Simd, V: Real<S>>(z @ (re, im): (V, V)) -> (V, V) {
    redo_lanes!(is_extreme(z), careful::sign(re, im), textbook::sign(z).into()).into()
}

/// The square root whose real part is not negative.
#[inline(always)]
pub fn sqrt<S: Simd, V: Real<S>>(z @ (re, im): (V, V)) -> (V, V) {
    let large = textbook::larger_part_of_root(z);
    let small = is_zero(z).select(re.constant(0.0), im.abs() / (large + large));
    let parts = textbook::arrange_root(z, large, small);
    redo_lanes!(is_extreme(z), careful::sqrt(re, im), parts).into()
}

/// eᶻ.
#[inline(always)]
pub fn exp<S: Simd, V: Real<S>>((re, im): (V, V)) -> (V, V) {
    let (size, (cos, sin)) = (crate::exp(re), cos_sin(im));
    let parts = [size * cos, size * sin];
    redo_lanes!(!(size + cos).is_finite(), careful::exp(re, cos, sin), parts).into()
}

/// The natural logarithm, with an imaginary part from −π to π.
#[inline(always)]
pub fn log<S: Simd, V: Real<S>>((re, im): (V, V)) -> (V, V) {
    // Rounding a modulus near 1 would lose most of its logarithm, so the errors are kept.
    let ((a, a_error), (b, b_error)) = (product(re, re), product(im, im));
    let (norm, error) = ordered_sum(a.max(b), a.min(b));
    let real = (crate::log(norm) + (error + (a_error + b_error)) / norm) * re.constant(0.5);
    (redo_lanes!(!in_safe_range(a + b), careful::log_abs(re, im), [real])[0], atan2(im, re))
}

/// Whether a sum of products is finite, and large enough that their underflow does not matter.
#[inline(always)]
fn in_safe_range<S: Simd, V: Real<S>>(x: V) -> V::Mask {
    x.simd_gt(x.by_width(1e-34, 1e-304)) & x.simd_lt(x.constant(f64::INFINITY))
}

#[inline(always)]
fn is_extreme<S: Simd, V: Real<S>>(z: (V, V)) -> V::Mask {
    !(in_safe_range(norm(z)) | is_zero(z))
}
