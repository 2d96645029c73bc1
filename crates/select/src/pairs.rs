//! The highest 32-bit keys of short lanes, side by side, where 64-bit minima are one instruction.
//!
//! A key and its tag make one integer, so that networks can rank them: a batch of rows is sorted,
//! and then merged with the leaders.

use crate::Columns;
use crate::key::Key;
use crate::keying::Coder;
use crate::network::{sort, sort_bitonic};
use crate::scan::tag;
use axiswise_simd::{i32x16, i64x8, load, prelude::*, store};

const BATCH: usize = 8;

/// Keeps `N` leaders, and writes the keys and tags of `k` of them as tiles.
///
/// # Safety
/// `K` is `i32`, the three tiles are valid, and `k` is at most `N` and the number of rows.
#[inline(always)]
pub unsafe fn lead<S: Simd, K: Key, const N: usize>(
    simd: S,
    coder: &Coder<S, K>,
    tile: Columns,
    k: usize,
    [keys, tags]: [*mut K::Vector<S>; 2],
) {
    let (width, lowest) = (tile.lanes.div_ceil(K::LANES), i64x8::splat(simd, i64::MIN));
    for column in 0..width {
        // Each half of the columns has its own, lowest first.
        let mut leaders = [[lowest; N]; 2];
        for top in (0..tile.rows.div_ceil(BATCH)).map(|batch| batch * BATCH) {
            let mut batch = [[lowest; BATCH]; 2];
            for (place, row) in (top..top + BATCH).enumerate() {
                if row < tile.rows {
                    // SAFETY: the tile has the row, and both vectors hold `i32`s.
                    let [low, high]: [i32x16<S>; 2] = unsafe {
                        let elements = tile.load::<S, K>(simd, row, column);
                        // The complement of a tag lets the earlier of equal keys win.
                        let tag = !tag::<S, K>(K::splat(simd, 2 * row as i64), elements);
                        let key = coder.keys(elements);
                        [load(simd, (&raw const tag).cast()), load(simd, (&raw const key).cast())]
                    };
                    batch[0][place] = low.zip_low(high).bitcast();
                    batch[1][place] = low.zip_high(high).bitcast();
                }
            }
            merge(simd, &mut leaders[0], batch[0]);
            merge(simd, &mut leaders[1], batch[1]);
        }
        for slot in 0..N {
            let [a, b]: [i32x16<S>; 2] =
                [leaders[0][N - 1 - slot].bitcast(), leaders[1][N - 1 - slot].bitcast()];
            if slot < k {
                // SAFETY: the vectors lie in their tiles.
                unsafe {
                    store(keys.add(slot * width + column).cast(), a.unzip_high(b));
                    store(tags.add(slot * width + column).cast(), !a.unzip_low(b));
                }
            }
        }
    }
}

/// The higher of each leader and its opposite in the sorted batch are the new leaders, and they
/// fall and then rise. Steps on the padding fold away.
#[inline(always)]
fn merge<S: Simd, const N: usize>(
    simd: S,
    leaders: &mut [i64x8<S>; N],
    mut batch: [i64x8<S>; BATCH],
) {
    sort(&mut batch);
    let mut merged = [i64x8::splat(simd, i64::MAX); 16];
    merged[..N].copy_from_slice(leaders);
    for slot in 0..N.min(BATCH) {
        merged[slot] = merged[slot].max(batch[BATCH - 1 - slot]);
    }
    sort_bitonic(&mut merged);
    leaders.copy_from_slice(&merged[..N]);
}
