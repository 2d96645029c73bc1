//! The keys at given ranks of one array.

use crate::Keying;
use crate::key::{Job, Key, Mask, each_vector};
use crate::packing::counter;
use axiswise_simd::{first_lanes, has_lane_masks, prelude::*};
use std::mem::MaybeUninit;

/// Arrays up to this length are ranked by comparing all pairs.
pub const FEW: usize = 32;
/// The keys that a pivot is chosen from.
const SAMPLES: usize = 16;
/// The splits after which an array counts as hostile, and gets a method that is always linear.
const DEEPEST: usize = 48;

impl Keying {
    /// Finds the keys at `ranks`, which ascend and are below `count`. It scrambles `keys`.
    ///
    /// # Safety
    /// `keys` is an array of `count`, and `spare` another of `room`. It is quickest where `room` is
    /// at least `count`.
    pub unsafe fn select(
        &self,
        (keys, count): (*mut u8, usize),
        (spare, room): (*mut u8, usize),
        ranks: &[usize],
        found: &mut [i64],
    ) {
        assert_eq!(ranks.len(), found.len());
        let part = Part { keys, spare, count, base: 0, first: 0, end: ranks.len(), depth: 0 };
        // SAFETY: the caller's promise.
        unsafe { self.run(Search { part, room, ranks, found }) };
    }
}

/// Keys whose lowest has rank `base`, and which hold the wanted ranks numbered `first..end`.
#[derive(Clone, Copy)]
struct Part {
    keys: *mut u8,
    spare: *mut u8,
    count: usize,
    base: usize,
    first: usize,
    end: usize,
    depth: usize,
}

struct Search<'a> {
    part: Part,
    room: usize,
    ranks: &'a [usize],
    found: &'a mut [i64],
}

impl Job for Search<'_> {
    #[inline(always)]
    unsafe fn run<S: Simd, K: Key>(&mut self, simd: S, _: &Keying) {
        // Higher parts go first, so that what a split writes past its end is never needed again.
        // Beyond `DEEPEST` each split halves the ranks, which bounds the stack.
        let mut waiting = [const { MaybeUninit::<Part>::uninit() }; DEEPEST + 65];
        waiting[0].write(self.part);
        let (ranks, mut height) = (self.ranks, usize::from(!self.ranks.is_empty()));
        while height > 0 {
            height -= 1;
            // SAFETY: the stack is initialised up to its height, and its parts are valid.
            unsafe {
                let part = waiting[height].assume_init();
                let Part { count, base, first, end, .. } = part;
                if count <= FEW {
                    self.rank_all::<S, K, FEW>(simd, part);
                    continue;
                } else if count <= 4 * K::LANES && K::LANES == 16 && has_lane_masks(simd) {
                    self.rank_all::<S, K, 64>(simd, part);
                    continue;
                }
                let middle = ranks[first.midpoint(end)] - base;
                let (pivot, mut lower, mut upper) = if count > self.room || part.depth > DEEPEST {
                    split_in_place::<K>(part, middle)
                } else {
                    split::<S, K>(simd, part, middle)
                };
                (lower.end, upper.base) = (first, base + count - upper.count);
                while lower.end < end && ranks[lower.end] < base + lower.count {
                    lower.end += 1;
                }
                upper.first = lower.end;
                while upper.first < end && ranks[upper.first] < upper.base {
                    self.found[upper.first] = pivot.into();
                    upper.first += 1;
                }
                for side in [lower, upper] {
                    waiting[height].write(Part { depth: part.depth + 1, ..side });
                    height += usize::from(side.first < side.end);
                }
            }
        }
    }
}

impl Search<'_> {
    /// Finds the wanted ranks of a part of up to `N` keys, by comparing all pairs.
    #[inline(always)]
    unsafe fn rank_all<S: Simd, K: Key, const N: usize>(&mut self, simd: S, part: Part) {
        // SAFETY: the part's keys are initialised.
        let ranked = unsafe { Ranked::<S, K, N>::of(simd, part.keys.cast(), part.count) };
        for wanted in part.first..part.end {
            self.found[wanted] = ranked.at(self.ranks[wanted] - part.base).into();
        }
    }
}

