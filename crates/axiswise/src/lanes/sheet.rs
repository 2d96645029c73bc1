//! The two loops that a kernel covers, and the staging that gives it rows of adjacent elements.
#![allow(unsafe_code)]

use super::Job;
use super::staging::{gather, scatter, stream};
use crate::{DType, Isa, TensorRef};
use axiswise_lane::{Ahead, Direction, Pass, Tile};

/// Short lanes are worth transposing if they are this many, and few lanes if they are this long.
const MANY_LANES: usize = 16;
const MANY_STEPS: usize = 48;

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
        let moved = |side: usize| self.strides[side].wrapping_mul(count as isize);
        [offsets[0].wrapping_add(moved(0)), offsets[1].wrapping_add(moved(1))]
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
    pub out: &'a TensorRef,
    pub isa: Isa,
    pub steps: Loop,
    pub lanes: Loop,
    pub direction: Direction,
    /// Whether the strides or the dtype keep a kernel from the input, and from the output, or would
    /// slow it down there.
    pub moved: [bool; 2],
    /// Whether results bypass the caches. The thread must then fence its stores.
    pub streams: bool,
}

impl<'a> Sheet<'a> {
    #[inline(always)]
    pub fn new(job: &'a Job<'a>, out: &'a TensorRef, isa: Isa, steps: Loop, lanes: Loop) -> Self {
        let Job { routine, x, .. } = *job;
        let short = routine.kernels.short;
        let along = if lanes.extent == 1 || steps.extent == 1 {
            lanes.extent == 1
        } else if steps.strides[1].unsigned_abs() < lanes.strides[1].unsigned_abs() {
            steps.extent > short || lanes.extent < MANY_LANES
        } else {
            lanes.extent <= routine.kernels.narrow && steps.extent >= MANY_STEPS
        };
        let (direction, columns) =
            if along { (Direction::Along, steps) } else { (Direction::Down, lanes) };
        let moved = [
            !is_adjacent(x, routine.input, columns.strides[0]),
            !is_adjacent(out, routine.output, columns.strides[1]),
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

    /// The weight (0) or the bias (1) of `steps` steps from `first` on, or null.
    ///
    /// # Safety
    /// The lanes have those steps, and `scratch` can hold as many input elements.
    #[inline(always)]
    pub unsafe fn coefficient(
        &self,
        which: usize,
        first: usize,
        steps: usize,
        scratch: *mut u8,
    ) -> *const u8 {
        let Some(tensor) = self.job.coefficients[which] else { return std::ptr::null() };
        let (stride, dtype) = (tensor.byte_strides()[0], self.job.routine.input);
        let data = tensor.data.wrapping_offset(first as isize * stride);
        if is_adjacent(tensor, dtype, stride) && !tensor.swapped {
            return data;
        }
        // SAFETY: the caller's promise.
        unsafe { gather(self.isa, tensor, data, (0, stride), (1, steps), dtype, scratch) };
        scratch
    }

    /// Runs the kernel on a patch, with what `ahead` gives it once its input is staged.
    ///
    /// # Safety
    /// The patch lies within the tensors, and has the states that its pass needs. Each side that is
    /// staged has `scratch` for it, and both do if the sheet streams.
    #[inline(always)]
    pub unsafe fn run(
        &self,
        patch: &Patch,
        scratch: [*mut u8; 2],
        ahead: impl FnOnce() -> Option<Ahead>,
    ) {
        let Patch { offsets, lanes, steps, pass, states, fresh, coefficients } = *patch;
        let (Job { routine, x, .. }, out, isa) = (*self.job, self.out, self.isa);
        let [rows, columns] = self.rows_and_columns();
        let (kernel, extents) = match self.direction {
            Direction::Along => (&routine.kernels.along, (lanes, steps)),
            Direction::Down => (&routine.kernels.down, (steps, lanes)),
        };
        let [gathers, scatters] = self.staged();
        let strides = |side: usize| (rows.strides[side], columns.strides[side]);
        let (mut source, mut source_stride) = (x.data.wrapping_offset(offsets[0]), rows.strides[0]);
        let place = out.data.wrapping_offset(offsets[1]);
        let (target, target_stride) = match scatters {
            true => (scratch[1], (extents.1 * routine.output.size()) as isize),
            false => (place, rows.strides[1]),
        };
        // SAFETY: the caller's promise.
        unsafe {
            if gathers {
                source_stride =
                    gather(isa, x, source, strides(0), extents, routine.input, scratch[0]);
                source = scratch[0];
            }
            let tile = Tile {
                lanes,
                steps,
                source,
                source_stride,
                target,
                target_stride,
                pass,
                states,
                fresh,
                coefficients,
                settings: &routine.settings,
                ahead: ahead(),
            };
            kernel.call(isa, &tile);
            if scatters && pass != Pass::Measure {
                let from = (target.cast_const(), routine.output);
                match self.streams {
                    true => stream(isa, from, extents, out, place, strides(1), scratch[0]),
                    false => scatter(isa, from, extents, out, place, strides(1), false),
                }
            }
        }
    }
}

#[inline(always)]
pub(super) fn is_adjacent(tensor: &TensorRef, dtype: DType, stride: isize) -> bool {
    tensor.dtype == dtype && stride == dtype.size() as isize
}
