//! Covers a run with blocks: wide ones along long rows, tall ones down short rows, and scattered
//! ones for what is left.

use crate::Run;
use crate::cover::{Scattered, Tall, Wide};
use crate::machine::{Locals, MOST, execute};
use axiswise_math::Real;
use axiswise_simd::{prelude::*, *};
use std::{marker::PhantomData, mem::MaybeUninit};

pub struct Walk<T>(PhantomData<T>);

macro_rules! walks {
    ($($float:ty: $vector:ident),*) => {$(
        impl Kernel for Walk<$float> {
            type Args = Run;

            #[inline(always)]
            unsafe fn run<S: Simd>(simd: S, run: &Run) {
                // SAFETY: the caller's promise. A block takes half of the level's registers.
                unsafe {
                    if has_lane_masks(simd) {
                        walk::<S, $vector<S>, MOST, 8, 4>(simd, run)
                    } else if is_baseline(simd) {
                        walk::<S, $vector<S>, 0, 0, 1>(simd, run)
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
    let wide_part = |row: usize| {
        let head = aligned.map_or(0, |(output, size)| {
            (output.at(row, 0, 0).data.addr().wrapping_neg() % VECTOR_BYTES)
                >> size.trailing_zeros()
        });
        head..head + (columns - head).checked_div(width).unwrap_or(0) * width
    };

    // SAFETY: every block lies within the run.
    unsafe {
        if WIDE > 0 && columns >= width {
            for row in 0..rows {
                let mut part = wide_part(row);
                while !part.is_empty() {
                    let cover = Wide { first: [row, part.start], lanes };
                    execute::<S, V, _, WIDE>(simd, run, cover, locals);
                    part.start += width;
                }
            }
            if aligned.is_none() && columns.is_multiple_of(width) {
                return;
            }
        }

        let mut row = 0;
        while TALL > 0 && aligned.is_none() && row + TALL <= rows {
            let mut column = wide_part(row).end;
            while column < columns {
                let cover = Tall { first: [row, column], count: lanes.min(columns - column) };
                execute::<S, V, _, TALL>(simd, run, cover, locals);
                column += lanes;
            }
            row += TALL;
        }

        let (mut column, mut done) = (0, wide_part(row));
        let mut next = || {
            while row < rows {
                if column == done.start {
                    column = done.end;
                }
                let end = if column < done.start { done.start } else { columns };
                if column < end {
                    let vector = [row, column, lanes.min(end - column)];
                    column += vector[2];
                    return Some(vector);
                }
                row += 1;
                (column, done) = (0, wide_part(row));
            }
            None
        };
        while let Some(first) = next() {
            let mut cover = Scattered([first; REST]);
            cover.0[1..].fill_with(|| next().unwrap_or(first));
            execute::<S, V, _, REST>(simd, run, cover, locals);
        }
    }
}
