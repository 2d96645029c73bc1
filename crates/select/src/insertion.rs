//! The highest elements of short lanes, side by side: each row is inserted among the leaders.

use crate::key::{Job, Key};
use crate::keying::Coder;
use crate::scan::tag;
use crate::{Columns, Keying, pairs};
use axiswise_simd::{has_lane_masks, prelude::*};

impl Keying {
    /// Writes the `k` highest keys of each column, and their tags, as tiles of `k` rows.
    ///
    /// # Safety
    /// The columns are readable, both tiles have room, and `k` is from 1 to the number of rows.
    pub unsafe fn lead_columns(&self, tile: Columns, k: usize, keys: *mut u8, tags: *mut u8) {
        // SAFETY: the caller's promise.
        unsafe { self.run(Lead { tile, k, keys, tags }) };
    }
}

struct Lead {
    tile: Columns,
    k: usize,
    keys: *mut u8,
    tags: *mut u8,
}

impl Job for Lead {
    #[inline(always)]
    unsafe fn run<S: Simd, K: Key>(&mut self, simd: S, keying: &Keying) {
        let (coder, tile @ Columns { rows, lanes, .. }) = (keying.coder::<S, K>(simd), self.tile);
        let (k, width) = (self.k, lanes.div_ceil(K::LANES));
        let [keys, tags] = [self.keys.cast::<K::Vector<S>>(), self.tags.cast()];
        // SAFETY: the promise made to `lead_columns`.
        unsafe {
            let paired = K::LANES == 16 && has_lane_masks(simd);
            match k {
                3..=5 if paired => {
                    return pairs::lead::<S, K, 5>(simd, &coder, tile, k, [keys, tags]);
                }
                6..=10 if paired => {
                    return pairs::lead::<S, K, 10>(simd, &coder, tile, k, [keys, tags]);
                }
                ..=2 => return self.in_registers::<S, K, 2>(simd, &coder),
                3..=5 if has_lane_masks(simd) => return self.in_registers::<S, K, 5>(simd, &coder),
                6..=10 if has_lane_masks(simd) => {
                    return self.in_registers::<S, K, 10>(simd, &coder);
                }
                _ => {}
            }
        }
        for row in 0..rows {
            let place = K::splat(simd, 2 * row as i64);
            for column in 0..width {
                // SAFETY: every vector lies in its tile, and rows from `row` on are not yet read.
                unsafe {
                    let elements = tile.load::<S, K>(simd, row, column);
                    let new = (coder.keys(elements), tag::<S, K>(place, elements));
                    // Going up, `settled` is what a slot holds unless the one above moves down.
                    let mut slot = row.min(k - 1) * width + column;
                    let mut settled = new;
                    if row >= k {
                        let (key, tag) = (*keys.add(slot), *tags.add(slot));
                        let beats = new.0.simd_gt(key);
                        settled = (beats.select(new.0, key), beats.select(new.1, tag));
                    }
                    while slot >= width {
                        let (key, tag) = (*keys.add(slot - width), *tags.add(slot - width));
                        let beats = new.0.simd_gt(key);
                        keys.add(slot).write(beats.select(key, settled.0));
                        tags.add(slot).write(beats.select(tag, settled.1));
                        settled = (beats.select(new.0, key), beats.select(new.1, tag));
                        slot -= width;
                    }
                    keys.add(slot).write(settled.0);
                    tags.add(slot).write(settled.1);
                }
            }
        }
    }
}

impl Lead {
    /// Keeps `N` leaders, at least `k`.
    #[inline(always)]
    unsafe fn in_registers<S: Simd, K: Key, const N: usize>(&self, simd: S, coder: &Coder<S, K>) {
        let (tile @ Columns { rows, lanes, .. }, k) = (self.tile, self.k);
        let [keys, tags] = [self.keys.cast::<K::Vector<S>>(), self.tags.cast()];
        let width = lanes.div_ceil(K::LANES);
        for column in 0..width {
            let mut leaders = [[K::splat(simd, 0); 2]; N];
            // SAFETY: every vector lies in its tile.
            unsafe {
                for row in 0..rows.min(N) {
                    let elements = tile.load::<S, K>(simd, row, column);
                    insert(&mut leaders, coder, elements, row, row);
                }
                for row in N..rows {
                    let elements = tile.load::<S, K>(simd, row, column);
                    insert(&mut leaders, coder, elements, row, N);
                }
                for (slot, &[key, tag]) in leaders.iter().enumerate() {
                    if slot < k {
                        keys.add(slot * width + column).write(key);
                        tags.add(slot * width + column).write(tag);
                    }
                }
            }
        }
    }
}

/// Inserts a row among keys and tags, of which the first `filled` mean something.
#[inline(always)]
fn insert<S: Simd, K: Key, const N: usize>(
    leaders: &mut [[K::Vector<S>; 2]; N],
    coder: &Coder<S, K>,
    elements: K::Vector<S>,
    row: usize,
    filled: usize,
) {
    let simd = elements.token();
    let new = [coder.keys(elements), tag::<S, K>(K::splat(simd, 2 * row as i64), elements)];
    // What a slot takes if it is beaten: the one above if that is beaten too, or else the row.
    let mut incoming = new;
    for (slot, leader) in leaders.iter_mut().enumerate() {
        let beaten = new[0].simd_gt(leader[0]) | SimdMask::splat(simd, slot >= filled);
        for part in 0..2 {
            let old = leader[part];
            leader[part] = beaten.select(incoming[part], old);
            incoming[part] = beaten.select(old, new[part]);
        }
    }
}
