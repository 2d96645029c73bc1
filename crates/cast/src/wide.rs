//! Sixteen numbers in 32- or 64-bit lanes, and the conversions among those.

use axiswise_simd::{prelude::*, *};
use axiswise_span::{Flags, Pair};
#[cfg(target_arch = "x86_64")]
use std::{arch::x86_64::*, mem::transmute_copy};

/// What a source widens to exactly, and every target is made from.
pub trait Wide<S: Simd>: Copy {
    /// Rounds to nearest even.
    fn to_f64(self) -> Pair<f64x8<S>>;

    /// The value, or one close enough to round to the same `f32` and narrow floats.
    #[inline(always)]
    fn to_odd_f64(self) -> Pair<f64x8<S>> {
        self.to_f64()
    }

    /// Rounds to nearest even.
    #[inline(always)]
    fn to_f32(self) -> f32x16<S> {
        let Pair(low, high) = self.to_odd_f64();
        low.narrow(high)
    }

    /// The 32 bits of an integer. Floats saturate, and integers wrap.
    fn to_int32<const SIGNED: bool>(self) -> u32x16<S>;

    /// The 64 bits of an integer. Floats saturate, and integers wrap.
    fn to_int64<const SIGNED: bool>(self) -> Pair<u64x8<S>>;

    /// An integer whose low bits are the result. Floats saturate at `min` and `max`.
    #[inline(always)]
    fn to_small_int(self, _min: i32, _max: i32) -> u32x16<S> {
        self.to_int32::<true>()
    }

    /// 0 for each lane that equals zero, and 1 for the others.
    fn to_bools(self, simd: S) -> u8x16<S>;
}

macro_rules! int32 {
    ($($vector:ident),*) => {$(
        impl<S: Simd> Wide<S> for $vector<S> {
            #[inline(always)]
            fn to_f64(self) -> Pair<f64x8<S>> {
                let (low, high) = self.widen();
                Pair(low.to_float(), high.to_float())
            }

            #[inline(always)]
            fn to_f32(self) -> f32x16<S> {
                self.to_float()
            }

            #[inline(always)]
            fn to_int32<const SIGNED: bool>(self) -> u32x16<S> {
                self.bitcast()
            }

            #[inline(always)]
            fn to_int64<const SIGNED: bool>(self) -> Pair<u64x8<S>> {
                let (low, high) = self.widen();
                Pair(low.bitcast(), high.bitcast())
            }

            #[inline(always)]
            fn to_bools(self, simd: S) -> u8x16<S> {
                (!self.simd_eq(0)).to_bools(simd)
            }
        }
    )*};
}

int32!(i32x16, u32x16);

macro_rules! int64 {
    ($($vector:ident: $to_single:ident, $offset:expr, $bits:literal;)*) => {$(
        impl<S: Simd> Wide<S> for Pair<$vector<S>> {
            #[inline(always)]
            fn to_f32(self) -> f32x16<S> {
                #[cfg(target_arch = "x86_64")]
                if const { register_bytes::<S>() == 64 } {
                    // SAFETY: the level has the instruction, and the sizes match.
                    return unsafe {
                        let [low, high] = transmute_copy(&self);
                        transmute_copy(&[$to_single(low), $to_single(high)])
                    };
                }
                // Without 64-bit conversions, the usual small values are far quicker as `i32`s.
                let Pair(low, high) = self.to_int64::<true>();
                if (((low + $offset) | (high + $offset)) >> $bits).simd_eq(0).all_true() {
                    return self.to_int32::<true>().cast_signed().to_float();
                }
                self.to_odd_f64().to_f32()
            }

            #[inline(always)]
            fn to_f64(self) -> Pair<f64x8<S>> {
                Pair(self.0.to_float(), self.1.to_float())
            }

            #[inline(always)]
            fn to_odd_f64(self) -> Pair<f64x8<S>> {
                Pair(fit_in_f64(self.0), fit_in_f64(self.1)).to_f64()
            }

            #[inline(always)]
            fn to_int32<const SIGNED: bool>(self) -> u32x16<S> {
                self.0.narrow(self.1).bitcast()
            }

            #[inline(always)]
            fn to_int64<const SIGNED: bool>(self) -> Pair<u64x8<S>> {
                Pair(self.0.bitcast(), self.1.bitcast())
            }

            #[inline(always)]
            fn to_bools(self, simd: S) -> u8x16<S> {
                sixteen_bools(simd, !self.0.simd_eq(0), !self.1.simd_eq(0))
            }
        }
    )*};
}

