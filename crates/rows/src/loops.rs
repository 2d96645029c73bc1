//! The loops that all row operations share, and the trait that an operation fills in.

use crate::strip::Strip;
use axiswise_lane::{Kernels, Merge, Pass, Settings, Tile};
use axiswise_math::Real;
use axiswise_simd::*;
use std::{marker::PhantomData, mem::MaybeUninit};

/// The statistics of eight lanes between tiles, in `f64` so that merges lose nothing.
pub type Record<S, const N: usize> = [f64x8<S>; N];

/// An operation that rewrites a lane, given `N` statistics of it.
pub trait Operation<const N: usize>: Sized + 'static {
    /// The time of one vector, in picoseconds.
    const PICOS: usize;
    /// In a row of up to this many vectors, most of the time goes on its statistics.
    const SHORT_VECTORS: usize;

    fn measure<S: Simd, V: Real<S>, const DOWN: bool>(
        strip: Strip<S, V, DOWN>,
        settings: &Settings,
    ) -> [V; N];

    fn merge<S: Simd>(a: Record<S, N>, b: Record<S, N>) -> Record<S, N>;

    /// Prepares merged statistics for being rounded to `f32`, if they are `single`, and used.
    #[inline(always)]
    fn settle<S: Simd>(record: Record<S, N>, _single: bool) -> Record<S, N> {
        record
    }

    /// Turns the statistics into what [`write`](Self::write) takes.
    fn prepare<S: Simd, V: Real<S>>(statistics: [V; N], settings: &Settings) -> [V; N];

    fn write<S: Simd, V: Real<S>, const DOWN: bool>(strip: Strip<S, V, DOWN>, prepared: [V; N]);

    /// One of three stages that rewrite whole lanes, each of which takes what the last one gave.
    #[inline(always)]
    fn stage<S: Simd, V: Real<S>, const DOWN: bool>(
        stage: usize,
        strip: Strip<S, V, DOWN>,
        held: [V; N],
        settings: &Settings,
    ) -> [V; N] {
        plain_stage::<S, V, Self, N, DOWN>(stage, strip, held, settings)
    }
}

/// Measures, prepares or writes.
#[inline(always)]
pub fn plain_stage<S: Simd, V: Real<S>, O: Operation<N>, const N: usize, const DOWN: bool>(
    stage: usize,
    strip: Strip<S, V, DOWN>,
    held: [V; N],
    settings: &Settings,
) -> [V; N] {
    match stage {
        0 => O::measure(strip, settings),
        1 => O::prepare(held, settings),
        _ => {
            O::write(strip, held);
            held
        }
    }
}

/// `f32` or `f64`.
pub trait Width: 'static {
    type Vector<S: Simd>: Real<S>;
    /// The records behind a vector.
    const RECORDS: usize;

    fn widen<S: Simd>(x: Self::Vector<S>) -> [f64x8<S>; 2];
    fn narrow<S: Simd>(halves: [f64x8<S>; 2]) -> Self::Vector<S>;
}

impl Width for f32 {
    type Vector<S: Simd> = f32x16<S>;
    const RECORDS: usize = 2;

    #[inline(always)]
    fn widen<S: Simd>(x: f32x16<S>) -> [f64x8<S>; 2] {
        [x.split().0.extend(), x.split().1.extend()]
    }

    #[inline(always)]
    fn narrow<S: Simd>([low, high]: [f64x8<S>; 2]) -> f32x16<S> {
        f32x8::shorten(low).combine(f32x8::shorten(high))
    }
}

impl Width for f64 {
    type Vector<S: Simd> = f64x8<S>;
    const RECORDS: usize = 1;

    #[inline(always)]
    fn widen<S: Simd>(x: f64x8<S>) -> [f64x8<S>; 2] {
        [x; 2]
    }

    #[inline(always)]
    fn narrow<S: Simd>([x, _]: [f64x8<S>; 2]) -> f64x8<S> {
        x
    }
}

