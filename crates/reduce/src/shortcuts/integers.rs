//! Shortcuts in integer lanes, which never give up on account of the values' size.

use super::{Batch, Shortcut};
use crate::loops::{Of, Results, State, pattern};
use crate::states::*;
use axiswise_simd::*;

impl<L: Integers, const FLOAT: bool> Shortcut for Extreme<L, FLOAT> {
    type Input = L;
    type Width = L;
    const LONGEST: [usize; 2] = [256, 24];

    #[inline(always)]
    fn reduce<S: Simd>(batch: impl Batch<S, L, L>, results: Results<'_, S>) -> bool {
        let least = Self::identity(results.simd);
        let best = batch.fold::<false, _>(
            least,
            least,
            #[inline(always)]
            |best, at| Self::raise(best, at.x, at.live, results.settings),
            Self::merge,
        );
        Self::finish(best, results);
        true
    }
}

impl<W: Word, const FLOAT: bool> Shortcut for ArgExtreme<W, FLOAT> {
    type Input = W;
    type Width = W;
    const LONGEST: [usize; 2] = [256, 24];

    #[inline(always)]
    fn reduce<S: Simd>(batch: impl Batch<S, W, W>, results: Results<'_, S>) -> bool {
        let Results { simd, settings, .. } = results;
        let (zero, least): (W::Ints<S>, W::Ints<S>) = (pattern(simd, 0), lowest(simd));
        // If no key beats the least, the first element wins.
        let [best, index] = batch.fold::<false, _>(
            [least, zero],
            zero,
            #[inline(always)]
            |[best, index], at| {
                let key = Self::key(at.x, settings);
                let key = at.live.pick(key, least);
                [best.max(key), W::select(key.simd_gt(best), at.index, index)]
            },
            #[inline(always)]
            |a, b| {
                let wins = b[0].simd_gt(a[0]) | (b[0].simd_eq(a[0]) & b[1].simd_lt(a[1]));
                [a[0].max(b[0]), W::select(wins, b[1], a[1])]
            },
        );
        let sound = !settings.skips || results.all(best.simd_ne(!least));
        if sound {
            let index = W::widen(index);
            results.each_part::<W>(
                #[inline(always)]
                |part, results| results.write(index[part]),
            );
        }
        sound
    }
}

impl<W: Word, T: Term<W>> Shortcut for Terms<W, T> {
    type Input = W;
    type Width = W;
    const LONGEST: [usize; 2] = [256, 24];

    #[inline(always)]
    fn reduce<S: Simd>(batch: impl Batch<S, W, W>, results: Results<'_, S>) -> bool {
        let zero: W::Ints<S> = pattern(results.simd, 0);
        let totals = W::widen(batch.fold::<false, _>(
            zero,
            zero,
            #[inline(always)]
            |total, at| Self::add(total, at.x, at.live, results.settings),
            #[inline(always)]
            |a, b| a + b,
        ));
        results.each_part::<W>(
            #[inline(always)]
            |part, results| Wrapping::<false>::finish(totals[part], results),
        );
        true
    }
}

impl Shortcut for IntegerProduct {
    type Input = Of<i64>;
    type Width = Of<i64>;

    #[inline(always)]
    fn reduce<S: Simd>(batch: impl Batch<S, Of<i64>, Of<i64>>, results: Results<'_, S>) -> bool {
        let one = Wrapping::<true>::identity(results.simd);
        results.write(batch.fold::<false, _>(
            one,
            one,
            #[inline(always)]
            |product, at| at.live.pick(product * at.x, product),
            Wrapping::<true>::merge,
        ));
        true
    }
}
