//! Owned, uninitialised memory that goes back to a cache when dropped.
#![allow(unsafe_code)]

use super::allocation::{Allocation, FITS_VEC, Home, LINE};
use super::buffer_pool::BufferPool;
use crate::{Error, Result};
use std::{any::Any, cell::Cell, mem::ManuallyDrop, sync::Arc};

/// Buffers up to this size are cached by the thread that drops them, so they need no lock.
const LARGEST_LOCAL: usize = 64 << 10;
const LOCAL_CLASSES: usize = LARGEST_LOCAL.ilog2() as usize + 1;
/// Four of each power of two make at most 512 KiB a thread, for each alignment.
const LOCAL_DEPTH: usize = 4;
const SHELF_COUNT: usize = if FITS_VEC { 4 * LOCAL_CLASSES } else { LOCAL_CLASSES };

/// A thread's spare buffers of one size.
struct Shelf {
    len: Cell<usize>,
    spares: [Cell<Option<Allocation>>; LOCAL_DEPTH],
}

thread_local! {
    static SHELVES: [Shelf; SHELF_COUNT] = const {
        [const { Shelf { len: Cell::new(0), spares: [const { Cell::new(None) }; LOCAL_DEPTH] } }; SHELF_COUNT]
    };
}

impl Shelf {
    /// Where buffers of 2^`class` bytes are kept.
    #[inline]
    fn index(class: usize, align: usize) -> usize {
        if FITS_VEC { 4 * class + align.trailing_zeros() as usize } else { class }
    }

    #[inline]
    fn take(&self) -> Option<Allocation> {
        let top = self.len.get().checked_sub(1)?;
        self.len.set(top);
        self.spares.get(top)?.take()
    }

    #[inline]
    fn put(&self, allocation: Allocation) {
        if let Some(slot) = self.spares.get(self.len.get()) {
            // The slot is empty, and forgetting spares the code that would check.
            std::mem::forget(slot.replace(Some(allocation)));
            self.len.set(self.len.get() + 1);
        }
    }
}

/// The memory of a [`Tensor`](crate::Tensor). It can outlive its context, and be dropped on any thread.
pub struct Buffer(ManuallyDrop<Allocation>);

impl Buffer {
    /// At least `bytes` uninitialised bytes, aligned to a cache line, for elements that need `align`.
    #[inline]
    pub(super) fn new(bytes: usize, align: usize, pool: &Arc<BufferPool>) -> Result<Buffer> {
        let allocation = match bytes {
            ..=LARGEST_LOCAL => Buffer::local(bytes, align),
            _ => Buffer::pooled(bytes, align, pool),
        };
        Buffer::holding(allocation, bytes)
    }

    /// Keeps `owner`, and so its memory, alive.
    pub(crate) fn keeping(owner: Box<dyn Any + Send + Sync>) -> Result<Buffer> {
        let mut buffer = Buffer::holding(Allocation::new(0, LINE), LINE)?;
        *buffer.0.home() = Home::Foreign(owner);
        Ok(buffer)
    }

    #[inline]
    pub(crate) fn as_ptr(&self) -> *mut u8 {
        self.0.data()
    }

    #[inline]
    fn holding(allocation: Option<Allocation>, bytes: usize) -> Result<Buffer> {
        match allocation {
            Some(allocation) => Ok(Buffer(ManuallyDrop::new(allocation))),
            None => Err(Error::OutOfMemory { bytes }),
        }
    }

    #[inline]
    fn local(bytes: usize, align: usize) -> Option<Allocation> {
        let class = (bytes.max(64) - 1).ilog2() as usize + 1;
        let align = Allocation::alignment(0, align);
        let spare = SHELVES.try_with(|shelves| shelves[Shelf::index(class, align)].take());
        spare.ok().flatten().or_else(|| Allocation::new(1 << class, align))
    }

    fn pooled(bytes: usize, align: usize, pool: &Arc<BufferPool>) -> Option<Allocation> {
        // Eight sizes to each power of two, so that similar requests share buffers.
        let capacity = bytes.checked_next_multiple_of(1 << (bytes.ilog2() - 3))?;
        let align = Allocation::alignment(capacity, align);
        let fresh = || Allocation::new(capacity, align);
        let mut allocation = pool.take(capacity, align).or_else(fresh).or_else(|| {
            pool.empty();
            fresh()
        })?;
        *allocation.home() = Home::Pool(Arc::clone(pool));
        Some(allocation)
    }

    #[inline(never)]
    fn release_shared(mut allocation: Allocation) {
        if let Home::Pool(pool) = std::mem::replace(allocation.home(), Home::Thread) {
            pool.put(allocation);
        }
    }
}

#[cfg(feature = "ndarray")]
impl Buffer {
    /// See [`Allocation::into_vec`].
    pub(crate) unsafe fn into_vec<T: crate::Element>(self, end: usize) -> Result<Vec<T>, Buffer> {
        // SAFETY: `self` is not dropped, and the caller makes the promise about `end`.
        let elements = unsafe { ManuallyDrop::take(&mut ManuallyDrop::new(self).0).into_vec(end) };
        elements.map_err(|allocation| Buffer(ManuallyDrop::new(allocation)))
    }
}

impl Drop for Buffer {
    #[inline]
    fn drop(&mut self) {
        // SAFETY: `self.0` is not used again.
        let mut allocation = unsafe { ManuallyDrop::take(&mut self.0) };
        if matches!(allocation.home(), Home::Thread) {
            let class = allocation.capacity().trailing_zeros() as usize;
            let index = Shelf::index(class, allocation.align());
            // On a thread that is ending, the unused closure frees the allocation.
            let _ = SHELVES.try_with(|shelves| shelves[index].put(allocation));
        } else {
            Buffer::release_shared(allocation);
        }
    }
}