pub const fn kernels<W: Width, O: Operation<N>, const N: usize>() -> Kernels {
    Kernels {
        along: Dispatch::of::<Strips<W, O, N, false>>(),
        down: Dispatch::of::<Strips<W, O, N, true>>(),
        merge: Dispatch::of::<Merger<W, O, N>>(),
        width: 8 * W::RECORDS,
        short: 8 * W::RECORDS * O::SHORT_VECTORS,
        state_bytes: W::RECORDS * N * VECTOR_BYTES,
        is_scan: false,
        picos: O::PICOS / (8 * W::RECORDS),
    }
}

struct Strips<W, O, const N: usize, const DOWN: bool>(PhantomData<(W, O)>);

/// Short strips take each stage together, so that one's long latencies overlap the next one's.
const BATCH: usize = 8;
const BATCH_VECTORS: usize = 96;

impl<W: Width, O: Operation<N>, const N: usize, const DOWN: bool> Strips<W, O, N, DOWN> {
    /// # Safety
    /// The tile has whole lanes, in this many strips.
    #[inline(always)]
    unsafe fn rewrite<S: Simd>(simd: S, tile: &Tile, strips: usize, settings: &Settings) {
        let vectors = if DOWN { tile.steps } else { tile.steps / (8 * W::RECORDS) };
        let batch = match vectors {
            _ if vectors <= BATCH_VECTORS / BATCH => BATCH,
            _ if vectors <= BATCH_VECTORS / 3 => 3,
            _ => 1,
        };
        let nothing = [W::narrow([f64x8::splat(simd, 0.0); 2]); N];
        let (mut held, mut first) = ([MaybeUninit::uninit(); BATCH], 0);
        while first < strips {
            let held = &mut held[..batch.min(strips - first)];
            macro_rules! stages {
                ($($stage:literal)*) => {$(
                    for (index, held) in held.iter_mut().enumerate() {
                        // SAFETY: the tile has the strip, and stage 0 has filled its place.
                        unsafe {
                            let strip = Strip::<S, _, DOWN>::of(simd, tile, first + index);
                            let earlier = if $stage == 0 { nothing } else { held.assume_init() };
                            let later = O::stage($stage, strip, earlier, settings);
                            if $stage < 2 {
                                held.write(later);
                            }
                        }
                    }
                )*};
            }
            stages!(0 1 2);
            first += batch;
        }
    }
}

impl<W: Width, O: Operation<N>, const N: usize, const DOWN: bool> Kernel for Strips<W, O, N, DOWN> {
    type Args = Tile;

    #[inline(always)]
    unsafe fn run<S: Simd>(simd: S, &tile: &Tile) {
        let strips = if DOWN { tile.lanes.div_ceil(8 * W::RECORDS) } else { tile.lanes };
        // SAFETY: a tile has its settings.
        let (settings, zeros) = (unsafe { *tile.settings }, [f64x8::splat(simd, 0.0); N]);
        if tile.pass == Pass::Whole {
            // SAFETY: the caller's promise.
            return unsafe { Self::rewrite(simd, &tile, strips, &settings) };
        }
        for index in 0..strips {
            // SAFETY: the tile has the strip and its records, which a measurement has written
            // unless they are fresh.
            unsafe {
                let strip = Strip::<S, W::Vector<S>, DOWN>::of(simd, &tile, index);
                let saved = tile.states.cast::<Record<S, N>>().add(index * W::RECORDS);
                let mut records = [zeros; 2];
                if tile.pass == Pass::Measure {
                    let statistics = O::measure(strip, &settings);
                    for (field, statistic) in statistics.into_iter().enumerate() {
                        [records[0][field], records[1][field]] = W::widen(statistic);
                    }
                    for (half, &record) in records[..W::RECORDS].iter().enumerate() {
                        let saved = saved.add(half);
                        saved.write(if tile.fresh { record } else { O::merge(*saved, record) });
                    }
                } else {
                    for (half, record) in records[..W::RECORDS].iter_mut().enumerate() {
                        *record = O::settle(saved.add(half).read(), W::RECORDS == 2);
                    }
                    let mut statistics = [strip.constant(0.0); N];
                    for (field, statistic) in statistics.iter_mut().enumerate() {
                        *statistic = W::narrow([records[0][field], records[1][field]]);
                    }
                    O::write(strip, O::prepare(statistics, &settings));
                }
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
