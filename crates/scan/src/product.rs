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
    /// It is even.
    exponent: f64x8<S>,
    /// A power of two whose square is that of the exponent, or as good as it.
    root: f64x8<S>,
}

/// A carry stays between 2 to this power and its inverse, so that eight factors which are
/// [`MODEST`], or six `f32`s, cannot take it out of range.
const TAME_EXPONENT: u64 = 128;
const MODEST: f64 = 1e30;

impl<F: Factors> FloatProduct<F> {
    /// Whether any lane is not modest. Zero, infinity and NaN are: they stay what they are.
    #[inline(always)]
    fn strays<S: Simd>(x: F::Of<S>) -> bool {
        let size: f64x8<S> = F::size(x).bitcast();
        let tiny = size.simd_lt(1.0 / MODEST) & size.simd_gt(0.0);
        (tiny | (size.simd_gt(MODEST) & size.simd_le(f64::MAX))).any_true()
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
        let root = axiswise_math::scale(one, half.max(-1022.0).min(1022.0));
        Carry { significand, exponent: half + half, root }
    }
}

impl<F: Factors> Running for FloatProduct<F> {
    type Lanes = F;
    type Carry<S: Simd> = Carry<F::Of<S>, S>;
    const PICOS: usize = 1_500;

    #[inline(always)]
    fn start<S: Simd>(simd: S) -> Self::Carry<S> {
        let (exponent, root) = (f64x8::splat(simd, 0.0), f64x8::splat(simd, 1.0));
        Carry { significand: F::one(simd), exponent, root }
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
            |part| part * carry.root * carry.root,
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
        _: &[F::Of<S>],
        runs: &[F::Of<S>],
        count: Option<usize>,
        before: Option<F::Of<S>>,
    ) -> bool {
        let simd = F::size(runs[0]).simd;
        let mut excess = u64x8::splat(simd, 0);
        for &running in runs {
            excess |= F::size(running).bitcast::<u64x8<S>>() - ((1023 - TAME_EXPONENT) << 52);
        }
        let wild = (excess & ((2048 - 2 * TAME_EXPONENT) << 52)).simd_ne(0);
        let wild = wild & first_lanes::<S, mask64x8<S>>(simd, count.unwrap_or(8));
        if !wild.any_true() {
            return true;
        }
        // Zero, infinity and NaN have no range to leave.
        let Some(before) = before else { return false };
        let size: f64x8<S> = F::size(before).bitcast();
        !(wild & size.simd_gt(0.0) & size.simd_le(f64::MAX)).any_true()
    }

    #[inline(always)]
    fn recover<S: Simd>(carry: Self::Carry<S>) -> Self::Carry<S> {
        if !Self::strays(carry.significand) {
            return carry;
        }
        std::hint::cold_path();
        Self::normalised(carry.significand, carry.exponent)
    }

    #[inline(always)]
    fn outliers<S: Simd>(x: F::Of<S>) -> Option<Self::Carry<S>> {
        if !Self::strays(x) {
            return None;
        }
        Some(Self::normalised(x, f64x8::splat(F::size(x).simd, 0.0)))
    }
}
