//! Cuts a run into bands of rows, and covers each with blocks: wide ones along long rows, tall ones
//! down short rows, and partial ones for what is left.
//!
//! The kind of block that an element falls in sets the order of a fold's additions, so it does not
//! depend on the instruction set.

use crate::Run;
use crate::blocks::{PartBlocks, TallBlocks, WideBlocks};
use crate::float::Element;
use crate::fold::{BAND, Direction};
use crate::machine::MOST;
use crate::{results::Close, states::Open};
use axiswise_simd::{Dispatch, Isa, VECTOR_BYTES};
use std::{ops::Range, ptr::null_mut};

/// The rows of a column between two carries.
const CARRIED_ROWS: usize = 24;
/// The rows in a band with wide blocks, whose tails should still be in the cache.
const WIDE_ROWS: usize = 16;

/// The code for chains of one dtype. Each part is a function of its own, so that its loop has the
/// registers to itself.
pub struct Kernels {
    lanes: usize,
    open: Dispatch<Band>,
    wide: Dispatch<Band>,
    tall: Dispatch<Band>,
    part: Dispatch<Band>,
    /// By direction.
    close: [Dispatch<Band>; 3],
}

/// Some rows of a run that meets its conditions.
pub struct Band {
    pub run: *const Run,
    pub top: usize,
    pub bottom: usize,
    /// Whether streaming stores need each row's wide blocks to start after a head.
    pub has_heads: bool,
    /// How the folds reduce. Without any, it is `Along`.
    pub direction: Direction,
    /// Whether the sums are too long to stay in their parts.
    pub carries: bool,
    /// Whether the first block of each row sets its parts, so that they need no clearing.
    pub overwrites: bool,
    /// The most rows that a band of the run has.
    pub height: usize,
    pub states: *mut u8,
    pub slots: usize,
}

impl Kernels {
    pub(crate) const fn of<T: Element>() -> Kernels {
        Kernels {
            lanes: VECTOR_BYTES / size_of::<T>(),
            open: Dispatch::of::<Open<T>>(),
            wide: Dispatch::of::<WideBlocks<T>>(),
            tall: Dispatch::of::<TallBlocks<T>>(),
            part: Dispatch::of::<PartBlocks<T>>(),
            close: [
                Dispatch::of::<Close<T, 0>>(),
                Dispatch::of::<Close<T, 1>>(),
                Dispatch::of::<Close<T, 2>>(),
            ],
        }
    }

    /// Runs a chain.
    ///
    /// # Safety
    /// The CPU has `isa`, and `run` meets the conditions that its type documents.
    #[inline]
    pub unsafe fn call(&self, isa: Isa, run: &Run) {
        let (Run { rows, columns, .. }, width) = (*run, MOST * self.lanes);
        let folds = !run.folds.is_empty();
        let has_heads = run.stream.is_some() && !folds && columns >= 4 * width;
        let (direction, states) = (Direction::Along, null_mut());
        let mut band = Band {
            run,
            top: 0,
            bottom: 0,
            has_heads,
            direction,
            carries: false,
            overwrites: false,
            height: rows.min(if columns < width { BAND } else { WIDE_ROWS }),
            states,
            slots: 0,
        };
        // SAFETY: the caller's promise, and each band lies within the run.
        unsafe {
            if folds {
                let folding = &*run.folding;
                (band.direction, band.states) = (folding.direction, folding.states);
                band.slots = folding
                    .direction
                    .slots(band.height, (columns + self.lanes - 1) >> self.lanes.trailing_zeros());
                // Eight roundings in a row are the most that `f32` can afford.
                band.carries = folding.sums.is_some()
                    || match folding.direction {
                        Direction::Down => rows > 8,
                        Direction::Along => columns > 5 * self.lanes,
                        Direction::Whole => columns > 5 * self.lanes || rows > 1,
                    };
            }
            let is_down = band.direction == Direction::Down;
            while band.bottom < rows {
                let left = rows - band.bottom;
                let is_tall = left >= MOST && !has_heads;
                let height = if is_tall {
                    (left / MOST * MOST).min(if is_down { CARRIED_ROWS } else { band.height })
                } else {
                    left
                };
                (band.top, band.bottom) = (band.bottom, band.bottom + height);
                band.overwrites = is_tall && !band.carries && band.direction == Direction::Along;
                if folds && !band.overwrites {
                    self.open.call(isa, &band);
                }
                let has_wide = columns >= width && !(is_tall && is_down);
                if has_wide {
                    self.wide.call(isa, &band);
                }
                if !has_wide || has_heads || columns & (width - 1) != 0 {
                    if is_tall { &self.tall } else { &self.part }.call(isa, &band);
                }
                if folds && (band.bottom == rows || band.direction == Direction::Along) {
                    self.close[band.direction as usize].call(isa, &band);
                }
            }
        }
    }
}

impl Band {
    /// The columns of `row` that wide blocks cover, with vectors of `lanes`.
    #[inline(always)]
    pub fn wide_part(&self, run: &Run, row: usize, lanes: usize) -> Range<usize> {
        let head = match run.stream {
            Some((output, size)) if self.has_heads => {
                (output.at(row, 0, 0).data.addr().wrapping_neg() % VECTOR_BYTES)
                    >> size.trailing_zeros()
            }
            _ => 0,
        };
        head..head + (run.columns - head) / (MOST * lanes) * (MOST * lanes)
    }
}
