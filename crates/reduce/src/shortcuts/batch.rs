//! The loops over short lanes: down columns, and along rows whose vectors are then transposed.

use super::{Args, Batch, ShortLanes, Shortcut, Step};
use crate::Finish;
use crate::loops::{Lanes, Live, Load, Results, Vectors, fold_lanes, join_neighbours};
use crate::loops::{apply, join_quarters, load_lanes, pattern};
use axiswise_simd::*;
use std::{marker::PhantomData, mem::MaybeUninit};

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
struct Lines<'a, S, L, const ROWS: usize>(S, *const u8, usize, &'a ShortLanes, PhantomData<L>);

impl<S: Copy, L, const ROWS: usize> Copy for Lines<'_, S, L, ROWS> {}
impl<S: Copy, L, const ROWS: usize> Clone for Lines<'_, S, L, ROWS> {
    fn clone(&self) -> Self {
        *self
    }
}

/// `value` in each lane of `W`.
#[inline(always)]
fn splat<S: Simd, W: Vectors>(simd: S, value: usize) -> W::Ints<S> {
    pattern(simd, crate::bits::every_lane(VECTOR_BYTES / W::LEN).wrapping_mul(value as u64))
}

impl<S: Simd, L: Load, W: Vectors, const ROWS: usize> Batch<S, L::Lanes, W>
    for Lines<'_, S, L, ROWS>
{
    #[inline(always)]
    fn fold<const SPLIT: bool, A: Copy>(
        self,
        start: A,
        given: W::Ints<S>,
        step: impl Fn(A, Step<S, L::Lanes, W>) -> A,
        join: impl Fn(A, A) -> A,
    ) -> A {
        if const { ROWS == COLUMNS } {
            self.down(start, given, step, join)
        } else {
            self.along::<W, SPLIT, A>(start, given, step, join)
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

    #[inline(always)]
    fn along<W: Vectors, const SPLIT: bool, A: Copy>(
        self,
        start: A,
        given: W::Ints<S>,
        step: impl Fn(A, Step<S, L::Lanes, W>) -> A,
        join: impl Fn(A, A) -> A,
    ) -> A {
        let Lines(simd, data, count, &ShortLanes { columns, values, layers, .. }, _) = self;
        let (whole, last) = ((columns - 1) / W::LEN, (columns - 1) % W::LEN + 1);
        let live = Live(Some(first_lanes(simd, last)));
        let together = if const { is_compact::<S>() } { opaque(ROWS) } else { ROWS };
        let mut packed = [MaybeUninit::<A>::uninit(); VECTOR_BYTES / TOGETHER];
        let (mut first, mut offsets) = (0, [0, 1, 2, 3].map(|row| row * values.stride));
        loop {
            if first + TOGETHER > count {
                // Past the last row, the first stands in.
                offsets[3] = 0;
                offsets[2] = if first + 2 < count { offsets[2] } else { 0 };
                offsets[1] = if first + 1 < count { offsets[1] } else { 0 };
            }
            let mut givens = [given; TOGETHER];
            for (row, own) in givens.iter_mut().enumerate() {
                *own = W::Ints::splat(
                    simd,
                    given.as_slice()[first % W::LEN / TOGETHER * TOGETHER + row],
                );
            }
            let (mut rows, mut others) = ([start; TOGETHER], [start; TOGETHER]);
            let mut layer = data.wrapping_offset(first as isize * values.stride);
            let (mut left, mut index) = (layers.0, W::iota(simd));
            macro_rules! advance {
                ($source:expr, $count:expr, $live:expr) => {
                    for row in 0..together.min(TOGETHER) {
                        // SAFETY: the elements lie within the tile.
                        let x = unsafe {
                            load_lanes::<S, L>(simd, $source.offset(offsets[row]), $count)
                        };
                        let next = apply::<S, _, _, _>(
                            &step,
                            rows[row],
                            Step { x, live: $live, index, given: givens[row] },
                        );
                        (rows[row], others[row]) =
                            if SPLIT { (others[row], next) } else { (next, start) };
                    }
                };
            }
            loop {
                let (mut source, mut steps) = (layer, whole);
                while steps > 0 {
                    advance!(source, None, Live(None));
                    (source, steps) = (source.wrapping_add(W::LEN * L::SIZE), opaque(steps - 1));
                    index += splat::<S, W>(simd, W::LEN);
                }
                advance!(source, Some(last), live);
                if left == 1 {
                    break;
                }
                (layer, left) = (layer.wrapping_offset(layers.1), opaque(left - 1));
                index += splat::<S, W>(simd, last);
            }
            for row in 0..if SPLIT { ROWS } else { 0 } {
                rows[row] = apply::<S, _, _, _>(&join, rows[row], others[row]);
            }
            if const { ROWS == LONE } {
                let mut all = join_quarters::<S, A>([rows[0]; TOGETHER], &join);
                for _ in 0..(W::LEN / TOGETHER).ilog2() {
                    all = join_neighbours::<S, W, A>(all, all, &join);
                }
                return all;
            }
            packed[first / TOGETHER % packed.len()].write(join_quarters::<S, A>(rows, &join));
            first = opaque(first + TOGETHER);
            if first >= count {
                break;
            }
        }
        let (packed, groups) = (packed.as_mut_ptr().cast::<A>(), first / TOGETHER);
        // SAFETY: each group of rows has written its place.
        unsafe {
            if const { W::LEN > 16 || is_compact::<S>() } {
                return fold_lanes::<S, W, A>(packed, groups, (W::LEN / TOGETHER).ilog2(), join);
            }
            let low = join_neighbours::<S, W, A>(*packed, *packed.add(1.min(groups - 1)), &join);
            if W::LEN == 8 {
                return low;
            }
            let (third, fourth) = (*packed.add(2.min(groups - 1)), *packed.add(groups - 1));
            join_neighbours::<S, W, A>(low, join_neighbours::<S, W, A>(third, fourth, &join), &join)
        }
    }
}
