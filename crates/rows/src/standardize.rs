//! Layer and RMS normalisation.
//!
//! One pass sums the elements and their squares. It is repeated only if that lost something: at
//! another scale if the squares left the range, and about a pivot if the mean dwarfs the spread.

use crate::loops::{Operation, Record};
use crate::strip::{Strip, Walk};
use axiswise_lane::Settings;
use axiswise_math::Real;
use axiswise_simd::*;

/// The statistics are the count, a power of two that scales the elements, their mean as a pivot
/// and an offset, and their variance. Unless it is `CENTRED`, the mean is taken to be 0.
pub struct Standardize<const CENTRED: bool>;

/// The pivot comes near the mean with one move, and is the nearest float with the next.
const PIVOT_MOVES: usize = 2;
/// The mean of so few elements often dwarfs their spread, so it is the first pivot.
const SHORT: f64 = 16.0;

/// The power of two that brings the largest element near 1, short of making `eps` overflow.
#[inline(always)]
fn fitting_scale<S: Simd, V: Real<S>, K: Walk>(strip: Strip<S, V, K>, settings: &Settings) -> V {
    let one = strip.constant(1.0);
    let least = one.by_width(f32::MIN_POSITIVE.into(), f64::MIN_POSITIVE);
    let peak = strip.greatest(
        least.max(strip.constant(settings.root_eps * 1e-9)),
        #[inline(always)]
        |x| x.abs(),
    );
    let exponent = peak.min(one / least).to_bits() & strip.constant(f64::INFINITY).to_bits();
    V::from_bits(one.to_bits() + one.to_bits() - exponent)
}

impl<const CENTRED: bool> Operation<5> for Standardize<CENTRED> {
    type Prepared<V: Copy> = [V; 4];
    const PICOS: usize = 1_400;

    #[inline(always)]
    fn measure<S: Simd, V: Real<S>, K: Walk>(strip: Strip<S, V, K>, settings: &Settings) -> [V; 5] {
        let (zero, share) = (strip.constant(0.0), strip.constant(1.0 / strip.count()));
        let (mut scale, mut pivot) = (strip.constant(1.0), zero);
        if CENTRED && strip.count() <= SHORT {
            let [sum] = strip.sums(
                [],
                #[inline(always)]
                |[sum], [], place| [sum + place.load()],
            );
            pivot = sum * share;
        }
        let (mut scaled, mut moves) = (false, 0);
        loop {
            let [sum, squares] = strip.sums(
                [scale, pivot],
                #[inline(always)]
                |[sum, squares], [scale, pivot], place| {
                    let x = place.load();
                    let deviation = if CENTRED { fma(x, scale, -pivot) } else { x * scale };
                    [
                        if CENTRED { sum + deviation } else { sum },
                        fma(deviation, deviation, squares),
                    ]
                },
            );
            let (offset, square) = (if CENTRED { sum * share } else { zero }, squares * share);
            let safe = square.simd_ge(zero.by_width(1e-15, 1e-240))
                & square.simd_le(zero.by_width(1e30, 1e270));
            if !std::mem::replace(&mut scaled, true) && strip.any(!safe) {
                std::hint::cold_path();
                scale = safe.select(scale, fitting_scale(strip, settings));
                pivot = safe.select(pivot, zero);
                continue;
            }
            let (variance, moved) = (fma(-offset, offset, square), pivot + offset);
            let far = (offset * offset).simd_ge(variance) & moved.simd_ne(pivot);
            if !CENTRED || moves == PIVOT_MOVES || !strip.any(far) {
                return [strip.constant(strip.count()), scale, pivot, offset, variance.abs()];
            }
            (pivot, moves) = (far.select(moved, pivot), moves + 1);
        }
    }

    #[inline(always)]
    fn merge<S: Simd>(a: Record<S, 5>, b: Record<S, 5>) -> Record<S, 5> {
        #[inline(always)]
        fn at<S: Simd>(record: Record<S, 5>, scale: f64x8<S>) -> [f64x8<S>; 3] {
            let [_, old, pivot, offset, variance] = record;
            let ratio = scale / old;
            [pivot * ratio, offset * ratio, variance * ratio * ratio]
        }
        let (count, scale) = (a[0] + b[0], a[1].min(b[1]));
        let (a_share, b_share) = (a[0] / count, b[0] / count);
        let ([pivot, offset, a_variance], [b_pivot, b_offset, b_variance]) =
            (at(a, scale), at(b, scale));
        let apart = (b_pivot - pivot) + (b_offset - offset);
        let variance = a_share * (a_variance + b_share * apart * apart) + b_share * b_variance;
        Self::settle([count, scale, pivot, offset + b_share * apart, variance], false)
    }

    /// Moves the pivot to the mean, so that the offset stays small beside the spread.
    #[inline(always)]
    fn settle<S: Simd>(record: Record<S, 5>, single: bool) -> Record<S, 5> {
        let [count, scale, pivot, offset, variance] = record;
        let moved = if single { f32x8::shorten(pivot + offset).extend() } else { pivot + offset };
        [count, scale, moved, offset - (moved - pivot), variance]
    }

    #[inline(always)]
    fn prepare<S: Simd, V: Real<S>>(statistics: [V; 5], settings: &Settings) -> [V; 4] {
        let [_, scale, pivot, offset, variance] = statistics;
        let (zero, root_eps) = (scale.constant(0.0), scale.constant(settings.root_eps) * scale);
        let spread = fma(root_eps, root_eps, variance).sqrt();
        let inverse = spread.simd_eq(zero).select(zero, spread.recip());
        [scale, -pivot, -offset * inverse, inverse]
    }

    #[inline(always)]
    fn write<S: Simd, V: Real<S>, K: Walk>(strip: Strip<S, V, K>, prepared: [V; 4]) {
        strip.map(
            prepared,
            #[inline(always)]
            |[scale, less_pivot, less_offset, inverse], place| {
                place.look_ahead();
                let (x, weight) = (place.load(), place.coefficient(0));
                match CENTRED {
                    true => fma(
                        fma(fma(x, scale, less_pivot), inverse, less_offset),
                        weight,
                        place.coefficient(1),
                    ),
                    false => x * scale * inverse * weight,
                }
            },
        );
    }
}
