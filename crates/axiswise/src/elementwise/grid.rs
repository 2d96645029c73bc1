//! The loops of a call whose result is row- or column-major, found without the planner.
#![allow(unsafe_code)]

use super::run::{LONGEST, Run};
use crate::{Context, DType, Isa, Order, Result, Tensor, TensorRef, plan::Stage};

/// The axes that a layout holds without an allocation.
pub(super) const MOST_AXES: usize = 5;
/// So few elements are packed sooner than tiles are planned, however they lie.
const ALWAYS_PACKED: usize = 512;

/// The inputs that are tensors, by place.
pub(super) type Tensors<'a> = [Option<&'a TensorRef>; 3];

/// Calls `function` with each place. With constant indices, arrays stay in registers; copying one
/// that was just stored piece by piece would stall for as long as a small call takes.
#[inline(always)]
pub(super) fn each_place<T>(mut function: impl FnMut(usize) -> T) -> [T; 3] {
    [function(0), function(1), function(2)]
}

/// Axes count from the last here, so that the operands' line up.
pub(super) struct Grid {
    rank: usize,
    shape: [usize; MOST_AXES],
    /// The result's strides, in elements.
    steps: [usize; MOST_AXES],
    /// Input by input, then axis by axis. The one past the last axis stays 0.
    strides: [[isize; MOST_AXES + 1]; 3],
    /// The fewest loops in the result's order, innermost first: their extents, and first axes.
    extents: [usize; MOST_AXES],
    levels: [usize; MOST_AXES],
    pub depth: usize,
    pub len: usize,
}

impl Grid {
    pub const EMPTY: Grid = Grid {
        rank: 0,
        shape: [1; MOST_AXES],
        steps: [0; MOST_AXES],
        strides: [[0; MOST_AXES + 1]; 3],
        extents: [1; MOST_AXES],
        levels: [MOST_AXES; MOST_AXES],
        depth: 0,
        len: 1,
    };

    /// Makes an empty grid that of what `tensors` broadcast to, in `order` or else in their own.
    /// It fails if they do not, or have no elements, too many axes or another order.
    #[inline]
    pub fn plan(&mut self, tensors: &Tensors<'_>, order: Option<Order>) -> bool {
        // Whether the first tensor is not row-major, or not column-major, and how far it moves.
        let (mut lead, mut any_rises) = (None, false);
        for (own, tensor) in self.strides.iter_mut().zip(tensors) {
            let Some(tensor) = tensor else { continue };
            if tensor.rank() > MOST_AXES {
                return false;
            }
            self.rank = self.rank.max(tensor.rank());
            let (mut rises, mut falls, mut last, mut moves) = (false, false, 0, 1);
            for ((common, own), (extent, stride)) in
                self.shape.iter_mut().zip(own).zip(tensor.layout.axes().rev())
            {
                if extent == 1 {
                    continue;
                } else if *common != 1 && *common != extent {
                    return false;
                }
                (*common, *own) = (extent, stride);
                if stride != 0 {
                    rises |= stride.unsigned_abs() < last;
                    falls |= last != 0 && stride.unsigned_abs() > last;
                    (last, moves) = (stride.unsigned_abs(), moves * extent);
                }
            }
            any_rises |= rises;
            lead = lead.or(Some((rises, falls, moves)));
        }
        let Some((rises, falls, moves)) = lead.filter(|_| order.is_none() && any_rises) else {
            return self.merge(order.unwrap_or(Order::RowMajor));
        };
        self.merge(if rises { Order::ColumnMajor } else { Order::RowMajor })
            && moves == self.len
            && !(rises && falls)
    }

    /// As [`plan`](Self::plan), for the result `out`. It fails if that has gaps.
    #[inline]
    pub fn plan_for(&mut self, tensors: &Tensors<'_>, out: &TensorRef) -> bool {
        let Some(run) = Run::of(out) else { return false };
        self.shape.iter_mut().zip(out.shape().iter().rev()).for_each(|(ours, its)| *ours = *its);
        self.rank = out.rank();
        self.plan(tensors, Some(run.order)) && (self.len, self.rank) == (run.len, out.rank())
    }

