//! The highest elements of short lanes, side by side: each row is inserted among the leaders.

use crate::key::{Job, Key};
use crate::keying::Coder;
use crate::scan::tag;
use crate::{Columns, Keying};
use axiswise_simd::{has_lane_masks, i32x16, i64x8, load, prelude::*, store};

impl Keying {
    /// Writes the `k` highest keys of each column, and their tags, as tiles of `k` rows.
    ///
    /// # Safety
    /// The three tiles are valid, and `k` is from 1 to the number of rows.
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
        let (coder, Columns { data, rows, lanes }) = (keying.coder::<S, K>(simd), self.tile);
        // SAFETY: the promise made to `lead_columns`.
        unsafe {
            let pairs = K::LANES == 16 && has_lane_masks(simd);
            match self.k {
                3..=5 if pairs => return self.as_pairs::<S, K, 5>(simd, &coder),
                6..=10 if pairs => return self.as_pairs::<S, K, 10>(simd, &coder),
                ..=2 => return self.in_registers::<S, K, 2>(simd, &coder),
                3..=5 if has_lane_masks(simd) => return self.in_registers::<S, K, 5>(simd, &coder),
                6..=10 if has_lane_masks(simd) => {
                    return self.in_registers::<S, K, 10>(simd, &coder);
                }
                _ => {}
            }
        }
        let (k, width) = (self.k, lanes.div_ceil(K::LANES));
        let [data, keys, tags] = [data, self.keys, self.tags].map(<*mut u8>::cast::<K::Vector<S>>);
        for row in 0..rows {
            let place = K::splat(simd, 2 * row as i64);
            for column in 0..width {
                // SAFETY: every vector lies in its tile, and rows from `row` on are not yet read.
                unsafe {
                    let source = data.add(row * width + column).cast();
                    let elements = K::load_some(simd, source, lanes - column * K::LANES);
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
    /// Keeps `N` leaders, at least `k`, whose 32-bit keys and tags make one integer. A slot then
    /// takes a minimum and a maximum in place of a comparison and four selections.
    #[inline(always)]
    unsafe fn as_pairs<S: Simd, K: Key, const N: usize>(&self, simd: S, coder: &Coder<S, K>) {
        let (Columns { data, rows, lanes }, k) = (self.tile, self.k);
        let [data, keys, tags] = [data, self.keys, self.tags].map(<*mut u8>::cast::<K::Vector<S>>);
        let width = lanes.div_ceil(K::LANES);
        for column in 0..width {
            let mut leaders = [[i64x8::splat(simd, i64::MIN); N]; 2];
            // SAFETY: every vector lies in its tile.
            unsafe {
                for row in 0..rows {
                    let source = data.add(row * width + column).cast();
                    let elements = K::load_some(simd, source, lanes - column * K::LANES);
                    // The complement of a tag lets the earlier of equal keys win.
                    let tag = !tag::<S, K>(K::splat(simd, 2 * row as i64), elements);
                    let new = [tag, coder.keys(elements)];
                    let [low, high]: [i32x16<S>; 2] =
                        [load(simd, new.as_ptr().cast()), load(simd, new[1..].as_ptr().cast())];
                    for (half, new) in
                        leaders.iter_mut().zip([low.zip_low(high), low.zip_high(high)])
                    {
                        let new: i64x8<S> = new.bitcast();
                        for slot in (1..N).rev() {
                            half[slot] = half[slot].max(half[slot - 1].min(new));
                        }
                        half[0] = half[0].max(new);
                    }
                }
                for slot in 0..N {
                    let [a, b]: [i32x16<S>; 2] =
                        [leaders[0][slot].bitcast(), leaders[1][slot].bitcast()];
                    if slot < k {
                        store(keys.add(slot * width + column).cast(), a.unzip_high(b));
                        store(tags.add(slot * width + column).cast(), !a.unzip_low(b));
                    }
                }
            }
        }
    }

    /// Keeps `N` leaders, at least `k`.
    #[inline(always)]
    unsafe fn in_registers<S: Simd, K: Key, const N: usize>(&self, simd: S, coder: &Coder<S, K>) {
        let (Columns { data, rows, lanes }, k) = (self.tile, self.k);
        let [data, keys, tags] = [data, self.keys, self.tags].map(<*mut u8>::cast::<K::Vector<S>>);
        let width = lanes.div_ceil(K::LANES);
        for column in 0..width {
            let mut leaders = [[K::splat(simd, 0); 2]; N];
            // SAFETY: every vector lies in its tile.
            unsafe {
                let left = lanes - column * K::LANES;
                for row in 0..rows.min(N) {
                    let elements = K::load_some(simd, data.add(row * width + column).cast(), left);
                    insert(&mut leaders, coder, elements, row, row);
                }
                for row in N..rows {
                    let elements = K::load_some(simd, data.add(row * width + column).cast(), left);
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
