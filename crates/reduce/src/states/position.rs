//! Where the first extreme is.

use super::word::{Word, lowest};
use crate::loops::{Absorb, Of, Parts, Results, Run, State, Vectors, pattern, select};
use crate::reducer::Settings;
use axiswise_simd::*;
use std::marker::PhantomData;

/// The greatest key, and the lowest index that has it. That is −1, the highest as unsigned, while
/// there is no element.
pub struct Position;

impl Position {
    /// Adds `shift` to the index of one column of `states`, if it has an element.
    ///
    /// # Safety
    /// The states have that column.
    #[inline]
    pub unsafe fn shift(states: *mut u8, column: usize, shift: i64) {
        // SAFETY: the caller's promise.
        let index =
            unsafe { &mut (*states.cast::<[[i64; 8]; 2]>().add(column / 8))[1][column % 8] };
        *index += if *index < 0 { 0 } else { shift };
    }
}

impl State for Position {
    type Of<S: Simd> = [i64x8<S>; 2];
    type Lanes = Of<i64>;

    #[inline(always)]
    fn identity<S: Simd>(simd: S) -> Self::Of<S> {
        [lowest(simd), i64x8::splat(simd, -1)]
    }

    #[inline(always)]
    fn merge<S: Simd>(a: Self::Of<S>, b: Self::Of<S>) -> Self::Of<S> {
        let earlier = b[1].cast_unsigned().simd_lt(a[1].cast_unsigned());
        let wins = b[0].simd_gt(a[0]) | (b[0].simd_eq(a[0]) & earlier);
        [wins.select(b[0], a[0]), wins.select(b[1], a[1])]
    }

    #[inline(always)]
    fn finish<S: Simd>([_, index]: Self::Of<S>, results: Results<'_, S>) {
        results.write(index);
    }
}

/// With `FLOAT`, the zeros tie and every NaN, which starts above the offset, is the greatest.
pub struct ArgExtreme<W, const FLOAT: bool>(PhantomData<W>);

impl<W: Word, const FLOAT: bool> ArgExtreme<W, FLOAT> {
    #[inline(always)]
    pub fn key<S: Simd>(x: W::Of<S>, settings: &Settings) -> W::Ints<S> {
        let x = W::ints(x);
        let simd = x.token();
        let key = x ^ pattern::<S, W::Ints<S>>(simd, settings.flip);
        if !FLOAT {
            return key;
        }
        // The flip puts the numbers that rank below zero at the lower end of the integers.
        let (nan, zero) = (Self::nan_key(simd, settings), pattern::<S, W::Ints<S>>(simd, 0));
        let magnitude = x & pattern::<S, W::Ints<S>>(simd, settings.keep);
        select(
            key.simd_lt(nan + lowest::<S, W::Ints<S>>(simd)),
            zero - magnitude,
            magnitude.min(nan),
        )
    }

    /// The key of every NaN.
    #[inline(always)]
    pub fn nan_key<S: Simd>(simd: S, settings: &Settings) -> W::Ints<S> {
        pattern::<S, W::Ints<S>>(simd, settings.offset) - !pattern::<S, W::Ints<S>>(simd, 0)
    }
}

impl<W: Word, const FLOAT: bool> Absorb for ArgExtreme<W, FLOAT> {
    type Lanes = W;
    type State = Position;
    const BLOCK: usize = 128;
    const PICOS: usize = if FLOAT { 1000 } else { 600 };

    #[inline(always)]
    fn absorb<S: Simd>(
        states: Parts<Position, S>,
        run: impl Run<S, W>,
        settings: &Settings,
    ) -> Parts<Position, S> {
        let simd = run.simd();
        let (zero, least): (W::Ints<S>, W::Ints<S>) = (pattern(simd, 0), lowest(simd));
        // If no key beats the least, a whole first step holds the winner.
        let at = if run.whole().is_some() { zero } else { !zero };
        let [best, at, _] = run.fold::<1, _>(
            [least, at, zero],
            #[inline(always)]
            |[best, at, step], x, live| {
                let key = Self::key(x, settings);
                let (wins, best) = match live.0 {
                    None => (key.simd_gt(best), best.max(key)),
                    Some(live) => (
                        live & (key.simd_gt(best) | at.simd_lt(zero)),
                        select(live, best.max(key), best),
                    ),
                };
                [best, select(wins, step, at), step - !zero]
            },
            #[inline(always)]
            |only, _| only,
        );
        let (indices, best, at) = (run.indices(), W::widen(best), W::widen(at));
        let lanes = Of::<i64>::iota(simd) * indices.per_lane;
        let mut states = states;
        for part in 0..W::LEN / 8 {
            let first = indices.first.wrapping_add(indices.per_lane.wrapping_mul(8 * part as i64));
            let index = lanes + first + at[part] * indices.per_step;
            let found = [best[part], index | at[part].simd_lt(0).to_vector()];
            states[part] = Position::merge(states[part], found);
        }
        states
    }
}
