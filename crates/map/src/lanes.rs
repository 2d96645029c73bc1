//! How a block of each dtype lies in memory, and the vectors that it computes as.

use axiswise_dtype::{Complex, DType, Element, bf16, f16};
use axiswise_simd::{prelude::*, *};
use axiswise_span::{Block, EightBytes, Pair, Unused};
use std::marker::PhantomData;

pub trait Lanes {
    const DTYPE: DType;
    const COUNT: usize;
    type Packed<S: Simd>: Block<S>;
    type Value<S: Simd>;

    fn decode<S: Simd>(simd: S, packed: Self::Packed<S>) -> Self::Value<S>;
    fn encode<S: Simd>(simd: S, value: Self::Value<S>) -> Self::Packed<S>;
}

/// `bool`s, as the mask that goes with the lanes of `T`.
pub struct Truth<T>(PhantomData<T>);

/// Complex numbers as they lie in memory, for rules that treat both parts alike.
pub struct Interleaved<T>(PhantomData<T>);

macro_rules! lanes {
    (
        $type:ty: $dtype:expr, $count:expr, $packed:ty => $value:ty,
        |$simd:tt, $x:tt| $decode:expr, $encode:expr
    ) => {
        impl Lanes for $type {
            const DTYPE: DType = $dtype;
            const COUNT: usize = $count;
            type Packed<S: Simd> = $packed;
            type Value<S: Simd> = $value;

            #[inline(always)]
            fn decode<S: Simd>($simd: S, $x: $packed) -> $value {
                $decode
            }

            #[inline(always)]
            fn encode<S: Simd>($simd: S, $x: $value) -> $packed {
                $encode
            }
        }
    };
}

macro_rules! native {
    ($($type:ty: $vector:ident),*) => {$(
        lanes!($type: <$type as Element>::DTYPE, VECTOR_BYTES / size_of::<$type>(),
            $vector<S> => $vector<S>, |_, x| x, x);
    )*};
}

macro_rules! narrow {
    ($($type:ty),*) => {$(
        lanes!($type: <$type as Element>::DTYPE, 16, <$type as F32Lanes>::Packed<S> => f32x16<S>,
            |_, x| <$type>::unpack(x), <$type>::pack(x));
    )*};
}

macro_rules! complex {
    ($($part:ty: $vector:ident),*) => {$(
        lanes!(Complex<$part>: <Complex<$part> as Element>::DTYPE, <$part>::COUNT,
            Pair<$vector<S>> => ($vector<S>, $vector<S>), |_, z| z.0.deinterleave(z.1), {
                let (low, high) = z.0.interleave(z.1);
                Pair(low, high)
            });
        lanes!(Interleaved<$part>: <Complex<$part> as Element>::DTYPE, <$part>::COUNT / 2,
            $vector<S> => $vector<S>, |_, z| z, z);
    )*};
}

macro_rules! truth {
    (u8x64 as mask8x64: $($type:ty),*) => {$(
        lanes!(Truth<$type>: DType::Bool, 64, u8x64<S> => mask8x64<S>,
            |_simd, x| x.simd_ne(0), ones_where(_simd, x));
    )*};
    ($bytes:ident as $mask:ident: $($type:ty),*) => {$(
        lanes!(Truth<$type>: DType::Bool, <$type>::COUNT, $bytes<S> => $mask<S>,
            |simd, x| same_lanes(simd, x.simd_ne(0)), ones_where(simd, same_lanes(simd, x)));
    )*};
    ($($type:ty),*) => {$(
        lanes!(Truth<$type>: DType::Bool, 8, EightBytes => mask64x8<S>,
            |simd, x| same_lanes(simd, x.vector(simd).simd_ne(0)),
            EightBytes::of(ones_where::<S, u8x16<S>>(simd, same_lanes(simd, x))));
    )*};
}

lanes!((): DType::Bool, 0, Unused => Unused, |_, x| x, x);
lanes!(bool: DType::Bool, 64, u8x64<S> => u8x64<S>, |_, x| x.min(1), x);
native!(u8: u8x64, u16: u16x32, u32: u32x16, u64: u64x8, f32: f32x16);
native!(i8: i8x64, i16: i16x32, i32: i32x16, i64: i64x8, f64: f64x8);
narrow!(F8E4M3, F8E5M2, f16, bf16);
complex!(f32: f32x16, f64: f64x8);
truth!(u8x64 as mask8x64: bool, u8, i8);
truth!(u8x32 as mask16x32: u16, i16);
truth!(u8x16 as mask32x16: u32, i32, f32, f16, bf16, Complex<f32>);
truth!(u64, i64, f64, Complex<f64>);

#[inline(always)]
fn same_lanes<S: Simd, To: SimdMask<S>>(simd: S, mask: impl SimdMask<S>) -> To {
    To::from_bitmask(simd, mask.to_bitmask())
}

/// 1 where `mask` is set, and 0 elsewhere.
#[inline(always)]
pub fn ones_where<S: Simd, V: SimdBase<S>>(simd: S, mask: V::Mask) -> V {
    mask.select(V::splat(simd, true.into()), V::splat(simd, false.into()))
}
