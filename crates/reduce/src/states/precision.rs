//! What it takes to keep a total within its bound. For `f32` data that is a plain `f64`; `f64`
//! data needs a second word against rounding and a scale against overflow and underflow.

use super::scale::{PowerOfTwo, Scale};
use super::total::{Compensated, Total};
use crate::loops::{Lanes, Of, Run};
use axiswise_simd::*;

/// The kind of data that a total is kept for.
pub trait Precision: 'static {
    type Lanes: Lanes;
    type Total<S: Simd>: Total<S>;
    type Scale<S: Simd>: Scale<S>;
    /// The most vectors to sum without compensation.
    const BLOCK: usize;

    /// The scale of data that is neither tiny nor huge.
    fn usual_scale<S: Simd>(simd: S) -> Self::Scale<S>;
    fn scale_of<S: Simd>(run: impl Run<S, Self::Lanes>) -> Self::Scale<S>;
}

/// `f32` and narrower floats.
pub struct Single;

/// `f64`, and the integers that it holds exactly.
pub struct Double;

/// 64-bit integers.
pub struct Whole;

impl Precision for Single {
    type Lanes = Of<f64>;
    type Total<S: Simd> = f64x8<S>;
    type Scale<S: Simd> = ();
    const BLOCK: usize = 128;

    #[inline(always)]
    fn usual_scale<S: Simd>(_: S) {}

    #[inline(always)]
    fn scale_of<S: Simd>(_: impl Run<S, Of<f64>>) {}
}

impl Precision for Double {
    type Lanes = Of<f64>;
    type Total<S: Simd> = Compensated<S>;
    type Scale<S: Simd> = PowerOfTwo<S>;
    const BLOCK: usize = 64;

    #[inline(always)]
    fn usual_scale<S: Simd>(simd: S) -> PowerOfTwo<S> {
        PowerOfTwo::new(simd, 0)
    }

    #[inline(always)]
    fn scale_of<S: Simd>(run: impl Run<S, Of<f64>>) -> PowerOfTwo<S> {
        PowerOfTwo::of(run)
    }
}

impl Precision for Whole {
    type Lanes = Of<i64>;
    type Total<S: Simd> = Compensated<S>;
    type Scale<S: Simd> = ();
    const BLOCK: usize = 64;

    #[inline(always)]
    fn usual_scale<S: Simd>(_: S) {}

    #[inline(always)]
    fn scale_of<S: Simd>(_: impl Run<S, Of<i64>>) {}
}
