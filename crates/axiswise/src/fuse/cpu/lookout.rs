//! What chains prefetch of a port that comes from far away.

use super::code::Code;
use crate::TensorRef;
use axiswise_chain::Ahead;

/// A pass whose ports span more than this finds them in memory.
const FAR_BYTES: usize = 16 << 20;
/// Elements that lie further apart than this are not prefetched.
const WIDEST: usize = 32;
/// How far the prefetches run ahead of the loads, within a tile.
const AHEAD_BYTES: usize = 3 << 10;
/// Rows with fewer elements are mostly read eight at a time.
const SHORT_ROW: usize = 256;
/// Reversed rows up to this long are prefetched whole, in the order in which they follow each other.
const WHOLE_ROW_BYTES: usize = 32 << 10;

/// Whether a pass should prefetch, given the `len` elements that it visits in each of these tensors.
pub(super) fn is_far<'a>(len: usize, tensors: impl Iterator<Item = &'a TensorRef>) -> bool {
    // Small gaps take room in the cache too, and repeated elements take none.
    let spanned = |x: &TensorRef| {
        x.layout
            .reach(x.dtype.size())
            .map_or(0, |reach| reach.len())
            .min(len.saturating_mul(2 * x.dtype.size()))
    };
    len >= FAR_BYTES >> 10 && tensors.map(spanned).fold(0, usize::saturating_add) >= FAR_BYTES
}

#[derive(Clone, Copy)]
pub(super) struct Lookout {
    /// From a tile's first element to the first that is prefetched.
    pub distance: isize,
    /// As in [`Ahead`].
    pub step: isize,
}

impl Lookout {
    /// For a tile whose elements are one stretch of memory. Code that `streams` looks a little way
    /// ahead of its loads, and other code at the next tile.
    pub fn of(
        code: &Code,
        [rows, columns]: [usize; 2],
        [down, across]: [isize; 2],
        streams: bool,
    ) -> Option<Lookout> {
        let (row_bytes, mut near) = (columns * across.unsigned_abs(), AHEAD_BYTES);
        let stride = match () {
            _ if rows == 1 => across,
            _ if down.unsigned_abs() == row_bytes && row_bytes <= WHOLE_ROW_BYTES => {
                let turns_back = down.signum() != across.signum();
                near +=
                    row_bytes * if columns < SHORT_ROW { 8 } else { 2 * usize::from(turns_back) };
                across.abs() * down.signum()
            }
            _ if down == columns as isize * across => across,
            _ if across == rows as isize * down => down,
            _ => return None,
        };
        let distance = if streams {
            near as isize * stride.signum()
        } else {
            (rows * columns) as isize * stride
        };
        let step = stride * Ahead::PER as isize / code.chains.max(1) as isize;
        (1..=WIDEST).contains(&stride.unsigned_abs()).then_some(Lookout { distance, step })
    }
}
