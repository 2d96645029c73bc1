//! Runs a reduction job on as many threads as pay.
#![allow(unsafe_code)]

use super::schedule::Schedule;
use super::table::export_states;
use super::{Job, Sink, Target, Window};
use crate::plan::{Offsets, Stage};
use crate::runtime::{Buffer, Shared};
use crate::{Context, DType, Isa, Result, TensorRef};
use axiswise_cast::copy_kernel;
use axiswise_reduce::{Direction, Finish, Reducer, Rows, Tile};
use axiswise_span::{Input, Span};
use smallvec::SmallVec;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

impl Context {
    /// Writes every sink's target. If it fails, it has written none.
    ///
    /// # Safety
    /// The job is as its types describe.
    pub(crate) unsafe fn run_reduction(&self, job: &Job<'_>) -> Result<()> {
        let kept = |&(axis, _): &(usize, &usize)| job.axes >> axis & 1 == 0;
        if job.shape.iter().enumerate().filter(kept).any(|(_, &extent)| extent == 0) {
            return Ok(());
        }
        let schedule = Schedule::new(job);
        let (blocks, parts, schedule) = (schedule.blocks(), schedule.parts, &schedule);
        if parts == 1 {
            let per_task = schedule.blocks_per_task;
            return self.run_tasks(blocks.div_ceil(per_task), schedule.nanos, |tasks| {
                let mut worker = Worker::new(self, job, schedule)?;
                for block in
                    tasks.flat_map(|task| task * per_task..blocks.min((task + 1) * per_task))
                {
                    let block = worker.locate(block);
                    // SAFETY: the caller's promise, and each block has its own results.
                    unsafe {
                        worker.accumulate(&block, 0..schedule.steps);
                        worker.deliver(&block);
                    }
                }
                Ok(())
            });
        }

        let mut last = Worker::new(self, job, schedule)?;
        let bytes =
            job.sinks.iter().map(|sink| sink.reducer.column_bytes(schedule.block)).sum::<usize>();
        let partials = self.buffer(blocks * parts * bytes)?;
        // SAFETY: each task has its own part of the buffer.
        let start = unsafe { Shared::new(partials.as_ptr()) };
        let partial =
            |block: usize, part: usize| start.wrapping_add((part * blocks + block) * bytes);
        let settled = AtomicBool::new(false);
        self.run_tasks(blocks * parts, schedule.nanos, |tasks| {
            let mut worker = Worker::new(self, job, schedule)?;
            for task in tasks {
                let (part, number) = (task / blocks, task % blocks);
                let bound =
                    |part: usize| (schedule.steps as u128 * part as u128 / parts as u128) as usize;
                let steps = if settled.load(Relaxed) { 0..0 } else { bound(part)..bound(part + 1) };
                let block = worker.locate(number);
                // SAFETY: the caller's promise.
                unsafe {
                    worker.accumulate(&block, steps);
                    if blocks * schedule.block == 1 && worker.is_settled() {
                        settled.store(true, Relaxed);
                    }
                    worker.each_partial(partial(number, part), |reducer, own, saved| {
                        saved.copy_from_nonoverlapping(own, reducer.column_bytes(block.results))
                    });
                }
            }
            Ok(())
        })?;
        for number in 0..blocks {
            let (block, isa) = (last.locate(number), self.isa());
            // SAFETY: every task has saved its states.
            unsafe {
                last.accumulate(&block, 0..0);
                for part in 0..parts {
                    last.each_partial(partial(number, part), |reducer, own, saved| {
                        reducer.merge(isa, own, saved, block.results)
                    });
                }
                last.deliver(&block);
            }
        }
        Ok(())
    }
}

/// Neighbouring results, and where each operand is at the first.
struct Block {
    offsets: Offsets,
    results: usize,
}

