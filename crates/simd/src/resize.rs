//! Changes of lane width that keep the lane count.

#[cfg(target_arch = "x86_64")]
use crate::register_bytes;
use fearless_simd::{prelude::*, *};
#[cfg(target_arch = "x86_64")]
use std::{arch::x86_64::*, mem::transmute_copy};

/// A vector whose lanes convert to and from lanes twice as wide.
pub trait Extend<S: Simd>: SimdBase<S> {
    /// The same number of lanes, twice as wide.
    type Wide: SimdBase<S>;

    /// Widens each lane, keeping its value.
    fn extend(self) -> Self::Wide;

    /// Narrows each lane: integers wrap, and floats round to nearest even.
    fn shorten(wide: Self::Wide) -> Self;
}

macro_rules! extend {
    ($($narrow:ident => $wide:ident $(, $extend:ident, $shorten:ident)?;)*) => {$(
        impl<S: Simd> Extend<S> for $narrow<S> {
            type Wide = $wide<S>;

            #[inline(always)]
            fn extend(self) -> $wide<S> {
                $(#[cfg(target_arch = "x86_64")]
                if const { register_bytes::<S>() == 64 } {
                    // SAFETY: the level has the instruction, and the sizes match.
                    return unsafe { transmute_copy(&$extend(transmute_copy(&self))) };
                })?
                let (low, high) = self.widen();
                low.combine(high)
            }

            #[inline(always)]
            fn shorten(wide: $wide<S>) -> Self {
                $(#[cfg(target_arch = "x86_64")]
                if const { register_bytes::<S>() == 64 } {
                    // SAFETY: the level has the instruction, and the sizes match.
                    return unsafe { transmute_copy(&$shorten(transmute_copy(&wide))) };
                })?
                let (low, high) = wide.split();
                low.narrow(high)
            }
        }
    )*};
}

extend! {
    u8x16 => u16x16, _mm256_cvtepu8_epi16, _mm256_cvtepi16_epi8;
    i8x16 => i16x16, _mm256_cvtepi8_epi16, _mm256_cvtepi16_epi8;
    u8x32 => u16x32, _mm512_cvtepu8_epi16, _mm512_cvtepi16_epi8;
    i8x32 => i16x32, _mm512_cvtepi8_epi16, _mm512_cvtepi16_epi8;
    u16x16 => u32x16, _mm512_cvtepu16_epi32, _mm512_cvtepi32_epi16;
    i16x16 => i32x16, _mm512_cvtepi16_epi32, _mm512_cvtepi32_epi16;
    u32x8 => u64x8, _mm512_cvtepu32_epi64, _mm512_cvtepi64_epi32;
    i32x8 => i64x8, _mm512_cvtepi32_epi64, _mm512_cvtepi64_epi32;
    f32x8 => f64x8, _mm512_cvtps_pd, _mm512_cvtpd_ps;
}
