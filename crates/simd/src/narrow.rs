//! The floats narrower than `f32`, and their conversions in registers.

#[cfg(target_arch = "x86_64")]
use crate::register_bytes;
use crate::{Extend, isa::baseline};
use bytemuck::{Pod, Zeroable};
use fearless_simd::{prelude::*, *};
use half::{bf16, f16};
#[cfg(target_arch = "x86_64")]
use std::{arch::x86_64::*, mem::transmute_copy};
use std::{cmp::Ordering, fmt};

/// A float that computes as `f32`, sixteen at a time.
pub trait F32Lanes: Pod {
    /// Sixteen values as they lie in memory.
    type Packed<S: Simd>: SimdBase<S>;
    /// The largest finite value.
    const LARGEST: f32;

    /// Converts exactly.
    fn unpack<S: Simd>(packed: Self::Packed<S>) -> f32x16<S>;

    /// Rounds to nearest even. Overflow gives infinity, or NaN in a format without one.
    fn pack<S: Simd>(values: f32x16<S>) -> Self::Packed<S>;
}

/// Narrows to `f32` so that a second rounding, to a narrow float, is as good as the only one.
#[inline(always)]
pub fn round_to_odd<S: Simd>(values: f64x8<S>) -> f32x8<S> {
    // Thirteen significant bits are two more than any narrow float has, and so few that `f32`
    // holds them exactly wherever the narrow result is not zero.
    const DROPPED: u64 = (1 << 40) - 1;
    let bits = values.to_bits();
    f32x8::shorten(f64x8::from_bits((bits | ((bits & DROPPED) + DROPPED)) & !DROPPED))
}

/// The bit layout of a float with fewer exponent bits than `f32`.
#[derive(Clone, Copy)]
struct Format {
    width: u32,
    fraction: u32,
    /// The first code past the finite values: infinity, or NaN where there is none.
    overflow: i32,
    nan: i32,
}

const HALF: Format = Format { width: 16, fraction: 10, overflow: 0x7C00, nan: 0x7E00 };
const E4M3: Format = Format { width: 8, fraction: 3, overflow: 0x7F, nan: 0x7F };
const E5M2: Format = Format { width: 8, fraction: 2, overflow: 0x7C, nan: 0x7E };

impl Format {
    /// What to add to a code, once shifted to `f32`'s fields, to correct its exponent.
    const fn rebias(self) -> i32 {
        (128 - (1 << (self.width - self.fraction - 2))) << 23
    }

    /// The bits of the `f32` that equals the smallest normal value.
    const fn smallest_normal(self) -> i32 {
        self.rebias() + (1 << 23)
    }

    #[inline(always)]
    fn encode<S: Simd>(self, values: f32x16<S>) -> u16x16<S> {
        let dropped = 23 - self.fraction;
        // Infinity and NaN are beyond this too.
        let magnitude =
            values.abs().bitcast::<i32x16<S>>().min((self.overflow << dropped) + self.rebias());
        let power = magnitude.max(self.smallest_normal()) & 0x7F80_0000;
        // Adding a float whose ulp is the result's makes the adder do the rounding, and leaves the
        // significand in the low bits. Those of the float itself correct the exponent.
        let correction = -(self.smallest_normal() >> dropped) & ((1 << self.width) - 1);
        let magic = power + (((dropped as i32) << 23) + correction);
        let sum = magnitude.bitcast::<f32x16<S>>() + magic.bitcast::<f32x16<S>>();
        let mut code = sum.bitcast::<i32x16<S>>() + (power >> dropped);
        if self.nan != self.overflow {
            code = values.is_nan().select(i32x16::splat(values.simd, self.nan), code);
        }
        let sign = (values.to_bits() >> (32 - self.width)) & (1 << (self.width - 1));
        u16x16::shorten(code.cast_unsigned() | sign)
    }
}

impl F32Lanes for f32 {
    type Packed<S: Simd> = f32x16<S>;
    const LARGEST: f32 = f32::MAX;

    #[inline(always)]
    fn unpack<S: Simd>(packed: f32x16<S>) -> f32x16<S> {
        packed
    }

    #[inline(always)]
    fn pack<S: Simd>(values: f32x16<S>) -> f32x16<S> {
        values
    }
}

impl F32Lanes for bf16 {
    type Packed<S: Simd> = u16x16<S>;
    const LARGEST: f32 = bf16::MAX.to_f32_const();

    #[inline(always)]
    fn unpack<S: Simd>(packed: u16x16<S>) -> f32x16<S> {
        (packed.extend() << 16).bitcast()
    }

    // AVX-512's own instruction flushes subnormals, so it is of no use here.
    #[inline(always)]
    fn pack<S: Simd>(values: f32x16<S>) -> u16x16<S> {
        let bits = values.to_bits();
        let rounded = bits + ((bits >> 16) & 1) + 0x7FFF;
        u16x16::shorten(values.is_nan().select(bits | 0x0040_0000, rounded) >> 16)
    }
}

impl F32Lanes for f16 {
    type Packed<S: Simd> = u16x16<S>;
    const LARGEST: f32 = 65504.0;

