//! Running maxima and minima of every real dtype, as the greatest of integer keys.

use crate::running::Monoid;
use axiswise_dtype::DType;
use axiswise_lane::Settings;
use axiswise_reduce::bits::{Bits, every_lane};
use axiswise_reduce::loops::{Of, pattern};
use axiswise_simd::*;
use std::marker::PhantomData;

pub struct Greatest<T>(PhantomData<T>);

/// The bits to flip in every element, those to flip in a negative one, and what to add then.
///
/// That orders floats with −0 below +0, and wraps the negative NaNs round to join the others at
/// the top, so that the lowest key is the identity.
#[inline]
pub fn key(dtype: DType, least: bool) -> [u64; 3] {
    let bits = Bits::of(dtype);
    let key = match dtype.is_float() {
        true => [
            if least { bits.sign } else { 0 },
            bits.magnitude,
            bits.infinity.wrapping_sub(bits.magnitude) & bits.all,
        ],
        false => [bits.integer_flip(least), 0, 0],
    };
    key.map(|lane| lane * every_lane(dtype.size()))
}

macro_rules! greatest {
    ($($lane:ident $vector:ident)*) => {$(
        impl Monoid for Greatest<$lane> {
            type Lanes = Of<$lane>;

            #[inline(always)]
            fn neutral<S: Simd>(simd: S) -> $vector<S> {
                $vector::splat(simd, $lane::MIN)
            }

            #[inline(always)]
            fn combine<S: Simd>(a: $vector<S>, b: $vector<S>) -> $vector<S> {
                a.max(b)
            }

            #[inline(always)]
            fn absorbs<S: Simd>(running: $vector<S>, terms: $vector<S>) -> bool {
                !terms.simd_gt(running).any_true()
            }

            #[inline(always)]
            fn encode<S: Simd>(x: $vector<S>, settings: &Settings) -> $vector<S> {
                let [flip, magnitude, offset] = patterns::<S, $vector<S>>(x.simd, settings);
                let x = x ^ flip;
                x.simd_lt(0).select(x ^ magnitude, x) + offset
            }

            #[inline(always)]
            fn decode<S: Simd>(key: $vector<S>, settings: &Settings) -> $vector<S> {
                let [flip, magnitude, offset] = patterns::<S, $vector<S>>(key.simd, settings);
                let x = key - offset;
                x.simd_lt(0).select(x ^ magnitude, x) ^ flip
            }
        }
    )*};
}

greatest!(i8 i8x64 i16 i16x32 i32 i32x16 i64 i64x8);

#[inline(always)]
fn patterns<S: Simd, V: SimdBase<S, ByteVector = u8x64<S>>>(simd: S, of: &Settings) -> [V; 3] {
    [pattern(simd, of.key[0]), pattern(simd, of.key[1]), pattern(simd, of.key[2])]
}
