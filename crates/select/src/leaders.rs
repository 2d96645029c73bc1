//! The highest elements of a lane that arrives in pieces.
//!
//! Candidates are kept in the order of their indices. When there are too many, the highest `k`
//! stay, and later elements must beat the lowest of those.

use crate::Keying;
use crate::key::Key;
use crate::quickselect::FEW;
use crate::scan::{Maxima, OVERSHOOT, OrderFew, Scan};
use axiswise_simd::VECTOR_BYTES;

/// The elements that the first floor is estimated from.
const PREVIEW: usize = 4096;

/// A search for the `k` highest elements.
///
/// Each lane has a state of [`state_bytes`](Self::state_bytes), and each thread a spare of
/// [`spare_bytes`](Self::spare_bytes), both aligned to a vector. Twice an index must fit a key.
pub struct Leaders {
    keying: Keying,
    k: usize,
    /// The most candidates before some are dropped.
    limit: usize,
    /// The bytes of an array of candidates' keys, or of their tags.
    array: usize,
}

/// The start of a state.
struct Header {
    len: usize,
    /// The lowest key that can still be among the leaders, unless none can.
    floor: Option<i64>,
}

impl Leaders {
    /// For lanes of `len` elements, and `k` from 1 to that.
    pub fn new(keying: Keying, k: usize, len: usize) -> Leaders {
        let limit = (2 * k).min(len).max(FEW);
        Leaders { keying, k, limit, array: keying.pitch(limit + OVERSHOOT) }
    }

    /// The size of one lane's state.
    pub fn state_bytes(&self) -> usize {
        VECTOR_BYTES + 2 * self.array
    }

    /// The size of a thread's scratch.
    pub fn spare_bytes(&self) -> usize {
        2 * self.array
    }

    fn arrays(&self, state: *mut u8) -> [*mut u8; 2] {
        [VECTOR_BYTES, VECTOR_BYTES + self.array].map(|offset| state.wrapping_add(offset))
    }

    /// Makes a state that has seen nothing.
    ///
    /// # Safety
    /// The state is writable.
    pub unsafe fn start(&self, state: *mut u8) {
        let header = Header { len: 0, floor: Some(!self.keying.highest()) };
        // SAFETY: the caller's promise.
        unsafe { state.cast::<Header>().write(header) }
    }

    /// Takes the next `count` elements, the first of which has index `first_index`.
    ///
    /// # Safety
    /// The state was started, and the elements are readable.
    pub unsafe fn feed(
        &self,
        state: *mut u8,
        source: *const u8,
        count: usize,
        first_index: usize,
        spare: *mut u8,
    ) {
        let ([keys, tags], limit) = (self.arrays(state), self.limit);
        // SAFETY: the caller's promise. The arrays hold the limit and the overshoot.
        unsafe {
            let header = &mut *state.cast::<Header>();
            if header.len == 0 && count > limit {
                header.floor = Some(self.estimate_floor(source, count, spare));
            }
            let mut done = 0;
            while let (Some(floor), true) = (header.floor, done < count) {
                let len = header.len;
                let scan = Scan { source, count, first_index, done, floor, keys, tags, len, limit };
                Scan { done, len: header.len, .. } = self.keying.run(scan);
                if header.len > limit {
                    self.prune(header, [keys, tags], spare);
                }
            }
        }
    }

    /// A key that at least `k` of the elements reach: the kth highest of some groups' maxima.
    unsafe fn estimate_floor(&self, source: *const u8, count: usize, spare: *mut u8) -> i64 {
        let groups = (self.k + self.k / 2).next_multiple_of(16);
        let count = count.min(PREVIEW.max(4 * groups));
        if count < groups {
            return !self.keying.highest();
        }
        // SAFETY: the groups are fewer than an array holds.
        unsafe {
            self.keying.run(Maxima { source, count, groups, maxima: spare });
            self.kth_highest(spare, groups)
        }
    }

    /// Of the keys in the first half of `spare`.
    unsafe fn kth_highest(&self, spare: *mut u8, count: usize) -> i64 {
        let (other_half, mut found) = ((spare.wrapping_add(self.array), count), [0]);
        // SAFETY: each half is an array.
        unsafe { self.keying.select((spare, count), other_half, &[count - self.k], &mut found) };
        found[0]
    }

