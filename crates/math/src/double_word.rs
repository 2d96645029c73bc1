//! Results kept as a rounded value and its rounding error, for twice the precision.

use crate::Real;
use axiswise_simd::{Simd, fma};

/// `a + b`, where `a` is a multiple of the ulp of `b`, as it is when |a| ≥ |b|.
#[inline(always)]
pub fn ordered_sum<S: Simd, V: Real<S>>(a: V, b: V) -> (V, V) {
    let sum = a + b;
    (sum, (a - sum) + b)
}

/// `a + b`, whichever is larger.
#[inline(always)]
pub fn sum<S: Simd, V: Real<S>>(a: V, b: V) -> (V, V) {
    let sum = a + b;
    let taken = sum - a;
    (sum, (a - (sum - taken)) + (b - taken))
}

/// The quotient of two double words, for a divisor whose reciprocal is finite.
#[inline(always)]
pub fn quotient<S: Simd, V: Real<S>>((a, a_low): (V, V), (b, b_low): (V, V)) -> (V, V) {
    let inverse = b.constant(1.0) / b;
    let quotient = a * inverse;
    (quotient, fma(-quotient, b_low, fma(-quotient, b, a) + a_low) * inverse)
}

/// `a * b`.
#[inline(always)]
pub fn product<S: Simd, V: Real<S>>(a: V, b: V) -> (V, V) {
    let product = a * b;
    (product, fma(a, b, -product))
}

/// A constant as its nearest `f64` and the rest.
#[derive(Clone, Copy)]
pub struct Constant(pub f64, pub f64);

pub const LN_2: Constant = Constant(std::f64::consts::LN_2, 2.3190468138462996e-17);

impl Constant {
    /// The nearest value of the lanes' width, and the rest.
    #[inline(always)]
    pub fn split<S: Simd, V: Real<S>>(self, like: V) -> (V, V) {
        let single_rest = self.0 - f64::from(self.0 as f32);
        (like.constant(self.0), like.by_width(single_rest, self.1))
    }
}
