//! How a reduction runs: its tiles, the tasks that share them, and what it prefetches.
//!
//! All of it follows from the layout alone, so results have the same bits on any CPU and any
//! number of threads.

use super::cuts::{BAND, CHEAP_PICOS, NEAR_BYTES};
use super::loops::{Loop, Loops, visits};
use super::tiling::Plane;
use super::{Demand, Job, Sink, Target};
use crate::plan::exceeds_cache;
use axiswise_reduce::{Direction, Reducer};

/// Input up to this stays in the cores' own caches, and input beyond the next comes from memory.
const NEARBY_BYTES: usize = 1 << 20;
const DISTANT_BYTES: usize = 14 << 20;
/// How far ahead to prefetch along a row, and in each of the rows that are walked side by side.
const LEAD_ALONG: isize = 8 << 10;
const LEAD_DOWN: isize = 256;
/// The largest band of rows that is prefetched whole.
const BAND_AHEAD_BYTES: usize = 64 << 10;
/// The time of one row's or one vector of columns' states.
const PICOS_PER_GROUP: usize = 2_000;

pub(super) struct Schedule<'a> {
    pub plane: Plane<'a>,
    /// The loops around the plane's, and where each operand starts.
    pub kept: &'a [Loop<'a>],
    pub reduced: &'a [Loop<'a>],
    pub origin: &'a [isize],
    /// The most rows and columns of a tile.
    pub tile: [usize; 2],
    /// The most rows that are walked side by side.
    pub band: usize,
    /// The most results in a block, the blocks of a plane, and all blocks.
    pub block: usize,
    pub blocks_across: usize,
    pub blocks: usize,
    /// The chunks of the plane's reduced rows, and of its reduced columns.
    pub chunks: [usize; 2],
    /// The steps that make up a block: one for each chunk of the reduced loops.
    pub steps: usize,
    pub parts: usize,
    pub blocks_per_task: usize,
    pub repeats: usize,
    pub length: usize,
    pub demand: Demand,
    pub nanos: usize,
    /// Whether each block is one tile, for which every sink has a shortcut.
    pub shortcut: bool,
    input_bytes: usize,
    /// Whether the results are too many to stay in any cache.
    pub stream: bool,
}

