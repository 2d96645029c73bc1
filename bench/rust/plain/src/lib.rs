//! Threads that never sleep, for loops that mark what the machine can do.

use std::hint::spin_loop;
use std::sync::atomic::{AtomicPtr, AtomicUsize, Ordering::*};
use std::{ptr, thread};

type Work<'a> = &'a (dyn Fn(usize) + Sync);

static WORK: AtomicPtr<Work> = AtomicPtr::new(ptr::null_mut());
static STARTED: AtomicUsize = AtomicUsize::new(0);
static FINISHED: AtomicUsize = AtomicUsize::new(0);

/// The process's threads. Only the main thread uses it.
#[derive(Clone, Copy)]
pub struct Team {
    pub threads: usize,
}

impl Team {
    /// Starts the helpers. Call it once.
    pub fn start() -> Self {
        let threads = protocol::threads();
        (1..threads).for_each(|number| drop(thread::spawn(move || help(number))));
        Self { threads }
    }

    /// Calls `work` with each thread's number, on that thread.
    pub fn run(self, mut work: Work) {
        WORK.store((&raw mut work).cast(), Relaxed);
        let turn = STARTED.fetch_add(1, Release) + 1;
        work(0);
        while FINISHED.load(Acquire) < turn * (self.threads - 1) {
            spin_loop();
        }
    }
}

fn help(number: usize) {
    for turn in 1.. {
        while STARTED.load(Acquire) < turn {
            spin_loop();
        }
        // SAFETY: `run` keeps the work alive until every helper has finished it.
        unsafe { (*WORK.load(Relaxed))(number) };
        FINISHED.fetch_add(1, Release);
    }
}
