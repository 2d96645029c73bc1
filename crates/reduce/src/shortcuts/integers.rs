//! Shortcuts that read integer lanes.

use super::{Batch, Shortcut, add_each};
use crate::loops::{Of, Results, State, pattern, select};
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
                [best.max(key), select(key.simd_gt(best), at.index, index)]
            },
            #[inline(always)]
            |a, b| {
                let wins = b[0].simd_gt(a[0]) | (b[0].simd_eq(a[0]) & b[1].simd_lt(a[1]));
                [a[0].max(b[0]), select(wins, b[1], a[1])]
            },
        );
        let sound = !settings.skips || results.all(best.simd_ne(Self::nan_key(simd, settings)));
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

impl Shortcut for ByteMoments {
    type Input = Of<i32>;
    type Width = Of<i32>;
    const LONGEST: [usize; 2] = [256, 24];

    #[inline(always)]
    fn reduce<S: Simd>(batch: impl Batch<S, Of<i32>, Of<i32>>, results: Results<'_, S>) -> bool {
        let zero = i32x16::splat(results.simd, 0);
        let [sum, squares] = batch.fold::<false, _>(
            [zero; 2],
            zero,
            #[inline(always)]
            |totals, at| Self::add(totals, at.x, at.live),
            add_each,
        );
        let count = f64x8::splat(results.simd, results.length());
        let (sum, squares) = (Self::floats(sum), Self::floats(squares));
        results.each_part::<Of<i32>>(
            #[inline(always)]
            |part, results| Tallies::finish([count, sum[part], squares[part]], results),
        );
        true
    }
}

/// The distances from the greatest element, which are exact as integers.
impl Shortcut for Moments<Whole> {
    type Input = Of<i64>;
    type Width = Of<i64>;

    #[inline(always)]
    fn reduce<S: Simd>(batch: impl Batch<S, Of<i64>, Of<i64>>, results: Results<'_, S>) -> bool {
        let (simd, flip) = (results.simd, results.settings.flip as i64);
        let least: i64x8<S> = lowest(simd);
        let top = batch.fold::<false, _>(
            least,
            least,
            #[inline(always)]
            |top, at| at.live.pick(top.max(at.x ^ flip), top),
            #[inline(always)]
            |a, b| a.max(b),
        );
        let [sum, squares] = batch.fold::<false, _>(
            [f64x8::splat(simd, 0.0); 2],
            top ^ flip,
            #[inline(always)]
            |[sum, squares], at| {
                let distance: f64x8<S> =
                    at.live.or_zero(at.given - at.x).cast_unsigned().to_float();
                [sum + distance, fma(distance, distance, squares)]
            },
            add_each,
        );
        let count = f64x8::splat(simd, results.length());
        let spread = count * squares - sum * sum;
        // Cancellation may take five bits.
        let sound = results.all((spread * 32.0).simd_ge(count * squares));
        if sound {
            results.write_root(results.per_freedom(spread, count));
        }
        sound
    }
}
