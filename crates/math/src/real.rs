//! The two vector types, and the steps whose instructions differ between instruction sets.
#![allow(unsafe_code)]

use crate::ScalarReal;
#[cfg(target_arch = "x86_64")]
use axiswise_simd::register_bytes;
use axiswise_simd::{SimdElement, f32x16, f64x8, is_baseline, prelude::*, u32x16};
#[cfg(target_arch = "x86_64")]
use std::arch::x86_64::*;
use std::mem::transmute_copy;

/// A 64-byte vector of `f32` or `f64`.
pub trait Real<S: Simd>: SimdFloat<S, Element: ScalarReal> {
    /// Whether the lanes are `f32`.
    const SINGLE: bool = Self::LEN == 16;
    /// The stored bits of a significand.
    const FRACTION_BITS: u32 = if Self::SINGLE { 23 } else { 52 };

    /// `value` in every lane, rounded to the lanes' width.
    #[inline(always)]
    fn constant(self, value: f64) -> Self {
        Self::splat(self.token(), ScalarReal::from_f64(value))
    }

    /// The one of two constants that is meant for the lanes' width, in every lane.
    #[inline(always)]
    fn by_width(self, single: f64, double: f64) -> Self {
        self.constant(if Self::SINGLE { single } else { double })
    }
}

impl<S: Simd> Real<S> for f32x16<S> {}
impl<S: Simd> Real<S> for f64x8<S> {}

/// Returns the one of two AVX-512 results that suits `V`, if the level has AVX-512.
macro_rules! return_on_avx512 {
    ($single:expr, $double:expr) => {
        #[cfg(target_arch = "x86_64")]
        if const { register_bytes::<S>() == 64 } {
            // SAFETY: the level has the instructions, and every operand is 64 bytes of plain data.
            return unsafe {
                if const { V::SINGLE } {
                    transmute_copy(&$single)
                } else {
                    transmute_copy(&$double)
                }
            };
        }
    };
}

/// The lesser of `x` and `limit`, or NaN where `x` is.
#[inline(always)]
pub fn at_most<S: Simd, V: Real<S>>(x: V, limit: V) -> V {
    // Given a NaN, x86 returns the second operand and Arm the NaN.
    if is_baseline(x.token()) { x.simd_gt(limit).select(limit, x) } else { limit.min(x) }
}

/// The greater of `x` and `limit`, or NaN where `x` is. Either zero may stand for the other.
#[inline(always)]
pub fn at_least<S: Simd, V: Real<S>>(x: V, limit: V) -> V {
    if is_baseline(x.token()) { x.simd_lt(limit).select(limit, x) } else { limit.max(x) }
}

/// Adding this rounds a small value to an integer, and leaves that in the sum's low bits.
#[inline(always)]
pub fn rounder<S: Simd, V: Real<S>>(like: V) -> V {
    like.constant((3u64 << (V::FRACTION_BITS - 1)) as f64)
}

/// `x`, negated in the lanes where `sign` has its sign bit set.
#[inline(always)]
pub fn flip_sign<S: Simd, V: Real<S>>(x: V, sign: V) -> V {
    V::from_bits(x.to_bits() ^ (sign.to_bits() & x.constant(-0.0).to_bits()))
}

/// 2ⁿ, for an integer `n` that makes it a normal number.
#[inline(always)]
pub fn power_of_two<S: Simd, V: Real<S>>(n: V) -> V {
    let biased = n + (rounder(n) + n.by_width(127.0, 1023.0));
    V::from_bits(biased.to_bits() << V::FRACTION_BITS)
}

/// `x` · 2ⁿ, rounded once, for an integer `n` such that 2^(n/2) and `x` times it are normal.
/// With AVX-512, any other `n` is rounded down.
#[inline(always)]
pub fn scale<S: Simd, V: Real<S>>(x: V, n: V) -> V {
    return_on_avx512!(
        _mm512_scalef_ps(transmute_copy(&x), transmute_copy(&n)),
        _mm512_scalef_pd(transmute_copy(&x), transmute_copy(&n))
    );
    scale_in_halves(x, n)
}

/// As [`scale`], for any `x`. It rounds twice if `x` · 2^(n/2) is subnormal, on every CPU alike.
#[inline(always)]
pub fn scale_in_halves<S: Simd, V: Real<S>>(x: V, n: V) -> V {
    let biased = (n + (rounder(n) + n.by_width(254.0, 2046.0))).to_bits();
    let half = biased >> 1;
    x * V::from_bits(half << V::FRACTION_BITS) * V::from_bits((biased - half) << V::FRACTION_BITS)
}

/// The greatest power of two that is at most |x|: 0 for a subnormal, and infinity for NaN.
#[inline(always)]
pub fn binade<S: Simd, V: Real<S>>(x: V) -> V {
    V::from_bits(x.to_bits() & x.constant(f64::INFINITY).to_bits())
}

