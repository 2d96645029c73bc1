//! How a reduction is cut into blocks of results, parts of their elements, and tiles.
//!
//! All of it follows from the layout alone, so results have the same bits on any CPU and any
//! number of threads.

use super::loops::{Axis, choose_tile, plan_loops};
use super::{Demand, Job};
use crate::plan::LoopNest;
use axiswise_reduce::{Ahead, Direction};

/// The input in one tile that is read where it lies, by one sink. It grows with the job, as long
/// as there are tiles enough to share.
const DIRECT_TILE_BYTES: [usize; 2] = [32 << 10, 256 << 10];
/// The input in a tile that is staged or read again, which must stay in the first cache.
const STAGED_TILE_BYTES: usize = 16 << 10;
/// The rows that are walked side by side when each column has a result.
const ROWS_DOWN: usize = 16;
/// The input in each of those rows, and the most state for all sinks.
const RUN_BYTES: usize = 8 << 10;
const STATE_BYTES: usize = 24 << 10;
/// The least input that is worth a part of its own, and the most state that parts may leave.
const PART_BYTES: usize = 48 << 10;
const PARTIAL_BYTES: usize = 512 << 10;
/// Blocks are split into parts until there are this many tasks.
const TASKS: usize = 64;
/// Input beyond this is prefetched.
const DISTANT_BYTES: usize = 14 << 20;
/// How far a walk along memory prefetches.
const AHEAD_BYTES: usize = 4 << 10;
/// The time of one vector of input, and of one row's or vector's states.
const PICOS_PER_STEP: usize = 600;
const PICOS_PER_GROUP: usize = 2_500;

/// The operands are the source's, then each sink's target, then the logical index.
pub(super) struct Schedule {
    pub direction: Direction,
    pub rows: Axis,
    pub columns: Axis,
    /// The loops around the tile's two.
    pub kept: LoopNest,
    pub reduced: LoopNest,
    /// The most results in a block.
    pub block: usize,
    /// The steps that make up a block: one for each chunk of the reduced loops.
    pub steps: usize,
    pub parts: usize,
    pub blocks_per_task: usize,
    /// How often each element counts, because of reduced axes along which nothing moves.
    pub repeats: usize,
    /// The elements in each result.
    pub length: usize,
    pub demand: Demand,
    pub nanos: usize,
    /// Whether the input comes from beyond a core's own caches.
    distant: bool,
    /// Whether the results are too many to stay in any cache.
    pub stream: bool,
}

impl Schedule {
    /// For a job with at least one result.
    #[inline(always)]
    pub fn new(job: &Job<'_>) -> Schedule {
        let (mut kept, mut reduced, repeats, length) = plan_loops(job);
        let (direction, rows, columns) = choose_tile(&mut kept, &mut reduced);
        let demand = job.source.demand(&columns.strides);
        let mut schedule = Schedule {
            direction,
            rows,
            columns,
            kept,
            reduced,
            block: 1,
            steps: 0,
            parts: 1,
            blocks_per_task: 1,
            repeats,
            length,
            demand,
            nanos: 0,
            distant: false,
            stream: false,
        };
        let size = job.sinks.iter().map(|sink| sink.reducer.input.size()).max().unwrap_or(1);
        schedule.cut_tiles(job, size);
        schedule.share_out(job, size);
        schedule
    }

    /// The tile's kept loop, if it has one.
    pub fn kept_axis(&self) -> Option<&Axis> {
        match self.direction {
            Direction::Down => Some(&self.columns),
            Direction::Along => Some(&self.rows),
            Direction::Whole => None,
        }
    }

    /// The blocks that cover the tile's kept loop.
    pub fn blocks_across(&self) -> usize {
        self.kept_axis().map_or(1, |axis| axis.extent.div_ceil(self.block))
    }

    pub fn blocks(&self) -> usize {
        self.kept.len() * self.blocks_across()
    }

    /// The chunks of the tile's reduced rows, and of its reduced columns.
    pub fn chunks(&self) -> [usize; 2] {
        match self.direction {
            Direction::Down => [self.rows.chunks(), 1],
            Direction::Along => [1, self.columns.chunks()],
            Direction::Whole => [self.rows.chunks(), self.columns.chunks()],
        }
    }

    /// The memory to prefetch during a tile that is one stretch of its first operand. The next
    /// tile most likely follows it.
    pub fn ahead(&self, start: *const u8, [rows, columns]: [usize; 2]) -> Ahead {
        let (down, across) = (self.rows.strides[0], self.columns.strides[0]);
        let (height, width) = (rows as isize * down, columns as isize * across.abs());
        let bytes = match self.distant {
            true if rows == 1 => width,
            true if down == width => height,
            true if across == height => width,
            _ => 0,
        } as usize;
        if bytes > 64 * rows * columns {
            return Ahead::default();
        }
        let walks_along = !self.demand.staged && self.direction != Direction::Down;
        let distance = if walks_along { AHEAD_BYTES } else { bytes.min(DIRECT_TILE_BYTES[0]) };
        Ahead { data: start.wrapping_add(distance), bytes }
    }

