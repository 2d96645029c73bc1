//! The loops that all scans share.

use crate::format::Format;
use crate::running::{Running, Values};
use crate::shuffle::{last, prefixes, shifted};
use axiswise_lane::{Kernels, Merge, Pass, Settings, Tile};
use axiswise_simd::{Dispatch, Fallback, Kernel, Simd, VECTOR_BYTES, is_baseline};
use std::marker::PhantomData;

/// The rows that a carry walks down before it returns to memory. Wide rows are each a stream to
/// prefetch, and may share cache sets.
const WIDE_ROWS: usize = 4;
const NARROW_ROWS: usize = 32;
const NARROW_BYTES: usize = 256;

pub const fn kernels<F: Format, R: Running<Lanes = F::Lanes>>() -> Kernels {
    Kernels {
        along: Dispatch::of::<Along<F, R>>(),
        down: Dispatch::of::<Down<F, R>>(),
        merge: Dispatch::of::<Merger<R>>(),
        width: F::LEN,
        state_bytes: size_of::<R::Carry<Fallback>>(),
        is_scan: true,
        picos: R::PICOS / F::LEN,
    }
}

/// A carry, and the ways to move it on.
struct Scanner<'a, S: Simd, F, R: Running> {
    simd: S,
    carry: R::Carry<S>,
    settings: &'a Settings,
    format: PhantomData<F>,
}

impl<'a, S: Simd, F: Format, R: Running<Lanes = F::Lanes>> Scanner<'a, S, F, R> {
    /// The bytes of an element in each vector.
    const WIDTH: usize = VECTOR_BYTES / F::LEN;

    /// # Safety
    /// Unless it is `fresh`, `saved` holds a carry.
    #[inline(always)]
    unsafe fn resume(simd: S, saved: *const R::Carry<S>, fresh: bool, of: &'a Settings) -> Self {
        // SAFETY: the caller's promise.
        let carry = if fresh { R::start(simd) } else { unsafe { saved.read() } };
        Scanner { simd, carry, settings: of, format: PhantomData }
    }

    /// # Safety
    /// As for [`Format::load`].
    #[inline(always)]
    unsafe fn load(&self, source: *const u8, count: Option<usize>) -> Values<R, S> {
        // SAFETY: the caller's promise.
        let x = unsafe { F::load(self.simd, source, count) };
        if self.settings.skips_nan { F::replace_nans(x, R::neutral(self.simd)) } else { x }
    }

    #[inline(always)]
    fn result(&self) -> Values<R, S> {
        R::result(self.carry, None, self.settings)
    }

    /// Takes one element of each of several lanes.
    #[inline(always)]
    fn take_across(&mut self, x: Values<R, S>) {
        self.carry = match R::outliers(x) {
            None => R::advance(self.carry, R::terms(self.carry, x, self.settings)),
            Some(each) => {
                std::hint::cold_path();
                R::merge(self.carry, each)
            }
        };
    }

    /// Takes several elements of one lane, whose carry is in every place, and gives their results.
    #[inline(always)]
    fn take_along(&mut self, x: Values<R, S>) -> Values<R, S> {
        let Scanner { simd, carry, settings, .. } = *self;
        let results = match R::outliers(x) {
            None => {
                let terms = R::terms(carry, x, settings);
                let terms = prefixes(
                    simd,
                    terms,
                    R::neutral(simd),
                    Self::WIDTH,
                    #[inline(always)]
                    |a, b| R::combine(a, b),
                );
                self.carry = R::advance(carry, last(simd, terms, Self::WIDTH));
                R::result(carry, Some(terms), settings)
            }
            Some(each) => {
                std::hint::cold_path();
                R::result(self.take_carries(each), None, settings)
            }
        };
        match settings.exclusive {
            true => shifted(simd, R::result(carry, None, settings), results, Self::WIDTH),
            false => results,
        }
    }

