//! Runs a pass that is not worth planning as one tile, with its inputs packed as its result lies.
#![allow(unsafe_code)]

use super::machine::{Bound, Frame, Machine};
use super::rows::reduce;
use crate::elementwise::cost::{element_picos, is_short};
use crate::elementwise::short::{Short, with_rank};
use crate::tensor::Layout;
use crate::{Order, Result, Tensor, TensorRef, reduce::runs_along, runtime::Buffer};
use axiswise_span::Input;

/// The most that registers and packed inputs may take.
const MOST_BYTES: usize = 56 << 10;

/// How a short call lies.
struct Packed {
    order: Order,
    /// The elements that are adjacent in the result's order come second.
    extents: [usize; 2],
    along: bool,
    scratch: Option<Buffer>,
    /// Where the registers of lanes start in it, and the states.
    offsets: [usize; 2],
}

impl Bound<'_> {
    /// Puts the pass's only write in `result`, unless the call is too long or irregular. It gets
    /// `result_shape`, which differs from the write's at most in axes of extent 1.
    #[inline(always)]
    pub fn run_short(
        &self,
        (shape, axes): (&[usize], Option<u64>),
        reads: &[&TensorRef],
        result_shape: &[usize],
        result: &mut Option<Tensor>,
    ) -> Result<()> {
        let (code, mut machine) = (self.code, Machine::new(self));
        let packed = with_rank!(shape.len(), R => self.pack::<R>(shape, axes, reads, &mut machine));
        let Some(Packed { order, extents, along, scratch, offsets }) = packed else {
            return Ok(());
        };
        let output = code.ports.iter().position(|port| port.is_output).unwrap_or(0);
        let (dtype, len) = (code.ports[output].dtype, extents[0] * extents[1]);
        let at = |offset| {
            scratch.as_ref().map_or(std::ptr::null_mut(), |all| all.as_ptr().wrapping_add(offset))
        };
        let mut frame = Frame { along, ..Frame::new(extents, at(0), len.next_multiple_of(64)) };
        frame.registers[1] = (at(offsets[0]), frame.lanes().next_multiple_of(64));
        // SAFETY: the result is dense, and the code fills it or the caller drops it. The scratch has room
        // for the registers and the states.
        unsafe {
            let storage = self.context.buffer_of(dtype, result_shape.iter().product())?;
            let (data, layout) = (storage.as_ptr(), Layout::default());
            let raw = TensorRef { data, layout, dtype, swapped: false };
            // Written where it stays: reading back a layout that was just stored would stall.
            let Layout { shape, strides } = &mut result.insert(Tensor { raw, storage }).raw.layout;
            for &extent in result_shape {
                shape.push(extent);
                strides.push(0);
            }
            let mut stride = dtype.size();
            for axis in order.fastest_first(result_shape.len()) {
                (strides[axis], stride) = (stride as isize, stride * result_shape[axis]);
            }
            machine.operands[output] = Input::rows(data, (extents[1] * dtype.size()) as isize);
            machine.place(&frame);
            let (isa, states) = (self.context.isa(), at(offsets[1]));
            machine.run(&frame, |fold, input, target| {
                reduce(isa, fold, &frame, input, states, target)
            });
            self.outcome()
        }
    }

    /// Gives the machine its ports, with a place kept for the output.
    #[inline(always)]
    fn pack<const R: usize>(
        &self,
        shape: &[usize],
        axes: Option<u64>,
        reads: &[&TensorRef],
        machine: &mut Machine<'_>,
    ) -> Option<Packed> {
        let code = self.code;
        let inputs = code.ports.iter().filter(|port| !port.is_output);
        let tensors = inputs.clone().map(|port| reads[port.tensor - 1]);
        let short = Short::<R>::of(tensors.clone(), None)?;
        let (len, mut bytes) = (short.len, code.scratch[0]);
        let is_whole =
            shape.iter().try_fold(1usize, |all, &extent| all.checked_mul(extent)) == Some(len);
        if !is_whole || !is_short(len, element_picos(code.bytes, code.picos)) {
            return None;
        }
        for x in tensors.filter(|x| !short.is_run(x, x.dtype)) {
            bytes += short.packs_quickly(x).then_some(x.dtype.size())?;
        }
        let (mut extents, mut along, mut lane_bytes, mut states) = ([1, len], true, 0, 0);
        if let Some(axes) = axes {
            // Which way a sum is taken may not depend on byte order, so every input counts.
            if len * code.bytes > MOST_BYTES || inputs.clone().any(|port| port.is_lane) {
                return None;
            }
            (extents, along) = split(shape, axes, short.order)?;
            let lanes = extents[usize::from(!along)];
            for fold in code.folds() {
                if fold.op.is_indexed() && short.order != Order::RowMajor {
                    return None;
                }
                states = states.max(if along {
                    fold.reducer.row_bytes(lanes)
                } else {
                    fold.reducer.column_bytes(lanes)
                });
            }
            lane_bytes = lanes.next_multiple_of(64) * code.scratch[1];
        } else if len * bytes > MOST_BYTES {
            return None;
        }

        let capacity = len.next_multiple_of(64);
        let offsets = [capacity * bytes, capacity * bytes + lane_bytes];
        let needed = offsets[1] + states;
        let scratch = if needed > 0 { Some(self.context.buffer(needed).ok()?) } else { None };
        let mut free = scratch
            .as_ref()
            .map_or(std::ptr::null_mut(), Buffer::as_ptr)
            .wrapping_add(capacity * code.scratch[0]);
        for port in &code.ports {
            let mut data = std::ptr::null_mut();
            if !port.is_output {
                let x = reads[port.tensor - 1];
                data = x.data;
                if !short.is_run(x, x.dtype) {
                    (data, free) = (free, free.wrapping_add(capacity * x.dtype.size()));
                    // SAFETY: the input broadcasts to the shape, and the scratch has room for it.
                    unsafe { short.pack(self.context.isa(), x, x.dtype, data) };
                }
            }
            machine.operands.push(Input::rows(data, (extents[1] * port.dtype.size()) as isize));
        }
        Some(Packed { order: short.order, extents, along, scratch, offsets })
    }
}

/// A dense `shape` as rows and columns of which one kind is reduced, and whether the columns are.
/// None if the kinds of axes alternate, or if vectors had better run the other way.
#[inline(always)]
fn split(shape: &[usize], axes: u64, order: Order) -> Option<([usize; 2], bool)> {
    let (mut inner, mut outer, mut along) = (1, 1, true);
    for axis in order.fastest_first(shape.len()).filter(|&axis| shape[axis] != 1) {
        let is_reduced = axes >> axis & 1 == 1;
        if inner == 1 {
            along = is_reduced;
        }
        match is_reduced == along {
            true if outer > 1 => return None,
            true => inner *= shape[axis],
            false => outer *= shape[axis],
        }
    }
    let (near, far) = ((inner, 1), (outer, inner as isize));
    let suits = if along { runs_along(far, near) } else { outer == 1 || !runs_along(near, far) };
    suits.then_some(([outer, inner], along))
}
