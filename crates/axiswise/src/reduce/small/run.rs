//! Runs a small reduction, with its states and scratch on the stack.

use super::{COUNTED, GATHERED, Loop, MASKED, STAGED_BYTES, STATE_BYTES, Small};
use crate::reduce::deliver::{Place, write_results};
use crate::reduce::source::rows_of;
use crate::{DType, Isa, plan::Stage};
use axiswise_reduce::{Direction, Finish, Reducer, Tile};
use std::mem::MaybeUninit;

#[repr(align(64))]
struct Stack<const BYTES: usize>(MaybeUninit<[u8; BYTES]>);

impl<const BYTES: usize> Stack<BYTES> {
    #[inline(always)]
    fn with<T>(run: impl FnOnce(*mut u8) -> T) -> T {
        run(Stack::<BYTES>(MaybeUninit::uninit()).0.as_mut_ptr().cast())
    }
}

impl<'a> Small<'a> {
    /// It reads every element before it writes a result, so the two may overlap.
    #[inline(always)]
    pub unsafe fn run(&self, isa: Isa, out: Place) {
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
            let tile = Tile { index_strides, ..Tile::new(extents, values, direction, states) };
            if self.mask.is_none() && self.counter.is_none() {
                reduce_tile(isa, reducer, &tile, count);
                write_results(isa, reducer, finish, out);
            } else {
                self.run_sparse(isa, tile, (data, strides), finish, out);
            }
            if count < results {
                let (copy, rest) =
                    (Stage::new(out.dtype, false, out.dtype), out.data.offset(out.stride));
                copy.scatter(isa, out.data, 0, results - 1, 1, rest, [out.stride, 0]);
            }
        }
    }

    /// For a tile with absent elements, which lies at `data` and `strides` in `x`.
    #[inline(never)]
    unsafe fn run_sparse(
        &self,
        isa: Isa,
        mut tile: Tile,
        (data, strides): (*const u8, [isize; 2]),
        mut finish: Finish,
        out: Place,
    ) {
        let shift = self.x.dtype.size().ilog2();
        // SAFETY: the mask lies as `x` does, and the stack has its tile, the lengths and their states.
        Stack::<{ MASKED + COUNTED * 72 }>::with(|staged| unsafe {
            let (lengths, states) = (staged.add(MASKED), staged.add(MASKED + COUNTED * 8));
            if let Some(mask) = self.mask {
                let flags = mask.data.wrapping_offset(data.offset_from(self.x.data) >> shift);
                let strides = strides.map(|stride| stride >> shift);
                tile.mask = rows_of(
                    isa,
                    mask,
                    flags,
                    strides,
                    [tile.rows, tile.columns],
                    DType::Bool,
                    staged,
                );
            }
            if let Some(counter) = self.counter {
                reduce_tile(isa, counter, &Tile { states, ..tile }, finish.count);
                counter.finish(isa, &Finish { states, target: lengths, ..finish });
                finish.lengths = lengths.cast();
            }
            reduce_tile(isa, self.reducer, &tile, finish.count);
            write_results(isa, self.reducer, finish, out);
        })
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

/// Leaves one lane for each of the tile's `count` results.
#[inline(always)]
unsafe fn reduce_tile(isa: Isa, reducer: &Reducer, tile: &Tile, count: usize) {
    // SAFETY: the caller's promise.
    unsafe {
        reducer.update(isa, tile);
        if tile.direction == Direction::Along {
            reducer.fold(isa, tile.states, count);
        }
    }
}
