//! Runs code without reductions, on the elementwise driver.
#![allow(unsafe_code)]

use super::machine::{Bound, Frame, Machine};
use super::pass::Results;
use crate::elementwise::cost::{element_picos, is_short};
use crate::elementwise::driver::{Job, Port, Tile};
use crate::elementwise::short::Short;
use crate::{Result, TensorRef};
use axiswise_span::Input;
use smallvec::SmallVec;

/// Beyond this, registers and packed operands that hold a whole call outgrow the first cache.
const MOST_SHORT_BYTES: usize = 32 << 10;

impl Bound<'_> {
    /// # Safety
    /// `tensors` are the pass's writes, which are new and have `shape`, then its reads.
    pub unsafe fn run_tiles(&self, shape: &[usize], tensors: &[&TensorRef]) -> Result<()> {
        let (code, mut ports) = (self.code, SmallVec::<[_; 6]>::new());
        for port in &code.ports {
            ports.push(Port { tensor: tensors[port.tensor], dtype: port.dtype });
        }
        let outputs = code.ports.iter().filter(|port| port.is_output).count();
        let job =
            Job { picos: code.picos, scratch: code.scratch[0], ..Job::new(shape, &ports, outputs) };
        let program = |&Tile { rows, columns, ports, stream, scratch }: &Tile<'_>| {
            let frame = Frame { stream, ..Frame::new([rows, columns], scratch, rows * columns) };
            let mut machine = Machine::new(self);
            machine.operands.extend_from_slice(ports);
            machine.place(&frame);
            // SAFETY: the driver gives the ports and the scratch that the job asks for.
            unsafe { machine.run(&frame, |_, _, _| {}) }
        };
        // SAFETY: the caller's promise.
        unsafe { self.context.run_tiles(&job, &program) }
    }

    /// Makes the results of a call that is not worth planning, as one tile. Tells whether it did.
    #[inline(always)]
    pub fn run_short<const R: usize>(
        &self,
        len: usize,
        reads: &[&TensorRef],
        results: &mut Results,
    ) -> Result<bool> {
        let (code, isa) = (self.code, self.context.isa());
        let (outputs, inputs) = code.ports.split_at(code.ports.len() - reads.len());
        let inputs = inputs.iter().map(|port| reads[port.tensor - outputs.len()]);
        let Some(short) = Short::<R>::of(inputs.clone(), None).filter(|short| short.len == len)
        else {
            return Ok(false);
        };
        let (capacity, mut bytes) = (len.next_multiple_of(64), code.scratch[0]);
        for x in inputs.clone().filter(|x| !short.is_run(x, x.dtype)) {
            if !short.packs_quickly(x) {
                return Ok(false);
            }
            bytes += x.dtype.size();
        }
        if len * bytes > MOST_SHORT_BYTES || !is_short(len, element_picos(code.bytes(), code.picos))
        {
            return Ok(false);
        }
        let buffer = (bytes > 0).then(|| self.context.buffer(capacity * bytes)).transpose()?;
        let scratch = buffer.as_ref().map_or(std::ptr::null_mut(), |buffer| buffer.as_ptr());
        let (mut machine, mut free) =
            (Machine::new(self), scratch.wrapping_add(capacity * code.scratch[0]));
        // SAFETY: the scratch holds the registers and each packed input. The code fills the
        // results, or the caller drops them.
        unsafe {
            for port in outputs {
                results.push(short.uninit(self.context, port.dtype)?);
                machine.operands.push(Input::row(results[port.tensor].data));
            }
            for x in inputs {
                if short.is_run(x, x.dtype) {
                    machine.operands.push(Input::row(x.data));
                } else {
                    short.pack(isa, x, x.dtype, free);
                    machine.operands.push(Input::row(free));
                    free = free.add(capacity * x.dtype.size());
                }
            }
            let frame = Frame::new([1, len], scratch, capacity);
            machine.place(&frame);
            machine.run(&frame, |_, _, _| {});
        }
        Ok(true)
    }
}
