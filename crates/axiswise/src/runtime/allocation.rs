//! Uninitialised memory from the global allocator, behind a header that says where it belongs.
#![allow(unsafe_code)]

use super::buffer_pool::BufferPool;
use std::{alloc, any::Any, ptr::NonNull, sync::Arc};

const PAGE: usize = 4 << 10;
const HUGE_PAGE: usize = 2 << 20;
pub(super) const LINE: usize = align_of::<Header>();
/// A `Vec`, and so an `ndarray` array, can take over only memory that was allocated with its
/// elements' alignment: 1, 2, 4 or 8. Such buffers are kept apart, and aligned further by hand.
pub(super) const FITS_VEC: bool = cfg!(feature = "ndarray");

/// Sits in the cache line before a buffer's bytes, which keeps a tensor small to move.
#[repr(align(64))]
struct Header {
    capacity: usize,
    home: Home,
    /// What the allocator was asked for, and what it gave.
    align: usize,
    start: NonNull<u8>,
}

pub(super) enum Home {
    Thread,
    Pool(Arc<BufferPool>),
    /// The elements live in this value, not after the header.
    Foreign(#[allow(dead_code, reason = "kept to be dropped")] Box<dyn Any + Send + Sync>),
}

/// A header and the bytes after it, freed on drop.
pub(super) struct Allocation(NonNull<Header>);

// SAFETY: it owns its memory, and the header's fields are `Send` and `Sync`.
unsafe impl Send for Allocation {}
// SAFETY: as above.
unsafe impl Sync for Allocation {}

impl Allocation {
    /// The alignment to allocate with, for elements that need `element_align`.
    #[inline]
    pub fn alignment(capacity: usize, element_align: usize) -> usize {
        match capacity {
            _ if FITS_VEC => element_align,
            HUGE_PAGE.. => HUGE_PAGE,
            _ => LINE,
        }
    }

    /// What the data's address is a multiple of. Large arrays mostly start just after a page does,
    /// and writing a little further into a page than one is reading stalls the loads.
    fn boundary(capacity: usize) -> usize {
        if capacity > 16 * PAGE { PAGE } else { LINE }
    }

    fn layout(capacity: usize, align: usize) -> Option<alloc::Layout> {
        let ahead = Allocation::boundary(capacity) + if align < LINE { LINE } else { 0 };
        alloc::Layout::from_size_align(capacity.checked_add(ahead)?, align).ok()
    }

    #[cold]
    pub fn new(capacity: usize, align: usize) -> Option<Allocation> {
        // SAFETY: the layout has room for an aligned header; the advice covers only our bytes.
        unsafe {
            let start = NonNull::new(alloc::alloc(Allocation::layout(capacity, align)?))?;
            let gap = start.add(LINE).align_offset(Allocation::boundary(capacity));
            let header = start.add(gap).cast::<Header>();
            #[cfg(target_os = "linux")]
            if capacity >= HUGE_PAGE {
                let skipped = start.align_offset(HUGE_PAGE);
                let first_page = start.add(skipped).as_ptr().cast();
                libc::madvise(first_page, capacity - skipped, libc::MADV_HUGEPAGE);
            }
            header.write(Header { capacity, home: Home::Thread, align, start });
            Some(Allocation(header))
        }
    }

    #[inline]
    fn header(&mut self) -> &mut Header {
        // SAFETY: `new` wrote it, and `self` owns it.
        unsafe { self.0.as_mut() }
    }

    #[inline]
    pub fn home(&mut self) -> &mut Home {
        &mut self.header().home
    }

    #[inline]
    pub fn data(&self) -> *mut u8 {
        self.0.as_ptr().wrapping_add(1).cast()
    }

    #[inline]
    pub fn capacity(&self) -> usize {
        // SAFETY: `new` wrote it, and `self` owns it.
        unsafe { self.0.as_ref().capacity }
    }

    #[inline]
    pub fn align(&self) -> usize {
        // SAFETY: `new` wrote it, and `self` owns it.
        unsafe { self.0.as_ref().align }
    }
}

#[cfg(feature = "ndarray")]
impl Allocation {
    /// The memory as a `Vec` that reaches at least to the address `end`, with zeros in place of the
    /// header. The allocation comes back if it was not made for `T`, or does not hold valid ones.
    ///
    /// # Safety
    /// Unless a `Vec` is kept here, the bytes are initialised up to `end`, which is among them.
    pub unsafe fn into_vec<T: crate::Element>(mut self, end: usize) -> Result<Vec<T>, Self> {
        let (data, size) = (self.data(), size_of::<T>());
        if let Home::Foreign(owner) = self.home() {
            return owner.downcast_mut().map(std::mem::take).ok_or(self);
        }
        let Header { capacity, align, start, .. } = *self.header();
        let ahead = data.addr() - start.addr().get();
        // SAFETY: the caller's promise.
        let bytes = unsafe { std::slice::from_raw_parts(data, end - data.addr()) };
        let is_valid = bytemuck::checked::try_cast_slice::<u8, T>(bytes).is_ok();
        let Some(layout) = Allocation::layout(capacity, align)
            .filter(|_| is_valid && align == align_of::<T>() && ahead.is_multiple_of(size))
        else {
            return Err(self);
        };
        let len = (ahead + bytes.len()) / size;
        // SAFETY: the header is dropped once, here. The global allocator gave the memory for this
        // alignment and a multiple of `size` bytes, and zeros are a value of every element type.
        unsafe {
            std::mem::ManuallyDrop::new(self).0.drop_in_place();
            start.write_bytes(0, ahead);
            Ok(Vec::from_raw_parts(start.as_ptr().cast(), len, layout.size() / size))
        }
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        // SAFETY: `new` allocated with this layout.
        unsafe {
            let layout = Allocation::layout(self.capacity(), self.align()).unwrap_unchecked();
            let start = self.header().start;
            self.0.drop_in_place();
            alloc::dealloc(start.as_ptr(), layout);
        }
    }
}
