//! The pool on real threads. `crates/pool-model` checks its interleavings.

use super::thread_pool::ThreadPool;
use std::panic::{AssertUnwindSafe, catch_unwind, panic_any};
use std::sync::Barrier;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

const WORKERS: usize = 3;

/// Runs `work` once every worker is inside the job, and gives the payload of a panic.
fn on_every_worker(pool: &ThreadPool, work: impl Fn(usize) + Sync) -> Option<usize> {
    let all_inside = Barrier::new(WORKERS);
    let job = |worker| {
        all_inside.wait();
        work(worker);
    };
    let outcome = catch_unwind(AssertUnwindSafe(|| pool.run(WORKERS, true, &job)));
    outcome.err().map(|payload| *payload.downcast().unwrap())
}

#[test]
fn a_panic_reaches_the_caller_and_leaves_every_worker_usable() {
    let pool = ThreadPool::default();
    for culprits in [&[1][..], &[2], &[0], &[1, 2], &[0, 1, 2]] {
        let finished = AtomicUsize::new(0);
        let caught = on_every_worker(&pool, |worker| {
            if culprits.contains(&worker) {
                panic_any(worker);
            }
            finished.fetch_add(1, Relaxed);
        });
        assert!(caught.is_some_and(|worker| culprits.contains(&worker)), "{caught:?}");
        assert_eq!(finished.into_inner(), WORKERS - culprits.len(), "the others were waited for");
        assert_eq!(on_every_worker(&pool, |_| ()), None, "no panic is left for the next job");
    }
}
