//! From complete states, or from short lanes at once, to results in their targets.
#![allow(unsafe_code)]

use super::table::export_states;
use super::{Sink, Target, place::Place, tiling::Plane, worker::Worker};
use crate::TensorRef;
use axiswise_reduce::{Direction, Finish, ShortLanes};

impl Worker<'_> {
    /// Where the block's results go in the target of sink number `sink`.
    #[inline(always)]
    fn place_in(&self, out: &TensorRef, sink: usize) -> Place {
        let operand = self.base.len() - 1 - self.job.sinks.len() + sink;
        let stride = self.schedule.plane.results.strides[operand];
        Place { stream: self.schedule.stream, ..Place::new(out, self.base[operand], stride) }
    }

    /// Writes the results of a block that is one tile of short lanes, unless a kernel gives up.
    #[inline(always)]
    pub unsafe fn take_shortcut(&mut self) -> bool {
        let Plane { direction, rows, columns, .. } = self.schedule.plane;
        let [rows, columns] = match direction {
            Direction::Down => [rows.extent, self.results],
            _ => [self.results, columns.extent],
        };
        self.place([0, 0]);
        // SAFETY: the block is one tile.
        unsafe { self.fetch([rows, columns]) };
        let (isa, layers) = (self.isa, (1, 0));
        self.job.sinks.iter().enumerate().all(|(number, sink)| {
            let Sink { ref reducer, slot, target, correction, .. } = *sink;
            let (Some(out), values) = (target.tensor(), self.slots[slot]) else { return false };
            // A shortcut prefetches in bursts, which pay only from memory.
            let onward = self.onward([rows, columns], slot).filter(|_| self.schedule.is_distant());
            let lead = onward.unwrap_or(self.schedule.short_lead());
            // SAFETY: the spare and the target hold the block's results.
            unsafe {
                self.place_in(out, number).fill(
                    isa,
                    (reducer.output, self.results),
                    self.spare,
                    |target| {
                        let lanes = ShortLanes {
                            rows,
                            columns,
                            values,
                            direction,
                            layers,
                            lead,
                            target,
                            correction,
                        };
                        reducer.shortcut(isa, &lanes)
                    },
                )
            }
        })
    }

    /// Writes the block's results, given the states of all its elements.
    pub unsafe fn deliver(&self, states: *mut u8) {
        let (isa, count, mut lengths) = (self.isa, self.results, std::ptr::null());
        for (number, (sink, states)) in self.sinks(states).enumerate() {
            let Sink { reducer, correction, .. } = sink;
            let (length, target) = (self.schedule.length as f64, self.spare);
            let finish = Finish { states, count, target, length, lengths, correction: *correction };
            // SAFETY: the spare and the lengths hold a block, and the targets have its results.
            unsafe {
                self.complete(sink, states);
                match sink.target {
                    Target::Results(out) => self.place_in(out, number).finish(isa, reducer, finish),
                    Target::Lengths => {
                        reducer.finish(isa, &Finish { target: self.lengths.cast(), ..finish });
                        lengths = self.lengths;
                    }
                    Target::States(table) => {
                        let Place { data, stride, .. } = self.place_in(table, number);
                        export_states(reducer, states, count, data, stride)
                    }
                }
            }
        }
    }

    /// Merges each result's columns, and adds the repeats, by doubling, and the initial value.
    #[inline(always)]
    unsafe fn complete(&self, Sink { reducer, initial, .. }: &Sink<'_>, states: *mut u8) {
        let (isa, count, repeats) = (self.isa, self.results, self.schedule.repeats);
        // SAFETY: the spare is as large as each of these needs.
        unsafe {
            if self.schedule.plane.copies.count() > 1 {
                reducer.merge_copies(isa, states, count, self.schedule.plane.copies, self.spare);
            }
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
