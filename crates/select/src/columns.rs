//! Short lanes, ranked side by side: each is a column, and a vector holds one row of many.

use crate::Keying;
use crate::key::{Job, Key, has_avx512};
use crate::keying::Coder;
use axiswise_simd::{VECTOR_BYTES, prelude::*};

/// A tile of elements, aligned to a vector, whose rows are padded to whole vectors.
#[derive(Clone, Copy)]
pub struct Columns {
    /// The first element.
    pub data: *mut u8,
    /// The length of each lane, at least 1.
    pub rows: usize,
    /// The number of lanes.
    pub lanes: usize,
}

impl Keying {
    /// The bytes from row to row of a tile of [`Columns`].
    #[inline]
    pub fn pitch(&self, lanes: usize) -> usize {
        (lanes * self.size()).next_multiple_of(VECTOR_BYTES)
    }

    /// Replaces each column by its sorted keys, and tells whether there was a NaN. With
    /// `spread_nan`, one NaN fills its column.
    ///
    /// # Safety
    /// The tile is valid.
    pub unsafe fn sort_columns(&self, tile: Columns, spread_nan: bool) -> bool {
        // SAFETY: the caller's promise.
        unsafe { self.run(Sort { tile, spread_nan, any_nan: false }).any_nan }
    }
}

struct Sort {
    tile: Columns,
    spread_nan: bool,
    any_nan: bool,
}

impl Job for Sort {
    #[inline(always)]
    unsafe fn run<S: Simd, K: Key>(&mut self, simd: S, keying: &Keying) {
        let (coder, Columns { data, rows, lanes }) = (keying.coder::<S, K>(simd), self.tile);
        let (data, width) = (data.cast::<K::Vector<S>>(), lanes.div_ceil(K::LANES));
        // SAFETY: every vector lies in the tile, and padding is written before it is read.
        unsafe {
            match rows {
                ..=4 => return self.in_registers::<S, K, 4>(simd, &coder),
                5..=8 => return self.in_registers::<S, K, 8>(simd, &coder),
                9..=16 if has_avx512(simd) => return self.in_registers::<S, K, 16>(simd, &coder),
                17..=26 if has_avx512(simd) => return self.in_registers::<S, K, 26>(simd, &coder),
                _ => {}
            }
            for column in 0..width {
                let mut nans = SimdMask::splat(simd, false);
                for row in 0..rows {
                    let place = data.add(row * width + column);
                    let elements = K::load_some(simd, place.cast(), lanes - column * K::LANES);
                    nans = coder.is_nan(elements) | nans;
                    place.write(coder.keys(elements));
                }
                if nans.any_true() {
                    self.any_nan = true;
                    for row in 0..if self.spread_nan { rows } else { 0 } {
                        let place = data.add(row * width + column);
                        *place = nans.select(coder.nan, *place);
                    }
                }
            }
            // Batcher's merge exchange. Each step compares runs of `run` rows, `gap` rows apart.
            let half = rows.next_power_of_two() / 2;
            let mut run = half;
            while run > 0 {
                let (mut start, mut gap, mut next) = (0, run, half);
                loop {
                    let mut row = start;
                    while row + gap < rows {
                        let (low, high) = (data.add(row * width), data.add((row + gap) * width));
                        for i in 0..run.min(rows - gap - row) * width {
                            let (a, b) = (*low.add(i), *high.add(i));
                            *low.add(i) = SimdBase::min(a, b);
                            *high.add(i) = SimdBase::max(a, b);
                        }
                        row += 2 * run;
                    }
                    if next == run {
                        break;
                    }
                    (start, gap, next) = (run, next - run, next / 2);
                }
                run /= 2;
            }
        }
    }
}

/// One step of the merge exchange, unrolled.
#[inline(always)]
fn exchange<S: Simd, V: SimdBase<S>, const N: usize>(
    keys: &mut [V; N],
    run: usize,
    start: usize,
    gap: usize,
) {
    for low in 0..N {
        if low & run == start && low + gap < N {
            let (a, b) = (keys[low], keys[low + gap]);
            (keys[low], keys[low + gap]) = (a.min(b), a.max(b));
        }
    }
}

impl Sort {
    /// Sorts up to `N` rows, padded with the highest key.
    #[inline(always)]
    unsafe fn in_registers<S: Simd, K: Key, const N: usize>(
        &mut self,
        simd: S,
        coder: &Coder<S, K>,
    ) {
        let (Columns { data, rows, lanes }, spread_nan) = (self.tile, self.spread_nan);
        let (data, width) = (data.cast::<K::Vector<S>>(), lanes.div_ceil(K::LANES));
        for column in 0..width {
            let mut keys = [K::splat(simd, K::HIGHEST.into()); N];
            let mut nans = SimdMask::splat(simd, false);
            let place = |row: usize| data.wrapping_add(row * width + column);
            for (row, keys) in keys.iter_mut().enumerate() {
                if row < rows {
                    // SAFETY: the lanes lie in the tile.
                    let elements =
                        unsafe { K::load_some(simd, place(row).cast(), lanes - column * K::LANES) };
                    (*keys, nans) = (coder.keys(elements), coder.is_nan(elements) | nans);
                }
            }
            // The steps for 32 rows, spelt out so that each has constant places.
            macro_rules! steps {
                ($($run:literal: $($gap:literal)*;)*) => {$(
                    exchange(&mut keys, $run, 0, $run);
                    $(exchange(&mut keys, $run, $run, $gap);)*
                )*};
            }
            steps!(16: ; 8: 8; 4: 12 4; 2: 14 6 2; 1: 15 7 3 1;);
            self.any_nan |= nans.any_true();
            let spoilt = nans & SimdMask::splat(simd, spread_nan);
            for (row, &keys) in keys.iter().enumerate() {
                if row < rows {
                    // SAFETY: the vector lies in the tile.
                    unsafe { place(row).write(spoilt.select(coder.nan, keys)) };
                }
            }
        }
    }
}
