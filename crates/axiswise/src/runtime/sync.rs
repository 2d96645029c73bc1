//! What the thread pool takes from the system. `crates/pool-model` puts a model checker in its place.

pub(super) use super::cores;
pub use std::sync::Mutex;
pub use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU64, AtomicUsize};
pub use std::{thread, time::Instant};

use std::sync::atomic::Ordering::Relaxed;

/// Spins between offers of the core to another thread.
pub const SPINS_PER_YIELD: usize = 256;

/// A cell whose accesses have an end, so that the checker can tell whether two overlap.
pub struct UnsafeCell<T>(std::cell::UnsafeCell<T>);

impl<T> UnsafeCell<T> {
    pub fn new(value: T) -> Self {
        UnsafeCell(value.into())
    }

    #[inline]
    pub fn with<R>(&self, read: impl FnOnce(*const T) -> R) -> R {
        read(self.0.get())
    }

    #[inline]
    pub fn with_mut(&self, write: impl FnOnce(*mut T)) {
        write(self.0.get())
    }
}

static FORKS: AtomicUsize = AtomicUsize::new(0);

/// How many forks lie between this process and the one that first called [`count_forks`].
#[inline]
pub fn forks() -> usize {
    FORKS.load(Relaxed)
}

#[allow(unsafe_code)]
pub fn count_forks() {
    #[cfg(unix)]
    {
        use std::sync::atomic::Ordering::{Acquire, Release};
        extern "C" fn in_child() {
            FORKS.fetch_add(1, Relaxed);
        }
        // Not a `Once`, whose lock a fork could inherit. Registering twice does no harm.
        static REGISTERED: AtomicBool = AtomicBool::new(false);
        if !REGISTERED.load(Acquire) {
            // SAFETY: the handler only touches an atomic.
            unsafe { libc::pthread_atfork(None, None, Some(in_child)) };
            REGISTERED.store(true, Release);
        }
    }
}
