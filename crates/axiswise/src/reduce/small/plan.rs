//! Sees whether a call is small, and merges its axes into three loops.

use super::{COUNTED, GATHERED, MASKED, RANK, Recipe, STAGED_BYTES, STATE_BYTES};
use crate::reduce::{Over, cuts::SHARED_NANOS, runs_along, tiling::is_costly_to_fold};
use crate::{DType, TensorRef};
use axiswise_reduce::{Direction, Reducer};

/// What the planner costs.
const PLANNER_NANOS: usize = 400;

/// The axes of one kind, as one loop.
#[derive(Clone, Copy)]
pub(super) struct Loop {
    pub extent: usize,
    pub stride: isize,
}

impl Loop {
    /// Adds an axis outside the others, and tells whether it continues them.
    #[inline(always)]
    pub fn wrap(&mut self, extent: usize, stride: isize) -> bool {
        let continues = self.leads_to(stride);
        if self.extent == 1 {
            self.stride = stride;
        }
        self.extent *= extent;
        continues
    }

    #[inline(always)]
    fn leads_to(self, stride: isize) -> bool {
        self.extent == 1 || stride == self.stride.wrapping_mul(self.extent as isize)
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
#[derive(Clone, Copy)]
pub(super) struct Small<'a> {
    pub recipe: &'a Recipe,
    pub x: &'a TensorRef,
    pub axes: u64,
    /// A mask whose strides, in elements, are those of `x`.
    pub mask: Option<&'a TensorRef>,
    pub correction: f64,
    pub column_major: bool,
    pub data: *const u8,
    pub kept: Loop,
    pub reduced: Loop,
    /// The reduced axes that do not continue the inner ones.
    pub layers: Loop,
    /// Whether the loops describe the axes, and are worth following.
    pub merged: bool,
}

impl<'a> Small<'a> {
    /// Calls `keep` with each of the result's axes, fastest first: its place and its extent.
    #[inline(always)]
    pub fn plan(
        recipe: &'a Recipe,
        x: &'a TensorRef,
        over: &Over<'a>,
        keep: impl FnMut(usize, usize) -> bool,
    ) -> Option<(Small<'a>, usize)> {
        // Knowing the commonest rank, the compiler leaves no loop.
        match x.rank() {
            2 => Small::plan_for(2, recipe, x, over, keep),
            rank => Small::plan_for(rank, recipe, x, over, keep),
        }
    }

    #[inline(always)]
    fn plan_for(
        rank: usize,
        recipe: &'a Recipe,
        x: &'a TensorRef,
        over: &Over<'a>,
        mut keep: impl FnMut(usize, usize) -> bool,
    ) -> Option<(Small<'a>, usize)> {
        let (shape, strides) = (x.shape(), x.byte_strides());
        let (axes, indexed) = (over.axes.within(rank)?, recipe.indexed);
        let mask = over.mask;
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
        let dropped = (0..rank).map(|axis| (axes >> axis & 1) as usize).sum::<usize>();
        let result_rank = if over.keepdims { rank } else { rank - dropped };
        let unit = Loop { extent: 1, stride: x.dtype.size() as isize };
        let (mut kept, mut reduced, mut layers) = (unit, unit, unit);
        let mut data = x.data.cast_const();
        let (mut merged, mut placed, mut previous) = (true, 0, 0);
        for step in 0..rank {
            let axis = if column_major { step } else { rank - 1 - step };
            let (extent, mut stride, is_kept) = (shape[axis], strides[axis], axes >> axis & 1 == 0);
            if is_kept || over.keepdims {
                let place = if column_major { placed } else { result_rank - 1 - placed };
                keep(place, if is_kept { extent } else { 1 }).then_some(())?;
                placed += 1;
            }
            if extent == 1 || !is_kept && recipe.passes_over(extent, stride) {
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
                if layers.extent == 1 && reduced.leads_to(stride) {
                    reduced.wrap(extent, stride);
                } else {
                    merged &= layers.wrap(extent, stride);
                }
            }
        }
        let correction = over.correction;
        let mut small = Small {
            recipe,
            x,
            axes,
            mask,
            correction,
            column_major,
            data,
            kept,
            reduced,
            layers,
            merged,
        };
        if layers.extent > 1 && !small.has_shortcut() {
            // Each layer is a call of the kernel, which must be worth its cost.
            let area = small.distinct() * reduced.extent;
            small.merged &= layers.extent <= if area >= 128 || mask.is_some() { 10 } else { 2 };
        }
        let len = kept.extent.wrapping_mul(small.length());
        let fits = (1..=recipe.surely_small).contains(&len) && mask.is_none() || small.fits();
        fits.then_some((small, result_rank))
    }

