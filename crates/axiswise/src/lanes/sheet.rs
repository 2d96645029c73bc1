//! The two loops that a kernel covers, and the staging that gives it rows of adjacent elements.
#![allow(unsafe_code)]

use super::Job;
use crate::{DType, Isa, TensorRef, plan::Stage};
use axiswise_lane::{Direction, Pass, Tile};
use axiswise_span::{Input, Span};

/// With this many on the other side, up to [`FEW`] adjacent elements are worth transposing.
const MANY: usize = 48;
const FEW: usize = 4;

/// A loop, with the strides of the input and the output.
#[derive(Clone, Copy)]
pub(super) struct Loop {
    pub extent: usize,
    pub strides: [isize; 2],
}

impl Loop {
    pub const ONCE: Loop = Loop { extent: 1, strides: [0; 2] };

    #[inline(always)]
    pub fn of(x: &TensorRef, out: &TensorRef, axis: usize) -> Loop {
        Loop {
            extent: x.shape()[axis],
            strides: [x.byte_strides()[axis], out.byte_strides()[axis]],
        }
    }

    /// `offsets`, moved on by `count` steps.
    #[inline(always)]
    pub fn advance(&self, offsets: [isize; 2], count: usize) -> [isize; 2] {
        [0, 1].map(|side| offsets[side] + count as isize * self.strides[side])
    }
}

/// A part of a sheet, and what to do with it.
#[derive(Clone, Copy)]
pub(super) struct Patch {
    /// From the input's and the output's element 0 to the first step of the first lane.
    pub offsets: [isize; 2],
    pub lanes: usize,
    pub steps: usize,
    pub pass: Pass,
    pub states: *mut u8,
    pub fresh: bool,
    pub coefficients: [*const u8; 2],
}

pub(super) struct Sheet<'a> {
    pub job: &'a Job<'a>,
    out: &'a TensorRef,
    pub isa: Isa,
    pub steps: Loop,
    pub lanes: Loop,
    pub direction: Direction,
    /// Whether the strides or the dtype keep a kernel from the input, and from the output.
    pub moved: [bool; 2],
    /// Whether results bypass the caches. The thread must then fence its stores.
    pub streams: bool,
}

impl<'a> Sheet<'a> {
    #[inline(always)]
    pub fn new(job: &'a Job<'a>, out: &'a TensorRef, isa: Isa, steps: Loop, lanes: Loop) -> Self {
        let Job { routine, x, .. } = *job;
        // A row operation spends long on each row, whatever its length.
        let short = if routine.kernels.is_scan { FEW } else { routine.kernels.width / 2 };
        let along = if lanes.extent == 1 || steps.extent == 1 {
            lanes.extent == 1
        } else if steps.strides[1].unsigned_abs() < lanes.strides[1].unsigned_abs() {
            steps.extent > short || lanes.extent < MANY.min(4 * short)
        } else {
            lanes.extent <= FEW && steps.extent >= MANY
        };
        let (direction, columns) =
            if along { (Direction::Along, steps) } else { (Direction::Down, lanes) };
        let is_moved = |tensor: &TensorRef, dtype: DType, stride: isize| {
            tensor.dtype != dtype || stride != dtype.size() as isize
        };
        let moved = [
            is_moved(x, routine.input, columns.strides[0]),
            is_moved(out, routine.output, columns.strides[1]),
        ];
        Sheet { job, out, isa, steps, lanes, direction, moved, streams: false }
    }

    /// The loop over a tile's rows, and that over its columns.
    #[inline(always)]
    pub fn rows_and_columns(&self) -> [Loop; 2] {
        match self.direction {
            Direction::Along => [self.lanes, self.steps],
            Direction::Down => [self.steps, self.lanes],
        }
    }

    /// Whether the input, and the output, go through scratch.
    #[inline(always)]
    pub fn staged(&self) -> [bool; 2] {
        [self.moved[0] || self.job.x.swapped, self.moved[1] || self.out.swapped || self.streams]
    }

