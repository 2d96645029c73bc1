//! One thread's part in a reduction: feeding a block's tiles to its states.
#![allow(unsafe_code)]

use super::schedule::Schedule;
use super::{Job, Sink, Window};
use crate::{Context, Isa, Result, plan::Offsets, runtime::Buffer};
use axiswise_reduce::{Direction, Finish, Reducer, Rows, Tile};
use smallvec::SmallVec;
use std::ops::Range;

/// Neighbouring results, and where each operand is at the first.
pub(super) struct Block {
    pub offsets: Offsets,
    pub results: usize,
}

/// One thread's states and scratch.
pub(super) struct Worker<'a> {
    pub job: &'a Job<'a>,
    pub schedule: &'a Schedule,
    pub isa: Isa,
    _memory: Buffer,
    pub states: SmallVec<[*mut u8; 2]>,
    /// Holds any one sink's states or results.
    pub spare: *mut u8,
    pub lengths: *mut f64,
    staging: *mut u8,
    slots: SmallVec<[Rows; 3]>,
}

impl Drop for Worker<'_> {
    fn drop(&mut self) {
        if self.schedule.stream {
            axiswise_simd::stream_fence();
        }
    }
}

impl<'a> Worker<'a> {
    #[inline(always)]
    pub fn new(context: &Context, job: &'a Job<'a>, schedule: &'a Schedule) -> Result<Self> {
        let Schedule { block, direction, .. } = *schedule;
        let mut used = 0;
        let mut reserve = |bytes: usize| {
            let start = used;
            used += bytes.next_multiple_of(64);
            start
        };
        let (mut spare, mut places) = (block * 16, SmallVec::<[usize; 2]>::new());
        for Sink { reducer, .. } in job.sinks {
            spare = spare.max(reducer.column_bytes(block));
            places.push(reserve(match direction {
                Direction::Down => reducer.column_bytes(block),
                _ => reducer.row_bytes(block),
            }));
        }
        let (spare, lengths) = (reserve(spare), reserve(block * size_of::<f64>()));
        let elements = (schedule.rows.chunk * schedule.columns.chunk).next_multiple_of(64);
        let staging = reserve(elements * schedule.demand.scratch);
        let memory = context.buffer(used)?;
        let at = |offset: usize| memory.as_ptr().wrapping_add(offset);
        Ok(Worker {
            job,
            schedule,
            isa: context.isa(),
            states: places.into_iter().map(at).collect(),
            spare: at(spare),
            lengths: at(lengths).cast(),
            staging: at(staging),
            slots: SmallVec::from_elem(Rows::NONE, job.source.slots()),
            _memory: memory,
        })
    }

    #[inline(always)]
    pub fn locate(&self, number: usize) -> Block {
        let (schedule, across) = (self.schedule, self.schedule.blocks_across());
        let mut offsets = schedule.kept.offsets(number / across);
        let Some(axis) = schedule.kept_axis() else { return Block { offsets, results: 1 } };
        let first = number % across * schedule.block;
        for (offset, stride) in offsets.iter_mut().zip(&axis.strides) {
            *offset += first as isize * stride;
        }
        Block { offsets, results: schedule.block.min(axis.extent - first) }
    }

    /// Leaves the states of these steps of the block, with one lane for each result.
    pub unsafe fn accumulate(&mut self, block: &Block, steps: Range<usize>) {
        let Schedule { direction, ref rows, ref columns, ref reduced, .. } = *self.schedule;
        let [row_chunks, column_chunks] = self.schedule.chunks();
        let per_visit = row_chunks * column_chunks;
        let (mut visit, mut row, mut column) = (0, 0, 0);
        if steps.start > 0 {
            let chunk = steps.start % per_visit;
            (visit, row, column) =
                (steps.start / per_visit, chunk / column_chunks, chunk % column_chunks);
        }
        let mut position = Offsets::from_slice(&block.offsets);
        let (offsets, origin) = (&mut position[..], reduced.origin());
        let (base, row_strides, column_strides) =
            (&block.offsets[..], &rows.strides[..], &columns.strides[..]);
        for step in steps.clone() {
            let (top, left) = (row * rows.chunk, column * columns.chunk);
            for (operand, offset) in offsets.iter_mut().enumerate() {
                *offset = base[operand]
                    + origin[operand]
                    + top as isize * row_strides[operand]
                    + left as isize * column_strides[operand];
            }
            reduced.advance(offsets, visit);
            column += 1;
            if column == column_chunks {
                (row, column) = (row + 1, 0);
                if row == row_chunks {
                    (visit, row) = (visit + 1, 0);
                }
            }
            let height = if direction == Direction::Along {
                block.results
            } else {
                rows.chunk.min(rows.extent - top)
            };
            let width = if direction == Direction::Down {
                block.results
            } else {
                columns.chunk.min(columns.extent - left)
            };
            let mut first = 0;
            loop {
                let extents = [height, columns.chunk.min(width - first)];
                // SAFETY: the tile lies within the block.
                unsafe { self.update(offsets, extents, first, step == steps.start) };
                first += columns.chunk;
                if first >= width {
                    break;
                }
                for (offset, stride) in offsets.iter_mut().zip(column_strides) {
                    *offset += stride * columns.chunk as isize;
                }
            }
        }
        for (Sink { reducer, .. }, &states) in self.job.sinks.iter().zip(&self.states) {
            // SAFETY: the states have room for the block, and any step has written them.
            unsafe {
                if steps.is_empty() {
                    reducer.clear(self.isa, states, block.results);
                } else if direction != Direction::Down {
                    reducer.fold(self.isa, states, block.results);
                }
            }
        }
    }

