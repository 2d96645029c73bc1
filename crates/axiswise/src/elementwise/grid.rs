//! The loops of a call whose result is row- or column-major, found without the planner.
#![allow(unsafe_code)]

use super::run::{LONGEST, Run};
use crate::plan::{Stack, Stage, list_offsets};
use crate::{Context, DType, Isa, Order, Result, Tensor, TensorRef};

/// The axes that a layout holds without an allocation.
pub(super) const MOST_AXES: usize = 5;
/// So few elements are packed sooner than tiles are planned, however they lie.
const ALWAYS_PACKED: usize = 512;
/// Smaller blocks cost more to start than their elements do to list.
const SMALLEST_BLOCK: usize = 32;

/// The inputs that are tensors, by place.
pub(super) type Tensors<'a> = [Option<&'a TensorRef>; 3];

/// Calls `function` with each place. With constant indices, arrays stay in registers; copying one
/// that was just stored piece by piece would stall for as long as a small call takes.
#[inline(always)]
pub(super) fn each_place<T>(mut function: impl FnMut(usize) -> T) -> [T; 3] {
    [function(0), function(1), function(2)]
}

/// Calls `function` with each number below `AXES`, as a constant: see [`each_place`].
#[inline(always)]
fn each_axis<const AXES: usize>(mut function: impl FnMut(usize)) {
    macro_rules! unrolled {
        ($($axis:literal)*) => {$(if $axis < AXES { function($axis) })*};
    }
    const { assert!(AXES <= 5) };
    unrolled!(0 1 2 3 4);
}

/// Axes count from the last here, so that the operands' line up.
pub(super) struct Grid {
    rank: usize,
    shape: [usize; MOST_AXES],
    /// The result's strides, in elements.
    steps: [usize; MOST_AXES],
    /// The fewest loops in the result's order, innermost first: their extents, and each input's
    /// strides. Past the last, loops have extent 1.
    loops: [(usize, [isize; 3]); MOST_AXES],
    pub depth: usize,
    pub len: usize,
}

impl Grid {
    pub const EMPTY: Grid = Grid {
        rank: 0,
        shape: [1; MOST_AXES],
        steps: [0; MOST_AXES],
        loops: [(1, [0; 3]); MOST_AXES],
        depth: 0,
        len: 1,
    };