    /// The weight and the bias of `steps` steps from `first` on.
    ///
    /// # Safety
    /// The lanes have those steps, and each of `scratch` can hold as many input elements.
    #[inline(always)]
    pub unsafe fn coefficients(
        &self,
        first: usize,
        steps: usize,
        scratch: [*mut u8; 2],
    ) -> [*const u8; 2] {
        [0, 1].map(|which| {
            let Some(tensor) = self.job.coefficients[which] else { return std::ptr::null() };
            let stride = tensor.byte_strides()[0];
            let data = tensor.data.wrapping_offset(first as isize * stride).cast_const();
            let stage = Stage::new(tensor.dtype, tensor.swapped, self.job.routine.input);
            if stage.is_direct(stride) {
                return data;
            }
            // SAFETY: the caller's promise.
            unsafe { stage.gather(self.isa, data, [0, stride], 1, steps, scratch[which], 0) };
            scratch[which].cast_const()
        })
    }

    /// Runs the kernel on a patch.
    ///
    /// # Safety
    /// The patch lies within the tensors, and has the states that its pass needs. Each side that is
    /// staged has `scratch` for it.
    #[inline(always)]
    pub unsafe fn run(&self, patch: &Patch, scratch: [*mut u8; 2]) {
        let Patch { offsets, lanes, steps, pass, states, fresh, coefficients } = *patch;
        let (routine, [rows, columns]) = (self.job.routine, self.rows_and_columns());
        let (kernel, extents) = match self.direction {
            Direction::Along => (&routine.kernels.along, [lanes, steps]),
            Direction::Down => (&routine.kernels.down, [steps, lanes]),
        };
        let [source, target] = [(self.job.x.data, offsets[0]), (self.out.data, offsets[1])]
            .map(|(data, offset)| data.wrapping_offset(offset));
        let mut tile = Tile {
            lanes,
            steps,
            source,
            source_stride: rows.strides[0],
            target,
            target_stride: rows.strides[1],
            pass,
            states,
            fresh,
            coefficients,
            settings: routine.settings,
        };
        let [gathers, scatters] = self.staged();
        let strides = |side: usize| [rows.strides[side], columns.strides[side]];
        // SAFETY: the caller's promise.
        unsafe {
            if gathers {
                tile.source = scratch[0];
                tile.source_stride = self.gather(source, strides(0), extents, scratch[0]);
            }
            if scatters {
                tile.target = scratch[1];
                tile.target_stride = (extents[1] * routine.output.size()) as isize;
            }
            kernel.call(self.isa, &tile);
            if scatters && pass != Pass::Measure {
                self.scatter(scratch[1], extents, target, strides(1));
            }
        }
    }

    /// Gives the stride of the rows in `scratch`. Rows that repeat are staged once.
    unsafe fn gather(
        &self,
        source: *const u8,
        strides: [isize; 2],
        [rows, columns]: [usize; 2],
        scratch: *mut u8,
    ) -> isize {
        let Job { routine, x, .. } = *self.job;
        let (rows, pitch) = match strides[0] {
            0 => (1, 0),
            _ => (rows, (columns * routine.input.size()) as isize),
        };
        let [rows, columns] = joined([rows, columns], strides);
        let stage = Stage::new(x.dtype, x.swapped, routine.input);
        // SAFETY: as for `run`.
        unsafe { stage.gather(self.isa, source, strides, rows, columns, scratch, pitch) };
        pitch
    }

    unsafe fn scatter(
        &self,
        scratch: *const u8,
        extents: [usize; 2],
        target: *mut u8,
        strides: [isize; 2],
    ) {
        let (output, out) = (self.job.routine.output, self.out);
        let ([rows, columns], pitch) = (joined(extents, strides), extents[1] * output.size());
        // SAFETY: as for `run`.
        unsafe {
            if self.moved[1] || out.swapped {
                let stage = Stage::new(output, out.swapped, out.dtype).streaming(self.streams);
                return stage
                    .scatter(self.isa, scratch, pitch as _, rows, columns, target, strides);
            }
            let (inputs, target_stride) = ([Input::rows(scratch, pitch as isize); 3], strides[0]);
            let span = Span { rows, columns, target, target_stride, inputs, stream: true };
            axiswise_cast::copy_kernel(output).call(self.isa, &span);
        }
    }
}

/// The extents as one row, if each row continues the one before.
#[inline(always)]
fn joined([rows, columns]: [usize; 2], [down, across]: [isize; 2]) -> [usize; 2] {
    if down == across.wrapping_mul(columns as isize) {
        [1, rows * columns]
    } else {
        [rows, columns]
    }
}
