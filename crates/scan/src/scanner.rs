//! A few steps of any scan, in either direction.

use crate::careful::{self, combined_prefixes, merged_prefixes};
use crate::format::Format;
use crate::running::{Running, Values};
use crate::shuffle::{last, shifted, uniform};
use axiswise_lane::{Ahead, Settings, Tile};
use axiswise_simd::{Simd, VECTOR_BYTES, prefetch};
use std::marker::PhantomData;

/// The vectors that share the checks of their arithmetic and the branches of the options.
pub const GROUP: usize = axiswise_lane::ROW_UNIT;

/// What a loop is compiled to do: write without any option, write, or only move the carry on.
pub type Mode = u8;
pub const PLAIN: Mode = 0;
pub const WRITE: Mode = 1;
pub const MEASURE: Mode = 2;
/// As [`PLAIN`], for whole lanes of up to a [`GROUP`] of steps. So few `f32`s need no check.
pub const PLAIN_SHORT: Mode = 3;

/// A carry, and the ways to move it on.
///
/// Each vector that it takes is either one step of several lanes, or several steps `ALONG` one
/// lane, whose carry is then in every place.
pub struct Scanner<'a, S: Simd, F, R: Running, const ALONG: bool> {
    simd: S,
    pub carry: R::Carry<S>,
    neutral: Values<R, S>,
    settings: &'a Settings,
    tile: &'a Tile,
    /// Whether there is more to do than the plain scan, before the arithmetic and after it.
    options: [bool; 2],
    format: PhantomData<F>,
}

/// A vector of elements and its results, and the way to the next.
#[derive(Clone, Copy)]
pub struct Cursor {
    pub source: *const u8,
    pub target: *mut u8,
    pub strides: [isize; 2],
}

impl Cursor {
    /// The cursor `count` times `strides` further on.
    #[inline(always)]
    pub fn moved(self, strides: [isize; 2], count: usize) -> Cursor {
        let distance = |side: usize| strides[side].wrapping_mul(count as isize);
        let source = self.source.wrapping_offset(distance(0));
        Cursor { source, target: self.target.wrapping_offset(distance(1)), ..self }
    }
}

