//! The two widths of arithmetic, and their statistics in `f64`.

use axiswise_math::Real;
use axiswise_simd::*;

/// `f32` or `f64`.
pub trait Width: 'static {
    type Vector<S: Simd>: Real<S>;
    /// The records behind a vector.
    const RECORDS: usize;

    fn widen<S: Simd>(x: Self::Vector<S>) -> [f64x8<S>; 2];
    fn narrow<S: Simd>(halves: [f64x8<S>; 2]) -> Self::Vector<S>;
}

impl Width for f32 {
    type Vector<S: Simd> = f32x16<S>;
    const RECORDS: usize = 2;

    #[inline(always)]
    fn widen<S: Simd>(x: f32x16<S>) -> [f64x8<S>; 2] {
        [x.split().0.extend(), x.split().1.extend()]
    }

    #[inline(always)]
    fn narrow<S: Simd>([low, high]: [f64x8<S>; 2]) -> f32x16<S> {
        f32x8::shorten(low).combine(f32x8::shorten(high))
    }
}

impl Width for f64 {
    type Vector<S: Simd> = f64x8<S>;
    const RECORDS: usize = 1;

    #[inline(always)]
    fn widen<S: Simd>(x: f64x8<S>) -> [f64x8<S>; 2] {
        [x; 2]
    }

    #[inline(always)]
    fn narrow<S: Simd>([x, _]: [f64x8<S>; 2]) -> f64x8<S> {
        x
    }
}
