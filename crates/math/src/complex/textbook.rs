//! The formulas that hold while products of parts neither overflow nor underflow.

use crate::Real;
use axiswise_simd::{fma, prelude::*};

#[inline(always)]
pub fn multiply<S: Simd, V: Real<S>>((a, b): (V, V), (c, d): (V, V)) -> (V, V) {
    (a * c - b * d, a * d + b * c)
}

/// A quotient, as a numerator and a real denominator.
#[inline(always)]
pub fn fraction<S: Simd, V: Real<S>>((a, b): (V, V), (c, d): (V, V)) -> ((V, V), V) {
    // Fusing the products of the divisor's larger part keeps the worst case within the bound.
    let swap = d.abs().simd_gt(c.abs());
    let (large, small) = (swap.select(d, c), swap.select(c, d));
    let re = fma(swap.select(b, a), large, swap.select(a, b) * small);
    ((re, b * c - a * d), norm((large, small)))
}

/// |z|².
#[inline(always)]
pub fn norm<S: Simd, V: Real<S>>((re, im): (V, V)) -> V {
    fma(re, re, im * im)
}

#[inline(always)]
pub fn sign<S: Simd, V: Real<S>>(z @ (re, im): (V, V)) -> (V, V) {
    let (modulus, zero) = (norm(z).sqrt(), re.constant(0.0));
    select(is_zero(z), (zero, zero), (re / modulus, im / modulus))
}

#[inline(always)]
pub fn larger_part_of_root<S: Simd, V: Real<S>>(z: (V, V)) -> V {
    ((z.0.abs() + norm(z).sqrt()) * z.0.constant(0.5)).sqrt()
}

/// A square root, from the magnitudes of its parts.
#[inline(always)]
pub fn arrange_root<S: Simd, V: Real<S>>((re, im): (V, V), large: V, small: V) -> [V; 2] {
    let left = re.simd_lt(re.constant(0.0));
    [left.select(small, large), left.select(large, small).copysign(im)]
}

#[inline(always)]
pub fn is_zero<S: Simd, V: Real<S>>((re, im): (V, V)) -> V::Mask {
    V::from_bits(re.to_bits() | im.to_bits()).simd_eq(re.constant(0.0))
}

/// `z` in the lanes of `mask`, and `w` in the others.
#[inline(always)]
pub fn select<S: Simd, V: Real<S>>(mask: V::Mask, z: (V, V), w: (V, V)) -> (V, V) {
    (mask.select(z.0, w.0), mask.select(z.1, w.1))
}
