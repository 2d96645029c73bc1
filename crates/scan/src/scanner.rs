//! One step of any scan, in either direction.

use crate::format::Format;
use crate::running::{Running, Values};
use crate::shuffle::{last, prefixes, shifted};
use axiswise_lane::Settings;
use axiswise_simd::{Simd, VECTOR_BYTES};
use std::marker::PhantomData;

/// A carry, and the ways to move it on.
pub struct Scanner<'a, S: Simd, F, R: Running> {
    simd: S,
    pub carry: R::Carry<S>,
    settings: &'a Settings,
    format: PhantomData<F>,
}

impl<'a, S: Simd, F: Format, R: Running<Lanes = F::Lanes>> Scanner<'a, S, F, R> {
    /// The bytes of an element in each vector.
    const WIDTH: usize = VECTOR_BYTES / F::LEN;

    /// # Safety
    /// Unless it is `fresh`, `saved` holds a carry.
    #[inline(always)]
    pub unsafe fn resume(
        simd: S,
        saved: *const R::Carry<S>,
        fresh: bool,
        of: &'a Settings,
    ) -> Self {
        // SAFETY: the caller's promise.
        let carry = if fresh { R::start(simd) } else { unsafe { saved.read() } };
        Scanner { simd, carry, settings: of, format: PhantomData }
    }

    /// # Safety
    /// As for [`Format::load`].
    #[inline(always)]
    pub unsafe fn load(&self, source: *const u8, count: Option<usize>) -> Values<R, S> {
        // SAFETY: the caller's promise.
        let x = unsafe { F::load(self.simd, source, count) };
        if self.settings.skips_nan { F::replace_nans(x, R::neutral(self.simd)) } else { x }
    }

    #[inline(always)]
    pub fn result(&self) -> Values<R, S> {
        R::result(self.carry, None, self.settings)
    }

    /// Takes one element of each of several lanes.
    #[inline(always)]
    pub fn take_across(&mut self, x: Values<R, S>) {
        self.carry = match if F::SINGLE { None } else { R::outliers(x) } {
            None => R::advance(self.carry, R::terms(self.carry, x, self.settings)),
            Some(each) => {
                std::hint::cold_path();
                R::merge(self.carry, each)
            }
        };
    }

    /// Takes several elements of one lane, whose carry is in every place, and gives their results.
    #[inline(always)]
    pub fn take_along(&mut self, x: Values<R, S>, neutral: Values<R, S>) -> Values<R, S> {
        let Scanner { simd, carry, settings, .. } = *self;
        let terms = prefixes(
            simd,
            R::terms(carry, x, settings),
            neutral,
            Self::WIDTH,
            #[inline(always)]
            |a, b| R::combine(a, b),
        );
        let (total, mut results) =
            (last(simd, terms, Self::WIDTH), R::result(carry, Some(terms), settings));
        if let Some(advanced) = R::shortcut(carry, terms, total) {
            self.carry = advanced;
        } else if let Some(each) = R::outliers(x) {
            std::hint::cold_path();
            results = R::result(self.take_carries(each), None, settings);
        } else {
            self.carry = R::advance(carry, total);
        }
        match settings.exclusive {
            true => shifted(simd, R::result(carry, None, settings), results, Self::WIDTH),
            false => results,
        }
    }

    /// As [`take_along`](Self::take_along), from carries to carries.
    #[inline(always)]
    pub fn take_carries(&mut self, each: R::Carry<S>) -> R::Carry<S> {
        let merged = prefixes(
            self.simd,
            each,
            R::start(self.simd),
            Self::WIDTH,
            #[inline(always)]
            |a, b| R::merge(a, b),
        );
        let carries = R::merge(self.carry, merged);
        self.carry = last(self.simd, carries, Self::WIDTH);
        carries
    }
}
