//! Walks short rows side by side, and transposes their accumulators into a lane for each.

use super::batch::{LONE, Lines, TOGETHER, splat};
use super::{ShortLanes, Step};
use crate::loops::{Live, Load, Vectors, apply, load_lanes, part};
use crate::loops::{fold_lanes, join_halves, join_neighbours, join_quarters};
use axiswise_simd::*;
use std::mem::MaybeUninit;

impl<S: Simd, L: Load, const ROWS: usize> Lines<'_, S, L, ROWS> {
    #[inline(always)]
    pub(super) fn along<W: Vectors, const PAIRED: bool, A: Copy>(
        self,
        start: A,
        given: W::Ints<S>,
        step: impl Fn(A, Step<S, L::Lanes, W>) -> A,
        join: impl Fn(A, A) -> A,
    ) -> A {
        let Lines(simd, data, count, &ShortLanes { values, .. }, _) = self;
        if const { ROWS == LONE } {
            let [row] = self.rows::<W, PAIRED, 1, A>(data, [0], [given; 1], start, &step, &join);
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
                ($total:expr, $source:expr, $given:expr, $count:expr, $live:expr) => {{
                    // SAFETY: the elements lie within the tile.
                    let x = unsafe { load_lanes::<S, L>(simd, $source, $count) };
                    apply::<S, _, _, _>(step, $total, Step { x, live: $live, index, given: $given })
                }};
            }
            macro_rules! advance {
                ($paired:expr, $count:expr, $live:expr) => {
                    for row in 0..N {
                        let (source, given) = (source.wrapping_offset(offsets[row]), givens[row]);
                        rows[row] = if const { $paired } {
                            let front = stepped!(start, source, given, None, Live(None));
                            let pair = stepped!(front, source.add(bytes), given, $count, $live);
                            apply::<S, _, _, _>(join, rows[row], pair)
                        } else {
                            stepped!(rows[row], source, given, $count, $live)
                        };
                    }
                };
            }
            while steps > usize::from(PAIRED) {
                advance!(PAIRED, None, Live(None));
                source = source.wrapping_add(bytes << u32::from(PAIRED));
                steps = opaque(steps - 1 - usize::from(PAIRED));
                index += splat::<S, W>(simd, W::LEN);
            }
            if const { PAIRED } && steps == 1 {
                advance!(true, Some(loaded), live);
            } else {
                advance!(false, Some(loaded), live);
            }
            if left == 1 {
                return rows;
            }
            (layer, left) = (layer.wrapping_offset(layers.1), opaque(left - 1));
            index += splat::<S, W>(simd, last);
        }
    }
}
