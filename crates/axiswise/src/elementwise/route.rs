//! How one port's elements reach a program: where they lie, or through scratch.
#![allow(unsafe_code)]

use super::driver::Port;
use super::plane::{Plane, both, stride};
use crate::Isa;
use crate::plan::{LoopNest, Stage};
use axiswise_simd::VECTOR_BYTES as LINE;

/// Pairs are for the rows, then the columns.
#[derive(Clone, Copy)]
pub(super) struct Route {
    /// The first element of the loops.
    pub data: *mut u8,
    /// In the tensor, from one element to the next.
    strides: [isize; 2],
    /// In the tensor, from one step of a side to the next.
    pub steps: [isize; 2],
    /// The elements after which `strides` stop holding, where a folded side makes them jump.
    breaks: [usize; 2],
    pub stage: Stage,
    /// Where in the scratch the port is staged, if the program cannot work on the tensor itself.
    pub slot: Option<usize>,
    /// The bytes of an element, and from row to row, as the program sees them.
    size: usize,
    pub pitch: isize,
    /// Whether the program sees one element for a whole row.
    pub splat: bool,
}

impl Route {
    /// The route of port number `index`. In a `flat` tile, rows must follow each other.
    #[inline(always)]
    pub fn new(
        port: &Port<'_>,
        index: usize,
        is_input: bool,
        (nest, plane): (&LoopNest, &Plane),
        flat: bool,
    ) -> Route {
        let (tensor, sides) = (port.tensor, &plane.sides);
        let strides = both(*sides, |side| stride(nest, index, side.level));
        let steps = both(*sides, |side| stride(nest, index, side.step_level));
        let jumps = |axis: usize| steps[axis] != strides[axis] * sides[axis].sheet as isize;
        let breaks = both([0, 1], |axis| if jumps(axis) { sides[axis].sheet } else { usize::MAX });
        let stage = port.stage(is_input);
        let (size, columns) = (port.dtype.size(), sides[1].len());
        let splat = is_input && strides[1] == 0 && !jumps(1) && (!flat || strides[0] == 0);
        let direct =
            stage.is_direct(if splat || columns == 1 { size as isize } else { strides[1] })
                && !jumps(1)
                && (!flat || splat || strides[0] == (columns * size) as isize);
        let data = tensor.data.wrapping_offset(nest.origin()[index]);
        let (slot, pitch) = ((!direct).then_some(0), strides[0]);
        Route { data, strides, steps, breaks, stage, slot, size, pitch, splat }
    }

    /// Puts a staged port at `offset` in the scratch, and gives the bytes that it takes there.
    #[inline(always)]
    pub fn place(&mut self, offset: usize, tile: [usize; 2], flat: bool) -> usize {
        let row = if self.splat { 1 } else { tile[1] } * self.size;
        let repeats = [self.strides[0], self.steps[0]] == [0, 0] && (!flat || self.splat);
        // An odd number of lines keeps a column of the tile out of any one cache set.
        let pitch = if flat || self.splat { row } else { (row.div_ceil(LINE) | 1) * LINE };
        (self.slot, self.pitch) = (Some(offset), if repeats { 0 } else { pitch as isize });
        (self.distinct(tile)[0] * pitch).next_multiple_of(LINE)
    }

    #[inline(always)]
    pub fn is_direct(&self) -> bool {
        self.slot.is_none()
    }

    /// Whether another port can be staged straight into this one.
    #[inline(always)]
    pub fn has_plain_rows(&self) -> bool {
        self.stage.is_direct(self.strides[1]) && self.breaks == [usize::MAX; 2]
    }

    /// Whether this is staged anew for each tile, in as many bytes as `output` has.
    #[inline(always)]
    pub fn can_lodge_in(&self, output: &Route) -> bool {
        let moves_down = self.strides[0] != 0 || output.strides[0] == 0;
        !self.is_direct() && !self.splat && moves_down && self.size == output.size
    }

    /// The rows and columns of a tile that differ from each other in the scratch.
    #[inline(always)]
    pub fn distinct(&self, [rows, columns]: [usize; 2]) -> [usize; 2] {
        [if self.pitch == 0 { 1 } else { rows }, if self.splat { 1 } else { columns }]
    }

    /// # Safety
    /// As for [`Stage::gather`], for a tile that starts at a step of both sides.
    #[inline(always)]
    pub unsafe fn gather(
        &self,
        isa: Isa,
        source: *const u8,
        extents: [usize; 2],
        target: *mut u8,
        pitch: isize,
    ) {
        // SAFETY: the sheets make up the caller's tile.
        self.for_each_sheet(extents, pitch, |from, to, [rows, columns]| unsafe {
            let (source, target) = (source.offset(from), target.offset(to));
            self.stage.gather(isa, source, self.strides, rows, columns, target, pitch)
        });
    }

    /// # Safety
    /// As for [`Stage::scatter`], for a tile that starts at a step of both sides.
    #[inline(always)]
    pub unsafe fn scatter(
        &self,
        isa: Isa,
        source: *const u8,
        extents: [usize; 2],
        target: *mut u8,
    ) {
        // SAFETY: the sheets make up the caller's tile.
        self.for_each_sheet(extents, self.pitch, |to, from, [rows, columns]| unsafe {
            let (source, target) = (source.offset(from), target.offset(to));
            self.stage.scatter(isa, source, self.pitch, rows, columns, target, self.strides)
        });
    }

    /// Visits the parts of a tile in which the strides hold, with their offsets in the tensor and
    /// in rows that are `pitch` apart.
    #[inline(always)]
    fn for_each_sheet(
        &self,
        extents: [usize; 2],
        pitch: isize,
        mut visit: impl FnMut(isize, isize, [usize; 2]),
    ) {
        let sheet = both([0, 1], |axis| extents[axis].min(self.breaks[axis]));
        let (mut row, mut down) = (0, 0isize);
        while row < extents[0] {
            let (mut column, mut offset) = (0, down);
            while column < extents[1] {
                visit(offset, row as isize * pitch + (column * self.size) as isize, sheet);
                (column, offset) = (column + sheet[1], offset.wrapping_add(self.steps[1]));
            }
            (row, down) = (row + sheet[0], down.wrapping_add(self.steps[0]));
        }
    }
}
