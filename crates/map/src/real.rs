//! The rules on real floats that take more than an instruction.

use crate::lanes::ones_where;
use axiswise_simd::{prelude::*, register_bytes};

/// The larger, with +0 above −0. NaN lanes hold anything.
#[inline(always)]
fn larger<S: Simd, V: SimdFloat<S>>(a: V, b: V) -> V {
    if const { register_bytes::<S>() == 64 } {
        return a.max_precise(b);
    }
    a.simd_eq(b).select(V::from_bits(a.to_bits() & b.to_bits()), a.max(b))
}

/// The smaller, with −0 below +0. NaN lanes hold anything.
#[inline(always)]
fn smaller<S: Simd, V: SimdFloat<S>>(a: V, b: V) -> V {
    if const { register_bytes::<S>() == 64 } {
        return a.min_precise(b);
    }
    a.simd_eq(b).select(V::from_bits(a.to_bits() | b.to_bits()), a.min(b))
}

/// The lanes in which neither is NaN.
#[inline(always)]
fn are_numbers<S: Simd, V: SimdFloat<S>>(a: V, b: V) -> V::Mask {
    #[cfg(target_arch = "x86_64")]
    if const { register_bytes::<S>() == 64 } {
        use std::{arch::x86_64::*, mem::transmute_copy as bits};
        // SAFETY: the level has the instructions, and the vectors are 64 bytes of plain data.
        let lanes = unsafe {
            match const { V::LEN } {
                16 => _mm512_cmp_ps_mask::<_CMP_ORD_Q>(bits(&a), bits(&b)).into(),
                _ => _mm512_cmp_pd_mask::<_CMP_ORD_Q>(bits(&a), bits(&b)).into(),
            }
        };
        return V::Mask::from_bitmask(a.token(), lanes);
    }
    a.simd_eq(a) & b.simd_eq(b)
}

#[inline(always)]
fn nan<S: Simd, V: SimdFloat<S>>(like: V) -> V {
    let zero = V::splat(like.token(), V::Element::default());
    V::from_bits(!zero.to_bits() >> 1)
}

#[inline(always)]
pub fn maximum<S: Simd, V: SimdFloat<S>>(a: V, b: V) -> V {
    are_numbers(a, b).select(larger(a, b), nan(a))
}

#[inline(always)]
pub fn minimum<S: Simd, V: SimdFloat<S>>(a: V, b: V) -> V {
    are_numbers(a, b).select(smaller(a, b), nan(a))
}

#[inline(always)]
pub fn fmax<S: Simd, V: SimdFloat<S>>(a: V, b: V) -> V {
    a.is_nan().select(b, b.is_nan().select(a, larger(a, b)))
}

#[inline(always)]
pub fn fmin<S: Simd, V: SimdFloat<S>>(a: V, b: V) -> V {
    a.is_nan().select(b, b.is_nan().select(a, smaller(a, b)))
}

#[inline(always)]
pub fn clip<S: Simd, V: SimdFloat<S>>(x: V, low: V, high: V) -> V {
    (are_numbers(low, high) & are_numbers(x, x)).select(smaller(larger(x, low), high), nan(x))
}

#[inline(always)]
pub fn sign<S: Simd, V: SimdFloat<S>>(x: V) -> V {
    let (simd, zero) = (x.token(), V::Element::default());
    x.is_nan().select(
        x,
        ones_where::<S, V>(simd, x.simd_gt(zero)) - ones_where::<S, V>(simd, x.simd_lt(zero)),
    )
}

#[inline(always)]
pub fn relu<S: Simd, V: SimdFloat<S>>(x: V) -> V {
    let zero = V::splat(x.token(), V::Element::default());
    x.simd_le(zero).select(zero, x)
}

/// Conjugates interleaved complex numbers.
#[inline(always)]
pub fn negate_odd_lanes<S: Simd, V: SimdFloat<S>>(z: V) -> V {
    V::Mask::from_bitmask(z.token(), 0xAAAA).select(-z, z)
}