    #[inline(always)]
    fn merge(&mut self, order: Order) -> bool {
        let (mut len, mut depth, mut continued) = (1usize, 0, [0; 3]);
        for axis in order.fastest_first(self.rank).map(|axis| self.rank - 1 - axis) {
            let extent = self.shape[axis];
            (self.steps[axis], len) = (len, len.saturating_mul(extent));
            if extent == 1 {
                continue;
            }
            let mut continues = depth > 0;
            for (strides, continued) in self.strides.iter().zip(&mut continued) {
                continues &= strides[axis] == *continued;
                *continued = strides[axis].wrapping_mul(extent as isize);
            }
            if !continues {
                (self.levels[depth], depth) = (axis, depth + 1);
            }
            self.extents[depth - 1] = self.extents[depth - 1].wrapping_mul(extent);
        }
        (self.len, self.depth) = (len, depth);
        (1..=LONGEST).contains(&len)
    }

    /// # Safety
    /// Every element is written before any is read.
    #[inline(always)]
    pub unsafe fn uninit(&self, context: &Context, dtype: DType) -> Result<Tensor> {
        let axis = |axis: usize| {
            let axis = self.rank - 1 - axis;
            (self.shape[axis], (self.steps[axis] * dtype.size()) as isize)
        };
        // SAFETY: the caller's promise, and the steps are dense.
        unsafe { context.uninit_inline(dtype, self.len, self.rank, axis) }
    }

    /// The extent of a loop. Past the last, loops have extent 1.
    #[inline(always)]
    pub fn extent(&self, level: usize) -> usize {
        self.extents[level]
    }

    /// An input's stride in a loop.
    #[inline(always)]
    pub fn stride(&self, place: usize, level: usize) -> isize {
        self.strides[place][self.levels[level]]
    }

    /// Whether an input is a run of elements of `size` bytes, in the result's order.
    #[inline(always)]
    pub fn is_run(&self, place: usize, size: usize) -> bool {
        let follows =
            |&axis: &usize| self.strides[place][axis] == (self.steps[axis] * size) as isize;
        self.levels[..self.depth].iter().all(follows)
    }

    /// Whether [`pack`](Self::pack) takes a few blocks. Tiles fold a transpose of more than two
    /// axes into fewer.
    #[inline(always)]
    pub fn packs_quickly(&self) -> bool {
        self.depth <= 2 || (self.depth <= 4 && self.len <= ALWAYS_PACKED)
    }

    /// Writes the input `x` as a run of `dtype` in the result's order.
    ///
    /// # Safety
    /// The CPU has `isa`, `x` is the input at `place`, the grid packs quickly, and the cast exists.
    /// `target` is writable for the run, and apart from `x`.
    #[inline(never)]
    pub unsafe fn pack(
        &self,
        isa: Isa,
        place: usize,
        x: &TensorRef,
        dtype: DType,
        target: *mut u8,
    ) {
        let mut next_step = dtype.size() as isize;
        let mut level = |level: usize| {
            let (extent, stride, step) = (self.extent(level), self.stride(place, level), next_step);
            next_step *= extent as isize;
            Loop { extent, stride, step }
        };
        let (columns, mut rows, mut middle, mut outer) = (level(0), level(1), level(2), level(3));
        // The rows are the loop along which the source is densest.
        let is_denser = |other: Loop, rows: Loop| {
            other.stride != 0 && other.stride.unsigned_abs() < rows.stride.unsigned_abs()
        };
        if is_denser(middle, rows) {
            (middle, rows) = (rows, middle);
        }
        if is_denser(outer, rows) {
            (outer, rows) = (rows, outer);
        }
        let (stage, strides) =
            (Stage::new(x.dtype, x.swapped, dtype), [rows.stride, columns.stride]);
        for i in 0..outer.extent as isize {
            for j in 0..middle.extent as isize {
                // SAFETY: the block lies within both the tensor and the target.
                unsafe {
                    let source = x.data.offset(i * outer.stride + j * middle.stride);
                    let target = target.offset(i * outer.step + j * middle.step);
                    stage.gather(
                        isa,
                        source,
                        strides,
                        rows.extent,
                        columns.extent,
                        target,
                        rows.step,
                    );
                }
            }
        }
    }
}

#[derive(Clone, Copy)]
struct Loop {
    extent: usize,
    /// In the source.
    stride: isize,
    /// In the target.
    step: isize,
}
