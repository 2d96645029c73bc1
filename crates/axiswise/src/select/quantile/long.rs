//! Quantiles of long lanes, in one threaded pass.
//!
//! A sample brackets each quantile with a window of keys. The pass counts what lies around each
//! window and keeps what lies inside, and only that is searched. Where a window misses, or there
//! would be too many, the whole lane is searched: the sample affects only the time.

use super::driver::Driver;
use super::picks::Ranks;
use crate::Result;
use crate::runtime::Shared;
use crate::select::lanes::Group;
use crate::select::work::{LARGE_TILE, steps};
use axiswise_select::Census;
use smallvec::SmallVec;
use std::sync::Mutex;

/// Half of a window, in standard deviations of a rank within the sample.
const MARGIN: f64 = 3.3;
/// With more windows, searching the whole lane is quicker.
const MOST_WINDOWS: usize = 16;
/// The elements of a lane that one task sifts.
const STEP: usize = 8192;

struct Window {
    lane: usize,
    ends: [i64; 2],
    /// Its place among the group's kept keys, and how many fit there.
    start: usize,
    room: usize,
    census: Mutex<Census>,
}

type Windows = SmallVec<[Window; 4]>;

impl Driver<'_> {
    pub(super) fn long_lanes(&self) -> Result<()> {
        let Driver { context, lanes, keying, .. } = *self;
        let width = lanes.width(if lanes.interleaved() { 64 / keying.size() } else { 1 });
        // This balances the time to sample against the time to search what is kept.
        let samples = (1 << (lanes.len.ilog2() * 2 / 3)).min(1 << 15);
        let (array, nanos) =
            (samples * keying.size(), lanes.count() * lanes.len / 32 * keying.size());
        let scratch = [array, array, self.picks_bytes(width)];
        context.each_group(lanes.groups(width), nanos, true, scratch, |index, arrays, nanos| {
            let (group, [keys, spare, picks]) = (lanes.group(index, width), arrays);
            let mut windows = Windows::new();
            // SAFETY: the arrays are sized for the sample, the windows and the widest group.
            unsafe {
                for lane in 0..group.lanes {
                    self.bracket(group, lane, samples, [keys, spare], &mut windows);
                }
                let rooms = windows.iter().map(|window| window.room * keying.size());
                let (_buffer, [kept, spare]) =
                    context.scratch([rooms.clone().sum(), rooms.max().unwrap_or(0)])?;
                self.sift(group, &windows, kept, nanos)?;
                let mut ranks = Ranks::default();
                // A search scrambles a vector past its keys, so later windows go first.
                for lane in (0..group.lanes).rev() {
                    let own = windows.iter().filter(|window| window.lane == lane);
                    if self.search_windows(own, [kept, spare], &mut ranks).is_none() {
                        self.search_lane(lanes.single(group, lane), &mut ranks)?;
                    }
                    self.record(&ranks, picks, group, lane);
                }
                self.emit_all(group, picks);
            }
            Ok(())
        })
    }

    /// Adds the windows of one lane, unless they would not pay.
    unsafe fn bracket(
        &self,
        group: Group,
        lane: usize,
        samples: usize,
        [keys, spare]: [*mut u8; 2],
        windows: &mut Windows,
    ) {
        let (keying, stratum) = (self.keying, self.lanes.len / samples);
        // One from each stretch, at a scrambled place, so that no period in the data is in step.
        let scramble = |i: usize| u128::from((i as u64).wrapping_mul(0x9E37_79B9_7F4A_7C15));
        let places =
            (0..samples).map(|i| i * stratum + ((scramble(i) * stratum as u128) >> 64) as usize);
        // SAFETY: both arrays hold the sample.
        let nans = unsafe {
            self.lanes.sample(self.lanes.single(group, lane), places, spare, keys);
            keying.encode(keys, keys, samples)
        };
        let count = (samples - nans) as f64;
        let mut fractions = self.wanted.fractions.clone();
        fractions.sort_unstable_by(f64::total_cmp);
        // Ranks in the sample, two for each window. They may lie outside it.
        let mut ends = SmallVec::<[isize; 8]>::new();
        for q in fractions {
            let margin = MARGIN * (count * q * (1.0 - q)).sqrt() + 3.0;
            let (low, high) = ((count * q - margin) as isize - 1, (count * q + margin) as isize);
            match ends.last_mut() {
                Some(last) if *last >= low => *last = high.max(*last),
                _ => ends.extend([low, high]),
            }
        }
        let covered: isize = ends.chunks(2).map(|ends| ends[1] - ends[0]).sum();
        if ends.len() > 2 * MOST_WINDOWS || covered as usize > samples / 3 {
            return;
        }
        let sampled = |&&rank: &&isize| (0..count as isize).contains(&rank);
        let ranks: SmallVec<[_; 8]> =
            ends.iter().filter(sampled).map(|&rank| rank as usize).collect();
        let mut found = SmallVec::<[_; 8]>::from_elem(0, ranks.len());
        // SAFETY: as above.
        unsafe { keying.select((keys, samples), (spare, samples), &ranks, &mut found) };
        let key = |rank: isize| match ranks.binary_search(&(rank as usize)) {
            Ok(index) => found[index],
            Err(_) if rank < 0 => !keying.highest(),
            Err(_) => keying.highest(),
        };
        for ends in ends.chunks(2) {
            let start = windows.last().map_or(0, |last| last.start + last.room);
            let room = ((ends[1] - ends[0]) as usize * 3 / 2 + 16) * (stratum + 1);
            let (ends, census) = ([key(ends[0]), key(ends[1])], Mutex::default());
            windows.push(Window { lane, ends, start, room, census });
        }
    }

    /// Fills in each window's census, and its keys in `kept` if they fit.
    unsafe fn sift(
        &self,
        group: Group,
        windows: &[Window],
        kept: *mut u8,
        nanos: usize,
    ) -> Result<()> {
        let Driver { context, lanes, keying, .. } = *self;
        let size = keying.size();
        let step = STEP.min(LARGE_TILE / 2 / size / group.lanes).next_multiple_of(16);
        let pitch = if lanes.rows_are_direct() { 0 } else { keying.pitch(step) | 64 };
        let tasks = if windows.is_empty() { 0 } else { lanes.len.div_ceil(step) };
        // SAFETY: a task claims its places in `kept` under the window's lock.
        let kept = unsafe { Shared::new(kept) };
        context.run_tasks(tasks, nanos, |tasks| {
            let (_buffer, [tile, inside]) = context.scratch([group.lanes * pitch, step * size])?;
            for range in tasks.map(|task| task * step..lanes.len.min((task + 1) * step)) {
                // SAFETY: the arrays hold a step, and keys are kept only where they fit.
                unsafe {
                    let (rows, stride) = lanes.rows(group, range.clone(), (tile, pitch));
                    for window in windows {
                        let row = rows.offset(window.lane as isize * stride);
                        let census = keying.sift(row, range.len(), window.ends, inside);
                        let before = window.census.lock().expect("no task panics").include(census);
                        if before + census.inside <= window.room {
                            let target = kept.add((window.start + before) * size);
                            target.copy_from_nonoverlapping(inside, census.inside * size);
                        }
                    }
                }
            }
            Ok(())
        })
    }

    /// Finds a lane's ranks, if its windows hold them all.
    unsafe fn search_windows<'a>(
        &self,
        windows: impl DoubleEndedIterator<Item = &'a Window>,
        [kept, spare]: [*mut u8; 2],
        ranks: &mut Ranks,
    ) -> Option<()> {
        let mut left = usize::MAX;
        for window in windows.rev() {
            let census = *window.census.lock().expect("no task panics");
            self.aim(ranks, census.nans);
            left = left.min(ranks.ranks.len());
            let from = |rank| ranks.ranks[..left].partition_point(|&wanted| wanted < rank);
            let (low, inside) = (from(census.below), from(census.up_to_low));
            let high = from(census.up_to_low + census.inside);
            if from(census.up_to_high) < left || census.inside > window.room {
                return None;
            }
            let within = ranks.ranks[inside..high].iter().map(|rank| rank - census.up_to_low);
            let within: SmallVec<[_; 4]> = within.collect();
            let keys = (kept.wrapping_add(window.start * self.keying.size()), census.inside);
            let found = &mut ranks.found[inside..high];
            // SAFETY: the window's keys were all kept, and the spare is as long as any window.
            unsafe { self.keying.select(keys, (spare, window.room), &within, found) };
            ranks.found[low..inside].fill(window.ends[0]);
            ranks.found[high..left].fill(window.ends[1]);
            left = low;
        }
        (left == 0).then_some(())
    }

    /// Finds a lane's ranks in a copy of it.
    fn search_lane(&self, lane: Group, ranks: &mut Ranks) -> Result<()> {
        let (len, size, mut nans) = (self.lanes.len, self.keying.size(), 0);
        let room = len.min(2 * LARGE_TILE / size);
        let (_buffer, [keys, spare]) =
            self.context.scratch([len.saturating_mul(size), room * size])?;
        // SAFETY: the keys hold the lane, and the spare a step of it.
        unsafe {
            for range in steps(0..len, STEP) {
                let (row, _) = self.lanes.rows(lane, range.clone(), (spare, 0));
                nans += self.keying.encode(row, keys.add(range.start * size), range.len());
            }
            self.aim(ranks, nans);
            self.keying.select((keys, len), (spare, room), &ranks.ranks, &mut ranks.found);
        }
        Ok(())
    }
}
