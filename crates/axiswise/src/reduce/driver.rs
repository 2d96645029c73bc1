//! Runs a reduction job on as many threads as pay.
#![allow(unsafe_code)]

use super::Job;
use super::schedule::Schedule;
use super::worker::Worker;
use crate::{Context, Result, runtime::Shared};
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
