//! A reduction that is one tile skips the planner, the pool and the threads.
//!
//! Moving a struct that was just written stalls the CPU, so values here stay in registers, and the
//! result is built once, at the end.
#![allow(unsafe_code)]

use super::driver::{Place, write_results};
use super::schedule::runs_along;
use super::source::rows_of;
use super::{Over, Reduction};
use crate::plan::Stage;
use crate::tensor::{Dims, Layout, TensorBase};
use crate::{Context, Isa, Result, Tensor, TensorRef};
use axiswise_reduce::{Direction, Finish, Reducer, Tile};
use std::mem::MaybeUninit;

/// The most vectors of input, beyond which threads pay.
const STEPS: usize = 2400;
/// The most input that is staged, and the most state or results.
const STAGED_BYTES: usize = 24 << 10;
const STATE_BYTES: usize = 20 << 10;
/// The most elements that are gathered one by one because their axes do not merge.
const GATHERED: usize = 256;
const RANK: usize = 5;

#[repr(align(64))]
struct Stack<const BYTES: usize>(MaybeUninit<[u8; BYTES]>);

impl<const BYTES: usize> Stack<BYTES> {
    #[inline(always)]
    fn with<T>(run: impl FnOnce(*mut u8) -> T) -> T {
        run(Stack::<BYTES>(MaybeUninit::uninit()).0.as_mut_ptr().cast())
    }
}

/// The axes of one kind, as one loop.
#[derive(Clone, Copy)]
struct Loop {
    extent: usize,
    stride: isize,
}

impl Loop {
    /// Adds an axis outside the others, and tells whether it continues them.
    #[inline(always)]
    fn wrap(&mut self, extent: usize, stride: isize) -> bool {
        if self.extent == 1 {
            self.stride = stride;
        }
        let continues = stride == self.stride.wrapping_mul(self.extent as isize);
        self.extent *= extent;
        continues
    }
}

/// A small call, with its axes in row- or column-major order.
struct Small<'a> {
    x: &'a TensorRef,
    axes: u64,
    reducer: &'a Reducer,
    correction: f64,
    indexed: bool,
    column_major: bool,
    data: *const u8,
    kept: Loop,
    reduced: Loop,
    /// Whether the two loops describe the axes.
    merged: bool,
}

impl<'a> Small<'a> {
    /// Calls `keep` with each of the result's axes, fastest first: its place and its extent.
    #[inline(always)]
    fn plan(
        op: Reduction,
        x: &'a TensorRef,
        over: &Over<'_>,
        reducer: &'a Reducer,
        mut keep: impl FnMut(usize, usize) -> bool,
    ) -> Option<(Small<'a>, usize)> {
        let (shape, strides, rank) = (x.shape(), x.byte_strides(), x.rank());
        let (axes, indexed) = (over.axes.within(rank)?, op.is_indexed());
        if over.mask.is_some() || over.initial.is_some() || rank > RANK || strides.len() != rank {
            return None;
        }
        let column_major =
            rank > 1 && (1..strides[rank - 1].unsigned_abs()).contains(&strides[0].unsigned_abs());
        // A population count is no instruction on every CPU.
        let dropped = (0..RANK).map(|axis| (axes >> axis & 1) as usize).sum::<usize>();
        let result_rank = if over.keepdims { rank } else { rank - dropped };
        let unit = Loop { extent: 1, stride: x.dtype.size() as isize };
        let (mut kept, mut reduced, mut data) = (unit, unit, x.data.cast_const());
        let (mut merged, mut placed, mut previous) = (true, 0, 0);
        for step in 0..rank {
            let axis = if column_major { step } else { rank - 1 - step };
            let (extent, mut stride, is_kept) = (shape[axis], strides[axis], axes >> axis & 1 == 0);
            if is_kept || over.keepdims {
                let place = if column_major { placed } else { result_rank - 1 - placed };
                keep(place, if is_kept { extent } else { 1 }).then_some(())?;
                placed += 1;
            }
            if extent == 1 {
            } else if is_kept {
                // The result must follow the memory order.
                (stride == 0 || stride.unsigned_abs() >= previous).then_some(())?;
                previous = previous.max(stride.unsigned_abs());
                merged &= kept.wrap(extent, stride);
            } else {
                if stride < 0 && !indexed {
                    data = data.wrapping_offset((extent as isize - 1).wrapping_mul(stride));
                    stride = -stride;
                }
                merged &= !(indexed && column_major && reduced.extent > 1);
                merged &= reduced.wrap(extent, stride);
            }
        }
        let correction = over.correction;
        let small = Small {
            x,
            axes,
            reducer,
            correction,
            indexed,
            column_major,
            data,
            kept,
            reduced,
            merged,
        };
        small.fits().then_some((small, result_rank))
    }