    fn cut_tiles(&mut self, job: &Job<'_>, size: usize) {
        let small = self.demand.staged || job.sinks.len() > 1;
        let len = self.kept.len() * self.reduced.len() * self.rows.extent * self.columns.extent;
        let direct = (len / 32).clamp(DIRECT_TILE_BYTES[0] / size, DIRECT_TILE_BYTES[1] / size);
        let mut capacity = if small { STAGED_TILE_BYTES / size } else { direct };
        if self.demand.staged {
            // A long program's registers must fit the second cache.
            capacity = capacity.min((256 << 10) / self.demand.scratch.max(1)).max(1024);
        }
        let (rows, columns) = (&mut self.rows, &mut self.columns);
        let sinks = job.sinks.iter();
        if self.direction == Direction::Down {
            let state: usize = sinks.map(|sink| sink.reducer.column_bytes(64)).sum();
            let run = if rows.extent < ROWS_DOWN { RUN_BYTES / 2 } else { RUN_BYTES };
            columns.cut((run / size).min(STATE_BYTES / state * 64), 64);
            self.block = columns.chunk;
            // Prefetchers follow only so many rows that are far apart.
            if rows.strides[0].unsigned_abs() > 512 {
                capacity = capacity.min(DIRECT_TILE_BYTES[0] / size);
            }
            rows.cut(capacity / self.block, ROWS_DOWN);
            if small {
                columns.chunk = self.block.min((capacity / rows.chunk).max(64) / 64 * 64);
            }
        } else {
            // A transposing stage needs several rows at once.
            let crosses = rows.strides[0].unsigned_abs() < columns.strides[0].unsigned_abs();
            let together = if crosses { rows.extent.min(16) } else { 1 };
            columns.cut(capacity / together, 64);
            let mut most = (capacity / columns.chunk).max(together);
            if self.direction == Direction::Along {
                let state: usize = sinks.map(|sink| sink.reducer.row_bytes(2) / 2).sum();
                most = most.min(STATE_BYTES / state);
            }
            rows.cut(most, if most >= 32 { 16 } else { 1 });
            self.block = if self.direction == Direction::Along { rows.chunk } else { 1 };
        }
        let [row_chunks, column_chunks] = self.chunks();
        let visits = if self.length == 0 { 0 } else { self.reduced.len() };
        self.steps = visits * row_chunks * column_chunks;
    }

    fn share_out(&mut self, job: &Job<'_>, size: usize) {
        let (blocks, read) = (self.blocks(), self.length / self.repeats);
        let block_bytes = read.saturating_mul(self.block * size);
        let state: usize = job.sinks.iter().map(|sink| sink.reducer.column_bytes(self.block)).sum();
        if blocks < TASKS / 4 {
            let worthwhile = block_bytes / PART_BYTES.max(16 * state);
            let affordable = PARTIAL_BYTES / (blocks * state);
            self.parts = (TASKS / blocks).min(worthwhile).min(affordable).min(self.steps).max(1);
            // An even number of tasks suits more machines.
            self.parts -= usize::from(self.parts > 2 && self.parts * blocks % 2 == 1);
        }
        self.blocks_per_task = (STAGED_TILE_BYTES / block_bytes.max(64)).max(1);

        let results = self.kept.len() * self.kept_axis().map_or(1, |axis| axis.extent);
        let elements = results.saturating_mul(read.max(1));
        let read_size = job.source.operands().first().map_or(0, |first| first.dtype.size());
        self.distant = elements.saturating_mul(read_size) > DISTANT_BYTES;
        // Each result stands for at least two elements that are read.
        let moved = results.saturating_mul(3 * job.sinks[0].reducer.output.size());
        self.stream = crate::plan::exceeds_cache(moved);
        let mut picos = elements.saturating_mul(self.demand.picos);
        for sink in job.sinks {
            let lanes = sink.reducer.lanes();
            let groups = match self.direction {
                Direction::Down => elements / (lanes * self.rows.chunk),
                _ => elements / self.columns.chunk,
            };
            let steps = elements / lanes.min(self.columns.chunk);
            picos = picos
                .saturating_add(steps.saturating_mul(PICOS_PER_STEP))
                .saturating_add(groups.saturating_mul(PICOS_PER_GROUP));
        }
        self.nanos = picos / 1000;
    }
}
