//! The loops that all row operations share, and the trait that an operation fills in.

use crate::strip::{BLOCK, FEW, Lying, Shelf, Strip, Walk};
use crate::width::Width;
use axiswise_lane::{Kernels, Merge, Pass, Settings, Tile};
use axiswise_math::Real;
use axiswise_simd::*;
use std::{marker::PhantomData, mem::MaybeUninit};

/// The statistics of eight lanes between tiles, in `f64` so that merges lose nothing.
pub type Record<S, const N: usize> = [f64x8<S>; N];

/// An operation that rewrites a lane, given `N` statistics of it.
pub trait Operation<const N: usize>: Sized + 'static {
    /// What [`write`](Self::write) needs to know.
    type Prepared<V: Copy>: Copy;
    /// The time of one vector, in picoseconds.
    const PICOS: usize;

    fn measure<S: Simd, V: Real<S>, K: Walk>(strip: Strip<S, V, K>, settings: &Settings) -> [V; N];

    fn merge<S: Simd>(a: Record<S, N>, b: Record<S, N>) -> Record<S, N>;

    /// Prepares merged statistics for being rounded to `f32`, if they are `single`, and used.
    #[inline(always)]
    fn settle<S: Simd>(record: Record<S, N>, _single: bool) -> Record<S, N> {
        record
    }

    fn prepare<S: Simd, V: Real<S>>(statistics: [V; N], settings: &Settings) -> Self::Prepared<V>;

    fn write<S: Simd, V: Real<S>, K: Walk>(strip: Strip<S, V, K>, prepared: Self::Prepared<V>);
}

pub const fn kernels<W: Width, O: Operation<N>, const N: usize>() -> Kernels {
    Kernels {
        along: Dispatch::of::<Cover<W, O, N, false>>(),
        down: Dispatch::of::<Cover<W, O, N, true>>(),
        merge: Dispatch::of::<Merger<W, O, N>>(),
        width: 8 * W::RECORDS,
        short: 10 * W::RECORDS,
        narrow: 4 * W::RECORDS,
        state_bytes: W::RECORDS * N * VECTOR_BYTES,
        is_scan: false,
        is_exact: false,
        picos: O::PICOS / (8 * W::RECORDS),
    }
}

/// Short strips are all measured and then all written, so that their long latencies overlap.
const BATCH: usize = 8;
/// The vectors that stay in the first cache between the two, which a shelf has room for.
const BATCH_VECTORS: usize = 128;

struct Strips<W, O, const N: usize, K>(PhantomData<(W, O, K)>);

impl<W: Width, O: Operation<N>, const N: usize, K: Walk> Strips<W, O, N, K> {
    const LEN: usize = 8 * W::RECORDS;

    /// Each walk is a function of its own, which a small call enters cheaply.
    #[inline(never)]
    unsafe fn run<S: Simd>(simd: S, tile: &Tile) {
        simd.vectorize(
            #[inline(always)]
            // SAFETY: the caller's tile is valid, and suits the walk.
            || unsafe { Self::cover(simd, tile) },
        )
    }

    /// The lanes of a strip, the vectors that it shelves, and the strips of a batch.
    #[inline(always)]
    fn sizes(tile: &Tile) -> [usize; 3] {
        let vectors = if K::DOWN { tile.steps } else { tile.steps.div_ceil(Self::LEN) };
        let [lanes, vectors] = match (K::DOWN, K::SHORT) {
            (true, true) => [Self::LEN, FEW],
            (true, false) => [Self::LEN, vectors],
            (false, true) if Self::LEN * vectors <= BATCH_VECTORS => {
                [Self::LEN, Self::LEN * vectors]
            }
            (false, true) => [BATCH_VECTORS / BLOCK, BATCH_VECTORS],
            (false, false) => [1, vectors],
        };
        // A shift is quicker than a division, which a small call would notice.
        let doublings = (vectors - 1).checked_ilog2().map_or(0, |log| log + 1);
        [lanes, vectors, BATCH_VECTORS.unbounded_shr(doublings).clamp(1, BATCH)]
    }

