//! Evaluation of the fitted polynomials.

use crate::real::{at_most, lookup};
use crate::{Real, ScalarReal};
use axiswise_simd::{fma, prelude::*};

/// A function's coefficients for each width, lowest power first.
pub struct Polynomial {
    pub single: &'static [f32],
    pub double: &'static [f64],
}

impl Polynomial {
    #[inline(always)]
    pub fn at<S: Simd, V: Real<S>>(&self, x: V) -> V {
        if const { V::SINGLE } { horner(x, self.single) } else { horner(x, self.double) }
    }

    /// As [`at`](Self::at), with half the latency.
    #[inline(always)]
    pub fn by_pairs<S: Simd, V: Real<S>>(&self, x: V) -> V {
        if const { V::SINGLE } { pairs(x, self.single) } else { pairs(x, self.double) }
    }
}

#[inline(always)]
fn pairs<S: Simd, V: Real<S>, T: ScalarReal>(x: V, coefficients: &[T]) -> V {
    let mut power = (coefficients.len() - 1) & !1;
    let mut total = horner(x, &coefficients[power..]);
    while power > 0 {
        power -= 2;
        total = fma(total, x * x, horner(x, &coefficients[power..power + 2]));
    }
    total
}

#[inline(always)]
fn horner<S: Simd, V: Real<S>, T: ScalarReal>(x: V, coefficients: &[T]) -> V {
    let mut power = coefficients.len() - 1;
    let mut total = x.constant(coefficients[power].to_f64());
    while power > 0 {
        power -= 1;
        total = fma(total, x, x.constant(coefficients[power].to_f64()));
    }
    total
}

/// Eight or sixteen polynomials that cover `0..=limit`, so that each power's coefficients fit in registers.
pub struct Piecewise<T: 'static, const N: usize> {
    pub limit: T,
    /// The bits of `x * slope + offset`, shifted right by `shift`, end in the piece's number.
    pub slope: T,
    pub offset: T,
    pub shift: u32,
    /// The points that the pieces are expanded about.
    pub centres: &'static [T; N],
    pub coefficients: &'static [[T; N]],
}

impl<T: ScalarReal, const N: usize> Piecewise<T, N> {
    /// |x|, clamped to the limit, and the function's value there.
    #[inline(always)]
    pub fn at_magnitude<S: Simd, V: Real<S>>(&self, x: V) -> (V, V) {
        let x = at_most(x.abs(), x.constant(self.limit.to_f64()));
        let position = fma(x, x.constant(self.slope.to_f64()), x.constant(self.offset.to_f64()));
        let piece = position.to_bits() >> self.shift;
        let distance = x - lookup::<S, V, T, N>(self.centres, piece);
        let mut power = self.coefficients.len() - 1;
        let mut total: V = lookup(&self.coefficients[power], piece);
        while power > 0 {
            power -= 1;
            total = fma(total, distance, lookup::<S, V, T, N>(&self.coefficients[power], piece));
        }
        (x, total)
    }
}