    #[inline(always)]
    fn fits(&self) -> bool {
        let Small { x, reducer, kept, reduced, .. } = *self;
        let len = self.distinct() * reduced.extent;
        if !self.merged || len <= 16 {
            return (1..=GATHERED).contains(&len)
                && kept.extent <= GATHERED
                && reducer.row_bytes(kept.extent) <= STATE_BYTES;
        }
        let along = self.runs_along();
        let stride = if along { reduced.stride } else { kept.stride.wrapping_abs() };
        let direct = x.dtype == reducer.input && stride == x.dtype.size() as isize;
        let most = if direct {
            STEPS * reducer.lanes()
        } else {
            STAGED_BYTES >> reducer.input.size().ilog2()
        };
        len <= most
            && kept.extent <= STAGED_BYTES
            && self.state_bytes(along) <= STATE_BYTES
            && kept.extent * reducer.output.size() <= STAGED_BYTES
    }

    /// The results that differ, because one along a stride of 0 stands for all.
    #[inline(always)]
    fn distinct(&self) -> usize {
        if self.merged && self.kept.stride == 0 {
            self.kept.extent.min(1)
        } else {
            self.kept.extent
        }
    }

    #[inline(always)]
    fn runs_along(&self) -> bool {
        runs_along((self.distinct(), self.kept.stride), (self.reduced.extent, self.reduced.stride))
    }

    #[inline(always)]
    fn state_bytes(&self, along: bool) -> usize {
        if along {
            self.reducer.row_bytes(self.distinct())
        } else {
            self.reducer.column_bytes(self.distinct())
        }
    }

    /// It reads every element before it writes a result, so the two may overlap.
    #[inline(always)]
    unsafe fn run(&self, isa: Isa, out: Place) {
        let input_bytes = self.distinct() * self.reduced.extent * self.reducer.input.size();
        let scratch_bytes = input_bytes.max(self.kept.extent * self.reducer.output.size());
        let along = self.runs_along();
        // SAFETY: the caller's promise, and each way has memory for the tile.
        unsafe {
            // Each page of a stack frame is touched on entry, so the smallest calls get a small one.
            if self.merged && self.state_bytes(along) <= 2048 && scratch_bytes <= 1024 {
                Stack::<3072>::with(|states| self.run_in(isa, out, along, states, states.add(2048)))
            } else {
                self.run_large(isa, out)
            }
        }
    }

    #[inline(never)]
    unsafe fn run_large(&self, isa: Isa, out: Place) {
        // SAFETY: `fits` has checked the sizes.
        unsafe {
            if !self.merged {
                return Stack::<{ GATHERED * 16 }>::with(|dense| {
                    self.gathered(dense).run_large(isa, out)
                });
            }
            let run = |scratch| {
                Stack::<STATE_BYTES>::with(|states| {
                    self.run_in(isa, out, self.runs_along(), states, scratch)
                })
            };
            if !self.x.swapped {
                return Stack::<STAGED_BYTES>::with(run);
            }
            // Byte order must not change the tile, and with it the order of additions.
            let bytes = self.distinct() * self.reduced.extent * self.reducer.input.size();
            run(Vec::<u128>::with_capacity(bytes.max(STAGED_BYTES) / 16 + 1).as_mut_ptr().cast())
        }
    }

    #[inline(never)]
    unsafe fn run_in(
        &self,
        isa: Isa,
        mut out: Place,
        along: bool,
        states: *mut u8,
        scratch: *mut u8,
    ) {
        let Small { x, reducer, correction, mut data, mut kept, reduced, .. } = *self;
        let (count, results) = (self.distinct(), kept.extent);
        if kept.stride < 0 && !along {
            data = data.wrapping_offset((count as isize - 1) * kept.stride);
            out.data = out.data.wrapping_offset((count as isize - 1) * out.stride);
            (kept.stride, out.stride) = (-kept.stride, -out.stride);
        }
        let (direction, extents, strides) = match along {
            true => (Direction::Along, [count, reduced.extent], [kept.stride, reduced.stride]),
            false => (Direction::Down, [reduced.extent, count], [reduced.stride, kept.stride]),
        };
        let (length, lengths) = (reduced.extent as f64, std::ptr::null());
        let finish = Finish { states, count, target: scratch, length, lengths, correction };
        // SAFETY: the loops cover the input and the output, and the two areas are large enough.
        unsafe {
            let values = rows_of(isa, x, data, strides, extents, reducer.input, scratch);
            let index_strides = [i64::from(!along), i64::from(along)];
            reducer.update(
                isa,
                &Tile { index_strides, ..Tile::new(extents, values, direction, states) },
            );
            if along {
                reducer.fold(isa, states, count);
            }
            write_results(isa, reducer, finish, out);
            if count < results {
                let (copy, rest) =
                    (Stage::new(out.dtype, false, out.dtype), out.data.offset(out.stride));
                copy.scatter(isa, out.data, 0, results - 1, 1, rest, [out.stride, 0]);
            }
        }
    }

