//! Shortcuts that compute in the floats' own width.

use super::{Batch, Shortcut, add_each};
use crate::loops::{Floats, Live, Of, Results};
use crate::states::{
    Factors, OFF_CENTRE, Product, SMALLEST_SQUARES, Watched, add_power, tally_exponential,
};
use axiswise_math::{Real, log1p};
use axiswise_simd::*;
use std::marker::PhantomData;

#[inline(always)]
fn is_finite<S: Simd, V: Real<S>>(x: V) -> V::Mask {
    x.abs().simd_le(x.by_width(f32::MAX.into(), f64::MAX))
}

#[inline(always)]
fn powers<S: Simd, F: Floats, const PAIRED: bool, const SQUARED: bool>(
    batch: impl Batch<S, F, F>,
    zero: F::Real<S>,
) -> F::Real<S> {
    batch.fold::<PAIRED, _>(
        -zero,
        zero.bitcast(),
        #[inline(always)]
        |total, at| match SQUARED {
            true => add_power::<S, _, true>(total, at.live.or_zero(F::real(at.x))),
            false => at.live.plus(total, F::real(at.x)),
        },
        #[inline(always)]
        |a, b| a + b,
    )
}

/// Whether the `squares` of the deviations from `centre` neither overflowed nor lost to underflow.
#[inline(always)]
fn are_sound<S: Simd, F: Floats>(
    batch: impl Batch<S, F, F>,
    results: Results<'_, S>,
    squares: F::Real<S>,
    centre: F::Real<S>,
) -> bool {
    let large = squares.simd_ge(squares.by_width(SMALLEST_SQUARES.into(), 1e-290));
    if results.all(large & is_finite(squares)) {
        return true;
    }
    std::hint::cold_path();
    let zero = F::zero(results.simd);
    let peak = batch.fold::<false, _>(
        zero,
        centre.bitcast(),
        #[inline(always)]
        |peak, at| {
            at.live.pick(peak.max((F::real(at.x) - at.given.bitcast::<F::Real<S>>()).abs()), peak)
        },
        #[inline(always)]
        |a, b| a.max(b),
    );
    results.all((large | peak.simd_eq(zero)) & is_finite(squares))
}

/// Sums and means, which may skip NaNs.
pub struct FloatSum<F, const SKIPS: bool>(PhantomData<F>);

impl<F: Floats, const SKIPS: bool> Shortcut for FloatSum<F, SKIPS> {
    type Input = F;
    type Width = F;
    /// No `f32` is rounded more than seven times.
    const LONGEST: [usize; 2] = if F::LEN == 16 { [14, 3] } else { [120, 16] };
    const PAIRED: bool = true;

    #[inline(always)]
    fn reduce<S: Simd>(batch: impl Batch<S, F, F>, results: Results<'_, S>) -> bool {
        let zero = F::zero(results.simd);
        let (total, count);
        if const { SKIPS } {
            [total, count] = batch.fold::<true, _>(
                [-zero; 2],
                zero.bitcast(),
                #[inline(always)]
                |[total, count], at| {
                    let x = F::real(at.x);
                    let present = Live(Some(at.live.and(x.simd_eq(x))));
                    [present.plus(total, x), present.plus(count, zero.constant(1.0))]
                },
                add_each,
            );
        } else {
            (total, count) =
                (powers::<S, F, true, false>(batch, zero), zero.constant(results.length()));
        }
        // Sums start at −0, which costs nothing to add to, but none ends as that.
        let (total, sound) = (total + zero, results.all(is_finite(total)));
        if sound {
            results.write(if results.settings.divides { total / count } else { total });
        }
        sound
    }
}

pub struct Norm<F>(PhantomData<F>);

impl<F: Floats> Shortcut for Norm<F> {
    type Input = F;
    type Width = F;

    #[inline(always)]
    fn reduce<S: Simd>(batch: impl Batch<S, F, F>, results: Results<'_, S>) -> bool {
        let zero = F::zero(results.simd);
        let squares = powers::<S, F, false, true>(batch, zero);
        let sound = are_sound(batch, results, squares, zero);
        if sound {
            results.write(squares.sqrt());
        }
        sound
    }
}

/// The mean in one pass, and the deviations from it in a second.
pub struct Variance<F>(PhantomData<F>);

impl<F: Floats> Shortcut for Variance<F> {
    type Input = F;
    type Width = F;

    #[inline(always)]
    fn reduce<S: Simd>(batch: impl Batch<S, F, F>, results: Results<'_, S>) -> bool {
        let zero = F::zero(results.simd);
        let (length, freedom) = (results.length(), results.length() - results.correction());
        let mean = powers::<S, F, false, false>(batch, zero) / zero.constant(length);
        let [sum, squares] = batch.fold::<false, _>(
            [zero; 2],
            mean.bitcast(),
            #[inline(always)]
            |[sum, squares], at| {
                let deviation = at.live.or_zero(F::real(at.x) - at.given.bitcast::<F::Real<S>>());
                [sum + deviation, fma(deviation, deviation, squares)]
            },
            add_each,
        );
        let excess = sum * (sum * zero.constant(1.0 / length));
        let sound = (1.0..=1024.0).contains(&freedom)
            && results.all(excess.simd_le(squares * zero.constant(OFF_CENTRE)))
            && are_sound(batch, results, squares, mean);
        if sound {
            let variance = (squares - excess) / zero.constant(freedom);
            results.write(if results.settings.roots { variance.sqrt() } else { variance });
        }
        sound
    }
}

pub struct LogSumExp<F>(PhantomData<F>);

impl<F: Floats> Shortcut for LogSumExp<F> {
    type Input = F;
    type Width = F;

    #[inline(always)]
    fn reduce<S: Simd>(batch: impl Batch<S, F, F>, results: Results<'_, S>) -> bool {
        let zero = F::zero(results.simd);
        let top = batch.fold::<false, _>(
            zero.constant(f64::NEG_INFINITY),
            zero.bitcast(),
            #[inline(always)]
            |top, at| at.live.pick(top.max(F::real(at.x)), top),
            #[inline(always)]
            |a, b| a.max(b),
        );
        let [ties, rest] = batch.fold::<false, _>(
            [zero; 2],
            top.bitcast(),
            #[inline(always)]
            |tally, at| tally_exponential(tally, F::real(at.x), at.given.bitcast(), at.live),
            add_each,
        );
        let (top, above) = (F::widen(top), F::widen(log1p((ties - zero.constant(1.0)) + rest)));
        results.each_part::<F>(
            #[inline(always)]
            |part, results| results.write_real(top[part] + above[part]),
        );
        true
    }
}

impl<F: Factors> Shortcut for Product<F> {
    type Input = F;
    type Width = Of<f64>;

    #[inline(always)]
    fn reduce<S: Simd>(batch: impl Batch<S, F, Of<f64>>, results: Results<'_, S>) -> bool {
        let product = batch.fold::<false, _>(
            Watched::<S, F>::one(results.simd),
            i64x8::splat(results.simd, 0),
            #[inline(always)]
            |product, at| product.times(at.x, at.live),
            #[inline(always)]
            |a, b| a.join(b),
        );
        let sound = results.all(product.is_safe());
        if sound {
            F::write(product.value(), results);
        }
        sound
    }
}
