//! How sheets are cut into blocks of lanes, chunks of steps, and parts that threads share.
//!
//! Chunks and parts shape the order of operations, so they follow from the layout alone. Blocks
//! do not, and may suit the number of threads.

use super::sheet::{Loop, Sheet};
use crate::TensorRef;
use crate::plan::{LoopNest, cut, exceeds_cache};
use crate::tensor::Dims;
use axiswise_lane::{Direction, ROW_UNIT, STEP_UNIT};

/// The size of a tile that goes through scratch in the first cache, and of others.
const STAGED_BYTES: usize = 16 << 10;
const DIRECT_BYTES: usize = 24 << 10;
/// The largest tile of whole lanes that a row operation keeps in the second cache.
const RESIDENT_BYTES: usize = 128 << 10;
/// The rows that a transposing stage needs at once.
const TRANSPOSED_ROWS: usize = 16;
/// The long rows that share each stretch of a weight and a bias.
const WEIGHTED_ROWS: usize = 4;
/// The fewest rows of columns between visits to their states, for a scan and a row operation.
const SCAN_ROWS: usize = 8;
const MEASURED_ROWS: usize = 32;
/// The most rows that a scan walks down without a state in memory.
const WHOLE_SCAN_ROWS: usize = 8;
/// The shortest and the longest run of a block of columns.
const LEAST_RUN_BYTES: usize = 256;
const MOST_RUN_BYTES: usize = 8 << 10;
/// The columns that keep many rows coming from memory. Their pitch spreads over the cache's sets.
const COLD_COLUMNS: usize = 7 * 64;
/// Rows that are a multiple of this far apart crowd into a few sets of the caches.
const CLASHING_BYTES: isize = 2 << 10;
/// The most state that a block of columns may have.
const STATE_BYTES: usize = 32 << 10;
/// The shortest run of results that is worth streaming.
const STREAMED_RUN_BYTES: usize = 1 << 10;
/// The least that is worth a task, or a part of its own.
const TASK_BYTES: usize = 32 << 10;
/// Lanes are cut into parts until there are this many tasks.
const TASKS: usize = 32;
/// The time to pack or cast a byte.
const STAGING_PICOS: usize = 12;

pub(super) struct Schedule {
    /// The loops around the sheet, for the output and then the input.
    pub outer: LoopNest,
    /// The most lanes in a block, and the most steps in a chunk.
    pub block: usize,
    pub chunk: usize,
    /// Whether a block is one tile that needs no states.
    pub whole: bool,
    pub parts: usize,
    /// Without parts, the runs of blocks that threads take.
    pub tasks: usize,
    /// The size of an element in scratch.
    pub size: usize,
    /// Whether the job is too large for the caches.
    pub cold: bool,
    pub nanos: usize,
}

/// The loops other than `axis`: the one for a sheet's lanes, and the rest.
pub(super) fn plan_loops(x: &TensorRef, out: &TensorRef, axis: usize) -> (Loop, LoopNest) {
    let mut shape = Dims::from_slice(x.shape());
    let length = std::mem::replace(&mut shape[axis], 1);
    let mut nest = LoopNest::plan(&shape, 2, |side, axis| [out, x][side].byte_strides()[axis]);
    let longest = (0..nest.depth()).rev().max_by_key(|&level| nest.extents()[level]);
    let tiny = nest.extents().first().is_some_and(|&innermost| innermost * length < 64);
    let (extent, strides) = nest.remove(longest.filter(|_| tiny).unwrap_or(0));
    (Loop { extent, strides: [strides[1], strides[0]] }, nest)
}

impl Schedule {
    /// Also tells the sheet how to treat the caches.
    pub fn new(sheet: &mut Sheet<'_>, outer: LoopNest, in_place: bool, threads: usize) -> Schedule {
        let (routine, [rows, columns]) = (sheet.job.routine, sheet.rows_and_columns());
        let size = routine.input.size().max(routine.output.size());
        let elements = outer.len() * rows.extent * columns.extent;
        let moved = elements.saturating_mul(sheet.job.x.dtype.size() + routine.output.size());
        let crosses = [0, 1].map(|side| {
            (1..columns.strides[side].unsigned_abs()).contains(&rows.strides[side].unsigned_abs())
        });
        // A row operation walks far down each vector of columns, so their rows must stay cached.
        if sheet.direction == Direction::Down && !routine.kernels.is_scan {
            for (moved, pitch) in sheet.moved.iter_mut().zip(rows.strides) {
                *moved |= rows.extent >= MEASURED_ROWS && pitch != 0 && pitch % CLASHING_BYTES == 0;
            }
        }
        let stages = sheet.moved.iter().filter(|&&moved| moved).count();
        let (cold, transposes) = (exceeds_cache(moved), crosses.contains(&true));
        let bytes = if stages == 0 && !cold { DIRECT_BYTES } else { STAGED_BYTES };
        let picos = routine.kernels.picos + (1 + stages) * size * STAGING_PICOS;
        let mut schedule = Schedule {
            outer,
            block: 1,
            chunk: 1,
            whole: false,
            parts: 1,
            tasks: 1,
            size,
            cold,
            nanos: elements.saturating_mul(picos) / 1000,
        };
        let together = if transposes { TRANSPOSED_ROWS.min(rows.extent) } else { 1 };
        match sheet.direction {
            Direction::Along => schedule.cut_rows(sheet, bytes / size, together),
            Direction::Down => schedule.cut_columns(sheet, bytes / size, together),
        }
        schedule.share_out(sheet, threads);
        let run = match sheet.direction == Direction::Down && schedule.block < columns.extent {
            true => schedule.block,
            false => schedule.block * schedule.chunk,
        };
        sheet.streams = cold && !in_place && run * size >= STREAMED_RUN_BYTES;
        schedule
    }

