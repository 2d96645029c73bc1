//! The rules on real floats that take more than an instruction.

use crate::lanes::ones_where;
use axiswise_dtype::Element;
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

/// The neighbour of `from` on the side of `toward`, in any of the float formats.
pub fn next_after<T: Element>(from: T, toward: f64) -> T {
    let low = if cfg!(target_endian = "big") { 8 - size_of::<T>() } else { 0 };
    let mut bytes = [0; 8];
    bytes[low..][..size_of::<T>()].copy_from_slice(bytemuck::bytes_of(&from));
    let (bits, sign) = (u64::from_ne_bytes(bytes), 1 << (8 * size_of::<T>() - 1));
    let from = from.into().to_f64();
    let toward_sign = if toward.is_sign_negative() { sign } else { 0 };
    let next = match from.partial_cmp(&toward) {
        // With every exponent and fraction bit set, each of the formats has a NaN.
        None => sign - 1,
        Some(order) if order.is_eq() => bits & !sign | toward_sign,
        _ if from == 0.0 => toward_sign | 1,
        Some(order) if order.is_lt() == (from > 0.0) => bits + 1,
        _ => bits - 1,
    };
    T::from_bytes(&next.to_ne_bytes()[low..][..size_of::<T>()])
}

/// Conjugates interleaved complex numbers.
#[inline(always)]
pub fn negate_odd_lanes<S: Simd, V: SimdFloat<S>>(z: V) -> V {
    V::Mask::from_bitmask(z.token(), 0xAAAA).select(-z, z)
}
