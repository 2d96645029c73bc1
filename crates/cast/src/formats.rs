//! How sixteen elements of each real dtype widen from memory, and narrow into it.

use crate::wide::Wide;
use axiswise_dtype::{bf16, f16};
use axiswise_simd::{prelude::*, *};
use axiswise_span::{Block, Pair};
use std::marker::PhantomData;

/// A dtype that casts read.
pub trait Source {
    /// Sixteen elements as they lie in memory.
    type Packed<S: Simd>: Block<S>;
    /// The lanes that hold them exactly.
    type Wide<S: Simd>: Wide<S>;

    /// Converts exactly.
    fn widen<S: Simd>(packed: Self::Packed<S>) -> Self::Wide<S>;
}

/// A dtype that casts write.
pub trait Target {
    /// Sixteen elements as they lie in memory.
    type Packed<S: Simd>: Block<S>;

    /// Converts as a cast does.
    fn narrow<S: Simd>(simd: S, wide: impl Wide<S>) -> Self::Packed<S>;
}

macro_rules! sources {
    ($($type:ty: |$value:ident: $packed:ty| -> $wide:ty $body:block)*) => {$(
        impl Source for $type {
            type Packed<S: Simd> = $packed;
            type Wide<S: Simd> = $wide;

            #[inline(always)]
            fn widen<S: Simd>($value: $packed) -> $wide $body
        }
    )*};
}

sources! {
    bool: |x: u8x16<S>| -> i32x16<S> { u8::widen(x.min(1)) }
    u8: |x: u8x16<S>| -> i32x16<S> { u16::widen(x.extend()) }
    i8: |x: i8x16<S>| -> i32x16<S> { x.extend().extend() }
    u16: |x: u16x16<S>| -> i32x16<S> { x.extend().bitcast() }
    i16: |x: i16x16<S>| -> i32x16<S> { x.extend() }
    u32: |x: u32x16<S>| -> u32x16<S> { x }
    i32: |x: i32x16<S>| -> i32x16<S> { x }
    u64: |x: Pair<u64x8<S>>| -> Pair<u64x8<S>> { x }
    i64: |x: Pair<i64x8<S>>| -> Pair<i64x8<S>> { x }
    F8E4M3: |x: u8x16<S>| -> f32x16<S> { Self::unpack(x) }
    F8E5M2: |x: u8x16<S>| -> f32x16<S> { Self::unpack(x) }
    f16: |x: u16x16<S>| -> f32x16<S> { Self::unpack(x) }
    bf16: |x: u16x16<S>| -> f32x16<S> { Self::unpack(x) }
    f32: |x: f32x16<S>| -> f32x16<S> { x }
    f64: |x: Pair<f64x8<S>>| -> Pair<f64x8<S>> { x }
}

/// An `f32` that is on its way to a narrow float, and has not used up the one rounding.
pub struct OddF32;

/// The float `T`, with its largest finite value in place of anything beyond.
pub struct Saturated<T>(PhantomData<T>);

macro_rules! targets {
    ($($type:ty: |$simd:pat_param, $value:ident| -> $packed:ty $body:block)*) => {$(
        impl Target for $type {
            type Packed<S: Simd> = $packed;

            #[inline(always)]
            fn narrow<S: Simd>($simd: S, $value: impl Wide<S>) -> $packed $body
        }
    )*};
}

targets! {
    bool: |simd, x| -> u8x16<S> { x.to_bools(simd) }
    u8: |_, x| -> u8x16<S> { u8x16::shorten(u16x16::shorten(x.to_small_int(0, 255))) }
    i8: |_, x| -> u8x16<S> { u8x16::shorten(u16x16::shorten(x.to_small_int(-128, 127))) }
    u16: |_, x| -> u16x16<S> { u16x16::shorten(x.to_small_int(0, 65535)) }
    i16: |_, x| -> u16x16<S> { u16x16::shorten(x.to_small_int(-32768, 32767)) }
    u32: |_, x| -> u32x16<S> { x.to_int32::<false>() }
    i32: |_, x| -> u32x16<S> { x.to_int32::<true>() }
    u64: |_, x| -> Pair<u64x8<S>> { x.to_int64::<false>() }
    i64: |_, x| -> Pair<u64x8<S>> { x.to_int64::<true>() }
    F8E4M3: |_, x| -> u8x16<S> { Self::pack(x.to_f32()) }
    F8E5M2: |_, x| -> u8x16<S> { Self::pack(x.to_f32()) }
    f16: |_, x| -> u16x16<S> { Self::pack(x.to_f32()) }
    bf16: |_, x| -> u16x16<S> { Self::pack(x.to_f32()) }
    f32: |_, x| -> f32x16<S> { x.to_f32() }
    f64: |_, x| -> Pair<f64x8<S>> { x.to_f64() }
    OddF32: |_, x| -> f32x16<S> {
        let Pair(low, high) = x.to_odd_f64();
        round_to_odd(low).combine(round_to_odd(high))
    }
    Saturated<f64>: |_, x| -> Pair<f64x8<S>> {
        let Pair(low, high) = x.to_f64();
        Pair(saturate(low, f64::MAX), saturate(high, f64::MAX))
    }
}

macro_rules! saturated {
    ($($type:ty),*) => {
        targets! {$(
            Saturated<$type>: |_, x| -> <$type as F32Lanes>::Packed<S> {
                <$type>::pack(saturate(x.to_f32(), <$type>::LARGEST))
            }
        )*}
    };
}

saturated!(F8E4M3, F8E5M2, f16, bf16, f32);

#[inline(always)]
fn saturate<S: Simd, V: SimdFloat<S>>(values: V, largest: V::Element) -> V {
    let largest = V::splat(values.token(), largest);
    values.abs().simd_gt(largest).select(largest.copysign(values), values)
}
