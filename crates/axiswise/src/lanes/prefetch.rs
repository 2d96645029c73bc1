//! Lets memory work beside a kernel, in a job that is too large for the caches.

use super::sheet::{Patch, Sheet};
use axiswise_lane::{Ahead, Direction, Pass};
use axiswise_simd::{VECTOR_BYTES as LINE, prefetch};

/// The memory of a patch on one side, in runs whose gaps are too small to skip.
struct Runs {
    first: *const u8,
    count: usize,
    bytes: usize,
    stride: isize,
}

impl Sheet<'_> {
    /// What the kernel of `patch` is to prefetch of the next one, whose input is at `next`. What a
    /// kernel cannot cover is asked for at once, which holds the CPU up for longer.
    pub fn look_ahead(&self, patch: &Patch, next: isize) -> Option<Ahead> {
        if self.streams && patch.pass != Pass::Measure {
            self.prefetch_edges(patch);
        }
        let ([rows, columns], width) = (self.rows_and_columns(), self.job.routine.kernels.width);
        let (down, across) = (rows.strides[0], columns.strides[0].wrapping_mul(width as isize));
        let height = if self.direction == Direction::Along { patch.lanes } else { patch.steps };
        // Rows that are interleaved in memory share out each vector's stretch of it.
        let crosses = (1..columns.strides[0].unsigned_abs()).contains(&down.unsigned_abs());
        let pace = if crosses { across / height as isize } else { across };
        // Asked for every second line, the hardware fills in the others.
        if pace.unsigned_abs() > 2 * LINE {
            let Runs { first, count, bytes, stride } = self.runs(0, next, patch)?;
            for run in 0..count as isize {
                let start = first.wrapping_offset(run * stride);
                (0..bytes).step_by(LINE).for_each(|at| prefetch(start.wrapping_add(at)));
            }
            return None;
        }
        let first = self.job.x.data.wrapping_offset(next);
        Some(Ahead { first, strides: [if crosses { pace } else { down }, across] })
    }

    /// Only whole lines can bypass the caches, so those that a run shares must come into them.
    fn prefetch_edges(&self, patch: &Patch) {
        let Some(runs) = self.runs(1, patch.offsets[1], patch) else { return };
        for run in 0..runs.count as isize {
            let start = runs.first.wrapping_offset(run * runs.stride);
            for edge in [start, start.wrapping_add(runs.bytes)] {
                if !edge.addr().is_multiple_of(LINE) {
                    prefetch(edge);
                }
            }
        }
    }

    /// Of the input (0) or the output (1), for a patch of this size at `offset`. It need not exist.
    fn runs(&self, side: usize, offset: isize, patch: &Patch) -> Option<Runs> {
        let mut first = [self.job.x.data, self.out.data][side].wrapping_offset(offset);
        let mut loops =
            [(patch.lanes, self.lanes.strides[side]), (patch.steps, self.steps.strides[side])];
        for (extent, stride) in &mut loops {
            if *stride < 0 {
                first = first.wrapping_offset(stride.wrapping_mul(*extent as isize - 1));
            }
            (*extent, *stride) = (if *stride == 0 { 1 } else { *extent }, stride.abs());
        }
        loops.sort_unstable_by_key(|&(extent, stride)| (extent == 1, stride));
        let [(columns, across), (mut count, stride)] = loops;
        let mut bytes = (across as usize <= LINE).then(|| columns * across as usize)?;
        if count > 1 && stride as usize <= bytes + LINE {
            (count, bytes) = (1, count * stride as usize);
        }
        Some(Runs { first, count, bytes, stride })
    }
}