    #[inline(always)]
    unsafe fn cover<S: Simd>(simd: S, &tile: &Tile) {
        // SAFETY: a tile has its settings.
        let (settings, lanes) = (unsafe { *tile.settings }, tile.lanes);
        let (pass, [width, vectors, batch]) =
            (if K::SHORT { Pass::Whole } else { tile.pass }, Self::sizes(&tile));
        let mut room = MaybeUninit::<[W::Vector<S>; BATCH_VECTORS]>::uninit();
        let is_target = !K::SHORT && pass == Pass::Whole && vectors > BATCH_VECTORS;
        let (stride, shelved) = match pass {
            Pass::Whole if is_target && K::DOWN => (tile.target_stride, 0),
            Pass::Whole => (VECTOR_BYTES as isize, vectors * VECTOR_BYTES),
            _ => (0, 0),
        };
        let shelf = Shelf { first: room.as_mut_ptr().cast(), stride, is_target };
        let one = W::Vector::<S>::splat(simd, Default::default()).constant(1.0);
        let absent = [one, one.constant(-0.0)];
        let all = Strip::<S, _, K>::of(simd, &tile, shelf, &absent);
        let (mut held, mut start) = ([MaybeUninit::uninit(); BATCH], 0);
        while start < lanes {
            let (mut end, mut count) = (start, 0);
            while count < batch && end < lanes {
                let record = if K::ALONE { end * W::RECORDS } else { end / 8 };
                let saved = tile.states.cast::<Record<S, N>>().wrapping_add(record);
                // SAFETY: the tile has the strip, and unless it is whole, the strip's records.
                unsafe {
                    let strip = all.cut(end, width, count * shelved);
                    let statistics = match pass {
                        Pass::Write => Self::recall(simd, saved),
                        _ => O::measure(strip, &settings),
                    };
                    if pass == Pass::Measure {
                        Self::record(statistics, saved, tile.fresh);
                    } else {
                        held[count % BATCH].write(O::prepare(statistics, &settings));
                    }
                }
                (end, count) = (end + width, count + 1);
            }
            for index in 0..if pass == Pass::Measure { 0 } else { count } {
                // SAFETY: the strip has just been prepared.
                unsafe {
                    let strip = all.cut(start + index * width, width, index * shelved);
                    O::write(strip, held[index % BATCH].assume_init());
                }
            }
            start = end;
        }
    }

    /// Merges a strip's statistics into its records, which are valid unless they are `fresh`.
    #[inline(always)]
    unsafe fn record<S: Simd>(
        statistics: [W::Vector<S>; N],
        saved: *mut Record<S, N>,
        fresh: bool,
    ) {
        let mut records = [[W::widen(statistics[0])[0]; N]; 2];
        for (field, statistic) in statistics.into_iter().enumerate() {
            [records[0][field], records[1][field]] = W::widen(statistic);
        }
        for (half, &record) in records[..W::RECORDS].iter().enumerate() {
            // SAFETY: the caller's promise.
            unsafe {
                let saved = saved.add(half);
                saved.write(if fresh { record } else { O::merge(*saved, record) });
            }
        }
    }

    /// The statistics in a strip's records, which are valid.
    #[inline(always)]
    unsafe fn recall<S: Simd>(simd: S, saved: *const Record<S, N>) -> [W::Vector<S>; N] {
        let zero = f64x8::splat(simd, 0.0);
        let (mut records, mut statistics) = ([[zero; N]; 2], [W::narrow([zero; 2]); N]);
        for (half, record) in records[..W::RECORDS].iter_mut().enumerate() {
            // SAFETY: the caller's promise.
            *record = O::settle(unsafe { saved.add(half).read() }, W::RECORDS == 2);
        }
        for (field, statistic) in statistics.iter_mut().enumerate() {
            *statistic = W::narrow([records[0][field], records[1][field]]);
        }
        statistics
    }
}

struct Cover<W, O, const N: usize, const DOWN: bool>(PhantomData<(W, O)>);

impl<W: Width, O: Operation<N>, const N: usize, const DOWN: bool> Kernel for Cover<W, O, N, DOWN> {
    type Args = Tile;

    #[inline(always)]
    unsafe fn run<S: Simd>(simd: S, tile: &Tile) {
        // Short columns have the bits of any others, so the baseline does without their loops.
        let (width, in_place) = (8 * W::RECORDS, tile.source == tile.target);
        let fits = !Strip::<S, W::Vector<S>, Lying<true, true>>::IS_FULL
            || tile.lanes.is_multiple_of(width)
            || tile.lanes > width && !in_place;
        let short = match DOWN {
            true => tile.steps <= FEW && fits && !is_baseline(simd),
            false => tile.steps <= BLOCK * width,
        };
        // SAFETY: the caller's promise.
        unsafe {
            match short && tile.pass == Pass::Whole {
                true => Strips::<W, O, N, Lying<DOWN, true>>::run(simd, tile),
                false => Strips::<W, O, N, Lying<DOWN, false>>::run(simd, tile),
            }
        }
    }
}

struct Merger<W, O, const N: usize>(PhantomData<(W, O)>);

impl<W: Width, O: Operation<N>, const N: usize> Kernel for Merger<W, O, N> {
    type Args = Merge;

    #[inline(always)]
    unsafe fn run<S: Simd>(_: S, &Merge { earlier, later, count }: &Merge) {
        let (earlier, later) = (earlier.cast::<Record<S, N>>(), later.cast::<Record<S, N>>());
        for at in 0..count * W::RECORDS {
            // SAFETY: both hold `count` states.
            unsafe { later.add(at).write(O::merge(earlier.add(at).read(), later.add(at).read())) }
        }
    }
}
