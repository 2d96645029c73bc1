//! Short lanes, ranked side by side: each is a column, and a vector holds one row of many.

use crate::Keying;
use crate::key::{Job, Key, Mask};
use crate::keying::Coder;
use crate::network::{ordered, sort, sort_bitonic};
use axiswise_simd::{VECTOR_BYTES, opaque, prelude::*, register_bytes};
use std::ops::Range;

/// The rows that are sorted in registers.
const BLOCK: usize = 16;

/// Lanes of elements, as the columns of rows at any alignment. Results go to tiles, which are
/// aligned to a vector, and whose rows are [padded](Keying::pitch) to whole vectors.
#[derive(Clone, Copy)]
pub struct Columns {
    /// The first element, and the bytes from row to row.
    pub source: (*const u8, isize),
    /// The length of each lane, at least 1.
    pub rows: usize,
    /// The number of lanes.
    pub lanes: usize,
}

impl Columns {
    /// One vector of a row, with zeros after the last column.
    #[inline(always)]
    pub(crate) unsafe fn load<S: Simd, K: Key>(
        self,
        simd: S,
        row: usize,
        vector: usize,
    ) -> K::Vector<S> {
        let (start, first) =
            (self.source.0.wrapping_offset(row as isize * self.source.1), vector * K::LANES);
        // SAFETY: the caller's vector starts within the row.
        unsafe { K::load_some(simd, start.cast::<K>().wrapping_add(first), self.lanes - first) }
    }

    /// The rows that a tile of `rows` must have room for, to be sorted.
    #[inline]
    pub fn padded(rows: usize) -> usize {
        if rows <= BLOCK / 2 { rows } else { rows.next_multiple_of(BLOCK) }
    }
}

impl Keying {
    /// The bytes from row to row of a tile for [`Columns`].
    #[inline]
    pub fn pitch(&self, lanes: usize) -> usize {
        (lanes * self.size()).next_multiple_of(VECTOR_BYTES)
    }

    /// Writes each column's keys to `tile`, of which the `wanted` rows are as if sorted, and tells
    /// whether there was a NaN. With `spread_nan`, one NaN fills its column; without, it has all
    /// rows sorted.
    ///
    /// # Safety
    /// The columns are readable, and have the wanted rows. The tile is [`padded`](Columns::padded),
    /// and either holds the columns or is apart from them.
    pub unsafe fn sort_columns(
        &self,
        columns: Columns,
        tile: *mut u8,
        wanted: Range<usize>,
        spread_nan: bool,
    ) -> bool {
        // SAFETY: the caller's promise.
        unsafe { self.run(Sort { columns, tile, wanted, spread_nan, any_nan: false }).any_nan }
    }
}

struct Sort {
    columns: Columns,
    tile: *mut u8,
    wanted: Range<usize>,
    spread_nan: bool,
    any_nan: bool,
}

impl Job for Sort {
    #[inline(always)]
    unsafe fn run<S: Simd, K: Key>(&mut self, simd: S, keying: &Keying) {
        let (coder, columns @ Columns { rows, lanes, .. }) =
            (keying.coder::<S, K>(simd), self.columns);
        let (width, tile) = (lanes.div_ceil(K::LANES), self.tile);
        let strip = |column: usize| Strip::<S, K> {
            first: tile.cast::<K::Vector<S>>().wrapping_add(column),
            width,
            columns,
            column,
        };
        // SAFETY: every vector lies in the tile, and padding is written before it is read.
        unsafe {
            for strip in (0..width).map(strip) {
                let mut nans = SimdMask::splat(simd, false);
                match rows {
                    ..=4 => nans = strip.sort::<4>(simd, &coder, 0..rows),
                    5..=8 => nans = strip.sort::<8>(simd, &coder, 0..rows),
                    _ => {
                        for top in (0..rows.div_ceil(BLOCK)).map(|block| block * BLOCK) {
                            nans = strip.sort::<BLOCK>(simd, &coder, top..rows) | nans;
                        }
                    }
                }
                if nans.any_true() {
                    self.any_nan = true;
                    for row in if self.spread_nan { 0..rows } else { 0..0 } {
                        *strip.row(row) = nans.select(coder.nan, *strip.row(row));
                    }
                }
            }
            let wanted =
                if self.any_nan && !self.spread_nan { 0..rows } else { self.wanted.clone() };
            for strip in (0..if rows > BLOCK { width } else { 0 }).map(strip) {
                strip.merge_blocks(Columns::padded(rows), &wanted);
            }
        }
    }
}

