//! The loop over short lanes, a vector of results at a time, and its walk down columns.

use super::{Args, Batch, ShortLanes, Shortcut, Step};
use crate::Finish;
use crate::loops::{Lanes, Live, Load, Results, Vectors, apply, load_lanes, pattern};
use axiswise_simd::*;
use std::marker::PhantomData;

/// The rows that are walked side by side: none if the lanes are columns, one if there is no other,
/// or enough to spread the loops' cost. A row's arithmetic is the same in both of the last.
pub const COLUMNS: usize = 0;
pub const LONE: usize = 1;
pub const TOGETHER: usize = 4;

pub struct Batches<L, C, const ROWS: usize>(PhantomData<(L, C)>);

impl<L: Load, C: Shortcut<Input = L::Lanes>, const ROWS: usize> Kernel for Batches<L, C, ROWS> {
    type Args = Args;

    #[inline(always)]
    unsafe fn run<S: Simd>(simd: S, args: &Args) {
        if const { ROWS == LONE && is_compact::<S>() } {
            unreachable!("the baseline takes a lone row as one of several");
        }
        // SAFETY: `Reducer::shortcut` made both from references.
        let (lanes, settings, down) = unsafe { (*args.lanes, *args.settings, ROWS == COLUMNS) };
        let ShortLanes { rows, columns, values, layers, target, correction, .. } = lanes;
        let (count, length) = match ROWS {
            COLUMNS => (columns, rows),
            LONE => (1, columns * layers.0),
            _ => (rows, columns * layers.0),
        };
        let pitch = if down { L::SIZE as isize } else { values.stride };
        let finish = Finish {
            count,
            length: length as i32 as f64,
            correction,
            ..Finish::one(std::ptr::null(), target)
        };
        let (mut first, width) = (0, L::Lanes::LEN.min(count));
        loop {
            let lanes_now = if down { width } else { width.min(count - first) };
            let data = values.data.wrapping_offset(first as isize * pitch);
            let batch = Lines::<S, L, ROWS>(simd, data, lanes_now, &lanes, PhantomData);
            if ROWS != LONE && lanes.lead != 0 {
                batch.prefetch();
            }
            if !C::reduce(batch, Results::new(simd, &settings, &finish, first, lanes_now)) {
                return args.gave_up.set(true);
            }
            first += L::Lanes::LEN;
            if first >= count {
                return;
            }
            // The last vector of columns overlaps the one before, so that all have one width.
            first = opaque(if down { first.min(count - width) } else { first });
        }
    }
}

/// The start of some lanes, and their number.
pub(super) struct Lines<'a, S, L, const ROWS: usize>(
    pub S,
    pub *const u8,
    pub usize,
    pub &'a ShortLanes,
    pub PhantomData<L>,
);

impl<S: Copy, L, const ROWS: usize> Copy for Lines<'_, S, L, ROWS> {}
impl<S: Copy, L, const ROWS: usize> Clone for Lines<'_, S, L, ROWS> {
    fn clone(&self) -> Self {
        *self
    }
}

/// `value` in each lane of `W`.
#[inline(always)]
pub(super) fn splat<S: Simd, W: Vectors>(simd: S, value: usize) -> W::Ints<S> {
    pattern(simd, crate::bits::every_lane(VECTOR_BYTES / W::LEN).wrapping_mul(value as u64))
}

impl<S: Simd, L: Load, W: Vectors, const ROWS: usize> Batch<S, L::Lanes, W>
    for Lines<'_, S, L, ROWS>
{
    #[inline(always)]
    fn fold<const PAIRED: bool, A: Copy>(
        self,
        start: A,
        given: W::Ints<S>,
        step: impl Fn(A, Step<S, L::Lanes, W>) -> A,
        join: impl Fn(A, A) -> A,
    ) -> A {
        if const { ROWS == COLUMNS } {
            self.down(start, given, step, join)
        } else {
            self.along::<W, PAIRED, A>(start, given, step, join)
        }
    }
}

impl<S: Simd, L: Load, const ROWS: usize> Lines<'_, S, L, ROWS> {
    /// Prefetches the like lanes that lie the lead further on.
    #[inline(always)]
    fn prefetch(self) {
        let Lines(_, data, count, &ShortLanes { rows, values, lead, .. }, _) = self;
        let (mut line, step, mut left) = match ROWS == COLUMNS {
            true => (data, values.stride, rows),
            false => {
                (data, VECTOR_BYTES as isize, count * values.stride as usize / VECTOR_BYTES + 1)
            }
        };
        while left > 0 {
            prefetch(line.wrapping_offset(lead));
            (line, left) = (line.wrapping_offset(step), opaque(left - 1));
        }
    }

    #[inline(always)]
    fn down<W: Vectors, A: Copy>(
        self,
        start: A,
        given: W::Ints<S>,
        step: impl Fn(A, Step<S, L::Lanes, W>) -> A,
        join: impl Fn(A, A) -> A,
    ) -> A {
        let Lines(simd, mut source, count, &ShortLanes { rows, values, .. }, _) = self;
        let (mut even, mut odd, mut index, mut left) = (start, start, splat::<S, W>(simd, 0), rows);
        macro_rules! advance {
            ($way:ident) => {
                // SAFETY: the lanes lie within the tile. Those past its edge make no result.
                let x = unsafe { load_lanes::<S, L>(simd, source, Some(count)) };
                $way = apply::<S, _, _, _>(&step, $way, Step { x, live: Live(None), index, given });
                (source, left) = (source.wrapping_offset(values.stride), left - 1);
                index += splat::<S, W>(simd, 1);
                if left == 0 {
                    break;
                }
            };
        }
        loop {
            advance!(even);
            advance!(odd);
            left = opaque(left);
        }
        apply::<S, _, _, _>(&join, even, odd)
    }
}
