//! The loops that all scans share.

use crate::format::Format;
use crate::running::{Running, Values};
use crate::scanner::{Cursor, GROUP, MEASURE, Mode, PLAIN, PLAIN_SHORT, Scanner, WRITE};
use axiswise_lane::{Ahead, Kernels, Merge, Pass, Tile};
use axiswise_simd::{Dispatch, Fallback, Kernel, Simd, VECTOR_BYTES, is_baseline, opaque};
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
            // Complex products, whose rows take five times the arithmetic of columns.
            _ if size_of::<Values<R, Fallback>>() > VECTOR_BYTES => 128,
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
        // The last vector goes back over some lanes, so that it needs no masks, unless results
        // replace their elements or depend on their neighbours.
        let vectors = lanes.div_ceil(F::LEN);
        let overlaps = R::UNCHECKED && tile.source != tile.target;
        let last = if overlaps { lanes.saturating_sub(F::LEN) } else { lanes };
        let whole = if overlaps && lanes >= F::LEN { vectors } else { lanes / F::LEN };
        let corner = Cursor {
            source: tile.source,
            target: tile.target,
            strides: [tile.source_stride, tile.target_stride],
        };
        let column = |vector: usize| last.min(vector * F::LEN);
        let cursor = |row: usize, vector: usize| {
            let sizes = [F::SIZES[0] as isize, F::SIZES[1] as isize];
            corner.moved(corner.strides, row).moved(sizes, column(vector))
        };
        // A step is so short that the plain scan gets loops without masks and options.
        let is_plain = pass != Pass::Measure && scanner.is_plain() && !is_baseline(simd);
        let (plain, mut top) = (if is_plain { whole } else { 0 }, 0);
        let short = if pass == Pass::Whole && steps <= GROUP { plain } else { 0 };
        // SAFETY: the strips lie within the tile.
        unsafe {
            for vector in 0..short {
                let mut at = cursor(0, vector);
                scanner.carry = R::start(simd);
                for row in 0..GROUP {
                    scanner.scan::<1, PLAIN_SHORT>(&mut at, None, |it| it.from(row, vector));
                    if row + 1 == steps {
                        break;
                    }
                }
            }
            while top < steps {
                let rows = top..steps.min(top + height);
                for vector in short..plain {
                    let start = (cursor(top, vector), vector);
                    Self::strip::<S, PLAIN>(&mut scanner, tile, rows.clone(), start, None);
                }
                for vector in plain..vectors {
                    let start = (cursor(top, vector), vector);
                    let count = Some(F::LEN.min(lanes - column(vector)));
                    if pass == Pass::Measure {
                        Self::strip::<S, MEASURE>(&mut scanner, tile, rows.clone(), start, count);
                    } else {
                        Self::strip::<S, WRITE>(&mut scanner, tile, rows.clone(), start, count);
                    }
                }
                top = rows.end;
            }
        }
    }

    /// Walks down some rows of one vector of columns, or of `count` columns.
    #[inline(always)]
    unsafe fn strip<S: Simd, const MODE: Mode>(
        scanner: &mut Scanner<'_, S, F, R, false>,
        tile: &Tile,
        Range { start: mut row, end }: Range<usize>,
        (mut at, vector): (Cursor, usize),
        count: Option<usize>,
    ) {
        let saved = tile.states.cast::<R::Carry<S>>().wrapping_add(vector);
        // SAFETY: every access is within those columns or their state.
        unsafe {
            scanner.resume(saved, row == 0 && (tile.fresh || tile.pass == Pass::Whole));
            while row + GROUP <= end {
                scanner.scan::<GROUP, MODE>(&mut at, count, |it| it.from(row, vector));
                row = opaque(row + GROUP);
            }
            while row < end {
                scanner.scan::<1, MODE>(&mut at, count, |it| it.from(row, vector));
                row = opaque(row + 1);
            }
            if tile.pass != Pass::Whole {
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
