//! The registers that one step of a kernel loads or stores.

use axiswise_simd::{self as simd, ExtractToken, prelude::*, u8x16, u64x2, u64x8};
use std::mem::transmute_copy;

/// Adjacent elements, held in zero, one or two vectors. An element is a lane, or two lanes of
/// 64-byte vectors.
///
/// # Safety
/// The type is valid for any bytes, once a token `S` exists, and has no padding.
pub unsafe trait Block<S: Simd>: Copy {
    /// Loads the first `bytes` bytes, and zeroes the others.
    ///
    /// # Safety
    /// `source` is readable for `bytes`, a whole number of lanes that is at most the block.
    unsafe fn load_first(simd: S, source: *const u8, bytes: usize) -> Self;

    /// Fills the block with the element of `size` bytes at `source`.
    ///
    /// # Safety
    /// It is readable.
    unsafe fn load_repeated(simd: S, source: *const u8, size: usize) -> Self;

    /// Loads the element of `size` bytes at `source`, and every second one after it.
    ///
    /// # Safety
    /// They are readable, with the gaps between them.
    unsafe fn load_every_second(simd: S, source: *const u8, size: usize) -> Self;

    /// The elements of `size` bytes in the opposite order.
    fn reversed(self, simd: S, size: usize) -> Self;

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
    unsafe fn load_repeated(simd: S, source: *const u8, size: usize) -> Self {
        // SAFETY: the caller's promise.
        unsafe {
            if const { may_be_complex::<S, V>() } && size > size_of::<V::Element>() {
                if const { size_of::<V::Element>() == 4 } {
                    return transmute_copy(&u64x8::splat(
                        simd,
                        source.cast::<u64>().read_unaligned(),
                    ));
                }
                return V::block_splat(simd::load(simd, source));
            }
            V::splat(simd, source.cast::<V::Element>().read_unaligned())
        }
    }

    #[inline(always)]
    fn reversed(self, _: S, size: usize) -> Self {
        if const { may_be_complex::<S, V>() } && size > size_of::<V::Element>() {
            // SAFETY: these are all 64 bytes of lanes.
            unsafe {
                let words: u64x8<S> = transmute_copy(&self);
                if const { size_of::<V::Element>() == 4 } {
                    return transmute_copy(&words.reverse());
                }
                let [a, b, c, d] = quarters(words);
                return transmute_copy(&d.combine(c).combine(b.combine(a)));
            }
        }
        self.reverse()
    }

    #[inline(always)]
    unsafe fn load_every_second(simd: S, source: *const u8, size: usize) -> Self {
        // SAFETY: the caller's promise. The second load ends with the last element, not its gap.
        unsafe {
            let low: V = simd::load(simd, source);
            let high: V = simd::load(simd, source.add(size_of::<V>() - size));
            if const { may_be_complex::<S, V>() } && size > size_of::<V::Element>() {
                let (low, high): (u64x8<S>, u64x8<S>) =
                    (transmute_copy(&low), transmute_copy(&high));
                if const { size_of::<V::Element>() == 4 } {
                    return transmute_copy(&low.unzip_low(high.slide_within_blocks::<1>(high)));
                }
                let ([a, _, b, _], [_, c, _, d]) = (quarters(low), quarters(high));
                return transmute_copy(&a.combine(b).combine(c.combine(d)));
            }
            low.unzip_low(high.slide_within_blocks::<1>(high))
        }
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

/// Elements of 16 bytes. Taken as an array's, they would pass through memory.
#[inline(always)]
fn quarters<S: Simd>(words: u64x8<S>) -> [u64x2<S>; 4] {
    let (low, high) = words.split();
    let ((a, b), (c, d)) = (low.split(), high.split());
    [a, b, c, d]
}

/// Whether two lanes of `V` can make one element.
const fn may_be_complex<S: Simd, V: SimdBase<S>>() -> bool {
    size_of::<V>() == 64 && size_of::<V::Element>() >= 4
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
    unsafe fn load_repeated(simd: S, source: *const u8, size: usize) -> Self {
        // SAFETY: the caller's promise.
        let half = unsafe { V::load_repeated(simd, source, size) };
        Pair(half, half)
    }

    #[inline(always)]
    fn reversed(self, simd: S, size: usize) -> Self {
        Pair(self.1.reversed(simd, size), self.0.reversed(simd, size))
    }

    #[inline(always)]
    unsafe fn load_every_second(simd: S, source: *const u8, size: usize) -> Self {
        // SAFETY: the two parts make up the caller's elements.
        unsafe {
            let high = source.add(size_of::<Self>());
            Pair(V::load_every_second(simd, source, size), V::load_every_second(simd, high, size))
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

/// An input that is a splat of `BYTES` bytes, all of which every step takes.
#[derive(Clone, Copy)]
pub struct Whole<const BYTES: usize>(pub [u8; BYTES]);

/// Stands for an input that an operation does not have.
pub type Unused = Whole<0>;

impl<const BYTES: usize> Whole<BYTES> {
    #[inline(always)]
    unsafe fn at(source: *const u8) -> Self {
        // SAFETY: the caller's promise, or no bytes.
        Whole(if BYTES == 0 { [0; BYTES] } else { unsafe { source.cast::<[u8; BYTES]>().read() } })
    }
}

/// The ways to load a [`Whole`], which are all one.
macro_rules! whole_loads {
    ($($name:ident),*) => {$(
        #[inline(always)]
        unsafe fn $name(_: S, source: *const u8, _: usize) -> Self {
            // SAFETY: a splat's bytes are all readable.
            unsafe { Self::at(source) }
        }
    )*};
}

// SAFETY: it is bytes.
unsafe impl<S: Simd, const BYTES: usize> Block<S> for Whole<BYTES> {
    whole_loads!(load_first, load_repeated, load_every_second);

    #[inline(always)]
    fn reversed(self, _: S, _: usize) -> Self {
        self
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
    unsafe fn load_repeated(_: S, source: *const u8, _: usize) -> Self {
        // SAFETY: the caller's promise.
        EightBytes(u64::from_ne_bytes([unsafe { source.read() }; 8]))
    }

    #[inline(always)]
    fn reversed(self, simd: S, _: usize) -> Self {
        EightBytes::of(u64x2::splat(simd, self.0).bitcast::<u8x16<S>>().reverse())
    }

    #[inline(always)]
    unsafe fn load_every_second(simd: S, source: *const u8, _: usize) -> Self {
        // SAFETY: the caller's promise. The second load ends with the last element.
        let word =
            |at: usize| u64::from_le(unsafe { source.add(at).cast::<u64>().read_unaligned() });
        let bytes: u8x16<S> =
            u64x2::simd_from(simd, [word(0).to_le(), (word(7) >> 8).to_le()]).bitcast();
        EightBytes::of(bytes.unzip_low(bytes))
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
