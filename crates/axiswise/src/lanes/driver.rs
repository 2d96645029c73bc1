//! Runs a job on as many threads as pay.
#![allow(unsafe_code)]

use super::Job;
use super::schedule::{Schedule, plan_loops};
use super::sheet::{Patch, Sheet};
use crate::runtime::{Buffer, Shared, share_start};
use crate::{Context, Result, TensorRef};
use axiswise_lane::{Merge, Pass};
use std::ops::Range;
use std::ptr::null;

impl Job<'_> {
    /// # Safety
    /// As for [`run`](Self::run), and there are elements.
    pub(super) unsafe fn run_planned(&self, context: &Context, out: &TensorRef) -> Result<()> {
        let (steps, origin) = self.steps(out);
        let (lanes, outer) = plan_loops(self.x, out, self.axis);
        let mut sheet = Sheet::new(self, out, context.isa(), steps, lanes);
        let schedule = Schedule::new(&mut sheet, outer, self.x.data == out.data, context.threads());
        let across = lanes.extent.div_ceil(schedule.block);
        // SAFETY: each task writes its own elements.
        let plan = unsafe { Shared::new(Plan { context, sheet, schedule, across, origin }) };
        let Schedule { parts, tasks: count, nanos, .. } = plan.schedule;
        if parts > 1 {
            // SAFETY: the caller's promise.
            return unsafe { run_in_parts(&plan) };
        }
        let (blocks, chunks) = (plan.blocks(), 0..plan.chunks());
        let first_block = |task: usize| share_start(blocks, count, task);
        context.run_tasks(count, nanos, |tasks| {
            let mut worker = Worker::new(&plan)?;
            for block in tasks.flat_map(|task| first_block(task)..first_block(task + 1)) {
                let (states, is_scan) = (worker.states, self.routine.kernels.is_scan);
                // SAFETY: the caller's promise, and the worker has states for a block.
                unsafe {
                    if plan.schedule.whole {
                        worker.walk(block, 0..1, Pass::Whole, states, true);
                        continue;
                    }
                    if !is_scan {
                        worker.walk(block, chunks.clone(), Pass::Measure, states, true);
                    }
                    worker.walk(block, chunks.clone(), Pass::Write, states, is_scan);
                }
            }
            Ok(())
        })
    }
}

struct Plan<'a> {
    context: &'a Context,
    sheet: Sheet<'a>,
    schedule: Schedule,
    /// The blocks of a sheet.
    across: usize,
    /// From the input's and the output's element 0 to the first step.
    origin: [isize; 2],
}

impl Plan<'_> {
    fn blocks(&self) -> usize {
        self.schedule.outer.len() * self.across
    }

    fn chunks(&self) -> usize {
        self.sheet.steps.extent.div_ceil(self.schedule.chunk)
    }

    /// The offsets of a block's first element, and its lanes. The first block follows the last.
    #[inline]
    fn locate(&self, block: usize) -> ([isize; 2], usize) {
        let (lanes, Schedule { outer, block: width, .. }) = (&self.sheet.lanes, &self.schedule);
        // Small sheets would notice a division.
        let (sheet, first) = match self.across {
            1 => (block, 0),
            across => (block / across, block % across * width),
        };
        let [out, x] = match outer.extents() {
            &[extent] if sheet < extent => {
                [0, 1].map(|side| outer.origin()[side] + sheet as isize * outer.strides(0)[side])
            }
            _ => outer.offsets(sheet)[..].try_into().expect("there are two operands"),
        };
        let start = [self.origin[0] + x, self.origin[1] + out];
        (lanes.advance(start, first), (lanes.extent - first).min(*width))
    }

    fn state_bytes(&self) -> usize {
        let kernels = self.sheet.job.routine.kernels;
        kernels.states(self.sheet.direction, self.schedule.block) * kernels.state_bytes
    }
}

