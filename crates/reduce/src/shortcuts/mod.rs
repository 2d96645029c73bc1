//! Reductions of short lanes that lie whole in one tile, which need no states.
//!
//! There the states' widening, carrying and merging would cost more than the elements do. A
//! shortcut computes in the input's own lanes and writes the results at once. It gives up where
//! that could miss a bound, as on overflow, and the tile then takes the way through the states.

mod along;
mod batch;
mod floats;
mod integers;

use crate::loops::{Lanes, Live, Load, Results, Vectors};
use crate::{Direction, Rows, reducer::Settings};
use axiswise_simd::{Dispatch, Simd};
use std::cell::Cell;

/// Lanes of `rows` or `layers` × `columns` elements, and the place of their results.
#[derive(Clone, Copy, Debug)]
pub struct ShortLanes {
    /// The number of rows.
    pub rows: usize,
    /// Elements in each row.
    pub columns: usize,
    /// Elements of the reducer's input dtype.
    pub values: Rows,
    /// [`Direction::Down`], or else each row has a result.
    pub direction: Direction,
    /// How many such tiles the rows run on through, and the bytes between them. Down, it is one.
    pub layers: (usize, isize),
    /// How many bytes beyond the values to prefetch, or 0. Along, the rows must then be adjacent.
    pub lead: isize,
    /// Takes adjacent elements of the reducer's output dtype. It may overlap the values only if
    /// there are at most eight results.
    pub target: *mut u8,
    /// What a variance takes off its divisor.
    pub correction: f64,
}

/// One vector of results' lanes.
pub trait Batch<S: Simd, L: Lanes, W: Vectors>: Copy {
    /// Gives one accumulator, whose vectors have a lane of `W` for each result.
    ///
    /// `step` gets values, their indices in their lanes, and the lane's entry of `given`. With
    /// `PAIRED`, vectors along a row are joined in pairs first, and `step` gets no index.
    fn fold<const PAIRED: bool, A: Copy>(
        self,
        start: A,
        given: W::Ints<S>,
        step: impl Fn(A, Step<S, L, W>) -> A,
        join: impl Fn(A, A) -> A,
    ) -> A;
}

/// One vector of a batch's elements.
pub struct Step<S: Simd, L: Lanes, W: Vectors> {
    pub x: L::Of<S>,
    pub live: Live<L::Mask<S>>,
    pub index: W::Ints<S>,
    pub given: W::Ints<S>,
}

/// How a batch of short lanes becomes its results.
pub trait Shortcut: 'static {
    type Input: Lanes;
    /// The lanes of its accumulators, as many as the input's.
    type Width: Vectors;
    /// The most rows to go down, and the most steps to go along. They bound a sum's depth.
    const LONGEST: [usize; 2] = [80, 24];
    /// Whether such a step is a pair of vectors.
    const PAIRED: bool = false;

    /// Writes the results, or gives up and writes nothing.
    fn reduce<S: Simd>(
        batch: impl Batch<S, Self::Input, Self::Width>,
        results: Results<'_, S>,
    ) -> bool;
}

#[inline(always)]
fn add_each<V: Copy + std::ops::Add<Output = V>>(a: [V; 2], b: [V; 2]) -> [V; 2] {
    [a[0] + b[0], a[1] + b[1]]
}

pub struct Args {
    pub lanes: *const ShortLanes,
    pub settings: *const Settings,
    pub gave_up: Cell<bool>,
}

/// The compiled shortcut of one reduction of one dtype.
pub struct Shortcuts {
    pub down: Dispatch<Args>,
    pub along: Dispatch<Args>,
    /// The same as `along`, but quicker, for one row on any set but the baseline.
    pub lone: Dispatch<Args>,
    pub longest: [usize; 2],
    /// The logarithm of the elements in a step along a row.
    pub step_log2: u32,
}

impl Shortcuts {
    pub const fn of<L: Load, C: Shortcut<Input = L::Lanes>>() -> Shortcuts {
        Shortcuts {
            down: Dispatch::of::<batch::Batches<L, C, { batch::COLUMNS }>>(),
            along: Dispatch::of::<batch::Batches<L, C, { batch::TOGETHER }>>(),
            lone: Dispatch::of::<batch::Batches<L, C, { batch::LONE }>>(),
            longest: C::LONGEST,
            step_log2: L::Lanes::LEN.ilog2() + C::PAIRED as u32,
        }
    }
}

pub use floats::{FloatSum, LogSumExp, Norm, Variance};
