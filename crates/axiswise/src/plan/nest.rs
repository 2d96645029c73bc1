//! A nest of loops that steps several operands together.

use super::order::order_of;
use crate::tensor::Dims;
use smallvec::SmallVec;

/// One position, or one stride, for each operand.
pub(crate) type Offsets = SmallVec<[isize; 5]>;

/// Loops, innermost first, and how far each operand moves in each.
///
/// An operand here is only its strides. They are bytes for data, but a logical index can ride
/// along as one more operand, and then no merge or flip loses it. A reduction's output has stride
/// 0 in the reduced loops, which keeps those from merging with the others.
#[derive(Clone, Debug)]
pub(crate) struct LoopNest {
    extents: Dims<usize>,
    /// Loop by loop, then operand by operand.
    strides: SmallVec<[isize; 20]>,
    /// Where each operand starts, relative to its element 0.
    origin: Offsets,
}

impl LoopNest {
    /// No loops: a single visit.
    #[inline]
    pub fn empty(operands: usize) -> LoopNest {
        LoopNest {
            extents: Dims::new(),
            strides: SmallVec::new(),
            origin: Offsets::from_elem(0, operands),
        }
    }

    /// The fewest loops that visit `shape`, which has no zero extent, in the operands' memory
    /// order. `stride(operand, axis)` gives the strides; earlier operands have the say, and
    /// operand 0 is walked forwards.
    #[inline]
    pub fn plan(
        shape: &[usize],
        operands: usize,
        stride: impl Fn(usize, usize) -> isize,
    ) -> LoopNest {
        LoopNest::sorted(shape, operands, true, stride)
    }

    /// As [`plan`](Self::plan), but every axis is walked from its index 0.
    #[inline]
    pub fn plan_forwards(
        shape: &[usize],
        operands: usize,
        stride: impl Fn(usize, usize) -> isize,
    ) -> LoopNest {
        LoopNest::sorted(shape, operands, false, stride)
    }

    #[inline]
    fn sorted(
        shape: &[usize],
        operands: usize,
        flips: bool,
        stride: impl Fn(usize, usize) -> isize,
    ) -> LoopNest {
        let moving = (0..shape.len()).filter(|&axis| shape[axis] != 1);
        let mut nest = LoopNest::empty(operands);
        for &axis in &order_of(moving, operands, &stride) {
            let backwards = flips && stride(0, axis) < 0;
            if backwards {
                for (operand, start) in nest.origin.iter_mut().enumerate() {
                    *start += (shape[axis] as isize - 1) * stride(operand, axis);
                }
            }
            let sign = if backwards { -1 } else { 1 };
            nest.wrap(shape[axis], |operand| sign * stride(operand, axis));
        }
        nest
    }

    /// Adds a loop around the others, or lengthens the outermost if it continues that one.
    #[inline]
    pub fn wrap(&mut self, extent: usize, stride: impl Fn(usize) -> isize) {
        if extent == 1 {
            return;
        }
        let operands = self.origin.len();
        if let Some(outermost) = self.extents.last_mut() {
            let strides = &self.strides[self.strides.len() - operands..];
            let continues = |(operand, inner): (usize, &isize)| {
                inner.checked_mul(*outermost as isize) == Some(stride(operand))
            };
            if strides.iter().enumerate().all(continues) {
                *outermost *= extent;
                return;
            }
        }
        self.extents.push(extent);
        (0..operands).for_each(|operand| self.strides.push(stride(operand)));
    }

    /// The number of loops.
    #[inline]
    pub fn depth(&self) -> usize {
        self.extents.len()
    }

    /// The extents, innermost first.
    #[inline]
    pub fn extents(&self) -> &[usize] {
        &self.extents
    }

    /// Each operand's stride in loop `level`.
    #[inline]
    pub fn strides(&self, level: usize) -> &[isize] {
        &self.strides[level * self.origin.len()..][..self.origin.len()]
    }

    /// Where each operand starts, relative to its element 0.
    #[inline]
    pub fn origin(&self) -> &[isize] {
        &self.origin
    }

    /// The number of visits.
    #[inline]
    pub fn len(&self) -> usize {
        self.extents.iter().product()
    }

    /// Takes a loop out, for a tile to cover. Past the last one, loops have extent 1.
    #[inline]
    pub fn remove(&mut self, level: usize) -> (usize, Offsets) {
        let operands = self.origin.len();
        if level >= self.depth() {
            return (1, Offsets::from_elem(0, operands));
        }
        let strides = Offsets::from_slice(self.strides(level));
        self.strides.copy_within((level + 1) * operands.., level * operands);
        self.strides.truncate(self.strides.len() - operands);
        (self.extents.remove(level), strides)
    }

    /// Each operand's position at visit number `visit`.
    #[inline]
    pub fn offsets(&self, visit: usize) -> Offsets {
        let mut offsets = Offsets::from_slice(&self.origin);
        self.advance(&mut offsets, visit);
        offsets
    }

    /// Moves each operand on by the distance from its origin to visit number `visit`.
    #[inline]
    pub fn advance(&self, offsets: &mut [isize], mut visit: usize) {
        for (level, &extent) in self.extents.iter().enumerate() {
            let position;
            (visit, position) =
                if visit < extent { (0, visit) } else { (visit / extent, visit % extent) };
            for (offset, stride) in offsets.iter_mut().zip(self.strides(level)) {
                *offset += position as isize * stride;
            }
        }
    }
}
