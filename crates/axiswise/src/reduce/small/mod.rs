//! A reduction that is one tile skips the planner, the pool and the threads.
//!
//! Moving a struct that was just written stalls the CPU, so values here stay in registers, and the
//! result is built once, at the end.
#![allow(unsafe_code)]

mod recipe;
mod run;

use super::deliver::Place;
use super::loops::runs_along;
use super::{Over, Reduction};
use crate::tensor::{Dims, Layout, TensorBase};
use crate::{Context, DType, Result, Tensor, TensorRef};
use axiswise_reduce::Reducer;
use recipe::Recipe;

/// The most vectors of input, beyond which threads pay.
const STEPS: usize = 2400;
/// The most input that is staged, and the most state or results.
const STAGED_BYTES: usize = 24 << 10;
const STATE_BYTES: usize = 20 << 10;
/// The most elements that are gathered one by one because their axes do not merge.
const GATHERED: usize = 256;
/// The most means that have their own divisor, and the most elements under a mask.
const COUNTED: usize = 128;
const MASKED: usize = 8 << 10;
const RANK: usize = 5;

/// The axes of one kind, as one loop.
#[derive(Clone, Copy)]
struct Loop {
    extent: usize,
    stride: isize,
}

impl Loop {
    /// Adds an axis outside the others, and tells whether it continues them.
    #[inline(always)]
    fn wrap(&mut self, extent: usize, stride: isize) -> bool {
        if self.extent == 1 {
            self.stride = stride;
        }
        let continues = stride == self.stride.wrapping_mul(self.extent as isize);
        self.extent *= extent;
        continues
    }
}

fn lies_like(mask: &TensorRef, x: &TensorRef) -> bool {
    let size = x.dtype.size() as isize;
    let alike = |(flags, values): ((usize, isize), (usize, isize))| {
        flags.0 == values.0 && flags.1.wrapping_mul(size) == values.1
    };
    mask.dtype == DType::Bool
        && mask.rank() == x.rank()
        && mask.layout.axes().zip(x.layout.axes()).all(alike)
}

/// A small call, with its axes in row- or column-major order.
struct Small<'a> {
    x: &'a TensorRef,
    axes: u64,
    reducer: &'a Reducer,
    /// Counts the elements of each mean, if some may be absent.
    counter: Option<&'a Reducer>,
    /// A mask whose strides, in elements, are those of `x`.
    mask: Option<&'a TensorRef>,
    correction: f64,
    indexed: bool,
    column_major: bool,
    data: *const u8,
    kept: Loop,
    reduced: Loop,
    /// Whether the two loops describe the axes.
    merged: bool,
}

impl<'a> Small<'a> {
    /// Calls `keep` with each of the result's axes, fastest first: its place and its extent.
    #[inline(always)]
    fn plan(
        recipe: &'a Recipe,
        x: &'a TensorRef,
        over: &Over<'a>,
        mut keep: impl FnMut(usize, usize) -> bool,
    ) -> Option<(Small<'a>, usize)> {
        let (shape, strides, rank) = (x.shape(), x.byte_strides(), x.rank());
        let (axes, indexed) = (over.axes.within(rank)?, recipe.indexed);
        let (reducer, mask) = (&recipe.reducer, over.mask);
        let counter = recipe.counter.as_ref().filter(|_| recipe.skips || mask.is_some());
        if mask.is_some_and(|mask| !recipe.takes_mask || !lies_like(mask, x))
            || over.initial.is_some()
            || rank > RANK
            || strides.len() != rank
        {
            return None;
        }
        let column_major =
            rank > 1 && (1..strides[rank - 1].unsigned_abs()).contains(&strides[0].unsigned_abs());
        // A population count is no instruction on every CPU.
        let dropped = (0..RANK).map(|axis| (axes >> axis & 1) as usize).sum::<usize>();
        let result_rank = if over.keepdims { rank } else { rank - dropped };
        let unit = Loop { extent: 1, stride: x.dtype.size() as isize };
        let (mut kept, mut reduced, mut data) = (unit, unit, x.data.cast_const());
        let (mut merged, mut placed, mut previous) = (true, 0, 0);
        for step in 0..rank {
            let axis = if column_major { step } else { rank - 1 - step };
            let (extent, mut stride, is_kept) = (shape[axis], strides[axis], axes >> axis & 1 == 0);
            if is_kept || over.keepdims {
                let place = if column_major { placed } else { result_rank - 1 - placed };
                keep(place, if is_kept { extent } else { 1 }).then_some(())?;
                placed += 1;
            }
            if extent == 1 {
            } else if is_kept {
                // The result must follow the memory order.
                (stride == 0 || stride.unsigned_abs() >= previous).then_some(())?;
                previous = previous.max(stride.unsigned_abs());
                merged &= kept.wrap(extent, stride);
            } else {
                if stride < 0 && !indexed {
                    data = data.wrapping_offset((extent as isize - 1).wrapping_mul(stride));
                    stride = -stride;
                }
                merged &= !(indexed && column_major && reduced.extent > 1);
                merged &= reduced.wrap(extent, stride);
            }
        }
        let correction = over.correction;
        let small = Small {
            x,
            axes,
            reducer,
            counter,
            mask,
            correction,
            indexed,
            column_major,
            data,
            kept,
            reduced,
            merged,
        };
        small.fits().then_some((small, result_rank))
    }

