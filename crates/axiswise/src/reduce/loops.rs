//! A reduction's loops, and the two of them that make up a tile.

use super::Job;
use crate::plan::{LoopNest, Offsets};
use axiswise_reduce::Direction;
use smallvec::SmallVec;

/// One loop of a tile, with every operand's stride.
pub(super) struct Axis {
    pub extent: usize,
    pub strides: Offsets,
    /// How much of it one tile covers.
    pub chunk: usize,
}

impl Axis {
    #[inline(always)]
    fn take(nest: &mut LoopNest, level: usize) -> Axis {
        let (extent, strides) = nest.remove(level);
        Axis { extent, strides, chunk: 1 }
    }

    pub fn chunks(&self) -> usize {
        if self.extent <= self.chunk { 1 } else { self.extent.div_ceil(self.chunk) }
    }

    /// Cuts it into equal chunks of about `most` at most, which are a multiple of `unit`.
    pub fn cut(&mut self, most: usize, unit: usize) {
        if self.extent <= most.max(unit) {
            self.chunk = self.extent;
            return;
        }
        let chunks = self.extent.div_ceil(most.max(unit));
        self.chunk = self.extent.div_ceil(chunks).next_multiple_of(unit).min(self.extent);
    }

    fn of_first_operand(&self) -> (usize, isize) {
        (self.extent, self.strides[0])
    }
}

/// Whether vectors should run along the reduced loop, given each loop's extent and stride.
#[inline]
pub(crate) fn runs_along(
    (kept, kept_stride): (usize, isize),
    (reduced, stride): (usize, isize),
) -> bool {
    // Wrapping makes a stride of 0 the longest.
    let rank = |stride: isize| stride.unsigned_abs().wrapping_sub(1);
    if kept == 1 || reduced == 1 {
        kept == 1
    } else if rank(stride) < rank(kept_stride) {
        reduced > 8 || kept < 32
    } else {
        kept <= 4 && reduced >= 64
    }
}

fn longest(nest: &LoopNest) -> (usize, usize) {
    let loops = nest.extents().iter().copied().enumerate().rev();
    loops.max_by_key(|&(_, extent)| extent).unwrap_or((0, 1))
}

/// The kept loops, the reduced ones, the repeats and the length.
#[inline(always)]
pub(super) fn plan_loops(job: &Job<'_>) -> (LoopNest, LoopNest, usize, usize) {
    let (operands, rank) = (job.source.operands(), job.shape.len());
    let count = operands.len() + job.sinks.len() + 1;
    let mut table = SmallVec::<[isize; 20]>::from_elem(0, rank * count);
    let mut shapes = SmallVec::<[usize; 10]>::from_elem(1, 2 * rank);
    let (kept_shape, reduced_shape) = shapes.split_at_mut(rank);
    let (mut repeats, mut length, mut kept_after) = (1, 1, 0);
    for (axis, row) in table.chunks_exact_mut(count).enumerate().rev() {
        let (extent, (reads, rest)) = (job.shape[axis], row.split_at_mut(operands.len()));
        for (stride, tensor) in reads.iter_mut().zip(operands) {
            *stride = tensor.layout.broadcast_stride(axis, rank);
        }
        if job.axes >> axis & 1 == 1 {
            rest[job.sinks.len()] = if job.indexed { length as isize } else { 0 };
            length *= extent;
            let moves = reads.iter().any(|&stride| stride != 0);
            *if moves { &mut reduced_shape[axis] } else { &mut repeats } *= extent.max(1);
            continue;
        }
        (kept_shape[axis], kept_after) = (extent, kept_after + 1);
        for (stride, sink) in rest.iter_mut().zip(job.sinks) {
            if let Some(out) = sink.target.tensor() {
                *stride = out.byte_strides()
                    [if out.rank() == rank { axis } else { out.rank() - kept_after }];
            }
        }
    }
    let table = &table[..];
    let stride = |operand: usize, axis: usize| table[axis * count + operand];
    let reduced = match job.indexed {
        true => LoopNest::plan_forwards(reduced_shape, count, stride),
        false => LoopNest::plan(reduced_shape, count, stride),
    };
    (LoopNest::plan(kept_shape, count, stride), reduced, repeats, length)
}

/// Takes the tile's rows and columns out of the loops: the innermost, unless those are tiny.
#[inline(always)]
pub(super) fn choose_tile(kept: &mut LoopNest, reduced: &mut LoopNest) -> (Direction, Axis, Axis) {
    let innermost = |nest: &LoopNest| nest.extents().first().copied().unwrap_or(1);
    let (mut kept_level, mut reduced_level) = (0, 0);
    let (area, (far_kept, most_kept), (far_reduced, most_reduced)) =
        (innermost(kept) * innermost(reduced), longest(kept), longest(reduced));
    let second = reduced.extents().get(1).copied().unwrap_or(1);
    let reduced_inside = reduced.depth() > 0
        && (kept.depth() == 0
            || reduced.strides(0)[0].unsigned_abs() < kept.strides(0)[0].unsigned_abs());
    if kept.depth() == 0 || reduced_inside && area < 512 && second > 2 * innermost(kept) {
        let (inner, outer) = (Axis::take(reduced, 0), Axis::take(reduced, 0));
        let along = runs_along(outer.of_first_operand(), inner.of_first_operand());
        return if along {
            (Direction::Whole, outer, inner)
        } else {
            (Direction::Whole, inner, outer)
        };
    }
    if area < 64 && most_kept >= most_reduced.max(4 * innermost(kept)) {
        kept_level = far_kept;
    } else if area < 64 && most_reduced >= 4 * innermost(reduced) {
        reduced_level = far_reduced;
    }
    let (kept, reduced) = (Axis::take(kept, kept_level), Axis::take(reduced, reduced_level));
    match runs_along(kept.of_first_operand(), reduced.of_first_operand()) {
        true => (Direction::Along, kept, reduced),
        false => (Direction::Down, reduced, kept),
    }
}
