//! The rules on real floats that take more than an instruction.

use crate::lanes::ones_where;
use axiswise_simd::{prelude::*, register_bytes};

/// `a` if it is above `b`, and otherwise `b`, which is one instruction on x86.
#[inline(always)]
fn greater<S: Simd, V: SimdFloat<S>>(a: V, b: V) -> V {
    if cfg!(target_arch = "x86_64") { a.max(b) } else { a.simd_gt(b).select(a, b) }
}

/// `a` if it is below `b`, and otherwise `b`.
#[inline(always)]
fn lesser<S: Simd, V: SimdFloat<S>>(a: V, b: V) -> V {
    if cfg!(target_arch = "x86_64") { a.min(b) } else { a.simd_lt(b).select(a, b) }
}

/// The larger, with +0 above −0. With AVX-512, NaN lanes hold anything; otherwise they are NaN.
#[inline(always)]
fn larger<S: Simd, V: SimdFloat<S>>(a: V, b: V) -> V {
    if const { register_bytes::<S>() == 64 } {
        return a.max_precise(b);
    }
    // These differ only for two zeros, where −0 − −0 is +0, and beside a NaN.
    let (x, y) = (greater(a, b).to_bits(), greater(b, a).to_bits());
    V::from_bits(x | y) - V::from_bits(x ^ y)
}

/// The smaller, with −0 below +0, and NaN lanes as in [`larger`].
#[inline(always)]
fn smaller<S: Simd, V: SimdFloat<S>>(a: V, b: V) -> V {
    if const { register_bytes::<S>() == 64 } {
        return a.min_precise(b);
    }
    V::from_bits(lesser(a, b).to_bits() | lesser(b, a).to_bits())
}

/// Puts NaN into what [`larger`] and [`smaller`] have `chosen`, wherever `a` or `b` has one.
#[inline(always)]
#[cfg_attr(not(target_arch = "x86_64"), expect(unused_variables))]
fn keeping_nan<S: Simd, V: SimdFloat<S>>(chosen: V, a: V, b: V) -> V {
    #[cfg(target_arch = "x86_64")]
    if const { register_bytes::<S>() == 64 } {
        use std::{arch::x86_64::*, mem::transmute_copy as bits};
        // SAFETY: the level has the instructions, and the vectors are 64 bytes of plain data.
        let numbers = unsafe {
            match const { V::LEN } {
                16 => _mm512_cmp_ps_mask::<_CMP_ORD_Q>(bits(&a), bits(&b)).into(),
                _ => _mm512_cmp_pd_mask::<_CMP_ORD_Q>(bits(&a), bits(&b)).into(),
            }
        };
        let nan = V::from_bits(!V::splat(a.token(), V::Element::default()).to_bits() >> 1);
        return V::Mask::from_bitmask(a.token(), numbers).select(chosen, nan);
    }
    chosen
}

#[inline(always)]
pub fn maximum<S: Simd, V: SimdFloat<S>>(a: V, b: V) -> V {
    keeping_nan(larger(a, b), a, b)
}

#[inline(always)]
pub fn minimum<S: Simd, V: SimdFloat<S>>(a: V, b: V) -> V {
    keeping_nan(smaller(a, b), a, b)
}

#[inline(always)]
pub fn fmax<S: Simd, V: SimdFloat<S>>(a: V, b: V) -> V {
    a.is_nan().select(b, b.is_nan().select(a, larger(a, b)))
}

#[inline(always)]
pub fn fmin<S: Simd, V: SimdFloat<S>>(a: V, b: V) -> V {
    a.is_nan().select(b, b.is_nan().select(a, smaller(a, b)))
}

/// Four instructions, once a loop has hoisted what depends on the bounds alone.
#[inline(always)]
pub fn clip<S: Simd, V: SimdFloat<S>>(x: V, low: V, high: V) -> V {
    let zero = V::splat(x.token(), V::Element::default());
    let (sign, nan) = ((-zero).to_bits(), V::from_bits(!zero.to_bits()));
    // A maximum is negative only if both operands are, and a minimum if either is.
    let raised = V::from_bits(greater(low, x).to_bits() & (low.to_bits() | !sign));
    let forced = (low.is_nan() | high.is_nan()).select(nan, V::from_bits(high.to_bits() & sign));
    V::from_bits(lesser(high, raised).to_bits() | forced.to_bits())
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
