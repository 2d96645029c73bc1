//! The textbook formulas on `(re, im)` vectors. Lanes that leave their safe range are redone.

use super::scalar;
use crate::Real;
use crate::double_word::{ordered_sum, product};
use crate::rare::redo_lanes;
use crate::real::flip_sign;
use crate::trigonometric::{angle, too_large, turned_sine};
use axiswise_simd::{fma, prelude::*};
use num_complex::Complex64;

/// The product. It commutes, and a number times its conjugate is real.
#[inline(always)]
pub fn multiply<S: Simd, V: Real<S>>((a, b): (V, V), (c, d): (V, V)) -> (V, V) {
    let (re, im) = (a * c - b * d, a * d + b * c);
    redo_lanes(!(re + im).is_finite(), [a, b, c, d], [re, im], |[a, b, c, d]| {
        let product = scalar::multiply(Complex64::new(a, b), Complex64::new(c, d));
        [product.re, product.im]
    })
    .into()
}

/// The quotient. A finite non-zero number over itself is exactly 1.
#[inline(always)]
pub fn divide<S: Simd, V: Real<S>>((a, b): (V, V), (c, d): (V, V)) -> (V, V) {
    // Fusing the products of the divisor's larger part keeps the worst case within the bound.
    let swap = d.abs().simd_gt(c.abs());
    let (large, small) = (swap.select(d, c), swap.select(c, d));
    let norm = fma(large, large, small * small);
    let re = fma(swap.select(b, a), large, swap.select(a, b) * small);
    let im = b * c - a * d;
    let safe = in_safe_range(norm) & (in_safe_range(re.abs() + im.abs()) | is_zero(a, b));
    redo_lanes(!safe, [a, b, c, d], [re / norm, im / norm], |[a, b, c, d]| {
        let quotient = scalar::divide(Complex64::new(a, b), Complex64::new(c, d));
        [quotient.re, quotient.im]
    })
    .into()
}

/// 1 / z.
#[inline(always)]
pub fn reciprocal<S: Simd, V: Real<S>>((re, im): (V, V)) -> (V, V) {
    divide((re.constant(1.0), re.constant(0.0)), (re, im))
}

/// The modulus.
#[inline(always)]
pub fn abs<S: Simd, V: Real<S>>((re, im): (V, V)) -> V {
    let norm = fma(re, re, im * im);
    let safe = in_safe_range(norm) | is_zero(re, im);
    redo_lanes(!safe, [re, im], [norm.sqrt()], |[re, im]| [libm::hypot(re, im)])[0]
}

/// z / |z|, and 0 at 0.
#[inline(always)]
pub fn vector_sign<S: Simd, V: Real<S>>((re, im): (V, V)) -> (V, V) {
    let (norm, zero, is_zero) = (fma(re, re, im * im), re.constant(0.0), is_zero(re, im));
    let parts = [is_zero.select(zero, re / norm.sqrt()), is_zero.select(zero, im / norm.sqrt())];
    redo_lanes(!(in_safe_range(norm) | is_zero), [re, im], parts, |[re, im]| {
        let result = scalar::sign(Complex64::new(re, im));
        [result.re, result.im]
    })
    .into()
}

/// The square root whose real part is not negative.
#[inline(always)]
pub fn vector_sqrt<S: Simd, V: Real<S>>((re, im): (V, V)) -> (V, V) {
    let (norm, zero, is_zero) = (fma(re, re, im * im), re.constant(0.0), is_zero(re, im));
    let large = ((re.abs() + norm.sqrt()) * re.constant(0.5)).sqrt();
    let (small, left) = (is_zero.select(zero, im.abs() / (large + large)), re.simd_lt(zero));
    let parts = [left.select(small, large), left.select(large, small).copysign(im)];
    redo_lanes(!(in_safe_range(norm) | is_zero), [re, im], parts, |[re, im]| {
        let result = scalar::sqrt(Complex64::new(re, im));
        [result.re, result.im]
    })
    .into()
}

/// eᶻ.
#[inline(always)]
pub fn vector_exp<S: Simd, V: Real<S>>((re, im): (V, V)) -> (V, V) {
    let (size, turn) = (crate::exp(re), im.abs());
    let parts = [size * turned_sine(turn, 1.0), size * flip_sign(turned_sine(turn, 0.0), im)];
    redo_lanes(!(size + turn).is_finite() | too_large(im), [re, im], parts, |[re, im]| {
        let result = scalar::exp(Complex64::new(re, im));
        [result.re, result.im]
    })
    .into()
}

/// The natural logarithm, with an imaginary part from −π to π.
#[inline(always)]
pub fn vector_log<S: Simd, V: Real<S>>((re, im): (V, V)) -> (V, V) {
    // Rounding a modulus near 1 would lose most of its logarithm, so the errors are kept.
    let ((a, a_error), (b, b_error)) = (product(re, re), product(im, im));
    let (norm, error) = ordered_sum(a.max(b), a.min(b));
    let log_norm = crate::log(norm) + (error + (a_error + b_error)) / norm;
    let parts = [log_norm * re.constant(0.5), angle(re, im)];
    redo_lanes(!in_safe_range(a + b), [re, im], parts, |[re, im]| {
        let result = scalar::log(Complex64::new(re, im));
        [result.re, result.im]
    })
    .into()
}

/// Whether a sum of products is finite, and large enough that their underflow does not matter.
#[inline(always)]
fn in_safe_range<S: Simd, V: Real<S>>(x: V) -> V::Mask {
    x.simd_gt(x.by_width(1e-34, 1e-304)) & x.simd_lt(x.constant(f64::INFINITY))
}

#[inline(always)]
fn is_zero<S: Simd, V: Real<S>>(re: V, im: V) -> V::Mask {
    V::from_bits(re.to_bits() | im.to_bits()).simd_eq(re.constant(0.0))
}