    /// Feeds every sink one tile, whose columns start at the block's result number `first`.
    #[inline]
    unsafe fn update(
        &mut self,
        offsets: &[isize],
        [rows, columns]: [usize; 2],
        first: usize,
        fresh: bool,
    ) {
        let (row_strides, column_strides) =
            (&*self.schedule.rows.strides, &*self.schedule.columns.strides);
        let window =
            Window { rows, columns, offsets, row_strides, column_strides, scratch: self.staging };
        // SAFETY: the caller's promise, and the staging area is as large as the source demands.
        unsafe { self.job.source.fetch(self.isa, &window, &mut self.slots) };
        // SAFETY: the source has filled the slots.
        let finite = unsafe { self.is_finite([rows, columns]) };
        let index = offsets.len() - 1;
        // A fused source of numbers alone has no operand.
        let mut ahead = self.job.source.operands().first().map_or_else(Default::default, |first| {
            self.schedule.ahead(first.data.wrapping_offset(offsets[0]), [rows, columns])
        });
        for (sink, states) in self.job.sinks.iter().zip(&self.states) {
            let tile = Tile {
                rows,
                columns,
                values: self.slots[sink.slot],
                mask: sink.mask.map_or(Rows::NONE, |slot| self.slots[slot]),
                direction: self.schedule.direction,
                states: states.wrapping_add(sink.reducer.column_bytes(first)),
                fresh,
                finite,
                ahead: std::mem::take(&mut ahead),
                index: offsets[index] as i64,
                index_strides: [row_strides[index] as i64, column_strides[index] as i64],
            };
            // SAFETY: the source has filled the slots.
            unsafe { sink.reducer.update(self.isa, &tile) };
        }
    }

    /// Whether the job has a screen, and the fetched tile passes it.
    unsafe fn is_finite(&self, extents: [usize; 2]) -> bool {
        let Some((counter, slot)) = &self.job.screen else { return false };
        let (isa, states, mut finite) = (self.isa, self.spare, 0i64);
        // SAFETY: the caller's promise, and the spare holds at least one count's state.
        unsafe {
            counter.update(isa, &Tile::new(extents, self.slots[*slot], Direction::Whole, states));
            counter.fold(isa, states, 1);
            counter.finish(isa, &Finish::one(states, (&raw mut finite).cast()));
        }
        finite as usize == extents[0] * extents[1]
    }

    /// Calls `visit` with each sink's own states, and with their place in a saved part.
    pub fn each_partial(&self, mut saved: *mut u8, visit: impl Fn(&Reducer, *mut u8, *mut u8)) {
        for (Sink { reducer, .. }, &own) in self.job.sinks.iter().zip(&self.states) {
            visit(reducer, own, saved);
            saved = saved.wrapping_add(reducer.column_bytes(self.schedule.block));
        }
    }

    /// Whether the one result's states are past changing.
    pub unsafe fn is_settled(&self) -> bool {
        let Some(truth) = self.job.settled_by else { return false };
        let mut value = 0u8;
        let finish = Finish::one(self.states[0], (&raw mut value).cast());
        // SAFETY: the result is one `bool`.
        unsafe { self.job.sinks[0].reducer.finish(self.isa, &finish) };
        (value != 0) == truth
    }
}
