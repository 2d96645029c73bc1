//! Sharing numbered tasks between as many threads as they are worth.

use super::{Context, context::Workers};
use crate::{DefaultFloatMode, Error, Result};
use crossbeam_utils::CachePadded;
use smallvec::SmallVec;
use std::ops::{Deref, Range};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// The work that pays for handing some to a spinning thread.
const NANOS_PER_WORKER: usize = 1_000;
/// The work that pays for handing some to a thread of a foreign pool.
const NANOS_PER_FOREIGN_WORKER: usize = 15_000;
/// The work that pays for waking a parked thread, which in a virtual machine costs the caller 20 µs
/// and arrives 50 µs later.
const NANOS_TO_WAKE: usize = 100_000;

/// One worker's run of tasks. A repeated call gives it the same run, so its data stays in that
/// worker's cache.
struct Share {
    next: AtomicUsize,
    end: usize,
}

/// The tasks that one worker gets: its own share, then what the others have not started.
pub(crate) struct Tasks<'a> {
    shares: &'a [CachePadded<Share>],
    /// Positions in `shares`, counted round from the worker's own. With no shares, the tasks.
    pending: Range<usize>,
}

impl Tasks<'_> {
    /// A cache line takes up to a quarter of a microsecond to change cores, so this asks for each
    /// as seldom as it can.
    fn claim(&mut self) -> Option<usize> {
        while !self.pending.is_empty() {
            let position = self.pending.start;
            let share = &self.shares[position.checked_sub(self.shares.len()).unwrap_or(position)];
            let is_own = self.pending.len() == self.shares.len();
            let task = match is_own || share.next.load(Relaxed) < share.end {
                true => share.next.fetch_add(1, Relaxed),
                false => share.end,
            };
            self.pending.start += usize::from(task + 1 >= share.end);
            if task < share.end {
                return Some(task);
            }
        }
        None
    }
}

impl Iterator for Tasks<'_> {
    type Item = usize;

    #[inline]
    fn next(&mut self) -> Option<usize> {
        if self.shares.is_empty() { self.pending.next() } else { self.claim() }
    }
}

impl Context {
    /// Runs each task below `count` once. `nanos` estimates the time of all on one thread.
    ///
    /// Each worker calls `work` with its tasks, so that it sets up scratch once. A worker that
    /// fails before it takes a task leaves them to the others: the call fails only with tasks
    /// undone, and then none was done.
    #[inline]
    pub(crate) fn run_tasks(
        &self,
        count: usize,
        nanos: usize,
        work: impl Fn(Tasks<'_>) -> Result<()> + Sync,
    ) -> Result<()> {
        let workers = count.min(nanos / NANOS_PER_WORKER);
        if workers < 2 {
            return work(Tasks { shares: &[], pending: 0..count });
        }
        self.share_tasks(count, nanos, workers, &work)
    }

    fn share_tasks(
        &self,
        count: usize,
        nanos: usize,
        workers: usize,
        work: &(dyn Fn(Tasks<'_>) -> Result<()> + Sync),
    ) -> Result<()> {
        let workers = match &self.workers {
            Workers::Own(_) => workers.min(self.threads()),
            Workers::Foreign(_) => {
                workers.min(self.threads()).min(nanos / NANOS_PER_FOREIGN_WORKER)
            }
        };
        if workers < 2 {
            return work(Tasks { shares: &[], pending: 0..count });
        }
        let bound = |worker: usize| share_start(count, workers, worker);
        let share =
            |worker| Share { next: AtomicUsize::new(bound(worker)), end: bound(worker + 1) };
        let shares: SmallVec<[_; 16]> = (0..workers).map(share).map(CachePadded::new).collect();
        let (shares, failure) = (&shares[..], OnceLock::<Error>::new());
        let failure = &failure;
        let run = move |worker: usize| {
            let _mode = DefaultFloatMode::enter();
            let own = worker % workers;
            if let Err(error) = work(Tasks { shares, pending: own..own + workers }) {
                let _ = failure.set(error);
            }
        };
        match &self.workers {
            Workers::Own(pool) => pool.run(workers, nanos >= NANOS_TO_WAKE, &run),
            Workers::Foreign(executor) => executor.run(workers, &run),
        }
        if shares.iter().all(|share| share.next.load(Relaxed) >= share.end) {
            return Ok(());
        }
        match failure.get() {
            Some(error) => Err(error.clone()),
            // A faulty executor must not leave an output unwritten.
            None => work(Tasks { shares, pending: 0..workers }),
        }
    }
}

/// Where share number `share` starts, of `shares` that divide `count` things as evenly as they can.
#[inline]
pub(crate) fn share_start(count: usize, shares: usize, share: usize) -> usize {
    count / shares * share + share.min(count % shares)
}

/// Lets tasks share a value that holds raw pointers.
#[derive(Clone, Copy)]
pub(crate) struct Shared<T>(T);

#[allow(unsafe_code)]
impl<T> Shared<T> {
    /// # Safety
    /// No task writes memory, through the value, that another task touches.
    #[inline]
    pub unsafe fn new(value: T) -> Self {
        Shared(value)
    }
}

// SAFETY: the promise made to `new`.
#[allow(unsafe_code)]
unsafe impl<T> Sync for Shared<T> {}

impl<T> Deref for Shared<T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        &self.0
    }
}
