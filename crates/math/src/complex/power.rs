//! Complex powers.

use super::textbook::{is_zero, select};
use super::{exp, log, multiply, reciprocal, sqrt};
use crate::Real;
use crate::rare::out_of_line;
use axiswise_simd::{f64x8, prelude::*};

type Number<S> = (f64x8<S>, f64x8<S>);

/// zʷ, on the branch of [`log`]. It is 1 where w is 0.
///
/// The error of w log z becomes a relative one, so `f32` parts are widened for this too.
#[inline(always)]
pub fn pow<S: Simd>(z: Number<S>, w: Number<S>) -> Number<S> {
    out_of_line(
        z.0.simd,
        #[inline(always)]
        || by_cases(z, w),
    )
}

#[inline(always)]
fn by_cases<S: Simd>(z: Number<S>, w: Number<S>) -> Number<S> {
    let (zero, real) = (z.0.constant(0.0), w.1.simd_eq(0.0));
    let (mut result, mut open) = ((z.0.constant(1.0), zero), !is_zero(w));
    // A lane takes the first case that holds, and a case that no lane takes is skipped.
    macro_rules! cases {
        ($($condition:expr => $value:expr,)*) => {$(
            let lanes = open & $condition;
            if lanes.any_true() {
                result = select(lanes, $value, result);
                open &= !lanes;
            }
        )*};
    }
    cases! {
        is_zero(z) & w.0.simd_gt(0.0) => (zero, zero),
        real & w.0.simd_eq(1.0) => z,
        real & w.0.simd_eq(2.0) => multiply(z, z),
        real & w.0.simd_eq(-1.0) => reciprocal(z),
        real & w.0.simd_eq(0.5) => sqrt(z),
        real & z.1.simd_eq(0.0) & (z.0.simd_gt(0.0) | (w.0 - w.0.trunc()).simd_eq(0.0))
            => (crate::pow(z.0, w.0), zero),
    }
    if !open.any_true() {
        return result;
    }
    let log = log(z);
    select(open, exp(select(real, (log.0 * w.0, log.1 * w.0), multiply(log, w))), result)
}
