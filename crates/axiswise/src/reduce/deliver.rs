//! From complete states to results in their targets.
#![allow(unsafe_code)]

use super::table::export_states;
use super::worker::{Block, Worker};
use super::{Sink, Target};
use crate::{DType, Isa, TensorRef, plan::Stage};
use axiswise_cast::copy_kernel;
use axiswise_reduce::{Finish, Reducer};
use axiswise_span::{Input, Span};

impl Worker<'_> {
    /// Writes the block's results, given its complete states.
    pub unsafe fn deliver(&self, block: &Block) {
        let (isa, count, mut lengths) = (self.isa, block.results, std::ptr::null());
        let targets = self.job.source.operands().len()..;
        for ((sink, &states), operand) in self.job.sinks.iter().zip(&self.states).zip(targets) {
            let Sink { reducer, correction, .. } = sink;
            let (length, target) = (self.schedule.length as f64, self.spare);
            let finish = Finish { states, count, target, length, lengths, correction: *correction };
            let stride = self.schedule.kept_axis().map_or(0, |axis| axis.strides[operand]);
            let place = |out| Place::new(out, block.offsets[operand], stride);
            // SAFETY: the spare and the lengths hold a block, and the targets have its results.
            unsafe {
                self.complete(sink, states, count);
                match sink.target {
                    Target::Results(out) => write_results(
                        isa,
                        reducer,
                        finish,
                        Place { stream: self.schedule.stream, ..place(out) },
                    ),
                    Target::Lengths => {
                        reducer.finish(isa, &Finish { target: self.lengths.cast(), ..finish });
                        lengths = self.lengths;
                    }
                    Target::States(table) => {
                        export_states(reducer, states, count, place(table).data, stride)
                    }
                }
            }
        }
    }

    /// Adds the repeats, by doubling, and the initial value.
    unsafe fn complete(
        &self,
        Sink { reducer, initial, .. }: &Sink<'_>,
        states: *mut u8,
        count: usize,
    ) {
        let (isa, repeats) = (self.isa, self.schedule.repeats);
        // SAFETY: the spare holds a block's states, or an element for each result.
        unsafe {
            if repeats > 1 {
                self.spare.copy_from_nonoverlapping(states, reducer.column_bytes(count));
                for bit in (0..repeats.ilog2()).rev() {
                    reducer.merge(isa, states, states, count);
                    if repeats >> bit & 1 == 1 {
                        reducer.merge(isa, states, self.spare, count);
                    }
                }
            }
            if let Some(initial) = initial {
                initial.add_to(isa, states, count, self.spare);
            }
        }
    }
}

/// Where neighbouring results go.
#[derive(Clone, Copy)]
pub(super) struct Place {
    pub data: *mut u8,
    pub stride: isize,
    pub dtype: DType,
    pub swapped: bool,
    /// Whether they should bypass the caches. The thread must then fence its stores.
    pub stream: bool,
}

impl Place {
    pub fn new(tensor: &TensorRef, offset: isize, stride: isize) -> Place {
        let TensorRef { data, dtype, swapped, .. } = *tensor;
        Place { data: data.wrapping_offset(offset), stride, dtype, swapped, stream: false }
    }
}

/// Finishes results into `out`, by way of `finish.target` if they need staging.
///
/// # Safety
/// As for [`Reducer::finish`], and `out` is writable for as many results.
#[inline(always)]
pub(super) unsafe fn write_results(isa: Isa, reducer: &Reducer, finish: Finish, out: Place) {
    let size = out.dtype.size() as isize;
    let stride = if finish.count == 1 { size } else { out.stride };
    let plain = stride == size && out.dtype == reducer.output && !out.swapped;
    // SAFETY: the caller's promise.
    unsafe {
        reducer.finish(
            isa,
            &Finish {
                target: if plain && !out.stream { out.data } else { finish.target },
                ..finish
            },
        );
        if !plain {
            let stage = Stage::new(reducer.output, out.swapped, out.dtype).streaming(out.stream);
            stage.scatter(isa, finish.target, 0, 1, finish.count, out.data, [0, stride]);
        } else if out.stream {
            let span = Span::row(finish.count, out.data, [Input::row(finish.target); 3]);
            copy_kernel(out.dtype).call(isa, &Span { stream: true, ..span });
        }
    }
}