    /// Cuts tiles of about `capacity` elements, with a multiple of `together` rows.
    fn cut_rows(&mut self, sheet: &Sheet<'_>, capacity: usize, together: usize) {
        let (length, is_scan) = (sheet.steps.extent, sheet.job.routine.kernels.is_scan);
        let weighted = sheet.job.coefficients.iter().any(Option::is_some);
        let whole = length <= RESIDENT_BYTES / self.size / together;
        let together = if weighted && !whole {
            together.max(sheet.lanes.extent.min(WEIGHTED_ROWS))
        } else {
            together
        };
        // Rows come in whole groups, if there are enough of them.
        let unit = together.next_power_of_two();
        self.chunk = match is_scan {
            true => cut(length, capacity / together, STEP_UNIT),
            false if whole => length,
            false => cut(length, DIRECT_BYTES / self.size / together, STEP_UNIT),
        };
        self.block = cut(sheet.lanes.extent, capacity / self.chunk, unit);
        self.whole = self.chunk == length;
    }

    fn cut_columns(&mut self, sheet: &Sheet<'_>, capacity: usize, together: usize) {
        let (kernels, size) = (sheet.job.routine.kernels, self.size);
        let (length, count, unit) =
            (sheet.steps.extent, sheet.lanes.extent, LEAST_RUN_BYTES / size);
        let (most_whole, least) = match kernels.is_scan {
            true => (WHOLE_SCAN_ROWS, together.max(SCAN_ROWS)),
            false => (RESIDENT_BYTES / size / unit.min(count), MEASURED_ROWS),
        };
        self.whole = length <= most_whole || length.saturating_mul(count) <= capacity;
        let least_whole = if self.cold {
            COLD_COLUMNS
        } else {
            LEAST_RUN_BYTES / sheet.job.x.dtype.size().max(2)
        };
        // Short runs cost more than a tile that spills out of the first cache.
        let widest = match self.whole {
            true => (capacity / length).max(least_whole.min(RESIDENT_BYTES / size / length)),
            false if sheet.moved.contains(&true) => {
                (3 * capacity / least).min(MOST_RUN_BYTES / size)
            }
            false => MOST_RUN_BYTES / size,
        };
        self.block =
            cut(count, widest.min(STATE_BYTES / kernels.state_bytes * kernels.width), unit);
        self.chunk = if self.whole {
            length
        } else {
            (capacity / self.block).max(least).next_multiple_of(ROW_UNIT).min(length)
        };
    }

    fn share_out(&mut self, sheet: &Sheet<'_>, threads: usize) {
        let (length, count, sheets) = (sheet.steps.extent, sheet.lanes.extent, self.outer.len());
        let (blocks, down) =
            (sheets * count.div_ceil(self.block), sheet.direction == Direction::Down);
        let block_bytes = (self.block * self.size).saturating_mul(length);
        // Parts cost a scan a second pass, so it prefers narrower blocks.
        let run = if self.cold { STREAMED_RUN_BYTES } else { LEAST_RUN_BYTES };
        let too_few = match down && sheet.job.routine.kernels.is_scan {
            true => blocks.max(sheets * (count * self.size / run)) < 3,
            false => blocks < 8,
        };
        // One thread needs no parts, where they change no result.
        if too_few && !(threads == 1 && sheet.job.routine.kernels.is_exact) {
            let most = (block_bytes / TASK_BYTES).min(length.div_ceil(self.chunk));
            self.parts = (TASKS / blocks).min(most).max(1);
            // An even number of tasks suits more machines.
            self.parts -= usize::from(self.parts > 2 && self.parts * blocks % 2 == 1);
        } else if down && !self.whole && blocks < 4 * threads {
            let across = blocks.next_multiple_of(threads).div_ceil(sheets);
            let narrower = cut(count, count.div_ceil(across), LEAST_RUN_BYTES / self.size);
            self.block = self.block.min(narrower);
        }
        let blocks = sheets * count.div_ceil(self.block);
        self.tasks =
            blocks.min(blocks.saturating_mul(block_bytes).div_ceil(TASK_BYTES).next_multiple_of(2));
    }
}
