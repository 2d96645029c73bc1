//! Reading groups of lanes into tiles.

use super::{Group, Lanes, Loop, divide};
use crate::select::work::{LARGE_TILE, SMALL_TILE};
use std::ops::Range;

impl Lanes {
    /// Whether [`rows`](Self::rows) needs no tile.
    #[inline]
    pub fn rows_are_direct(&self) -> bool {
        self.along.runs == 1 && self.stage.is_direct(self.along.inner.step)
    }

    /// The width of groups whose whole lanes are rows of `bytes`, and the pitch of their tile.
    #[inline]
    pub fn row_tile(&self, bytes: usize) -> (usize, usize) {
        let most = if self.interleaved() { 2 * LARGE_TILE } else { SMALL_TILE } / bytes;
        // An odd number of cache lines spreads the rows over the cache's sets.
        (self.width(most.min(32)), if self.rows_are_direct() { 0 } else { bytes | 64 })
    }

    /// Whether [`columns`](Self::columns) needs no tile.
    #[inline]
    pub fn columns_are_direct(&self) -> bool {
        let step = if self.across.inner.extent == 1 {
            self.dtype.size() as isize
        } else {
            self.across.inner.step
        };
        self.along.runs == 1 && self.stage.is_direct(step)
    }

    /// A range of each lane as a row: the first element, and the bytes from row to row.
    ///
    /// # Safety
    /// The range is within a lane. Unless the rows are direct, `tile` holds them at `pitch`.
    #[inline]
    pub unsafe fn rows(
        &self,
        group: Group,
        range: Range<usize>,
        (tile, pitch): (*mut u8, usize),
    ) -> (*const u8, isize) {
        if self.rows_are_direct() {
            return (group.data.wrapping_offset(self.offset(range.start)), self.across.inner.step);
        }
        let (Loop { extent: run, step, .. }, second) = (self.along.inner, self.along.second);
        let (runs, run_step) = (second.extent, second.step);
        let (size, mut at) = (self.working.size(), range.start);
        while at < range.end {
            let (run_number, within) = divide(at, run);
            let source = group.data.wrapping_offset(self.offset(at));
            let target = tile.wrapping_add((at - range.start) * size);
            let whole = divide(range.end - at, run).0.min(runs - divide(run_number, runs).1);
            // SAFETY: each block lies within the group's range, and within the tile.
            unsafe {
                if within == 0 && whole > group.lanes {
                    for lane in 0..group.lanes {
                        let from = source.offset(lane as isize * self.across.inner.step);
                        let (to, gap) = (target.add(lane * pitch), (run * size) as isize);
                        self.stage.gather(self.isa, from, [run_step, step], whole, run, to, gap);
                    }
                    at += whole * run;
                } else {
                    let (count, gap) = ((run - within).min(range.end - at), pitch as isize);
                    let strides = [self.across.inner.step, step];
                    self.stage.gather(self.isa, source, strides, group.lanes, count, target, gap);
                    at += count;
                }
            }
        }
        (tile, pitch as isize)
    }

    /// A range of each lane as a column, as [`rows`](Self::rows) gives rows.
    #[inline]
    pub unsafe fn columns(
        &self,
        group: Group,
        range: Range<usize>,
        tile: (*mut u8, usize),
    ) -> (*const u8, isize) {
        if self.columns_are_direct() {
            return (group.data.wrapping_offset(self.offset(range.start)), self.along.inner.step);
        }
        // SAFETY: the caller's promise.
        unsafe { self.copy_columns(group, range, tile) };
        (tile.0, tile.1 as isize)
    }

    /// Whole lanes as [`columns`](Self::columns), for a kernel that walks down one vector of them
    /// at a time. From beyond the second cache, a copy fetches them sooner.
    #[inline]
    pub unsafe fn whole_columns(&self, group: Group, tile: (*mut u8, usize)) -> (*const u8, isize) {
        // SAFETY: the caller's promise.
        unsafe {
            if self.count() * self.len <= 2 * LARGE_TILE / self.working.size() {
                return self.columns(group, 0..self.len, tile);
            }
            self.copy_columns(group, 0..self.len, tile);
        }
        (tile.0, tile.1 as isize)
    }

    /// Like [`columns`](Self::columns), but always into the tile.
    #[inline]
    pub unsafe fn copy_columns(
        &self,
        group: Group,
        range: Range<usize>,
        (tile, pitch): (*mut u8, usize),
    ) {
        let (Loop { extent: run, step, .. }, mut at) = (self.along.inner, range.start);
        while at < range.end {
            let count = (run - divide(at, run).1).min(range.end - at);
            let source = group.data.wrapping_offset(self.offset(at));
            let (target, gap) = (tile.wrapping_add((at - range.start) * pitch), pitch as isize);
            let strides = [step, if group.lanes == 1 { step } else { self.across.inner.step }];
            // SAFETY: the block lies within the group's range, and within the tile.
            unsafe {
                self.stage.gather(self.isa, source, strides, count, group.lanes, target, gap)
            };
            at += count;
        }
    }

    /// Reads the first lane's elements at `places` into `target`, by way of `raw`.
    ///
    /// # Safety
    /// The places are within a lane, and both arrays have room for them.
    pub unsafe fn sample(
        &self,
        group: Group,
        places: impl ExactSizeIterator<Item = usize>,
        raw: *mut u8,
        target: *mut u8,
    ) {
        let (size, count) = (self.dtype.size(), places.len());
        // SAFETY: the caller's promise.
        unsafe {
            for (i, place) in places.enumerate() {
                let (from, to) = (group.data.offset(self.offset(place)), raw.add(i * size));
                // Constant sizes, so that no copy is a call.
                match size {
                    1 => to.copy_from_nonoverlapping(from, 1),
                    2 => to.copy_from_nonoverlapping(from, 2),
                    4 => to.copy_from_nonoverlapping(from, 4),
                    _ => to.copy_from_nonoverlapping(from, 8),
                }
            }
            self.stage.gather(self.isa, raw, [0, size as isize], 1, count, target, 0);
        }
    }

    /// Where an element lies, in bytes from its group's start.
    #[inline]
    fn offset(&self, place: usize) -> isize {
        let (run, within) = divide(place, self.along.inner.extent);
        self.along.start(run)[0] + within as isize * self.along.inner.step
    }
}
