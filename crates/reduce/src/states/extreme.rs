//! The greatest key, where a key orders an element's bits as the reduction needs.
//!
//! That covers `max` and `min` of every real dtype, and `any` and `all`, with no conversion.

use super::word::{Integers, lowest};
use crate::loops::{Absorb, Live, Parts, Results, Run, State, pattern};
use crate::reducer::{Form, Settings};
use axiswise_simd::*;
use std::marker::PhantomData;

/// With `FLOAT`, keys follow the order of floats, and the offset wraps the NaNs of one sign round
/// to join the others. Without it, a key is the kept bits, flipped.
pub struct Extreme<L, const FLOAT: bool>(PhantomData<L>);

impl<L: Integers, const FLOAT: bool> Extreme<L, FLOAT> {
    /// The greater of `best` and the key of `x`.
    #[inline(always)]
    pub fn raise<S: Simd>(
        best: L::Ints<S>,
        x: L::Of<S>,
        live: Live<L::Mask<S>>,
        settings: &Settings,
    ) -> L::Ints<S> {
        let (simd, x) = (best.token(), L::ints(x));
        let keep: L::Ints<S> = pattern(simd, settings.keep);
        let flip: L::Ints<S> = pattern(simd, settings.flip);
        let offset: L::Ints<S> = pattern(simd, settings.offset);
        // Inverting a negative float's magnitude gives two's complement, with −0 below +0.
        let key = match FLOAT {
            true => (x ^ L::by_sign(x, [flip ^ keep, flip])) + offset,
            false => (x & keep) ^ flip,
        };
        live.pick(best.max(key), best)
    }
}

impl<L: Integers, const FLOAT: bool> State for Extreme<L, FLOAT> {
    type Of<S: Simd> = L::Ints<S>;
    type Lanes = L;

    #[inline(always)]
    fn identity<S: Simd>(simd: S) -> L::Ints<S> {
        lowest(simd)
    }

    #[inline(always)]
    fn merge<S: Simd>(a: L::Ints<S>, b: L::Ints<S>) -> L::Ints<S> {
        a.max(b)
    }

    #[inline(always)]
    fn finish<S: Simd>(key: L::Ints<S>, results: Results<'_, S>) {
        let Results { simd, settings, .. } = results;
        let flip: L::Ints<S> = pattern(simd, settings.flip);
        if FLOAT {
            let ordered = (key - pattern::<S, L::Ints<S>>(simd, settings.offset)) ^ flip;
            let flips = [pattern(simd, settings.keep), pattern(simd, 0)];
            results.write(ordered ^ L::by_sign(ordered, flips));
        } else if settings.form == Form::Truth {
            results.write_truths(key.simd_ne(flip));
        } else {
            results.write(key ^ flip);
        }
    }
}

impl<L: Integers, const FLOAT: bool> Absorb for Extreme<L, FLOAT> {
    type Lanes = L;
    type State = Self;
    const BLOCK: usize = 128;

    #[inline(always)]
    fn absorb<S: Simd>(
        [best, _]: Parts<Self, S>,
        run: impl Run<S, L>,
        settings: &Settings,
    ) -> Parts<Self, S> {
        let best = run.fold::<4, _>(
            best,
            #[inline(always)]
            |best, x, live| Self::raise(best, x, live, settings),
            Self::merge,
        );
        [best; 2]
    }
}
