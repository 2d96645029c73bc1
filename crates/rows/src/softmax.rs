//! Softmax and its logarithm, from exponentials of the distances below the maximum.

use crate::loops::{Operation, Record, plain_stage};
use crate::strip::Strip;
use axiswise_lane::Settings;
use axiswise_math::{Real, exp, log1p};
use axiswise_simd::*;
use std::cell::Cell;

/// The statistics are the maximum and two parts of the sum. For the logarithm, the first part
/// counts the elements at the maximum, so that the others' small terms are not rounded away.
pub struct Softmax<const LOG: bool>;

/// It is finite where all elements are −∞, so that such a part of a lane sums to 0.
#[inline(always)]
fn maximum<S: Simd, V: Real<S>, const DOWN: bool>(strip: Strip<S, V, DOWN>) -> V {
    strip.greatest(
        strip.constant(if V::SINGLE { f32::MIN.into() } else { f64::MIN }),
        #[inline(always)]
        |x| x,
    )
}

impl<const LOG: bool> Operation<3> for Softmax<LOG> {
    const PICOS: usize = 3_500;
    const SHORT_VECTORS: usize = 2;

    #[inline(always)]
    fn measure<S: Simd, V: Real<S>, const DOWN: bool>(
        strip: Strip<S, V, DOWN>,
        _: &Settings,
    ) -> [V; 3] {
        let (top, zero) = (maximum(strip), strip.constant(0.0));
        let [ties, rest] = strip.sums(
            #[inline(always)]
            |[ties, rest], place| {
                strip.look_ahead(place);
                let below = strip.load(place) - top;
                let (tie, term) = (below.simd_eq(zero), exp(below));
                match LOG {
                    true => [tie.select(ties + term, ties), tie.select(rest, rest + term)],
                    false => [ties, rest + term],
                }
            },
        );
        [top, if LOG { ties } else { zero }, rest]
    }

    #[inline(always)]
    fn merge<S: Simd>([a, a_ties, a_rest]: Record<S, 3>, b: Record<S, 3>) -> Record<S, 3> {
        let [b, b_ties, b_rest] = b;
        let (first, tie) = (a.simd_ge(b), a.simd_eq(b));
        let (ties, rest) = (first.select(a_ties, b_ties), first.select(a_rest, b_rest));
        let lesser = first.select(b_ties + b_rest, a_ties + a_rest) * exp(-(a - b).abs());
        [first.select(a, b), tie.select(ties + b_ties, ties), rest + tie.select(b_rest, lesser)]
    }

    #[inline(always)]
    fn prepare<S: Simd, V: Real<S>>([top, ties, rest]: [V; 3], _: &Settings) -> [V; 3] {
        let one = top.constant(1.0);
        // Adding zero makes the sign of a maximum of zero irrelevant.
        [top + top.constant(0.0), ties, if LOG { log1p((ties - one) + rest) } else { one / rest }]
    }

    #[inline(always)]
    fn write<S: Simd, V: Real<S>, const DOWN: bool>(strip: Strip<S, V, DOWN>, prepared: [V; 3]) {
        let [top, _, total] = prepared;
        strip.for_each(
            #[inline(always)]
            |place| {
                strip.look_ahead(place);
                let below = strip.load(place) - top;
                strip.store(place, if LOG { below - total } else { exp(below) * total });
            },
        );
    }

    /// Keeps the exponentials in the target. A partial store is slow to read back, so that of a
    /// row's tail is held instead.
    #[inline(always)]
    fn stage<S: Simd, V: Real<S>, const DOWN: bool>(
        stage: usize,
        strip: Strip<S, V, DOWN>,
        held: [V; 3],
        settings: &Settings,
    ) -> [V; 3] {
        let [top, tail, inverse] = held;
        match stage {
            _ if LOG => plain_stage::<S, V, Self, 3, DOWN>(stage, strip, held, settings),
            0 => [maximum(strip), tail, inverse],
            1 => {
                let tail = Cell::new(tail);
                let [sum] = strip.sums(
                    #[inline(always)]
                    |[sum], place| {
                        strip.look_ahead(place);
                        let term = exp(strip.load(place) - top);
                        if place.is_tail {
                            tail.set(term)
                        } else {
                            strip.store(place, term)
                        }
                        [sum + term]
                    },
                );
                [top, tail.get(), strip.constant(1.0) / sum]
            }
            _ => {
                strip.for_each(
                    #[inline(always)]
                    |place| {
                        let term = if place.is_tail { tail } else { strip.reload(place) };
                        strip.store(place, term * inverse);
                    },
                );
                held
            }
        }
    }
}
