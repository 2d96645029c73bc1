//! The registers that one step of a kernel loads or stores.

use axiswise_simd::{self as simd, ExtractToken, prelude::*, u8x16, u64x2};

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
    unsafe fn store_first(self, simd: S, target: *mut u8, bytes: usize);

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
    unsafe fn store_first(self, _: S, target: *mut u8, bytes: usize) {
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
    unsafe fn store_first(self, simd: S, target: *mut u8, bytes: usize) {
        let low = bytes.min(size_of::<V>());
        // SAFETY: the two parts make up the caller's bytes.
        unsafe {
            self.0.store_first(simd, target, low);
            self.1.store_first(simd, target.add(low), bytes - low);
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
    unsafe fn store_first(self, _: S, _: *mut u8, _: usize) {}

    #[inline(always)]
    unsafe fn stream(self, _: *mut u8) {}
}

/// The low half of a 16-byte vector: eight `bool`s beside eight 64-bit lanes.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct EightBytes(u64);

impl EightBytes {
    /// Keeps the low half.
    #[inline(always)]
    pub fn of<S: Simd>(vector: u8x16<S>) -> Self {
        EightBytes(vector.bitcast::<u64x2<S>>()[0])
    }

    /// A vector whose low half is these bytes.
    #[inline(always)]
    pub fn vector<S: Simd>(self, simd: S) -> u8x16<S> {
        u64x2::simd_from(simd, [self.0, 0]).bitcast()
    }
}

// SAFETY: it is an integer.
unsafe impl<S: Simd> Block<S> for EightBytes {
    #[inline(always)]
    unsafe fn load_first(simd: S, source: *const u8, bytes: usize) -> Self {
        // SAFETY: the caller's promise.
        EightBytes::of(unsafe { simd::load_first(simd, source, bytes) })
    }

    #[inline(always)]
    unsafe fn store_first(self, simd: S, target: *mut u8, bytes: usize) {
        // SAFETY: the caller's promise.
        unsafe { simd::store_first(target, self.vector(simd), bytes) }
    }

    #[inline(always)]
    unsafe fn stream(self, target: *mut u8) {
        // SAFETY: the caller's promise.
        unsafe { target.cast::<Self>().write_unaligned(self) }
    }
}
