//! How a segment's elements combine.

use crate::key::Key;
use std::marker::PhantomData;

/// An accumulator of one or two words. With one, the second word means nothing.
pub trait Rule {
    type Input: Copy;
    type Word: Copy + Default;
    const WORDS: usize = 1;

    /// The accumulator of one element.
    fn lift(x: Self::Input) -> [Self::Word; 2];

    fn merge(a: [Self::Word; 2], b: [Self::Word; 2]) -> [Self::Word; 2];

    /// The result, where it is not the first word. Only sums have a `divisor` other than 1.
    const FINISH: Option<Finish<Self::Word>> = None;
}

pub type Finish<Word> = fn(accumulator: [Word; 2], divisor: f64) -> f64;

/// `f32` elements add in `f64`.
pub struct Widened;

impl Rule for Widened {
    type Input = f32;
    type Word = f64;
    const FINISH: Option<Finish<f64>> = Some(|[sum, _], divisor| sum / divisor);

    #[inline(always)]
    fn lift(x: f32) -> [f64; 2] {
        [x.into(), 0.0]
    }

    #[inline(always)]
    fn merge(a: [f64; 2], b: [f64; 2]) -> [f64; 2] {
        [a[0] + b[0], 0.0]
    }
}

/// `f64` elements add with their rounding errors kept. If `SHRUNK`, no sum can overflow.
pub struct Compensated<const SHRUNK: bool>;

impl<const SHRUNK: bool> Compensated<SHRUNK> {
    const UNIT: f64 = if SHRUNK { (1u128 << 65) as f64 } else { 1.0 };
}

impl<const SHRUNK: bool> Rule for Compensated<SHRUNK> {
    type Input = f64;
    type Word = f64;
    const WORDS: usize = 2;
    const FINISH: Option<Finish<f64>> = Some(|[sum, error], divisor| {
        (if sum.is_finite() { sum + error } else { sum }) / divisor * Self::UNIT
    });

    #[inline(always)]
    fn lift(x: f64) -> [f64; 2] {
        // Adding −0 is no instruction.
        [x / Self::UNIT, -0.0]
    }

    #[inline(always)]
    fn merge(a: [f64; 2], b: [f64; 2]) -> [f64; 2] {
        let sum = a[0] + b[0];
        let from_b = sum - a[0];
        [sum, (a[1] + b[1]) + ((a[0] - (sum - from_b)) + (b[0] - from_b))]
    }
}

/// Integers add in 64 bits, and wrap.
pub struct Wrapping<T>(PhantomData<T>);

impl<T: Copy + Into<i64>> Rule for Wrapping<T> {
    type Input = T;
    type Word = i64;

    #[inline(always)]
    fn lift(x: T) -> [i64; 2] {
        [x.into(), 0]
    }

    #[inline(always)]
    fn merge(a: [i64; 2], b: [i64; 2]) -> [i64; 2] {
        [a[0].wrapping_add(b[0]), 0]
    }
}

/// Integers add in 128 bits, low word first.
pub struct Exact<T>(PhantomData<T>);

impl<T: Copy + Into<i128>> Rule for Exact<T> {
    type Input = T;
    type Word = u64;
    const WORDS: usize = 2;
    /// Converting 128 bits is a call. For up to 2⁴¹ elements, these two parts convert exactly.
    const FINISH: Option<Finish<u64>> = Some(|[low, high], divisor| {
        let (upper, lower) = ((high << 12 | low >> 52) as i64, (low << 12 >> 12) as i64);
        (upper as f64 * (1u64 << 52) as f64 + lower as f64) / divisor
    });

    #[inline(always)]
    fn lift(x: T) -> [u64; 2] {
        [x.into() as u64, (x.into() >> 64) as u64]
    }

    #[inline(always)]
    fn merge(a: [u64; 2], b: [u64; 2]) -> [u64; 2] {
        let low = a[0].wrapping_add(b[0]);
        [low, a[1].wrapping_add(b[1]).wrapping_add(u64::from(low < b[0]))]
    }
}

/// The highest key.
pub struct Highest<K>(PhantomData<K>);

impl<K: Key> Rule for Highest<K> {
    type Input = K;
    type Word = K;

    #[inline(always)]
    fn lift(x: K) -> [K; 2] {
        [x; 2]
    }

    #[inline(always)]
    fn merge(a: [K; 2], b: [K; 2]) -> [K; 2] {
        [Ord::max(a[0], b[0]); 2]
    }
}
