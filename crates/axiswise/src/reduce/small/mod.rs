//! A reduction that is one tile, or a few, skips the planner, the pool and the threads.
//!
//! Moving a struct that was just written stalls the CPU, so values here stay in registers, and the
//! result is built once, at the end.
#![allow(unsafe_code)]

mod gather;
mod plan;
mod recipe;
mod run;

use super::place::Place;
use super::{Over, Reduction};
use crate::tensor::{Dims, Layout, TensorBase};
use crate::{Context, DType, Result, Tensor, TensorRef};
use plan::{Loop, Small};
use recipe::Recipe;

/// The most input that is staged, and the most state or results.
const STAGED_BYTES: usize = 24 << 10;
const STATE_BYTES: usize = 20 << 10;
/// The most elements that are gathered one by one because their axes do not merge.
const GATHERED: usize = 256;
/// The most means that have their own divisor, and the most elements under a mask.
const COUNTED: usize = 128;
const MASKED: usize = 8 << 10;
const RANK: usize = 5;

impl Context {
    /// Reduces into a new tensor if the call is small, and otherwise as `planned` does.
    #[inline(always)]
    pub(super) fn reduce_small(
        &self,
        op: Reduction,
        x: &TensorRef,
        over: &Over<'_>,
        planned: impl FnOnce() -> Result<Tensor>,
    ) -> Result<Tensor> {
        let Some(recipe) = Recipe::of(op, x.dtype, over.dtype) else { return planned() };
        let (dtype, mut shape, mut strides) = (recipe.result, [0; RANK], [0; RANK]);
        let mut span = dtype.size() as isize;
        let keep = |place: usize, extent: usize| {
            (shape[place], strides[place]) = (extent, span);
            span = span.wrapping_mul(extent as isize);
            true
        };
        let Some((small, rank)) = Small::plan(recipe, x, over, keep) else { return planned() };
        let storage = self.buffer_of(dtype, small.kept.extent)?;
        let data = storage.as_ptr();
        // SAFETY: the buffer has an element for each result.
        unsafe { small.run(self.isa(), &Place::dense(data, dtype)) };
        let layout = Layout {
            shape: Dims::from_buf_and_len(shape, rank),
            strides: Dims::from_buf_and_len(strides, rank),
        };
        Ok(TensorBase { raw: TensorRef { data, layout, dtype, swapped: false }, storage })
    }

    /// Reduces all of `x` to `target`, if the call is small and valid.
    ///
    /// # Safety
    /// `target` is writable for an element.
    #[inline(never)]
    pub(super) unsafe fn reduce_small_whole(
        &self,
        op: Reduction,
        x: &TensorRef,
        target: *mut u8,
        dtype: DType,
    ) -> Option<()> {
        let recipe = Recipe::of(op, x.dtype, Some(dtype))?;
        let (small, _) = Small::plan(recipe, x, &Over::all(), |_, _| true)?;
        // SAFETY: the caller's promise.
        unsafe { small.run(self.isa(), &Place::dense(target, dtype)) };
        Some(())
    }

    /// Reduces into `out` if the call is small and valid.
    ///
    /// # Safety
    /// `out` is writable, and does not overlap itself.
    #[inline(always)]
    pub(super) unsafe fn reduce_small_into(
        &self,
        op: Reduction,
        x: &TensorRef,
        over: &Over<'_>,
        out: &TensorRef,
    ) -> Option<()> {
        over.dtype.is_none_or(|asked| asked == out.dtype).then_some(())?;
        let recipe = Recipe::of(op, x.dtype, Some(out.dtype))?;
        let mut results = Loop { extent: 1, stride: 0 };
        let keep = |place: usize, extent: usize| {
            out.shape().get(place) == Some(&extent)
                && (extent == 1 || results.wrap(extent, out.byte_strides()[place]))
        };
        let (small, rank) = Small::plan(recipe, x, over, keep)?;
        // Up to eight results are written at once, after every element is read.
        let overlaps = results.extent > 8 && out.may_overlap(x);
        let place = Place { overlaps, ..Place::new(out, 0, results.stride) };
        // SAFETY: the caller's promise, and the output has the result's shape.
        (rank == out.rank()).then(|| unsafe { small.run(self.isa(), &place) })
    }
}
