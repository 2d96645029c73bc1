//! Finds the piece of a long row that holds its first extreme, so that only that is searched.
//!
//! A piece's extreme takes a fraction of the work of its position, and in lanes of the elements'
//! own width. The first extreme of the pieces' extremes is in the same piece as the row's.

use crate::{Direction, Finish, Reducer, Request, Rows, Skip, Statistic, Tile};
use axiswise_simd::{Isa, VECTOR_BYTES};
use std::mem::MaybeUninit;

/// The fewest elements in a row that is worth it.
pub(crate) const SIEVED: usize = 6 << 10;
const PIECE_BYTES: usize = 2 << 10;
/// The most pieces that are compared at once.
const PIECES: usize = 128;

#[repr(C, align(64))]
struct Vectors<const N: usize>([[u8; VECTOR_BYTES]; N]);

impl Reducer {
    /// As [`update`](Self::update), for the positions of this `statistic`.
    #[inline(never)]
    pub(crate) unsafe fn sieve(&self, isa: Isa, tile: &Tile, statistic: Statistic) {
        let ([down, across], mut tile) = (tile.index_strides, *tile);
        let runs_on = tile.values.stride == (tile.columns * self.input.size()) as isize
            && down == across.wrapping_mul(tile.columns as i64);
        if tile.direction == Direction::Whole && tile.mask.data.is_null() && runs_on {
            (tile.rows, tile.columns) = (1, tile.rows * tile.columns);
        }
        if tile.columns < SIEVED
            || tile.direction == Direction::Down
            || !tile.mask.data.is_null()
            || self.settings.finite
        {
            // SAFETY: the caller's promise.
            return unsafe { self.feed(isa, &tile) };
        }
        let (dtype, skip) =
            (self.input, if self.settings.skips { Skip::NaN } else { Skip::Nothing });
        let extreme = Request { statistic, dtype, result: dtype, skip, length: 0 }.reducer();
        let piece = PIECE_BYTES / dtype.size();
        let mut fresh = tile.fresh;
        for row in 0..tile.rows {
            let data = tile.values.data.wrapping_offset(row as isize * tile.values.stride);
            let mut states = tile.states;
            if tile.direction == Direction::Along {
                (states, fresh) = (states.wrapping_add(row * self.kernels.state.bytes), tile.fresh);
            }
            let mut next = 0;
            while next < tile.columns {
                let (mut first, mut columns) = (next, tile.columns - next);
                let pieces = (columns / piece).min(PIECES);
                next += if pieces > 0 { pieces * piece } else { columns };
                // SAFETY: the caller's promise, and the pieces lie within the row.
                unsafe {
                    if pieces > 0 {
                        let start = data.add(first * dtype.size());
                        first += piece * self.best_piece(isa, &extreme, start, pieces, tile.lead);
                        columns = piece;
                    }
                    let values = Rows::new(data.add(first * dtype.size()), 0, 1, 0);
                    let index = tile.index + row as i64 * down + first as i64 * across;
                    self.feed(
                        isa,
                        &Tile { rows: 1, columns, values, states, fresh, index, lead: 0, ..tile },
                    );
                }
                fresh = false;
            }
        }
    }

    /// Which of the adjacent `pieces` at `data` has the first extreme.
    unsafe fn best_piece(
        &self,
        isa: Isa,
        extreme: &Reducer,
        data: *const u8,
        pieces: usize,
        lead: isize,
    ) -> usize {
        let mut states = MaybeUninit::<Vectors<PIECES>>::uninit();
        let mut extremes = MaybeUninit::<[u64; PIECES]>::uninit();
        let (states, extremes) = (states.as_mut_ptr().cast(), extremes.as_mut_ptr().cast());
        let (extents, mut best) = ([pieces, PIECE_BYTES / self.input.size()], 0i64);
        let values = Rows::new(data, PIECE_BYTES as isize, pieces, PIECE_BYTES);
        let row = Tile::new([1, pieces], Rows::new(extremes, 0, 1, 0), Direction::Whole, states);
        // SAFETY: the caller's promise. An extreme's state is one vector, and a position's two.
        unsafe {
            extreme
                .feed(isa, &Tile { lead, ..Tile::new(extents, values, Direction::Along, states) });
            extreme.fold(isa, states, pieces);
            extreme.finish(isa, &Finish { count: pieces, ..Finish::one(states, extremes) });
            self.feed(isa, &Tile { index_strides: [0, 1], ..row });
            self.fold(isa, states, 1);
            self.finish(isa, &Finish::one(states, (&raw mut best).cast()));
        }
        // It is −1 if all are skipped.
        best.max(0) as usize
    }
}
