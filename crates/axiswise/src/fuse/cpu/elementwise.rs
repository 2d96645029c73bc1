//! Runs code without reductions, on the elementwise driver.
#![allow(unsafe_code)]

use super::bound::Bound;
use super::lookout::{self, Lookout};
use super::machine::{Frame, Machine};
use crate::elementwise::driver::{Job, Port, Tile};
use crate::{Result, TensorRef};
use smallvec::SmallVec;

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
        let sight =
            lookout::sight(code, shape.iter().product(), tensors.iter().copied(), [1; 2], false);
        let program = |&Tile { rows, columns, ports, stream, scratch }: &Tile<'_>| {
            let frame = Frame { stream, ..Frame::new([rows, columns], scratch, rows * columns) };
            let mut machine = Machine::new();
            machine.place(self, &frame);
            machine.operands()[..ports.len()].write_copy_of_slice(ports);
            for (port, input) in
                code.ports.iter().zip(ports).skip(outputs).filter(|_| sight.is_some())
            {
                let strides =
                    [input.row_stride, if input.splat { 0 } else { port.dtype.size() as isize }];
                machine.look_ahead(
                    input.data,
                    sight.and_then(|sight| Lookout::of(code, [rows, columns], strides, sight)),
                );
            }
            // SAFETY: the driver gives the ports and the scratch that the job asks for.
            unsafe { machine.run(self, &frame, &[], &mut |_, _, _| {}) }
        };
        // SAFETY: the caller's promise.
        unsafe { self.context.run_tiles(&job, &program) }
    }
}
