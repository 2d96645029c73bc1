//! Comparisons of narrow floats by their bits, which fill a vector where `f32`s would not.

use axiswise_simd::{prelude::*, *};
use std::marker::PhantomData;

/// The narrow float `T`, for rules that compute on its [`Code`].
pub struct Coded<T>(PhantomData<T>);

/// A sign and a magnitude in each signed lane.
#[derive(Clone, Copy)]
pub struct Code<V> {
    pub bits: V,
    /// The greatest magnitude that is not NaN.
    pub greatest: V,
}

macro_rules! codes {
    ($($vector:ident: $lane:ty, $mask:ident;)*) => {$(
        impl<S: Simd> Code<$vector<S>> {
            #[inline(always)]
            pub fn simd_eq(self, other: Self) -> $mask<S> {
                self.is_ordered(other) & self.rank().simd_eq(other.rank())
            }

            #[inline(always)]
            pub fn simd_lt(self, other: Self) -> $mask<S> {
                self.is_ordered(other) & self.rank().simd_lt(other.rank())
            }

            #[inline(always)]
            pub fn simd_le(self, other: Self) -> $mask<S> {
                self.is_ordered(other) & self.rank().simd_le(other.rank())
            }

            #[inline(always)]
            pub fn maximum(self, other: Self) -> Self {
                self.choose(other, self.bits.max(other.bits), self.bits.min(other.bits))
            }

            #[inline(always)]
            pub fn minimum(self, other: Self) -> Self {
                self.choose(other, self.bits.min(other.bits), self.bits.max(other.bits))
            }

            /// What depends on the bounds alone is kept apart, for loops to hoist.
            #[inline(always)]
            pub fn clip(self, low: Self, high: Self) -> Self {
                let key = Self::key(self.bits).max(Self::key(low.bits)).min(Self::key(high.bits));
                let greatest = low.is_ordered(high).select(self.greatest, self.greatest | -1);
                let is_nan = (self.bits & <$lane>::MAX).simd_gt(greatest);
                Code { bits: Self::key(key) | (is_nan.to_vector() & <$lane>::MAX), ..self }
            }

            /// From a code to an integer that orders as its value does, with +0 above −0, and back.
            #[inline(always)]
            fn key(bits: $vector<S>) -> $vector<S> {
                bits ^ (bits.simd_lt(0).to_vector() & <$lane>::MAX)
            }

            /// The other's lanes in place of any NaN.
            #[inline(always)]
            pub fn or(self, other: Self) -> Self {
                Code { bits: self.is_ordered(self).select(self.bits, other.bits), ..self }
            }

            /// Codes order as integers do, unless both are negative.
            #[inline(always)]
            fn choose(
                self,
                other: Self,
                usual: $vector<S>,
                opposite: $vector<S>,
            ) -> Self {
                let chosen = (self.bits & other.bits).simd_lt(0).select(opposite, usual);
                Code { bits: self.is_ordered(other).select(chosen, self.greatest | <$lane>::MAX), ..self }
            }

            /// An integer that orders as the value does, with one rank for both zeros.
            #[inline(always)]
            fn rank(self) -> $vector<S> {
                self.bits.simd_lt(0).select(<$lane>::MIN - self.bits, self.bits)
            }

            /// Whether neither is NaN.
            #[inline(always)]
            fn is_ordered(self, other: Self) -> $mask<S> {
                (self.bits & <$lane>::MAX).max(other.bits & <$lane>::MAX).simd_le(self.greatest)
            }
        }
    )*};
}

codes! {
    i8x64: i8, mask8x64;
    i16x32: i16, mask16x32;
}
