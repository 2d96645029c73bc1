//! Finding each element's slot.
//!
//! A scale that never falls puts evenly spaced edges near the integers. Rounding on that scale gives
//! an element's nearest edge, and what remains is to tell which side of it the element is on.

use super::COPIES;
use super::tally::{MOST_VECTORS, tally};
use crate::packing::{counter, pack};
use axiswise_simd::{Kernel, SimdFloatElement, f32x16, f64x8, prelude::*};
use axiswise_simd::{first_lanes, load, load_first};
use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::slice::from_raw_parts_mut;

/// Positions are clamped this far outside the outer edges, and no edge may drift as far.
const BEYOND: f64 = 0.25;

pub trait Float: SimdFloatElement<Bits: Into<u64>> + Into<f64> {
    type Vector<S: Simd>: SimdFloat<S, Element = Self>;
    /// Adding this rounds a small value to an integer, and leaves that in the sum's low bits.
    const ROUNDER: Self;

    fn nearest(value: f64) -> Self;

    fn successor(self) -> Self;
}

macro_rules! floats {
    ($($float:ident $vector:ident),*) => {$(
        impl Float for $float {
            type Vector<S: Simd> = $vector<S>;
            const ROUNDER: $float = 1.5 / $float::EPSILON;

            #[inline(always)]
            fn nearest(value: f64) -> $float {
                value as $float
            }

            #[inline(always)]
            fn successor(self) -> $float {
                self.next_up()
            }
        }
    )*};
}

floats!(f32 f32x16, f64 f64x8);

/// How evenly the edges are spaced.
#[derive(Clone, Copy)]
pub enum Spacing {
    /// A multiplication and an addition give each edge but the last, so vectors can compare.
    Exact,
    /// No edge is further than this from its integer. Elements that are nearer are looked up.
    Drifting(f64),
    /// Every element is searched for.
    Uneven,
}

pub struct Count {
    pub source: *const u8,
    pub count: usize,
    pub edges: *const [f64],
    pub tables: [*mut u64; COPIES],
    pub spacing: *mut Option<Spacing>,
}

pub struct Counter<F>(PhantomData<F>);

impl<F: Float> Kernel for Counter<F> {
    type Args = Count;