/// One thread's states and scratch.
struct Worker<'a> {
    job: &'a Job<'a>,
    schedule: &'a Schedule,
    isa: Isa,
    _memory: Buffer,
    states: SmallVec<[*mut u8; 2]>,
    /// Holds any one sink's states or results.
    spare: *mut u8,
    lengths: *mut f64,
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
    fn new(context: &Context, job: &'a Job<'a>, schedule: &'a Schedule) -> Result<Self> {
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
    fn locate(&self, number: usize) -> Block {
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
    unsafe fn accumulate(&mut self, block: &Block, steps: Range<usize>) {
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
        let first_element = self.job.source.operands()[0].data.wrapping_offset(offsets[0]);
        let mut ahead = self.schedule.ahead(first_element, [rows, columns]);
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
    fn each_partial(&self, mut saved: *mut u8, visit: impl Fn(&Reducer, *mut u8, *mut u8)) {
        for (Sink { reducer, .. }, &own) in self.job.sinks.iter().zip(&self.states) {
            visit(reducer, own, saved);
            saved = saved.wrapping_add(reducer.column_bytes(self.schedule.block));
        }
    }

    /// Whether the one result's states are past changing.
    unsafe fn is_settled(&self) -> bool {
        let Some(truth) = self.job.settled_by else { return false };
        let mut value = 0u8;
        let finish = Finish::one(self.states[0], (&raw mut value).cast());
        // SAFETY: the result is one `bool`.
        unsafe { self.job.sinks[0].reducer.finish(self.isa, &finish) };
        (value != 0) == truth
    }

    /// Writes the block's results, given its complete states.
    unsafe fn deliver(&self, block: &Block) {
        let (isa, count, mut lengths) = (self.isa, block.results, std::ptr::null());
        let targets = self.job.source.operands().len()..;
        for ((sink, &states), operand) in self.job.sinks.iter().zip(&self.states).zip(targets) {
            let Sink { reducer, correction, .. } = sink;
            let (length, target) = (self.schedule.length as f64, self.spare);
            let finish = Finish { states, count, target, length, lengths, correction: *correction };
            let stride = self.schedule.kept_axis().map_or(0, |axis| axis.strides[operand]);
            let place = |out| Place::new(out, block.offsets[operand], stride);
            // SAFETY: the spare and the lengths hold a block, and the targets have its results.
            unsafe {
                self.complete(sink, states, count);
                match sink.target {
                    Target::Results(out) => write_results(
                        isa,
                        reducer,
                        finish,
                        Place { stream: self.schedule.stream, ..place(out) },
                    ),
                    Target::Lengths => {
                        reducer.finish(isa, &Finish { target: self.lengths.cast(), ..finish });
                        lengths = self.lengths;
                    }
                    Target::States(table) => {
                        export_states(reducer, states, count, place(table).data, stride)
                    }
                }
            }
        }
    }

    /// Adds the repeats, by doubling, and the initial value.
    unsafe fn complete(
        &self,
        Sink { reducer, initial, .. }: &Sink<'_>,
        states: *mut u8,
        count: usize,
    ) {
        let (isa, repeats) = (self.isa, self.schedule.repeats);
        // SAFETY: the spare holds a block's states, or an element for each result.
        unsafe {
            if repeats > 1 {
                self.spare.copy_from_nonoverlapping(states, reducer.column_bytes(count));
                for bit in (0..repeats.ilog2()).rev() {
                    reducer.merge(isa, states, states, count);
                    if repeats >> bit & 1 == 1 {
                        reducer.merge(isa, states, self.spare, count);
                    }
                }
            }
            if let Some(initial) = initial {
                initial.add_to(isa, states, count, self.spare);
            }
        }
    }
}

/// Where neighbouring results go.
#[derive(Clone, Copy)]
pub(super) struct Place {
    pub data: *mut u8,
    pub stride: isize,
    pub dtype: DType,
    pub swapped: bool,
    /// Whether they should bypass the caches. The thread must then fence its stores.
    pub stream: bool,
}

impl Place {
    pub fn new(tensor: &TensorRef, offset: isize, stride: isize) -> Place {
        let TensorRef { data, dtype, swapped, .. } = *tensor;
        Place { data: data.wrapping_offset(offset), stride, dtype, swapped, stream: false }
    }
}

/// Finishes results into `out`, by way of `finish.target` if they need staging.
///
/// # Safety
/// As for [`Reducer::finish`], and `out` is writable for as many results.
#[inline(always)]
pub(super) unsafe fn write_results(isa: Isa, reducer: &Reducer, finish: Finish, out: Place) {
    let size = out.dtype.size() as isize;
    let stride = if finish.count == 1 { size } else { out.stride };
    let plain = stride == size && out.dtype == reducer.output && !out.swapped;
    // SAFETY: the caller's promise.
    unsafe {
        reducer.finish(
            isa,
            &Finish {
                target: if plain && !out.stream { out.data } else { finish.target },
                ..finish
            },
        );
        if !plain {
            let stage = Stage::new(reducer.output, out.swapped, out.dtype).streaming(out.stream);
            stage.scatter(isa, finish.target, 0, 1, finish.count, out.data, [0, stride]);
        } else if out.stream {
            let span = Span::row(finish.count, out.data, [Input::row(finish.target); 3]);
            copy_kernel(out.dtype).call(isa, &Span { stream: true, ..span });
        }
    }
}
