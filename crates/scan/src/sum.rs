//! Running sums.

use crate::running::{Monoid, Running};
use axiswise_lane::Settings;
use axiswise_reduce::loops::{Of, State};
use axiswise_reduce::states::{Double, PowerOfTwo, Powers, Scale, Scaled, Total};
use axiswise_simd::*;

/// Wraps in 64 bits.
pub struct IntegerSum;

impl Monoid for IntegerSum {
    type Lanes = Of<i64>;

    #[inline(always)]
    fn neutral<S: Simd>(simd: S) -> i64x8<S> {
        i64x8::splat(simd, 0)
    }

    #[inline(always)]
    fn combine<S: Simd>(a: i64x8<S>, b: i64x8<S>) -> i64x8<S> {
        a + b
    }
}

/// For `f32` data, which a plain `f64` sums with digits and range to spare.
pub struct SingleSum;

impl Monoid for SingleSum {
    type Lanes = Of<f64>;

    #[inline(always)]
    fn neutral<S: Simd>(simd: S) -> f64x8<S> {
        f64x8::splat(simd, 0.0)
    }

    #[inline(always)]
    fn combine<S: Simd>(a: f64x8<S>, b: f64x8<S>) -> f64x8<S> {
        a + b
    }
}

/// For `f64` data. The carry is the compensated and scaled state of `sum`.
pub struct DoubleSum;

type Sums = Powers<Double, false>;

/// No count of smaller elements can overflow.
const HUGE: f64 = 1e270;

#[inline(always)]
fn unscaled<S: Simd>(simd: S) -> PowerOfTwo<S> {
    PowerOfTwo::initial(simd).over(PowerOfTwo::initial(simd))
}

impl Running for DoubleSum {
    type Lanes = Of<f64>;
    type Carry<S: Simd> = <Sums as State>::Of<S>;
    const PICOS: usize = 1_800;

    #[inline(always)]
    fn start<S: Simd>(simd: S) -> Self::Carry<S> {
        Scaled { total: Total::of(Self::neutral(simd)), scale: unscaled(simd) }
    }

    #[inline(always)]
    fn neutral<S: Simd>(simd: S) -> f64x8<S> {
        f64x8::splat(simd, 0.0)
    }

    #[inline(always)]
    fn terms<S: Simd>(carry: Self::Carry<S>, x: f64x8<S>, _: &Settings) -> f64x8<S> {
        carry.scale.apply(x)
    }

    #[inline(always)]
    fn combine<S: Simd>(a: f64x8<S>, b: f64x8<S>) -> f64x8<S> {
        a + b
    }

    #[inline(always)]
    fn advance<S: Simd>(carry: Self::Carry<S>, term: f64x8<S>) -> Self::Carry<S> {
        Scaled { total: carry.total.plus(term), ..carry }
    }

    #[inline(always)]
    fn result<S: Simd>(carry: Self::Carry<S>, term: Option<f64x8<S>>, _: &Settings) -> f64x8<S> {
        let total = carry.total.value();
        carry.scale.undo(if let Some(term) = term { total + term } else { total })
    }

    #[inline(always)]
    fn merge<S: Simd>(a: Self::Carry<S>, b: Self::Carry<S>) -> Self::Carry<S> {
        Sums::merge(a, b)
    }

    #[inline(always)]
    fn outliers<S: Simd>(x: f64x8<S>) -> Option<Self::Carry<S>> {
        let huge = x.abs().simd_gt(HUGE);
        if !huge.any_true() {
            return None;
        }
        // The inverse of the scale for tiny data is the one for huge data.
        let scale = unscaled(x.simd).over(unscaled(x.simd).unless(huge));
        Some(Scaled { total: Total::of(scale.apply(x)), scale })
    }
}
