//! Threads that spin briefly and then park, so that they join a call within a microsecond.
#![allow(unsafe_code)]

use super::board::{Board, SPIN_TIME, Work};
use super::sync::{AtomicBool, AtomicPtr, Instant, Mutex, count_forks, forks, thread};
use crossbeam_utils::CachePadded;
use std::panic::{self, AssertUnwindSafe};
use std::sync::{Arc, TryLockError, atomic::Ordering::*};
use std::time::Duration;

/// How long a burst of short jobs goes without the workers that are asleep.
const PATIENCE: Duration = Duration::from_micros(40);

struct Worker {
    thread: thread::JoinHandle<()>,
    asleep: Arc<AtomicBool>,
}

/// The workers, locked by the one caller whose job is on the board.
struct Crew {
    workers: Vec<Worker>,
    /// When the last job that left workers asleep ended, and how long its burst of jobs has worked.
    burst: Option<(Instant, Duration)>,
}

/// The pool's threads in one process.
struct Team {
    forks: usize,
    board: Arc<Board>,
    crew: CachePadded<Mutex<Crew>>,
}

#[derive(Default)]
pub(super) struct ThreadPool {
    team: AtomicPtr<Team>,
}

impl ThreadPool {
    /// Calls `work(0)` here, and `work(n)` on each worker `n` below `workers` that arrives before
    /// that returns. A nested or concurrent caller finds the pool taken, and works alone.
    pub fn run(&self, workers: usize, worth_waking: bool, work: Work<'_>) {
        let team = self.team();
        let mut crew = match team.crew.try_lock() {
            Ok(crew) => crew,
            Err(TryLockError::Poisoned(crew)) => crew.into_inner(),
            Err(TryLockError::WouldBlock) => return work(0),
        };
        crew.hire(workers - 1, &team.board);
        // SAFETY: we hold the crew, so no job is open, and this one is closed below.
        unsafe { team.board.open(workers, work) };
        let short_handed = crew.wake(workers - 1, worth_waking);

        let outcome = panic::catch_unwind(AssertUnwindSafe(|| work(0)));
        let theirs = team.board.close();
        if let Some((start, before)) = short_handed {
            crew.burst = Some((Instant::now(), before.saturating_add(start.elapsed())));
        }
        drop(crew);
        if let Some(payload) = outcome.err().or(theirs) {
            panic::resume_unwind(payload);
        }
    }

    /// This process's team. One inherited through a fork has no threads, and is leaked.
    fn team(&self) -> &Team {
        loop {
            let current = self.team.load(Acquire);
            // SAFETY: a published team is freed only when the pool drops.
            if let Some(team) = unsafe { current.as_ref() }.filter(|team| team.is_ours()) {
                return team;
            }
            let fresh = Box::into_raw(Box::new(Team::new()));
            if self.team.compare_exchange(current, fresh, AcqRel, Acquire).is_err() {
                // SAFETY: it was never published.
                drop(unsafe { Box::from_raw(fresh) });
            }
        }
    }
}

impl Drop for ThreadPool {
    fn drop(&mut self) {
        let team = self.team.load(Acquire);
        // SAFETY: the pointer is null or from a box, and no call is running.
        unsafe {
            if team.as_ref().is_some_and(Team::is_ours) {
                drop(Box::from_raw(team));
            }
        }
    }
}

impl Team {
    #[cold]
    fn new() -> Team {
        count_forks();
        Team {
            forks: forks(),
            board: Arc::new(Board::new()),
            crew: CachePadded::new(Mutex::new(Crew { workers: Vec::new(), burst: None })),
        }
    }

    fn is_ours(&self) -> bool {
        self.forks == forks()
    }
}

impl Drop for Team {
    fn drop(&mut self) {
        self.board.shut_down();
        let crew = self.crew.get_mut().unwrap_or_else(|poisoned| poisoned.into_inner());
        for worker in crew.workers.drain(..) {
            worker.thread.thread().unpark();
            let _ = worker.thread.join();
        }
    }
}

impl Crew {
    /// Starts threads until there are `count`, or the system refuses: the caller can do it all.
    fn hire(&mut self, count: usize, board: &Arc<Board>) {
        while self.workers.len() < count {
            let (number, board) = (self.workers.len() + 1, Arc::clone(board));
            let asleep = Arc::new(AtomicBool::new(false));
            let flag = Arc::clone(&asleep);
            let builder = thread::Builder::new().name(format!("axiswise-{number}"));
            let Ok(thread) = builder.spawn(move || board.serve(number, &flag)) else { return };
            self.workers.push(Worker { thread, asleep });
        }
    }

    /// A wake-up costs more than a short job gains, unless more jobs follow closely. If workers are
    /// left asleep, this gives the time, and how long the burst has worked before it.
    fn wake(&mut self, count: usize, worth_waking: bool) -> Option<(Instant, Duration)> {
        let wanted = &self.workers[..count.min(self.workers.len())];
        wanted.iter().find(|worker| worker.asleep.load(SeqCst))?;
        let burst = self.burst.take().filter(|(end, _)| end.elapsed() < SPIN_TIME);
        let worked = burst.map_or(Duration::ZERO, |(_, worked)| worked);
        if !worth_waking && worked < PATIENCE {
            return Some((Instant::now(), worked));
        }
        for worker in wanted.iter().filter(|worker| worker.asleep.swap(false, SeqCst)) {
            worker.thread.thread().unpark();
        }
        None
    }
}