// With the offset added, a value that fits an `i32` has at most so many bits.
int64! {
    i64x8: _mm512_cvtepi64_ps, 1 << 31, 32;
    u64x8: _mm512_cvtepu64_ps, 0, 31;
}

#[inline(always)]
fn sixteen_bools<S: Simd>(simd: S, low: mask64x8<S>, high: mask64x8<S>) -> u8x16<S> {
    let low: u64x2<S> = low.to_bools(simd).vector(simd).bitcast();
    low.zip_low(high.to_bools(simd).vector(simd).bitcast::<u64x2<S>>()).bitcast()
}

/// Rounds integers of more than 53 bits to an odd multiple of 2¹¹, which `f64` holds exactly.
#[inline(always)]
fn fit_in_f64<S: Simd, V>(values: V) -> V
where
    V: SimdInt<S, ByteVector = u8x64<S>>,
{
    let bits: u64x8<S> = values.bitcast();
    let rounded = (bits | ((bits & 0x7FF) + 0x7FF)) & !0x7FF;
    let fits = (values.abs().bitcast::<u64x8<S>>() >> 53).simd_eq(0);
    fits.select(bits, rounded).bitcast()
}

impl<S: Simd> Wide<S> for f32x16<S> {
    #[inline(always)]
    fn to_f64(self) -> Pair<f64x8<S>> {
        let (low, high) = self.widen();
        Pair(low, high)
    }

    #[inline(always)]
    fn to_f32(self) -> f32x16<S> {
        self
    }

    #[inline(always)]
    fn to_int32<const SIGNED: bool>(self) -> u32x16<S> {
        if SIGNED { self.to_int_precise::<i32x16<S>>().bitcast() } else { self.to_int_precise() }
    }

    #[inline(always)]
    fn to_int64<const SIGNED: bool>(self) -> Pair<u64x8<S>> {
        self.to_f64().to_int64::<SIGNED>()
    }

    #[inline(always)]
    fn to_small_int(self, min: i32, max: i32) -> u32x16<S> {
        clamp_or_zero(self, min as f32, max as f32).to_int::<i32x16<S>>().bitcast()
    }

    #[inline(always)]
    fn to_bools(self, simd: S) -> u8x16<S> {
        (!self.simd_eq(0.0)).to_bools(simd)
    }
}

impl<S: Simd> Wide<S> for Pair<f64x8<S>> {
    #[inline(always)]
    fn to_f64(self) -> Self {
        self
    }

    #[inline(always)]
    fn to_int32<const SIGNED: bool>(self) -> u32x16<S> {
        let (min, max) =
            if SIGNED { (i32::MIN.into(), i32::MAX.into()) } else { (0.0, u32::MAX.into()) };
        whole_part(self.0, min, max).narrow(whole_part(self.1, min, max))
    }

    #[inline(always)]
    fn to_int64<const SIGNED: bool>(self) -> Pair<u64x8<S>> {
        if SIGNED {
            Pair::<i64x8<S>>(self.0.to_int_precise(), self.1.to_int_precise()).to_int64::<true>()
        } else {
            Pair(self.0.to_int_precise(), self.1.to_int_precise())
        }
    }

    #[inline(always)]
    fn to_small_int(self, min: i32, max: i32) -> u32x16<S> {
        let (min, max) = (min.into(), max.into());
        whole_part(self.0, min, max).narrow(whole_part(self.1, min, max))
    }

    #[inline(always)]
    fn to_bools(self, simd: S) -> u8x16<S> {
        sixteen_bools(simd, !self.0.simd_eq(0.0), !self.1.simd_eq(0.0))
    }
}

#[inline(always)]
fn clamp_or_zero<S: Simd, V: SimdFloat<S>>(values: V, min: V::Element, max: V::Element) -> V {
    let zero = V::splat(values.token(), V::Element::default());
    values.is_nan().select(zero, values).max(min).min(max)
}

/// Leaves the clamped, truncated value in the low 32 bits, without AVX-512's 64-bit conversions.
#[inline(always)]
fn whole_part<S: Simd>(values: f64x8<S>, min: f64, max: f64) -> u64x8<S> {
    const UNIT_ULP: f64 = (3u64 << 51) as f64;
    (clamp_or_zero(values, min, max).trunc() + UNIT_ULP).to_bits()
}
