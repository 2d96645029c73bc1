//! Complex numbers for rules that give complex numbers, and so can have them in any order.

use crate::lanes::Lanes;
use axiswise_dtype::{Complex, DType};
use axiswise_simd::Simd;
use std::marker::PhantomData;
#[cfg(target_arch = "x86_64")]
use std::{arch::x86_64::*, mem::transmute_copy};

/// With AVX2, this spares moving the parts between the halves of each register.
pub struct Unordered<T>(PhantomData<T>);

macro_rules! unordered {
    ($($part:ty: $real:expr, $imaginary:expr, $low:ident, $high:ident;)*) => {$(
        impl Lanes for Unordered<$part> {
            const DTYPE: DType = Complex::<$part>::DTYPE;
            const COUNT: usize = Complex::<$part>::COUNT;
            type Packed<S: Simd> = <Complex<$part> as Lanes>::Packed<S>;
            type Value<S: Simd> = <Complex<$part> as Lanes>::Value<S>;

            #[inline(always)]
            fn decode<S: Simd>(simd: S, packed: Self::Packed<S>, part: usize) -> Self::Value<S> {
                #[cfg(target_arch = "x86_64")]
                if const { axiswise_simd::register_bytes::<S>() == 32 } {
                    // SAFETY: the level has the instructions, and the sizes match.
                    return unsafe {
                        let [a, b, c, d] = transmute_copy(&packed);
                        let re = transmute_copy(&[$real(a, b), $real(c, d)]);
                        (re, transmute_copy(&[$imaginary(a, b), $imaginary(c, d)]))
                    };
                }
                Complex::<$part>::decode(simd, packed, part)
            }

            #[inline(always)]
            fn encode<S: Simd>(simd: S, value: impl Fn(usize) -> Self::Value<S>) -> Self::Packed<S> {
                #[cfg(target_arch = "x86_64")]
                if const { axiswise_simd::register_bytes::<S>() == 32 } {
                    let (re, im) = value(0);
                    // SAFETY: the level has the instructions, and the sizes match.
                    return unsafe {
                        let ([a, c], [b, d]) = (transmute_copy(&re), transmute_copy(&im));
                        transmute_copy(&[$low(a, b), $high(a, b), $low(c, d), $high(c, d)])
                    };
                }
                Complex::<$part>::encode(simd, value)
            }
        }
    )*};
}

unordered! {
    f32: _mm256_shuffle_ps::<0x88>, _mm256_shuffle_ps::<0xDD>, _mm256_unpacklo_ps, _mm256_unpackhi_ps;
    f64: _mm256_unpacklo_pd, _mm256_unpackhi_pd, _mm256_unpacklo_pd, _mm256_unpackhi_pd;
}
