//! A copy that only changes the order of axes, in one pass for any number of them.
//!
//! The target's fastest loops make the columns of a transpose, and the source's make its rows. Lists
//! of offsets stand for the loops within a side, so that short axes still fill the squares.
#![allow(unsafe_code)]

use super::cost::{element_picos, task_count};
use super::lattice::TILED_LOOPS;
use crate::plan::{LoopNest, exceeds_cache};
use crate::{Context, Isa, Result, TensorRef, runtime::Shared};
use axiswise_copy::Listed;
use smallvec::SmallVec;
use std::{mem::MaybeUninit, ops::Range, ptr::slice_from_raw_parts};

/// A side takes in no more loops once it is this long.
const LONG_SIDE: usize = 256;
/// Tiles have loops of their own for thinner sides.
const THINNEST: usize = 5;
/// What a tile reads of each column, and the most columns that it has.
const BAND_BYTES: usize = 256;
const WIDTH: usize = 1024;
/// Tiles are cut at multiples of the side of a square.
const UNIT: usize = 16;

/// Loops that continue each other in one tensor.
#[derive(Default)]
struct Side {
    /// Their extents, and their strides in the other tensor.
    loops: SmallVec<[(usize, isize); 4]>,
    len: usize,
}

pub(super) struct Permutation {
    /// The columns, which are adjacent in the target, and the rows, which are in the source.
    sides: [Side; 2],
    outer: LoopNest,
    /// The target and the source.
    data: [*mut u8; 2],
    size: usize,
}

impl Permutation {
    /// `None` if `x`, which broadcasts to `out`, is no such thing, or tiles would be quicker.
    pub fn new(x: &TensorRef, out: &TensorRef) -> Option<Permutation> {
        let (size, len, tensors) = (x.dtype.size(), out.len(), [out, x]);
        if size != out.dtype.size() || len != x.len() || len == 0 || out.rank() < 2 {
            return None;
        }
        let stride = |port: usize, axis| tensors[port].layout.broadcast_stride(axis, out.rank());
        let nest = LoopNest::plan(out.shape(), 2, stride);
        let data = [0, 1].map(|port| tensors[port].data.wrapping_offset(nest.origin()[port]));
        let permutation = Permutation::of(&nest, size, data);
        // Only tiles of few loops stream their stores.
        let suits = permutation.sides.iter().all(|side| side.len >= THINNEST)
            && size <= 8
            && (nest.depth() > TILED_LOOPS || !exceeds_cache(len.saturating_mul(2 * size)));
        suits.then_some(permutation)
    }

    /// Shares the loops out between the sides, the shorter first.
    #[inline(always)]
    fn of(nest: &LoopNest, size: usize, data: [*mut u8; 2]) -> Permutation {
        let (mut sides, mut taken) = ([0; 2].map(|_| Side { len: 1, ..Side::default() }), 0u64);
        let is_free = |taken: u64, level: usize| taken >> level & 1 == 0;
        loop {
            let next = |port: usize| {
                let wanted = (sides[port].len * size) as isize;
                let continues =
                    |&level: &usize| is_free(taken, level) && nest.strides(level)[port] == wanted;
                (sides[port].len < LONG_SIDE).then_some(())?;
                Some((port, (0..nest.depth()).find(continues)?))
            };
            let shorter = usize::from(sides[1].len < sides[0].len);
            let Some((port, level)) = next(shorter).or_else(|| next(1 - shorter)) else { break };
            sides[port].loops.push((nest.extents()[level], nest.strides(level)[1 - port]));
            sides[port].len *= nest.extents()[level];
            taken |= 1 << level;
        }
        let mut outer = LoopNest::empty(2);
        for level in (0..nest.depth()).filter(|&level| is_free(taken, level)) {
            outer.wrap(nest.extents()[level], |port| nest.strides(level)[port]);
        }
        Permutation { sides, outer, data, size }
    }

    /// # Safety
    /// The output is writable, and apart from the input.
    pub unsafe fn run(self, context: &Context) -> Result<()> {
        let ([columns, rows], visits) = (&self.sides, self.outer.len());
        let picos =
            (visits * rows.len * columns.len).saturating_mul(element_picos(3 * self.size, 0));
        let (tasks, even) =
            (task_count(picos), |n: usize| if n > 1 { n.next_multiple_of(2) } else { n });
        let bands = even(rows.len.div_ceil((BAND_BYTES / self.size).max(2 * UNIT)));
        let wanted = tasks.div_ceil(visits * bands).min(columns.len.div_ceil(4 * UNIT));
        let grid = [even(columns.len.div_ceil(WIDTH).max(wanted)), bands];
        let tiles = visits * grid[0] * grid[1];
        let (per_task, isa) = (tiles.div_ceil(tasks), context.isa());
        // SAFETY: tiles are disjoint, and each belongs to one task.
        let whole = unsafe { Shared::new(self) };
        context.run_tasks(tiles.div_ceil(per_task), picos / 1000, move |tasks| {
            let mut lists = [List::new(), List::new()];
            for tile in tasks.flat_map(|task| task * per_task..tiles.min((task + 1) * per_task)) {
                // SAFETY: the caller's promise.
                unsafe { whole.run_tile(isa, tile, grid, &mut lists) }
            }
            Ok(())
        })
    }

    /// Copies one of the tiles that cutting each side into `grid` parts gives.
    #[inline(always)]
    unsafe fn run_tile(&self, isa: Isa, tile: usize, grid: [usize; 2], lists: &mut [List; 2]) {
        let parts = [tile % grid[0], tile / grid[0] % grid[1]];
        let offsets = self.outer.offsets(tile / grid[0] / grid[1]);
        let [(target, columns), (source, rows)] = [0, 1].map(|port| {
            let range = self.sides[port].part(parts[port], grid[port]);
            let first = self.data[port]
                .wrapping_offset(offsets[port])
                .wrapping_add(range.start * self.size);
            (first, lists[port].of(&self.sides[port], range))
        });
        // SAFETY: the tile lies within both tensors.
        unsafe { Listed { source, columns, target, rows }.copy(isa, self.size) }
    }
}

/// `out`, once it holds the elements of `x`.
pub(super) fn holding(out: &TensorRef, x: &TensorRef) -> TensorRef {
    TensorRef { data: out.data, layout: out.layout.clone(), ..*x }
}

impl Side {
    /// One of `count` parts that are about equal.
    #[inline(always)]
    fn part(&self, part: usize, count: usize) -> Range<usize> {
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
struct List {
    offsets: [MaybeUninit<isize>; WIDTH + 2 * UNIT],
    range: Range<usize>,
}

impl List {
    #[inline(always)]
    fn new() -> List {
        List { offsets: [const { MaybeUninit::uninit() }; _], range: 0..0 }
    }

    fn of(&mut self, side: &Side, range: Range<usize>) -> *const [isize] {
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
        slice_from_raw_parts(self.offsets.as_ptr().cast(), self.range.len())
    }
}
