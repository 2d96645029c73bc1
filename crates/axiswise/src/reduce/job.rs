//! What the reduction driver is asked to do: pull tiles from a source into some sinks.
#![allow(unsafe_code)]

use super::initial::Initial;
use crate::{Isa, TensorRef};
use axiswise_reduce::{Reducer, Rows};

/// One pass over a shape.
pub(crate) struct Job<'a> {
    pub shape: &'a [usize],
    /// The reduced axes, with bit `n` for axis `n`.
    pub axes: u64,
    pub source: &'a dyn Source,
    /// They are finished in this order.
    pub sinks: &'a [Sink<'a>],
    /// Whether a sink needs its elements' logical indices.
    pub indexed: bool,
    /// The value that settles the result of a lone sink of `bool`s, so that the rest can be skipped.
    pub settled_by: Option<bool>,
    /// Counts a slot's finite elements as `i64`, if many sinks would skip the others. In a tile
    /// that has no others, they need not look for them.
    pub screen: Option<(Reducer, usize)>,
}

/// Makes the tiles of one or more slots out of some tensors: views, casts, masks or a program.
pub(crate) trait Source: Sync {
    /// The tensors that it reads, which broadcast to the job's shape. The first sets the order.
    fn operands(&self) -> &[&TensorRef];

    /// The number of slots.
    fn slots(&self) -> usize;

    /// What it needs for tiles along whose rows each operand has this stride.
    fn demand(&self, column_strides: &[isize]) -> Demand;

    /// Whether it can read a window whose columns are [listed](Window::listed).
    fn takes_lists(&self) -> bool {
        false
    }

    /// Points each slot at its elements of the window.
    ///
    /// # Safety
    /// The window lies within the operands, and has the scratch that the source demanded.
    unsafe fn fetch(&self, isa: Isa, window: &Window<'_>, slots: &mut [Rows]);
}

/// What a source needs for each element of a tile.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Demand {
    /// Bytes of scratch.
    pub scratch: usize,
    /// Whether tiles must fit the first cache. It shapes the order of additions, so it may not
    /// depend on byte order.
    pub staged: bool,
    /// The time to fetch it, beyond that of a plain read, in picoseconds.
    pub picos: usize,
}

/// A block of a source's operands.
pub(crate) struct Window<'a> {
    pub rows: usize,
    pub columns: usize,
    /// For each operand, the bytes from its element 0 to the block's first.
    pub offsets: &'a [isize],
    pub row_strides: &'a [isize],
    pub column_strides: &'a [isize],
    /// Where the columns have no stride, each operand's offset to each of them. Otherwise empty.
    pub listed: &'a [isize],
    /// The demanded bytes for each element, their count rounded up to 64, aligned to a cache line.
    pub scratch: *mut u8,
}

/// One reduction of a slot.
#[derive(Clone, Copy)]
pub(crate) struct Sink<'a> {
    pub reducer: Reducer,
    /// The slot that has the reducer's input dtype.
    pub slot: usize,
    /// A slot of `bool`s that tell which elements are present.
    pub mask: Option<usize>,
    pub target: Target<'a>,
    pub correction: f64,
    pub initial: Option<Initial>,
}

impl<'a> Sink<'a> {
    pub fn new(reducer: Reducer, slot: usize, target: Target<'a>) -> Self {
        Sink { reducer, slot, mask: None, target, correction: 0.0, initial: None }
    }
}

/// Where a sink's results go. A tensor has the kept axes, with or without the reduced ones at
/// extent 1. It is writable, and overlaps no operand and no other target.
#[derive(Clone, Copy)]
pub(crate) enum Target<'a> {
    /// Into a tensor that the reducer's output casts to.
    Results(&'a TensorRef),
    /// Into the divisors of the later sinks' means. The reducer's output is `f64`.
    Lengths,
    /// Unfinished, each word of a state into one `u64`, from this tensor's element on.
    States(&'a TensorRef),
}

impl<'a> Target<'a> {
    pub(super) fn tensor(self) -> Option<&'a TensorRef> {
        match self {
            Target::Results(tensor) | Target::States(tensor) => Some(tensor),
            Target::Lengths => None,
        }
    }
}
