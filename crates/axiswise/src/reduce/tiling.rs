//! Which of a reduction's loops make up its tiles.

use super::cuts::CHEAP_PICOS;
use super::loops::{Loop, Loops};
use super::{Job, Sink};
use axiswise_reduce::{Copies, Direction, Reducer};
use smallvec::SmallVec;

/// The widest that several rows are made by laying them end to end.
const JOINED_BYTES: usize = 2 << 10;
/// The most neighbours that each get a column of their own, although they have one result.
const INNER_COPIES: usize = 32;
/// The extent of a tiny loop, and the most columns that are made of such loops.
const TINY: usize = 16;
pub(super) const LISTED: usize = 256;

/// Whether vectors should run along the reduced loop, given each loop's extent and stride. Where
/// rows are `costly` to fold, more of them are transposed instead.
#[inline]
pub(crate) fn runs_along(
    (kept, kept_stride): (usize, isize),
    (reduced, stride): (usize, isize),
    costly: bool,
) -> bool {
    if kept == 1 || reduced == 1 {
        kept == 1
    } else if lies_inside(stride, kept_stride) {
        if costly { reduced > 14 || kept < 8 + 3 * reduced } else { reduced > 8 || kept < 32 }
    } else {
        kept <= 4 && reduced >= 64
    }
}

/// Whether the lanes of a short row cost more to fold than the row does to transpose.
#[inline(always)]
pub(super) fn is_costly_to_fold(reducer: &Reducer, is_masked: bool) -> bool {
    is_masked || reducer.picos() > CHEAP_PICOS
}

#[inline(always)]
fn lies_inside(stride: isize, other: isize) -> bool {
    // Wrapping makes a stride of 0 the longest.
    stride.unsigned_abs().wrapping_sub(1) < other.unsigned_abs().wrapping_sub(1)
}

/// The two loops that tiles are cut from.
pub(super) struct Plane<'a> {
    pub direction: Direction,
    pub rows: Loop<'a>,
    pub columns: Loop<'a>,
    /// The kept loop among them, or one of extent 1.
    pub results: Loop<'a>,
    /// Going down, the columns that one result has.
    pub copies: Copies,
    /// The columns of one more row, where the rows laid end to end do not come out even.
    pub tail: usize,
    /// The tiny loops that make up the columns, if the inputs have no stride along those.
    pub listed: &'a [Loop<'a>],
}