    #[inline(always)]
    fn fits(&self) -> bool {
        let Small { x, recipe: Recipe { reducer, .. }, kept, reduced, .. } = *self;
        let len = self.distinct() * self.length();
        if self.counter().is_some() && self.distinct() > COUNTED
            || self.mask.is_some() && (!self.merged || len > MASKED)
        {
            return false;
        } else if !self.merged || len <= 16 {
            return (1..=GATHERED).contains(&len)
                && kept.extent <= GATHERED
                && reducer.row_bytes(kept.extent) <= STATE_BYTES;
        }
        let along = self.runs_along();
        let (lines, across) =
            if along { (self.distinct(), reduced) } else { (reduced.extent, kept) };
        let columns = if along { reduced.extent } else { self.distinct() };
        let stride = if along { across.stride } else { across.stride.wrapping_abs() };
        let direct = x.dtype == reducer.input && stride == x.dtype.size() as isize;
        let steps = lines * self.layers.extent * reducer.vectors(columns);
        // The planner reads a broadcast element only once, which soon makes up for its cost.
        let repeats = reduced.stride == 0 || self.layers.stride == 0;
        steps.saturating_mul(reducer.picos())
            < 1000 * if repeats { PLANNER_NANOS } else { SHARED_NANOS }
            && (direct || len * reducer.input.size() <= STAGED_BYTES)
            && self.state_bytes() <= STATE_BYTES
            && kept.extent <= STAGED_BYTES
            && kept.extent * reducer.output.size() <= STAGED_BYTES
    }

    /// The elements in each result.
    #[inline(always)]
    pub fn length(&self) -> usize {
        self.reduced.extent * self.layers.extent
    }

    /// The results that differ, because one along a stride of 0 stands for all.
    #[inline(always)]
    pub fn distinct(&self) -> usize {
        if self.merged && self.kept.stride == 0 {
            self.kept.extent.min(1)
        } else {
            self.kept.extent
        }
    }

    /// Counts the elements of each mean, if some may be absent.
    #[inline(always)]
    pub fn counter(&self) -> Option<&'a Reducer> {
        self.recipe.counter.as_ref().filter(|_| self.recipe.skips || self.mask.is_some())
    }

    #[inline(always)]
    pub fn runs_along(&self) -> bool {
        let Small { kept, reduced, recipe, mask, .. } = *self;
        let costly = is_costly_to_fold(&recipe.reducer, mask.is_some());
        runs_along((self.distinct(), kept.stride), (reduced.extent, reduced.stride), costly)
    }

    #[inline(always)]
    pub fn has_shortcut(&self) -> bool {
        let direction = if self.runs_along() { Direction::Along } else { Direction::Down };
        self.mask.is_none()
            && self.recipe.reducer.has_shortcut(direction, self.reduced.extent, self.layers.extent)
    }

    #[inline(always)]
    pub fn state_bytes(&self) -> usize {
        match self.runs_along() {
            true => self.recipe.reducer.row_bytes(self.distinct()),
            false => self.recipe.reducer.column_bytes(self.distinct()),
        }
    }
}
