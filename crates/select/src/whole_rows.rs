//! The few highest elements of lanes that are rows in the first cache, with hardly a branch.
//!
//! The kth highest of 16 interleaved groups' maxima is a floor that only a few more than `k`
//! elements reach.

use crate::Keying;
use crate::key::{Job, Key, Mask, each_vector};
use crate::quickselect::{FEW, Ranked};
use crate::scan::{OrderFew, tag};
use axiswise_simd::{first_lanes, prelude::*, store};
use std::mem::MaybeUninit;

const GROUPS: usize = 16;

/// Rows of adjacent elements.
#[derive(Clone, Copy)]
pub struct WholeRows {
    /// The first element, and the bytes from one row to the next.
    pub source: (*const u8, isize),
    /// The number of rows.
    pub rows: usize,
    /// The elements in each.
    pub len: usize,
    /// How many to find in each, from 1 to `len` and to [`MOST`](Self::MOST).
    pub k: usize,
    /// An array of `len` keys, and one of as many tags.
    pub spare: [*mut u8; 2],
    /// Arrays for `k` keys of each row, and for their tags.
    pub target: [*mut u8; 2],
}

impl WholeRows {
    /// With a greater `k`, the floor would often be too low.
    pub const MOST: usize = 12;
}

impl Keying {
    /// Writes each row's highest keys and their tags, in order. It stops before a row whose floor
    /// is too low, and tells how many are done.
    ///
    /// # Safety
    /// The rows are readable, and the arrays are valid.
    pub unsafe fn lead_rows(&self, rows: WholeRows) -> usize {
        // SAFETY: the caller's promise.
        unsafe { self.run(Lead { rows, done: 0 }).done }
    }
}

struct Lead {
    rows: WholeRows,
    done: usize,
}

impl Job for Lead {
    #[inline(always)]
    unsafe fn run<S: Simd, K: Key>(&mut self, simd: S, keying: &Keying) {
        let WholeRows { source: (first, stride), rows, len, k, spare, target } = self.rows;
        let (coder, [keys, tags]) = (keying.coder::<S, K>(simd), spare.map(<*mut u8>::cast::<K>));
        let twice_lane = K::Vector::<S>::from_fn(simd, |lane| K::wrap(2 * lane as i64));
        for row in 0..rows {
            let source = first.wrapping_offset(row as isize * stride).cast::<K>();
            let (lowest, mut found) = (K::splat(simd, K::LOWEST.into()), len);
            // SAFETY: the promise made to `lead_rows`.
            unsafe {
                // Where a vector has half the groups, the two halves take turns.
                let mut maxima = [lowest; 2];
                each_vector!(simd, source, len, |at, elements, live| {
                    let key = coder.keys(elements);
                    store(keys.add(at).cast(), key);
                    if len <= FEW {
                        let place = twice_lane + K::wrap(2 * at as i64);
                        store(tags.add(at).cast(), tag::<S, K>(place, elements));
                    }
                    maxima = [maxima[1], live.select(SimdBase::max(maxima[0], key), maxima[0])];
                });
                if len > FEW {
                    if K::LANES == GROUPS {
                        maxima[0] = SimdBase::max(maxima[0], maxima[1]);
                    }
                    let floor = Ranked::<S, K, GROUPS>::of(simd, maxima.as_ptr().cast(), GROUPS)
                        .at(GROUPS - k);
                    found = reaching::<S, K>(simd, (keys, len), floor, k, tags);
                    if found > FEW {
                        self.done = row;
                        return;
                    }
                }
                let mut chosen = [const { MaybeUninit::<K>::uninit() }; FEW];
                for (candidate, chosen) in
                    chosen[..if len > FEW { found } else { 0 }].iter_mut().enumerate()
                {
                    let index = Into::<i64>::into(*tags.add(candidate));
                    let element: i64 = source.add(index as usize).read_unaligned().into();
                    chosen.write(*keys.add(index as usize));
                    tags.add(candidate).write(K::wrap(2 * index + i64::from(element < 0)));
                }
                let source =
                    [if len > FEW { chosen.as_mut_ptr().cast() } else { spare[0] }, spare[1]];
                let at = row * k * size_of::<K>();
                let target = [target[0].add(at), target[1].add(at)];
                OrderFew { source, len: found, k, target }.run::<S, K>(simd, keying);
            }
        }
        self.done = rows;
    }
}

/// Writes the indices of the keys above `floor`, and of those on it until there are `k`, after which
/// they would lose the tie. It gives their number.
#[inline(always)]
unsafe fn reaching<S: Simd, K: Key>(
    simd: S,
    (keys, len): (*const K, usize),
    floor: K,
    k: usize,
    indices: *mut K,
) -> usize {
    let mut places = K::Vector::<S>::from_fn(simd, |lane| K::wrap(lane as i64));
    let (mut found, mut at) = (0, 0);
    // SAFETY: the caller's keys fill whole vectors, and the indices have as much room.
    unsafe {
        while at + K::LANES < len && found < k {
            found += K::pack::<S>(
                indices.add(found),
                places,
                K::load(simd, keys.add(at)).simd_ge(floor),
            );
            (at, places) = (at + K::LANES, places + K::wrap(K::LANES as i64));
        }
        while at + K::LANES < len {
            found += K::pack::<S>(
                indices.add(found),
                places,
                K::load(simd, keys.add(at)).simd_gt(floor),
            );
            (at, places) = (at + K::LANES, places + K::wrap(K::LANES as i64));
        }
        let last = K::load(simd, keys.add(at)).simd_ge(floor)
            & first_lanes::<S, Mask<S, K>>(simd, len - at);
        found + K::pack::<S>(indices.add(found), places, last)
    }
}
