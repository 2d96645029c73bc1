//! How a block of each dtype lies in memory, and the vectors that it computes as.

use crate::coded::{Code, Coded};
use crate::fp8::{Fp8, Paired};
use axiswise_dtype::{Complex, DType, Element, bf16, f16};
use axiswise_simd::{prelude::*, *};
use axiswise_span::{Block, Flags, Pair, Unused};
use std::marker::PhantomData;

pub trait Lanes {
    const DTYPE: DType;
    const COUNT: usize;
    type Packed<S: Simd>: Block<S>;
    type Value<S: Simd>;

    /// One of the parts that a block computes in. Most types have only part 0.
    fn decode<S: Simd>(simd: S, packed: Self::Packed<S>, part: usize) -> Self::Value<S>;
    /// A block from the `value` of each of its parts.
    fn encode<S: Simd>(simd: S, value: impl Fn(usize) -> Self::Value<S>) -> Self::Packed<S>;
}

/// `bool`s, as the mask that goes with the lanes of `T`.
pub struct Truth<T>(PhantomData<T>);

/// `f32`s, or complex numbers of them, that compute as `f64`s.
pub struct Widened<T>(PhantomData<T>);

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
            fn decode<S: Simd>($simd: S, $x: $packed, _: usize) -> $value {
                $decode
            }

            #[inline(always)]
            fn encode<S: Simd>($simd: S, value: impl Fn(usize) -> $value) -> $packed {
                let $x = value(0);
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

macro_rules! coded {
    ($($type:ty: $vector:ident, $greatest:literal;)*) => {$(
        lanes!(Coded<$type>: <$type as Element>::DTYPE, VECTOR_BYTES / size_of::<$type>(),
            $vector<S> => Code<$vector<S>>,
            |_simd, x| Code { bits: x, greatest: $vector::splat(_simd, $greatest) }, x.bits);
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
    ($mask:ident: $($type:ty),*) => {$(
        lanes!(Truth<$type>: DType::Bool, <$type>::COUNT, <$mask<S> as Flags<S>>::Bytes => $mask<S>,
            |simd, x| $mask::from_bools(simd, x), x.to_bools(simd));
    )*};
}

lanes!((): DType::Bool, 0, Unused => Unused, |_, x| x, x);
lanes!(bool: DType::Bool, 64, u8x64<S> => u8x64<S>, |_, x| x.min(1), x);
native!(u8: u8x64, u16: u16x32, u32: u32x16, u64: u64x8, f32: f32x16);
native!(i8: i8x64, i16: i16x32, i32: i32x16, i64: i64x8, f64: f64x8);
lanes!(Widened<f32>: DType::F32, 8, f32x8<S> => f64x8<S>, |_, x| x.extend(), f32x8::shorten(x));
lanes!(Widened<Complex<f32>>: DType::Complex64, 8, f32x16<S> => (f64x8<S>, f64x8<S>), |_, z| {
    let (low, high) = z.split();
    low.extend().deinterleave(high.extend())
}, {
    let (low, high) = z.0.interleave(z.1);
    f32x8::shorten(low).combine(f32x8::shorten(high))
});
narrow!(F8E4M3, F8E5M2, f16);
lanes!(Paired<F8E4M3>: DType::F8E4M3, 32, u8x32<S> => Fp8<S, true>, |_, x| Fp8(x), x.0);
lanes!(Paired<F8E5M2>: DType::F8E5M2, 32, u8x32<S> => Fp8<S, false>, |_, x| Fp8(x), x.0);
coded!(F8E4M3: i8x64, 0x7E; F8E5M2: i8x64, 0x7C; f16: i16x32, 0x7C00; bf16: i16x32, 0x7F80;);
complex!(f32: f32x16, f64: f64x8);
truth!(mask8x64: bool, u8, i8, Coded<F8E4M3>, Coded<F8E5M2>);
truth!(mask16x32: u16, i16, Coded<f16>, Coded<bf16>);
truth!(mask32x16: u32, i32, f32, Complex<f32>);
truth!(mask64x8: u64, i64, f64, Complex<f64>);

/// The parts are the even and the odd elements, which need no shuffle.
impl Lanes for bf16 {
    const DTYPE: DType = DType::BF16;
    const COUNT: usize = 32;
    type Packed<S: Simd> = u16x32<S>;
    type Value<S: Simd> = f32x16<S>;

    #[inline(always)]
    fn decode<S: Simd>(_: S, packed: u16x32<S>, part: usize) -> f32x16<S> {
        let pairs: u32x16<S> = packed.bitcast();
        f32x16::from_bits(if part == 0 { pairs << 16 } else { pairs & 0xFFFF_0000 })
    }

    /// A NaN needs no care: it is an operand's or the default one, so its low half is zero.
    #[inline(always)]
    fn encode<S: Simd>(_: S, value: impl Fn(usize) -> f32x16<S>) -> u16x32<S> {
        let (even, odd) = (value(0).to_bits(), value(1).to_bits());
        let kept: u16x32<S> = ((even >> 16) | (odd & 0xFFFF_0000)).bitcast();
        let dropped: u16x32<S> = ((even & 0xFFFF) | (odd << 16)).bitcast();
        // A tie beside an even number loses its top bit, which is what rounds up.
        kept + (dropped.saturating_sub(!kept & 1) >> 15)
    }
}

/// 1 where `mask` is set, and 0 elsewhere.
#[inline(always)]
pub fn ones_where<S: Simd, V: SimdBase<S>>(simd: S, mask: V::Mask) -> V {
    mask.select(V::splat(simd, true.into()), V::splat(simd, false.into()))
}
