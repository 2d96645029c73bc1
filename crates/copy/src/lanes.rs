//! Transposes within the 16-byte lanes of a vector, which every instruction set does quickly.

use crate::{
    crossed::Crossed,
    transpose::{for_each_square, unrolled},
};
use axiswise_simd::*;

use std::{arch::x86_64::*, mem::transmute_copy};

const LANE: usize = 16;

/// The columns of a square. AVX2 has the registers to write two lanes of wide words at once.
pub const fn width<S: Simd, T>() -> usize {
    (if register_bytes::<S>() == 32 && size_of::<T>() >= 4 { 2 * LANE } else { LANE })
        / size_of::<T>()
}

/// Reads whole vectors down a few columns, and writes a lane or two to each row.
///
/// # Safety
/// The block is valid, has a vector of rows and [`width`] columns, and `V` is a register of `S`.
#[inline(always)]
pub unsafe fn transpose<S: Simd, V: SimdBase<S, Element = u8>, T>(simd: S, block: impl Crossed) {
    let side = LANE / size_of::<T>();
    for_each_square::<T>(
        &block,
        [V::LEN / size_of::<T>(), width::<S, T>()],
        #[inline(always)]
        |corner| {
            let is_double = const { width::<S, T>() * size_of::<T>() > LANE };
            let mut groups = [[V::splat(simd, 0); 16]; 2];
            // SAFETY: reads and writes one square of the block.
            unsafe {
                let (mut sources, mut targets) =
                    (block.sources::<T>(corner), block.targets::<T>(corner));
                unrolled!(group < const { width::<S, T>() * size_of::<T>() / LANE } => {
                    let lines = &mut groups[group];
                    unrolled!(i < side => lines[i] = load(simd, sources()));
                    unrolled!(_round < side.ilog2() as usize => *lines = shuffle::<S, V, T>(*lines); 0 1 2 3);
                }; 0 1);
                unrolled!(lane < V::LEN / LANE => unrolled!(i < side => {
                    let target = targets();
                    let part = (&raw const groups[0][i]).cast::<u8x16<S>>().add(lane).read();
                    if is_double {
                        store(target, part.combine((&raw const groups[1][i]).cast::<u8x16<S>>().add(lane).read()))
                    } else {
                        store(target, part)
                    }
                }); 0 1 2 3);
            }
        },
    );
}

/// A perfect shuffle of each lane's square; log₂(side) of them transpose it.
#[inline(always)]
unsafe fn shuffle<S: Simd, V: SimdBase<S, Element = u8>, T>(lines: [V; 16]) -> [V; 16] {
    let (mut shuffled, half) = (lines, LANE / size_of::<T>() / 2);
    // SAFETY: the caller's promise.
    unsafe {
        unrolled!(i < half => [shuffled[2 * i], shuffled[2 * i + 1]] = zip::<V, T>(lines[i], lines[i + half]); 0 1 2 3 4 5 6 7);
    }
    shuffled
}

/// Interleaves the low halves of each lane, and the high halves.
#[inline(always)]
unsafe fn zip<V, T>(a: V, b: V) -> [V; 2] {
    macro_rules! both {
        ($low:ident, $high:ident) => {{
            let (a, b) = (transmute_copy(&a), transmute_copy(&b));
            transmute_copy(&[$low(a, b), $high(a, b)])
        }};
    }
    // SAFETY: the caller's level has registers of this size, and with them these instructions.
    unsafe {
        match (size_of::<V>(), size_of::<T>()) {
            (64, 1) => both!(_mm512_unpacklo_epi8, _mm512_unpackhi_epi8),
            (64, _) => both!(_mm512_unpacklo_epi16, _mm512_unpackhi_epi16),
            (_, 1) => both!(_mm256_unpacklo_epi8, _mm256_unpackhi_epi8),
            (_, 2) => both!(_mm256_unpacklo_epi16, _mm256_unpackhi_epi16),
            (_, 4) => both!(_mm256_unpacklo_epi32, _mm256_unpackhi_epi32),
            _ => both!(_mm256_unpacklo_epi64, _mm256_unpackhi_epi64),
        }
    }
}
