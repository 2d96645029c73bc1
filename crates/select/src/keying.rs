//! From elements to keys, and back.

use crate::key::{Job, Key, Mask, each_vector};
use axiswise_dtype::{DType, Kind};
use axiswise_simd::{Isa, prelude::*, store, store_first};

/// An order on elements of one dtype. By default it ascends, with −0 below +0 and NaN highest.
///
/// Its loops read elements at any alignment. Arrays of keys are aligned to a key, and have room for
/// one more vector after their last key.
#[derive(Clone, Copy)]
pub struct Keying {
    pub(crate) isa: Isa,
    dtype: DType,
    /// The key of −0.
    negative_zero: i64,
    /// All ones, if the order descends.
    reversal: i64,
    /// All ones, if NaN is lowest.
    nan_reversal: i64,
}

impl Keying {
    /// The order of a real dtype or `bool`.
    ///
    /// # Safety
    /// The CPU has `isa`.
    #[inline]
    pub unsafe fn new(isa: Isa, dtype: DType) -> Keying {
        let dtype = match dtype {
            _ if dtype.size() >= 4 => dtype,
            _ if dtype.is_float() => DType::F32,
            _ => DType::I32,
        };
        Keying { isa, dtype, negative_zero: -1, reversal: 0, nan_reversal: 0 }
    }

    /// Takes 64-bit keys, whatever the elements.
    pub fn widened(self) -> Keying {
        let dtype = if self.size() == 8 { self.dtype } else { self.dtype.promote(DType::I64) };
        Keying { dtype, ..self }
    }

    /// Reverses the order of numbers, and leaves NaN highest.
    pub fn descending(self) -> Keying {
        Keying { reversal: -1, ..self }
    }

    /// Makes NaN lowest.
    pub fn nan_lowest(self) -> Keying {
        Keying { nan_reversal: -1, ..self }
    }

    /// Gives both zeros one key.
    pub fn zeros_tied(self) -> Keying {
        Keying { negative_zero: 0, ..self }
    }

    /// The dtype that the loops read and write. It holds the original one's values exactly.
    #[inline]
    pub fn dtype(&self) -> DType {
        self.dtype
    }

    /// The bytes of a key, and of an element.
    #[inline]
    pub fn size(&self) -> usize {
        self.dtype.size()
    }

    /// The highest key. In floats it is NaN's; its complement is the lowest.
    #[inline]
    pub fn highest(&self) -> i64 {
        if self.size() == 4 { i32::MAX.into() } else { i64::MAX }
    }

    /// Reads one key.
    ///
    /// # Safety
    /// The key is initialised.
    #[inline]
    pub unsafe fn get(&self, keys: *const u8, index: usize) -> i64 {
        // SAFETY: the caller's promise.
        unsafe {
            match self.size() {
                4 => (*keys.cast::<i32>().add(index)).into(),
                _ => *keys.cast::<i64>().add(index),
            }
        }
    }

    /// Writes one key.
    ///
    /// # Safety
    /// The key is writable.
    #[inline]
    pub unsafe fn set(&self, keys: *mut u8, index: usize, key: i64) {
        // SAFETY: the caller's promise.
        unsafe {
            match self.size() {
                4 => keys.cast::<i32>().add(index).write(key as i32),
                _ => keys.cast::<i64>().add(index).write(key),
            }
        }
    }

    /// Makes the keys of `count` elements, and counts the NaNs.
    ///
    /// # Safety
    /// `source` is readable and `keys` writable. They start together or share no byte.
    pub unsafe fn encode(&self, source: *const u8, keys: *mut u8, count: usize) -> usize {
        // SAFETY: the caller's promise.
        unsafe { self.run(Encode { source, keys, count, nans: 0 }).nans }
    }