    #[inline(always)]
    fn fits(&self) -> bool {
        let Small { x, reducer, kept, reduced, .. } = *self;
        let len = self.distinct() * reduced.extent;
        if self.counter.is_some() && self.distinct() > COUNTED
            || self.mask.is_some() && (!self.merged || len > MASKED)
        {
            return false;
        } else if !self.merged || len <= 16 {
            return (1..=GATHERED).contains(&len)
                && kept.extent <= GATHERED
                && reducer.row_bytes(kept.extent) <= STATE_BYTES;
        }
        let along = self.runs_along();
        let stride = if along { reduced.stride } else { kept.stride.wrapping_abs() };
        let direct = x.dtype == reducer.input && stride == x.dtype.size() as isize;
        let most = if direct {
            STEPS * reducer.lanes()
        } else {
            STAGED_BYTES >> reducer.input.size().ilog2()
        };
        len <= most
            && kept.extent <= STAGED_BYTES
            && self.state_bytes(along) <= STATE_BYTES
            && kept.extent * reducer.output.size() <= STAGED_BYTES
    }

    /// The results that differ, because one along a stride of 0 stands for all.
    #[inline(always)]
    fn distinct(&self) -> usize {
        if self.merged && self.kept.stride == 0 {
            self.kept.extent.min(1)
        } else {
            self.kept.extent
        }
    }

    #[inline(always)]
    fn runs_along(&self) -> bool {
        runs_along((self.distinct(), self.kept.stride), (self.reduced.extent, self.reduced.stride))
    }

    #[inline(always)]
    fn state_bytes(&self, along: bool) -> usize {
        if along {
            self.reducer.row_bytes(self.distinct())
        } else {
            self.reducer.column_bytes(self.distinct())
        }
    }
}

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
        let usual = |recipe: &&Recipe| over.dtype.is_none_or(|dtype| dtype == recipe.result);
        let Some(recipe) = Recipe::usual(op, x.dtype).filter(usual) else { return planned() };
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
        unsafe {
            small.run(
                self.isa(),
                Place { data, stride: dtype.size() as isize, dtype, swapped: false, stream: false },
            )
        };
        let layout = Layout {
            shape: Dims::from_buf_and_len(shape, rank),
            strides: Dims::from_buf_and_len(strides, rank),
        };
        Ok(TensorBase { raw: TensorRef { data, layout, dtype, swapped: false }, storage })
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
        let dtype = out.dtype;
        let unusual;
        over.dtype.is_none_or(|asked| asked == dtype).then_some(())?;
        let recipe = match Recipe::usual(op, x.dtype)? {
            recipe if recipe.result == dtype => recipe,
            _ => {
                unusual = Recipe::new(op, x.dtype, Some(dtype), x.len())?;
                &unusual
            }
        };
        let mut results = Loop { extent: 1, stride: 0 };
        let keep = |place: usize, extent: usize| {
            out.shape().get(place) == Some(&extent)
                && (extent == 1 || results.wrap(extent, out.byte_strides()[place]))
        };
        let (small, rank) = Small::plan(recipe, x, over, keep)?;
        let place = Place {
            data: out.data,
            stride: results.stride,
            dtype,
            swapped: out.swapped,
            stream: false,
        };
        // SAFETY: the caller's promise, and the output has the result's shape.
        (rank == out.rank()).then(|| unsafe { small.run(self.isa(), place) })
    }
}
