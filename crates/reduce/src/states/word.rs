//! Integer lanes of 32 or 64 bits, which both end up in states of 64-bit lanes.

use crate::loops::{Lanes, Of, Vectors};
use axiswise_simd::*;

/// Integer lanes, with a vector type that generic code can compute on.
pub trait Integers: Vectors {
    fn ints<S: Simd>(values: Self::Of<S>) -> Self::Ints<S>;

    /// The first choice where `x` is negative, and the second elsewhere.
    fn by_sign<S: Simd>(x: Self::Ints<S>, choices: [Self::Ints<S>; 2]) -> Self::Ints<S>;
}

macro_rules! integers {
    ($($lane:ty: $blended:ident),*) => {$(
        impl Integers for Of<$lane> {
            #[inline(always)]
            fn ints<S: Simd>(values: <Self as Lanes>::Of<S>) -> Self::Ints<S> {
                values
            }

            #[inline(always)]
            fn by_sign<S: Simd>(x: Self::Ints<S>, [a, b]: [Self::Ints<S>; 2]) -> Self::Ints<S> {
                x.simd_lt(0).select(a.bitcast::<$blended<S>>(), b.bitcast()).bitcast()
            }
        }
    )*};
}

// AVX2 blends floats by their signs alone, but integers byte by byte.
integers!(i8: i8x64, i16: i16x32, i32: f32x16, i64: f64x8);

pub trait Word: Integers {
    /// The first eight lanes and the last eight.
    fn widen<S: Simd>(values: Self::Ints<S>) -> [i64x8<S>; 2];
}

impl Word for Of<i32> {
    #[inline(always)]
    fn widen<S: Simd>(values: i32x16<S>) -> [i64x8<S>; 2] {
        let (low, high) = values.split();
        [low.extend(), high.extend()]
    }
}

impl Word for Of<i64> {
    #[inline(always)]
    fn widen<S: Simd>(values: i64x8<S>) -> [i64x8<S>; 2] {
        [values; 2]
    }
}

/// The least value in every lane.
#[inline(always)]
pub fn lowest<S: Simd, V: SimdInt<S>>(simd: S) -> V {
    !V::splat(simd, Default::default()) << (8 * size_of::<V::Element>() as u32 - 1)
}
