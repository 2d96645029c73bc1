//! A chain of float operations, and the reductions that it feeds, as one kernel.
//!
//! A chain runs a *strip* at a time, which is small enough for the first cache. Each [`Link`] is a
//! compiled loop over the strip. Operations that often follow each other are joined into one link,
//! so many chains are a single loop. Each operation rounds as its own kernel would.
#![allow(unsafe_code)]

mod access;
mod ahead;
mod along;
mod down;
mod each;
mod feed;
mod float;
mod fold;
mod halved;
mod join;
mod link;
mod links;
mod loops;
mod results;
mod step;
mod strip;
mod table;
mod walk;

pub use ahead::Ahead;
use axiswise_dtype::DType;
use axiswise_span::Input;
pub use fold::{Direction, Fold, Folding, Statistic};
pub use link::{Action, Link, Place, Target};
pub use links::{LOCALS, Links, MOST_SPACED};
pub use table::Kernels;
pub use walk::STRIP_BYTES;

/// A chain over `rows` by `columns` elements, of which there is at least one.
///
/// To run it, each operand that a link names holds those elements in the link's dtype, and two
/// operands have the same elements or share no byte.
#[derive(Clone, Copy, Debug)]
pub struct Run<'a> {
    /// The number of rows.
    pub rows: usize,
    /// Elements in each row.
    pub columns: usize,
    /// The links, in order.
    pub links: &'a [Link],
    /// How many locals they have.
    pub locals: usize,
    /// The table that places index.
    pub operands: *const Input,
    /// Whether stores to outputs may bypass the caches. The thread must then call
    /// [`stream_fence`](axiswise_simd::stream_fence).
    pub stream: bool,
    /// Memory to prefetch meanwhile.
    pub ahead: &'a [Ahead],
    /// The reductions that the links feed.
    pub folds: &'a [Fold],
    /// How they reduce. It is not read without one.
    pub folding: &'a Folding,
}

/// The code for chains that compute in `dtype`.
pub fn kernels(dtype: DType) -> Option<&'static Kernels> {
    static KERNELS: [Kernels; 2] = [Kernels::single(), Kernels::of::<f64>()];
    match dtype {
        DType::F32 => Some(&KERNELS[0]),
        DType::F64 => Some(&KERNELS[1]),
        _ => None,
    }
}
