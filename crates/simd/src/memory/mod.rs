//! Unaligned, partial and streaming access to memory, for vectors of 16, 32 or 64 bytes.

#[cfg(target_arch = "x86_64")]
use crate::register_bytes;
use fearless_simd::prelude::*;
#[cfg(target_arch = "x86_64")]
use std::arch::x86_64::*;
use std::mem::transmute_copy;

#[cfg(target_arch = "x86_64")]
mod avx2;

/// The size of a kernel's vector on every instruction set, and of a cache line.
pub const VECTOR_BYTES: usize = 64;

/// The mask of lanes `0..count`, for `count` up to the mask's length.
#[inline(always)]
pub fn first_lanes<S: Simd, M: SimdMask<S>>(simd: S, count: usize) -> M {
    #[cfg(target_arch = "x86_64")]
    if const { register_bytes::<S>() == 64 } {
        // SAFETY: the level includes BMI2.
        return M::from_bitmask(simd, unsafe { _bzhi_u64(u64::MAX, count as u32) });
    }
    // SAFETY: the window holds 64 bytes on either side of its edge.
    M::from_vector(unsafe { load(simd, mask_window(count * size_of::<M::Element>())) })
}

/// Points at `bytes` bytes of ones, followed by zeros up to 64.
#[inline(always)]
fn mask_window(bytes: usize) -> *const u8 {
    static WINDOW: [[u8; VECTOR_BYTES]; 2] = [[0xFF; VECTOR_BYTES], [0; VECTOR_BYTES]];
    WINDOW.as_ptr().cast::<u8>().wrapping_add(VECTOR_BYTES - bytes)
}

/// Loads a whole vector.
///
/// # Safety
/// `source` is readable for the vector's size.
#[inline(always)]
pub unsafe fn load<S: Simd, V: SimdBase<S>>(_: S, source: *const u8) -> V {
    // SAFETY: any bytes are a valid vector, and the token it carries exists.
    unsafe { source.cast::<V>().read_unaligned() }
}

/// Stores a whole vector.
///
/// # Safety
/// `target` is writable for the vector's size.
#[inline(always)]
pub unsafe fn store<S: Simd, V: SimdBase<S>>(target: *mut u8, vector: V) {
    // SAFETY: the caller's promise.
    unsafe { target.cast::<V>().write_unaligned(vector) }
}

/// Loads lanes `0..count` and zeroes the others, without touching their memory.
///
/// # Safety
/// `source` is readable for `count` lanes, and `count` is at most the vector's length.
#[inline(always)]
pub unsafe fn load_first<S: Simd, V: SimdBase<S>>(simd: S, source: *const u8, count: usize) -> V {
    let bytes = count * size_of::<V::Element>();
    // SAFETY: each path reads `bytes` bytes, with instructions that its level has.
    unsafe {
        #[cfg(target_arch = "x86_64")]
        if const { register_bytes::<S>() == 64 } {
            let mask = _bzhi_u64(u64::MAX, bytes as u32);
            return match const { size_of::<V>() } {
                16 => transmute_copy(&_mm_maskz_loadu_epi8(mask as _, source.cast())),
                32 => transmute_copy(&_mm256_maskz_loadu_epi8(mask as _, source.cast())),
                _ => transmute_copy(&_mm512_maskz_loadu_epi8(mask, source.cast())),
            };
        }
        if count == V::LEN {
            return load(simd, source);
        }
        #[cfg(target_arch = "x86_64")]
        if const { register_bytes::<S>() >= 32 } {
            return transmute_copy(&avx2::load_bytes(source, bytes, size_of::<V::Element>()));
        }
        let mut padded = [0u8; VECTOR_BYTES];
        source.copy_to_nonoverlapping(padded.as_mut_ptr(), bytes);
        transmute_copy(&padded)
    }
}

/// Stores lanes `0..count`, without touching the memory of the others.
///
/// # Safety
/// `target` is writable for `count` lanes, and `count` is at most the vector's length.
#[inline(always)]
pub unsafe fn store_first<S: Simd, V: SimdBase<S>>(target: *mut u8, vector: V, count: usize) {
    let bytes = count * size_of::<V::Element>();
    // SAFETY: each path writes `bytes` bytes, with instructions that its level has.
    unsafe {
        #[cfg(target_arch = "x86_64")]
        if const { register_bytes::<S>() == 64 } {
            let mask = _bzhi_u64(u64::MAX, bytes as u32);
            return match const { size_of::<V>() } {
                16 => _mm_mask_storeu_epi8(target.cast(), mask as _, transmute_copy(&vector)),
                32 => _mm256_mask_storeu_epi8(target.cast(), mask as _, transmute_copy(&vector)),
                _ => _mm512_mask_storeu_epi8(target.cast(), mask, transmute_copy(&vector)),
            };
        }
        if count == V::LEN {
            return store(target, vector);
        }
        #[cfg(target_arch = "x86_64")]
        if const { register_bytes::<S>() >= 32 } {
            return avx2::store_bytes(target, vector, bytes, size_of::<V::Element>());
        }
        let spilled = vector;
        target.copy_from_nonoverlapping((&raw const spilled).cast(), bytes);
    }
}

/// Loads a whole vector, or its first `count` lanes.
///
/// # Safety
/// `source` is readable for those lanes.
#[inline(always)]
pub unsafe fn read<S: Simd, V: SimdBase<S>>(simd: S, source: *const u8, count: Option<usize>) -> V {
    // SAFETY: the caller's promise.
    unsafe {
        match count {
            Some(count) => load_first(simd, source, count),
            None => load(simd, source),
        }
    }
}

/// Stores a whole vector, or its first `count` lanes.
///
/// # Safety
/// `target` is writable for those lanes.
#[inline(always)]
pub unsafe fn write<S: Simd, V: SimdBase<S>>(target: *mut u8, vector: V, count: Option<usize>) {
    // SAFETY: the caller's promise.
    unsafe {
        match count {
            Some(count) => store_first(target, vector, count),
            None => store(target, vector),
        }
    }
}

/// Stores a vector past the caches, where the instruction set can.
///
/// # Safety
/// `target` is writable for, and aligned to, the vector's size. The thread calls [`stream_fence`]
/// before anything else touches that memory.
#[inline(always)]
pub unsafe fn stream<S: Simd, V: SimdBase<S>>(target: *mut u8, vector: V) {
    // SAFETY: the caller's promise, with instructions that the level has.
    unsafe {
        #[cfg(target_arch = "x86_64")]
        match const { size_of::<V>() } {
            64 if const { register_bytes::<S>() == 64 } => {
                return _mm512_stream_si512(target.cast(), transmute_copy(&vector));
            }
            64 if const { register_bytes::<S>() == 32 } => {
                let [low, high]: [__m256i; 2] = transmute_copy(&vector);
                _mm256_stream_si256(target.cast(), low);
                return _mm256_stream_si256(target.add(32).cast(), high);
            }
            32 if const { register_bytes::<S>() >= 32 } => {
                return _mm256_stream_si256(target.cast(), transmute_copy(&vector));
            }
            16 => return _mm_stream_si128(target.cast(), transmute_copy(&vector)),
            _ => {}
        }
        store(target, vector)
    }
}

/// Orders this thread's [`stream`] stores before its later ones.
#[inline(always)]
pub fn stream_fence() {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: SSE is part of x86-64.
    unsafe {
        _mm_sfence()
    }
}

/// Asks for the cache line at `address`, which need not be valid.
#[inline(always)]
pub fn prefetch(address: *const u8) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch never faults.
    unsafe {
        _mm_prefetch::<_MM_HINT_T0>(address.cast())
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = address;
}
