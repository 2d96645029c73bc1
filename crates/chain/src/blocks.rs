//! The loops over a band's blocks of each kind.

use crate::cover::{Part, Tall, Wide};
use crate::float::{Element, Float};
use crate::machine::{MOST, execute};
use crate::states::{Parts, States};
use crate::{Ahead, Direction, Run, walk::Band};
use axiswise_simd::{prelude::*, *};
use std::{marker::PhantomData, mem::MaybeUninit};

/// The vectors of a row between two carries, in `f32` and in `f64`.
const CARRIED_VECTORS: [usize; 2] = [24, 80];

/// Each has the vectors in a block where there are 32 registers of 64 bytes, and with AVX2
/// or NEON. Elsewhere its loops stay rolled up, which is quicker to compile.
macro_rules! kernels {
    ($($name:ident $cover:ident [$most:literal, $fewer:literal, $rolled:literal];)*) => {$(
        pub struct $name<T>(PhantomData<T>);

        impl<T: Element> Kernel for $name<T> {
            type Args = Band;

            #[inline(always)]
            unsafe fn run<S: Simd>(simd: S, band: &Band) {
                // SAFETY: the caller's promise.
                unsafe {
                    // Unoptimised, every vector of every action has stack of its own.
                    if const { cfg!(debug_assertions) || register_bytes::<S>() < 32 && !cfg!(target_arch = "aarch64") } {
                        $cover::<S, T::Vector<S>, $rolled, true>(simd, band, &*band.run)
                    } else if const { register_bytes::<S>() < 64 } {
                        $cover::<S, T::Vector<S>, $fewer, false>(simd, band, &*band.run)
                    } else {
                        $cover::<S, T::Vector<S>, $most, false>(simd, band, &*band.run)
                    }
                }
            }
        }
    )*};
}

kernels! {
    WideBlocks wide [8, 4, 4];
    TallBlocks tall [8, 4, 4];
    PartBlocks part [4, 2, 1];
}

#[inline(always)]
unsafe fn wide<S: Simd, V: Float<S>, const N: usize, const ROLLED: bool>(
    simd: S,
    band: &Band,
    run: &Run,
) {
    let (a, parts) = (&mut [V::splat(simd, Default::default()); N], Parts::of(band));
    let locals = &mut MaybeUninit::uninit();
    let carries = band.carries && !parts.is_down;
    let stretch =
        if carries { CARRIED_VECTORS[usize::from(!V::SINGLE)] * V::LEN } else { run.columns };
    for row in band.top..band.bottom {
        let mut columns = band.wide_part(run, row, V::LEN);
        while !columns.is_empty() {
            let pause = columns.end.min(columns.start + stretch);
            // SAFETY: every block lies within the band.
            unsafe {
                while columns.start < pause {
                    let cover = Wide { first: [row, columns.start], lanes: V::LEN };
                    fetch_ahead(run, row * run.columns + columns.start, N * V::LEN);
                    execute::<S, V, _, N, ROLLED>(simd, run, cover, (a, locals), &parts);
                    columns.start += N * V::LEN;
                }
                if carries {
                    States::<S, V>::new(simd, band).carry_row(row - band.top);
                }
            }
        }
    }
}

#[inline(always)]
unsafe fn tall<S: Simd, V: Float<S>, const N: usize, const ROLLED: bool>(
    simd: S,
    band: &Band,
    run: &Run,
) {
    let (a, parts) = (&mut [V::splat(simd, Default::default()); N], Parts::of(band));
    let locals = &mut MaybeUninit::uninit();
    let width = MOST * V::LEN;
    let first = if band.direction == Direction::Down { 0 } else { run.columns / width * width };
    let (mut row, mut column) = (band.top, first);
    while row < band.bottom && column < run.columns {
        let cover = Tall { first: [row, column], count: V::LEN.min(run.columns - column) };
        // SAFETY: every block lies within the band.
        unsafe {
            fetch_ahead(run, row * run.columns + N * column, N * cover.count);
            execute::<S, V, _, N, ROLLED>(simd, run, cover, (a, locals), &parts);
        }
        column += V::LEN;
        if column >= run.columns {
            (row, column) = (row + N, first);
        }
    }
}

#[inline(always)]
unsafe fn part<S: Simd, V: Float<S>, const N: usize, const ROLLED: bool>(
    simd: S,
    band: &Band,
    run: &Run,
) {
    let (a, parts) = (&mut [V::splat(simd, Default::default()); N], Parts::of(band));
    let locals = &mut MaybeUninit::uninit();
    let (height, tail) = (band.bottom - band.top, run.columns % (MOST * V::LEN));
    let vectors = tail.div_ceil(V::LEN);
    let is_down = height > 1
        && !band.has_heads
        && height.div_ceil(N) * vectors < vectors.div_ceil(N) * height;
    let (mut row, mut is_head) = (band.top, band.has_heads);
    while row < band.bottom {
        let mut columns = run.columns - tail..run.columns;
        if band.has_heads {
            let done = band.wide_part(run, row, V::LEN);
            columns = if is_head { 0..done.start } else { done.end..run.columns };
        }
        while columns.start < columns.end {
            let left = columns.end - columns.start;
            let most =
                [left.min(V::LEN), if is_down { (band.bottom - row) * V::LEN } else { left }];
            let cover = Part { first: [row, columns.start], lanes: V::LEN, is_down, most };
            // SAFETY: the counted elements lie within the band.
            unsafe { execute::<S, V, _, N, ROLLED>(simd, run, cover, (a, locals), &parts) };
            columns.start += if is_down { V::LEN } else { N * V::LEN };
        }
        is_head ^= band.has_heads;
        if is_head == band.has_heads {
            row += if is_down { N } else { 1 };
        }
    }
}

/// Prefetches what goes with `count` elements, after the first `done`.
///
/// # Safety
/// The run's list is valid.
#[inline(always)]
unsafe fn fetch_ahead(run: &Run, done: usize, count: usize) {
    // SAFETY: the caller's promise.
    for &Ahead { start, step } in unsafe { &*run.ahead } {
        let bytes = |elements: usize| (elements as isize * step) >> Ahead::PER.ilog2();
        let (mut line, mut left) = (start.wrapping_offset(bytes(done)), bytes(count).abs());
        while left > 0 {
            prefetch(line);
            line = line.wrapping_offset(step.signum() * VECTOR_BYTES as isize);
            left -= VECTOR_BYTES as isize;
        }
    }
}
