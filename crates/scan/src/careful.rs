//! The way round plain arithmetic, for the few vectors that it may have got wrong.

use crate::running::{Running, Values};
use crate::shuffle::{last, prefixes};
use axiswise_lane::Settings;
use axiswise_simd::Simd;

/// Moves `carry` over `vectors`, and replaces them with their results. An element takes `width`
/// bytes of a vector. If they run `ALONG` one lane, the carry is in every place.
#[inline(always)]
pub fn take<S: Simd, R: Running, const ALONG: bool>(
    simd: S,
    carry: &mut R::Carry<S>,
    vectors: &mut [Values<R, S>],
    width: usize,
) {
    let (mut moving, settings) = (*carry, &Settings::default());
    for vector in vectors {
        if let Some(each) = R::outliers(*vector) {
            std::hint::cold_path();
            let each = if ALONG { merged_prefixes::<S, R>(simd, each, width) } else { each };
            let mut carries = R::merge(moving, each);
            *vector = R::result(carries, *R::running(&mut carries), settings);
            moving = if ALONG { last(simd, carries, width) } else { carries };
            continue;
        }
        let mut terms = R::terms(moving, *vector, settings);
        if ALONG {
            terms = combined_prefixes::<S, R>(simd, terms, R::neutral(simd), width);
        }
        let before = *R::running(&mut moving);
        *vector = R::result(moving, R::combine(before, terms), settings);
        *R::running(&mut moving) =
            R::combine(before, if ALONG { last(simd, terms, width) } else { terms });
        moving = R::recover(moving);
    }
    *carry = moving;
}

/// Combines each term with all before it.
#[inline(always)]
pub fn combined_prefixes<S: Simd, R: Running>(
    simd: S,
    terms: Values<R, S>,
    neutral: Values<R, S>,
    width: usize,
) -> Values<R, S> {
    prefixes(
        simd,
        terms,
        neutral,
        width,
        #[inline(always)]
        |a, b| R::combine(a, b),
    )
}

/// Joins each carry with all before it.
#[inline(always)]
pub fn merged_prefixes<S: Simd, R: Running>(
    simd: S,
    each: R::Carry<S>,
    width: usize,
) -> R::Carry<S> {
    prefixes(
        simd,
        each,
        R::start(simd),
        width,
        #[inline(always)]
        |a, b| R::join(a, b),
    )
}