    /// Keeps the `k` highest candidates.
    unsafe fn prune(&self, header: &mut Header, arrays: [*mut u8; 2], spare: *mut u8) {
        let (len, k) = (header.len, self.k);
        if len <= k {
            return;
        }
        // SAFETY: the arrays hold `len` candidates.
        unsafe {
            spare.copy_from_nonoverlapping(arrays[0], len * self.keying.size());
            let kth = self.kth_highest(spare, len);
            match self.keying.size() {
                4 => retain::<i32>(arrays, len, k, kth),
                _ => retain::<i64>(arrays, len, k, kth),
            }
            *header = Header { len: k, floor: (kth < self.keying.highest()).then(|| kth + 1) };
        }
    }

    /// Takes in the state of a later piece of the same lane.
    ///
    /// # Safety
    /// Both states were started, and they differ.
    pub unsafe fn absorb(&self, state: *mut u8, later: *mut u8, spare: *mut u8) {
        let (ours, theirs, size) = (self.arrays(state), self.arrays(later), self.keying.size());
        // SAFETY: two pruned states hold no more than the limit.
        unsafe {
            let (header, other) = (&mut *state.cast::<Header>(), &mut *later.cast::<Header>());
            self.prune(header, ours, spare);
            self.prune(other, theirs, spare);
            for (target, source) in ours.into_iter().zip(theirs) {
                target.add(header.len * size).copy_from_nonoverlapping(source, other.len * size);
            }
            header.len += other.len;
        }
    }

    /// Writes the leaders' keys and tags, highest first.
    ///
    /// # Safety
    /// The state has seen `k` elements or more. Both targets are arrays of `k`.
    pub unsafe fn finish(&self, state: *mut u8, target: [*mut u8; 2], spare: *mut u8) {
        let (source, k) = (self.arrays(state), self.k);
        // SAFETY: the caller's promise.
        unsafe {
            let header = &mut *state.cast::<Header>();
            if header.len > FEW {
                self.prune(header, source, spare);
            }
            match self.keying.size() {
                _ if header.len <= FEW => {
                    self.keying.run(OrderFew { source, len: header.len, k, target });
                }
                4 => order::<i32>(source, k, target, spare),
                _ => order::<i64>(source, k, target, spare),
            }
        }
    }
}

/// Keeps the candidates above `kth`, and the first of those equal to it, to make up `k`.
unsafe fn retain<K: Key>(arrays: [*mut u8; 2], len: usize, k: usize, kth: i64) {
    // SAFETY: the arrays hold `len` candidates.
    let [keys, tags] =
        arrays.map(|array| unsafe { std::slice::from_raw_parts_mut(array.cast::<K>(), len) });
    let kth = K::wrap(kth);
    let (mut ties, mut kept) = (k - keys.iter().filter(|&&key| key > kth).count(), 0);
    for candidate in 0..len {
        let key = keys[candidate];
        (keys[kept], tags[kept]) = (key, tags[candidate]);
        let tie = (key == kth) & (ties > 0);
        ties -= usize::from(tie);
        kept += usize::from(tie | (key > kth));
    }
}

/// Sorts `k` candidates by falling key, then by rising tag.
unsafe fn order<K: Key>(source: [*mut u8; 2], k: usize, target: [*mut u8; 2], spare: *mut u8) {
    let ([keys, tags], pairs) = (source.map(<*mut u8>::cast::<K>), spare.cast::<[K; 2]>());
    let word = |key: K| i128::from(key.into());
    // SAFETY: the spare holds two arrays.
    unsafe {
        (0..k).for_each(|i| pairs.add(i).write([*tags.add(i), !*keys.add(i)]));
        let pairs = std::slice::from_raw_parts_mut(pairs, k);
        pairs.sort_unstable_by_key(|&[tag, key]| word(key) << (K::SIGN_BIT + 1) | word(tag));
        for (i, &[tag, key]) in pairs.iter().enumerate() {
            target[0].cast::<K>().add(i).write(!key);
            target[1].cast::<K>().add(i).write(tag);
        }
    }
}
