//! Running sums, plain or with their rounding errors.

use super::scale::Scale;
use axiswise_simd::*;

/// A running sum.
pub trait Total<S: Simd>: Copy {
    fn of(value: f64x8<S>) -> Self;
    fn plus(self, value: f64x8<S>) -> Self;
    fn join(self, other: Self) -> Self;
    fn scaled(self, by: impl Scale<S>) -> Self;
    fn value(self) -> f64x8<S>;
}

impl<S: Simd> Total<S> for f64x8<S> {
    #[inline(always)]
    fn of(value: Self) -> Self {
        value
    }

    #[inline(always)]
    fn plus(self, value: Self) -> Self {
        self + value
    }

    #[inline(always)]
    fn join(self, other: Self) -> Self {
        self + other
    }

    #[inline(always)]
    fn scaled(self, by: impl Scale<S>) -> Self {
        by.apply(self)
    }

    #[inline(always)]
    fn value(self) -> Self {
        self
    }
}

/// A sum, and the rounding errors that it has made.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Compensated<S: Simd>(f64x8<S>, f64x8<S>);

impl<S: Simd> Total<S> for Compensated<S> {
    #[inline(always)]
    fn of(value: f64x8<S>) -> Self {
        Compensated(value, f64x8::splat(value.simd, 0.0))
    }

    #[inline(always)]
    fn plus(self, value: f64x8<S>) -> Self {
        let sum = self.0 + value;
        let taken = sum - self.0;
        Compensated(sum, self.1 + ((self.0 - (sum - taken)) + (value - taken)))
    }

    #[inline(always)]
    fn join(self, other: Self) -> Self {
        Compensated(self.0, self.1 + other.1).plus(other.0)
    }

    #[inline(always)]
    fn scaled(self, by: impl Scale<S>) -> Self {
        Compensated(by.apply(self.0), by.apply(self.1))
    }

    #[inline(always)]
    fn value(self) -> f64x8<S> {
        // An infinite sum leaves NaN as its error.
        self.1.is_nan().select(self.0, self.0 + self.1)
    }
}
