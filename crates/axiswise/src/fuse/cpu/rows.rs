//! Runs code on tiles of whole lanes, so that what follows a reduction finds them in the cache.
#![allow(unsafe_code)]

use super::code::{Fold, Port};
use super::lanes::{Lanes, Route};
use super::machine::{Bound, Frame, Machine};
use super::source::gather;
use crate::{Isa, Result, runtime::Shared};
use axiswise_reduce::{Direction, Finish, Rows, Tile};
use axiswise_span::Input;

/// The work that a thread takes at a time.
const TASK_PICOS: usize = 1_000_000;

impl Lanes {
    /// # Safety
    /// The plan is for this code, and for tensors whose outputs are new.
    #[inline]
    pub unsafe fn run(&self, bound: &Bound<'_>) -> Result<()> {
        let (context, across) = (bound.context, self.count.div_ceil(self.per_tile));
        let (tiles, per_task) =
            (self.outer.len() * across, (TASK_PICOS / (self.picos * self.per_tile)).max(1));
        let nanos = (self.outer.len() * self.count).saturating_mul(self.picos) / 1000;
        // SAFETY: tiles are disjoint, and each belongs to one task.
        let this = unsafe { Shared::new(self) };
        context.run_tasks(tiles.div_ceil(per_task), nanos, |tasks| {
            let (memory, mut machine) = (context.buffer(this.offsets[2])?, Machine::new(bound));
            bound.code.ports.iter().for_each(|_| machine.operands.push(Input::UNUSED));
            let mut placed = 0;
            for task in tasks {
                for tile in task * per_task..tiles.min((task + 1) * per_task) {
                    let (visit, first) =
                        if tile < across { (0, tile) } else { (tile / across, tile % across) };
                    let (offsets, first) = (this.outer.offsets(visit), first * this.per_tile);
                    let frame = this.frame(this.per_tile.min(this.count - first), memory.as_ptr());
                    if std::mem::replace(&mut placed, frame.lanes()) != frame.lanes() {
                        machine.place(&frame);
                    }
                    // SAFETY: the caller's promise.
                    unsafe { this.run_tile(bound, &mut machine, &frame, &offsets, first) };
                }
            }
            if this.stream {
                axiswise_simd::stream_fence();
            }
            Ok(())
        })
    }

    #[inline(always)]
    fn frame(&self, lanes: usize, scratch: *mut u8) -> Frame {
        let Lanes { along, length, per_tile, .. } = *self;
        let [rows, columns] = if along { [lanes, length] } else { [length, lanes] };
        let registers = [(0, per_tile * length), (self.offsets[0], per_tile)]
            .map(|(offset, count)| (scratch.wrapping_add(offset), count.next_multiple_of(64)));
        let stream = self.stream && self.writes_directly;
        Frame { rows, columns, registers, along, stream }
    }

    /// # Safety
    /// The machine is placed for the frame, whose lanes start at `first` and lie within the tensors.
    #[inline(always)]
    unsafe fn run_tile(
        &self,
        bound: &Bound<'_>,
        machine: &mut Machine<'_>,
        frame: &Frame,
        offsets: &[isize],
        first: usize,
    ) {
        let (isa, scratch) = (bound.context.isa(), frame.registers[0].0);
        let ports = || bound.code.ports.iter().zip(&self.routes).zip(offsets);
        let start = |route: &Route, offset| {
            route.data.wrapping_offset(offset + first as isize * route.lane_stride)
        };
        let block = |port: &Port| {
            let [rows, columns] =
                if port.is_lane { [1, frame.lanes()] } else { [frame.rows, frame.columns] };
            (rows, columns, (columns * port.dtype.size()) as isize)
        };
        // SAFETY: the caller's promise, and the plan has made room for each staged port.
        unsafe {
            for (((port, route), &offset), operand) in ports().zip(&mut machine.operands) {
                let (data, Route { strides, staged, .. }) = (start(route, offset), route);
                let Some((slot, stage)) = staged else {
                    *operand =
                        Input { data, row_stride: strides[0], splat: port.splats(strides[1]) };
                    continue;
                };
                let (rows, columns, pitch) = block(port);
                *operand = Input::rows(scratch.add(*slot), pitch);
                if !port.is_output {
                    gather(stage, isa, data, *strides, [rows, columns], *operand);
                }
            }
            for ((port, route), &offset) in ports().filter(|_| self.is_far) {
                if !port.is_output && !port.is_lane {
                    machine.look_ahead(
                        start(route, offset),
                        [frame.rows, frame.columns],
                        route.strides,
                        None,
                    );
                }
            }
            let states = scratch.add(self.offsets[1]);
            machine
                .run(frame, |fold, input, target| reduce(isa, fold, frame, input, states, target));
            for ((port, route), &offset) in ports() {
                if let (Some((slot, stage)), true) = (&route.staged, port.is_output) {
                    let ((rows, columns, pitch), target) = (block(port), start(route, offset));
                    stage.scatter(
                        isa,
                        scratch.add(*slot),
                        pitch,
                        rows,
                        columns,
                        target,
                        route.strides,
                    );
                }
            }
        }
    }
}

/// # Safety
/// `input` holds the frame's elements, and `states` and `target` have room for its lanes.
#[inline(always)]
pub(super) unsafe fn reduce(
    isa: Isa,
    fold: &Fold,
    frame: &Frame,
    input: Input,
    states: *mut u8,
    target: *mut u8,
) {
    let (&Fold { ref reducer, correction, .. }, &Frame { rows, columns, along, .. }) =
        (fold, frame);
    let values = Rows::new(input.data, input.row_stride, rows, columns * reducer.input.size());
    let (direction, length) =
        if along { (Direction::Along, columns) } else { (Direction::Down, rows) };
    let index_strides = [i64::from(!along), i64::from(along)];
    let (count, length, lengths) = (frame.lanes(), length as f64, std::ptr::null());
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
