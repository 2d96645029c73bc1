//! Running on threads that somebody else owns.

use std::sync::Arc;

/// A host's own threads. Results do not depend on how many there are, or on which runs what.
///
/// ```
/// use axiswise::{Context, Executor};
/// struct Scoped;
/// impl Executor for Scoped {
///     fn threads(&self) -> usize {
///         4
///     }
///     fn run(&self, workers: usize, work: &(dyn Fn(usize) + Sync)) {
///         std::thread::scope(|scope| (0..workers).for_each(|n| drop(scope.spawn(move || work(n)))));
///     }
/// }
/// assert_eq!(Context::builder().executor(Scoped).build()?.threads(), 4);
/// # Ok::<(), axiswise::Error>(())
/// ```
pub trait Executor: Send + Sync {
    /// How many calls are worth running at once.
    fn threads(&self) -> usize;

    /// Calls `work(n)` for each `n` below `workers`, on any threads and in any order, and waits.
    fn run(&self, workers: usize, work: &(dyn Fn(usize) + Sync));
}

impl<E: Executor + ?Sized> Executor for Arc<E> {
    fn threads(&self) -> usize {
        E::threads(self)
    }

    fn run(&self, workers: usize, work: &(dyn Fn(usize) + Sync)) {
        E::run(self, workers, work)
    }
}

#[cfg(feature = "rayon")]
mod rayon {
    use super::Executor;
    use rayon_core::{Scope, ThreadPool};

    fn spread<'a>(scope: &Scope<'a>, workers: usize, work: &'a (dyn Fn(usize) + Sync)) {
        (1..workers).for_each(|worker| scope.spawn(move |_| work(worker)));
        work(0);
    }

    impl Executor for ThreadPool {
        fn threads(&self) -> usize {
            self.current_num_threads()
        }

        fn run(&self, workers: usize, work: &(dyn Fn(usize) + Sync)) {
            self.in_place_scope(|scope| spread(scope, workers, work));
        }
    }

    /// The rayon pool that the caller is in, or else the global one.
    struct Ambient;

    impl Executor for Ambient {
        fn threads(&self) -> usize {
            rayon_core::current_num_threads()
        }

        fn run(&self, workers: usize, work: &(dyn Fn(usize) + Sync)) {
            rayon_core::in_place_scope(|scope| spread(scope, workers, work));
        }
    }

    impl crate::ContextBuilder {
        /// Runs on the rayon pool that each caller is in, or else on rayon's global one. To name a
        /// pool, give it (or an `Arc` of it) to [`executor`](Self::executor).
        pub fn rayon(self) -> Self {
            self.executor(Ambient)
        }
    }
}
