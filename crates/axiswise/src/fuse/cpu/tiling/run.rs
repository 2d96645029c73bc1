//! Runs code on one tile of a tiling, which for a short call is all of it.
#![allow(unsafe_code)]

use super::{Tiling, route::Route};
use crate::fuse::cpu::bound::Bound;
use crate::fuse::cpu::code::Reduce;
use crate::fuse::cpu::machine::{Frame, Machine};
use crate::{DType, Isa, Result, runtime::Buffer};
use axiswise_chain::Direction;
use axiswise_reduce::{Finish, Rows, Tile};
use axiswise_span::Input;
use smallvec::SmallVec;
use std::ptr::null_mut;

/// The most scratch that a course keeps between calls.
const RESIDENT_BYTES: usize = 8 << 10;

/// A machine that stays placed from call to call, with its scratch.
pub(in crate::fuse::cpu) struct Resident {
    _scratch: Option<Buffer>,
    frame: Frame,
    machine: Machine,
}

impl Tiling {
    /// `data` gives the element 0 of each of the pass's tensors.
    ///
    /// # Safety
    /// It was planned for this code, and for tensors that lie as these do. The outputs are new.
    #[inline(always)]
    pub unsafe fn run(&self, bound: &Bound<'_>, data: impl Fn(usize) -> *mut u8) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe {
            if self.tiles > 1 {
                let origins = self.routes.iter().map(|route| data(route.port.tensor));
                return self.share(bound, &origins.collect::<SmallVec<[_; 8]>>());
            }
            let (scratch, mut machine) = (self.scratch(bound)?, Machine::new());
            let frame = self.frame(bound, &scratch, self.tile);
            machine.place(bound, &frame);
            self.run_only_tile(bound, &mut machine, &frame, data);
        }
        Ok(())
    }

    /// A place to [`rerun`](Self::rerun) in, if the tiling is one small tile.
    pub fn resident(&self, bound: &Bound<'_>) -> Option<Box<Resident>> {
        let is_small = self.tiles == 1 && self.offsets[2] <= RESIDENT_BYTES;
        let scratch = is_small.then(|| self.scratch(bound).ok())??;
        let (frame, mut machine) = (self.frame(bound, &scratch, self.tile), Machine::new());
        machine.place(bound, &frame);
        Some(Box::new(Resident { _scratch: scratch, frame, machine }))
    }

    /// # Safety
    /// As for [`run`](Self::run), and the resident is this tiling's.
    #[inline(always)]
    pub unsafe fn rerun(
        &self,
        bound: &Bound<'_>,
        resident: &mut Resident,
        data: impl Fn(usize) -> *mut u8,
    ) {
        let Resident { frame, machine, .. } = resident;
        frame.folding.doubt = &bound.doubt;
        if !bound.code.variables.is_empty() {
            machine.place(bound, frame);
        }
        // SAFETY: the caller's promise.
        unsafe { self.run_only_tile(bound, machine, frame, data) }
    }

    #[inline(always)]
    unsafe fn run_only_tile(
        &self,
        bound: &Bound<'_>,
        machine: &mut Machine,
        frame: &Frame,
        data: impl Fn(usize) -> *mut u8,
    ) {
        let at = |_, route: &Route| (data(route.port.tensor).wrapping_offset(route.origin), false);
        // SAFETY: the caller's promise.
        unsafe { self.run_tile(bound, machine, frame, self.tile, at) };
        if self.stream {
            axiswise_simd::stream_fence();
        }
    }

    #[inline(always)]
    pub(super) fn scratch(&self, bound: &Bound<'_>) -> Result<Option<Buffer>> {
        Ok(if self.offsets[2] > 0 { Some(bound.context.buffer(self.offsets[2])?) } else { None })
    }

    /// A tile's extents, as the code sees them.
    #[inline(always)]
    pub(super) fn seen(&self, [rows, columns]: [usize; 2]) -> [usize; 2] {
        if self.flat { [1, rows * columns] } else { [rows, columns] }
    }

    #[inline(always)]
    pub(super) fn frame(
        &self,
        bound: &Bound<'_>,
        scratch: &Option<Buffer>,
        extents: [usize; 2],
    ) -> Frame {
        let (scratch, [rows, columns]) =
            (scratch.as_ref().map_or(null_mut(), Buffer::as_ptr), self.seen(extents));
        let mut folding =
            bound.folding(self.direction, scratch.wrapping_add(self.offsets[1]), self.length);
        if self.partials.is_some() {
            (folding.length, folding.sums) = (1.0, Some(DType::F64));
        }
        let is_staged =
            |route: &Route| route.port.is_output && !route.port.is_lane && route.staged.is_some();
        let stream = self.stream && !self.routes.iter().any(is_staged);
        let registers = [
            (scratch, self.capacities[0]),
            (scratch.wrapping_add(self.offsets[0]), self.capacities[1]),
        ];
        Frame { rows, columns, registers, folding, stream }
    }

    /// `at` gives a port's first element, and whether its stage holds the tile already.
    ///
    /// # Safety
    /// The machine is placed for the frame, and the tile lies within the tensors.
    #[inline(always)]
    pub(super) unsafe fn run_tile(
        &self,
        bound: &Bound<'_>,
        machine: &mut Machine,
        frame: &Frame,
        extents: [usize; 2],
        at: impl Fn(usize, &Route) -> (*mut u8, bool),
    ) {
        let (isa, routes) = (bound.context.isa(), || self.routes.iter().enumerate());
        // SAFETY: the caller's promise, and the plan has made room for each staged port.
        unsafe {
            for ((port, route), operand) in routes().zip(machine.operands()) {
                let (data, is_held) = at(port, route);
                let (data, row_stride) = match route.staged {
                    None => (data.cast_const(), route.strides[0]),
                    Some(_) => {
                        route.transfer(isa, frame, extents, data, !is_held && !route.port.is_output)
                    }
                };
                operand.write(Input { data, row_stride, splat: route.splats() });
            }
            for (port, route) in routes().take(if self.prefetches { usize::MAX } else { 0 }) {
                machine.look_ahead(at(port, route).0, route.lookout);
            }
            machine.run(bound, frame, &self.fitted, &mut |reduction, input, target| {
                reduce(isa, reduction, frame, input, target)
            });
            for (port, route) in routes().take(if self.scatters { usize::MAX } else { 0 }) {
                if route.port.is_output && route.staged.is_some() {
                    route.transfer(isa, frame, extents, at(port, route).0, true);
                }
            }
        }
    }
}

/// # Safety
/// `input` holds the frame's elements, and `target` and its states have room for its lanes.
#[inline(never)]
unsafe fn reduce(isa: Isa, reduce: &Reduce, frame: &Frame, input: Input, target: *mut u8) {
    use axiswise_reduce::Direction::{Along, Down};
    let (&Reduce { ref reducer, correction, .. }, &Frame { rows, columns, folding, .. }) =
        (reduce, frame);
    let values = Rows::new(input.data, input.row_stride, rows, columns * reducer.input.size());
    let (along, states, length) =
        (folding.direction != Direction::Down, folding.states, folding.length);
    let index_strides = [i64::from(!along), i64::from(along)];
    let (count, lengths, direction) =
        (frame.lanes(), std::ptr::null(), if along { Along } else { Down });
    // SAFETY: the caller's promise.
    unsafe {
        reducer.update(
            isa,
            &Tile { index_strides, ..Tile::new([rows, columns], values, direction, states) },
        );
        if along {
            reducer.fold(isa, states, count);
        }
        reducer.finish(isa, &Finish { states, count, target, length, lengths, correction });
    }
}