    #[inline(always)]
    fn unpack<S: Simd>(packed: u16x16<S>) -> f32x16<S> {
        #[cfg(target_arch = "x86_64")]
        // SAFETY: each level has its instruction, and the sizes match.
        unsafe {
            if const { register_bytes::<S>() == 64 } {
                return transmute_copy(&_mm512_cvtph_ps(transmute_copy(&packed)));
            } else if const { register_bytes::<S>() >= 32 } {
                let [low, high]: [__m128i; 2] = transmute_copy(&packed);
                return transmute_copy(&[_mm256_cvtph_ps(low), _mm256_cvtph_ps(high)]);
            }
        }
        let codes = packed.extend().cast_signed();
        let magnitude = codes & 0x7FFF;
        let normal = (magnitude << 13) + HALF.rebias();
        let subnormal = (magnitude.to_float::<f32x16<S>>() * (1.0 / 16_777_216.0)).bitcast();
        let finite = magnitude.simd_lt(0x400).select(subnormal, normal);
        let bits = magnitude.simd_lt(HALF.overflow).select(finite, normal + HALF.rebias());
        (bits | ((codes >> 15) << 31)).bitcast()
    }

    #[inline(always)]
    fn pack<S: Simd>(values: f32x16<S>) -> u16x16<S> {
        #[cfg(target_arch = "x86_64")]
        // SAFETY: each level has its instruction, and the sizes match.
        unsafe {
            const NEAREST: i32 = _MM_FROUND_TO_NEAREST_INT;
            if const { register_bytes::<S>() == 64 } {
                let packed = _mm512_cvtps_ph::<NEAREST>(transmute_copy(&values));
                return transmute_copy(&in_ymm(packed));
            } else if const { register_bytes::<S>() >= 32 } {
                let [low, high]: [__m256; 2] = transmute_copy(&values);
                let [low, high] =
                    [_mm256_cvtps_ph::<NEAREST>(low), _mm256_cvtps_ph::<NEAREST>(high)];
                return transmute_copy(&[in_xmm(low), in_xmm(high)]);
            }
        }
        HALF.encode(values)
    }
}

/// These keep the compiler from converting straight to memory, which takes AMD's cores twice as long.
macro_rules! in_registers {
    ($($name:ident: $vector:ty, $class:ident;)*) => {$(
        #[cfg(target_arch = "x86_64")]
        #[target_feature(enable = "avx")]
        #[inline]
        fn $name(mut halves: $vector) -> $vector {
            // SAFETY: there is no instruction.
            unsafe { std::arch::asm!("/* {} */", inout($class) halves, options(pure, nomem, nostack)) };
            halves
        }
    )*};
}

in_registers! {
    in_xmm: __m128i, xmm_reg;
    in_ymm: __m256i, ymm_reg;
}

impl F32Lanes for F8E4M3 {
    type Packed<S: Simd> = u8x16<S>;
    const LARGEST: f32 = 448.0;

    // Shifted into a half's fields, a code reads as its value over 256, subnormals included.
    #[inline(always)]
    fn unpack<S: Simd>(packed: u8x16<S>) -> f32x16<S> {
        let half = (packed.cast_signed().extend() << 7).cast_unsigned() & 0xBF80;
        // Only NaN's code carries into the top exponent bit, which makes the half a NaN too.
        f16::unpack(half | ((half + 0x80) & 0x4000)) * 256.0
    }

    #[inline(always)]
    fn pack<S: Simd>(values: f32x16<S>) -> u8x16<S> {
        u8x16::shorten(E4M3.encode(values))
    }
}

impl F32Lanes for F8E5M2 {
    type Packed<S: Simd> = u8x16<S>;
    const LARGEST: f32 = 57344.0;

    #[inline(always)]
    fn unpack<S: Simd>(packed: u8x16<S>) -> f32x16<S> {
        f16::unpack(packed.extend() << 8)
    }

    #[inline(always)]
    fn pack<S: Simd>(values: f32x16<S>) -> u8x16<S> {
        u8x16::shorten(E5M2.encode(values))
    }
}

macro_rules! fp8 {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Default, Pod, Zeroable)]
        #[repr(transparent)]
        pub struct $name(u8);

        impl $name {
            /// The value that these bits encode.
            pub const fn from_bits(bits: u8) -> Self {
                $name(bits)
            }

            /// The value's encoding.
            pub const fn to_bits(self) -> u8 {
                self.0
            }

            /// Rounds to nearest even.
            pub fn from_f32(value: f32) -> Self {
                $name(Self::pack(f32x16::splat(baseline(), value))[0])
            }

            /// Rounds to nearest even, once.
            pub fn from_f64(value: f64) -> Self {
                Self::from_f32(round_to_odd(f64x8::splat(baseline(), value))[0])
            }

            /// Converts exactly.
            pub fn to_f32(self) -> f32 {
                Self::unpack(u8x16::splat(baseline(), self.0))[0]
            }
        }

        impl PartialEq for $name {
            fn eq(&self, other: &Self) -> bool {
                self.to_f32() == other.to_f32()
            }
        }

        impl PartialOrd for $name {
            fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
                self.to_f32().partial_cmp(&other.to_f32())
            }
        }

        impl fmt::Debug for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                fmt::Debug::fmt(&self.to_f32(), f)
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                fmt::Display::fmt(&self.to_f32(), f)
            }
        }
    };
}

fp8! {
    /// `float8_e4m3fn`: four exponent bits, no infinity, and a largest value of 448.
    F8E4M3
}

fp8! {
    /// `float8_e5m2`: five exponent bits, with infinities, and a largest value of 57344.
    F8E5M2
}
