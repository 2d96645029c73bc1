//! Counting a block of slots.

use super::COPIES;
use axiswise_simd::{has_lane_masks, is_baseline, prelude::*, register_bytes};

/// The vectors in a block: whole rounds of sixteen, and few enough for a byte to count.
pub const MOST_VECTORS: usize = 240;

/// Adds `len` slots to the tables. The lanes after them in their last vector are 0.
///
/// # Safety
/// `slots` has room for a block, and no slot is above `bins + 1`.
#[inline(always)]
pub unsafe fn tally<S: Simd, V: SimdInt<S, Element: Into<u64>>>(
    simd: S,
    slots: *mut V,
    len: usize,
    bins: usize,
    tables: [*mut u64; COPIES],
) {
    let most_bins = if has_lane_masks(simd) { 256 } else { 64 };
    // SAFETY: the caller's promise.
    unsafe {
        if !is_baseline(simd) && bins <= most_bins && len >= 8 * bins.max(32) {
            let (vectors, bits) = (len.div_ceil(V::LEN), 8 * size_of::<V::Element>());
            for padding in vectors..vectors.next_multiple_of(16) {
                slots.add(padding).write(constant(simd, 0));
            }
            for first in (0..bins.div_ceil(bits)).map(|pass| 1 + pass * bits) {
                let table = std::slice::from_raw_parts_mut(
                    tables[0].add(first),
                    bits.min(bins + 1 - first),
                );
                count_bits(simd, slots, vectors.div_ceil(16), first, table);
            }
            return;
        }
        let slot = |i: usize| (*slots.cast::<V::Element>().add(i)).into() as usize;
        for i in (0..len / COPIES).map(|run| run * COPIES) {
            for (copy, table) in tables.iter().enumerate() {
                *table.add(slot(i + copy)) += 1;
            }
        }
        for i in len - len % COPIES..len {
            *tables[0].add(slot(i)) += 1;
        }
    }
}

#[inline(always)]
fn constant<S: Simd, V: SimdInt<S>>(simd: S, value: u64) -> V {
    let low_bits = value & (u64::MAX >> (64 - 8 * size_of::<V::Element>()));
    V::splat(simd, V::Element::try_from(low_bits).unwrap_or_default())
}

/// Counts as many slots from `first` on as a lane has bits. Each slot becomes one bit, and a tree
/// of carry-save adders counts all bit positions at once.
#[inline(always)]
unsafe fn count_bits<S: Simd, V: SimdInt<S, Element: Into<u64>>>(
    simd: S,
    slots: *const V,
    rounds: usize,
    first: usize,
    table: &mut [u64],
) {
    let bits = 8 * size_of::<V::Element>();
    let (zero, one): (V, V) = (constant(simd, 0), constant(simd, 1));
    let (first, limit): (V, V) = (constant(simd, first as u64), constant(simd, bits as u64));
    // The binary digits of each position's count, up to 15, and then its sixteens in a byte.
    let (mut digits, mut bytes) = ([zero; 4], [zero; 8]);
    for round in 0..rounds {
        // Depth first, so that few vectors wait.
        macro_rules! carry {
            ($at:expr,) => {{
                // SAFETY: the caller has whole rounds.
                let place = unsafe { *slots.add($at) } - first;
                // On x86, a shift by a whole lane or more gives zero.
                let is_x86 = const { register_bytes::<S>() > 16 };
                if is_x86 { one << place } else { place.simd_lt(limit).select(one << place, zero) }
            }};
            ($at:expr, $digit:literal $($lower:literal)*) => {{
                let (a, b) = (carry!(2 * $at, $($lower)*), carry!(2 * $at + 1, $($lower)*));
                let carry = (a & b) | ((a ^ b) & digits[$digit]);
                digits[$digit] ^= a ^ b;
                carry
            }};
        }
        spread(&mut bytes, 0, carry!(round, 3 2 1 0));
    }
    for &digit in digits.iter().rev() {
        spread(&mut bytes, 1, digit);
    }
    // Summing every second byte leaves each sum 16 bits of room.
    let every_second: V = constant(simd, 0x00FF_00FF_00FF_00FF);
    let mut totals = [0; 64];
    for (bit, &counts) in bytes.iter().enumerate() {
        for odd in 0..2 {
            let sums: u64 = ((counts >> (8 * odd as u32)) & every_second).reduce_sum().into();
            for pair in 0..bits / 16 {
                totals[16 * pair + 8 * odd + bit] = (sums >> (16 * pair)) as u16;
            }
        }
    }
    for (tally, &total) in table.iter_mut().zip(&totals) {
        *tally += u64::from(total);
    }
}

/// Shifts the counts left, and adds bit `n` of each byte of `digit` to that byte of `bytes[n]`.
#[inline(always)]
fn spread<S: Simd, V: SimdInt<S>>(bytes: &mut [V; 8], shift: u32, digit: V) {
    let lowest_bits: V = constant(digit.token(), 0x0101_0101_0101_0101);
    for (bit, counts) in bytes.iter_mut().enumerate() {
        *counts = (*counts << shift) + ((digit >> bit as u32) & lowest_bits);
    }
}
