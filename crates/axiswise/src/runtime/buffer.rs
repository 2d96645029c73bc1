//! Owned, uninitialised memory that goes back to a cache when dropped.
#![allow(unsafe_code)]

use super::buffer_pool::BufferPool;
use crate::{Error, Result};
use std::{alloc, cell::Cell, mem::ManuallyDrop, ptr::NonNull, sync::Arc};

/// Buffers up to this size are cached by the thread that drops them, so they need no lock.
const LARGEST_LOCAL: usize = 64 << 10;
const LOCAL_CLASSES: usize = LARGEST_LOCAL.ilog2() as usize + 1;
/// Four of each power of two make at most 512 KiB a thread.
const LOCAL_DEPTH: usize = 4;
const HUGE_PAGE: usize = 2 << 20;

/// Sits in the cache line before a buffer's bytes, which keeps a tensor small to move.
#[repr(align(64))]
struct Header {
    capacity: usize,
    home: Home,
}

enum Home {
    Thread,
    Pool(Arc<BufferPool>),
    /// The elements live in this value, not after the header.
    Foreign(#[allow(dead_code, reason = "kept to be dropped")] Box<dyn Send + Sync>),
}

/// A header and the bytes after it, freed on drop.
pub(super) struct Allocation(NonNull<Header>);

// SAFETY: it owns its memory, and the header's fields are `Send` and `Sync`.
unsafe impl Send for Allocation {}
// SAFETY: as above.
unsafe impl Sync for Allocation {}

impl Allocation {
    fn layout(capacity: usize) -> Option<alloc::Layout> {
        let align = if capacity >= HUGE_PAGE { HUGE_PAGE } else { align_of::<Header>() };
        alloc::Layout::from_size_align(capacity.checked_add(size_of::<Header>())?, align).ok()
    }

    #[cold]
    fn new(capacity: usize) -> Option<Allocation> {
        // SAFETY: the layout holds a header, so it is not empty; the advice covers only our bytes.
        unsafe {
            let header =
                NonNull::new(alloc::alloc(Allocation::layout(capacity)?))?.cast::<Header>();
            #[cfg(target_os = "linux")]
            if capacity >= HUGE_PAGE {
                libc::madvise(header.as_ptr().cast(), capacity, libc::MADV_HUGEPAGE);
            }
            header.write(Header { capacity, home: Home::Thread });
            Some(Allocation(header))
        }
    }

    #[inline]
    fn header(&mut self) -> &mut Header {
        // SAFETY: `new` wrote it, and `self` owns it.
        unsafe { self.0.as_mut() }
    }

    #[inline]
    pub fn capacity(&self) -> usize {
        // SAFETY: `new` wrote it, and `self` owns it.
        unsafe { self.0.as_ref().capacity }
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        // SAFETY: `new` allocated with this layout.
        unsafe {
            let layout = Allocation::layout(self.capacity()).unwrap_unchecked();
            self.0.drop_in_place();
            alloc::dealloc(self.0.as_ptr().cast(), layout);
        }
    }
}

/// A thread's spare buffers of one size.
struct Shelf {
    len: Cell<usize>,
    spares: [Cell<Option<Allocation>>; LOCAL_DEPTH],
}

thread_local! {
    static SHELVES: [Shelf; LOCAL_CLASSES] = const {
        [const { Shelf { len: Cell::new(0), spares: [const { Cell::new(None) }; LOCAL_DEPTH] } }; LOCAL_CLASSES]
    };
}

impl Shelf {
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
    /// At least `bytes` uninitialised bytes, aligned to a cache line.
    #[inline]
    pub(super) fn new(bytes: usize, pool: &Arc<BufferPool>) -> Result<Buffer> {
        let allocation =
            if bytes <= LARGEST_LOCAL { Buffer::local(bytes) } else { Buffer::pooled(bytes, pool) };
        Buffer::holding(allocation, bytes)
    }

    /// Keeps `owner`, and so its memory, alive.
    pub(crate) fn keeping(owner: Box<dyn Send + Sync>) -> Result<Buffer> {
        let mut buffer = Buffer::holding(Allocation::new(0), size_of::<Header>())?;
        buffer.0.header().home = Home::Foreign(owner);
        Ok(buffer)
    }

    #[inline]
    pub(crate) fn as_ptr(&self) -> *mut u8 {
        self.0.0.as_ptr().wrapping_add(1).cast()
    }

    #[inline]
    fn holding(allocation: Option<Allocation>, bytes: usize) -> Result<Buffer> {
        match allocation {
            Some(allocation) => Ok(Buffer(ManuallyDrop::new(allocation))),
            None => Err(Error::OutOfMemory { bytes }),
        }
    }

    #[inline]
    fn local(bytes: usize) -> Option<Allocation> {
        let class = (bytes.max(64) - 1).ilog2() as usize + 1;
        let spare = SHELVES.try_with(|shelves| shelves[class].take());
        spare.ok().flatten().or_else(|| Allocation::new(1 << class))
    }

    fn pooled(bytes: usize, pool: &Arc<BufferPool>) -> Option<Allocation> {
        // Eight sizes to each power of two, so that similar requests share buffers.
        let capacity = bytes.checked_next_multiple_of(1 << (bytes.ilog2() - 3))?;
        let mut allocation =
            pool.take(capacity).or_else(|| Allocation::new(capacity)).or_else(|| {
                pool.empty();
                Allocation::new(capacity)
            })?;
        allocation.header().home = Home::Pool(Arc::clone(pool));
        Some(allocation)
    }

    #[inline(never)]
    fn release_shared(mut allocation: Allocation) {
        if let Home::Pool(pool) = std::mem::replace(&mut allocation.header().home, Home::Thread) {
            pool.put(allocation);
        }
    }
}

impl Drop for Buffer {
    #[inline]
    fn drop(&mut self) {
        // SAFETY: `self.0` is not used again.
        let mut allocation = unsafe { ManuallyDrop::take(&mut self.0) };
        if matches!(allocation.header().home, Home::Thread) {
            let class = allocation.capacity().trailing_zeros() as usize;
            // On a thread that is ending, the unused closure frees the allocation.
            let _ = SHELVES.try_with(|shelves| shelves[class].put(allocation));
        } else {
            Buffer::release_shared(allocation);
        }
    }
}
