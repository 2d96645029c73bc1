//! Runs code that ends in reductions, on the reduction driver.
#![allow(unsafe_code)]

use super::bound::Bound;
use super::lookout::{self, Lookout, Sight};
use super::machine::{Frame, Machine};
use crate::reduce::{Demand, Job, STAGING_PICOS, Sink, Source, Target, Window, listed_rows};
use crate::{Error, Isa, Reduction, Result, TensorRef, plan::Stage};
use axiswise_reduce::Rows;
use axiswise_span::Input;
use smallvec::SmallVec;

/// The time to read a byte of an operand.
const READ_PICOS: usize = 8;

/// The input of each reduction is a slot.
struct Computed<'a> {
    bound: &'a Bound<'a>,
    operands: SmallVec<[&'a TensorRef; 4]>,
    slots: usize,
    /// Whether the shape has so many axes that the driver may list a tile's columns.
    takes_lists: bool,
    sight: Option<Sight>,
}

impl Source for Computed<'_> {
    fn operands(&self) -> &[&TensorRef] {
        &self.operands
    }

    fn slots(&self) -> usize {
        self.slots
    }

    fn takes_lists(&self) -> bool {
        self.takes_lists
    }

    fn demand(&self, column_strides: &[isize]) -> Demand {
        let code = self.bound.code;
        let picos = code.picos + code.bytes * READ_PICOS;
        let mut demand = Demand { scratch: code.scratch[0], staged: true, picos };
        for ((port, tensor), &stride) in code.ports.iter().zip(&self.operands).zip(column_strides) {
            // Listed columns have a stride of 0.
            if !port.is_direct(tensor, stride) || self.takes_lists && stride == 0 {
                demand.scratch += port.dtype.size();
                demand.picos += port.dtype.size() * STAGING_PICOS;
            }
        }
        demand
    }

    unsafe fn fetch(&self, isa: Isa, window: &Window<'_>, slots: &mut [Rows]) {
        let (&Window { rows, columns, scratch, .. }, code) = (window, self.bound.code);
        let (mut machine, capacity) = (Machine::new(), (rows * columns).next_multiple_of(64));
        let (frame, mut slot) = (Frame::new([rows, columns], scratch, capacity), 0);
        machine.place(self.bound, &frame);
        let mut free = scratch.wrapping_add(capacity * code.scratch[0]);
        for (index, (port, tensor)) in code.ports.iter().zip(&self.operands).enumerate() {
            let data = tensor.data.wrapping_offset(window.offsets[index]);
            let strides = [window.row_strides[index], window.column_strides[index]];
            let mut input = Input { data, row_stride: strides[0], splat: port.splats(strides[1]) };
            if !port.is_direct(tensor, strides[1]) || !window.listed.is_empty() {
                input = Input::rows(free, (columns * port.dtype.size()) as isize);
                // SAFETY: the caller's promise; each staged port takes the scratch that it demanded.
                unsafe {
                    if window.listed.is_empty() {
                        let stage = Stage::new(port.dtype, tensor.swapped, port.dtype);
                        stage.gather(isa, data, strides, rows, columns, free, input.row_stride);
                    } else {
                        let offsets = &window.listed[index * columns..][..columns];
                        listed_rows(
                            isa,
                            tensor,
                            data,
                            (rows, strides[0]),
                            offsets,
                            port.dtype,
                            free,
                        );
                    }
                }
                free = free.wrapping_add(capacity * port.dtype.size());
            }
            if let Some(sight) = self.sight {
                machine.look_ahead(data, Lookout::of(code, [rows, columns], strides, sight));
            }
            machine.operands()[index].write(input);
        }
        // SAFETY: the ports hold the window, and the registers have the scratch that they demanded.
        unsafe {
            machine.run(self.bound, &frame, &[], &mut |reduce, input, _| {
                let row_bytes = columns * reduce.reducer.input.size();
                slots[slot] = Rows::new(input.data, input.row_stride, rows, row_bytes);
                slot += 1;
            })
        }
    }
}

impl Bound<'_> {
    /// # Safety
    /// The code was lowered for sinks. `tensors` are a new target for each reduction, then the
    /// pass's reads.
    pub unsafe fn run_reductions(
        &self,
        shape: &[usize],
        axes: u64,
        tensors: &[&TensorRef],
    ) -> Result<()> {
        let (code, mut sinks) = (self.code, SmallVec::<[Sink<'_>; 3]>::new());
        for (slot, reduce) in code.reductions().enumerate() {
            if reduce.op.is_extreme() && shape.contains(&0) && !tensors[slot].is_empty() {
                let remedy = "give an input with elements along the reduced axes";
                return Err(Error::EmptyReduction {
                    op: reduce.op.name(),
                    shape: shape.to_vec(),
                    remedy,
                });
            }
            let sink = Sink::new(reduce.reducer, slot, Target::Results(tensors[slot]));
            sinks.push(Sink { correction: reduce.correction, ..sink });
        }
        let operands = code.ports.iter().map(|port| tensors[port.tensor]).collect();
        let source = &Computed {
            bound: self,
            operands,
            slots: sinks.len(),
            takes_lists: shape.len() > 3,
            sight: lookout::sight(
                self.code,
                shape.iter().product(),
                tensors.iter().copied(),
                [1; 2],
                true,
            ),
        };
        let settled_by = match code.reductions().next().map(|reduce| reduce.op) {
            _ if sinks.len() > 1 || code.can_fail() => None,
            Some(Reduction::Any) => Some(true),
            Some(Reduction::All) => Some(false),
            _ => None,
        };
        let indexed = code.reductions().any(|reduce| reduce.op.is_indexed());
        let job = Job { shape, axes, source, sinks: &sinks, indexed, settled_by, screen: None };
        // SAFETY: the caller's promise.
        unsafe { self.context.run_reduction(&job) }
    }
}
