//! What folds need of the two vector types.

use axiswise_math::Real;
use axiswise_simd::{prelude::*, *};

/// A dtype that chains compute in.
pub trait Element {
    type Vector<S: Simd>: Float<S>;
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
    /// The square, which is not zero unless the value is.
    fn telling_square(self) -> Self;
    /// Adds the lanes to `totals`, with an error that is negligible beside their own.
    fn carry(self, totals: Totals<S>) -> Totals<S>;
}

macro_rules! floats {
    ($($float:ty: $vector:ident, $keys:ident, $int:ty, |$x:ident, $totals:pat_param| $carry:block)*) => {$(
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
            fn telling_square(self) -> Self {
                Self::from_bits((self * self).to_bits().max(self.to_bits().min(1)))
            }

            #[inline(always)]
            fn carry(self, $totals: Totals<S>) -> Totals<S> {
                let $x = self;
                $carry
            }
        }
    )*};
}

floats! {
    f32: f32x16, i32x16, i32, |x, [low, high]| {
        let halves = x.split();
        [low + halves.0.extend(), high + halves.1.extend()]
    }
    f64: f64x8, i64x8, i64, |x, [total, error]| {
        let sum = total + x;
        let taken = sum - total;
        [sum, error + ((total - (sum - taken)) + (x - taken))]
    }
}

/// The sums, or the greater keys, of the neighbouring lanes of `a` and then of `b`.
#[inline(always)]
fn halve<S: Simd, V: Float<S>, const ADDS: bool>(a: V, b: V) -> V {
    let (even, odd) = (a.unzip_low(b), a.unzip_high(b));
    if ADDS { even + odd } else { even.greater_key(odd) }
}

/// Joins the lanes of each of `count` vectors, into one lane each.
///
/// # Safety
/// `vectors` is readable for `count`, which is at most the lanes, rounded up to four.
#[inline(always)]
pub unsafe fn across<S: Simd, V: Float<S>, const ADDS: bool>(vectors: *const V, count: usize) -> V {
    macro_rules! four {
        ($first:literal) => {{
            // SAFETY: the caller's promise.
            let [a, b, c, d] = unsafe { *vectors.add($first).cast::<[V; 4]>() };
            halve::<S, V, ADDS>(halve::<S, V, ADDS>(a, b), halve::<S, V, ADDS>(c, d))
        }};
    }
    let first = four!(0);
    let low = halve::<S, V, ADDS>(first, if count > 4 { four!(4) } else { first });
    if !V::SINGLE {
        return low;
    }
    let mut high = low;
    if count > 8 {
        let third = four!(8);
        high = halve::<S, V, ADDS>(third, if count > 12 { four!(12) } else { third });
    }
    halve::<S, V, ADDS>(low, high)
}

/// Joins the lanes of one vector, into every lane.
#[inline(always)]
pub fn across_one<S: Simd, V: Float<S>, const ADDS: bool>(mut x: V) -> V {
    for _ in 0..V::LEN.ilog2() {
        x = halve::<S, V, ADDS>(x, x);
    }
    x
}
