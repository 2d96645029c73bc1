//! Parts of vectors with AVX2, whose masks cover four bytes each. A call to `memcpy` instead would
//! spill every live vector.

use super::mask_window;
use std::arch::x86_64::*;
use std::mem::transmute_copy;

#[inline(always)]
fn first_bytes(bytes: usize) -> [__m256i; 2] {
    // SAFETY: the window holds 64 bytes on either side of its edge.
    unsafe { mask_window(bytes).cast::<[__m256i; 2]>().read_unaligned() }
}

/// Loads `bytes` bytes, a multiple of `element` below 64, and zeroes the others.
///
/// # Safety
/// The CPU has AVX2, and `source` is readable for `bytes`.
#[inline(always)]
pub(super) unsafe fn load_bytes(source: *const u8, bytes: usize, element: usize) -> [__m256i; 2] {
    let whole = if element < 4 { bytes & !3 } else { bytes };
    let masks = first_bytes(whole);
    // SAFETY: the caller's promise; masked-out words are not touched.
    unsafe {
        let low = _mm256_maskload_epi32(source.cast(), masks[0]);
        let high = _mm256_maskload_epi32(source.wrapping_add(32).cast(), masks[1]);
        if element >= 4 || whole == bytes {
            return [low, high];
        }
        let mut rest = 0;
        if element == 2 || bytes & 2 != 0 {
            rest = i32::from(source.add(whole).cast::<u16>().read_unaligned());
        }
        if element == 1 && bytes & 1 != 0 {
            rest |= i32::from(source.add(bytes - 1).read()) << (8 * (bytes & 2));
        }
        let (rest, wanted) = (_mm256_set1_epi32(rest), first_bytes(bytes));
        [
            _mm256_or_si256(low, _mm256_and_si256(rest, _mm256_xor_si256(wanted[0], masks[0]))),
            _mm256_or_si256(high, _mm256_and_si256(rest, _mm256_xor_si256(wanted[1], masks[1]))),
        ]
    }
}

/// Stores the first `bytes` bytes of `vector`, a multiple of `element` below its size.
///
/// # Safety
/// The CPU has AVX2, `V` is a vector, and `target` is writable for `bytes`.
#[inline(always)]
pub(super) unsafe fn store_bytes<V>(target: *mut u8, vector: V, bytes: usize, element: usize) {
    let whole = if element < 4 { bytes & !3 } else { bytes };
    let masks = first_bytes(whole);
    // SAFETY: the caller's promise; masked-out words are not touched.
    unsafe {
        match size_of::<V>() {
            16 => {
                _mm_maskstore_epi32(target.cast(), transmute_copy(&masks), transmute_copy(&vector))
            }
            32 => _mm256_maskstore_epi32(target.cast(), masks[0], transmute_copy(&vector)),
            _ => {
                let [low, high]: [__m256i; 2] = transmute_copy(&vector);
                _mm256_maskstore_epi32(target.cast(), masks[0], low);
                _mm256_maskstore_epi32(target.wrapping_add(32).cast(), masks[1], high);
            }
        }
        let spilled = (&raw const vector).cast::<u8>();
        if element < 4 && bytes & 2 != 0 {
            target.add(whole).copy_from_nonoverlapping(spilled.add(whole), 2);
        }
        if element == 1 && bytes & 1 != 0 {
            target.add(bytes - 1).write(spilled.add(bytes - 1).read());
        }
    }
}