    /// Makes the elements of `count` keys.
    ///
    /// # Safety
    /// As for [`encode`](Self::encode).
    pub unsafe fn decode(&self, keys: *const u8, target: *mut u8, count: usize) {
        // SAFETY: the caller's promise.
        unsafe { self.run(Decode { keys, target, count }) };
    }

    #[inline(always)]
    pub(crate) fn coder<S: Simd, K: Key>(&self, simd: S) -> Coder<S, K> {
        let (lowest, highest) = (K::LOWEST.into(), K::HIGHEST.into());
        let infinity = match size_of::<K>() {
            4 => f32::INFINITY.to_bits().into(),
            _ => f64::INFINITY.to_bits() as i64,
        };
        let [magnitude, negative_below, infinity, bias] = match self.dtype.kind() {
            Kind::Float => [highest, 0, infinity, 0],
            Kind::Unsigned => [-1, lowest, highest, lowest],
            _ => [-1, lowest, highest, 0],
        };
        Coder {
            magnitude: K::splat(simd, magnitude),
            negative_below: K::splat(simd, negative_below),
            negative_zero: K::splat(simd, self.negative_zero),
            infinity: K::splat(simd, infinity),
            flip: K::splat(simd, bias ^ self.reversal),
            nan: K::splat(simd, highest ^ self.nan_reversal),
        }
    }
}

/// A [`Keying`] in registers. For integers, the constants make each step but the flip do nothing.
pub(crate) struct Coder<S: Simd, K: Key> {
    pub magnitude: K::Vector<S>,
    negative_below: K::Vector<S>,
    negative_zero: K::Vector<S>,
    infinity: K::Vector<S>,
    flip: K::Vector<S>,
    pub nan: K::Vector<S>,
}

impl<S: Simd, K: Key> Coder<S, K> {
    #[inline(always)]
    pub fn is_nan(&self, elements: K::Vector<S>) -> Mask<S, K> {
        (elements & self.magnitude).simd_gt(self.infinity)
    }

    #[inline(always)]
    pub fn keys(&self, elements: K::Vector<S>) -> K::Vector<S> {
        let magnitude = elements & self.magnitude;
        let negative = elements.simd_lt(self.negative_below);
        let ascending = negative.select(self.negative_zero - magnitude, magnitude);
        self.is_nan(elements).select(self.nan, ascending ^ self.flip)
    }

    #[inline(always)]
    pub fn elements(&self, keys: K::Vector<S>) -> K::Vector<S> {
        let ascending = keys ^ self.flip;
        let negative = ascending.simd_lt(self.negative_below);
        negative.select((self.negative_zero - ascending) | K::LOWEST, ascending)
    }
}

struct Encode {
    source: *const u8,
    keys: *mut u8,
    count: usize,
    nans: usize,
}

impl Job for Encode {
    #[inline(always)]
    unsafe fn run<S: Simd, K: Key>(&mut self, simd: S, keying: &Keying) {
        let (coder, keys, mut nans) = (keying.coder::<S, K>(simd), self.keys.cast::<K>(), 0);
        // SAFETY: the promise made to `encode`.
        unsafe {
            each_vector!(simd, self.source.cast(), self.count, |at, elements, _live| {
                nans += coder.is_nan(elements).to_bitmask().count_ones() as usize;
                store(keys.add(at).cast(), coder.keys(elements));
            });
        }
        self.nans = nans;
    }
}

struct Decode {
    keys: *const u8,
    target: *mut u8,
    count: usize,
}

impl Job for Decode {
    #[inline(always)]
    unsafe fn run<S: Simd, K: Key>(&mut self, simd: S, keying: &Keying) {
        let (coder, target, count) =
            (keying.coder::<S, K>(simd), self.target.cast::<K>(), self.count);
        // SAFETY: the promise made to `decode`.
        unsafe {
            each_vector!(simd, self.keys.cast(), count, |at, keys, _live| {
                store_first(target.add(at).cast(), coder.elements(keys), K::LANES.min(count - at));
            });
        }
    }
}