impl<'a> Schedule<'a> {
    #[inline(always)]
    pub fn new<'b: 'a>(job: &Job<'_>, mut loops: Loops<'a, 'b>) -> Schedule<'a> {
        let plane = Plane::take(job, &mut loops);
        let Loops { kept, reduced, origin, repeats, length, .. } = loops;
        let results = visits(kept) * plane.results.extent;
        let read = if repeats > 1 { length / repeats } else { length };
        let elements = results.saturating_mul(read.max(1));
        let read_size = job.source.operands().first().map_or(0, |first| first.dtype.size());
        let demand = job.source.demand(plane.columns.strides);
        let mut schedule = Schedule {
            demand,
            plane,
            kept,
            reduced,
            origin,
            tile: [1; 2],
            band: usize::MAX,
            block: 1,
            blocks_across: 1,
            blocks: 1,
            chunks: [1; 2],
            steps: 0,
            parts: 1,
            blocks_per_task: 1,
            repeats,
            length,
            nanos: 0,
            shortcut: false,
            input_bytes: elements.saturating_mul(read_size),
            stream: exceeds_cache(results.saturating_mul(3 * job.sinks[0].reducer.output.size())),
        };
        schedule.shortcut = schedule.has_shortcut(job.sinks);
        let kernels = schedule.estimate(job.sinks, elements);
        let Demand { picos, staged, .. } = schedule.demand;
        schedule.nanos = kernels.saturating_add(elements.saturating_mul(picos) / 1000);
        // The source's own estimate depends on byte order, which must not move a cut.
        let work = kernels.saturating_add(if staged { elements / 16 } else { 0 });
        schedule.cut(job.sinks, elements, work);
        schedule
    }

    /// The bytes of one sink's states for a block.
    #[inline(always)]
    pub fn state_bytes(&self, reducer: &Reducer) -> usize {
        match self.plane.direction {
            Direction::Down => reducer.column_bytes(self.block * self.plane.copies.count()),
            _ => reducer.row_bytes(self.block),
        }
    }

    /// Whether the input is too large for the cores' own caches.
    #[inline(always)]
    pub fn is_far(&self) -> bool {
        self.input_bytes > NEARBY_BYTES
    }

    /// Whether the input comes from memory, not from a cache.
    #[inline(always)]
    pub fn is_distant(&self) -> bool {
        self.input_bytes > DISTANT_BYTES
    }

    /// How far beyond each vector of a tile to prefetch, or 0.
    #[inline(always)]
    pub fn lead(&self, sink: &Sink<'_>) -> isize {
        let down = self.plane.rows.strides[0];
        // In memory order, the last cache keeps up with a cheap kernel by itself.
        let keeps_up =
            !self.is_distant() && (sink.mask.is_some() || sink.reducer.picos() <= CHEAP_PICOS);
        let is_down = self.plane.direction == Direction::Down;
        if self.demand.scratch > 0 || !self.is_far() {
            0
        } else if is_down && down.unsigned_abs() > NEAR_BYTES {
            match self.is_distant() {
                // A lead within such a short row would leave the start of each band to wait.
                true if down.unsigned_abs() <= BAND_AHEAD_BYTES / self.band => {
                    self.band as isize * down
                }
                true => LEAD_DOWN,
                false => LEAD_DOWN / 2,
            }
        } else if keeps_up {
            0
        } else if is_down {
            4 * BAND as isize * down
        } else {
            LEAD_ALONG
        }
    }

    /// The same for a tile of short lanes.
    #[inline(always)]
    pub fn short_lead(&self) -> isize {
        let Plane { direction, rows, columns, .. } = self.plane;
        match direction {
            _ if self.demand.scratch > 0 || !self.is_distant() => 0,
            Direction::Down => 4 * LEAD_DOWN,
            _ if columns.leads_to(rows, 1) => LEAD_ALONG.max(16 * rows.strides[0]),
            _ => 0,
        }
    }

    #[inline(always)]
    fn has_shortcut(&self, sinks: &[Sink<'_>]) -> bool {
        let Plane { direction, rows, columns, copies, .. } = self.plane;
        let plain = |sink: &Sink<'_>| {
            matches!(sink, Sink { mask: None, initial: None, target: Target::Results(_), .. })
        };
        let length = if direction == Direction::Down { rows.extent } else { columns.extent };
        let most_rows = match self.input_bytes {
            _ if self.demand.staged => 4 * BAND,
            ..=NEARBY_BYTES => usize::MAX,
            _ if self.is_distant() => BAND,
            _ => 2 * BAND,
        };
        length == self.length
            && copies.count() == 1
            && (direction != Direction::Down || length <= most_rows)
            && sinks
                .iter()
                .all(|sink| plain(sink) && sink.reducer.has_shortcut(direction, length, 1))
    }

    /// The nanoseconds of the kernels on one thread.
    #[inline(always)]
    fn estimate(&self, sinks: &[Sink<'_>], elements: usize) -> usize {
        let Plane { direction, rows, columns, .. } = self.plane;
        let lines = elements / columns.extent;
        let mut picos = 0usize;
        for Sink { reducer, .. } in sinks {
            let steps = lines.saturating_mul(reducer.vectors(columns.extent));
            let groups = match direction {
                Direction::Down => steps / rows.extent.min(BAND),
                _ => lines >> u32::from(self.shortcut),
            };
            picos = picos
                .saturating_add(steps.saturating_mul(reducer.picos()))
                .saturating_add(groups.saturating_mul(PICOS_PER_GROUP));
        }
        picos / 1000
    }
}
