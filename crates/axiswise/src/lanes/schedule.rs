//! How sheets are cut into blocks of lanes, chunks of steps, and parts that threads share.
//!
//! Chunks and parts shape the order of operations, so they follow from the layout alone. Blocks
//! do not, and may suit the number of threads.

use super::sheet::{Loop, Sheet};
use crate::TensorRef;
use crate::plan::LoopNest;
use crate::tensor::Dims;
use axiswise_lane::{Direction, STEP_UNIT};

/// The size of a tile that is staged, so that both sides stay in the first cache, and of others.
const STAGED_BYTES: usize = 10 << 10;
const DIRECT_BYTES: usize = 24 << 10;
/// The largest tile of whole lanes that a row operation keeps in the second cache.
const RESIDENT_BYTES: usize = 128 << 10;
/// The rows that a transposing stage needs at once.
const TRANSPOSED_ROWS: usize = 16;
/// The shortest and the longest run of a block of columns.
const LEAST_RUN_BYTES: usize = 256;
const MOST_RUN_BYTES: usize = 8 << 10;
/// The most state that a block of columns may have.
const STATE_BYTES: usize = 32 << 10;
/// A run of columns that is worth a thread.
const THREAD_RUN_BYTES: usize = 1 << 10;
/// The least that is worth a part of its own.
const PART_BYTES: usize = 32 << 10;
/// Lanes are cut into parts until there are this many tasks.
const TASKS: usize = 32;
/// A job that moves more than this would push its own results out of the last-level cache.
const STREAM_FROM_BYTES: usize = 24 << 20;
/// The time to pack or cast a byte.
const STAGING_PICOS: usize = 12;

pub(super) struct Schedule {
    /// The loops around the sheet, for the output and then the input.
    pub outer: LoopNest,
    /// The most lanes in a block, and the most steps in a chunk.
    pub block: usize,
    pub chunk: usize,
    pub parts: usize,
    pub blocks_per_task: usize,
    /// The size of an element in scratch.
    pub size: usize,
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

/// Equal pieces of about `most` at most, which are a multiple of `unit`.
fn cut(extent: usize, most: usize, unit: usize) -> usize {
    extent.div_ceil(extent.div_ceil(most.max(unit))).next_multiple_of(unit).min(extent)
}

impl Schedule {
    pub fn new(sheet: &mut Sheet<'_>, outer: LoopNest, in_place: bool, threads: usize) -> Schedule {
        let (routine, sheets) = (sheet.job.routine, outer.len());
        let (kernels, size) = (routine.kernels, routine.input.size().max(routine.output.size()));
        let (length, count) = (sheet.steps.extent, sheet.lanes.extent);
        let elements = sheets * count * length;
        let [rows, columns] = sheet.rows_and_columns();
        let crosses = [0, 1].map(|side| {
            (1..columns.strides[side].unsigned_abs()).contains(&rows.strides[side].unsigned_abs())
        });
        let large = elements.saturating_mul(sheet.job.x.dtype.size() + routine.output.size());
        let large = large >= STREAM_FROM_BYTES && !crosses[1];
        let staged = sheet.moved.iter().filter(|&&moved| moved).count();
        let capacity = if staged > 0 || large { STAGED_BYTES } else { DIRECT_BYTES } / size;
        let together = if crosses.contains(&true) { TRANSPOSED_ROWS.min(rows.extent) } else { 1 };

        let (mut block, chunk, independent);
        if sheet.direction == Direction::Along {
            let whole = !kernels.is_scan && length <= RESIDENT_BYTES / size / together;
            let most = if kernels.is_scan { capacity } else { DIRECT_BYTES / size };
            chunk = if whole { length } else { cut(length, most / together, STEP_UNIT) };
            block = cut(count, capacity / chunk, together);
            independent = sheets * count.div_ceil(block);
        } else {
            let unit = (LEAST_RUN_BYTES / size).max(kernels.width);
            let whole = match kernels.is_scan {
                true => length <= 8,
                false => length <= RESIDENT_BYTES / size / unit.min(count),
            };
            let least = if kernels.is_scan { together.max(4) } else { 32 };
            let widest = match whole {
                true => capacity / length,
                false if staged > 0 || large => (4 * capacity / least).min(MOST_RUN_BYTES / size),
                false => MOST_RUN_BYTES / size,
            };
            block = cut(count, widest.min(STATE_BYTES / kernels.state_bytes * kernels.width), unit);
            chunk = if whole { length } else { (capacity / block).max(least).min(length) };
            // Only a scan pays for parts, so only it prefers narrower blocks.
            let runs = if kernels.is_scan { count * size / THREAD_RUN_BYTES } else { 0 };
            independent = sheets * count.div_ceil(block).max(runs);
        }

        let (mut parts, blocks) = (1, sheets * count.div_ceil(block));
        let enough = if kernels.is_scan && sheet.direction == Direction::Down { 3 } else { 8 };
        if independent < enough {
            let worthwhile = (block * size).saturating_mul(length) / PART_BYTES;
            parts = (TASKS / blocks).min(worthwhile).min(length.div_ceil(chunk)).max(1);
            // An even number of tasks suits more machines.
            parts -= usize::from(parts > 2 && parts * blocks % 2 == 1);
        } else if sheet.direction == Direction::Down && chunk < length && blocks < 4 * threads {
            let across = blocks.next_multiple_of(threads).div_ceil(sheets);
            block = cut(count, count.div_ceil(across), LEAST_RUN_BYTES / size).min(block);
        }
        let run = if sheet.direction == Direction::Along { block * chunk } else { block };
        sheet.streams = large && !in_place && run * size >= THREAD_RUN_BYTES;
        let blocks_per_task = (STAGED_BYTES / (block * size).saturating_mul(length)).max(1);
        let picos = kernels.picos + (1 + staged) * size * STAGING_PICOS;
        let nanos = elements.saturating_mul(picos) / 1000;
        Schedule { outer, block, chunk, parts, blocks_per_task, size, nanos }
    }
}
