//! The logarithm of a sum of exponentials, as the maximum plus `log1p` of what the others add.

use crate::loops::{Absorb, Lanes, Live, Of, Parts, Results, Run, State};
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

/// The greatest of `floor` and the run, the elements that equal it, and the others' exponentials
/// relative to it.
#[inline(always)]
fn exponentials<S: Simd, V: Real<S>, L: Lanes<Of<S> = V, Mask<S> = V::Mask>>(
    run: impl Run<S, L>,
    floor: V,
) -> [V; 3] {
    let top = run.fold::<4, _>(
        floor,
        #[inline(always)]
        |top, x, live: Live<V::Mask>| live.pick(top.max(x), top),
        #[inline(always)]
        |a, b| a.max(b),
    );
    let [ties, rest] = run.fold::<2, _>(
        [floor.constant(0.0); 2],
        #[inline(always)]
        |tally, x, live: Live<V::Mask>| tally_exponential(tally, x, top, live),
        #[inline(always)]
        |a, b| [a[0] + b[0], a[1] + b[1]],
    );
    [top, ties, rest]
}

/// Takes exponentials in lanes of `T`.
pub struct Exponentials<T>(PhantomData<T>);

impl Absorb for Exponentials<f32> {
    type Lanes = Of<f32>;
    type State = LogSum;
    const BLOCK: usize = 64;
    const PICOS: usize = 2500;

    #[inline(always)]
    fn absorb<S: Simd>(
        [low, high]: Parts<LogSum, S>,
        run: impl Run<S, Of<f32>>,
        _: &Settings,
    ) -> Parts<LogSum, S> {
        let floor = f32x8::shorten(low.top).combine(f32x8::shorten(high.top));
        let [top, ties, rest] = exponentials(run, floor);
        let (top, ties, rest) = (top.split(), ties.split(), rest.split());
        [
            low.joined(top.0.extend(), ties.0.extend(), rest.0.extend()),
            high.joined(top.1.extend(), ties.1.extend(), rest.1.extend()),
        ]
    }
}

impl Absorb for Exponentials<f64> {
    type Lanes = Of<f64>;
    type State = LogSum;
    const BLOCK: usize = 128;
    const PICOS: usize = 3000;

    #[inline(always)]
    fn absorb<S: Simd>(
        [state, _]: Parts<LogSum, S>,
        run: impl Run<S, Of<f64>>,
        _: &Settings,
    ) -> Parts<LogSum, S> {
        let [top, ties, rest] = exponentials(run, state.top);
        [state.joined(top, ties, rest); 2]
    }
}