/// Measures the parts of each block side by side, merges their states in order, and writes them
/// side by side.
unsafe fn run_in_parts(plan: &Shared<Plan<'_>>) -> Result<()> {
    let (context, kernels) = (plan.context, plan.sheet.job.routine.kernels);
    let (blocks, Schedule { parts, nanos, .. }) = (plan.blocks(), &plan.schedule);
    let (parts, bytes) = (*parts, plan.state_bytes());
    let buffer = context.buffer(blocks * parts * bytes)?;
    // SAFETY: each task has its own states, or only reads them.
    let start = unsafe { Shared::new(buffer.as_ptr()) };
    let states = |block: usize, part: usize| start.wrapping_add((block * parts + part) * bytes);
    let chunks = |part: usize| plan.chunks() * part / parts..plan.chunks() * (part + 1) / parts;
    let measured = parts - usize::from(kernels.is_scan);
    // Both rounds number their tasks alike, so that a thread meets its parts again.
    let round = |pass: Pass| {
        context.run_tasks(blocks * parts, *nanos, |tasks| {
            let mut worker = Worker::new(plan)?;
            for (block, part) in tasks.map(|task| (task / parts, task % parts)) {
                let (states, fresh) = match pass {
                    Pass::Measure if part == measured => continue,
                    Pass::Measure => (states(block, part), true),
                    _ if kernels.is_scan => (states(block, part.saturating_sub(1)), part == 0),
                    _ => (states(block, parts - 1), false),
                };
                let states = if fresh && pass == Pass::Write { worker.states } else { states };
                // SAFETY: the caller's promise.
                unsafe { worker.walk(block, chunks(part), pass, states, fresh) };
            }
            Ok(())
        })
    };
    round(Pass::Measure)?;
    for block in 0..blocks {
        let count = kernels.states(plan.sheet.direction, plan.locate(block).1);
        for part in 1..measured {
            let merge =
                Merge { earlier: states(block, part - 1), later: states(block, part), count };
            // SAFETY: both parts were measured.
            unsafe { kernels.merge.call(plan.sheet.isa, &merge) };
        }
    }
    round(Pass::Write)
}

/// One thread's states and scratch.
struct Worker<'a> {
    plan: &'a Plan<'a>,
    _memory: Buffer,
    states: *mut u8,
    tiles: [*mut u8; 2],
    coefficient_areas: [*mut u8; 2],
    /// The coefficients of the last tile, and its first step.
    coefficients: ([*const u8; 2], Option<usize>),
}

impl<'a> Worker<'a> {
    fn new(plan: &'a Plan<'a>) -> Result<Self> {
        let Schedule { block, chunk, size, .. } = plan.schedule;
        let mut used = if plan.schedule.whole { 0 } else { plan.state_bytes() };
        let mut reserve = |needed: bool, elements: usize| {
            let start = used;
            used += if needed { (elements * size).next_multiple_of(64) } else { 0 };
            start
        };
        let tiles =
            plan.sheet.staged().map(|staged| reserve(staged || plan.sheet.streams, block * chunk));
        let areas = plan.sheet.job.coefficients.map(|tensor| reserve(tensor.is_some(), chunk));
        let memory = plan.context.buffer(used)?;
        let at = |offset: usize| memory.as_ptr().wrapping_add(offset);
        Ok(Worker {
            plan,
            states: at(0),
            tiles: tiles.map(at),
            coefficient_areas: areas.map(at),
            coefficients: ([null(); 2], None),
            _memory: memory,
        })
    }

    /// Runs one pass over some chunks of a block.
    unsafe fn walk(
        &mut self,
        block: usize,
        chunks: Range<usize>,
        pass: Pass,
        states: *mut u8,
        mut fresh: bool,
    ) {
        let Plan { sheet, schedule, .. } = self.plan;
        let (start, lanes) = self.plan.locate(block);
        for first in chunks.map(|chunk| chunk * schedule.chunk) {
            let steps = schedule.chunk.min(sheet.steps.extent - first);
            // SAFETY: the chunk lies within the block, and the areas hold a tile.
            unsafe {
                if pass != Pass::Measure && self.coefficients.1 != Some(first) {
                    let areas = self.coefficient_areas;
                    let staged = [0, 1].map(|it| sheet.coefficient(it, first, steps, areas[it]));
                    self.coefficients = (staged, Some(first));
                }
                let (offsets, (coefficients, _)) =
                    (sheet.steps.advance(start, first), self.coefficients);
                let patch = Patch { offsets, lanes, steps, pass, states, fresh, coefficients };
                let next = || match first + steps < sheet.steps.extent {
                    true => sheet.steps.advance(offsets, steps)[0],
                    false => self.plan.locate(block + 1).0[0],
                };
                let ahead = || if schedule.cold { sheet.look_ahead(&patch, next()) } else { None };
                sheet.run(&patch, self.tiles, ahead);
            }
            fresh = false;
        }
    }
}

impl Drop for Worker<'_> {
    fn drop(&mut self) {
        if self.plan.sheet.streams {
            axiswise_simd::stream_fence();
        }
    }
}
