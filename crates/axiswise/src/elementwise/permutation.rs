//! Reads an operand whose axes lie in another order than the result's, in one pass for any number.
//!
//! The target's fastest loops make the columns of a transpose, and the source's make its rows. Lists
//! of offsets stand for the loops within a side, so that short axes still fill the squares.
#![allow(unsafe_code)]

use super::cost::{element_picos, task_count};
use super::grid::each_place;
use super::rows::Kernel;
use super::side::{List, Side, UNIT, WIDTH};
use crate::plan::LoopNest;
use crate::{Context, Isa, Result, TensorRef, runtime::Shared};
use axiswise_copy::Listed;
use axiswise_simd::{VECTOR_BYTES as LINE, stream_fence};
use axiswise_span::{Input, Span};
use smallvec::smallvec;
use std::ops::Range;

/// A side takes in no more loops once it is this long.
const LONG_SIDE: usize = 256;
/// Tiles have loops of their own for thinner sides.
const THINNEST: usize = 5;
/// What a tile reads of each column. Main memory is quicker with twice that, if there is room.
const BAND_BYTES: usize = 256;

pub(super) struct Permutation {
    /// The columns, which are adjacent in the target, and the rows, which are in the source.
    sides: [Side; 2],
    outer: LoopNest,
    /// The target and the source, and the bytes of their elements.
    data: [*mut u8; 2],
    sizes: [usize; 2],
}

/// What makes the results of a tile that was transposed into scratch, and streams them.
#[derive(Clone, Copy)]
pub(super) struct Finish<'a> {
    pub kernel: Kernel<'a>,
    /// The first element of each input. But for the permuted one, which is in `place`, each is a
    /// splat, or lies as the target does, whose strides are then positive.
    pub inputs: [Input; 3],
    pub place: usize,
}

impl Permutation {
    /// `None` if `x`, which broadcasts to `out`, is no such thing, or tiles would be quicker.
    pub fn new(x: &TensorRef, out: &TensorRef) -> Option<Permutation> {
        let (sizes, tensors) = ([out.dtype.size(), x.dtype.size()], [out, x]);
        if lies_as(x, out) || out.len() != x.len() || out.is_empty() || sizes[1] > 8 {
            return None;
        }
        let stride = |port: usize, axis| tensors[port].layout.broadcast_stride(axis, out.rank());
        let nest = LoopNest::plan(out.shape(), 2, stride);
        let data = [0, 1].map(|port| tensors[port].data.wrapping_offset(nest.origin()[port]));
        let permutation = Permutation::of(&nest, sizes, data);
        permutation.sides.iter().all(|side| side.len >= THINNEST).then_some(permutation)
    }

