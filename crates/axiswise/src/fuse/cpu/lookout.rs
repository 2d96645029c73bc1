//! What chains prefetch of a port that comes from far away.

use super::code::Code;
use crate::TensorRef;
use axiswise_chain::{Ahead, STRIP_BYTES};

/// A pass whose tensors span more than the first finds them in memory. Beyond the second it may, and
/// then the CPU's own prefetchers lose track of short rows, which are not read in order.
pub(super) const FAR_BYTES: [usize; 2] = [16 << 20, 3 << 20];
/// A chain that is all of a pass, and has a long link, prefetches from the second cache on.
const HIDDEN_BYTES: usize = 64 << 10;
/// Elements that lie further apart than this are not prefetched.
const WIDEST: usize = 32;
/// How far the prefetches run ahead of the strip that a chain is working on.
const AHEAD_BYTES: usize = 2 << 10;
/// Rows with fewer elements are short.
const SHORT_ROW: usize = 128;
/// Reversed rows up to this long are prefetched whole, in the order in which they follow each other.
const WHOLE_ROW_BYTES: usize = 32 << 10;

/// How a pass prefetches.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Sight {
    /// The first chain looks a little way ahead of its loads.
    Near,
    /// The chains share the next tile between them: the long ones, if there are any.
    NextTile,
}

/// How a pass should prefetch, given the `len` elements that it visits in each of these tensors, in
/// tiles of these extents. It `rereads` if it has steps after its first.
pub(super) fn sight<'a>(
    code: &Code,
    len: usize,
    tensors: impl Iterator<Item = &'a TensorRef>,
    [rows, columns]: [usize; 2],
    rereads: bool,
) -> Option<Sight> {
    // Small gaps take room in the cache too, and repeated elements take none.
    let spanned = |x: &TensorRef| {
        x.layout
            .reach(x.dtype.size())
            .map_or(0, |reach| reach.len())
            .min(len.saturating_mul(2 * x.dtype.size()))
    };
    let bytes = tensors.map(spanned).fold(0, usize::saturating_add);
    let is_ragged = columns < SHORT_ROW && (rereads || !columns.is_multiple_of(16));
    match bytes >= if hides(code, rereads) { HIDDEN_BYTES } else { FAR_BYTES[0] } {
        true if rereads => Some(Sight::NextTile),
        true => Some(Sight::Near),
        false => (bytes >= FAR_BYTES[1] && rows >= 8 && is_ragged).then_some(Sight::Near),
    }
}

/// Whether a long link can fetch a strip's outputs, and the next strip's inputs, at no cost.
pub(super) fn hides(code: &Code, rereads: bool) -> bool {
    code.long_chains > 0 && !rereads
}

#[derive(Clone, Copy)]
pub(super) struct Lookout {
    /// From a tile's first element to the first that is prefetched.
    pub distance: isize,
    /// As in [`Ahead`].
    pub step: isize,
    pub sight: Sight,
}

impl Lookout {
    /// For a tile whose elements are one stretch of memory.
    pub fn of(
        code: &Code,
        [rows, columns]: [usize; 2],
        [down, across]: [isize; 2],
        sight: Sight,
    ) -> Option<Lookout> {
        let (row_bytes, mut near) = (columns * across.unsigned_abs(), AHEAD_BYTES);
        let stride = match () {
            _ if rows == 1 => across,
            _ if down.unsigned_abs() == row_bytes && row_bytes <= WHOLE_ROW_BYTES => {
                let turns_back = down.signum() != across.signum();
                near += 2 * row_bytes * usize::from(turns_back);
                across.abs() * down.signum()
            }
            _ if down == columns as isize * across => across,
            _ if across == rows as isize * down => down,
            _ => return None,
        };
        let (distance, chains) = match sight {
            Sight::Near => {
                let strip = code.chains().next().map_or(0, |chain| STRIP_BYTES / chain.size);
                (near as isize * stride.signum() + strip as isize * stride, 1)
            }
            Sight::NextTile => {
                let chains = if code.long_chains > 0 { code.long_chains } else { code.chains };
                ((rows * columns) as isize * stride, chains.max(1))
            }
        };
        let step = stride * Ahead::PER as isize / chains as isize;
        (1..=WIDEST).contains(&stride.unsigned_abs()).then_some(Lookout { distance, step, sight })
    }
}
