//! A job of a few whole tiles skips the planner, the pool and the threads.
#![allow(unsafe_code)]

use super::Job;
use super::sheet::{Loop, Patch, Sheet, is_adjacent};
use crate::plan::{FEWEST_REPEATED, Stack};
use crate::{Context, TensorRef};
use axiswise_lane::Pass;
use std::ptr::null_mut;

/// The most that a sheet may stage. Its four areas fit in a page.
const STAGED_BYTES: usize = 896;
/// The most for a whole job, and the time of its kernel, which is too short for a second thread.
const JOB_BYTES: usize = 40 << 10;
const JOB_PICOS: usize = 1_000_000;
/// The most tiny sheets that cost less than the planner.
const TINY_SHEETS: usize = 20;

type Areas = Stack<{ 4 * STAGED_BYTES }>;

/// The one loop that these axes merge into, in row- or column-major order.
#[inline(always)]
fn merged(x: &TensorRef, out: &TensorRef, axes: std::ops::Range<usize>) -> Option<Loop> {
    let mut merged = Loop::ONCE;
    for axis in axes {
        let next = Loop::of(x, out, axis);
        let continues = |inner: Loop, outer: Loop| {
            let [source, target] = inner.advance([0; 2], inner.extent);
            source == outer.strides[0] && target == outer.strides[1]
        };
        if merged.extent == 1 || continues(next, merged) {
            merged.strides = next.strides;
        } else if next.extent > 1 && !continues(merged, next) {
            return None;
        }
        merged.extent *= next.extent;
    }
    Some(merged)
}

/// The loops before and after `axis`, if each side merges into one.
#[inline(always)]
pub(super) fn around(x: &TensorRef, out: &TensorRef, axis: usize) -> Option<(Loop, Loop)> {
    Some((merged(x, out, 0..axis)?, merged(x, out, axis + 1..x.rank())?))
}

/// Runs the job, unless it is too much or too irregular.
///
/// # Safety
/// As for [`Job::run`], and there are elements.
#[inline(always)]
pub(super) unsafe fn run_small(job: &Job<'_>, context: &Context, out: &TensorRef) -> Option<()> {
    let (Job { routine, x, axis, .. }, (steps, origin)) = (*job, job.steps(out));
    let (before, after) = around(x, out, axis)?;
    let pitch = |of: Loop| if of.extent == 1 { usize::MAX } else { of.strides[1].unsigned_abs() };
    let (lanes, outer) =
        if pitch(after) < pitch(before) { (after, before) } else { (before, after) };
    let (area, size) =
        (lanes.extent * steps.extent, routine.input.size().max(routine.output.size()));
    let elements = area * outer.extent;
    if elements.saturating_mul(size) > JOB_BYTES
        || elements * routine.kernels.picos > JOB_PICOS
        || area < 64 && outer.extent > TINY_SHEETS
    {
        return None;
    }
    // Copying a lane that repeats pays if the copies are many, or long.
    let most_repeats = if elements * size > JOB_BYTES / 2 { 1 } else { 3 };
    if elements >= FEWEST_REPEATED && lanes.strides[0] == 0 && lanes.extent > most_repeats {
        return None;
    }
    let sheet = Sheet::new(job, out, context.isa(), steps, lanes);
    let (mut areas, buffer) = (Areas::new(), &mut None);
    let (mut scratch, mut bytes) = (areas.start(), STAGED_BYTES);
    if area * size > STAGED_BYTES {
        let is_staged =
            |it: &&TensorRef| it.swapped || !is_adjacent(it, routine.input, it.byte_strides()[0]);
        if sheet.staged().contains(&true) || job.coefficients.iter().flatten().any(is_staged) {
            bytes = (area * size).next_multiple_of(64);
            scratch = buffer.insert(context.buffer(4 * bytes).ok()?).as_ptr();
        }
    }
    let at = |place: usize| scratch.wrapping_add(place * bytes);
    // SAFETY: the loops cover both tensors, and whatever is staged fits its area.
    unsafe {
        let (lanes, steps, pass, states) = (lanes.extent, steps.extent, Pass::Whole, null_mut());
        let coefficients =
            [sheet.coefficient(0, 0, steps, at(2)), sheet.coefficient(1, 0, steps, at(3))];
        for visit in 0..outer.extent {
            let offsets = outer.advance(origin, visit);
            let patch = Patch { offsets, lanes, steps, pass, states, fresh: true, coefficients };
            sheet.run(&patch, [at(0), at(1)], || None);
        }
    }
    Some(())
}
