//! A chain of float operations, and the reductions that it feeds, as one kernel.
//!
//! The kernel is an accumulator machine. Its accumulator is a block of up to eight vectors that
//! stays in registers from [`Link`] to link, so a link costs one jump for each block, and a value
//! that only the next link reads never touches memory. Each link rounds as its own kernel would.
#![allow(unsafe_code)]

mod access;
mod blocks;
mod cover;
mod float;
mod fold;
mod link;
mod machine;
mod repeat;
mod results;
mod rewrite;
mod states;
mod walk;

use axiswise_dtype::DType;
use axiswise_span::Input;
pub use fold::{Direction, Fold, Folding, Statistic};
pub use link::{Action, LOCALS, Link, Place};
pub use rewrite::{MOST_SPACED, paired, spaced};
pub use walk::Kernels;

/// A chain over `rows` by `columns` elements.
///
/// To run it, each operand that a link names holds those elements in the link's dtype, a local is
/// stored before it is read, and two operands have the same elements or share no byte.
#[derive(Clone, Copy, Debug)]
pub struct Run {
    /// The number of rows.
    pub rows: usize,
    /// Elements in each row.
    pub columns: usize,
    /// The links, in order.
    pub links: *const [Link],
    /// The table that places index.
    pub operands: *const Input,
    /// The output whose stores should bypass the caches, and the size of its elements. Others that
    /// are aligned like it do too. The thread must then call
    /// [`stream_fence`](axiswise_simd::stream_fence).
    pub stream: Option<(Input, usize)>,
    /// Memory to prefetch meanwhile.
    pub ahead: *const [Ahead],
    /// The reductions that the links feed. With any, the run has at least one element.
    pub folds: *const [Fold],
    /// How they reduce. It is not read without one.
    pub folding: *const Folding,
}

/// Memory that is soon read in order. It need not be valid.
#[derive(Clone, Copy, Debug)]
pub struct Ahead {
    /// Where it starts.
    pub start: *const u8,
    /// How far to go on for every [`Ahead::PER`] elements of the run.
    pub step: isize,
}

impl Ahead {
    /// The elements that a step stands for.
    pub const PER: usize = 64;
}

/// The code for chains that compute in `dtype`.
pub fn kernels(dtype: DType) -> Option<&'static Kernels> {
    static KERNELS: [Kernels; 2] = [Kernels::of::<f32>(), Kernels::of::<f64>()];
    match dtype {
        DType::F32 => Some(&KERNELS[0]),
        DType::F64 => Some(&KERNELS[1]),
        _ => None,
    }
}
