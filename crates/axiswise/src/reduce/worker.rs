//! One thread's part in a reduction: feeding a block's tiles to its states.
#![allow(unsafe_code)]

use super::loops::advance;
use super::schedule::Schedule;
use super::tiling::{LISTED, Plane};
use super::{Job, Sink, Window, areas::Areas};
use crate::{Isa, plan::list_offsets};
use axiswise_reduce::{Direction, Finish, Rows, Tile};
use std::{ops::Range, slice};

/// One thread's scratch, and the block that it is at.
pub(super) struct Worker<'a> {
    pub job: &'a Job<'a>,
    pub schedule: &'a Schedule<'a>,
    pub isa: Isa,
    /// Where each operand is at the block's first result, and the block's results.
    pub base: &'a mut [isize],
    pub results: usize,
    /// Where each operand is at the tile.
    offsets: &'a mut [isize],
    pub slots: &'a mut [Rows],
    listed: &'a [isize],
    /// Holds any one sink's results, or what it takes to complete its states.
    pub spare: *mut u8,
    pub lengths: *mut f64,
    staging: *mut u8,
}

impl Drop for Worker<'_> {
    fn drop(&mut self) {
        if self.schedule.stream {
            axiswise_simd::stream_fence();
        }
    }
}

impl<'a> Worker<'a> {
    /// # Safety
    /// `memory` is aligned to a cache line, and has the areas' bytes for the worker alone.
    #[inline(always)]
    pub unsafe fn new(
        isa: Isa,
        job: &'a Job<'a>,
        schedule: &'a Schedule<'a>,
        areas: &Areas,
        memory: *mut u8,
    ) -> Self {
        let (operands, positions) = (schedule.origin.len(), memory.cast::<isize>());
        // SAFETY: the caller's promise, and zeros are valid positions and rows.
        unsafe {
            memory.write_bytes(0, areas.listed);
            let (listed, mut len) = (memory.add(areas.listed).cast::<isize>(), 0);
            if let nest @ [_, ..] = schedule.plane.listed {
                for operand in 0..job.source.operands().len() {
                    let strides = nest.iter().map(|level| (level.extent, level.strides[operand]));
                    len += list_offsets(strides, listed.add(len));
                }
            }
            Worker {
                job,
                schedule,
                isa,
                base: slice::from_raw_parts_mut(positions, operands),
                results: 0,
                offsets: slice::from_raw_parts_mut(positions.add(operands), operands),
                slots: slice::from_raw_parts_mut(
                    positions.add(2 * operands).cast(),
                    job.source.slots(),
                ),
                listed: slice::from_raw_parts(listed, len),
                spare: memory.add(areas.spare),
                lengths: memory.add(areas.lengths).cast(),
                staging: memory.add(areas.staging),
            }
        }
    }

    /// Moves to a block.
    #[inline(always)]
    pub fn locate(&mut self, number: usize) {
        let Schedule { kept, origin, block, blocks_across: across, .. } = *self.schedule;
        let (visit, number) =
            if number < across { (0, number) } else { (number / across, number % across) };
        let results = self.schedule.plane.results;
        for ((base, start), stride) in self.base.iter_mut().zip(origin).zip(results.strides) {
            *base = start + (number * block) as isize * stride;
        }
        advance(kept, self.base, visit);
        self.results = block.min(results.extent - number * block);
    }

