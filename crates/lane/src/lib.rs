//! The calling convention of kernels that rewrite whole lanes: scans and row operations.
//!
//! A lane is the elements along one axis, and a step is a position in it. A lane that fits one
//! [`Tile`] takes [`Pass::Whole`]. A longer one keeps a state from tile to tile, and parts of it
//! can be measured apart and merged, so that threads share it.
#![allow(unsafe_code)]

use axiswise_dtype::DType;
use axiswise_simd::Dispatch;

/// A tile that another continues has a multiple of this many steps, if it runs along.
pub const STEP_UNIT: usize = 64;
/// One that runs down is quickest with a multiple of this many.
pub const ROW_UNIT: usize = 4;

/// How lanes lie in a tile's rows of adjacent elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    /// Each row is a lane.
    Along,
    /// Each column is a lane.
    Down,
}

/// What a kernel does with a tile.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pass {
    /// Writes the results of whole lanes, and has no states.
    Whole,
    /// Adds the elements to the states, and writes no result.
    Measure,
    /// Writes results, given the states of the earlier steps for a scan, or else of all steps.
    Write,
}

/// What tells apart the operations that share a kernel.
#[derive(Clone, Copy, Debug, Default)]
pub struct Settings {
    /// Whether a scan's result leaves out its own step.
    pub exclusive: bool,
    /// Whether a scan passes over NaNs.
    pub skips_nan: bool,
    /// Whether a scan's `f32` results will be rounded again, to a narrow float.
    pub rounds_to_odd: bool,
    /// Three bit patterns that turn an element into a key whose greatest wins.
    pub key: [u64; 3],
    /// The root of what a normalisation adds to the mean square.
    pub root_eps: f64,
}

/// At least one step of at least one lane, at any alignment.
///
/// The source is readable, and unless the pass only measures, the target is writable. The two
/// have exactly the same elements or share no byte.
#[derive(Clone, Copy, Debug)]
pub struct Tile {
    /// The number of lanes.
    pub lanes: usize,
    /// The number of steps.
    pub steps: usize,
    /// The first element.
    pub source: *const u8,
    /// Bytes from one row of elements to the next.
    pub source_stride: isize,
    /// The first result.
    pub target: *mut u8,
    /// Bytes from one row of results to the next.
    pub target_stride: isize,
    /// What to do.
    pub pass: Pass,
    /// As many as [`Kernels::states`], aligned to 64 bytes.
    pub states: *mut u8,
    /// Whether the states hold nothing yet.
    pub fresh: bool,
    /// A weight and a bias for each step, adjacent and of the input dtype. Either may be null.
    pub coefficients: [*const u8; 2],
    /// The routine's settings.
    pub settings: *const Settings,
    /// What to prefetch meanwhile.
    pub ahead: Option<Ahead>,
}

/// Memory that a kernel asks for as it goes, one address for each vector of its tile. None need be
/// valid.
#[derive(Clone, Copy, Debug)]
pub struct Ahead {
    /// The address for the first vector.
    pub first: *const u8,
    /// Bytes from row to row of the tile, and from vector to vector in a row.
    pub strides: [isize; 2],
}

impl Ahead {
    /// The part from a row, and a vector of it, on.
    #[inline(always)]
    pub fn from(self, row: usize, vector: usize) -> Ahead {
        let [down, across] = self.strides;
        let offset = down.wrapping_mul(row as isize).wrapping_add(across * vector as isize);
        Ahead { first: self.first.wrapping_offset(offset), ..self }
    }
}

/// Makes each of `count` states in `later` cover the steps of `earlier` too.
#[derive(Clone, Copy, Debug)]
pub struct Merge {
    /// The states of some steps.
    pub earlier: *const u8,
    /// The states of the steps that follow those.
    pub later: *mut u8,
    /// The number of states on each side.
    pub count: usize,
}

/// The compiled loops of one operation on one dtype.
pub struct Kernels {
    /// For tiles whose rows are lanes.
    pub along: Dispatch<Tile>,
    /// For tiles whose columns are lanes.
    pub down: Dispatch<Tile>,
    /// Joins the states of neighbouring parts.
    pub merge: Dispatch<Merge>,
    /// The elements in a vector.
    pub width: usize,
    /// Lanes up to this long are quicker as columns, even if that takes two transposes.
    pub short: usize,
    /// Up to this many columns are quicker as rows, likewise.
    pub narrow: usize,
    /// The size of one state.
    pub state_bytes: usize,
    /// Whether a result depends on the earlier steps alone.
    pub is_scan: bool,
    /// Whether no result depends on the order of operations.
    pub is_exact: bool,
    /// The time of one element in the first cache, in picoseconds.
    pub picos: usize,
}

impl Kernels {
    /// The states that `lanes` lanes have: one for each row, or for each vector of columns.
    #[inline]
    pub fn states(&self, direction: Direction, lanes: usize) -> usize {
        match direction {
            Direction::Along => lanes,
            Direction::Down => lanes.div_ceil(self.width),
        }
    }
}

/// An operation, ready to run on tiles.
#[derive(Clone, Copy)]
pub struct Routine {
    /// Its loops.
    pub kernels: &'static Kernels,
    /// What each tile carries for them.
    pub settings: Settings,
    /// The dtype of a tile's source.
    pub input: DType,
    /// The dtype of a tile's target.
    pub output: DType,
}