/// A pivot near `rank`, and the keys on either side of it. Those equal to it are dropped.
#[inline(always)]
unsafe fn split<S: Simd, K: Key>(simd: S, part: Part, rank: usize) -> (K, Part, Part) {
    let (keys, spare, count) = (part.keys.cast::<K>(), part.spare.cast::<K>(), part.count);
    // SAFETY: the lower keys are written behind those being read, and the spare has room.
    unsafe {
        let mut samples = [K::LOWEST; SAMPLES];
        for (i, sample) in samples.iter_mut().enumerate() {
            *sample = *keys.add((2 * i + 1) * count / (2 * SAMPLES));
        }
        // Erring toward the middle leaves the rank on the shorter side.
        let place = (rank as f32 / count as f32 * (SAMPLES - 2) as f32 + 1.0) as usize;
        let pivot = Ranked::<S, K, SAMPLES>::of(simd, samples.as_ptr(), SAMPLES).at(place);
        let (mut below, mut above) = (0, 0);
        each_vector!(simd, keys, count, |at, vector, live| {
            below += K::pack::<S>(keys.add(below), vector, vector.simd_lt(pivot) & live);
            above += K::pack::<S>(spare.add(above), vector, vector.simd_gt(pivot) & live);
        });
        let upper = Part { keys: part.spare, spare: keys.add(below).cast(), count: above, ..part };
        (pivot, Part { count: below, ..part }, upper)
    }
}

/// The key at `rank`, and the keys on either side of it.
#[inline(never)]
unsafe fn split_in_place<K: Key>(part: Part, rank: usize) -> (K, Part, Part) {
    // SAFETY: the part's keys are initialised.
    let keys = unsafe { std::slice::from_raw_parts_mut(part.keys.cast::<K>(), part.count) };
    let pivot = *keys.select_nth_unstable(rank).1;
    let above = part.keys.wrapping_add((rank + 1) * size_of::<K>());
    let upper = Part { keys: above, count: part.count - rank - 1, ..part };
    (pivot, Part { count: rank, ..part }, upper)
}

/// Up to `N` keys in at most four vectors, padded with the highest key.
#[inline(always)]
pub unsafe fn load_few<S: Simd, K: Key, const N: usize>(
    simd: S,
    source: *const K,
    count: usize,
) -> [K::Vector<S>; 4] {
    let mut vectors = [K::splat(simd, K::HIGHEST.into()); 4];
    for (i, vector) in vectors[..N / K::LANES].iter_mut().enumerate() {
        let left = count.saturating_sub(i * K::LANES).min(K::LANES);
        // SAFETY: only the caller's keys are read.
        let keys = unsafe { K::load_some(simd, source.wrapping_add(i * K::LANES), left) };
        *vector = first_lanes::<S, Mask<S, K>>(simd, left).select(keys, *vector);
    }
    vectors
}

/// Up to `N` keys, and how many are lower than each.
pub struct Ranked<S: Simd, K: Key, const N: usize> {
    simd: S,
    keys: [K::Vector<S>; 4],
    lower: [K::Vector<S>; 4],
}

impl<S: Simd, K: Key, const N: usize> Ranked<S, K, N> {
    #[inline(always)]
    pub unsafe fn of(simd: S, source: *const K, count: usize) -> Self {
        // SAFETY: the caller's keys are readable.
        unsafe {
            let keys = load_few::<S, K, N>(simd, source, count);
            let (mut lower, counted) = ([K::splat(simd, 0); 4], counter::<S, K::Vector<S>>(simd));
            for other in 0..count {
                for i in 0..N / K::LANES {
                    lower[i] = counted(lower[i], keys[i].simd_gt(*source.add(other)));
                }
            }
            Ranked { simd, keys, lower }
        }
    }

    #[inline(always)]
    pub fn at(&self, rank: usize) -> K {
        let mut best = K::splat(self.simd, K::LOWEST.into());
        for i in 0..N / K::LANES {
            let within = self.lower[i].simd_le(K::wrap(rank as i64));
            best = within.select(SimdBase::max(best, self.keys[i]), best);
        }
        best.reduce_max()
    }
}
