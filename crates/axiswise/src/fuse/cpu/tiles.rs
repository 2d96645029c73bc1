//! Runs code without reductions, on the elementwise driver.
#![allow(unsafe_code)]

use super::machine::{Bound, Frame, Machine};
use crate::elementwise::driver::{Job, Port, Tile};
use crate::{Result, TensorRef};
use smallvec::SmallVec;

/// How far the prefetches run ahead of the loads.
const AHEAD_BYTES: isize = 3 << 10;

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
        let is_far = self.is_far(shape.iter().product());
        let program = |&Tile { rows, columns, ports, stream, scratch }: &Tile<'_>| {
            let frame = Frame { stream, ..Frame::new([rows, columns], scratch, rows * columns) };
            let mut machine = Machine::new(self);
            machine.operands.extend_from_slice(ports);
            for (port, input) in code.ports.iter().zip(ports).skip(outputs).filter(|_| is_far) {
                let strides =
                    [input.row_stride, if input.splat { 0 } else { port.dtype.size() as isize }];
                machine.look_ahead(input.data, [rows, columns], strides, Some(AHEAD_BYTES));
            }
            machine.place(&frame);
            // SAFETY: the driver gives the ports and the scratch that the job asks for.
            unsafe { machine.run(&frame, |_, _, _| {}) }
        };
        // SAFETY: the caller's promise.
        unsafe { self.context.run_tiles(&job, &program) }
    }
}
