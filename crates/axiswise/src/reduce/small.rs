//! A reduction that is one tile skips the planner, the pool and the threads.
#![allow(unsafe_code)]

use super::driver::write_results;
use super::job::result_stride;
use super::schedule::runs_along;
use super::source::rows_of;
use crate::{Isa, TensorRef};
use axiswise_reduce::{Direction, Finish, Reducer, Tile};
use std::mem::MaybeUninit;

/// The most input that is read where it lies, and that is staged.
const DIRECT_BYTES: usize = 48 << 10;
const STAGED_BYTES: usize = 24 << 10;
const STATE_BYTES: usize = 20 << 10;

#[repr(align(64))]
struct Stack<const BYTES: usize>(MaybeUninit<[u8; BYTES]>);

/// The axes of one kind, as one loop.
#[derive(Clone, Copy)]
struct Loop {
    extent: usize,
    stride: isize,
    out_stride: isize,
}

impl Loop {
    /// Adds an axis outside the others, if it continues them.
    #[inline(always)]
    fn continued(self, outer: Loop) -> Option<Loop> {
        if self.extent == 1 {
            return Some(outer);
        }
        let span = |stride: isize| stride.wrapping_mul(self.extent as isize);
        let continues =
            outer.stride == span(self.stride) && outer.out_stride == span(self.out_stride);
        continues.then_some(Loop { extent: self.extent * outer.extent, ..self })
    }
}

/// The kept loop and the reduced one, if the axes merge into those in row- or column-major order.
#[inline(always)]
fn two_loops(x: &TensorRef, axes: u64, indexed: bool, out: &TensorRef) -> Option<[Loop; 2]> {
    let (shape, strides, rank) = (x.shape(), x.byte_strides(), x.rank());
    let column_major = rank > 1 && strides[0].unsigned_abs() < strides[rank - 1].unsigned_abs();
    let unit = Loop { extent: 1, stride: x.dtype.size() as isize, out_stride: 0 };
    let (mut kept, mut reduced) = (unit, unit);
    for step in 0..rank {
        let axis = if column_major { step } else { rank - 1 - step };
        let (extent, stride) = (shape[axis], strides[axis]);
        if extent == 1 {
        } else if axes >> axis & 1 == 0 {
            let out_stride = result_stride(out, axis, rank, axes);
            kept = kept.continued(Loop { extent, stride, out_stride })?;
        } else if indexed && column_major && reduced.extent > 1 {
            return None;
        } else {
            reduced = reduced.continued(Loop { extent, stride, out_stride: 0 })?;
        }
    }
    Some([kept, reduced])
}

/// Reduces `x` into `out`, unless it is too much or too irregular for one tile.
///
/// # Safety
/// `out` is a valid target for the reducer, and `x` casts to its input.
#[inline]
pub(super) unsafe fn reduce_small(
    isa: Isa,
    reducer: &Reducer,
    (x, axes): (&TensorRef, u64),
    (indexed, correction): (bool, f64),
    out: &TensorRef,
) -> Option<()> {
    let [mut kept, mut reduced] = two_loops(x, axes, indexed, out)?;
    let bytes = (kept.extent * reduced.extent).saturating_mul(reducer.input.size());
    if bytes.wrapping_sub(1) >= DIRECT_BYTES {
        return None;
    }
    let (mut data, mut target) = (x.data.cast_const(), out.data);
    if reduced.stride < 0 && !indexed {
        data = data.wrapping_offset((reduced.extent as isize - 1) * reduced.stride);
        reduced.stride = -reduced.stride;
    }
    let along = runs_along((kept.extent, kept.stride), (reduced.extent, reduced.stride));
    if kept.stride < 0 && !along {
        let last = kept.extent as isize - 1;
        (data, target) = (
            data.wrapping_offset(last * kept.stride),
            target.wrapping_offset(last * kept.out_stride),
        );
        (kept.stride, kept.out_stride) = (-kept.stride, -kept.out_stride);
    }
    let (rows, columns, direction, state_bytes) = match along {
        true => (kept, reduced, Direction::Along, reducer.row_bytes(kept.extent)),
        false => (reduced, kept, Direction::Down, reducer.column_bytes(kept.extent)),
    };
    let direct = x.dtype == reducer.input && columns.stride == x.dtype.size() as isize;
    let result_bytes = kept.extent * reducer.output.size();
    if state_bytes > STATE_BYTES || result_bytes > STAGED_BYTES || !direct && bytes > STAGED_BYTES {
        return None;
    }
    let run = |states: *mut u8, scratch: *mut u8| {
        let (extents, strides) = ([rows.extent, columns.extent], [rows.stride, columns.stride]);
        let (count, length, lengths) = (kept.extent, reduced.extent as f64, std::ptr::null());
        // SAFETY: the loops cover `x` and `out`, and the two areas are large enough.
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
            let finish = Finish { states, count, target, length, lengths, correction };
            write_results(isa, reducer, finish, out, kept.out_stride, scratch);
        }
    };
    // Each page of a stack frame is touched on entry, so the smallest calls get a small one.
    let staged_bytes = if direct && !x.swapped { 0 } else { bytes };
    if state_bytes <= 2048 && staged_bytes.max(result_bytes) <= 1024 {
        on_stack::<2048, 1024>(run)
    } else {
        on_large_stack(&run)
    }
    Some(())
}

#[inline(always)]
fn on_stack<const STATES: usize, const SCRATCH: usize>(run: impl FnOnce(*mut u8, *mut u8)) {
    let mut states = Stack::<STATES>(MaybeUninit::uninit());
    let mut scratch = Stack::<SCRATCH>(MaybeUninit::uninit());
    run(states.0.as_mut_ptr().cast(), scratch.0.as_mut_ptr().cast())
}

#[inline(never)]
fn on_large_stack(run: &dyn Fn(*mut u8, *mut u8)) {
    on_stack::<STATE_BYTES, DIRECT_BYTES>(run)
}
