//! Variance in one pass, from the deviations from a pivot that stays near the mean.

use super::pivot::Pivoted;
use super::powers::{Powers, Scaled};
use super::precision::Single;
use super::scale::{LARGE, Scale};
use super::total::Total;
use crate::loops::{Absorb, Of, Parts, Results, Run, State, select};
use crate::reducer::Settings;
use axiswise_simd::*;
use std::marker::PhantomData;

pub struct Moments<P>(PhantomData<P>);

/// The sums of the deviations from `pivot` and of their squares, all at `scale`.
#[repr(C)]
pub struct Deviations<S: Simd, P: Pivoted> {
    count: f64x8<S>,
    pivot: P::Point<S>,
    sum: P::Total<S>,
    squares: P::Total<S>,
    scale: P::Scale<S>,
}

impl<S: Simd, P: Pivoted> Copy for Deviations<S, P> {}
impl<S: Simd, P: Pivoted> Clone for Deviations<S, P> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<S: Simd> Deviations<S, Single> {
    #[inline(always)]
    pub fn new(count: f64x8<S>, pivot: f64x8<S>, sum: f64x8<S>, squares: f64x8<S>) -> Self {
        Deviations { count, pivot, sum, squares, scale: () }
    }

    #[inline(always)]
    pub fn pivot(self) -> f64x8<S> {
        self.pivot
    }

    /// Merges a `block` whose pivot is near its mean. If they share it, it stays near the mean.
    #[inline(always)]
    pub fn with_centred(self, block: Self) -> Self {
        if !(self.pivot.simd_eq(block.pivot) | self.count.simd_eq(0.0)).all_true() {
            return Moments::merge(self, block);
        }
        let (sum, squares) = (self.sum + block.sum, self.squares + block.squares);
        Deviations { count: self.count + block.count, sum, squares, ..block }
    }
}

impl<S: Simd, P: Pivoted> Deviations<S, P> {
    #[inline(always)]
    fn at(self, scale: P::Scale<S>) -> Self {
        let ratio = scale.over(self.scale);
        let (sum, squares) = (self.sum.scaled(ratio), self.squares.scaled(ratio).scaled(ratio));
        Deviations { pivot: P::scaled(self.pivot, ratio), sum, squares, scale, ..self }
    }

    #[inline(always)]
    fn about(self, pivot: P::Point<S>) -> Self {
        let shift = P::minus(self.pivot, pivot);
        let (old, gain) = (self.sum.value(), self.count * shift);
        let squares = self.squares.plus(shift * (old + old + gain));
        Deviations { pivot, sum: self.sum.plus(gain), squares, ..self }
    }

    /// Moves the pivot to the mean before the squares lose many digits to its distance.
    #[inline(always)]
    fn centred(self) -> Self {
        let sum = self.sum.value();
        let far = (sum * sum).simd_gt(self.squares.value() * self.count * P::OFF_CENTRE);
        if !far.any_true() {
            return self;
        }
        std::hint::cold_path();
        let zero = f64x8::splat(sum.simd, 0.0);
        self.about(P::moved(self.pivot, far.select(sum / self.count, zero)))
    }

    /// The count squared, times the variance.
    #[inline(always)]
    pub fn spread(self) -> Scaled<P::Total<S>, P::Scale<S>> {
        let sum = self.sum.value();
        Scaled {
            total: Total::of(self.count * self.squares.value() - sum * sum),
            scale: self.scale,
        }
    }

    /// Writes the variance or its root, given the [`spread`](Self::spread).
    #[inline(always)]
    pub fn write(self, spread: Scaled<P::Total<S>, P::Scale<S>>, results: Results<'_, S>) {
        let variance = results.per_freedom(spread.total.value(), self.count);
        Powers::<P, true>::write_squares(variance, spread.scale, results);
    }
}

impl<P: Pivoted> State for Moments<P> {
    type Of<S: Simd> = Deviations<S, P>;
    type Lanes = Of<f64>;

    #[inline(always)]
    fn identity<S: Simd>(simd: S) -> Deviations<S, P> {
        let (count, pivot) = (f64x8::splat(simd, 0.0), P::Point::splat(simd, Default::default()));
        let (sum, scale) = (Total::of(count), Scale::initial(simd));
        Deviations { count, pivot, sum, squares: sum, scale }
    }

