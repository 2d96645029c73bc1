//! The pool's `sync` module, on loom.

pub use loom::cell::UnsafeCell;
pub use loom::sync::Mutex;
pub use loom::sync::atomic::{AtomicPtr, AtomicUsize};

use loom::sync::atomic::{self, Ordering, Ordering::SeqCst, fence};
use std::{cell::Cell, time::Duration};

pub const SPINS_PER_YIELD: usize = 1;

pub fn count_forks() {}

pub fn forks() -> usize {
    0
}

pub mod cores {
    pub fn current() -> usize {
        0
    }

    pub fn avoid(_: usize) {}
}

/// A clock by which every wait is over, so that a worker heads for sleep whenever it can.
pub struct Instant;

impl Instant {
    pub fn now() -> Instant {
        Instant
    }

    pub fn elapsed(&self) -> Duration {
        Duration::MAX
    }
}

loom::thread_local!(static HAS_WRITTEN_IN_ORDER: Cell<bool> = Cell::new(false));

/// Loom weakens `SeqCst` accesses to `AcqRel`, but honours `SeqCst` fences. This gives back the one
/// thing lost: a thread's `SeqCst` load does not pass its own `SeqCst` write.
pub struct Sequential<Atomic>(Atomic);

pub type AtomicBool = Sequential<atomic::AtomicBool>;
pub type AtomicU64 = Sequential<atomic::AtomicU64>;

macro_rules! sequential {
    ($atomic:ident, $value:ty: $($write:ident),*) => {
        impl $atomic {
            pub fn new(value: $value) -> Self {
                Sequential(atomic::$atomic::new(value))
            }

            pub fn load(&self, order: Ordering) -> $value {
                if order == SeqCst && HAS_WRITTEN_IN_ORDER.with(Cell::take) {
                    fence(SeqCst);
                }
                self.0.load(order)
            }

            $(pub fn $write(&self, value: $value, order: Ordering) -> $value {
                HAS_WRITTEN_IN_ORDER.with(|written| written.set(order == SeqCst));
                self.0.$write(value, order)
            })*
        }
    };
}

sequential!(AtomicBool, bool: swap);
sequential!(AtomicU64, u64: fetch_add, fetch_sub, fetch_and, fetch_or);

impl AtomicBool {
    /// Loom would let a store fall between another thread's swap and the value that it read.
    pub fn store(&self, value: bool, order: Ordering) {
        self.swap(value, order);
    }
}

impl AtomicU64 {
    pub fn try_update(
        &self,
        success: Ordering,
        failure: Ordering,
        update: impl FnMut(u64) -> Option<u64>,
    ) -> Result<u64, u64> {
        self.0.try_update(success, failure, update)
    }
}

/// Loom's own `park` forgets a token across a yield, and never wakes without cause as std's may.
pub mod thread {
    use loom::sync::Notify;
    use std::{cell::OnceCell, io, sync::Arc};

    loom::thread_local!(static CURRENT: OnceCell<Thread> = OnceCell::new());

    #[derive(Clone)]
    pub struct Thread(Arc<Notify>);

    impl Thread {
        pub fn unpark(&self) {
            self.0.notify();
        }
    }

    /// Only a caller spins without end. A worker that yielded would hide stale reads from loom.
    pub fn yield_now() {
        if CURRENT.with(|current| current.get().is_none()) {
            loom::thread::yield_now();
        }
    }

    pub fn park() {
        CURRENT.with(|current| current.get().cloned()).unwrap().0.wait();
    }

    pub struct JoinHandle<T>(loom::thread::JoinHandle<T>, Thread);

    impl<T> JoinHandle<T> {
        pub fn thread(&self) -> &Thread {
            &self.1
        }

        pub fn join(self) -> std::thread::Result<T> {
            self.0.join()
        }
    }

    pub struct Builder;

    impl Builder {
        pub fn new() -> Builder {
            Builder
        }

        pub fn name(self, _: String) -> Builder {
            self
        }

        pub fn spawn(self, body: impl FnOnce() + Send + 'static) -> io::Result<JoinHandle<()>> {
            let thread = Thread(Arc::new(Notify::new()));
            let current = thread.clone();
            let handle = loom::thread::spawn(move || {
                CURRENT.with(|slot| drop(slot.set(current)));
                body();
            });
            Ok(JoinHandle(handle, thread))
        }
    }
}