impl<'a> Plane<'a> {
    /// Takes the innermost loops out of the nests, unless those are tiny.
    #[inline(always)]
    pub fn take<'b: 'a>(job: &Job<'_>, loops: &mut Loops<'a, 'b>) -> Plane<'a> {
        let (unit, inputs) = (loops.unit, job.source.operands().len());
        let level = |nest: &[Loop<'a>], level: usize| nest.get(level).copied().unwrap_or(unit);
        let (kept, inner) = (level(loops.kept, 0), level(loops.reduced, 0));
        let (area, outer) = (kept.extent * inner.extent, level(loops.reduced, 1));
        let reduced_inside = inner.strides[0].unsigned_abs() < kept.strides[0].unsigned_abs();
        if loops.kept.len() + loops.reduced.len() > 3
            && longest(loops.kept).1.max(longest(loops.reduced).1) <= TINY
            && job.source.takes_lists()
            && let Some(plane) = Plane::listing(inputs, loops, area)
        {
            return plane;
        }
        if kept.extent > 1
            && inner.extent <= INNER_COPIES
            && outer.extent >= 4
            && !job.indexed
            && inner.leads_to(kept, inputs)
        {
            take(&mut loops.kept, 0, unit);
            take(&mut loops.reduced, 0, unit);
            let (rows, copies) = (take(&mut loops.reduced, 0, unit), inner.extent);
            let columns = Loop { extent: area, ..inner };
            let copies = Copies { inner: copies, ..Copies::ONE };
            let plane =
                Plane { copies, results: kept, ..Plane::of(Direction::Down, rows, columns, unit) };
            return plane.joined(job, loops);
        }
        if kept.extent == 1 || reduced_inside && area < 512 && outer.extent > 2 * kept.extent {
            take(&mut loops.reduced, 0, unit);
            take(&mut loops.reduced, 0, unit);
            return match runs_along(pair(outer), pair(inner), false) {
                true => Plane::of(Direction::Whole, outer, inner, unit),
                false => Plane::of(Direction::Whole, inner, outer, unit),
            };
        }
        let mut levels = [0; 2];
        if area < 64 {
            let ((far_kept, most_kept), (far, most)) =
                (longest(loops.kept), longest(loops.reduced));
            if most_kept >= most.max(4 * kept.extent) {
                levels[0] = far_kept;
            } else if most >= 4 * inner.extent {
                levels[1] = far;
            }
        }
        let kept = take(&mut loops.kept, levels[0], unit);
        let reduced = take(&mut loops.reduced, levels[1], unit);
        let down = Plane::of(Direction::Down, reduced, kept, kept).joined(job, loops);
        let costly =
            job.sinks.iter().any(|sink| is_costly_to_fold(&sink.reducer, sink.mask.is_some()));
        match down.copies.outer == 1 && runs_along(pair(kept), pair(reduced), costly) {
            true => Plane::of(Direction::Along, kept, reduced, kept),
            false => down,
        }
    }

    #[inline(always)]
    fn of(direction: Direction, rows: Loop<'a>, columns: Loop<'a>, results: Loop<'a>) -> Self {
        Plane { direction, rows, columns, results, copies: Copies::ONE, tail: 0, listed: &[] }
    }

    /// Makes the columns out of several tiny loops, if that gives a far larger plane than `area`.
    #[cold]
    fn listing<'b: 'a>(inputs: usize, loops: &mut Loops<'a, 'b>, area: usize) -> Option<Plane<'a>> {
        // Only the inputs go by a list, so the index and the targets must run on evenly.
        let run = |nest: &[Loop<'_>]| {
            let (mut columns, mut depth) = (1, 0);
            for level in nest {
                let mut pairs = nest[0].strides.iter().zip(level.strides).skip(inputs);
                if columns * level.extent > LISTED
                    || pairs.any(|(&a, &b)| a * columns as isize != b)
                {
                    break;
                }
                (columns, depth) = (columns * level.extent, depth + 1);
            }
            (columns, depth)
        };
        let mut by_index = SmallVec::<[_; 16]>::from_slice(loops.reduced);
        by_index.sort_by_key(|level| level.strides[level.strides.len() - 1]);
        let (kept, reduced) = (run(loops.kept), run(&by_index));
        let down = reduced.0 < kept.0.min(32);
        let (extent, depth) = if down { kept } else { reduced };
        if extent < 2 * area {
            return None;
        }
        loops.reduced.copy_from_slice(&by_index);
        let nest = if down { &mut loops.kept } else { &mut loops.reduced };
        let listed = &*nest.split_off_mut(..depth)?;
        let (strides, unit) = (std::mem::take(&mut loops.spare), loops.unit);
        strides[inputs..].copy_from_slice(&listed[0].strides[inputs..]);
        let columns = Loop { extent, strides };
        let plane = if down {
            Plane::of(Direction::Down, take(&mut loops.reduced, 0, unit), columns, columns)
        } else if loops.kept.is_empty() {
            Plane::of(Direction::Whole, take(&mut loops.reduced, 0, unit), columns, unit)
        } else {
            let rows = take(&mut loops.kept, 0, unit);
            Plane::of(Direction::Along, rows, columns, rows)
        };
        Some(Plane { listed, ..plane })
    }

    /// Lays narrow rows that have no gap end to end, so that their vectors are full.
    #[inline(always)]
    fn joined<'b: 'a>(self, job: &Job<'_>, loops: &mut Loops<'a, 'b>) -> Self {
        let Plane { rows, columns, .. } = self;
        if rows.extent < 128 || !columns.leads_to(rows, job.source.operands().len()) {
            return self;
        }
        let (mut lanes, mut words, mut size) = (1, 0, 1);
        for Sink { reducer, .. } in job.sinks {
            (lanes, size) = (lanes.max(reducer.lanes()), size.max(reducer.input.size()));
            words += reducer.words().0;
        }
        // Merging the copies takes about as long for each word as four narrow rows do.
        let widest = (JOINED_BYTES / size).min(rows.extent / (4 * words));
        let mut outer = 1;
        while (outer * columns.extent) & (lanes - 1) != 0 && 2 * outer * columns.extent <= widest {
            outer *= 2;
        }
        if outer == 1 || outer * columns.extent < lanes {
            return self;
        }
        let strides = std::mem::take(&mut loops.spare);
        strides.iter_mut().zip(rows.strides).for_each(|(wide, &one)| *wide = one * outer as isize);
        Plane {
            rows: Loop { extent: rows.extent >> outer.ilog2(), strides },
            columns: Loop { extent: outer * columns.extent, ..columns },
            copies: Copies {
                outer,
                index_step: rows.strides[rows.strides.len() - 1] as i64,
                ..self.copies
            },
            tail: (rows.extent & (outer - 1)) * columns.extent,
            ..self
        }
    }
}

/// A loop's extent, and the first operand's stride.
#[inline(always)]
fn pair(level: Loop<'_>) -> (usize, isize) {
    (level.extent, level.strides[0])
}

/// The level and the extent of the innermost of the longest loops.
fn longest(nest: &[Loop<'_>]) -> (usize, usize) {
    let extents = nest.iter().map(|level| level.extent).enumerate().rev();
    extents.max_by_key(|&(_, extent)| extent).unwrap_or((0, 1))
}

/// Takes a loop out of a nest. Past the last one, loops are the `unit`.
#[inline(always)]
fn take<'a>(nest: &mut &mut [Loop<'a>], level: usize, unit: Loop<'a>) -> Loop<'a> {
    (0..level).rev().for_each(|at| nest.swap(at, at + 1));
    nest.split_off_first_mut().map_or(unit, |first| *first)
}
