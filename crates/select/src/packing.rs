//! Keeping and counting the lanes that a mask chooses.

use axiswise_simd::{has_lane_masks, prelude::*, store};
use std::{hint::black_box, mem::transmute_copy};

/// Writes the `chosen` lanes of 4 or 8 bytes, followed by junk up to a whole vector, and counts them.
///
/// # Safety
/// `target` is writable for a vector.
#[inline(always)]
pub unsafe fn pack<S: Simd, V: SimdBase<S>>(target: *mut u8, vector: V, chosen: V::Mask) -> usize {
    // SAFETY: the caller's promise, with instructions that the level has.
    unsafe {
        #[cfg(target_arch = "x86_64")]
        if const { axiswise_simd::register_bytes::<S>() == 32 } {
            let [vector, chosen] = [transmute_copy(&vector), transmute_copy(&chosen.to_vector())];
            return avx2::pack(target, vector, chosen) / size_of::<V::Element>();
        }
        // On Zen, filling with zeros waits for the register's last value, which chains a loop.
        match has_lane_masks(vector.token()) {
            true => store(target, vector.compress_merge(chosen, vector)),
            false => store(target, vector.compress(chosen)),
        }
    }
    chosen.to_bitmask().count_ones() as usize
}

/// Gives a function that adds one to the chosen lanes of a tally.
#[inline(always)]
pub fn counter<S: Simd, V: SimdInt<S>>(simd: S) -> impl Fn(V, V::Mask) -> V {
    // Seen through, a masked addition becomes two instructions.
    let one = V::splat(simd, true.into());
    let one = if has_lane_masks(simd) { black_box(one) } else { one };
    #[inline(always)]
    move |tally, chosen| match has_lane_masks(simd) {
        true => chosen.select(tally + one, tally),
        // SAFETY: a mask's vector has the size of those that it goes with, and is plain data.
        false => tally - unsafe { transmute_copy::<_, V>(&chosen.to_vector()) },
    }
}

/// The general compression branches on its mask, which the data makes unpredictable.
#[cfg(target_arch = "x86_64")]
mod avx2 {
    use std::{arch::x86_64::*, mem::transmute};

    /// For each mask of eight words, the numbers of those that are set.
    static PLACES: [[u8; 8]; 256] = {
        let (mut table, mut mask) = ([[0; 8]; 256], 0usize);
        while mask < 256 {
            let (mut rest, mut place) = (mask, 0);
            while rest != 0 {
                table[mask][place] = rest.trailing_zeros() as u8;
                (rest, place) = (rest & (rest - 1), place + 1);
            }
            mask += 1;
        }
        table
    };

    /// The chosen words of one register, and their number.
    #[inline(always)]
    unsafe fn packed(words: __m256i, chosen: __m256i) -> (__m256i, u32) {
        // SAFETY: the caller has AVX2.
        unsafe {
            let mask = _mm256_movemask_ps(_mm256_castsi256_ps(chosen)) as u8;
            let places = _mm_loadl_epi64(PLACES[usize::from(mask)].as_ptr().cast());
            (_mm256_permutevar8x32_epi32(words, _mm256_cvtepu8_epi32(places)), mask.count_ones())
        }
    }

    /// Gives the bytes that were chosen. The halves are joined in registers, because later loads
    /// may have to wait for a store whose address depends on the mask.
    #[inline(always)]
    pub unsafe fn pack(target: *mut u8, vector: [__m256i; 2], chosen: [__m256i; 2]) -> usize {
        // SAFETY: the caller has AVX2, and room for both halves.
        unsafe {
            let ((low, first), (high, second)) =
                (packed(vector[0], chosen[0]), packed(vector[1], chosen[1]));
            let lanes = _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7);
            let places = _mm256_sub_epi32(lanes, _mm256_set1_epi32(first as i32));
            let high = _mm256_permutevar8x32_epi32(high, places);
            let [high, low, places] = transmute::<[__m256i; 3], [__m256; 3]>([high, low, places]);
            _mm256_storeu_ps(target.cast(), _mm256_blendv_ps(high, low, places));
            _mm256_storeu_ps(target.add(32).cast(), high);
            4 * (first + second) as usize
        }
    }
}
