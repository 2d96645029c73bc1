//! Running products.

use crate::running::{Monoid, Running};
use axiswise_lane::Settings;
use axiswise_reduce::loops::Of;
use axiswise_reduce::states::{Factors, Product, Split};
use axiswise_simd::*;
use std::marker::PhantomData;

/// Wraps in 64 bits.
pub struct IntegerProduct;

impl Monoid for IntegerProduct {
    type Lanes = Of<i64>;

    #[inline(always)]
    fn neutral<S: Simd>(simd: S) -> i64x8<S> {
        i64x8::splat(simd, 1)
    }

    #[inline(always)]
    fn combine<S: Simd>(a: i64x8<S>, b: i64x8<S>) -> i64x8<S> {
        a * b
    }
}

/// Of real or complex floats, in `f64` with an exponent that cannot overflow. The results are
/// `f32`s if it is `SINGLE`.
pub struct FloatProduct<F, const SINGLE: bool>(PhantomData<F>);

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Carry<T, S: Simd> {
    significand: T,
    /// It is even, unless the carry is only fit to be merged.
    exponent: f64x8<S>,
    /// 2 to the exponent, or as good as it. For `f64` results it is the root of that.
    factor: f64x8<S>,
}

/// A carry stays between 2 to this power and its inverse, so that eight factors which are
/// [`MODEST`], or six `f32`s, cannot take it out of range.
const TAME_EXPONENT: u64 = 128;
const TAME: f64 = (1u128 << (TAME_EXPONENT - 1)) as f64;
const MODEST: f64 = 1e20;
/// A factor this far from 1 takes any such product out of the range of `f32`, and its square out of
/// that of `f64`. A smaller one becomes zero, because a product that underflows is slow.
const FACTOR_EXPONENT: f64 = 880.0;

impl<F: Factors, const SINGLE: bool> FloatProduct<F, SINGLE> {
    /// About the magnitude of the larger part.
    #[inline(always)]
    fn size<S: Simd>(x: F::Of<S>) -> f64x8<S> {
        F::size(x).bitcast()
    }

    /// The lanes beyond `limit` or its inverse, but for zero and infinity, which stay what they are.
    #[inline(always)]
    fn strays<S: Simd>(x: F::Of<S>, limit: f64) -> mask64x8<S> {
        let size = Self::size(x);
        let tiny = size.simd_lt(1.0 / limit) & size.simd_gt(0.0);
        tiny | (size.simd_gt(limit) & size.simd_le(f64::MAX))
    }

    #[inline(always)]
    fn normalised<S: Simd>(x: F::Of<S>, exponent: f64x8<S>) -> Carry<F::Of<S>, S> {
        let Split { significand, exponent } = Product::<F>::split(x, exponent);
        let (one, half) = (f64x8::splat(exponent.simd, 1.0), (exponent * 0.5).floor());
        let rest = exponent - (half + half) + one;
        let significand = F::map(
            significand,
            #[inline(always)]
            |part| part * rest,
        );
        let (exponent, limit) = (half + half, FACTOR_EXPONENT);
        let power = if SINGLE { exponent } else { half };
        let factor = axiswise_math::scale(one, power.max(-limit).min(limit));
        let vanishes = power.simd_lt(-limit) & Self::size(x).simd_le(f64::MAX);
        Carry { significand, exponent, factor: vanishes.select(one * 0.0, factor) }
    }
}

impl<F: Factors, const SINGLE: bool> Running for FloatProduct<F, SINGLE> {
    type Lanes = F;
    type Carry<S: Simd> = Carry<F::Of<S>, S>;
    const PICOS: usize = 1_500;

    #[inline(always)]
    fn start<S: Simd>(simd: S) -> Self::Carry<S> {
        let (exponent, factor) = (f64x8::splat(simd, 0.0), f64x8::splat(simd, 1.0));
        Carry { significand: F::one(simd), exponent, factor }
    }

    #[inline(always)]
    fn neutral<S: Simd>(simd: S) -> F::Of<S> {
        F::one(simd)
    }

    #[inline(always)]
    fn terms<S: Simd>(_: Self::Carry<S>, x: F::Of<S>, _: &Settings) -> F::Of<S> {
        x
    }

    #[inline(always)]
    fn combine<S: Simd>(a: F::Of<S>, b: F::Of<S>) -> F::Of<S> {
        F::times(a, b)
    }

    #[inline(always)]
    fn running<S: Simd>(carry: &mut Self::Carry<S>) -> &mut F::Of<S> {
        &mut carry.significand
    }

    #[inline(always)]
    fn result<S: Simd>(carry: Self::Carry<S>, running: F::Of<S>, _: &Settings) -> F::Of<S> {
        F::map(
            running,
            #[inline(always)]
            |part| if SINGLE { part * carry.factor } else { part * carry.factor * carry.factor },
        )
    }

    #[inline(always)]
    fn merge<S: Simd>(a: Self::Carry<S>, b: Self::Carry<S>) -> Self::Carry<S> {
        Self::normalised(F::times(a.significand, b.significand), a.exponent + b.exponent)
    }

    #[inline(always)]
    fn join<S: Simd>(a: Self::Carry<S>, b: Self::Carry<S>) -> Self::Carry<S> {
        let significand = F::times(a.significand, b.significand);
        Carry { significand, exponent: a.exponent + b.exponent, ..a }
    }

    /// Each partial product is a ratio of two running ones, so if those are tame, none left the
    /// range.
    #[inline(always)]
    fn is_sound<S: Simd>(
        before: F::Of<S>,
        terms: &[F::Of<S>],
        runs: &[F::Of<S>],
        count: Option<usize>,
        grouped: bool,
    ) -> bool {
        let simd = F::size(runs[0]).simd;
        let mut excess = u64x8::splat(simd, 0);
        for &running in runs {
            excess |= F::size(running).bitcast::<u64x8<S>>() - ((1023 - TAME_EXPONENT) << 52);
        }
        let wild = (excess & ((2048 - 2 * TAME_EXPONENT) << 52)).simd_ne(0);
        let wild = if let Some(count) = count {
            wild & first_lanes::<S, mask64x8<S>>(simd, count)
        } else {
            wild
        };
        if !wild.any_true() {
            return true;
        }
        // Zero, infinity and NaN have no range to leave, but a product of terms alone has.
        std::hint::cold_path();
        let size = Self::size(before);
        let mut doubtful = wild & size.simd_gt(0.0) & size.simd_le(f64::MAX);
        for &term in if grouped { terms } else { &[] } {
            doubtful |= Self::strays(term, MODEST);
        }
        !doubtful.any_true()
    }

    #[inline(always)]
    fn recover<S: Simd>(carry: Self::Carry<S>) -> Self::Carry<S> {
        if !Self::strays(carry.significand, TAME).any_true() {
            return carry;
        }
        std::hint::cold_path();
        Self::normalised(carry.significand, carry.exponent)
    }

    #[inline(always)]
    fn outliers<S: Simd>(x: F::Of<S>) -> Option<Self::Carry<S>> {
        // An infinite part must not meet a factor of zero.
        if !(Self::strays(x, MODEST) | !Self::size(x).simd_le(f64::MAX)).any_true() {
            return None;
        }
        // These are only merged, which needs no factor.
        let zero = f64x8::splat(F::size(x).simd, 0.0);
        let Split { significand, exponent } = Product::<F>::split(x, zero);
        Some(Carry { significand, exponent, factor: zero })
    }
}
