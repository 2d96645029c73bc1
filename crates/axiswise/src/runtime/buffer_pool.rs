//! A bounded store of large buffers, which saves their page faults.

use super::allocation::Allocation;
use std::collections::VecDeque;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard};

/// Bounds the search for a buffer.
const MOST_BUFFERS: usize = 256;

pub(super) struct BufferPool {
    limit: AtomicUsize,
    spares: Mutex<Spares>,
}

#[derive(Default)]
struct Spares {
    oldest_first: VecDeque<Allocation>,
    bytes: usize,
}

impl Spares {
    fn shrink_to(&mut self, limit: usize) {
        while (self.bytes > limit || self.oldest_first.len() > MOST_BUFFERS)
            && let Some(oldest) = self.oldest_first.pop_front()
        {
            self.bytes -= oldest.capacity();
        }
    }
}

impl BufferPool {
    pub fn new(limit: usize) -> Self {
        BufferPool { limit: AtomicUsize::new(limit), spares: Mutex::default() }
    }

    /// Gives up after a while: in a forked child, the thread that holds the lock may be gone.
    fn lock(&self) -> Option<MutexGuard<'_, Spares>> {
        (0..64).find_map(|_| self.spares.try_lock().inspect_err(|_| std::thread::yield_now()).ok())
    }

    /// The most recently used buffer of this kind, which is the likeliest to be in cache.
    pub fn take(&self, capacity: usize, align: usize) -> Option<Allocation> {
        let mut spares = self.lock()?;
        let fits = |spare: &Allocation| (spare.capacity(), spare.align()) == (capacity, align);
        let found = spares.oldest_first.iter().rposition(fits)?;
        spares.bytes -= capacity;
        spares.oldest_first.remove(found)
    }

    pub fn put(&self, allocation: Allocation) {
        let limit = self.limit.load(Relaxed);
        if allocation.capacity() <= limit
            && let Some(mut spares) = self.lock()
        {
            spares.bytes += allocation.capacity();
            spares.oldest_first.push_back(allocation);
            spares.shrink_to(limit);
        }
    }

    pub fn bytes(&self) -> usize {
        self.lock().map_or(0, |spares| spares.bytes)
    }

    pub fn set_limit(&self, limit: usize) {
        self.limit.store(limit, Relaxed);
        self.shrink_to(limit);
    }

    pub fn empty(&self) {
        self.shrink_to(0);
    }

    fn shrink_to(&self, limit: usize) {
        if let Some(mut spares) = self.lock() {
            spares.shrink_to(limit);
        }
    }
}
