//! The variance and the norm of bytes, from exact sums of them and of their squares.

use crate::loops::{Absorb, Live, Of, Parts, Results, Run, State, doubles};
use crate::reducer::Settings;
use axiswise_simd::*;

/// The count, the sum and the sum of squares, as whole numbers.
pub struct Tallies;

impl Tallies {
    /// The most bytes for which every total stays exact.
    pub const LONGEST: usize = 1 << 35;
}

impl State for Tallies {
    type Of<S: Simd> = [f64x8<S>; 3];
    type Lanes = Of<f64>;

    #[inline(always)]
    fn identity<S: Simd>(simd: S) -> Self::Of<S> {
        [f64x8::splat(simd, 0.0); 3]
    }

    #[inline(always)]
    fn merge<S: Simd>(a: Self::Of<S>, b: Self::Of<S>) -> Self::Of<S> {
        [a[0] + b[0], a[1] + b[1], a[2] + b[2]]
    }

    #[inline(always)]
    fn finish<S: Simd>([count, sum, squares]: Self::Of<S>, results: Results<'_, S>) {
        if results.settings.about_zero {
            return results.write_root(squares);
        }
        // About the whole number nearest the mean, both are still exact and do not cancel.
        let pivot = (sum / count).round_ties_even();
        let excess = sum - count * pivot;
        let squares = squares - pivot * (sum + excess);
        results.write_root(results.per_freedom(count * squares - excess * excess, count));
    }
}

pub struct ByteMoments;

impl ByteMoments {
    /// Adds `x` to a sum and to a sum of squares.
    #[inline(always)]
    pub fn add<S: Simd>(
        [sum, squares]: [i32x16<S>; 2],
        x: i32x16<S>,
        live: Live<mask32x16<S>>,
    ) -> [i32x16<S>; 2] {
        [live.plus(sum, x), live.plus(squares, x * x)]
    }

    /// The first eight lanes and the last eight.
    #[inline(always)]
    pub fn floats<S: Simd>(totals: i32x16<S>) -> [f64x8<S>; 2] {
        let (low, high) = totals.split();
        [doubles(low), doubles(high)]
    }
}

impl Absorb for ByteMoments {
    type Lanes = Of<i32>;
    type State = Tallies;
    /// Short enough for 32-bit lanes.
    const BLOCK: usize = 512;

    #[inline(always)]
    fn absorb<S: Simd>(
        [low, high]: Parts<Tallies, S>,
        run: impl Run<S, Of<i32>>,
        _: &Settings,
    ) -> Parts<Tallies, S> {
        let zero = i32x16::splat(run.simd(), 0);
        let (count, [sum, squares]) = run.fold::<2, _>(
            (zero, [zero; 2]),
            #[inline(always)]
            |(count, totals), x, live| {
                (
                    if live.0.is_some() { live.pick(count + 1, count) } else { count },
                    Self::add(totals, x, live),
                )
            },
            // Only the last accumulator meets steps that are not whole.
            #[inline(always)]
            |(_, a), (count, b)| (count, [a[0] + b[0], a[1] + b[1]]),
        );
        let count = Self::floats(count + run.whole().map_or(0, |(steps, _)| steps) as i32);
        let (sum, squares) = (Self::floats(sum), Self::floats(squares));
        [
            Tallies::merge(low, [count[0], sum[0], squares[0]]),
            Tallies::merge(high, [count[1], sum[1], squares[1]]),
        ]
    }
}
