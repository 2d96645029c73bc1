//! How much memory a thread needs for a reduction, and for what.

use super::{Job, Sink, Target, schedule::Schedule};
use axiswise_reduce::Rows;

/// Where a worker's memory holds what, after its positions and slots.
pub(super) struct Areas {
    pub listed: usize,
    pub spare: usize,
    pub lengths: usize,
    pub staging: usize,
    /// The size of that memory.
    pub bytes: usize,
    /// The size of a block's states, which lie elsewhere.
    pub states: usize,
}

impl Areas {
    #[inline(always)]
    pub fn new(job: &Job<'_>, schedule: &Schedule<'_>) -> Areas {
        let Schedule { block, tile: [rows, columns], .. } = *schedule;
        let (copies, mut states, mut lengths) = (schedule.plane.copies, 0, 0);
        let mut spare = if job.screen.is_some() { 128 } else { 0 };
        for Sink { reducer, target, initial, .. } in job.sinks {
            states += schedule.state_bytes(reducer);
            spare = spare.max(block * if initial.is_some() { 16 } else { reducer.output.size() });
            if copies.count() > 1 {
                spare = spare.max(block * reducer.copies_bytes(copies));
            }
            if schedule.repeats > 1 {
                spare = spare.max(reducer.column_bytes(block));
            }
            if let Target::Lengths = target {
                lengths = block * size_of::<f64>();
            }
        }
        let lists = 2 * size_of_val(schedule.origin) + job.source.slots() * size_of::<Rows>();
        let staging = (rows * columns).next_multiple_of(64) * schedule.demand.scratch;
        let listed = match schedule.plane.listed {
            [] => 0,
            _ => job.source.operands().len() * columns * size_of::<isize>(),
        };
        let mut end = 0;
        let [listed, spare, lengths, staging, bytes] = [lists, listed, spare, lengths, staging]
            .map(|bytes| {
                end += bytes.next_multiple_of(64);
                end
            });
        Areas { listed, spare, lengths, staging, bytes, states }
    }
}