impl<'a, S: Simd, F: Format, R: Running<Lanes = F::Lanes>, const ALONG: bool>
    Scanner<'a, S, F, R, ALONG>
{
    /// The bytes of an element in each vector.
    const WIDTH: usize = VECTOR_BYTES / F::LEN;

    #[inline(always)]
    pub fn new(simd: S, tile: &'a Tile, settings: &'a Settings) -> Self {
        // A shift that is known to fill with zeros becomes an expansion, which on Zen waits for
        // its destination and so chains the vectors together.
        let neutral = if ALONG { std::hint::black_box(R::neutral(simd)) } else { R::neutral(simd) };
        let options = [settings.skips_nan, settings.exclusive | settings.rounds_to_odd];
        Scanner {
            simd,
            carry: R::start(simd),
            neutral,
            settings,
            tile,
            options,
            format: PhantomData,
        }
    }

    /// # Safety
    /// Unless it is `fresh`, `saved` holds a carry.
    #[inline(always)]
    pub unsafe fn resume(&mut self, saved: *const R::Carry<S>, fresh: bool) {
        // SAFETY: the caller's promise.
        self.carry = if fresh { R::start(self.simd) } else { unsafe { saved.read() } };
    }

    /// Whether the tile has none of the options.
    #[inline(always)]
    pub fn is_plain(&self) -> bool {
        self.options == [false; 2]
    }

    /// Scans `N` vectors, or `count` lanes of each, and moves the cursor past them. `ahead` finds
    /// their part of what the tile prefetches.
    ///
    /// # Safety
    /// The vectors lie within the tile, which suits the `MODE`. Only columns are measured.
    #[inline(always)]
    pub unsafe fn scan<const N: usize, const MODE: Mode>(
        &mut self,
        cursor: &mut Cursor,
        count: Option<usize>,
        ahead: impl FnOnce(Ahead) -> Ahead,
    ) {
        let Scanner { simd, mut carry, neutral, settings, .. } = *self;
        let (at, mut vectors) = (*cursor, [neutral; N]);
        *cursor = at.moved(at.strides, N);
        for (index, vector) in vectors.iter_mut().enumerate() {
            // SAFETY: the caller's promise.
            *vector = unsafe { F::load(simd, at.moved(at.strides, index).source, count) };
        }
        if let Some(Ahead { first, strides }) = self.tile.ahead.map(ahead) {
            for vector in 0..N as isize {
                prefetch(first.wrapping_offset(vector * strides[usize::from(ALONG)]));
            }
        }
        let has_options = const { MODE == WRITE || MODE == MEASURE };
        if has_options && self.options[0] {
            for vector in &mut vectors {
                *vector = F::replace_nans(*vector, neutral);
            }
        }
        let mut results = self.take::<N, MODE>(vectors, count);
        if const { MODE == MEASURE } {
            return;
        } else if has_options && self.options[1] {
            if settings.exclusive {
                let mut before = R::result(carry, *R::running(&mut carry), settings);
                for result in &mut results {
                    let moved = shifted(simd, before, *result, Self::WIDTH);
                    (before, *result) = (*result, if ALONG { moved } else { before });
                }
            }
            if F::NARROWS && settings.rounds_to_odd {
                for (index, &results) in results.iter().enumerate() {
                    // SAFETY: the caller's promise.
                    unsafe { F::store_odd(at.moved(at.strides, index).target, results, count) };
                }
                return;
            }
        }
        for (index, &results) in results.iter().enumerate() {
            // SAFETY: the caller's promise.
            unsafe { F::store(at.moved(at.strides, index).target, results, count) };
        }
    }

    /// Gives the inclusive results of `x`, unless it only measures.
    #[inline(always)]
    fn take<const N: usize, const MODE: Mode>(
        &mut self,
        x: [Values<R, S>; N],
        count: Option<usize>,
    ) -> [Values<R, S>; N] {
        let Scanner { simd, mut carry, neutral, settings, .. } = *self;
        let (mut terms, mut running) = (x, *R::running(&mut carry));
        for term in &mut terms {
            *term = R::terms(carry, *term, settings);
        }
        if let (true, &[a, b, c, d]) = (ALONG, &terms[..])
            && R::absorbs(running, R::combine(R::combine(a, b), R::combine(c, d)))
        {
            return [R::result(carry, running, settings); N];
        }
        let (mut runs, before) = (terms, running);
        let in_pairs = const { MODE == MEASURE && N == GROUP };
        if let (true, [a, b, c, d]) = (in_pairs, &mut runs[..]) {
            // The next group then waits for one operation, not four.
            (*a, *b) = (R::combine(*a, *b), R::combine(*c, *d));
            running = R::combine(running, R::combine(*a, *b));
            (*c, *d) = (running, running);
        } else {
            for run in &mut runs {
                let term = if ALONG {
                    combined_prefixes::<S, R>(simd, *run, neutral, Self::WIDTH)
                } else {
                    *run
                };
                *run = R::combine(running, term);
                running = match ALONG {
                    true => uniform(simd, R::combine(running, last(simd, term, Self::WIDTH))),
                    false => *run,
                };
            }
        }
        let doubted = if F::SINGLE && !ALONG { &runs[N - 1..] } else { &runs[..] };
        if const { MODE == PLAIN_SHORT && F::SINGLE }
            || R::is_sound(before, &terms, doubted, count, ALONG || in_pairs && !F::SINGLE)
        {
            for run in &mut runs {
                *run = R::result(carry, *run, settings);
            }
            *R::running(&mut carry) = running;
        } else {
            std::hint::cold_path();
            // Lending the values themselves would keep them in memory on the common path too.
            let mut spilled = (carry, x);
            Self::take_carefully(simd, &mut spilled.0, &mut spilled.1);
            (carry, runs) = spilled;
        }
        self.carry = if N == GROUP { R::settle(carry) } else { carry };
        runs
    }

    #[inline(never)]
    fn take_carefully(simd: S, carry: &mut R::Carry<S>, vectors: &mut [Values<R, S>]) {
        simd.vectorize(
            #[inline(always)]
            || careful::take::<S, R, ALONG>(simd, carry, vectors, Self::WIDTH),
        )
    }

    /// Takes the carries of several stretches of its lane.
    #[inline(always)]
    pub fn take_carries(&mut self, each: R::Carry<S>) {
        // Only carries that have just been merged may be joined.
        let each = R::merge(R::start(self.simd), each);
        let total = merged_prefixes::<S, R>(self.simd, each, Self::WIDTH);
        self.carry = R::merge(self.carry, last(self.simd, total, Self::WIDTH));
    }
}
