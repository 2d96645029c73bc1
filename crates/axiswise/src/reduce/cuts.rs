//! The sizes of a reduction's blocks of results, parts of their elements, and tiles.

use super::loops::visits;
use super::schedule::Schedule;
use super::{Sink, tiling::Plane};
use crate::plan::piece_length;
use axiswise_reduce::{Direction, Reducer};
use axiswise_simd::VECTOR_BYTES;

/// The input in one tile that is read where it lies, by one sink. It grows with the job, as long
/// as there are tiles enough to share.
const DIRECT_TILE_BYTES: [usize; 2] = [128 << 10, 256 << 10];
/// The input in a tile that is staged or read again, which must stay in the first cache.
const STAGED_TILE_BYTES: usize = 16 << 10;
/// A long program's registers must fit the second cache.
const SCRATCH_BYTES: usize = 256 << 10;
/// The rows that are walked side by side when each column has a result. From memory, prefetchers
/// follow only so many that are further apart than `NEAR_BYTES`.
pub(super) const BAND: usize = 16;
pub(super) const NEAR_BYTES: usize = 512;
/// Rows a multiple of this apart compete for one set of the first cache, which has 8 to 12 ways.
const SET_PERIOD: usize = 4 << 10;
/// The longest that a cheap kernel takes for a vector.
pub(super) const CHEAP_PICOS: usize = 500;
/// The input in each of those rows, and the most state for all sinks.
const RUN_BYTES: usize = 8 << 10;
const STATE_BYTES: usize = 24 << 10;
/// The least work that is worth sharing, and the most tasks that parts should make.
pub(super) const SHARED_NANOS: usize = 2_500;
const TASKS: usize = 64;
/// A part reads this many times its states, and all parts leave no more than so many bytes.
const INPUT_PER_STATE: usize = 48;
const PARTIAL_BYTES: usize = 512 << 10;

/// Cuts `extent` into about `chunks` equal ones, which are a multiple of `unit`, a power of two.
/// It gives their length and their number.
#[inline(always)]
fn cut(extent: usize, chunks: usize, unit: usize) -> (usize, usize) {
    if chunks <= 1 || extent <= unit {
        return (extent, 1);
    }
    let chunk = piece_length(extent, chunks, unit);
    (chunk, extent.div_ceil(chunk))
}

/// The chunks of about `most` that `extent` needs. An even number suits more machines.
#[inline(always)]
fn needed(extent: usize, most: usize) -> usize {
    if extent <= most { 1 } else { (extent.div_ceil(most.max(1)) + 1) & !1 }
}

