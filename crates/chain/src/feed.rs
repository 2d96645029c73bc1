//! What a link feeds its folds, and in which order.
//!
//! A few vectors are joined in the chain's dtype, into a *part*. Before a sum's part has been rounded
//! too often, it is carried into totals. That order depends on the run's extents alone.

use crate::float::{Element, Float};
use crate::link::MOST_FOLDS;
use crate::strip::{Inputs, Vectors};
use axiswise_simd::prelude::*;

pub type Parts<S, T> = [<T as Element>::Vector<S>; MOST_FOLDS];

/// What a link feeds its folds.
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// Terms to add, which are zero where the inputs are.
    Sums,
    /// The same, but the last is the square of the term after it, which is fed to no fold.
    Squares,
    /// Keys, of which the greatest counts.
    Keys,
    /// Values without a sign bit, which are keys as they are.
    Magnitudes,
}

pub trait Feed<T: Element>: Inputs<T> {
    const KIND: Kind;
    const FOLDS: usize;
    const ADDS: bool = matches!(Self::KIND, Kind::Sums | Kind::Squares);

    /// Those that it does not have are anything.
    fn terms<S: Simd>(inputs: Vectors<S, T>) -> Parts<S, T>;

    #[inline(always)]
    fn identity<S: Simd>(simd: S) -> Parts<S, T> {
        [if const { matches!(Self::KIND, Kind::Keys) } {
            Float::least_key(simd)
        } else {
            T::zero(simd)
        }; MOST_FOLDS]
    }

    #[inline(always)]
    fn join<S: Simd>(mut a: Parts<S, T>, b: Parts<S, T>) -> Parts<S, T> {
        a[0] = if const { Self::ADDS } { a[0] + b[0] } else { a[0].greater_key(b[0]) };
        if const { Self::FOLDS > 1 } {
            a[1] += b[1];
        }
        if const { Self::FOLDS > 2 } {
            a[2] += b[2];
        }
        if const { matches!(Self::KIND, Kind::Squares) } {
            let roots = a[Self::FOLDS].to_bits() | b[Self::FOLDS].to_bits();
            a[Self::FOLDS] = SimdFloat::from_bits(roots);
        }
        a
    }

    /// Makes a sum of squares zero only if each root was, so that an underflow shows.
    #[inline(always)]
    fn settle<S: Simd>(mut parts: Parts<S, T>) -> Parts<S, T> {
        if const { matches!(Self::KIND, Kind::Squares) } {
            let (squares, roots) = (parts[Self::FOLDS - 1], parts[Self::FOLDS]);
            let zero = T::zero(squares.token());
            let is_lost = squares.simd_eq(zero) & !roots.simd_eq(zero);
            parts[Self::FOLDS - 1] = is_lost.select(Float::least_normal(squares.token()), squares);
        }
        parts
    }
}

/// Repeats `$body` for each fold that `F` feeds.
macro_rules! each_fold {
    ($fold:ident => $body:expr) => {
        each_fold!($fold => $body; 0 1 2)
    };
    ($fold:ident => $body:expr; $($index:literal)*) => {{$(
        if const { $index < F::FOLDS } {
            let $fold = $index;
            $body;
        }
    )*}};
}

/// Joins the terms of the `$next` `$count` vectors to `$parts`, one by one.
macro_rules! singles {
    ($parts:ident, $count:expr, $ahead:ident, $next:expr) => {
        for _ in 0..opaque($count) {
            $ahead.fetch::<1>();
            $parts = F::join($parts, F::terms($next));
        }
    };
}

/// The same for `$count` fours. A term of a sum is rounded twice in its own, and once for each four.
macro_rules! fours {
    ($parts:ident, $count:expr, $ahead:ident, $next:expr) => {
        for _ in 0..opaque($count) {
            if const { is_compact::<S>() } {
                let mut four = F::identity($parts[0].token());
                for _ in 0..opaque(2) {
                    let mut pair = F::identity($parts[0].token());
                    singles!(pair, 2, $ahead, $next);
                    four = F::join(four, pair);
                }
                $parts = F::join($parts, four);
            } else {
                $ahead.fetch::<4>();
                let pair = F::join(F::terms($next), F::terms($next));
                $parts = F::join($parts, F::join(pair, F::join(F::terms($next), F::terms($next))));
            }
        }
    };
}

pub(crate) use {each_fold, fours, singles};
