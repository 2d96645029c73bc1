//! The loops that all scans share.

use crate::format::Format;
use crate::running::Running;
use crate::scanner::{Cursor, GROUP, MEASURE, Mode, PLAIN, Scanner, WRITE};
use axiswise_lane::{Ahead, Kernels, Merge, Pass, Tile};
use axiswise_simd::{Dispatch, Fallback, Kernel, Simd, is_baseline};
use std::{marker::PhantomData, ops::Range};

/// The rows that a carry walks down before it returns to memory. Wide rows are each a stream to
/// prefetch, and may share cache sets.
const WIDE_ROWS: usize = 2 * GROUP;
const NARROW_ROWS: usize = 4 * GROUP;
const NARROW_BYTES: usize = 256;

pub const fn kernels<F: Format, R: Running<Lanes = F::Lanes>>() -> Kernels {
    Kernels {
        along: Dispatch::of::<Along<F, R>>(),
        down: Dispatch::of::<Down<F, R>>(),
        merge: Dispatch::of::<Merger<R>>(),
        width: F::LEN,
        short: match F::SIZES[1] {
            ..4 => 40,
            4 => 32,
            _ => 10,
        },
        narrow: F::LEN.div_ceil(16) * 4,
        state_bytes: size_of::<R::Carry<Fallback>>(),
        is_scan: true,
        is_exact: R::EXACT,
        picos: R::PICOS / F::LEN,
    }
}

struct Along<F, R>(PhantomData<(F, R)>);

impl<F: Format, R: Running<Lanes = F::Lanes>> Along<F, R> {
    /// Measures each row as one vector of columns, whose carries then merge. A scan measures only
    /// tiles that another continues, and so whole vectors.
    #[inline(always)]
    unsafe fn measure<S: Simd>(simd: S, tile: &Tile) {
        // SAFETY: a tile has its settings.
        let (settings, bytes) = (unsafe { &*tile.settings }, F::LEN * F::SIZES[0]);
        let mut scanner = Scanner::<S, F, R, true>::new(simd, tile, settings);
        for lane in 0..tile.lanes {
            let mut carries = R::start(simd);
            let columns = Tile {
                lanes: F::LEN,
                steps: tile.steps / F::LEN,
                source: tile.source.wrapping_offset(lane as isize * tile.source_stride),
                source_stride: bytes as isize,
                states: (&raw mut carries).cast(),
                fresh: true,
                ahead: tile
                    .ahead
                    .map(|ahead| Ahead { strides: [ahead.strides[1]; 2], ..ahead.from(lane, 0) }),
                ..*tile
            };
            let saved = tile.states.cast::<R::Carry<S>>().wrapping_add(lane);
            // SAFETY: the columns are the lane's elements, and it has its state.
            unsafe {
                Down::<F, R>::run(simd, &columns);
                scanner.resume(saved, tile.fresh);
                scanner.take_carries(carries);
                saved.write(scanner.carry);
            }
        }
    }
}

impl<F: Format, R: Running<Lanes = F::Lanes>> Kernel for Along<F, R> {
    type Args = Tile;

    #[inline(always)]
    unsafe fn run<S: Simd>(simd: S, tile: &Tile) {
        if tile.pass == Pass::Measure {
            // SAFETY: the caller's promise.
            return unsafe { Self::measure(simd, tile) };
        }
        let Tile { lanes, steps, pass, states, source_stride, target_stride, .. } = *tile;
        // SAFETY: a tile has its settings.
        let (settings, fresh) = (unsafe { *tile.settings }, tile.fresh || pass == Pass::Whole);
        let mut scanner = Scanner::<S, F, R, true>::new(simd, tile, &settings);
        let mut row = Cursor { source: tile.source, target: tile.target, strides: F::STRIDES };
        let (grouped, mut saved) = (steps - steps % (GROUP * F::LEN), states.cast::<R::Carry<S>>());
        for lane in 0..lanes {
            // SAFETY: every access is within the lane or its state.
            unsafe {
                scanner.resume(saved, fresh);
                let (mut at, mut step) = (row, 0);
                while step < grouped {
                    scanner.scan::<GROUP, WRITE>(&mut at, None, |it| it.from(lane, step / F::LEN));
                    step += GROUP * F::LEN;
                }
                while step < steps {
                    let count = Some(F::LEN.min(steps - step));
                    scanner.scan::<1, WRITE>(&mut at, count, |it| it.from(lane, step / F::LEN));
                    step += F::LEN;
                }
                if pass != Pass::Whole {
                    saved.write(scanner.carry);
                }
            }
            (row, saved) = (row.moved([source_stride, target_stride], 1), saved.wrapping_add(1));
        }
    }
}