    /// Each sink, and its place among a block's `states`.
    #[inline(always)]
    pub fn sinks(
        &self,
        mut states: *mut u8,
    ) -> impl Iterator<Item = (&'a Sink<'a>, *mut u8)> + use<'a> {
        let schedule = self.schedule;
        self.job.sinks.iter().map(move |sink| {
            let own = states;
            states = states.wrapping_add(schedule.state_bytes(&sink.reducer));
            (sink, own)
        })
    }

    /// The columns of the block's states, once they are folded.
    #[inline(always)]
    fn width(&self) -> usize {
        self.results * self.schedule.plane.copies.count()
    }

    /// Leaves the states of these steps of the block, as columns.
    pub unsafe fn accumulate(&mut self, states: *mut u8, steps: Range<usize>) {
        let Schedule { ref plane, reduced, tile, chunks, .. } = *self.schedule;
        let Plane { direction, rows, columns, tail, .. } = *plane;
        let (mut visit, mut row, mut column) = (0, 0, steps.start);
        if column >= chunks[1] {
            (row, column) = (column / chunks[1], column % chunks[1]);
            (visit, row) = (row / chunks[0], row % chunks[0]);
        }
        for step in steps.clone() {
            let (top, left) = (row * tile[0], column * tile[1]);
            let mut extents = [tile[0].min(rows.extent - top), tile[1].min(columns.extent - left)];
            match direction {
                Direction::Down => extents[1] = self.width(),
                Direction::Along => extents[0] = self.results,
                Direction::Whole => {}
            }
            let mut corner = [top, left];
            let mut last = tail == 0 || row + 1 < chunks[0];
            loop {
                let mut first = 0;
                while first < extents[1] {
                    self.place([corner[0], corner[1] + first]);
                    advance(reduced, self.offsets, visit);
                    let (width, fresh) = (tile[1].min(extents[1] - first), step == steps.start);
                    // SAFETY: the tile lies within the block.
                    unsafe {
                        self.update(states, [extents[0], width], first, fresh && corner[0] == top)
                    };
                    first += tile[1];
                }
                if last {
                    break;
                }
                (corner[0], extents, last) = (rows.extent, [1, tail], true);
            }
            column += 1;
            if column == chunks[1] {
                (row, column) = (row + 1, 0);
                if row == chunks[0] {
                    (visit, row) = (visit + 1, 0);
                }
            }
        }
        for (Sink { reducer, .. }, states) in self.sinks(states) {
            // SAFETY: the states have room for the block, and any step has written them.
            unsafe {
                if steps.is_empty() {
                    reducer.clear(self.isa, states, self.width());
                } else if direction != Direction::Down {
                    reducer.fold(self.isa, states, self.results);
                }
            }
        }
    }

    /// Moves to this row and column, counted from the block's first.
    #[inline(always)]
    pub fn place(&mut self, [row, column]: [usize; 2]) {
        let Plane { rows, columns, .. } = self.schedule.plane;
        let strides = rows.strides.iter().zip(columns.strides);
        for ((offset, base), (down, across)) in
            self.offsets.iter_mut().zip(&*self.base).zip(strides)
        {
            *offset = base + row as isize * down + column as isize * across;
        }
    }

    /// Points the slots at the tile that starts at the present place.
    #[inline(always)]
    pub unsafe fn fetch(&mut self, [rows, columns]: [usize; 2]) {
        let plane = &self.schedule.plane;
        let (row_strides, column_strides) = (plane.rows.strides, plane.columns.strides);
        let (offsets, listed, scratch) = (&*self.offsets, self.listed, self.staging);
        let window =
            Window { rows, columns, offsets, row_strides, column_strides, listed, scratch };
        // SAFETY: the caller's promise, and the staging area is as large as the source demands.
        unsafe { self.job.source.fetch(self.isa, &window, self.slots) };
    }

    /// The lead from a staged slot to the input that follows the fetched tile, if that is one run.
    /// A kernel that prefetches so keeps the memory busy between two stagings.
    #[inline(always)]
    pub fn onward(&self, [rows, columns]: [usize; 2], slot: usize) -> Option<isize> {
        let (staged, Plane { rows: down, columns: across, .. }) =
            (self.slots[slot].data, &self.schedule.plane);
        let input = self
            .job
            .source
            .operands()
            .first()
            .filter(|_| staged == self.staging && self.schedule.is_far())?;
        let span = (rows as isize * down.strides[0]).max(columns as isize * across.strides[0]);
        let next = input.data.wrapping_offset(self.offsets[0].wrapping_add(span));
        let is_run = span <= (2 * rows * columns * input.dtype.size()) as isize;
        is_run.then(|| next.addr().wrapping_sub(staged.addr()) as isize)
    }

    /// Feeds every sink one tile, whose columns start at the block's column number `first`.
    #[inline(always)]
    unsafe fn update(&mut self, states: *mut u8, extents: [usize; 2], first: usize, fresh: bool) {
        let (schedule, index) = (self.schedule, self.offsets.len() - 1);
        // SAFETY: the caller's promise.
        let finite = unsafe {
            self.fetch(extents);
            self.is_finite(extents)
        };
        let Plane { direction, rows, columns, .. } = schedule.plane;
        for (sink, states) in self.sinks(states) {
            let states = states.wrapping_add(sink.reducer.column_bytes(first));
            let tile = Tile {
                mask: sink.mask.map_or(Rows::NONE, |slot| self.slots[slot]),
                fresh,
                finite,
                band: schedule.band,
                lead: self.onward(extents, sink.slot).unwrap_or(schedule.lead(sink)),
                index: self.offsets[index] as i64,
                index_strides: [rows.strides[index] as i64, columns.strides[index] as i64],
                ..Tile::new(extents, self.slots[sink.slot], direction, states)
            };
            // SAFETY: the source has filled the slots.
            unsafe { sink.reducer.update(self.isa, &tile) };
        }
    }

    /// Whether the job has a screen, and the fetched tile passes it.
    #[inline(always)]
    unsafe fn is_finite(&self, extents: [usize; 2]) -> bool {
        let Some((counter, slot)) = &self.job.screen else { return false };
        let (isa, states, mut finite) = (self.isa, self.spare, 0i64);
        // SAFETY: the caller's promise, and the spare holds one count's states.
        unsafe {
            counter.update(isa, &Tile::new(extents, self.slots[*slot], Direction::Whole, states));
            counter.fold(isa, states, 1);
            counter.finish(isa, &Finish::one(states, (&raw mut finite).cast()));
        }
        finite as usize == extents[0] * extents[1]
    }

    /// Merges the states of a later part of the block into those of an earlier one.
    pub unsafe fn merge(&self, earlier: *mut u8, later: *mut u8) {
        for ((sink, into), (_, from)) in self.sinks(earlier).zip(self.sinks(later)) {
            // SAFETY: both have the block's columns.
            unsafe { sink.reducer.merge(self.isa, into, from, self.width()) }
        }
    }

    /// Whether the first few elements settle the one result. It leaves their `states`.
    pub unsafe fn settles_at_once(&mut self, states: *mut u8) -> bool {
        self.locate(0);
        self.place([0, 0]);
        // SAFETY: the elements are part of the first tile.
        unsafe {
            self.update(states, [1, self.schedule.tile[1].min(LISTED)], 0, true);
            self.job.sinks[0].reducer.fold(self.isa, states, 1);
            self.is_settled(states)
        }
    }

    /// Whether the one result's `states` are past changing.
    pub unsafe fn is_settled(&self, states: *const u8) -> bool {
        let mut value = 0u8;
        // SAFETY: the result is one `bool`.
        unsafe { self.job.sinks[0].reducer.finish(self.isa, &Finish::one(states, &raw mut value)) };
        Some(value != 0) == self.job.settled_by
    }
}
