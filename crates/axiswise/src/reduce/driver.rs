//! Runs a reduction job on as many threads as pay.
#![allow(unsafe_code)]

use super::Job;
use super::loops::with_loops;
use super::schedule::Schedule;
use super::{areas::Areas, worker::Worker};
use crate::runtime::{Shared, share_start};
use crate::{Context, Result};
use axiswise_reduce::Direction;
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
        with_loops(job, |loops| {
            let schedule = Schedule::new(job, loops);
            let areas = Areas::new(job, &schedule);
            // SAFETY: the caller's promise.
            unsafe {
                match schedule.parts {
                    1 => self.reduce_blocks(job, &schedule, &areas),
                    _ => self.reduce_parts(job, &schedule, &areas),
                }
            }
        })
    }

    /// Each task has whole blocks.
    #[inline(always)]
    unsafe fn reduce_blocks(
        &self,
        job: &Job<'_>,
        schedule: &Schedule<'_>,
        areas: &Areas,
    ) -> Result<()> {
        let Schedule { blocks, blocks_per_task: per_task, nanos, .. } = *schedule;
        let count = if per_task == 1 { blocks } else { blocks.div_ceil(per_task) };
        self.run_tasks(count, nanos, move |tasks| {
            self.with_scratch::<{ 40 << 10 }>(areas.bytes + areas.states, |memory| {
                // SAFETY: the caller's promise, and each block has its own results.
                unsafe {
                    let mut worker = Worker::new(self.isa(), job, schedule, areas, memory);
                    let states = memory.add(areas.bytes);
                    for task in tasks {
                        for block in task * per_task..blocks.min((task + 1) * per_task) {
                            worker.locate(block);
                            if !(schedule.shortcut && worker.take_shortcut()) {
                                worker.accumulate(states, 0..schedule.steps);
                                worker.deliver(states);
                            }
                        }
                    }
                }
                Ok(())
            })
        })
    }

    /// Each task has a part of a block's elements, and the caller merges the parts in their order.
    #[inline(never)]
    unsafe fn reduce_parts(
        &self,
        job: &Job<'_>,
        schedule: &Schedule<'_>,
        areas: &Areas,
    ) -> Result<()> {
        let Schedule { blocks, parts, steps, nanos, .. } = *schedule;
        // Neighbouring cache lines travel in pairs, so two threads should not write one pair.
        let pitch = areas.states.next_multiple_of(128);
        self.with_scratch::<{ 16 << 10 }>(areas.bytes + blocks * parts * pitch + 64, |memory| {
            let start = memory.wrapping_add(areas.bytes);
            // SAFETY: each task has its own states.
            let start = unsafe { Shared::new(start.wrapping_add(start.addr() & 64)) };
            let partial = move |task: usize| start.wrapping_add(task * pitch);
            let bound = move |part: usize| share_start(steps, parts, part);
            let may_settle = job.settled_by.is_some()
                && schedule.plane.direction == Direction::Whole
                && blocks == 1;
            if may_settle {
                // SAFETY: the caller's promise, and no task has started.
                unsafe {
                    let mut worker = Worker::new(self.isa(), job, schedule, areas, memory);
                    if worker.settles_at_once(partial(0)) {
                        worker.deliver(partial(0));
                        return Ok(());
                    }
                }
            }
            let settled = &AtomicBool::new(false);
            self.run_tasks(blocks * parts, nanos, move |tasks| {
                self.with_scratch::<{ 20 << 10 }>(areas.bytes, |memory| {
                    // SAFETY: the caller's promise.
                    unsafe {
                        let mut worker = Worker::new(self.isa(), job, schedule, areas, memory);
                        for task in tasks {
                            let (part, block) = (task / blocks, task % blocks);
                            let skipped = may_settle && settled.load(Relaxed);
                            worker.locate(block);
                            let steps = if skipped { 0..0 } else { bound(part)..bound(part + 1) };
                            worker.accumulate(partial(task), steps);
                            if may_settle && worker.is_settled(partial(task)) {
                                settled.store(true, Relaxed);
                            }
                        }
                    }
                    Ok(())
                })
            })?;
            // SAFETY: every task has left its states.
            unsafe {
                let mut worker = Worker::new(self.isa(), job, schedule, areas, memory);
                for block in 0..blocks {
                    worker.locate(block);
                    (1..parts).for_each(|part| {
                        worker.merge(partial(block), partial(part * blocks + block))
                    });
                    worker.deliver(partial(block));
                }
            }
            Ok(())
        })
    }
}
