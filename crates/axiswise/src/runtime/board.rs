//! How a job passes from a caller to the workers, and back.
//!
//! The caller posts a job, works on it too, then closes it and waits only for the workers that
//! joined. A worker that is asleep or descheduled therefore delays nobody.
#![allow(unsafe_code)]

use super::sync::{AtomicBool, AtomicU64, AtomicUsize, Instant, Mutex, UnsafeCell};
use super::sync::{SPINS_PER_YIELD, cores, thread};
use crossbeam_utils::CachePadded;
use std::any::Any;
use std::mem::transmute;
use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::Ordering::*;
use std::time::Duration;

/// How long an idle worker stays awake.
pub(super) const SPIN_TIME: Duration = Duration::from_micros(150);

/// The state word: a job number, two flags, and the count of workers inside the job.
const INSIDE: u64 = (1 << 16) - 1;
const OPEN: u64 = 1 << 16;
const SHUT_DOWN: u64 = 1 << 17;
const JOB_SHIFT: u32 = 18;

pub(super) type Work<'a> = &'a (dyn Fn(usize) + Sync);

/// What workers watch, in one cache line.
struct Post {
    state: AtomicU64,
    workers: AtomicUsize,
    /// Where the caller runs. It is only a hint, so nothing orders it.
    core: std::sync::atomic::AtomicUsize,
    /// Written while the job is closed and nobody is inside; read from inside.
    work: UnsafeCell<Option<Work<'static>>>,
}

// SAFETY: `state` orders every access to `work`.
unsafe impl Sync for Post {}

pub(super) struct Board {
    post: CachePadded<Post>,
    panic: Mutex<Option<Box<dyn Any + Send>>>,
}

impl Board {
    pub fn new() -> Board {
        let post = Post {
            state: AtomicU64::new(0),
            workers: AtomicUsize::new(0),
            core: Default::default(),
            work: UnsafeCell::new(None),
        };
        Board { post: CachePadded::new(post), panic: Mutex::new(None) }
    }

    /// Offers `work` to the workers numbered below `workers`.
    ///
    /// # Safety
    /// No other job is open, and `work` lives until [`close`](Self::close) returns.
    #[inline]
    pub unsafe fn open(&self, workers: usize, work: Work<'_>) {
        let (post, core) = (&self.post, cores::current());
        post.workers.store(workers, Relaxed);
        post.core.store(core, Relaxed);
        // SAFETY: the caller's promise.
        post.work
            .with_mut(|slot| unsafe { *slot = Some(transmute::<Work<'_>, Work<'static>>(work)) });
        post.state.fetch_add((1 << JOB_SHIFT) | OPEN, SeqCst);
    }

    /// Waits for the workers that have joined, and gives the panic of one.
    #[inline]
    pub fn close(&self) -> Option<Box<dyn Any + Send>> {
        self.post.state.fetch_and(!OPEN, AcqRel);
        while !spin_briefly(|| self.post.state.load(Acquire) & INSIDE == 0) {}
        self.panic.lock().map_or(None, |mut panic| panic.take())
    }

    /// Makes each worker return once it is awake.
    pub fn shut_down(&self) {
        self.post.state.fetch_or(SHUT_DOWN, SeqCst);
    }

    /// A worker's whole life.
    pub fn serve(&self, number: usize, asleep: &AtomicBool) {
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
                    cores::avoid(post.core.load(Relaxed));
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