/// `[m, e]` with `x` = m · 2ᵉ and m in [¾, 1½).
///
/// Zero gives `[1, -∞]`, infinity `[1, ∞]`, and NaN or a negative number two NaNs.
#[inline(always)]
pub fn decompose<S: Simd, V: Real<S>>(x: V) -> [V; 2] {
    #[cfg(target_arch = "x86_64")]
    const POSITIVE_OR_NAN: i32 = _MM_MANT_SIGN_ZERO | _MM_MANT_SIGN_NAN;
    return_on_avx512!(
        {
            let x = transmute_copy(&x);
            let m = _mm512_getmant_ps::<_MM_MANT_NORM_P75_1P5, POSITIVE_OR_NAN>(x);
            [m, _mm512_sub_ps(_mm512_getexp_ps(x), _mm512_getexp_ps(m))]
        },
        {
            let x = transmute_copy(&x);
            let m = _mm512_getmant_pd::<_MM_MANT_NORM_P75_1P5, POSITIVE_OR_NAN>(x);
            [m, _mm512_sub_pd(_mm512_getexp_pd(x), _mm512_getexp_pd(m))]
        }
    );
    let (zero, one, infinity) = (x.constant(0.0), x.constant(1.0), x.constant(f64::INFINITY));
    let least = x.by_width(f32::MIN_POSITIVE.into(), f64::MIN_POSITIVE);
    // Zero and subnormals wrap round to join infinity, NaN and the negative numbers.
    if (x.to_bits() - least.to_bits()).simd_lt(infinity.to_bits() - least.to_bits()).all_true() {
        return decompose_normal(x);
    }
    std::hint::cold_path();
    let normal = x.simd_ge(least);
    let [m, e] = decompose_normal(normal.select(x, x * x.constant((1u64 << 60) as f64)));
    let e = normal.select(e, e - x.constant(60.0));
    let ordinary = x.simd_gt(zero) & x.simd_lt(infinity);
    let special_m = x.simd_ge(zero).select(one, x.constant(f64::NAN));
    let special_e = x.simd_eq(zero).select(-infinity, infinity) * special_m;
    [ordinary.select(m, special_m), ordinary.select(e, special_e)]
}

#[inline(always)]
fn decompose_normal<S: Simd, V: Real<S>>(x: V) -> [V; 2] {
    let (one, least) = (x.constant(1.0).to_bits(), x.constant(0.75).to_bits());
    let moved = x.to_bits() + (one - least);
    let m = V::from_bits((moved & !x.constant(f64::INFINITY).to_bits()) + least);
    let biased = moved >> V::FRACTION_BITS;
    let e = V::from_bits(biased | rounder(x).to_bits()) - (rounder(x) + x.by_width(127.0, 1023.0));
    [m, e]
}

/// The entries of `table` at `indices` modulo `N`, which is 8 or 16. `T` is as wide as a lane.
#[inline(always)]
pub fn lookup<S: Simd, V: Real<S>, T: SimdElement, const N: usize>(
    table: &[T; N],
    indices: V::Bits,
) -> V {
    assert!(size_of::<T>() == size_of::<V::Element>() && matches!(N, 8 | 16));
    let (simd, entries, table) = (indices.token(), table, &[*table; 2]);
    return_on_avx512!(_mm512_permutexvar_ps(transmute_copy(&indices), transmute_copy(table)), {
        let [low, high]: [__m512d; 2] = transmute_copy(table);
        match N {
            8 => _mm512_permutexvar_pd(transmute_copy(&indices), low),
            _ => _mm512_permutex2var_pd(low, transmute_copy(&indices), high),
        }
    });
    #[cfg(target_arch = "x86_64")]
    if const { V::SINGLE && register_bytes::<S>() == 32 } {
        // SAFETY: the level has the instructions, and every operand is 64 bytes of plain data.
        unsafe {
            let [low, high]: [__m256; 2] = transmute_copy(table);
            let mut halves: [__m256i; 2] = transmute_copy(&indices);
            for half in &mut halves {
                let mut found = _mm256_permutevar8x32_ps(low, *half);
                if N == 16 {
                    let upper = _mm256_castsi256_ps(_mm256_slli_epi32::<28>(*half));
                    found = _mm256_blendv_ps(found, _mm256_permutevar8x32_ps(high, *half), upper);
                }
                *half = _mm256_castps_si256(found);
            }
            return transmute_copy(&halves);
        }
    }
    #[cfg(target_arch = "x86_64")]
    if const { N == 8 && register_bytes::<S>() == 32 } {
        // SAFETY: as above. The low words of the entries make one register, and the high another.
        unsafe {
            let [a, b]: [__m256; 2] = transmute_copy(entries);
            let order = _mm256_setr_epi32(0, 1, 4, 5, 2, 3, 6, 7);
            let low = _mm256_permutevar8x32_ps(_mm256_shuffle_ps::<0x88>(a, b), order);
            let high = _mm256_permutevar8x32_ps(_mm256_shuffle_ps::<0xDD>(a, b), order);
            let mut halves: [__m256i; 2] = transmute_copy(&indices);
            for half in &mut halves {
                let both = _mm256_shuffle_epi32::<0xA0>(*half);
                let lows = _mm256_permutevar8x32_ps(low, both);
                let found = _mm256_blend_ps::<0xAA>(lows, _mm256_permutevar8x32_ps(high, both));
                *half = _mm256_castps_si256(found);
            }
            return transmute_copy(&halves);
        }
    }
    if V::SINGLE && !is_baseline(simd) {
        // SAFETY: each is 64 bytes of plain data, and the token exists.
        let (table, indices): (u32x16<S>, u32x16<S>) =
            unsafe { (transmute_copy(table), transmute_copy(&indices)) };
        let found = table.swizzle_dyn(((indices & 15) * 0x0404_0404 + 0x0302_0100).to_bytes());
        // SAFETY: as above.
        return unsafe { transmute_copy(&found) };
    }
    let mut found = V::from_bits(indices);
    for lane in found.as_mut_slice() {
        // SAFETY: the sizes are equal, and any bits are a valid number.
        *lane = unsafe {
            let index = match V::SINGLE {
                true => transmute_copy::<_, u32>(lane) as usize,
                false => transmute_copy::<_, u64>(lane) as usize,
            };
            transmute_copy(&entries[index % N])
        };
    }
    found
}