    #[inline(always)]
    unsafe fn run<S: Simd>(simd: S, &Count { source, count, edges, tables, spacing }: &Count) {
        // SAFETY: `Binning::count` makes these from references.
        let (edges, spacing, source) = unsafe { (&*edges, &mut *spacing, source.cast::<F>()) };
        let (bins, lanes) = (edges.len() - 1, F::Vector::<S>::LEN);
        let (origin, span) = (F::nearest(edges[0]), edges[bins] - edges[0]);
        let (scale, width) = (F::nearest(bins as f64 / span), F::nearest(span / bins as f64));
        let spacing = match *spacing {
            Some(known) => known,
            None => *spacing.insert(measure(edges, origin, scale, width)),
        };
        let drift = match spacing {
            Spacing::Exact => None,
            Spacing::Drifting(drift) => Some(F::nearest(drift)),
            // SAFETY: the promise made to `Binning::count`.
            Spacing::Uneven => unsafe {
                return search(source, count, edges, from_raw_parts_mut(tables[0].add(1), bins));
            },
        };
        let last = F::nearest(edges[bins]);
        let past_last = if last.into() > edges[bins] { last } else { last.successor() };
        let (lowest, highest) = (F::nearest(-BEYOND), F::nearest(bins as f64 + BEYOND));
        let lowest = F::Vector::<S>::splat(simd, lowest);
        let (past_last, rounder) =
            (SimdBase::splat(simd, past_last), F::Vector::<S>::splat(simd, F::ROUNDER));
        let (nan, one_more) = (F::Vector::<S>::splat(simd, F::nearest(f64::NAN)), counter(simd));

        let mut arrays = [const { MaybeUninit::<[F::Vector<S>; MOST_VECTORS]>::uninit() }; 3];
        let slots = arrays[0].as_mut_ptr().cast::<<F::Vector<S> as SimdFloat<S>>::Bits>();
        let (nearby, unsure) =
            (arrays[1].as_mut_ptr().cast::<F::Bits>(), arrays[2].as_mut_ptr().cast::<F>());
        let block = MOST_VECTORS * lanes;
        for start in (0..count.div_ceil(block)).map(|number| number * block) {
            let (len, mut doubts) = (block.min(count - start), 0);
            // SAFETY: the arrays hold a block, and positions are clamped to the edges.
            unsafe {
                for vector in 0..len.div_ceil(lanes) {
                    let (at, left) =
                        (source.add(start + vector * lanes).cast(), len - vector * lanes);
                    let x: F::Vector<S> = if left >= lanes {
                        load(simd, at)
                    } else {
                        let live: <F::Vector<S> as SimdBase<S>>::Mask = first_lanes(simd, left);
                        live.select(load_first(simd, at, left), nan)
                    };
                    let position = (x - origin) * scale;
                    let position = position.simd_gt(lowest).select(position, lowest).min(highest);
                    let rounded = position + rounder;
                    let (number, edge) = (rounded - rounder, rounded.to_bits() - rounder.to_bits());
                    let slot = if let Some(drift) = drift {
                        let near = (position - number).abs().simd_le(drift);
                        pack(nearby.add(doubts).cast(), edge, near);
                        doubts += pack(unsure.add(doubts).cast(), x, near);
                        let kept = near.select(rounder, rounded).to_bits() - rounder.to_bits();
                        one_more(kept, position.simd_gt(number) & !near)
                    } else {
                        let is_last = number.simd_eq(F::nearest(bins as f64));
                        one_more(
                            edge,
                            x.simd_ge(is_last.select(past_last, number * width + origin)),
                        )
                    };
                    slots.add(vector).write(slot);
                }
                tally(simd, slots, len, bins, tables);
                for i in 0..doubts {
                    let (x, edge): (f64, u64) = ((*unsure.add(i)).into(), (*nearby.add(i)).into());
                    let (edge, at) = (edge as usize, *edges.get_unchecked(edge as usize));
                    *tables[i % COPIES]
                        .add(edge + usize::from((x > at) | (x == at) & (edge < bins))) += 1;
                }
            }
        }
    }
}

#[inline(always)]
fn measure<F: Float>(edges: &[f64], origin: F, scale: F, width: F) -> Spacing {
    // The bits of a NaN are above those of any drift.
    let (mut drift, mut exact, bins) = (0, true, edges.len() - 1);
    for (index, &edge) in edges.iter().enumerate() {
        let number = f64::from(index as i32);
        let position: f64 = ((F::nearest(edge) - origin) * scale).into();
        drift = drift.max((position - number).abs().to_bits());
        exact &= ((F::nearest(number) * width + origin).into() == edge) | (index == bins);
    }
    match drift < BEYOND.to_bits() && bins < 1 << 21 {
        true if exact => Spacing::Exact,
        true => Spacing::Drifting(f64::from_bits(drift)),
        false => Spacing::Uneven,
    }
}

/// Adds elements to the `counts` of bins of any spacing. Each is searched for, unless it is where
/// even edges would put it.
///
/// # Safety
/// The elements are readable.
#[inline(never)]
pub unsafe fn search<F: Float>(source: *const F, count: usize, edges: &[f64], counts: &mut [u64]) {
    let (lower, upper) = (&edges[..counts.len()], &edges[1..=counts.len()]);
    let (first, last) = (lower[0], upper[upper.len() - 1]);
    let scale = counts.len() as f64 / (last - first);
    for i in 0..count {
        // SAFETY: the caller's promise.
        let x: f64 = unsafe { source.add(i).read_unaligned() }.into();
        // Rounding nearly half a bin lower gives the floor, for an element on an edge too.
        let rounded = (x - first) * scale + (-0.5 + 1.0 / 4096.0) + f64::ROUNDER;
        let guess = rounded.to_bits() as u32 as usize;
        if guess < counts.len() && lower[guess] <= x && x < upper[guess] {
            counts[guess] += 1;
        } else if first <= x && x <= last {
            counts[lower.partition_point(|&edge| edge <= x) - 1] += 1;
        }
    }
}