    #[inline(always)]
    fn merge<S: Simd>(a: Deviations<S, P>, b: Deviations<S, P>) -> Deviations<S, P> {
        let scale = a.scale.covering(b.scale);
        let (a, b) = (a.at(scale), b.at(scale));
        let pivot = select(a.count.simd_ge(b.count), a.pivot, b.pivot);
        let (a, b) = (a.about(pivot), b.about(pivot));
        let (sum, squares) = (a.sum.join(b.sum), a.squares.join(b.squares));
        Deviations { count: a.count + b.count, pivot, sum, squares, scale }.centred()
    }

    #[inline(always)]
    fn finish<S: Simd>(state: Deviations<S, P>, results: Results<'_, S>) {
        state.write(state.spread(), results);
    }
}

impl<P: Pivoted> Absorb for Moments<P> {
    type Lanes = P::Lanes;
    type State = Self;
    const BLOCK: usize = P::BLOCK;
    const PICOS: usize = 650;

    #[inline(always)]
    fn absorb<S: Simd>(
        [state, _]: Parts<Self, S>,
        run: impl Run<S, P::Lanes>,
        settings: &Settings,
    ) -> Parts<Self, S> {
        let unset = state.count.simd_eq(0.0);
        let (mut scale, mut measured) = (P::usual_scale(run.simd()).unless(!unset), false);
        loop {
            let next = state.at(state.scale.covering(scale)).with(run, settings);
            let empty = next.count.simd_eq(0.0);
            if size_of::<P::Scale<S>>() == 0
                || measured
                || (next.suits_its_scale() | empty).all_true()
            {
                return [Deviations { scale: next.scale.unless(empty), ..next }.centred(); 2];
            }
            std::hint::cold_path();
            (scale, measured) = (P::scale_of(run), true);
        }
    }
}

impl<S: Simd, P: Pivoted> Deviations<S, P> {
    /// Whether nothing has overflowed, and whatever has underflowed is far below the bound.
    #[inline(always)]
    fn suits_its_scale(self) -> mask64x8<S> {
        let origin = P::Point::splat(self.count.simd, Default::default());
        let pivot = P::minus(self.pivot, origin);
        let size = pivot * pivot + self.squares.value();
        size.simd_le(LARGE) & size.simd_ge(1.0 / LARGE)
    }

    /// Takes in a run, at the same scale and about the same pivot.
    #[inline(always)]
    fn with(self, run: impl Run<S, P::Lanes>, settings: &Settings) -> Self {
        let Deviations { count, mut pivot, sum, squares, scale } = self;
        let (zero, unset) = (f64x8::splat(run.simd(), 0.0), count.simd_eq(0.0));
        if unset.any_true() {
            let any = match run.whole() {
                Some((_, first)) => P::point(first, settings),
                None => run.fold::<1, _>(
                    pivot,
                    #[inline(always)]
                    |found, x, live| match live.0 {
                        Some(live) => select(P::live(live), P::point(x, settings), found),
                        None => P::point(x, settings),
                    },
                    #[inline(always)]
                    |only, _| only,
                ),
            };
            pivot = select(unset, P::scaled(any, scale), pivot);
        }
        let block = run.fold::<4, _>(
            [zero; 3],
            #[inline(always)]
            |[mut count, sum, squares], x, live| {
                let mut deviation = P::deviation(P::point(x, settings), scale, pivot);
                if let Some(live) = live.0 {
                    deviation = P::live(live).select(deviation, zero);
                    count = P::live(live).select(count + 1.0, count);
                }
                [count, sum + deviation, fma(deviation, deviation, squares)]
            },
            // Only the last accumulator meets steps that are not whole.
            #[inline(always)]
            |a, b| [b[0], a[1] + b[1], a[2] + b[2]],
        );
        let whole = run.whole().map_or(0, |(steps, _)| steps);
        let count = count + block[0] + whole as i32 as f64;
        let (sum, squares) = (sum.plus(block[1]), squares.plus(block[2]));
        Deviations { count, pivot, sum, squares, scale }
    }
}
