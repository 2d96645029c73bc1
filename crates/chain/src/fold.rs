//! The reductions that a chain computes on the way.
//!
//! A sum first adds a few elements in the chain's own dtype, which may overflow where the true sum
//! does not. The run then reports a doubt, and its caller takes a more careful way.

use crate::Action;
use axiswise_dtype::DType;
use axiswise_simd::VECTOR_BYTES;
use std::sync::atomic::AtomicBool;

// Eight roundings in a row are the most that `f32` can afford.
/// The vectors of a row, and the rows of a column, between two carries.
pub(crate) const STRETCH: usize = 24;
pub(crate) const BAND: usize = 16;
/// A row of fewer vectors is not carried: four roundings join them, and four their lanes.
pub(crate) const UNCARRIED_VECTORS: usize = 8;
/// A row of at most so many, and a tail, has a loop of its own.
pub(crate) const FEW_VECTORS: usize = 4;
/// The most rows whose results are made together, where each row has one.
pub(crate) const CLOSED_ROWS: usize = 256;
/// The slot of such a row.
pub(crate) const QUARTER_BYTES: usize = VECTOR_BYTES / 4;

/// What a fold makes of the values that it is fed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Statistic {
    /// Within 2⁻²¹ · Σ|x| in `f32`. In `f64` it is within 2⁻⁴⁸ · Σ|x|, so a sum of sums holds too.
    Sum,
    /// The sum over the [length](Folding::length).
    Mean,
    /// The greatest value, or NaN if there is one.
    Max,
    /// The least value, or NaN if there is one.
    Min,
    /// [`Max`](Self::Max), of values without a sign bit.
    Peak,
    /// The root of the sum of the squares.
    Norm,
    /// The sum of the deviations from a rounded mean. It has no target: the next fold takes it.
    Drift,
    /// Of the same deviations as the [`Drift`](Self::Drift) before it.
    Variance {
        /// What the divisor lacks of the length.
        correction: f64,
        /// Whether the result is the square root.
        roots: bool,
    },
}

impl Statistic {
    /// The action that feeds it. That of a variance feeds its drift too.
    pub fn feed(self) -> Action {
        match self {
            Statistic::Sum | Statistic::Mean => Action::FeedSum,
            Statistic::Norm => Action::FeedNorm,
            Statistic::Drift | Statistic::Variance { .. } => Action::FeedDeviations,
            Statistic::Max => Action::FeedMax,
            Statistic::Min => Action::FeedMin,
            Statistic::Peak => Action::FeedPeak,
        }
    }

    /// Whether the same statistic of the results for parts of a lane is that of the lane.
    pub fn merges(self) -> bool {
        !matches!(self.feed(), Action::FeedNorm | Action::FeedDeviations)
    }

    /// Whether it adds, rather than compares.
    #[inline(always)]
    pub fn adds(self) -> bool {
        !matches!(self, Statistic::Max | Statistic::Min | Statistic::Peak)
    }
}

/// One reduction of a run.
#[derive(Clone, Copy, Debug)]
pub struct Fold {
    /// What it computes.
    pub statistic: Statistic,
    /// The operand that takes the results, side by side. A lane's result is written after the
    /// links have read the last of that lane.
    pub target: u32,
}

/// Which of a run's axes are reduced.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    /// Each column has a result.
    Down,
    /// Each row has a result.
    Along,
    /// The run has one result.
    Whole,
}

impl Direction {
    /// The bytes of state for each fold, in a run whose rows take `row_bytes` in its dtype.
    #[inline(always)]
    pub fn state_bytes(self, rows: usize, row_bytes: usize) -> usize {
        match self {
            Direction::Down => 2 * row_bytes.next_multiple_of(VECTOR_BYTES),
            Direction::Along => (2 + rows.min(CLOSED_ROWS).div_ceil(4)) * VECTOR_BYTES,
            Direction::Whole => 3 * VECTOR_BYTES,
        }
    }
}

/// What the folds of a run share.
#[derive(Clone, Copy, Debug)]
pub struct Folding {
    /// Which axes they reduce.
    pub direction: Direction,
    /// Room for each fold's [state](Direction::state_bytes), aligned to a cache line.
    pub states: *mut u8,
    /// What a mean divides by.
    pub length: f64,
    /// `f32` or `f64`, if sums are to be written in another dtype than the chain's.
    pub sums: Option<DType>,
    /// Set if a sum may have left the range of the dtype on the way.
    pub doubt: *const AtomicBool,
}
