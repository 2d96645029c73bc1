//! How a reduction is cut into blocks of results, parts of their elements, and tiles.
//!
//! All of it follows from the layout alone, so results have the same bits on any CPU and any
//! number of threads.

use super::loops::{Loop, Loops, visits};
use super::tiling::Plane;
use super::{Demand, Job, Sink, Target};
use crate::plan::exceeds_cache;
use axiswise_reduce::{Ahead, Direction, Reducer};

/// The input in one tile that is read where it lies, by one sink. It grows with the job, as long
/// as there are tiles enough to share.
const DIRECT_TILE_BYTES: [usize; 2] = [64 << 10, 256 << 10];
/// The input in a tile that is staged or read again, which must stay in the first cache.
const STAGED_TILE_BYTES: usize = 16 << 10;
/// The rows that are walked side by side when each column has a result. Prefetchers follow only so
/// many that are far apart.
const BAND: usize = 16;
const NEAR_BYTES: usize = 512;
/// The input in each of those rows, and the most state for all sinks.
const RUN_BYTES: usize = 8 << 10;
const STATE_BYTES: usize = 24 << 10;
/// The least work that is worth a task of its own, and the most tasks that parts should make.
const TASK_NANOS: usize = 800;
const TASKS: usize = 64;
/// A part reads this many times its states, and all parts leave no more than so many bytes.
const INPUT_PER_STATE: usize = 48;
const PARTIAL_BYTES: usize = 512 << 10;
/// Input beyond this is prefetched.
const DISTANT_BYTES: usize = 14 << 20;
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
    /// Whether each block is one tile, for which the only sink has a shortcut.
    pub shortcut: bool,
    /// Whether the input comes from beyond the caches.
    distant: bool,
    /// Whether the results are too many to stay in any cache.
    pub stream: bool,
}

/// Cuts `extent` into at least `chunks` equal ones, which are a multiple of `unit`, a power of
/// two. It gives their length and their number.
#[inline(always)]
fn cut(extent: usize, chunks: usize, unit: usize) -> (usize, usize) {
    if chunks <= 1 || extent <= unit {
        return (extent, 1);
    }
    let chunk = (extent.div_ceil(chunks) + unit - 1) & !(unit - 1);
    (chunk, extent.div_ceil(chunk))
}

