//! The reductions that a chain computes on the way.
//!
//! A sum first adds a few elements in the chain's own dtype, which may overflow where the true sum
//! does not. The run then reports a doubt, and its caller takes a more careful way.

use crate::Action;
use axiswise_dtype::DType;
use axiswise_simd::VECTOR_BYTES;
use std::sync::atomic::AtomicBool;

/// The most rows whose results are made together, where each row has one.
pub(crate) const BAND: usize = 64;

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
    /// The action that feeds it.
    pub fn feed(self) -> Action {
        match self {
            Statistic::Sum | Statistic::Mean | Statistic::Drift => Action::FeedSum,
            Statistic::Norm | Statistic::Variance { .. } => Action::FeedSquares,
            Statistic::Max => Action::FeedMax,
            Statistic::Min => Action::FeedMin,
            Statistic::Peak => Action::FeedPeak,
        }
    }

    /// Whether the same statistic of the results for parts of a lane is that of the lane.
    pub fn merges(self) -> bool {
        self.feed() != Action::FeedSquares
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
        3 * VECTOR_BYTES * self.slots(rows, row_bytes.div_ceil(VECTOR_BYTES))
    }

    #[inline(always)]
    pub(crate) fn slots(self, rows: usize, row_vectors: usize) -> usize {
        (if self == Direction::Down { row_vectors } else { rows.min(BAND) } + 3) & !3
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
