//! The step from one float to the next.

use crate::Real;
use crate::real::{flip_sign, power_of_two};
use axiswise_simd::{fma, prelude::*};

/// A value that rounds to the neighbour of `from` on the side of `toward`, in a format that the
/// lanes can hold: one with that many significant `digits`, whose least normal number is
/// 2^`least_exponent`.
#[inline(always)]
pub fn next_after<S: Simd, V: Real<S>>(
    from: V,
    toward: V,
    digits: u32,
    least_exponent: i32,
    largest: f64,
) -> V {
    let (size, half_ulp) = (from.abs(), 1.0 / (1u64 << digits) as f64);
    let least = power_of_two(from.constant(least_exponent.into()));
    let outward = flip_sign(from.constant(1.0).copysign(toward - from), from);
    // The step is a little over half the spacing above, and under one and a half of that below.
    let normal = fma(size, outward * from.constant(half_ulp * (1.0 + 2.0 * half_ulp)), size);
    let subnormal = size + (least * from.constant(2.0 * half_ulp)).copysign(outward);
    let next = size.simd_lt(least).select(subnormal, normal);
    let next = size.is_infinite().select(from.constant(largest), next);
    let stays = toward.is_nan() | from.simd_eq(toward);
    stays.select(toward, flip_sign(next, from))
}
