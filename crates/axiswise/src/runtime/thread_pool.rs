//! Threads that spin briefly and then park, so that they join a call within a microsecond.
//!
//! The caller posts a job, works on it too, then closes it and waits only for the workers that
//! joined. A worker that is asleep or descheduled therefore delays nobody.
#![allow(unsafe_code)]

use super::sync::{AtomicBool, AtomicPtr, AtomicU64, AtomicUsize, Instant, Mutex, UnsafeCell};
use super::sync::{SPINS_PER_YIELD, count_forks, forks, thread};
use crossbeam_utils::CachePadded;
use std::any::Any;
use std::mem::transmute;
use std::panic::{self, AssertUnwindSafe};
use std::sync::{Arc, TryLockError, atomic::Ordering::*};
use std::time::Duration;

/// How long an idle worker stays awake.
const SPIN_TIME: Duration = Duration::from_micros(150);
/// How long a burst of short jobs goes without the workers that are asleep.
const PATIENCE: Duration = Duration::from_micros(40);

/// The state word: a job number, two flags, and the count of workers inside the job.
const INSIDE: u64 = (1 << 16) - 1;
const OPEN: u64 = 1 << 16;
const SHUT_DOWN: u64 = 1 << 17;
const JOB_SHIFT: u32 = 18;

type Work<'a> = &'a (dyn Fn(usize) + Sync);

/// What workers watch, in one cache line.
struct Post {
    state: AtomicU64,
    workers: AtomicUsize,
    /// Written while the job is closed and nobody is inside; read from inside.
    work: UnsafeCell<Option<Work<'static>>>,
}

// SAFETY: `state` orders every access to `work`.
unsafe impl Sync for Post {}

struct Board {
    post: CachePadded<Post>,
    panic: Mutex<Option<Box<dyn Any + Send>>>,
}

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
        let post = &team.board.post;
        post.workers.store(workers, Relaxed);
        // SAFETY: we hold the crew, so no job is open; `work` outlives the wait below.
        post.work
            .with_mut(|slot| unsafe { *slot = Some(transmute::<Work<'_>, Work<'static>>(work)) });
        post.state.fetch_add((1 << JOB_SHIFT) | OPEN, SeqCst);
        let short_handed = crew.wake(workers - 1, worth_waking);

        let outcome = panic::catch_unwind(AssertUnwindSafe(|| work(0)));
        post.state.fetch_and(!OPEN, AcqRel);
        while !spin_briefly(|| post.state.load(Acquire) & INSIDE == 0) {}
        if let Some((start, before)) = short_handed {
            crew.burst = Some((Instant::now(), before.saturating_add(start.elapsed())));
        }
        let theirs = team.board.panic.lock().map_or(None, |mut panic| panic.take());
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
        let post = Post {
            state: AtomicU64::new(0),
            workers: AtomicUsize::new(0),
            work: UnsafeCell::new(None),
        };
        Team {
            forks: forks(),
            board: Arc::new(Board { post: CachePadded::new(post), panic: Mutex::new(None) }),
            crew: CachePadded::new(Mutex::new(Crew { workers: Vec::new(), burst: None })),
        }
    }

    fn is_ours(&self) -> bool {
        self.forks == forks()
    }
}

impl Drop for Team {
    fn drop(&mut self) {
        self.board.post.state.fetch_or(SHUT_DOWN, SeqCst);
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

impl Board {
    fn serve(&self, number: usize, asleep: &AtomicBool) {
        let post = &self.post;
        let mut last_job = 0;
        let mut idle_since = Instant::now();
        loop {
            let has_news =
                move |state: u64| state & SHUT_DOWN != 0 || state >> JOB_SHIFT != last_job;
            let news = spin_briefly(|| has_news(post.state.load(Relaxed)));
            if news {
                let state = post.state.load(Acquire);
                if state & SHUT_DOWN != 0 {
                    return;
                }
                last_job = state >> JOB_SHIFT;
                if number < post.workers.load(Relaxed) {
                    self.join(last_job, number);
                    idle_since = Instant::now();
                    continue;
                }
            }
            if idle_since.elapsed() > SPIN_TIME {
                // The caller posts and then reads the flag, so one of us sees the other.
                asleep.store(true, SeqCst);
                let state = post.state.load(SeqCst);
                if state & SHUT_DOWN == 0 && state >> JOB_SHIFT == last_job {
                    thread::park();
                    idle_since = Instant::now();
                }
                asleep.store(false, SeqCst);
            }
        }
    }

    /// Works on `job` if it is still open.
    fn join(&self, job: u64, number: usize) {
        let post = &self.post;
        let enter =
            |state: u64| (state & OPEN != 0 && state >> JOB_SHIFT == job).then_some(state + 1);
        if post.state.try_update(Acquire, Relaxed, enter).is_err() {
            return;
        }
        // SAFETY: the caller neither returns nor posts again while we are inside.
        if let Some(work) = post.work.with(|slot| unsafe { *slot })
            && let Err(payload) = panic::catch_unwind(AssertUnwindSafe(|| work(number)))
            && let Ok(mut slot) = self.panic.lock()
        {
            *slot = Some(payload);
        }
        post.state.fetch_sub(1, Release);
    }
}

/// Spins until `done`, or for a few microseconds and then offers the core to another thread.
fn spin_briefly(done: impl Fn() -> bool) -> bool {
    for _ in 0..SPINS_PER_YIELD {
        if done() {
            return true;
        }
        std::hint::spin_loop();
    }
    thread::yield_now();
    false
}