    /// Makes an empty grid that of what `tensors` broadcast to, in `order` or else in their own.
    /// It fails if they do not, or have no elements, too many axes or another order.
    #[inline(never)]
    pub fn plan(&mut self, tensors: &Tensors<'_>, order: Option<Order>) -> bool {
        let [a, b, c] = each_place(|place| tensors[place].map_or(0, TensorRef::rank));
        self.rank = self.rank.max(a).max(b).max(c);
        match self.rank {
            ..=2 => self.plan_axes::<2>(tensors, order),
            3..=MOST_AXES => self.plan_axes::<MOST_AXES>(tensors, order),
            _ => false,
        }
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
    fn plan_axes<const AXES: usize>(
        &mut self,
        tensors: &Tensors<'_>,
        order: Option<Order>,
    ) -> bool {
        let (mut shape, mut fits) =
            (std::array::from_fn::<_, AXES, _>(|axis| self.shape[axis]), true);
        // Whether the first tensor is not row-major, or not column-major, and how far it moves.
        let (mut lead, mut any_rises) = (None, false);
        let strides = each_place(
            #[inline(always)]
            |place| {
                let mut own = [0; AXES];
                let Some(tensor) = tensors[place] else { return own };
                let (mut rises, mut falls, mut last, mut moves) = (false, false, 0, 1usize);
                let (extents, strides) = (tensor.shape(), tensor.byte_strides());
                each_axis::<AXES>(
                    #[inline(always)]
                    |axis| {
                        let at = extents.len().wrapping_sub(axis + 1);
                        let (Some(&extent), Some(&stride)) = (extents.get(at), strides.get(at))
                        else {
                            return;
                        };
                        if extent == 1 {
                            return;
                        }
                        fits &= shape[axis] == 1 || shape[axis] == extent;
                        (shape[axis], own[axis]) = (extent, stride);
                        if stride != 0 {
                            rises |= stride.unsigned_abs() < last;
                            falls |= last != 0 && stride.unsigned_abs() > last;
                            (last, moves) = (stride.unsigned_abs(), moves.wrapping_mul(extent));
                        }
                    },
                );
                any_rises |= rises;
                lead = lead.or(Some((rises, falls, moves)));
                own
            },
        );
        each_axis::<AXES>(|axis| self.shape[axis] = shape[axis]);
        let lead = lead.filter(|_| order.is_none() && any_rises);
        if order == Some(Order::ColumnMajor) || lead.is_some_and(|(rises, ..)| rises) {
            self.merge(&shape, &strides, |n| AXES - 1 - n);
        } else {
            self.merge(&shape, &strides, |n| n);
        }
        fits && (1..=LONGEST).contains(&self.len)
            && lead.is_none_or(|(rises, falls, moves)| moves == self.len && !(rises && falls))
    }

    #[inline(always)]
    fn merge<const AXES: usize>(
        &mut self,
        shape: &[usize; AXES],
        strides: &[[isize; AXES]; 3],
        fastest_first: impl Fn(usize) -> usize,
    ) {
        let (mut len, mut depth, mut merged, mut next) = (1usize, 0, 1usize, [0; 3]);
        each_axis::<AXES>(
            #[inline(always)]
            |n| {
                let axis = fastest_first(n);
                let (extent, own) = (shape[axis], each_place(|place| strides[place][axis]));
                (self.steps[axis], len) = (len, len.saturating_mul(extent));
                if extent == 1 {
                    return;
                }
                if depth == 0 || own[0] != next[0] || own[1] != next[1] || own[2] != next[2] {
                    (self.loops[depth].1, merged, depth) = (own, 1, depth + 1);
                }
                merged = merged.wrapping_mul(extent);
                self.loops[depth - 1].0 = merged;
                next = each_place(|place| own[place].wrapping_mul(extent as isize));
            },
        );
        (self.len, self.depth) = (len, depth);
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
        self.loops[level].0
    }

    /// An input's stride in a loop.
    #[inline(always)]
    pub fn stride(&self, place: usize, level: usize) -> isize {
        self.loops[level].1[place]
    }

    /// Whether an input is a run of elements of `size` bytes, in the result's order.
    #[inline(always)]
    pub fn is_run(&self, place: usize, size: usize) -> bool {
        let follow = |step: isize, (extent, strides): &(usize, [isize; 3])| {
            (strides[place] == step).then(|| step * *extent as isize)
        };
        self.loops[..self.depth].iter().try_fold(size as isize, follow).is_some()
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
        if self.depth > 2 && rows.extent * columns.extent < SMALLEST_BLOCK {
            // SAFETY: the caller's promise.
            return unsafe { self.pack_listed(isa, place, x, stage, target) };
        }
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

    /// As [`pack`](Self::pack), an element at a time, for at most [`ALWAYS_PACKED`] of them.
    #[inline(never)]
    unsafe fn pack_listed(
        &self,
        isa: Isa,
        place: usize,
        x: &TensorRef,
        stage: Stage,
        target: *mut u8,
    ) {
        let mut offsets = Stack::<{ ALWAYS_PACKED * size_of::<isize>() }>::new();
        let offsets = offsets.start().cast::<isize>();
        let loops =
            self.loops[..self.depth].iter().map(|(extent, strides)| (*extent, strides[place]));
        // SAFETY: the caller's promise, and the list has room for each element.
        unsafe {
            let offsets = std::slice::from_raw_parts(offsets, list_offsets(loops, offsets));
            stage.gather_listed(isa, x.data, offsets, target)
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
