//! The logarithm of a sum of exponentials, as the maximum plus `log1p` of what the others add.

use crate::loops::{Absorb, Floats, Live, Of, Parts, Results, Run, State};
use crate::reducer::Settings;
use axiswise_math::{Real, exp, log1p};
use axiswise_simd::*;
use std::marker::PhantomData;

pub struct LogSum;

/// The sum is e^`top` · (1 + `rest`). Keeping the 1 apart saves the digits of a tiny rest. A NaN
/// stays in `rest`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Shifted<S: Simd> {
    top: f64x8<S>,
    rest: f64x8<S>,
}

impl<S: Simd> Shifted<S> {
    /// The sum as a multiple of e^`top`, which is no less than its own.
    #[inline(always)]
    fn share_at(self, top: f64x8<S>) -> f64x8<S> {
        // Equal infinities have no difference.
        let below = self.top.simd_eq(top).select(f64x8::splat(top.simd, 0.0), self.top - top);
        (self.rest + 1.0) * exp(below)
    }

    /// Takes in `ties` elements at `top`, no less than its own, and others that sum to `rest`.
    #[inline(always)]
    fn joined(self, top: f64x8<S>, ties: f64x8<S>, rest: f64x8<S>) -> Self {
        let rises = top.simd_gt(self.top);
        // What has seen nothing has no share, which spares a short lane the exponential.
        let mut share = self.rest * 0.0;
        if (rises & self.top.simd_gt(f64::NEG_INFINITY)).any_true() {
            share = self.share_at(top);
        }
        Shifted { top, rest: rises.select((ties - 1.0) + share, ties + self.rest) + rest }
    }
}

impl State for LogSum {
    type Of<S: Simd> = Shifted<S>;
    type Lanes = Of<f64>;

    #[inline(always)]
    fn identity<S: Simd>(simd: S) -> Shifted<S> {
        Shifted { top: f64x8::splat(simd, f64::NEG_INFINITY), rest: f64x8::splat(simd, 0.0) }
    }

    #[inline(always)]
    fn merge<S: Simd>(a: Shifted<S>, b: Shifted<S>) -> Shifted<S> {
        let first = a.top.simd_ge(b.top);
        let (top, rest) = (first.select(a.top, b.top), first.select(a.rest, b.rest));
        let lesser =
            Shifted { top: first.select(b.top, a.top), rest: first.select(b.rest, a.rest) };
        Shifted { top, rest: rest + lesser.share_at(top) }
    }

    #[inline(always)]
    fn finish<S: Simd>(Shifted { top, rest }: Shifted<S>, results: Results<'_, S>) {
        results.write_real(top + log1p(rest));
    }
}

/// Counts `x` if it equals `top`, and otherwise adds its exponential relative to that.
#[inline(always)]
pub fn tally_exponential<S: Simd, V: Real<S>>(
    [ties, rest]: [V; 2],
    x: V,
    top: V,
    live: Live<V::Mask>,
) -> [V; 2] {
    let tie = x.simd_eq(top);
    [
        live.pick(tie.select(ties + x.constant(1.0), ties), ties),
        live.pick(tie.select(rest, rest + exp(x - top)), rest),
    ]
}

/// Takes exponentials in lanes of `F`.
pub struct Exponentials<F>(PhantomData<F>);

impl<F: Floats> Absorb for Exponentials<F> {
    type Lanes = F;
    type State = LogSum;
    const BLOCK: usize = 1024 / F::LEN;
    const PICOS: usize = 2500;

    #[inline(always)]
    fn absorb<S: Simd>(
        [low, high]: Parts<LogSum, S>,
        run: impl Run<S, F>,
        _: &Settings,
    ) -> Parts<LogSum, S> {
        let top = run.fold::<4, _>(
            F::narrow([low.top, high.top]),
            #[inline(always)]
            |top, x, live| live.pick(top.max(F::real(x)), top),
            #[inline(always)]
            |a, b| a.max(b),
        );
        let [ties, rest] = run.fold::<2, _>(
            [F::zero(run.simd()); 2],
            #[inline(always)]
            |tally, x, live| tally_exponential(tally, F::real(x), top, live),
            #[inline(always)]
            |a, b| [a[0] + b[0], a[1] + b[1]],
        );
        let (top, ties, rest) = (F::widen(top), F::widen(ties), F::widen(rest));
        let low = low.joined(top[0], ties[0], rest[0]);
        [low, if const { F::LEN == 8 } { low } else { high.joined(top[1], ties[1], rest[1]) }]
    }
}
