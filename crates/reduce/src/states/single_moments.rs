//! The variance of `f32` and narrower floats, a block at a time in their own lanes.

use super::moments::{Deviations, Moments};
use super::powers::all_equal;
use super::precision::Single;
use crate::loops::{Absorb, Floats, Live, Of, Parts, Run, same_place};
use crate::reducer::Settings;
use axiswise_simd::*;

/// The share of a block's squares that the distance from its rounded mean to the true one may make
/// up. With that, and 32 additions in a row at most, the variance errs by under 2⁻¹⁸.
pub const OFF_CENTRE: f64 = 1.0 / 16.0;
/// Beside a sum of `f32` squares of this size, those that underflowed do not matter.
pub const SMALLEST_SQUARES: f32 = 1e-30;

pub struct SingleMoments;

impl Absorb for SingleMoments {
    type Lanes = Of<f32>;
    type State = Moments<Single>;
    const BLOCK: usize = 64;
    const PICOS: usize = 700;

    /// Takes the deviations from the states' pivots. If those are too far off, it takes them from
    /// the block's mean, and failing that it starts again in `f64`.
    #[inline(always)]
    fn absorb<S: Simd>(
        [low, high]: Parts<Self::State, S>,
        run: impl Run<S, Of<f32>>,
        settings: &Settings,
    ) -> Parts<Self::State, S> {
        let zero = f32x16::splat(run.simd(), 0.0);
        let whole = run.whole().map_or(0, |(steps, _)| steps);
        // Fewer additions in a row leave more room for cancellation.
        let off_centre = match whole {
            0 => OFF_CENTRE as f32,
            1..=32 => 0.5,
            _ => 0.25,
        };
        let known = Of::<f32>::narrow([low.pivot(), high.pivot()]);
        let (mut pivot, mut is_mean) = (known.abs().simd_le(f32::MAX).select(known, zero), false);
        let [count, sum, squares] = loop {
            let [count, sum, squares] = run.fold::<4, _>(
                [zero; 3],
                #[inline(always)]
                |[count, sum, squares], x, live| {
                    let deviation = live.or_zero(x - pivot);
                    let count = if live.0.is_some() { live.plus(count, zero + 1.0) } else { count };
                    [count, sum + deviation, fma(deviation, deviation, squares)]
                },
                // Only the last accumulator meets steps that are not whole.
                #[inline(always)]
                |a, b| [b[0], a[1] + b[1], a[2] + b[2]],
            );
            let count = count + whole as i32 as f32;
            let centred = (sum * sum).simd_le(squares * (count * off_centre));
            let in_range = squares.simd_ge(SMALLEST_SQUARES) & squares.simd_le(1e36);
            let sound = (centred & in_range) | (count.simd_le(1.0) & sum.simd_eq(0.0));
            if sound.all_true() || is_mean && (sound | all_equal(run, pivot)).all_true() {
                break [count, sum, squares];
            }
            if is_mean {
                std::hint::cold_path();
                let mut states = [low, high];
                for (high, state) in states.iter_mut().enumerate() {
                    *state = Moments::absorb([*state; 2], Half(run, high == 1), settings)[0];
                }
                return states;
            }
            (pivot, is_mean) = (pivot + sum / count.max(1.0), opaque(1) == 1);
        };
        let (count, pivot) = (Of::<f32>::widen(count), Of::<f32>::widen(pivot));
        let (sum, squares) = (Of::<f32>::widen(sum), Of::<f32>::widen(squares));
        [
            low.with_centred(Deviations::new(count[0], pivot[0], sum[0], squares[0])),
            high.with_centred(Deviations::new(count[1], pivot[1], sum[1], squares[1])),
        ]
    }
}

/// The low or the high lanes of a run, as `f64`s in one accumulator.
#[derive(Clone, Copy)]
struct Half<R>(R, bool);

impl<S: Simd, R: Run<S, Of<f32>>> Run<S, Of<f64>> for Half<R> {
    same_place!();

    #[inline(always)]
    fn whole(self) -> Option<(usize, f64x8<S>)> {
        None
    }

    #[inline(always)]
    fn fold<const WAYS: usize, A: Copy>(
        self,
        start: A,
        step: impl Fn(A, f64x8<S>, Live<mask64x8<S>>) -> A,
        join: impl Fn(A, A) -> A,
    ) -> A {
        let Half(run, is_high) = self;
        run.fold::<1, A>(
            start,
            #[inline(always)]
            |total, x, live| {
                let bits = match live.0 {
                    Some(live) => live.to_bitmask() >> (8 * u32::from(is_high)),
                    None => u64::MAX,
                };
                let half = if is_high { x.split().1 } else { x.split().0 };
                step(total, half.extend(), Live(Some(mask64x8::from_bitmask(x.simd, bits))))
            },
            join,
        )
    }
}
