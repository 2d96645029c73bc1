//! The loops over short lanes: down columns, and along rows whose vectors are then transposed.

use super::{Args, Batch, ShortLanes, Shortcut, Step};
use crate::Finish;
use crate::loops::{Lanes, Live, Load, Results, Vectors, fold_lanes, join_neighbours};
use crate::loops::{apply, join_halves, join_quarters, load_lanes, part, pattern};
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

    #[inline(always)]
    fn along<W: Vectors, const PAIRED: bool, A: Copy>(
        self,
        start: A,
        given: W::Ints<S>,
        step: impl Fn(A, Step<S, L::Lanes, W>) -> A,
        join: impl Fn(A, A) -> A,
    ) -> A {
        let Lines(simd, data, count, &ShortLanes { values, .. }, _) = self;
        if const { ROWS == LONE } {
            let [row, ..] =
                self.rows::<W, PAIRED, 1, A>(data, [0], [given; 1], start, &step, &join);
            let halves = join_halves::<S, A>(row, row, &join);
            let mut all = join_quarters::<S, A>(halves, halves, &join);
            for _ in 0..(W::LEN / TOGETHER).ilog2() {
                all = join_neighbours::<S, W, A>(all, all, &join);
            }
            return all;
        }
        let mut packed = [MaybeUninit::<A>::uninit(); VECTOR_BYTES / TOGETHER];
        let (mut first, mut next) = (0, data);
        let mut offsets = [0, 1, 2, 3].map(|row| row * values.stride);
        macro_rules! next_rows {
            ($n:literal) => {{
                let data = if $n == TOGETHER || first < count { next } else { data };
                if first + $n > count {
                    // Past the last row, the first stands in.
                    std::hint::cold_path();
                    for row in 1..$n {
                        offsets[row] = if first + row < count { offsets[row] } else { 0 };
                    }
                }
                let mut givens = [given; $n];
                for (row, lanes) in givens.iter_mut().enumerate() {
                    *lanes = W::Ints::splat(simd, given.as_slice()[first % W::LEN / $n * $n + row]);
                }
                (first, next) = (opaque(first + $n), next.wrapping_offset($n * values.stride));
                let offsets = std::array::from_fn(|row| offsets[row]);
                self.rows::<W, PAIRED, $n, A>(data, offsets, givens, start, &step, &join)
            }};
        }
        loop {
            let (place, mut halves) = (first / TOGETHER % packed.len(), [start; 2]);
            // The accumulators of four rows may take eight registers.
            if const { size_of::<A>() <= 2 * register_bytes::<S>() } {
                let [a, b, c, d] = next_rows!(4);
                halves = [join_halves::<S, A>(a, b, &join), join_halves::<S, A>(c, d, &join)];
            } else {
                loop {
                    let [a, b] = next_rows!(2);
                    halves = [halves[1], join_halves::<S, A>(a, b, &join)];
                    if first % TOGETHER == 0 {
                        break;
                    }
                }
            }
            packed[place].write(join_quarters::<S, A>(halves[0], halves[1], &join));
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

    /// The accumulators of the `N` rows at these `offsets`.
    #[inline(always)]
    fn rows<W: Vectors, const PAIRED: bool, const N: usize, A: Copy>(
        self,
        mut layer: *const u8,
        offsets: [isize; N],
        givens: [W::Ints<S>; N],
        start: A,
        step: &impl Fn(A, Step<S, L::Lanes, W>) -> A,
        join: &impl Fn(A, A) -> A,
    ) -> [A; N] {
        let Lines(simd, data, count, &ShortLanes { columns, values, layers, .. }, _) = self;
        let (whole, last) = ((columns - 1) / W::LEN, (columns - 1) % W::LEN + 1);
        let (live, bytes) = (Live(Some(first_lanes(simd, last))), W::LEN * L::SIZE);
        let final_step = (count as isize - 1) * values.stride + (whole * bytes) as isize;
        let loaded = part(simd, data.wrapping_offset(final_step), bytes, values, last);
        let loaded = loaded.unwrap_or(W::LEN);
        let (mut rows, mut left, mut index) = ([start; N], layers.0, W::iota(simd));
        loop {
            let (mut source, mut steps) = (layer, whole);
            macro_rules! stepped {
                ($total:expr, $row:ident, $ahead:literal, $count:expr, $live:expr) => {{
                    let source = source.wrapping_offset(offsets[$row]).wrapping_add($ahead * bytes);
                    // SAFETY: the elements lie within the tile.
                    let x = unsafe { load_lanes::<S, L>(simd, source, $count) };
                    apply::<S, _, _, _>(
                        step,
                        $total,
                        Step { x, live: $live, index, given: givens[$row] },
                    )
                }};
            }
            while steps > usize::from(PAIRED) {
                for row in 0..N {
                    rows[row] = if PAIRED {
                        let front = stepped!(start, row, 0, None, Live(None));
                        apply::<S, _, _, _>(
                            join,
                            rows[row],
                            stepped!(front, row, 1, None, Live(None)),
                        )
                    } else {
                        stepped!(rows[row], row, 0, None, Live(None))
                    };
                }
                source = source.wrapping_add(bytes << u32::from(PAIRED));
                steps = opaque(steps - 1 - usize::from(PAIRED));
                index += splat::<S, W>(simd, W::LEN);
            }
            if PAIRED && steps == 1 {
                for row in 0..N {
                    let front = stepped!(start, row, 0, None, Live(None));
                    rows[row] = apply::<S, _, _, _>(
                        join,
                        rows[row],
                        stepped!(front, row, 1, Some(loaded), live),
                    );
                }
            } else {
                for row in 0..N {
                    rows[row] = stepped!(rows[row], row, 0, Some(loaded), live);
                }
            }
            if left == 1 {
                return rows;
            }
            (layer, left) = (layer.wrapping_offset(layers.1), opaque(left - 1));
            index += splat::<S, W>(simd, last);
        }
    }
}
