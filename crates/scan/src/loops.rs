//! The loops that all scans share.

use crate::format::Format;
use crate::running::Running;
use crate::scanner::Scanner;
use axiswise_lane::{Kernels, Merge, Pass, Settings, Tile};
use axiswise_simd::{Dispatch, Fallback, Kernel, Simd, is_baseline, prefetch};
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
        short: 4,
        state_bytes: size_of::<R::Carry<Fallback>>(),
        is_scan: true,
        picos: R::PICOS / F::LEN,
    }
}

struct Along<F, R>(PhantomData<(F, R)>);

impl<F: Format, R: Running<Lanes = F::Lanes>> Kernel for Along<F, R> {
    type Args = Tile;

    #[inline(always)]
    unsafe fn run<S: Simd>(simd: S, tile: &Tile) {
        let Tile { steps, pass, mut source, mut target, .. } = *tile;
        // SAFETY: a tile has its settings.
        let settings = unsafe { *tile.settings };
        let (fresh, [input, output]) = (tile.fresh || pass == Pass::Whole, F::SIZES);
        // A shift that is known to fill with zeros becomes an expansion, which on Zen waits for
        // its destination and so chains the vectors together.
        let neutral = std::hint::black_box(R::neutral(simd));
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
                        F::store(target.add(step * output), scanner.take_along(x, neutral), None);
                        step += F::LEN;
                    }
                    // The baseline has no speed target, and takes every step this way.
                    while step < steps {
                        let count = Some(F::LEN.min(steps - step));
                        let x = scanner.load(source.add(step * input), count);
                        F::store(target.add(step * output), scanner.take_along(x, neutral), count);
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
    unsafe fn strip<S: Simd>(
        simd: S,
        tile: &Tile,
        (settings, writes): (&Settings, bool),
        vector: usize,
        count: Option<usize>,
    ) {
        let saved = tile.states.cast::<R::Carry<S>>().wrapping_add(vector);
        let mut source = tile.source.wrapping_add(vector * F::LEN * F::SIZES[0]);
        let mut target = tile.target.wrapping_add(vector * F::LEN * F::SIZES[1]);
        // SAFETY: every access is within those columns or their state.
        unsafe {
            let mut scanner = Scanner::<S, F, R>::resume(simd, saved, tile.fresh, settings);
            for _ in 0..tile.steps {
                let x = scanner.load(source, count);
                if writes && settings.exclusive {
                    F::store(target, scanner.result(), count);
                }
                scanner.take_across(x);
                if writes && !settings.exclusive {
                    prefetch(target.wrapping_offset(tile.ahead[1]));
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

    /// Covers the tile with bands of a few rows, and those with strips.
    #[inline(always)]
    unsafe fn bands<S: Simd>(simd: S, tile: &Tile, mode: (&Settings, bool)) {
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
                    Self::strip(simd, &band, mode, vector, None);
                }
                if lanes % F::LEN > 0 {
                    Self::strip(simd, &band, mode, lanes / F::LEN, Some(lanes % F::LEN));
                }
            }
            band.source = band.source.wrapping_offset(band.steps as isize * band.source_stride);
            band.target = band.target.wrapping_offset(band.steps as isize * band.target_stride);
            (band.fresh, left) = (false, left - band.steps);
        }
    }
}

impl<F: Format, R: Running<Lanes = F::Lanes>> Kernel for Down<F, R> {
    type Args = Tile;

    /// A step is so short that the plain scan gets loops without the options' branches.
    #[inline(always)]
    unsafe fn run<S: Simd>(simd: S, tile: &Tile) {
        // SAFETY: the caller's promise.
        unsafe {
            let (settings, writes) = (*tile.settings, tile.pass != Pass::Measure);
            let plain = Settings { exclusive: false, skips_nan: false, ..settings };
            if is_baseline(simd) || settings.exclusive || settings.skips_nan {
                Self::bands(simd, tile, (&settings, writes))
            } else if writes {
                Self::bands(simd, tile, (&plain, true))
            } else {
                Self::bands(simd, tile, (&plain, false))
            }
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
