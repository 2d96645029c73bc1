//! One byte permutation that packs several short rows at a time, whatever their strides.

use crate::{Block, word::Word};
use axiswise_simd::*;
use std::marker::PhantomData;

/// Each byte's index over each divisor. Over zero, it is more than any count.
static QUOTIENTS: [[u8; 64]; 65] = {
    let (mut table, mut cell) = ([[64; 64]; 65], 64);
    while cell < 65 * 64 {
        table[cell / 64][cell % 64] = (cell % 64 / (cell / 64)) as u8;
        cell += 1;
    }
    table
};

/// The bytes that one instruction, or a few, can permute freely.
#[inline(always)]
pub fn window(isa: Isa) -> usize {
    if isa == Isa::Avx512 { 64 } else { 32 }
}

/// Whether a row fits the window on both sides. Rows then lie so close that the bytes between them
/// share a page with an element, and can be read.
#[inline(always)]
pub fn suits(isa: Isa, block: &Block, size: isize) -> bool {
    let [down, across] = block.source_strides.map(isize::unsigned_abs);
    let (size, window) = (size as usize, window(isa));
    let row_span = across * (block.columns - 1) + size;
    row_span.max(block.columns * size).max(down) <= window
        && block.rows > 4
        && keeps_words(down | across, size)
}

/// Whether steps of these `bits` keep wide elements on the four-byte words that AVX2 permutes.
#[inline(always)]
pub fn keeps_words(bits: usize, size: usize) -> bool {
    size < 4 || bits.is_multiple_of(4)
}

/// The bytes at the places that `order` gives, which move as whole `T`s.
#[inline(always)]
fn arrange<S: Simd, V: SimdInt<S, Element = u8, ByteVector = V>, T>(bytes: V, order: V) -> V {
    #[cfg(target_arch = "x86_64")]
    if const { register_bytes::<S>() == 32 && size_of::<T>() >= 4 } {
        use std::{arch::x86_64::*, mem::transmute_copy};
        // SAFETY: the level has the instructions, and its window is a register.
        return unsafe {
            let words = _mm256_srli_epi32::<2>(transmute_copy(&order));
            transmute_copy(&_mm256_permutevar8x32_epi32(transmute_copy(&bytes), words))
        };
    }
    bytes.swizzle_dyn(order)
}

/// Writes packed rows. With `EACH_ROW`, it treats the elements of each long row as the short rows.
pub struct Shuffle<T, const EACH_ROW: bool>(PhantomData<T>);

impl<T: Word, const EACH_ROW: bool> Kernel for Shuffle<T, EACH_ROW> {
    type Args = Block;

    #[inline(always)]
    unsafe fn run<S: Simd>(simd: S, block: &Block) {
        // SAFETY: the caller's promise, with the vector of `window`.
        unsafe {
            #[cfg(target_arch = "x86_64")]
            if simd.level().as_avx512().is_some() {
                return permute::<S, u8x64<S>, T, EACH_ROW>(simd, block);
            }
            permute::<S, u8x32<S>, T, EACH_ROW>(simd, block)
        }
    }
}

#[inline(always)]
unsafe fn permute<S, V, T, const EACH_ROW: bool>(simd: S, block: &Block)
where
    S: Simd,
    V: SimdInt<S, Element = u8, ByteVector = V>,
{
    let Block { rows, columns, source_strides: [down, across], .. } = *block;
    let (runs, rows, columns, down, across) =
        if EACH_ROW { (rows, columns, 1, across, 0) } else { (1, rows, columns, down, across) };
    let (size, row_bytes) = (size_of::<T>(), columns * size_of::<T>());
    let row_span = across.unsigned_abs() * (columns - 1) + size;
    let quotient = |dividend: usize, divisor: usize| usize::from(QUOTIENTS[divisor][dividend]);
    let more_rows = quotient(V::LEN - row_span, down.unsigned_abs());
    let at_once = (more_rows.min(quotient(V::LEN - row_bytes, row_bytes)) + 1).min(rows);
    // The lowest byte that `count` rows read, from their first element.
    let lowest = |count: usize| {
        (down * (count as isize - 1)).min(0) + (across * (columns as isize - 1)).min(0)
    };
    let span = |count: usize| down.unsigned_abs() * (count - 1) + row_span;

    // SAFETY: the table's rows are as long as the longest vector.
    let [byte, element, row] = [1, size, row_bytes].map(
        #[inline(always)]
        |divisor| unsafe { load::<S, V>(simd, QUOTIENTS[divisor].as_ptr()) },
    );
    let order = byte
        + element * (across - size as isize) as u8
        + row * (down - columns as isize * across) as u8
        - lowest(at_once) as u8;
    for run in 0..runs {
        let (first, start) = block.at(run, 0);
        let mut source_end = first.wrapping_offset(lowest(rows)).wrapping_add(span(rows));
        let (mut source, mut target) = (first.wrapping_offset(lowest(at_once)), start);
        let copied: V;
        if down == 0 {
            // A row that repeats is too short to be read as a whole vector, but a copy of it is not.
            // SAFETY: the bytes are the row's.
            copied = unsafe { load_first(simd, source, row_span) };
            source = (&raw const copied).cast();
            source_end = source.wrapping_add(V::LEN);
        }
        let target_end = start.wrapping_add(rows * row_bytes);
        let (source_limit, target_limit) =
            (source_end.wrapping_sub(V::LEN), target_end.wrapping_sub(V::LEN));
        let last = target_end.wrapping_sub(at_once * row_bytes);
        let last_source = source.wrapping_offset((rows - at_once) as isize * down);
        // SAFETY: all accesses stay within the span of the block's elements, and the target's bytes
        // past one step's rows are written again by the next.
        unsafe {
            loop {
                if source <= source_limit && target < target_limit {
                    starting_a_line(0);
                }
                while source <= source_limit && target < target_limit {
                    prefetch(source.wrapping_offset(down.signum() * crate::rows::AHEAD));
                    store(target, arrange::<S, V, T>(load(simd, source), order));
                    source = source.wrapping_offset(at_once as isize * down);
                    target = target.add(at_once * row_bytes);
                }
                // The last step goes back over rows that are done, so that it has as many.
                if target >= last {
                    (source, target) = (last_source, last);
                }
                let bytes: V = load_first(simd, source, span(at_once));
                store_first(target, arrange::<S, V, T>(bytes, order), at_once * row_bytes);
                if target == last {
                    break;
                }
                source = source.wrapping_offset(at_once as isize * down);
                target = target.add(at_once * row_bytes);
            }
        }
    }
}
