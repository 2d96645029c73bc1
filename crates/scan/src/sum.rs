//! Running sums.

use crate::running::{Monoid, Running};
use axiswise_lane::Settings;
use axiswise_reduce::loops::Of;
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
    const EXACT: bool = false;

    #[inline(always)]
    fn neutral<S: Simd>(simd: S) -> f64x8<S> {
        f64x8::splat(simd, 0.0)
    }

    #[inline(always)]
    fn combine<S: Simd>(a: f64x8<S>, b: f64x8<S>) -> f64x8<S> {
        a + b
    }
}

/// For `f64` data. Terms enter a low word, which hands what it can to a high one now and then.
pub struct DoubleSum;

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Words<S: Simd> {
    high: f64x8<S>,
    low: f64x8<S>,
    /// What elements are multiplied by: 1, or [`SHRUNK`] from a huge one on.
    scale: f64x8<S>,
}

/// No count of smaller elements can overflow, nor of any at the scale below.
const HUGE: f64 = 1e270;
const SHRUNK: f64 = 1.0 / (1u128 << 127) as f64;

/// Of a power of two.
#[inline(always)]
fn inverse<S: Simd>(scale: f64x8<S>) -> f64x8<S> {
    f64x8::from_bits(u64x8::splat(scale.simd, 2 * 1f64.to_bits()) - scale.to_bits())
}

/// The rounded sum and its error, which is 0 if the sum is not finite.
#[inline(always)]
fn exact_sum<S: Simd>(a: f64x8<S>, b: f64x8<S>) -> [f64x8<S>; 2] {
    let sum = a + b;
    let taken = sum - a;
    let error = (a - (sum - taken)) + (b - taken);
    [sum, error.is_nan().select(f64x8::splat(a.simd, 0.0), error)]
}

impl Running for DoubleSum {
    type Lanes = Of<f64>;
    type Carry<S: Simd> = Words<S>;
    const PICOS: usize = 1_500;

    #[inline(always)]
    fn start<S: Simd>(simd: S) -> Words<S> {
        let zero = Self::neutral(simd);
        Words { high: zero, low: zero, scale: f64x8::splat(simd, 1.0) }
    }

    #[inline(always)]
    fn neutral<S: Simd>(simd: S) -> f64x8<S> {
        f64x8::splat(simd, 0.0)
    }

    #[inline(always)]
    fn terms<S: Simd>(carry: Words<S>, x: f64x8<S>, _: &Settings) -> f64x8<S> {
        x * carry.scale
    }

    #[inline(always)]
    fn combine<S: Simd>(a: f64x8<S>, b: f64x8<S>) -> f64x8<S> {
        a + b
    }

    #[inline(always)]
    fn running<S: Simd>(carry: &mut Words<S>) -> &mut f64x8<S> {
        &mut carry.low
    }

    #[inline(always)]
    fn result<S: Simd>(carry: Words<S>, running: f64x8<S>, _: &Settings) -> f64x8<S> {
        (carry.high + running) * inverse(carry.scale)
    }

    #[inline(always)]
    fn settle<S: Simd>(carry: Words<S>) -> Words<S> {
        let [high, low] = exact_sum(carry.high, carry.low);
        Words { high, low, ..carry }
    }

    #[inline(always)]
    fn merge<S: Simd>(a: Words<S>, b: Words<S>) -> Words<S> {
        let scale = a.scale.min(b.scale);
        let (a_ratio, b_ratio) = (scale * inverse(a.scale), scale * inverse(b.scale));
        let [high, error] = exact_sum(a.high * a_ratio, b.high * b_ratio);
        Self::settle(Words { high, low: (a.low * a_ratio + b.low * b_ratio) + error, scale })
    }

    /// Upper halves order as magnitudes do, with NaN at the top.
    #[inline(always)]
    fn is_sound<S: Simd>(
        _: f64x8<S>,
        terms: &[f64x8<S>],
        _: &[f64x8<S>],
        _: Option<usize>,
        _: bool,
    ) -> bool {
        let mut peak: i32x16<S> = terms[0].abs().bitcast();
        for term in &terms[1..] {
            peak = peak.max(term.abs().bitcast::<i32x16<S>>());
        }
        !peak.bitcast::<i64x8<S>>().simd_gt(HUGE.to_bits() as i64).any_true()
    }

    #[inline(always)]
    fn outliers<S: Simd>(x: f64x8<S>) -> Option<Words<S>> {
        let (huge, start) = (x.abs().simd_gt(HUGE) & x.is_finite(), Self::start(x.simd));
        let scale = huge.select(start.scale * SHRUNK, start.scale);
        huge.any_true().then_some(Words { high: x * scale, scale, ..start })
    }
}
