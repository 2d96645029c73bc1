//! Covers a run with blocks: wide ones along long rows, tall ones down short rows, and scattered
//! ones for what is left.

use crate::cover::{Scattered, Tall, Wide};
use crate::machine::{Locals, MOST, execute};
use crate::{Ahead, Run};
use axiswise_math::Real;
use axiswise_simd::{prelude::*, *};
use axiswise_span::Input;
use std::{marker::PhantomData, mem::MaybeUninit, ops::Range};

pub struct Walk<T>(PhantomData<T>);

macro_rules! walks {
    ($($float:ty: $vector:ident),*) => {$(
        impl Kernel for Walk<$float> {
            type Args = Run;

            #[inline(always)]
            unsafe fn run<S: Simd>(simd: S, run: &Run) {
                // SAFETY: the caller's promise. Each level's blocks fit its registers.
                unsafe {
                    // Unoptimised, every vector of every action has stack of its own.
                    if cfg!(debug_assertions) || is_baseline(simd) {
                        walk::<S, $vector<S>, 0, 0, 1>(simd, run)
                    } else if has_lane_masks(simd) {
                        walk::<S, $vector<S>, MOST, 8, 4>(simd, run)
                    } else {
                        walk::<S, $vector<S>, 4, 0, 2>(simd, run)
                    }
                }
            }
        }
    )*};
}

walks!(f32: f32x16, f64: f64x8);

/// The constants are the vectors in each kind of block, or 0 to do without it.
#[inline(always)]
unsafe fn walk<S: Simd, V: Real<S>, const WIDE: usize, const TALL: usize, const REST: usize>(
    simd: S,
    run: &Run,
) {
    let (Run { rows, columns, .. }, lanes) = (*run, V::LEN);
    let (width, locals): (_, &mut Locals<V>) = (WIDE * lanes, &mut MaybeUninit::uninit());
    // Streaming stores need alignment, so each row's wide blocks start after a head.
    let aligned = run.stream.filter(|_| WIDE > 0 && columns >= 4 * width);
    let mut fetched = 0;

    // SAFETY: every block lies within the run.
    unsafe {
        if WIDE > 0 && columns >= width {
            for row in 0..rows {
                let mut part = wide_part(aligned, row, columns, width);
                while !part.is_empty() {
                    fetch_ahead(run, &mut fetched, width);
                    execute::<S, V, _, WIDE>(
                        simd,
                        run,
                        Wide { first: [row, part.start], lanes },
                        locals,
                    );
                    part.start += width;
                }
            }
            if aligned.is_none() && columns.is_multiple_of(width) {
                return;
            }
        }

        let mut row = 0;
        while TALL > 0 && aligned.is_none() && row + TALL <= rows {
            let mut column = wide_part(None, row, columns, width).end;
            while column < columns {
                let count = lanes.min(columns - column);
                fetch_ahead(run, &mut fetched, TALL * count);
                execute::<S, V, _, TALL>(simd, run, Tall { first: [row, column], count }, locals);
                column += lanes;
            }
            row += TALL;
        }

        let (mut column, mut done) = (0, wide_part(aligned, row, columns, width));
        let (mut cover, mut filled) = (Scattered([[0; 3]; REST]), 0);
        while row < rows {
            if column == done.start {
                column = done.end;
            }
            let end = if column < done.start { done.start } else { columns };
            if column < end {
                let vector = [row, column, lanes.min(end - column)];
                if filled == 0 {
                    cover.0 = [vector; REST];
                }
                (cover.0[filled % REST], filled, column) = (vector, filled + 1, column + vector[2]);
            } else {
                row += 1;
                (column, done) = (0, wide_part(aligned, row, columns, width));
            }
            if filled == REST || filled > 0 && row == rows {
                execute::<S, V, _, REST>(simd, run, cover, locals);
                filled = 0;
            }
        }
    }
}

/// The columns of `row` that blocks of `width` cover.
#[inline(always)]
fn wide_part(
    aligned: Option<(Input, usize)>,
    row: usize,
    columns: usize,
    width: usize,
) -> Range<usize> {
    let head = match aligned {
        Some((output, size)) => {
            (output.at(row, 0, 0).data.addr().wrapping_neg() % VECTOR_BYTES)
                >> size.trailing_zeros()
        }
        None => 0,
    };
    head..head + (columns - head).checked_div(width).unwrap_or(0) * width
}

/// Prefetches what goes with the next `count` elements, of which `done` came before.
///
/// # Safety
/// The run's list is valid.
#[inline(always)]
unsafe fn fetch_ahead(run: &Run, done: &mut usize, count: usize) {
    // SAFETY: the caller's promise.
    for &Ahead { start, step } in unsafe { &*run.ahead } {
        let [from, to] = [*done, *done + count]
            .map(|n| (n * step.unsigned_abs() / Ahead::PER).div_ceil(VECTOR_BYTES));
        let line = step.signum() * VECTOR_BYTES as isize;
        for index in from..to {
            prefetch(start.wrapping_offset(index as isize * line));
        }
    }
    *done += count;
}
