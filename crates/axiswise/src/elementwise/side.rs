//! The rows or the columns of a [`permutation`](super::permutation), and lists of where they lie.
#![allow(unsafe_code)]

use axiswise_simd::VECTOR_BYTES as LINE;
use smallvec::SmallVec;
use std::{mem::MaybeUninit, ops::Range};

/// The most elements that a part has, before it is rounded or goes on to the end of a line.
pub(super) const WIDTH: usize = 1024;
/// Parts are cut at multiples of the side of a square.
pub(super) const UNIT: usize = 16;

/// Loops that continue each other in one tensor.
#[derive(Default)]
pub(super) struct Side {
    /// Their extents, and their strides in the other tensor.
    pub loops: SmallVec<[(usize, isize); 4]>,
    pub len: usize,
}

impl Side {
    /// One of `count` parts that are about equal.
    #[inline(always)]
    pub fn part(&self, part: usize, count: usize) -> Range<usize> {
        let bound = |part: usize| match part == count {
            true => self.len,
            false => {
                (self.len / count * part + self.len % count * part / count + UNIT / 2) / UNIT * UNIT
            }
        };
        bound(part)..bound(part + 1)
    }
}

/// The offsets of a part of a side, which the next tile may need again.
pub(super) struct List {
    offsets: [MaybeUninit<isize>; WIDTH + 2 * UNIT + LINE],
    range: Range<usize>,
}

impl List {
    #[inline(always)]
    pub fn new() -> List {
        List { offsets: [const { MaybeUninit::uninit() }; _], range: 0..0 }
    }

    pub fn of(&mut self, side: &Side, range: Range<usize>) -> &[isize] {
        if self.range != range {
            let (&(extent, stride), slower) = side.loops.split_first().unwrap_or((&(1, 0), &[]));
            let (mut visit, mut position) = (range.start / extent, range.start % extent);
            let mut left = &mut self.offsets[..range.len()];
            while !left.is_empty() {
                let step = |(visit, offset): (usize, isize), &(extent, stride): &(usize, isize)| {
                    let (rest, position) =
                        if visit < extent { (0, visit) } else { (visit / extent, visit % extent) };
                    (rest, offset + position as isize * stride)
                };
                let mut offset = slower.iter().fold((visit, position as isize * stride), step).1;
                let run;
                let count = left.len().min(extent - position);
                (run, left) = left.split_at_mut(count);
                for slot in run {
                    slot.write(offset);
                    offset = offset.wrapping_add(stride);
                }
                (visit, position) = (visit + 1, 0);
            }
            self.range = range;
        }
        // SAFETY: the offsets of the range are written.
        unsafe { self.offsets[..self.range.len()].assume_init_ref() }
    }
}
