//! The keys that each quantile lies between, and how they become results.

use super::driver::Driver;
use super::request::Between;
use crate::DType;
use crate::plan::Stage;
use crate::select::lanes::Group;
use smallvec::SmallVec;

/// For one quantile and each lane of a group: the keys on either side, and the fraction between.
#[derive(Clone, Copy)]
pub(super) struct Picks {
    pub keys: [*mut u8; 2],
    pub fractions: *mut f64,
}

impl Picks {
    /// The size of picks, and of [`Driver::emit`]'s scratch, for `lanes` lanes.
    #[inline]
    pub fn bytes(lanes: usize) -> usize {
        3 * 8 * (lanes + 8)
    }

    /// The `index`th of the picks that start at `memory`.
    #[inline]
    pub fn at(memory: *mut u8, index: usize, lanes: usize) -> Picks {
        let array = |array| memory.wrapping_add((3 * index + array) * 8 * (lanes + 8));
        Picks { keys: [array(0), array(1)], fractions: array(2).cast() }
    }
}

/// The ranks that a lane's quantiles need, and room for their keys.
#[derive(Default)]
pub(super) struct Ranks {
    /// The number of elements that the rest was worked out for.
    count: usize,
    between: SmallVec<[Between; 2]>,
    /// Ascending and distinct.
    pub ranks: SmallVec<[usize; 4]>,
    pub found: SmallVec<[i64; 4]>,
}

impl Driver<'_> {
    /// Works out the ranks for a lane with `nans` NaNs. If its results are NaN, there are none.
    #[inline]
    pub(super) fn aim(&self, ranks: &mut Ranks, nans: usize) {
        let count = if self.skip_nan || nans == 0 { self.lanes.len - nans } else { 0 };
        if std::mem::replace(&mut ranks.count, count) == count {
            return;
        }
        ranks.between.clear();
        ranks.ranks.clear();
        for &q in self.wanted.fractions.iter().filter(|_| count > 0) {
            let between = self.wanted.locate(q, count, self.lanes.repeats);
            ranks.between.push(between);
            ranks.ranks.push(between.ranks[0]);
            if between.ranks[0] != between.ranks[1] {
                ranks.ranks.push(between.ranks[1]);
            }
        }
        if ranks.between.len() > 1 {
            ranks.ranks.sort_unstable();
            ranks.ranks.dedup();
        }
        ranks.found.resize(ranks.ranks.len(), 0);
    }

    /// Writes one lane's found keys into each quantile's picks.
    ///
    /// # Safety
    /// `memory` holds picks for each quantile of the group.
    #[inline]
    pub(super) unsafe fn record(&self, ranks: &Ranks, memory: *mut u8, group: Group, lane: usize) {
        let key = |rank| ranks.found[ranks.ranks.partition_point(|&other| other < rank)];
        for q in 0..self.wanted.fractions.len() {
            let picks = Picks::at(memory, q, group.lanes);
            // SAFETY: the caller's promise.
            unsafe { self.pick(picks, lane, ranks.between.get(q).copied(), key) };
        }
    }

    /// Writes one lane's picks, which are NaN if there is nothing to lie between.
    #[inline]
    pub(super) unsafe fn pick(
        &self,
        picks: Picks,
        lane: usize,
        between: Option<Between>,
        key: impl Fn(usize) -> i64,
    ) {
        let (keys, fraction) = between
            .map_or(([self.keying.highest(); 2], 0.0), |at| (at.ranks.map(key), at.fraction));
        // SAFETY: the caller's picks have this lane.
        unsafe {
            self.keying.set(picks.keys[0], lane, keys[0]);
            self.keying.set(picks.keys[1], lane, keys[1]);
            picks.fractions.add(lane).write(fraction);
        }
    }

    /// Writes the group's results for quantile number `q`.
    ///
    /// # Safety
    /// The picks are complete, and `scratch` has room for others.
    pub(super) unsafe fn emit(&self, group: Group, q: usize, picks: Picks, scratch: *mut u8) {
        let Driver { lanes, keying, wanted, output, .. } = *self;
        let blends = wanted.method.interpolates() && picks.keys[0] != picks.keys[1];
        // Going by way of `f32` would round a narrower float twice.
        let blended = if output.dtype == DType::F32 { DType::F32 } else { DType::F64 };
        let dtype = if blends { blended } else { keying.dtype() };
        let plane = if q == 0 { 0 } else { q as isize * output.byte_strides()[0] };
        let (count, target) = (group.lanes, group.target(output).wrapping_offset(plane));
        let direct = dtype == output.dtype && (count == 1 || lanes.output_step() == 1);
        let results = if direct { target } else { scratch };
        // SAFETY: each array holds the group's lanes, and the output has their places.
        unsafe {
            match blends {
                true => keying.blend(picks.keys, picks.fractions, count, results, dtype),
                false => keying.decode(picks.keys[0], results, count),
            }
            if !direct {
                let strides = [0, lanes.output_step() * output.dtype.size() as isize];
                let stage = Stage::new(dtype, false, output.dtype);
                stage.scatter(lanes.isa, results, 0, 1, count, target, strides);
            }
        }
    }
}
