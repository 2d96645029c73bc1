//! The registers that one step of a kernel loads or stores.

use axiswise_simd::{self as simd, ExtractToken, Simd, SimdBase};

/// Adjacent elements, held in zero, one or two vectors.
///
/// # Safety
/// The type is valid for any bytes, once a token `S` exists, and has no padding.
pub unsafe trait Block<S: Simd>: Copy {
    /// Loads the first `bytes` bytes, and zeroes the others.
    ///
    /// # Safety
    /// `source` is readable for `bytes`, a whole number of lanes that is at most the block.
    unsafe fn load_first(simd: S, source: *const u8, bytes: usize) -> Self;

    /// Stores the first `bytes` bytes.
    ///
    /// # Safety
    /// `target` is writable for `bytes`, a whole number of lanes that is at most the block.
    unsafe fn store_first(self, target: *mut u8, bytes: usize);

    /// Stores the block past the caches.
    ///
    /// # Safety
    /// As for [`stream`](simd::stream), for each vector.
    unsafe fn stream(self, target: *mut u8);
}

// SAFETY: a vector is its lanes and a token.
unsafe impl<S: Simd, V: ExtractToken<S = S> + SimdBase<S>> Block<S> for V {
    #[inline(always)]
    unsafe fn load_first(simd: S, source: *const u8, bytes: usize) -> Self {
        // SAFETY: the caller's promise.
        unsafe { simd::load_first(simd, source, bytes / size_of::<V::Element>()) }
    }

    #[inline(always)]
    unsafe fn store_first(self, target: *mut u8, bytes: usize) {
        // SAFETY: the caller's promise.
        unsafe { simd::store_first(target, self, bytes / size_of::<V::Element>()) }
    }

    #[inline(always)]
    unsafe fn stream(self, target: *mut u8) {
        // SAFETY: the caller's promise.
        unsafe { simd::stream(target, self) }
    }
}

/// Two vectors that are adjacent in memory.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Pair<V>(pub V, pub V);

// SAFETY: two blocks of one type leave no gap.
unsafe impl<S: Simd, V: Block<S>> Block<S> for Pair<V> {
    #[inline(always)]
    unsafe fn load_first(simd: S, source: *const u8, bytes: usize) -> Self {
        let low = bytes.min(size_of::<V>());
        // SAFETY: the two parts make up the caller's bytes.
        unsafe {
            Pair(
                V::load_first(simd, source, low),
                V::load_first(simd, source.add(low), bytes - low),
            )
        }
    }

    #[inline(always)]
    unsafe fn store_first(self, target: *mut u8, bytes: usize) {
        let low = bytes.min(size_of::<V>());
        // SAFETY: the two parts make up the caller's bytes.
        unsafe {
            self.0.store_first(target, low);
            self.1.store_first(target.add(low), bytes - low);
        }
    }

    #[inline(always)]
    unsafe fn stream(self, target: *mut u8) {
        // SAFETY: the caller's promise.
        unsafe {
            self.0.stream(target);
            self.1.stream(target.add(size_of::<V>()));
        }
    }
}

/// Stands for an input that an operation does not have.
#[derive(Clone, Copy)]
pub struct Unused;

// SAFETY: it has no bytes.
unsafe impl<S: Simd> Block<S> for Unused {
    #[inline(always)]
    unsafe fn load_first(_: S, _: *const u8, _: usize) -> Self {
        Unused
    }

    #[inline(always)]
    unsafe fn store_first(self, _: *mut u8, _: usize) {}

    #[inline(always)]
    unsafe fn stream(self, _: *mut u8) {}
}
