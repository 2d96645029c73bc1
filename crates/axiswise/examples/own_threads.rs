//! A runtime lends its own thread pool, so that axiswise starts none.

use axiswise::{Context, Executor, Over, Reduction, View};
use std::sync::{Arc, Mutex, atomic::AtomicUsize, atomic::Ordering::Relaxed};
use std::thread;

/// Stands for the runtime's scheduler. All that axiswise needs of it is a blocking parallel-for.
struct Scheduler {
    threads: usize,
    jobs_run: AtomicUsize,
}

impl Executor for Scheduler {
    fn threads(&self) -> usize {
        self.threads
    }

    fn run(&self, workers: usize, work: &(dyn Fn(usize) + Sync)) {
        let queue = Mutex::new(0..workers);
        let next = || queue.lock().unwrap().next();
        thread::scope(|scope| {
            for _ in 0..self.threads {
                scope.spawn(|| std::iter::from_fn(next).for_each(work));
            }
        });
        self.jobs_run.fetch_add(workers, Relaxed);
    }
}

fn main() -> axiswise::Result<()> {
    let scheduler = Arc::new(Scheduler { threads: 3, jobs_run: AtomicUsize::new(0) });
    let lent = Context::builder().executor(Arc::clone(&scheduler)).build()?;
    let serial = Context::builder().threads(1).build()?;

    let values: Vec<f32> = (0..1 << 22).map(|n| (n % 1000) as f32 / 7.0).collect();
    let x = View::new(&values, &[values.len()])?;
    let std_on = |context: &Context| context.reduce(Reduction::Std, &x, Over::all())?.item::<f32>();
    let (std, jobs) = (std_on(&lent)?, scheduler.jobs_run.load(Relaxed));
    println!("std {std}, from {jobs} jobs on the runtime's threads");

    // The bits do not depend on who runs what.
    assert!(jobs > 1 && std == std_on(&serial)?);
    Ok(())
}