    /// The same call on a copy in `dense`, with a row for each result.
    unsafe fn gathered(&self, dense: *mut u8) -> Small<'a> {
        let (x, size) = (self.x, self.x.dtype.size());
        let mut offsets = [MaybeUninit::<isize>::uninit(); GATHERED];
        let mut len = 1;
        offsets[0].write(0);
        for reduced in [true, false] {
            for step in 0..x.rank() {
                let forwards = self.column_major && !(reduced && self.indexed);
                let axis = if forwards { step } else { x.rank() - 1 - step };
                if (self.axes >> axis & 1 == 1) == reduced {
                    let (extent, stride) = (x.shape()[axis], x.byte_strides()[axis]);
                    for at in len..len * extent {
                        // SAFETY: the earlier offsets are written.
                        offsets[at].write(unsafe { offsets[at - len].assume_init() } + stride);
                    }
                    len *= extent;
                }
            }
        }
        unsafe fn gather<T>(source: *const u8, offsets: &[MaybeUninit<isize>], dense: *mut u8) {
            for (at, offset) in offsets.iter().enumerate() {
                // SAFETY: the caller's promise.
                unsafe {
                    dense
                        .cast::<T>()
                        .add(at)
                        .write(source.offset(offset.assume_init()).cast::<T>().read_unaligned())
                }
            }
        }
        let by_size = [gather::<u8>, gather::<u16>, gather::<u32>, gather::<u64>, gather::<u128>];
        // SAFETY: the offsets are those of the elements, which `dense` can hold.
        unsafe { by_size[size.ilog2() as usize](x.data, &offsets[..len], dense) };
        let reduced = Loop { stride: size as isize, ..self.reduced };
        let kept = Loop { stride: (reduced.extent * size) as isize, ..self.kept };
        Small { data: dense, kept, reduced, merged: true, ..*self }
    }
}

impl Context {
    /// Reduces into a new tensor if the call is small, and otherwise as `planned` does.
    #[inline(always)]
    pub(super) fn reduce_small(
        &self,
        op: Reduction,
        x: &TensorRef,
        over: &Over<'_>,
        planned: impl FnOnce() -> Result<Tensor>,
    ) -> Result<Tensor> {
        let Some((reducer, dtype)) =
            op.usual(x.dtype).filter(|usual| over.dtype.is_none_or(|dtype| dtype == usual.1))
        else {
            return planned();
        };
        let (dtype, mut shape, mut strides) = (*dtype, [0; RANK], [0; RANK]);
        let mut span = dtype.size() as isize;
        let keep = |place: usize, extent: usize| {
            (shape[place], strides[place]) = (extent, span);
            span = span.wrapping_mul(extent as isize);
            true
        };
        let Some((small, rank)) = Small::plan(op, x, over, reducer, keep) else { return planned() };
        let storage = self.buffer_of(dtype, small.kept.extent)?;
        let data = storage.as_ptr();
        // SAFETY: the buffer has an element for each result.
        unsafe {
            small.run(
                self.isa(),
                Place { data, stride: dtype.size() as isize, dtype, swapped: false, stream: false },
            )
        };
        let layout = Layout {
            shape: Dims::from_buf_and_len(shape, rank),
            strides: Dims::from_buf_and_len(strides, rank),
        };
        Ok(TensorBase { raw: TensorRef { data, layout, dtype, swapped: false }, storage })
    }

    /// Reduces into `out` if the call is small and valid.
    ///
    /// # Safety
    /// `out` is writable, and does not overlap itself.
    #[inline(always)]
    pub(super) unsafe fn reduce_small_into(
        &self,
        op: Reduction,
        x: &TensorRef,
        over: &Over<'_>,
        out: &TensorRef,
    ) -> Option<()> {
        let dtype = out.dtype;
        let unusual;
        over.dtype.is_none_or(|asked| asked == dtype).then_some(())?;
        let reducer = match op.usual(x.dtype)? {
            (reducer, usual) if *usual == dtype => reducer,
            _ => {
                unusual = op.request(x.dtype, Some(dtype), x.len()).ok()?.reducer();
                &unusual
            }
        };
        let mut results = Loop { extent: 1, stride: 0 };
        let keep = |place: usize, extent: usize| {
            out.shape().get(place) == Some(&extent)
                && (extent == 1 || results.wrap(extent, out.byte_strides()[place]))
        };
        let (small, rank) = Small::plan(op, x, over, reducer, keep)?;
        let place = Place {
            data: out.data,
            stride: results.stride,
            dtype,
            swapped: out.swapped,
            stream: false,
        };
        // SAFETY: the caller's promise, and the output has the result's shape.
        (rank == out.rank()).then(|| unsafe { small.run(self.isa(), place) })
    }
}