struct Down<F, R>(PhantomData<(F, R)>);

impl<F: Format, R: Running<Lanes = F::Lanes>> Down<F, R> {
    /// Covers the tile with bands of a few rows.
    #[inline(always)]
    unsafe fn bands<S: Simd>(simd: S, &tile: &Tile) {
        let tile = &tile;
        let Tile { lanes, steps, pass, .. } = *tile;
        // SAFETY: a tile has its settings.
        let settings = unsafe { *tile.settings };
        let mut scanner = Scanner::<S, F, R, false>::new(simd, tile, &settings);
        let height = match lanes * F::SIZES[1] {
            _ if pass == Pass::Whole || lanes <= F::LEN => steps,
            ..=NARROW_BYTES => NARROW_ROWS,
            _ => WIDE_ROWS,
        };
        // A step is so short that the plain scan gets loops without masks and options.
        let (whole, mut top) = (lanes / F::LEN, 0);
        let is_plain = pass != Pass::Measure && scanner.is_plain() && !is_baseline(simd);
        let plain = if is_plain { whole } else { 0 };
        while top < steps {
            let rows = top..steps.min(top + height);
            // SAFETY: the strips lie within the tile.
            unsafe {
                for vector in 0..plain {
                    Self::strip::<S, PLAIN>(&mut scanner, tile, rows.clone(), vector, None);
                }
                for vector in plain..lanes.div_ceil(F::LEN) {
                    let count = Some(F::LEN.min(lanes - vector * F::LEN));
                    if pass == Pass::Measure {
                        Self::strip::<S, MEASURE>(&mut scanner, tile, rows.clone(), vector, count);
                    } else {
                        Self::strip::<S, WRITE>(&mut scanner, tile, rows.clone(), vector, count);
                    }
                }
            }
            top = rows.end;
        }
    }

    /// Walks down some rows of one vector of columns, or of `count` columns.
    #[inline(always)]
    unsafe fn strip<S: Simd, const MODE: Mode>(
        scanner: &mut Scanner<'_, S, F, R, false>,
        tile: &Tile,
        Range { start: mut row, end }: Range<usize>,
        vector: usize,
        count: Option<usize>,
    ) {
        let Tile { source, target, pass, .. } = *tile;
        let strides = [tile.source_stride, tile.target_stride];
        let mut at =
            Cursor { source, target, strides }.moved(strides, row).moved(F::STRIDES, vector);
        let saved = tile.states.cast::<R::Carry<S>>().wrapping_add(vector);
        // SAFETY: every access is within those columns or their state.
        unsafe {
            scanner.resume(saved, row == 0 && (tile.fresh || pass == Pass::Whole));
            while row + GROUP <= end {
                scanner.scan::<GROUP, MODE>(&mut at, count, |it| it.from(row, vector));
                row += GROUP;
            }
            // The bound spares so few rows the set-up of an unrolled loop.
            for _ in 1..GROUP {
                if row == end {
                    break;
                }
                scanner.scan::<1, MODE>(&mut at, count, |it| it.from(row, vector));
                row += 1;
            }
            if pass != Pass::Whole {
                saved.write(scanner.carry);
            }
        }
    }
}

impl<F: Format, R: Running<Lanes = F::Lanes>> Kernel for Down<F, R> {
    type Args = Tile;

    /// It stays out of line, since both directions call it.
    #[inline(never)]
    unsafe fn run<S: Simd>(simd: S, tile: &Tile) {
        simd.vectorize(
            #[inline(always)]
            // SAFETY: the caller's promise.
            || unsafe { Self::bands(simd, tile) },
        )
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