    /// As [`take_along`](Self::take_along), from carries to carries.
    #[inline(always)]
    fn take_carries(&mut self, each: R::Carry<S>) -> R::Carry<S> {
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

struct Along<F, R>(PhantomData<(F, R)>);

impl<F: Format, R: Running<Lanes = F::Lanes>> Kernel for Along<F, R> {
    type Args = Tile;

    #[inline(always)]
    unsafe fn run<S: Simd>(simd: S, tile: &Tile) {
        let Tile { steps, pass, settings, mut source, mut target, .. } = *tile;
        let (fresh, [input, output]) = (tile.fresh || pass == Pass::Whole, F::SIZES);
        for lane in 0..tile.lanes {
            let saved = tile.states.cast::<R::Carry<S>>().wrapping_add(lane);
            // SAFETY: every access is within the lane or its state. A scan measures only tiles
            // that another continues, and so whole vectors.
            unsafe {
                let mut scanner = Scanner::<S, F, R>::resume(simd, saved, fresh, &settings);
                if pass == Pass::Measure {
                    let mut across = Scanner::<S, F, R>::resume(simd, saved, true, &settings);
                    for vector in 0..steps / F::LEN {
                        across.take_across(across.load(source.add(vector * F::LEN * input), None));
                    }
                    scanner.take_carries(across.carry);
                } else {
                    let mut step = 0;
                    while !is_baseline(simd) && step + F::LEN <= steps {
                        let x = scanner.load(source.add(step * input), None);
                        F::store(target.add(step * output), scanner.take_along(x), None);
                        step += F::LEN;
                    }
                    // The baseline has no speed target, and takes every step this way.
                    while step < steps {
                        let count = Some(F::LEN.min(steps - step));
                        let x = scanner.load(source.add(step * input), count);
                        F::store(target.add(step * output), scanner.take_along(x), count);
                        step += F::LEN;
                        if !is_baseline(simd) {
                            break;
                        }
                    }
                }
                if pass != Pass::Whole {
                    saved.write(scanner.carry);
                }
            }
            source = source.wrapping_offset(tile.source_stride);
            target = target.wrapping_offset(tile.target_stride);
        }
    }
}

struct Down<F, R>(PhantomData<(F, R)>);

impl<F: Format, R: Running<Lanes = F::Lanes>> Down<F, R> {
    /// Walks down one vector of the tile's columns, or down `count` of them.
    #[inline(always)]
    unsafe fn strip<S: Simd>(simd: S, tile: &Tile, vector: usize, count: Option<usize>) {
        let saved = tile.states.cast::<R::Carry<S>>().wrapping_add(vector);
        let mut source = tile.source.wrapping_add(vector * F::LEN * F::SIZES[0]);
        let mut target = tile.target.wrapping_add(vector * F::LEN * F::SIZES[1]);
        // SAFETY: every access is within those columns or their state.
        unsafe {
            let mut scanner = Scanner::<S, F, R>::resume(simd, saved, tile.fresh, &tile.settings);
            for _ in 0..tile.steps {
                let x = scanner.load(source, count);
                if tile.settings.exclusive && tile.pass != Pass::Measure {
                    F::store(target, scanner.result(), count);
                }
                scanner.take_across(x);
                if !tile.settings.exclusive && tile.pass != Pass::Measure {
                    F::store(target, scanner.result(), count);
                }
                source = source.wrapping_offset(tile.source_stride);
                target = target.wrapping_offset(tile.target_stride);
            }
            if tile.pass != Pass::Whole {
                saved.write(scanner.carry);
            }
        }
    }
}

impl<F: Format, R: Running<Lanes = F::Lanes>> Kernel for Down<F, R> {
    type Args = Tile;

    #[inline(always)]
    unsafe fn run<S: Simd>(simd: S, tile: &Tile) {
        let Tile { lanes, steps, pass, .. } = *tile;
        let rows = match pass {
            Pass::Whole => steps,
            _ if lanes * F::SIZES[1] <= NARROW_BYTES => NARROW_ROWS,
            _ => WIDE_ROWS,
        };
        let mut band = Tile { fresh: tile.fresh || pass == Pass::Whole, ..*tile };
        let mut left = steps;
        while left > 0 {
            band.steps = rows.min(left);
            // SAFETY: the strips lie within the tile.
            unsafe {
                for vector in 0..lanes / F::LEN {
                    Self::strip(simd, &band, vector, None);
                }
                if lanes % F::LEN > 0 {
                    Self::strip(simd, &band, lanes / F::LEN, Some(lanes % F::LEN));
                }
            }
            band.source = band.source.wrapping_offset(band.steps as isize * band.source_stride);
            band.target = band.target.wrapping_offset(band.steps as isize * band.target_stride);
            (band.fresh, left) = (false, left - band.steps);
        }
    }
}

struct Merger<R>(PhantomData<R>);

impl<R: Running> Kernel for Merger<R> {
    type Args = Merge;

    #[inline(always)]
    unsafe fn run<S: Simd>(_: S, &Merge { earlier, later, count }: &Merge) {
        let (earlier, later) = (earlier.cast::<R::Carry<S>>(), later.cast::<R::Carry<S>>());
        for at in 0..count {
            // SAFETY: both hold `count` carries.
            unsafe { later.add(at).write(R::merge(earlier.add(at).read(), later.add(at).read())) }
        }
    }
}
