//! A reduction's loops. They borrow their strides from one table, so planning moves no list.

use super::Job;
use crate::plan::{is_faster, settle_last};
use smallvec::SmallVec;

/// One loop, with the stride of each of the source's operands, each sink's target and the index.
#[derive(Clone, Copy)]
pub(super) struct Loop<'a> {
    pub extent: usize,
    pub strides: &'a [isize],
}

impl Loop<'_> {
    /// Whether `outer` runs on where this one ends, for these operands.
    #[inline(always)]
    pub fn leads_to(self, outer: Loop<'_>, operands: usize) -> bool {
        let mut pairs = self.strides[..operands].iter().zip(outer.strides);
        pairs.all(|(inner, &outer)| inner.checked_mul(self.extent as isize) == Some(outer))
    }

    /// Moves each operand `distance` steps on.
    #[inline(always)]
    pub fn shift(self, offsets: &mut [isize], distance: usize) {
        if distance > 0 {
            for (offset, stride) in offsets.iter_mut().zip(self.strides) {
                *offset += distance as isize * stride;
            }
        }
    }
}

/// Moves each operand on to visit number `visit` of a nest.
#[inline(always)]
pub(super) fn advance(nest: &[Loop<'_>], offsets: &mut [isize], mut visit: usize) {
    for level in nest {
        if visit < level.extent {
            return level.shift(offsets, visit);
        }
        level.shift(offsets, visit % level.extent);
        visit /= level.extent;
    }
}

#[inline(always)]
pub(super) fn visits(nest: &[Loop<'_>]) -> usize {
    nest.iter().fold(1, |product, level| product * level.extent)
}

/// The fewest loops that visit a job's shape, innermost first.
pub(super) struct Loops<'n, 'a> {
    pub kept: &'n mut [Loop<'a>],
    pub reduced: &'n mut [Loop<'a>],
    /// Where each operand starts, relative to its element 0.
    pub origin: &'a [isize],
    /// A loop of extent 1.
    pub unit: Loop<'a>,
    /// Room for the strides of one more loop.
    pub spare: &'a mut [isize],
    /// How often each element counts, because of reduced axes along which nothing moves.
    pub repeats: usize,
    /// The elements in each result.
    pub length: usize,
}

/// Calls `run` with the loops of a job that has at least one result.
#[inline(always)]
pub(super) fn with_loops<T>(job: &Job<'_>, run: impl FnOnce(Loops<'_, '_>) -> T) -> T {
    let (operands, rank) = (job.source.operands(), job.shape.len());
    let count = operands.len() + job.sinks.len() + 1;
    let mut table = SmallVec::<[isize; 32]>::from_elem(0, (rank + 3) * count);
    let (origin, rows) = table.split_at_mut(count);
    let (zeros, rows) = rows.split_at_mut(count);
    let (spare, mut rows) = rows.split_at_mut(count);
    let unit = Loop { extent: 1, strides: zeros };
    let mut all = SmallVec::<[Loop<'_>; 8]>::from_elem(unit, 2 * rank);
    let (kept, reduced) = all.split_at_mut(rank);
    let (mut depths, mut repeats, mut length, mut kept_after) = ([0; 2], 1, 1, 0);
    for (axis, &extent) in job.shape.iter().enumerate().rev() {
        let is_reduced = job.axes >> axis & 1 == 1;
        kept_after += usize::from(!is_reduced);
        if extent <= 1 {
            length *= extent;
            continue;
        }
        let row;
        (row, rows) = rows.split_at_mut(count);
        let mut moves = false;
        for (stride, tensor) in row.iter_mut().zip(operands) {
            *stride = tensor.layout.broadcast_stride(axis, rank);
            moves |= *stride != 0;
        }
        if is_reduced {
            if !moves && job.sinks.iter().all(|sink| sink.reducer.ignores_repeats()) {
                continue;
            }
            row[count - 1] = if job.indexed { length as isize } else { 0 };
            length *= extent;
            if !moves {
                repeats *= extent;
                continue;
            }
        } else {
            for (stride, sink) in row[operands.len()..].iter_mut().zip(job.sinks) {
                if let Some(out) = sink.target.tensor() {
                    let place = if out.rank() == rank { axis } else { out.rank() - kept_after };
                    *stride = out.byte_strides()[place];
                }
            }
        }
        // An index must grow along the walk, so that the first extreme is met first.
        if row[0] < 0 && !(is_reduced && job.indexed) {
            for (start, stride) in origin.iter_mut().zip(&mut *row) {
                (*start, *stride) = (*start + (extent as isize - 1) * *stride, -*stride);
            }
        }
        let (nest, depth) = match is_reduced {
            true => (&mut *reduced, &mut depths[1]),
            false => (&mut *kept, &mut depths[0]),
        };
        nest[*depth] = Loop { extent, strides: row };
        *depth += 1;
        settle_last(&mut nest[..*depth], |a, b| {
            is_faster(a.strides.iter().copied().zip(b.strides.iter().copied()))
        });
    }
    let (kept, reduced) = (merged(&mut kept[..depths[0]]), merged(&mut reduced[..depths[1]]));
    run(Loops { kept, reduced, origin, unit, spare, repeats, length })
}

/// Joins each loop to the one inside it, if it continues that one.
#[inline(always)]
fn merged<'a, 'b>(nest: &'b mut [Loop<'a>]) -> &'b mut [Loop<'a>] {
    let mut depth = nest.len().min(1);
    for next in 1..nest.len() {
        let outer = nest[next];
        if nest[depth - 1].leads_to(outer, outer.strides.len()) {
            nest[depth - 1].extent *= outer.extent;
        } else {
            nest[depth] = outer;
            depth += 1;
        }
    }
    &mut nest[..depth]
}