#[inline(always)]
fn total(sinks: &[Sink<'_>], each: impl Fn(&Reducer) -> usize) -> usize {
    sinks.iter().fold(0, |total, sink| total + each(&sink.reducer))
}

/// Whether the states cost little beside the elements, whose size is 2 to the `shift`.
#[inline(always)]
fn is_cheap(sinks: &[Sink<'_>], shift: u32) -> bool {
    shift < 3 && total(sinks, Reducer::picos) <= CHEAP_PICOS
}

/// What the cuts have to respect.
#[derive(Clone, Copy)]
struct Room {
    /// The logarithm of an element's size.
    shift: u32,
    /// The elements of a tile, and whether that is a hard limit.
    capacity: usize,
    confined: bool,
    /// The rows that are staged at once, because they are transposed.
    together: usize,
}

impl Schedule<'_> {
    /// Makes all cuts, for a job of so many `elements` and nanoseconds of `work`.
    #[inline(always)]
    pub(super) fn cut(&mut self, sinks: &[Sink<'_>], elements: usize, work: usize) {
        let Plane { rows, columns, .. } = self.plane;
        let sizes = sinks.iter().map(|sink| sink.reducer.input.size());
        let shift = sizes.fold(1, usize::max).trailing_zeros();
        let confined = self.demand.staged || sinks.len() > 1;
        let [least, most] = DIRECT_TILE_BYTES.map(|bytes| bytes >> shift);
        let mut capacity =
            if confined { STAGED_TILE_BYTES >> shift } else { (elements / 32).clamp(least, most) };
        if self.demand.staged && capacity * self.demand.scratch > SCRATCH_BYTES {
            capacity = (SCRATCH_BYTES / self.demand.scratch).max(1024);
        }
        let crosses = rows.strides[0].unsigned_abs() < columns.strides[0].unsigned_abs();
        let together = if crosses { rows.extent.min(16) } else { 1 };
        let room = Room { shift, capacity, confined, together };
        self.cut_blocks(sinks, room, work >= SHARED_NANOS);
        self.cut_parts(sinks, shift, work);
        self.cut_tiles(sinks, room);
        let chunks = self.chunks[0] * self.chunks[1];
        self.steps = if self.length == 0 { 0 } else { visits(self.reduced) * chunks };
        self.parts = self.parts.min(self.steps).max(1);
    }

    #[inline(always)]
    fn cut_blocks(&mut self, sinks: &[Sink<'_>], room: Room, shared: bool) {
        let Plane { direction, rows, columns, results, copies, .. } = self.plane;
        let run = RUN_BYTES >> room.shift;
        let (most, unit) = match direction {
            Direction::Whole => (1, 1),
            Direction::Down if copies.outer > 1 || !self.plane.listed.is_empty() => (usize::MAX, 1),
            Direction::Down if copies.inner > 1 => {
                let states = total(sinks, |reducer| reducer.copies_bytes(copies));
                ((2 * STATE_BYTES / states).min(run / copies.inner), 16)
            }
            Direction::Down => {
                let run = if self.shortcut { (room.capacity / rows.extent).max(64) } else { run };
                (run.min(STATE_BYTES / total(sinks, |reducer| reducer.column_bytes(64)) * 64), 64)
            }
            Direction::Along => {
                let fit = (room.capacity / columns.extent).max(room.together);
                let most = fit.min(2 * STATE_BYTES / total(sinks, |reducer| reducer.row_bytes(2)));
                (most, if most >= 32 || self.shortcut && most >= 16 { 16 } else { 1 })
            }
        };
        let (around, mut blocks) = (visits(self.kept), needed(results.extent, most));
        // Whole results are shared without any merging.
        let divides = self.shortcut || direction == Direction::Along && results.extent >= 8;
        if shared && divides && around * blocks == 1 && most != usize::MAX {
            blocks = 2;
        }
        let unit = if direction == Direction::Along && results.extent < 128 { 1 } else { unit };
        (self.block, self.blocks_across) = cut(results.extent, blocks, unit);
        self.blocks = around * self.blocks_across;
    }

    #[inline(always)]
    fn cut_parts(&mut self, sinks: &[Sink<'_>], shift: u32, work: usize) {
        if work < SHARED_NANOS {
            return;
        }
        let tasks = (work / SHARED_NANOS).clamp(2, TASKS) & !1;
        if self.blocks >= 2 * tasks {
            self.blocks_per_task = (self.blocks / tasks).min(16);
        }
        let is_uneven = self.blocks % 2 == 1 && self.blocks < 8;
        if self.shortcut || self.blocks >= tasks.min(TASKS / 4) && !is_uneven {
            return;
        }
        let states = total(sinks, |reducer| self.state_bytes(reducer));
        let block_bytes = (self.length / self.repeats).saturating_mul(self.block << shift);
        let worthwhile = (block_bytes / (INPUT_PER_STATE * states)).max(1 + usize::from(is_uneven));
        let affordable = PARTIAL_BYTES / (self.blocks * states);
        self.parts = tasks.div_ceil(self.blocks).max(2).min(worthwhile).min(affordable).max(1);
        self.parts -= usize::from(self.parts > 2 && self.parts * self.blocks % 2 == 1);
    }

    /// How many rows that are far apart to walk side by side. More of them spread the states' cost.
    #[inline(always)]
    fn widest_band(&self, sinks: &[Sink<'_>], shift: u32) -> usize {
        let is_costly = total(sinks, Reducer::picos) > CHEAP_PICOS;
        // A kernel prefetches only some of the lines that it takes in pieces.
        let in_pieces = sinks[0].reducer.lanes() << shift < VECTOR_BYTES;
        let sets =
            SET_PERIOD >> (self.plane.rows.strides[0] as usize | SET_PERIOD).trailing_zeros();
        match sets {
            1 => BAND / 2,
            _ if self.is_distant() => BAND << u32::from(is_costly && !in_pieces),
            2 | 4 if is_costly => BAND * sets,
            2 | 4 => BAND,
            _ => 4 * BAND,
        }
    }

    #[inline(always)]
    fn cut_tiles(&mut self, sinks: &[Sink<'_>], room: Room) {
        let Plane { direction, rows, columns, copies, .. } = self.plane;
        let (Room { capacity, confined, together, .. }, parts) = (room, self.parts);
        // Each part gets as many chunks as the others. Cuts shorten the runs through memory, so
        // where the outer loops have steps enough, there are none.
        let shared = |chunks: usize| match visits(self.reduced) {
            1 if parts > 1 => chunks.next_multiple_of(parts),
            3 | 5 if parts > 1 => chunks.next_multiple_of(2),
            _ => chunks,
        };
        let (mut height, mut width) = ((rows.extent, 1), (columns.extent, 1));
        let is_whole = self.shortcut || !self.plane.listed.is_empty();
        let across = if is_whole { 1 } else { needed(columns.extent, capacity / together) };
        match direction {
            Direction::Down => {
                width.0 = self.block * copies.count();
                let is_spread = rows.strides[0].unsigned_abs() > NEAR_BYTES;
                if is_spread {
                    self.band = self.widest_band(sinks, room.shift);
                }
                if !self.shortcut {
                    let fewest = match confined {
                        true if self.is_distant() || is_cheap(sinks, room.shift) => BAND,
                        false if is_spread => self.band.max(2 * BAND),
                        _ => 2 * BAND,
                    };
                    let most = (capacity / width.0).max(fewest);
                    height = cut(rows.extent, shared(needed(rows.extent, most)), BAND);
                }
                if confined && !is_whole {
                    width.0 = width.0.min((capacity / height.0).max(64) / 64 * 64);
                }
            }
            Direction::Along => {
                height.0 = self.block;
                width = cut(columns.extent, if is_whole { 1 } else { shared(across) }, 64);
            }
            Direction::Whole if rows.extent <= together && !is_whole => {
                width = cut(columns.extent, shared(across), 64);
            }
            Direction::Whole => {
                width = cut(columns.extent, across, 64);
                let most = (capacity / width.0).max(together);
                let chunks = shared(needed(rows.extent, most));
                height = cut(rows.extent, chunks, if rows.extent >= 32 * chunks { 16 } else { 1 });
            }
        }
        (self.tile, self.chunks) = ([height.0, width.0], [height.1, width.1]);
    }
}