/// The chunks of about `most` that `extent` needs. An even number suits more machines.
#[inline(always)]
fn needed(extent: usize, most: usize) -> usize {
    if extent <= most { 1 } else { (extent.div_ceil(most.max(1)) + 1) & !1 }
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
        let mut schedule = Schedule {
            demand: job.source.demand(plane.columns.strides),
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
            distant: elements.saturating_mul(read_size) > DISTANT_BYTES,
            stream: exceeds_cache(results.saturating_mul(3 * job.sinks[0].reducer.output.size())),
        };
        schedule.shortcut = schedule.has_shortcut(job.sinks);
        schedule.nanos = schedule.estimate(job.sinks, elements);
        schedule.cut_up(job.sinks, elements, read);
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

    /// The memory to prefetch during a staged tile that is one stretch of its first operand. The
    /// next tile most likely follows it.
    #[inline(always)]
    pub fn ahead(&self, start: *const u8, [rows, columns]: [usize; 2]) -> Ahead {
        let (down, across) = (self.plane.rows.strides[0], self.plane.columns.strides[0]);
        let (height, width) = (rows as isize * down, columns as isize * across.abs());
        let bytes = match self.distant && self.demand.staged {
            true if rows == 1 => width,
            true if down == width => height,
            true if across == height => width,
            _ => return Ahead::default(),
        } as usize;
        match bytes > 64 * rows * columns {
            true => Ahead::default(),
            false => Ahead { data: start.wrapping_add(bytes.min(32 << 10)), bytes },
        }
    }

    /// How far beyond each vector of a tile to prefetch.
    #[inline(always)]
    pub fn lead(&self) -> isize {
        let down = self.plane.rows.strides[0];
        match self.plane.direction {
            _ if self.demand.staged => 0,
            Direction::Down if down.unsigned_abs() <= NEAR_BYTES => 64 * down,
            Direction::Down => 128,
            _ => 4 << 10,
        }
    }

    #[inline(always)]
    fn has_shortcut(&self, sinks: &[Sink<'_>]) -> bool {
        let Plane { direction, rows, columns, copies, .. } = self.plane;
        let [sink] = sinks else { return false };
        let plain =
            matches!(sink, Sink { mask: None, initial: None, target: Target::Results(_), .. });
        let length = if direction == Direction::Down { rows.extent } else { columns.extent };
        plain
            && length == self.length
            && copies.count() == 1
            && (direction != Direction::Down || length <= BAND || !self.distant)
            && sink.reducer.has_shortcut(direction, length, 1)
    }

    /// The nanoseconds of the job on one thread.
    #[inline(always)]
    fn estimate(&self, sinks: &[Sink<'_>], elements: usize) -> usize {
        let Plane { direction, rows, columns, .. } = self.plane;
        let lines = elements / columns.extent;
        let mut picos = elements.saturating_mul(self.demand.picos);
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

    /// Chooses the blocks, the parts and the tiles, for results of `read` distinct elements.
    #[inline(always)]
    fn cut_up(&mut self, sinks: &[Sink<'_>], elements: usize, read: usize) {
        let Plane { direction, rows, columns, results, copies, .. } = self.plane;
        let sizes = sinks.iter().map(|sink| sink.reducer.input.size());
        let shift = sizes.fold(1, usize::max).trailing_zeros();
        let confined = self.demand.staged || sinks.len() > 1;
        let [least, most] = DIRECT_TILE_BYTES.map(|bytes| bytes >> shift);
        let mut capacity = (elements / 32).clamp(least, most);
        if confined {
            capacity = STAGED_TILE_BYTES >> shift;
            // A long program's registers must fit the second cache.
            if self.demand.staged && capacity * self.demand.scratch > 256 << 10 {
                capacity = ((256 << 10) / self.demand.scratch).max(1024);
            }
        }
        let tasks = ((self.nanos / TASK_NANOS).clamp(1, TASKS) + 1) & !1;
        let fewest_blocks = if self.shortcut && self.nanos >= 2 * TASK_NANOS { 2 } else { 1 };

        // The rows of a transposed tile are staged several at once.
        let crosses = rows.strides[0].unsigned_abs() < columns.strides[0].unsigned_abs();
        let together = if crosses { rows.extent.min(16) } else { 1 };
        let total = |bytes: &dyn Fn(&Reducer) -> usize| -> usize {
            sinks.iter().map(|sink| bytes(&sink.reducer)).sum()
        };
        let (most, unit) = match direction {
            Direction::Whole => (1, 1),
            Direction::Down if copies.outer > 1 => (results.extent, 1),
            Direction::Down if copies.inner > 1 => {
                let states = total(&|reducer| reducer.copies_bytes(copies));
                ((2 * STATE_BYTES / states).min((RUN_BYTES >> shift) / copies.inner), 16)
            }
            Direction::Down => {
                let run = match self.shortcut {
                    true => (capacity / rows.extent).max(64),
                    false => RUN_BYTES >> shift,
                };
                (run.min(STATE_BYTES / total(&|reducer| reducer.column_bytes(64)) * 64), 64)
            }
            Direction::Along => {
                let fit = (capacity / columns.extent).max(together);
                let most = fit.min(2 * STATE_BYTES / total(&|reducer| reducer.row_bytes(2)));
                (most, if most >= 32 || self.shortcut && most >= 16 { 16 } else { 1 })
            }
        };
        (self.block, self.blocks_across) =
            cut(results.extent, needed(results.extent, most).max(fewest_blocks), unit);
        self.blocks = visits(self.kept) * self.blocks_across;
        let block_bytes = read.saturating_mul(self.block << shift);
        if block_bytes < STAGED_TILE_BYTES && self.blocks > TASKS {
            self.blocks_per_task = STAGED_TILE_BYTES / block_bytes.max(64);
        }

        if self.blocks < tasks.min(TASKS / 4) && self.nanos >= 2 * TASK_NANOS && !self.shortcut {
            let states = total(&|reducer| self.state_bytes(reducer));
            let worthwhile = block_bytes / (INPUT_PER_STATE * states);
            let affordable = PARTIAL_BYTES / (self.blocks * states);
            self.parts = tasks.div_ceil(self.blocks).min(worthwhile.max(2)).min(affordable).max(1);
            self.parts -= usize::from(self.parts > 2 && self.parts * self.blocks % 2 == 1);
        }
        let around = visits(self.reduced);
        // Each part gets as many chunks as the others, unless the outer loops have steps to spare.
        let shared = |chunks: usize| match self.parts > 1 && around < 4 * self.parts {
            true => chunks.next_multiple_of(self.parts),
            false => chunks,
        };
        self.tile = [rows.extent, columns.extent];
        if direction == Direction::Down {
            self.tile[1] = self.block * copies.count();
            if rows.strides[0].unsigned_abs() > NEAR_BYTES {
                // Costly states are worth more rows than prefetchers like.
                self.band = if total(&Reducer::picos) > 500 { 2 * BAND } else { BAND };
            }
            if !self.shortcut {
                let chunks = shared(needed(
                    rows.extent,
                    (capacity / self.tile[1]).max(if confined { BAND } else { 2 * BAND }),
                ));
                (self.tile[0], self.chunks[0]) = cut(rows.extent, chunks, BAND);
                if confined {
                    self.tile[1] = self.tile[1].min((capacity / self.tile[0]).max(64) / 64 * 64);
                }
            }
        } else if direction == Direction::Along {
            let chunks =
                if self.shortcut { 1 } else { shared(needed(columns.extent, capacity / together)) };
            (self.tile[1], self.chunks[1]) = cut(columns.extent, chunks, 64);
            self.tile[0] = self.block;
        } else if rows.extent * together < columns.extent
            && (columns.extent > capacity / together || rows.extent < self.parts)
        {
            let chunks = shared(needed(columns.extent, capacity / together));
            (self.tile[1], self.chunks[1]) = cut(columns.extent, chunks, 64);
            (self.tile[0], self.chunks[0]) = (together, rows.extent.div_ceil(together));
        } else {
            (self.tile[1], self.chunks[1]) =
                cut(columns.extent, needed(columns.extent, capacity / together), 64);
            let most = (capacity / self.tile[1]).max(together);
            let chunks = shared(needed(rows.extent, most));
            (self.tile[0], self.chunks[0]) =
                cut(rows.extent, chunks, if most >= 32 { 16 } else { 1 });
        }
        self.steps = if self.length == 0 { 0 } else { around * self.chunks[0] * self.chunks[1] };
        self.parts = self.parts.min(self.steps).max(1);
    }
}
