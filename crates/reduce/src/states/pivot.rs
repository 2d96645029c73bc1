//! The point that deviations are taken from, for each kind of data.

use super::precision::{Double, Precision, Single, Whole};
use super::scale::Scale;
use crate::loops::Lanes;
use crate::reducer::Settings;
use axiswise_simd::*;

/// Data from which deviations can be taken with one rounding.
pub trait Pivoted: Precision {
    /// The lanes as a vector.
    type Point<S: Simd>: SimdBase<S, Mask = mask64x8<S>>;
    /// The share of the squares that the mean's distance from the pivot may make up.
    const OFF_CENTRE: f64;

    fn point<S: Simd>(x: <Self::Lanes as Lanes>::Of<S>, settings: &Settings) -> Self::Point<S>;
    fn live<S: Simd>(mask: <Self::Lanes as Lanes>::Mask<S>) -> mask64x8<S>;
    fn scaled<S: Simd>(x: Self::Point<S>, by: Self::Scale<S>) -> Self::Point<S>;
    fn minus<S: Simd>(x: Self::Point<S>, pivot: Self::Point<S>) -> f64x8<S>;
    fn moved<S: Simd>(x: Self::Point<S>, by: f64x8<S>) -> Self::Point<S>;
    fn deviation<S: Simd>(
        x: Self::Point<S>,
        scale: Self::Scale<S>,
        pivot: Self::Point<S>,
    ) -> f64x8<S>;
}

macro_rules! pivoted_floats {
    ($($precision:ident $off_centre:expr;)*) => {$(
        impl Pivoted for $precision {
            type Point<S: Simd> = f64x8<S>;
            const OFF_CENTRE: f64 = $off_centre;

            #[inline(always)]
            fn point<S: Simd>(x: f64x8<S>, _: &Settings) -> f64x8<S> {
                x
            }

            #[inline(always)]
            fn live<S: Simd>(mask: mask64x8<S>) -> mask64x8<S> {
                mask
            }

            #[inline(always)]
            fn scaled<S: Simd>(x: f64x8<S>, by: Self::Scale<S>) -> f64x8<S> {
                by.apply(x)
            }

            #[inline(always)]
            fn minus<S: Simd>(x: f64x8<S>, pivot: f64x8<S>) -> f64x8<S> {
                x - pivot
            }

            #[inline(always)]
            fn moved<S: Simd>(x: f64x8<S>, by: f64x8<S>) -> f64x8<S> {
                x + by
            }

            #[inline(always)]
            fn deviation<S: Simd>(x: f64x8<S>, scale: Self::Scale<S>, pivot: f64x8<S>) -> f64x8<S> {
                scale.deviation(x, pivot)
            }
        }
    )*};
}

pivoted_floats! {
    Single 63.0 / 64.0;
    Double 7.0 / 8.0;
}

impl Pivoted for Whole {
    type Point<S: Simd> = i64x8<S>;
    const OFF_CENTRE: f64 = Double::OFF_CENTRE;

    /// Unsigned data moves down by 2⁶³, which leaves its variance as it is.
    #[inline(always)]
    fn point<S: Simd>(x: i64x8<S>, settings: &Settings) -> i64x8<S> {
        x ^ settings.flip as i64
    }

    #[inline(always)]
    fn live<S: Simd>(mask: mask64x8<S>) -> mask64x8<S> {
        mask
    }

    #[inline(always)]
    fn scaled<S: Simd>(x: i64x8<S>, _: ()) -> i64x8<S> {
        x
    }

    #[inline(always)]
    fn minus<S: Simd>(x: i64x8<S>, pivot: i64x8<S>) -> f64x8<S> {
        let below = x.simd_lt(pivot);
        let distance: f64x8<S> = below.select(pivot - x, x - pivot).cast_unsigned().to_float();
        below.select(-distance, distance)
    }

    #[inline(always)]
    fn moved<S: Simd>(x: i64x8<S>, by: f64x8<S>) -> i64x8<S> {
        // A distance can be twice the largest integer.
        let half = (by * 0.5).trunc();
        let rest = (by - half).round_ties_even();
        x.saturating_add(half.to_int_precise::<i64x8<S>>())
            .saturating_add(rest.to_int_precise::<i64x8<S>>())
    }

    #[inline(always)]
    fn deviation<S: Simd>(x: i64x8<S>, _: (), pivot: i64x8<S>) -> f64x8<S> {
        Self::minus(x, pivot)
    }
}
