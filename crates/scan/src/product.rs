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

/// Of real or complex floats, in `f64` with an exponent that cannot overflow.
pub struct FloatProduct<F>(PhantomData<F>);

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Carry<T, S: Simd> {
    significand: T,
    exponent: f64x8<S>,
    /// Two powers of two, whose product is that of the exponent or as good as it.
    powers: [f64x8<S>; 2],
}

/// A carry and a vector of factors between this and its inverse multiply without harm.
const TAME: f64 = 1e30;

impl<F: Factors> FloatProduct<F> {
    /// Whether any lane is outside the tame range. Zero, infinity and NaN are not: they stay so.
    #[inline(always)]
    fn strays<S: Simd>(x: F::Of<S>) -> bool {
        let size: f64x8<S> = F::size(x).bitcast();
        let outside = (size.simd_lt(1.0 / TAME) & size.simd_gt(0.0)) | size.simd_gt(TAME);
        if !outside.any_true() {
            return false;
        }
        std::hint::cold_path();
        (outside & size.simd_le(f64::MAX)).any_true()
    }

    #[inline(always)]
    fn normalised<S: Simd>(x: F::Of<S>, exponent: f64x8<S>) -> Carry<F::Of<S>, S> {
        let Split { significand, exponent } = Product::<F>::split(x, exponent);
        let (one, whole) = (f64x8::splat(exponent.simd, 1.0), exponent.max(-2044.0).min(2044.0));
        let half = (whole * 0.5).trunc();
        let powers = [axiswise_math::scale(one, half), axiswise_math::scale(one, whole - half)];
        Carry { significand, exponent, powers }
    }
}

impl<F: Factors> Running for FloatProduct<F> {
    type Lanes = F;
    type Carry<S: Simd> = Carry<F::Of<S>, S>;
    const PICOS: usize = 1_800;

    #[inline(always)]
    fn start<S: Simd>(simd: S) -> Self::Carry<S> {
        let (exponent, powers) = (f64x8::splat(simd, 0.0), [f64x8::splat(simd, 1.0); 2]);
        Carry { significand: F::one(simd), exponent, powers }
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
    fn advance<S: Simd>(carry: Self::Carry<S>, term: F::Of<S>) -> Self::Carry<S> {
        let significand = F::times(carry.significand, term);
        if Self::strays(significand) {
            std::hint::cold_path();
            return Self::normalised(significand, carry.exponent);
        }
        Carry { significand, ..carry }
    }

    #[inline(always)]
    fn result<S: Simd>(carry: Self::Carry<S>, term: Option<F::Of<S>>, _: &Settings) -> F::Of<S> {
        let Carry { significand, powers: [low, high], .. } = carry;
        F::map(
            if let Some(term) = term { F::times(significand, term) } else { significand },
            #[inline(always)]
            |part| part * low * high,
        )
    }

    #[inline(always)]
    fn merge<S: Simd>(a: Self::Carry<S>, b: Self::Carry<S>) -> Self::Carry<S> {
        Self::normalised(F::times(a.significand, b.significand), a.exponent + b.exponent)
    }

    /// Each partial product is a ratio of two results, so if those are tame, none left the range.
    #[inline(always)]
    fn shortcut<S: Simd>(
        carry: Self::Carry<S>,
        prefixes: F::Of<S>,
        total: F::Of<S>,
    ) -> Option<Self::Carry<S>> {
        let size: f64x8<S> = F::size(F::times(carry.significand, prefixes)).bitcast();
        let tame = size.simd_ge(1.0 / TAME) & size.simd_le(TAME);
        tame.all_true()
            .then_some(Carry { significand: F::times(carry.significand, total), ..carry })
    }

    #[inline(always)]
    fn outliers<S: Simd>(x: F::Of<S>) -> Option<Self::Carry<S>> {
        if !Self::strays(x) {
            return None;
        }
        Some(Self::normalised(x, f64x8::splat(F::size(x).simd, 0.0)))
    }
}
