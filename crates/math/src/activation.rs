//! The error function, the logistic function, and the activations built on them.

use crate::coefficients::*;
use crate::exponential::{exp_unscaled, saturation};
use crate::real::{at_least, at_most, scale};
use crate::{Real, log1p};
use axiswise_simd::{fma, prelude::*};

/// The error function.
#[inline(always)]
pub fn erf<S: Simd, V: Real<S>>(x: V) -> V {
    let (_, value) =
        if const { V::SINGLE } { ERF_SINGLE.at_magnitude(x) } else { ERF_DOUBLE.at_magnitude(x) };
    value.copysign(x)
}

/// x Φ(x), where Φ is the standard normal distribution function.
#[inline(always)]
pub fn gelu<S: Simd, V: Real<S>>(x: V) -> V {
    gated(
        x,
        if const { V::SINGLE } { GELU_SINGLE.at_magnitude(x) } else { GELU_DOUBLE.at_magnitude(x) },
    )
}

/// ½x (1 + tanh(√(2/π) (x + 0.044715 x³))).
#[inline(always)]
pub fn gelu_tanh<S: Simd, V: Real<S>>(x: V) -> V {
    if const { V::SINGLE } {
        gated(x, GELU_TANH_SINGLE.at_magnitude(x))
    } else {
        gated(x, GELU_TANH_DOUBLE.at_magnitude(x))
    }
}

/// x g(x) from |x| and g(−|x|), for a gate with g(x) + g(−x) = 1.
#[inline(always)]
fn gated<S: Simd, V: Real<S>>(x: V, (magnitude, gate): (V, V)) -> V {
    fma(-magnitude, gate, at_least(x, x.constant(0.0))).copysign(x)
}

/// 1 / (1 + e⁻ˣ).
#[inline(always)]
pub fn sigmoid<S: Simd, V: Real<S>>(x: V) -> V {
    let (one, small) = (x.constant(1.0), decay(x));
    x.simd_lt(x.constant(0.0)).select(small, one) / (one + small)
}

/// x / (1 + e⁻ˣ).
#[inline(always)]
pub fn silu<S: Simd, V: Real<S>>(x: V) -> V {
    let negated = at_least(-x.abs(), -saturation(x));
    let (significand, n) = exp_unscaled(negated);
    // Scaling comes after the product, since eˣ turns subnormal before x eˣ does.
    let numerator = x.simd_lt(x.constant(0.0)).select(scale(negated * significand, n), x);
    numerator / (x.constant(1.0) + scale(significand, n))
}

/// ln(1 + eˣ).
#[inline(always)]
pub fn softplus<S: Simd, V: Real<S>>(x: V) -> V {
    // Beyond the limit the second term is negligible, and slow to compute where it is subnormal.
    at_least(x, x.constant(0.0)) + log1p(decay(at_most(x, x.constant(40.0))))
}

/// ln(eˣ + eʸ).
#[inline(always)]
pub fn logaddexp<S: Simd, V: Real<S>>(x: V, y: V) -> V {
    // Equal infinities have no difference.
    let gap = x.simd_eq(y).select(x.constant(0.0), x - y);
    x.simd_gt(y).select(x, y) + log1p(decay(gap))
}

/// exp(−|x|).
#[inline(always)]
fn decay<S: Simd, V: Real<S>>(x: V) -> V {
    let (significand, n) = exp_unscaled(at_least(-x.abs(), -saturation(x)));
    scale(significand, n)
}
