//! The type of a lane.

use axiswise_simd::SimdFloatElement;

/// `f32` or `f64`.
pub trait ScalarReal: SimdFloatElement + 'static {
    /// Converts exactly.
    fn to_f64(self) -> f64;

    /// Rounds to nearest even.
    fn from_f64(value: f64) -> Self;
}

impl ScalarReal for f32 {
    #[inline(always)]
    fn to_f64(self) -> f64 {
        self.into()
    }

    #[inline(always)]
    fn from_f64(value: f64) -> f32 {
        value as f32
    }
}

impl ScalarReal for f64 {
    #[inline(always)]
    fn to_f64(self) -> f64 {
        self
    }

    #[inline(always)]
    fn from_f64(value: f64) -> f64 {
        value
    }
}
