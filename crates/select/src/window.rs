//! One pass that narrows a long lane down to the keys near a rank.

use crate::Keying;
use crate::key::{Job, Key, each_vector};
use crate::packing::counter;
use axiswise_simd::prelude::*;

/// How many elements lie around a window of keys.
#[derive(Clone, Copy, Default)]
pub struct Census {
    /// Below its low end.
    pub below: usize,
    /// Below its low end or on it.
    pub up_to_low: usize,
    /// Strictly between its ends.
    pub inside: usize,
    /// Below its high end or on it.
    pub up_to_high: usize,
    /// NaNs, wherever their key is.
    pub nans: usize,
}

impl Census {
    /// Adds the counts of more elements, and tells how many were inside before.
    #[inline]
    pub fn include(&mut self, more: Census) -> usize {
        self.below += more.below;
        self.up_to_low += more.up_to_low;
        self.inside += more.inside;
        self.up_to_high += more.up_to_high;
        self.nans += more.nans;
        self.inside - more.inside
    }
}

impl Keying {
    /// Counts elements against the keys `[low, high]`, and writes the keys strictly inside. Ties
    /// with the ends are only counted, so they take no room however many they are.
    ///
    /// # Safety
    /// `source` is readable for `count` elements, under 2³¹, and `inside` is an array of as many.
    pub unsafe fn sift(
        &self,
        source: *const u8,
        count: usize,
        ends: [i64; 2],
        inside: *mut u8,
    ) -> Census {
        // SAFETY: the caller's promise.
        unsafe { self.run(Sift { source, count, ends, inside, census: Census::default() }).census }
    }
}

struct Sift {
    source: *const u8,
    count: usize,
    ends: [i64; 2],
    inside: *mut u8,
    census: Census,
}

impl Job for Sift {
    #[inline(always)]
    unsafe fn run<S: Simd, K: Key>(&mut self, simd: S, keying: &Keying) {
        let (coder, target) = (keying.coder::<S, K>(simd), self.inside.cast::<K>());
        let counted = counter::<S, K::Vector<S>>(simd);
        let [low, high] = self.ends.map(K::wrap);
        let (mut tallies, mut inside) = ([K::splat(simd, 0); 4], 0);
        // SAFETY: the promise made to `sift`.
        unsafe {
            each_vector!(simd, self.source.cast(), self.count, |at, elements, live| {
                let keys = coder.keys(elements);
                let past_low = keys.simd_gt(low) & live;
                let short_of_high = keys.simd_le(high) & live;
                let masks =
                    [keys.simd_lt(low) & live, past_low, short_of_high, coder.is_nan(elements)];
                for (tally, mask) in tallies.iter_mut().zip(masks) {
                    *tally = counted(*tally, mask);
                }
                inside += K::pack::<S>(target.add(inside), keys, past_low & keys.simd_lt(high));
            });
        }
        let mut totals = [0; 4];
        for (total, tally) in totals.iter_mut().zip(tallies) {
            *total = Into::<i64>::into(tally.reduce_sum()) as usize;
        }
        let [below, past_low, up_to_high, nans] = totals;
        self.census = Census { below, up_to_low: self.count - past_low, inside, up_to_high, nans };
    }
}
