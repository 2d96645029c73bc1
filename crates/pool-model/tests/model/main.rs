//! The thread pool's own source, run through the interleavings and stale reads that loom can make.
//! Loom fails on a data race, a deadlock or an endless spin. `LOOM_MAX_PREEMPTIONS` searches deeper.
#![allow(unsafe_code)]

#[path = "../../../axiswise/src/runtime/board.rs"]
mod board;
mod sync;
#[path = "../../../axiswise/src/runtime/thread_pool.rs"]
mod thread_pool;

use loom::cell::Cell;
use loom::sync::mpsc::channel;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use thread_pool::ThreadPool;

fn explore(preemptions: usize, scenario: fn()) {
    let mut model = loom::model::Builder::new();
    model.preemption_bound.get_or_insert(preemptions);
    let runs = Arc::new(AtomicUsize::new(0));
    let counter = Arc::clone(&runs);
    model.check(move || {
        counter.fetch_add(1, Relaxed);
        scenario();
    });
    println!("{runs:?} interleavings");
}

/// Lets threads share a value with no synchronisation but the pool's.
struct Unguarded<T>(T);

// SAFETY: loom runs one thread at a time, and reports accesses that nothing orders.
unsafe impl<T> Sync for Unguarded<T> {}

impl<T> Unguarded<T> {
    fn get(&self) -> &T {
        &self.0
    }
}

/// Runs a job that counts each worker's visits in plain memory, which the caller writes before and
/// after. Gives the counts.
fn visits(
    pool: &ThreadPool,
    workers: usize,
    worth_waking: bool,
    then: impl Fn(usize) + Sync,
) -> Vec<usize> {
    let counts = Unguarded((0..workers).map(|_| Cell::new(0)).collect::<Vec<_>>());
    pool.run(workers, worth_waking, &|worker| {
        let count = &counts.get()[worker];
        count.set(count.get() + 1);
        then(worker);
    });
    let counts: Vec<_> = counts.get().iter().map(|count| count.replace(usize::MAX)).collect();
    assert!(counts[0] == 1 && counts.iter().all(|&count| count <= 1), "{counts:?}");
    counts
}

/// A job whose caller stays until the worker has come, so that a lost wake-up is a deadlock.
fn meet(pool: &ThreadPool, then: fn(usize)) -> Vec<usize> {
    let arrivals = Unguarded(channel());
    visits(pool, 2, true, |worker| {
        let (sender, receiver) = arrivals.get();
        if worker == 0 {
            receiver.recv().unwrap()
        } else {
            sender.send(()).unwrap()
        }
        then(worker);
    })
}

#[test]
fn a_late_worker_touches_no_closed_job() {
    explore(2, || {
        let pool = ThreadPool::default();
        for worth_waking in [false, true] {
            visits(&pool, 2, worth_waking, |_| ());
        }
    });
}

#[test]
fn no_wake_up_is_lost() {
    explore(3, || {
        let pool = ThreadPool::default();
        assert_eq!([meet(&pool, |_| ()), meet(&pool, |_| ())], [[1, 1]; 2]);
    });
}

#[test]
fn two_workers_share_a_job() {
    explore(1, || drop(visits(&ThreadPool::default(), 3, true, |_| ())));
}

#[test]
fn a_job_takes_only_the_workers_it_asks_for() {
    explore(0, || {
        let pool = ThreadPool::default();
        visits(&pool, 3, false, |_| ());
        assert_eq!(meet(&pool, |_| ()), [1, 1]);
    });
}

#[test]
fn callers_may_be_concurrent_or_nested() {
    explore(1, || {
        let pool = Arc::new(ThreadPool::default());
        let shared = Arc::clone(&pool);
        let rival = loom::thread::spawn(move || visits(&shared, 2, true, |_| ()));
        visits(&pool, 2, true, |_| assert_eq!(visits(&pool, 2, true, |_| ())[0], 1));
        rival.join().unwrap();
    });
}

#[test]
fn a_workers_panic_reaches_its_own_caller_only() {
    explore(2, || {
        let pool = ThreadPool::default();
        let fail = |worker| {
            if worker == 1 {
                resume_unwind(Box::new(worker));
            }
        };
        let payload = catch_unwind(AssertUnwindSafe(|| meet(&pool, fail))).unwrap_err();
        assert_eq!(payload.downcast_ref(), Some(&1usize));
        assert_eq!(meet(&pool, |_| ()), [1, 1]);
    });
}
