//! Softmax and its logarithm, from exponentials of the distances below the maximum.

use crate::loops::{Operation, Record};
use crate::strip::{Strip, Walk};
use axiswise_lane::Settings;
use axiswise_math::{Real, exp, log1p};
use axiswise_simd::*;

/// The statistics are the maximum and two parts of the sum. For the logarithm, the first part
/// counts the elements at the maximum, so that the others' small terms are not rounded away.
pub struct Softmax<const LOG: bool>;

/// It is finite where all elements are −∞, so that such a part of a lane sums to 0.
#[inline(always)]
fn maximum<S: Simd, V: Real<S>, K: Walk>(strip: Strip<S, V, K>) -> V {
    strip.greatest(
        strip.constant(if V::SINGLE { f32::MIN.into() } else { f64::MIN }),
        #[inline(always)]
        |x| x,
    )
}

impl<const LOG: bool> Operation<3> for Softmax<LOG> {
    type Prepared<V: Copy> = [V; 2];
    const PICOS: usize = 3_000;

    #[inline(always)]
    fn measure<S: Simd, V: Real<S>, K: Walk>(strip: Strip<S, V, K>, _: &Settings) -> [V; 3] {
        let (top, zero) = (maximum(strip), strip.constant(0.0));
        let [ties, rest] = strip.sums(
            [top],
            #[inline(always)]
            |[ties, rest], [top], place| {
                place.look_ahead();
                let below = place.load() - top;
                let (tie, term) = (below.simd_eq(zero), exp(below));
                if LOG {
                    return [tie.select(ties + term, ties), tie.select(rest, rest + term)];
                }
                place.shelve(term);
                [ties, rest + term]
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
    fn prepare<S: Simd, V: Real<S>>([top, ties, rest]: [V; 3], _: &Settings) -> [V; 2] {
        let one = top.constant(1.0);
        // Adding zero makes the sign of a maximum of zero irrelevant.
        [top + top.constant(0.0), if LOG { log1p((ties - one) + rest) } else { one / rest }]
    }

    #[inline(always)]
    fn write<S: Simd, V: Real<S>, K: Walk>(strip: Strip<S, V, K>, prepared: [V; 2]) {
        if !LOG && strip.is_whole {
            return strip.map(
                [prepared[1]],
                #[inline(always)]
                |[inverse], place| place.shelved() * inverse,
            );
        }
        strip.map(
            prepared,
            #[inline(always)]
            |[top, total], place| {
                place.look_ahead();
                let below = place.load() - top;
                if LOG { below - total } else { exp(below) * total }
            },
        );
    }
}
