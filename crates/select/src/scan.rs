//! The vector loops that find a lane's highest elements.
//!
//! A candidate is a key and a tag. The tag is twice the element's index, plus its sign bit, which
//! the key of a zero has lost.

use crate::Keying;
use crate::key::{Job, Key, each_vector};
use crate::quickselect::{FEW, load_few};
use axiswise_simd::{prelude::*, store};

/// The vectors that are tested together.
const UNROLL: usize = 4;
/// The most candidates that a [`Scan`] adds past its limit, with the junk after them.
pub const OVERSHOOT: usize = (UNROLL + 1) * 16;

#[inline(always)]
pub fn tag<S: Simd, K: Key>(twice_index: K::Vector<S>, elements: K::Vector<S>) -> K::Vector<S> {
    twice_index - (elements >> K::SIGN_BIT)
}

/// Deals the whole vectors of `source` into `groups` interleaved groups, a multiple of the lanes,
/// and writes the highest key of each.
pub struct Maxima {
    pub source: *const u8,
    pub count: usize,
    pub groups: usize,
    pub maxima: *mut u8,
}

impl Job for Maxima {
    #[inline(always)]
    unsafe fn run<S: Simd, K: Key>(&mut self, simd: S, keying: &Keying) {
        let (coder, source) = (keying.coder::<S, K>(simd), self.source.cast::<K>());
        for group in (0..self.groups / K::LANES).map(|vector| vector * K::LANES) {
            let (mut highest, mut at) = (K::splat(simd, K::LOWEST.into()), group);
            // SAFETY: the vectors lie within `count` and `groups`.
            unsafe {
                while at + K::LANES <= self.count {
                    highest = SimdBase::max(highest, coder.keys(K::load(simd, source.add(at))));
                    at += self.groups;
                }
                store(self.maxima.cast::<K>().add(group).cast(), highest);
            }
        }
    }
}

/// Appends the candidates from `floor` up, until `done` reaches `count` or `len` passes `limit`.
pub struct Scan {
    pub source: *const u8,
    pub count: usize,
    pub first_index: usize,
    pub done: usize,
    pub floor: i64,
    pub keys: *mut u8,
    pub tags: *mut u8,
    pub len: usize,
    pub limit: usize,
}

impl Job for Scan {
    #[inline(always)]
    unsafe fn run<S: Simd, K: Key>(&mut self, simd: S, keying: &Keying) {
        let Scan { count, first_index, mut done, mut len, limit, .. } = *self;
        let (coder, floor) = (keying.coder::<S, K>(simd), K::wrap(self.floor));
        let source = self.source.cast::<K>();
        let (keys, tags) = (self.keys.cast::<K>(), self.tags.cast::<K>());
        let twice_lane = K::Vector::<S>::from_fn(simd, |lane| K::wrap(2 * lane as i64));
        while done < count && len <= limit {
            // SAFETY: reads stay within `count`, and writes within the overshoot.
            unsafe {
                while done + UNROLL * K::LANES <= count {
                    let mut highest = coder.keys(K::load(simd, source.add(done)));
                    for vector in 1..UNROLL {
                        let elements = K::load(simd, source.add(done + vector * K::LANES));
                        highest = SimdBase::max(highest, coder.keys(elements));
                    }
                    if highest.simd_ge(floor).any_true() {
                        break;
                    }
                    done += UNROLL * K::LANES;
                }
                let step = (count - done).min(UNROLL * K::LANES);
                each_vector!(simd, source.add(done), step, |at, elements, live| {
                    let key = coder.keys(elements);
                    let place = twice_lane + K::wrap(2 * (first_index + done + at) as i64);
                    let chosen = key.simd_ge(floor) & live;
                    K::pack::<S>(tags.add(len), tag::<S, K>(place, elements), chosen);
                    len += K::pack::<S>(keys.add(len), key, chosen);
                });
                done += step;
            }
        }
        (self.done, self.len) = (done, len);
    }
}

/// Writes the highest `k` of up to [`FEW`] candidates in order. Earlier ones win ties.
pub struct OrderFew {
    pub source: [*mut u8; 2],
    pub len: usize,
    pub k: usize,
    /// Each has room for one more, where the losers go.
    pub target: [*mut u8; 2],
}

impl Job for OrderFew {
    #[inline(always)]
    unsafe fn run<S: Simd, K: Key>(&mut self, simd: S, _: &Keying) {
        let [keys, tags] = self.source.map(<*mut u8>::cast::<K>);
        let [ordered_keys, ordered_tags] = self.target.map(<*mut u8>::cast::<K>);
        let (len, k) = (self.len, self.k);
        // SAFETY: `len` candidates are readable, and places up to `k` writable.
        unsafe {
            let vectors = load_few::<S, K, FEW>(simd, keys, len);
            for candidate in 0..len {
                let (key, mut higher, mut equal) = (*keys.add(candidate), 0, 0);
                for (i, vector) in vectors[..FEW / K::LANES].iter().enumerate() {
                    higher |= vector.simd_gt(key).to_bitmask() << (i * K::LANES);
                    equal |= vector.simd_eq(key).to_bitmask() << (i * K::LANES);
                }
                let ahead = higher & ((1 << len) - 1) | equal & ((1 << candidate) - 1);
                let place = k.min(ahead.count_ones() as usize);
                ordered_keys.add(place).write(key);
                ordered_tags.add(place).write(*tags.add(candidate));
            }
        }
    }
}

impl Keying {
    /// Turns `count` keys back into elements, and their tags into indices.
    ///
    /// # Safety
    /// `keys` and `tags` are arrays of `count`, and `indices` is writable for as many.
    pub unsafe fn untag(&self, keys: *mut u8, tags: *const u8, count: usize, indices: *mut i64) {
        // SAFETY: the caller's promise.
        unsafe { self.run(Untag { keys, tags, count, indices }) };
    }
}

struct Untag {
    keys: *mut u8,
    tags: *const u8,
    count: usize,
    indices: *mut i64,
}

impl Job for Untag {
    #[inline(always)]
    unsafe fn run<S: Simd, K: Key>(&mut self, simd: S, keying: &Keying) {
        let (coder, count, indices) = (keying.coder::<S, K>(simd), self.count, self.indices);
        let (keys, tags) = (self.keys.cast::<K>(), self.tags.cast::<K>());
        // SAFETY: the promise made to `untag`.
        unsafe {
            each_vector!(simd, keys, count, |at, vector, _live| {
                let sign = K::load_some(simd, tags.add(at), count - at) << K::SIGN_BIT;
                store(keys.add(at).cast(), coder.elements(vector) | (sign & !coder.magnitude));
            });
            for i in 0..count {
                indices.add(i).write(Into::<i64>::into(*tags.add(i)) >> 1);
            }
        }
    }
}
