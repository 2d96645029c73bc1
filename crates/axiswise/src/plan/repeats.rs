//! Lanes that a broadcast only repeats are computed once, and their results copied.

use crate::{TensorRef, View};

/// With fewer elements, a second call costs more than it saves.
pub(crate) const FEWEST_REPEATED: usize = 2048;

/// Whether every element along `axis` is the same one.
#[inline(always)]
pub(crate) fn repeats(x: &TensorRef, axis: usize) -> bool {
    x.byte_strides()[axis] == 0 && x.shape()[axis] > 1
}

/// `x` with one element along each axis that `is_kept` and repeats, if that saves work. Its results
/// broadcast to those of `x`.
#[inline(always)]
pub(crate) fn distinct_lanes(x: &TensorRef, is_kept: impl Fn(usize) -> bool) -> Option<View<'_>> {
    let mut repeated = (0..x.rank()).filter(|&axis| repeats(x, axis) && is_kept(axis)).peekable();
    repeated.peek().filter(|_| x.len() >= FEWEST_REPEATED)?;
    let mut view = x.view();
    repeated.for_each(|axis| view.raw.layout.shape[axis] = 1);
    Some(view)
}
