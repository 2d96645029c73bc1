//! Complex reductions that are made of a real one for each part.

use super::powers::{Powers, SingleSum};
use super::precision::{Precision, Single};
use super::{moments::Moments, pivot::Pivoted};
use crate::loops::{Absorb, Complex, Component, Of, Parts, Results, Run, State};
use crate::reducer::Settings;
use axiswise_simd::*;
use std::marker::PhantomData;

/// How the states of the real and the imaginary parts make one result.
pub trait Combine: 'static {
    type Part: State<Lanes = Of<f64>>;

    fn finish<S: Simd>(parts: Parts<Self::Part, S>, results: Results<'_, S>);
}

pub struct ComplexSum<P>(PhantomData<P>);

impl<P: Precision> Combine for ComplexSum<P> {
    type Part = Powers<P, false>;

    #[inline(always)]
    fn finish<S: Simd>([re, im]: Parts<Self::Part, S>, results: Results<'_, S>) {
        results.write_complex([Self::Part::sum(re, results), Self::Part::sum(im, results)]);
    }
}

pub struct ComplexSquares<P>(PhantomData<P>);

impl<P: Precision> Combine for ComplexSquares<P> {
    type Part = Powers<P, true>;

    #[inline(always)]
    fn finish<S: Simd>([re, im]: Parts<Self::Part, S>, results: Results<'_, S>) {
        Self::Part::finish(Self::Part::merge(re, im), results);
    }
}

pub struct ComplexMoments<P>(PhantomData<P>);

impl<P: Pivoted> Combine for ComplexMoments<P> {
    type Part = Moments<P>;

    #[inline(always)]
    fn finish<S: Simd>([re, im]: Parts<Self::Part, S>, results: Results<'_, S>) {
        re.write(Powers::<P, true>::add_spreads(re.spread(), im.spread()), results);
    }
}

pub struct Pair<C>(PhantomData<C>);

impl<C: Combine> State for Pair<C> {
    type Of<S: Simd> = Parts<C::Part, S>;
    type Lanes = Of<f64>;

    #[inline(always)]
    fn identity<S: Simd>(simd: S) -> Self::Of<S> {
        [C::Part::identity(simd); 2]
    }

    #[inline(always)]
    fn merge<S: Simd>(a: Self::Of<S>, b: Self::Of<S>) -> Self::Of<S> {
        [C::Part::merge(a[0], b[0]), C::Part::merge(a[1], b[1])]
    }

    #[inline(always)]
    fn finish<S: Simd>(state: Self::Of<S>, results: Results<'_, S>) {
        C::finish(state, results);
    }
}

/// Runs `A` on each part.
pub struct BothParts<A, C>(PhantomData<(A, C)>);

impl<A: Absorb, C: Combine<Part = A::State>> Absorb for BothParts<A, C> {
    type Lanes = Complex<A::Lanes>;
    type State = Pair<C>;
    const BLOCK: usize = A::BLOCK;
    const PICOS: usize = 3 * A::PICOS;

    #[inline(always)]
    fn absorb<S: Simd>(
        [low, high]: Parts<Pair<C>, S>,
        run: impl Run<S, Self::Lanes>,
        settings: &Settings,
    ) -> Parts<Pair<C>, S> {
        let re = A::absorb([low[0], high[0]], Component::<_, 0>(run), settings);
        let im = A::absorb([low[1], high[1]], Component::<_, 1>(run), settings);
        [[re[0], im[0]], [re[1], im[1]]]
    }
}

/// The sum of complex64s, whose parts are taken apart only once for each block.
pub struct InterleavedSum;

impl Absorb for InterleavedSum {
    type Lanes = Complex<Of<f32>>;
    type State = Pair<ComplexSum<Single>>;
    const BLOCK: usize = SingleSum::BLOCK;
    const PICOS: usize = 2 * SingleSum::PICOS;

    #[inline(always)]
    fn absorb<S: Simd>(
        [low, high]: Parts<Self::State, S>,
        run: impl Run<S, Self::Lanes>,
        _: &Settings,
    ) -> Parts<Self::State, S> {
        let [front, back] = run.fold::<4, _>(
            [f32x16::splat(run.simd(), -0.0); 2],
            #[inline(always)]
            |totals, [re, im], live| {
                // This undoes the load's shuffles, and the compiler drops both.
                let (front, back) = live.or_zero(re).interleave(live.or_zero(im));
                [totals[0] + front, totals[1] + back]
            },
            #[inline(always)]
            |a, b| [a[0] + b[0], a[1] + b[1]],
        );
        let (re, im) = front.deinterleave(back);
        let re = SingleSum::carry([low[0], high[0]], Component::<_, 0>(run), re);
        let im = SingleSum::carry([low[1], high[1]], Component::<_, 1>(run), im);
        [[re[0], im[0]], [re[1], im[1]]]
    }
}