/// One vector of a tile's columns.
struct Strip<S: Simd, K: Key> {
    first: *mut K::Vector<S>,
    /// The vectors from row to row.
    width: usize,
    /// The elements, and its number among their vectors.
    columns: Columns,
    column: usize,
}

impl<S: Simd, K: Key> Strip<S, K> {
    #[inline(always)]
    fn row(&self, row: usize) -> *mut K::Vector<S> {
        self.first.wrapping_add(row * self.width)
    }

    /// Sorts the first `N` of `rows`, padded with the highest key, and gives the columns with NaNs.
    #[inline(always)]
    unsafe fn sort<const N: usize>(
        &self,
        simd: S,
        coder: &Coder<S, K>,
        rows: Range<usize>,
    ) -> Mask<S, K> {
        let highest = K::splat(simd, K::HIGHEST.into());
        let (mut keys, mut nans) = ([highest; N], SimdMask::splat(simd, false));
        // Narrower registers cannot hold a block of whole vectors.
        let in_tile = const { N == BLOCK && register_bytes::<S>() < VECTOR_BYTES };
        // SAFETY: the lanes are readable, and the vectors lie in the padded tile.
        unsafe {
            #[allow(clippy::needless_range_loop, reason = "the tile may take the keys instead")]
            for row in 0..if in_tile { opaque(N) } else { N } {
                let mut key = highest;
                if row < rows.len() {
                    let elements = self.columns.load::<S, K>(simd, rows.start + row, self.column);
                    (key, nans) = (coder.keys(elements), coder.is_nan(elements) | nans);
                }
                if in_tile { self.row(rows.start + row).write(key) } else { keys[row] = key }
            }
            if in_tile {
                self.sort_block::<false>(rows.start);
                return nans;
            }
            sort(&mut keys);
            for (row, &keys) in keys.iter().enumerate() {
                if N == BLOCK || row < rows.len() {
                    self.row(rows.start + row).write(keys);
                }
            }
        }
        nans
    }

    /// Bitonic merges of ever longer sorted runs. Rows past the end would hold the highest key, and
    /// never move. The last merge leaves out what cannot reach the `wanted` rows.
    #[inline(always)]
    unsafe fn merge_blocks(&self, rows: usize, wanted: &Range<usize>) {
        let mut run = BLOCK;
        while run < rows {
            let wanted = if 2 * run < rows { 0..rows } else { wanted.clone() };
            let mut gap = run;
            while gap >= BLOCK / 2 {
                // Each stretch of twice the gap is put in order with itself.
                let mut top = wanted.start & !(2 * gap - 1);
                while top < wanted.end {
                    // SAFETY: the rows of each step are below `rows`, a multiple of a block.
                    unsafe {
                        if gap < BLOCK {
                            self.sort_block::<true>(top);
                        } else {
                            for high in top + gap..rows.min(top + 2 * gap) {
                                let low = if gap == run {
                                    2 * (top + gap) - 1 - high
                                } else {
                                    high - gap
                                };
                                (*self.row(low), *self.row(high)) =
                                    ordered(*self.row(low), *self.row(high));
                            }
                        }
                    }
                    top += 2 * gap;
                }
                gap /= 2;
            }
            run *= 2;
        }
    }

    /// Sorts the block from `top` on, a register of each row at a time.
    #[inline(always)]
    unsafe fn sort_block<const BITONIC: bool>(&self, top: usize) {
        let parts = const { VECTOR_BYTES / register_bytes::<S>() };
        for part in 0..if parts > 1 { opaque(parts) } else { 1 } {
            let place =
                |row: usize| self.row(top + row).cast::<K::Register<S>>().wrapping_add(part);
            // SAFETY: the caller's block lies in the tile.
            unsafe {
                let mut keys = [*place(0); BLOCK];
                for (row, keys) in keys.iter_mut().enumerate() {
                    *keys = *place(row);
                }
                if BITONIC {
                    sort_bitonic(&mut keys)
                } else {
                    sort(&mut keys)
                }
                for (row, &keys) in keys.iter().enumerate() {
                    place(row).write(keys);
                }
            }
        }
    }
}
