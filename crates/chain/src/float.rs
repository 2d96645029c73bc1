//! What folds need of the two vector types.

use crate::fold::QUARTER_BYTES;
use axiswise_math::Real;
use axiswise_simd::{prelude::*, *};

/// A dtype that chains compute in.
pub trait Element: Sized + 'static {
    type Vector<S: Simd>: Float<S>;
    const LANES: usize = VECTOR_BYTES / size_of::<Self>();

    #[inline(always)]
    fn zero<S: Simd>(simd: S) -> Self::Vector<S> {
        SimdBase::splat(simd, Default::default())
    }
}

/// Running sums, in two vectors: the halves of `f32` lanes, or `f64` sums and their errors.
pub type Totals<S> = [f64x8<S>; 2];

/// Extremes compare *keys*: integers, in a float's bits, that order as the values do, with every
/// NaN above the numbers.
pub trait Float<S: Simd>: Real<S> {
    /// The key that is greater than no other.
    fn least_key(simd: S) -> Self;
    /// The key for the maximum, or for the minimum if it `flips`.
    fn key(self, flips: bool) -> Self;
    fn value_of_key(self, flips: bool) -> Self;
    fn greater_key(self, other: Self) -> Self;
    fn least_normal(simd: S) -> Self;
    /// Joins its quarters, as sums if it `adds` and otherwise as keys.
    ///
    /// # Safety
    /// `slot` is writable for a quarter.
    unsafe fn store_quarter(self, adds: bool, slot: *mut u8);
    /// Adds the lanes to `totals`, with an error that is negligible beside their own.
    fn carry(self, totals: Totals<S>) -> Totals<S>;
    /// The same where all lanes have one sum. It may round them once more.
    fn carry_along(self, totals: Totals<S>) -> Totals<S>;
}

macro_rules! floats {
    ($($float:ty: $vector:ident, $keys:ident, $int:ty, |$x:ident, $totals:pat_param| $carry:block, |$along:pat_param| $carry_along:expr;)*) => {$(
        impl Element for $float {
            type Vector<S: Simd> = $vector<S>;
        }

        impl<S: Simd> Float<S> for $vector<S> {
            #[inline(always)]
            fn least_key(simd: S) -> Self {
                $keys::splat(simd, <$int>::MIN).bitcast()
            }

            // The subtraction wraps the NaNs at the bottom round to the top.
            #[inline(always)]
            fn key(self, flips: bool) -> Self {
                let bits: $keys<S> = self.bitcast();
                let ordered = bits ^ ((bits >> (<$int>::BITS - 1)) & <$int>::MAX);
                let nans: $int = (1 << <Self as Real<S>>::FRACTION_BITS) - 1;
                ((ordered ^ -<$int>::from(flips)) - nans).bitcast()
            }

            #[inline(always)]
            fn value_of_key(self, flips: bool) -> Self {
                let nans: $int = (1 << <Self as Real<S>>::FRACTION_BITS) - 1;
                let ordered = (self.bitcast::<$keys<S>>() + nans) ^ -<$int>::from(flips);
                (ordered ^ ((ordered >> (<$int>::BITS - 1)) & <$int>::MAX)).bitcast()
            }

            #[inline(always)]
            fn greater_key(self, other: Self) -> Self {
                self.bitcast::<$keys<S>>().max(other.bitcast::<$keys<S>>()).bitcast()
            }

            #[inline(always)]
            fn least_normal(simd: S) -> Self {
                Self::splat(simd, <$float>::MIN_POSITIVE)
            }

            #[inline(always)]
            unsafe fn store_quarter(self, adds: bool, slot: *mut u8) {
                // SAFETY: the caller's promise.
                unsafe {
                    if adds {
                        let (low, high) = self.split();
                        let (low, high) = (low + high).split();
                        store(slot, low + high)
                    } else {
                        let (low, high) = self.bitcast::<$keys<S>>().split();
                        let (low, high) = low.max(high).split();
                        store(slot, low.max(high))
                    }
                }
            }

            #[inline(always)]
            fn carry(self, $totals: Totals<S>) -> Totals<S> {
                let $x = self;
                $carry
            }

            #[inline(always)]
            fn carry_along(self, $along: Totals<S>) -> Totals<S> {
                let $x = self;
                $carry_along
            }
        }
    )*};
}

floats! {
    f32: f32x16, i32x16, i32, |x, [low, high]| {
        let halves = x.split();
        [low + halves.0.extend(), high + halves.1.extend()]
    }, |[total, _]| {
        // Adding −0 compiles to nothing.
        let (low, high) = x.split();
        [total + (low + high).extend(), total.constant(-0.0)]
    };
    f64: f64x8, i64x8, i64, |x, [total, error]| {
        let sum = total + x;
        let taken = sum - total;
        [sum, error + ((total - (sum - taken)) + (x - taken))]
    }, |totals| x.carry(totals);
}

/// The sums, or the greater keys, of the neighbouring lanes of `a` and then of `b`.
#[inline(always)]
fn halve<S: Simd, V: Float<S>, const ADDS: bool>(a: V, b: V) -> V {
    let (even, odd) = (a.unzip_low(b), a.unzip_high(b));
    if ADDS { even + odd } else { even.greater_key(odd) }
}

/// Joins each of `count` quarters of vectors, which follow each other, into one lane.
///
/// # Safety
/// Those are readable, and at most as many as lanes.
#[inline(always)]
pub unsafe fn across<S: Simd, V: Float<S>, const ADDS: bool>(
    simd: S,
    quarters: *const u8,
    count: usize,
) -> V {
    macro_rules! four {
        ($first:literal) => {{
            let left = count.saturating_sub($first);
            let source = quarters.wrapping_add($first * QUARTER_BYTES);
            // SAFETY: the caller's promise.
            unsafe { read::<S, V>(simd, source, (left < 4).then_some(left * V::LEN / 4)) }
        }};
    }
    let first = four!(0);
    let low = halve::<S, V, ADDS>(first, if count > 4 { four!(4) } else { first });
    if !V::SINGLE {
        return low;
    }
    halve::<S, V, ADDS>(low, if count > 8 { halve::<S, V, ADDS>(four!(8), four!(12)) } else { low })
}