    /// Shares the loops out between the sides, the shorter first.
    #[inline(always)]
    fn of(nest: &LoopNest, sizes: [usize; 2], data: [*mut u8; 2]) -> Permutation {
        let (mut sides, mut taken) = ([0; 2].map(|_| Side { len: 1, ..Side::default() }), 0u64);
        let is_free = |taken: u64, level: usize| taken >> level & 1 == 0;
        loop {
            let next = |port: usize| {
                let wanted = (sides[port].len * sizes[port]) as isize;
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
        Permutation { sides, outer, data, sizes }
    }

    /// Whether it is one transpose, whose rows are longer than a band.
    pub fn is_wide_matrix(&self) -> bool {
        self.sides.iter().all(|side| side.loops.len() == 1) && self.sides[0].len > WIDTH
    }

    /// # Safety
    /// The output is writable, and apart from the inputs. Without a `finish`, the two sizes are equal.
    pub unsafe fn run(self, context: &Context, finish: Option<Finish<'_>>) -> Result<()> {
        let ([columns, rows], visits, size) = (&self.sides, self.outer.len(), self.sizes[1]);
        let more = finish.map_or(0, |it| element_picos(it.kernel.bytes(), it.kernel.picos.into()));
        let picos = (visits * rows.len * columns.len).saturating_mul(element_picos(3 * size, more));
        let (tasks, even) =
            (task_count(picos), |n: usize| if n > 1 { n.next_multiple_of(2) } else { n });
        let band = BAND_BYTES << u32::from(finish.is_some() && columns.len <= WIDTH / 2);
        let bands = even(rows.len.div_ceil(band / size));
        let wanted = tasks.div_ceil(visits * bands).min(columns.len.div_ceil(4 * UNIT));
        let grid = [even(columns.len.div_ceil(WIDTH).max(wanted)), bands];
        let tiles = visits * grid[0] * grid[1];
        // Rows follow each other in the scratch if they may in the target. Otherwise an odd number
        // of lines keeps a column out of any one cache set.
        let pitch = match grid[0] {
            1 => columns.len * size,
            parts => (((columns.len / parts + 2 * UNIT + LINE) * size).div_ceil(LINE) | 1) * LINE,
        };
        let height = rows.len.min(rows.len / bands + 2 * UNIT);
        let (per_task, isa) = (tiles.div_ceil(tasks), context.isa());
        // SAFETY: tiles are disjoint, and each belongs to one task.
        let whole = unsafe { Shared::new((self, finish)) };
        context.run_tasks(tiles.div_ceil(per_task), picos / 1000, move |tasks| {
            let ((permutation, finish), mut lists) =
                (&*whole, [List::new(), List::new(), List::new()]);
            let scratch = finish.map(|_| context.buffer(height * pitch)).transpose()?;
            for tile in tasks.flat_map(|task| task * per_task..tiles.min((task + 1) * per_task)) {
                let tile = permutation.tile(tile, grid);
                // SAFETY: the caller's promise, and the scratch holds any tile.
                unsafe {
                    match finish.as_ref().zip(scratch.as_ref()) {
                        Some((finish, scratch)) => {
                            permutation.stage(tile, &mut lists, (scratch.as_ptr(), pitch), finish)
                        }
                        None => permutation.copy(isa, tile, &mut lists),
                    }
                }
            }
            if finish.is_some() {
                stream_fence();
            }
            Ok(())
        })
    }

    /// One of the tiles that cutting each side into `grid` parts gives.
    #[inline(always)]
    fn tile(&self, tile: usize, grid: [usize; 2]) -> Tile {
        let offsets = self.outer.offsets(tile / grid[0] / grid[1]);
        let columns = self.sides[0].part(tile % grid[0], grid[0]);
        let rows = self.sides[1].part(tile / grid[0] % grid[1], grid[1]);
        let source =
            self.data[1].wrapping_offset(offsets[1]).wrapping_add(rows.start * self.sizes[1]);
        Tile { columns, rows, source, target: self.data[0].wrapping_offset(offsets[0]) }
    }

    #[inline(always)]
    unsafe fn copy(&self, isa: Isa, tile: Tile, [columns, rows, _]: &mut [List; 3]) {
        let (source, target) =
            (tile.source, tile.target.wrapping_add(tile.columns.start * self.sizes[0]));
        let (columns, rows) =
            (columns.of(&self.sides[0], tile.columns), rows.of(&self.sides[1], tile.rows));
        // SAFETY: the tile lies within both tensors.
        unsafe {
            Listed { source, columns, target, rows, prefetch: false }.copy(isa, self.sizes[1])
        }
    }

    /// A line that two tiles shared could not be streamed, so the earlier one writes all of it.
    #[inline(never)]
    unsafe fn stage(
        &self,
        tile: Tile,
        [columns, rows, staged]: &mut [List; 3],
        (scratch, pitch): (*mut u8, usize),
        finish: &Finish<'_>,
    ) {
        let (Finish { kernel, inputs, place }, [result_size, size]) = (finish, self.sizes);
        let (Range { start, end }, len, shift) =
            (tile.columns, self.sides[0].len, result_size.ilog2());
        let beyond = (LINE >> shift) - 1;
        let pitches = Side { loops: smallvec![(WIDTH, pitch as isize)], len: WIDTH };
        let block = Listed {
            source: tile.source,
            columns: columns.of(&self.sides[0], start..len.min(end + beyond)),
            target: scratch,
            rows: staged.of(&pitches, 0..tile.rows.len()),
            prefetch: true,
        };
        // SAFETY: the tile lies within the source, and fits the scratch.
        unsafe { block.copy(kernel.isa, size) };
        let are_joined = |&a: &isize, &b: &isize| {
            end - start == len && pitch == len * size && b - a == (len << shift) as isize
        };
        let mut staged = scratch;
        for rows in rows.of(&self.sides[1], tile.rows).chunk_by(are_joined) {
            let row = tile.target.wrapping_offset(rows[0]);
            let edge = |column: usize| {
                let gap = row.wrapping_add(column << shift).addr().wrapping_neg() >> shift;
                if column == 0 { 0 } else { len.min(column + (gap & beyond)) }
            };
            let (first, target) = (edge(start), row.wrapping_add(edge(start) << shift));
            let index =
                (target.addr().wrapping_sub(self.data[0].addr()) as isize >> shift) as usize;
            let mut inputs =
                each_place(|place| inputs[place].at(0, index, kernel.sizes.inputs[place].into()));
            inputs[*place] = Input::row(staged.wrapping_add((first - start) * size));
            let run = Span::row((rows.len() - 1) * len + edge(end) - first, target, inputs);
            // SAFETY: the run lies within the tile and each tensor.
            unsafe { kernel.call(&Span { stream: true, ..run }) };
            staged = staged.wrapping_add(rows.len() * pitch);
        }
    }
}

struct Tile {
    columns: Range<usize>,
    rows: Range<usize>,
    /// Column 0 of the tile's first row in the source, and of row 0 in the target.
    source: *const u8,
    target: *mut u8,
}

/// Whether the elements of `x`, which broadcasts to `out`, lie as those of `out` do.
pub(super) fn lies_as(x: &TensorRef, out: &TensorRef) -> bool {
    let [ours, its] = [x, out].map(|tensor| tensor.dtype.size() as isize);
    out.layout.axes().enumerate().all(|(axis, (extent, stride))| {
        extent == 1
            || x.layout.broadcast_stride(axis, out.rank()).wrapping_mul(its)
                == stride.wrapping_mul(ours)
    })
}

/// `out`, once it holds the elements of `x`.
pub(super) fn holding(out: &TensorRef, x: &TensorRef) -> TensorRef {
    TensorRef { data: out.data, layout: out.layout.clone(), ..*x }
}
