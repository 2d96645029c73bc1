//! Cuts a job's loops into two-dimensional tiles.

use super::cost::{element_picos, task_count};
use super::driver::{Job, Port};
use super::plane::{Plane, Side, both, stride};
use super::route::Route;
use crate::plan::{LoopNest, cut, exceeds_cache, piece_length};
use axiswise_simd::VECTOR_BYTES as LINE;
use smallvec::SmallVec;
use std::ops::RangeInclusive;

/// What all of a staged tile's elements may take. Its scratch then stays in the first-level cache.
const STAGED_BYTES: usize = 96 << 10;
/// The same for a transpose. A larger one comes from further away, and needs longer runs.
const TRANSPOSED_BYTES: RangeInclusive<usize> = 128 << 10..=768 << 10;
/// The same where results are streamed. Memory then reads one tile while it writes the last.
const STREAMED_BYTES: usize = 24 << 10;
/// A transpose with a side this short reads and writes only a few runs, however small its tiles.
const THIN: usize = 4;
/// The run that a tile reads from a transposed operand: in the smallest such tiles, and in others.
const TRANSPOSED_RUNS: [usize; 2] = [64, 256];
/// Rows up to this size are joined, so that vectors are full and stores aligned.
const NARROW_BYTES: usize = 512;
/// Longer rows gain nothing by it, even where it needs no more staging.
const JOINED_BYTES: usize = 2000;

/// Pairs are for the rows, then the columns, and count the [`Side`]s' steps.
pub(super) struct Tiling {
    /// The loops around the rows and columns.
    pub outer: LoopNest,
    /// The visits of the outer loops that are faster in memory than the rows.
    within_rows: usize,
    extents: [usize; 2],
    tile: [usize; 2],
    /// The tiles down and across.
    grid: [usize; 2],
    /// The elements in a step.
    pub sheet: [usize; 2],
    pub outputs: usize,
    /// Whether every port's rows follow each other, so that the program sees a tile as one row.
    pub flat: bool,
    pub stream: bool,
    /// Whether the input is staged straight into the output, and the program is left out.
    pub gathers_to_output: bool,
    /// The input that is staged in the first output.
    pub lodger: Option<usize>,
    /// Bytes for each thread: the program's, then the ports'.
    pub scratch: usize,
    pub per_task: usize,
    /// The time of the whole job on one thread.
    pub nanos: usize,
}

pub(super) type Routes = SmallVec<[Route; 4]>;

impl Tiling {
    /// Also adds each port to `routes`. The job's loops are `nest`.
    #[inline(always)]
    pub fn new(job: &Job<'_>, nest: &LoopNest, routes: &mut Routes) -> Tiling {
        let ports = job.ports;
        let widest = ports.iter().map(|port| port.dtype.size()).max().unwrap_or(1);
        let (len, plane) = (nest.len(), Plane::choose(nest, widest));
        let rows = plane.sides[0].len();

        let flat = rows > 1 && !plane.is_folded() && joins_rows(job, nest, &plane, widest);
        let (mut bytes, mut held) = (job.scratch, job.scratch);
        for (index, port) in ports.iter().enumerate() {
            let route = Route::new(port, index, index >= job.outputs, (nest, &plane), flat);
            let staged = if route.is_direct() { 0 } else { port.dtype.size() };
            bytes += if route.splat { 0 } else { port.tensor.dtype.size() + staged };
            held += if route.splat { 0 } else { staged };
            routes.push(route);
        }
        let (routes, bytes) = (&mut routes[..], bytes.max(1));
        let (outputs, inputs) = routes.split_at(job.outputs);
        let in_place = || inputs.iter().any(|x| outputs.iter().any(|out| out.data == x.data));
        let distant = is_distant(job, len);
        let stream = distant && !in_place();
        let gathers_to_output =
            job.copies && !stream && !routes[1].is_direct() && routes[0].has_plain_rows();

        let has_room =
            job.works_in_place && !stream && routes[0].is_direct() && routes[0].has_plain_rows();
        let lodger = (job.outputs..ports.len())
            .find(|&port| has_room && routes[port].can_lodge_in(&routes[0]))
            .filter(|_| !in_place());

        let picos = element_picos(bytes, job.picos);
        let total_picos = len.saturating_mul(picos);
        let task = len.div_ceil(task_count(total_picos));
        let is_thick = plane.transposed && plane.sides.iter().all(|side| side.len() > THIN);
        let mut budget = match plane.transposed {
            false if held == 0 && routes.iter().all(Route::is_direct) => task,
            _ if stream && !is_thick => STREAMED_BYTES / bytes,
            true => within(len.saturating_mul(bytes) / 64, TRANSPOSED_BYTES) / bytes,
            false => (STAGED_BYTES / bytes).min(task),
        };
        let run = TRANSPOSED_RUNS[usize::from(budget * bytes > *TRANSPOSED_BYTES.start())];
        let mut least_rows = if plane.transposed { run >> widest.ilog2() } else { 1 };
        if stream && is_thick {
            // In whole rows, the other ports are single runs. That is worth shorter columns, and for
            // an input most of the second-level cache.
            let room =
                TRANSPOSED_BYTES.end() / if inputs.iter().any(Route::is_direct) { 1 } else { 2 };
            let rows = plane.sides[1].len().saturating_mul(least_rows);
            budget = budget.max(rows.min(room / held.max(1)));
            least_rows /= 2;
        }
        let tile = tile_steps(plane.sides, budget.max(LINE), least_rows, flat);
        let (extents, sheet) =
            (both(plane.sides, |side| side.steps), both(plane.sides, |side| side.sheet));
        let elements = [tile[0] * sheet[0], tile[1] * sheet[1]];
        let prefetch = distant && (tile[0] == 1 || tile[1] == extents[1]);
        let mut scratch = (elements[0] * elements[1] * job.scratch).next_multiple_of(LINE);
        for (index, route) in routes.iter_mut().enumerate() {
            route.stage =
                route.stage.streaming(stream && index < job.outputs).prefetching(prefetch);
            if lodger == Some(index) {
                route.pitch = stride(nest, 0, plane.sides[0].level);
            } else if !route.is_direct() && !gathers_to_output {
                scratch += route.place(scratch, elements, flat);
            }
        }
        let (outer, within_rows) = plane.outer(nest);
        Tiling {
            outer,
            within_rows,
            extents,
            tile,
            grid: both([0, 1], |axis| extents[axis].div_ceil(tile[axis])),
            sheet,
            outputs: job.outputs,
            flat,
            stream,
            gathers_to_output,
            lodger,
            scratch,
            per_task: (task + elements[0] * elements[1] / 2)
                .div_euclid(elements[0] * elements[1])
                .max(1),
            nanos: total_picos / 1000,
        }
    }

    #[inline]
    pub fn count(&self) -> usize {
        self.outer.len() * self.grid[0] * self.grid[1]
    }

    /// Where tile number `index` lies. Tiles follow the first port's memory.
    #[inline]
    pub fn position(&self, index: usize) -> Position {
        let split = |n: usize, by: usize| if n < by { (0, n) } else { (n / by, n % by) };
        let (rest, across) = split(index, self.grid[1]);
        let (rest, faster) = split(rest, self.within_rows);
        let (slower, down) = split(rest, self.grid[0]);
        let visit = slower * self.within_rows + faster;
        Position { corner: [down * self.tile[0], across * self.tile[1]], faster, visit }
    }

    /// Moves to the next tile, without a division.
    #[inline]
    pub fn advance(&self, at: &mut Position) {
        at.corner[1] += self.tile[1];
        if at.corner[1] < self.extents[1] {
            return;
        }
        (at.corner[1], at.faster, at.visit) = (0, at.faster + 1, at.visit + 1);
        if at.faster < self.within_rows {
            return;
        }
        (at.faster, at.corner[0]) = (0, at.corner[0] + self.tile[0]);
        if at.corner[0] < self.extents[0] {
            at.visit -= self.within_rows;
        } else {
            at.corner[0] = 0;
        }
    }

    /// The rows and columns of the tile at `corner`.
    #[inline]
    pub fn extents_at(&self, corner: [usize; 2]) -> [usize; 2] {
        both([0, 1], |axis| {
            self.tile[axis].min(self.extents[axis] - corner[axis]) * self.sheet[axis]
        })
    }
}

/// A tile's place in the loops.
pub(super) struct Position {
    /// Its first step down and across.
    pub corner: [usize; 2],
    /// The visit of the outer loops.
    pub visit: usize,
    /// The part of `visit` that the loops faster than the rows make.
    faster: usize,
}

/// Whether the program should see a tile's rows as one, for elements of at most `size` bytes.
#[inline(always)]
fn joins_rows(job: &Job<'_>, nest: &LoopNest, plane: &Plane, size: usize) -> bool {
    let columns = plane.sides[1].len();
    let joins_freely = |port: usize| {
        let [down, across] = both(plane.sides, |side| stride(nest, port, side.level));
        let is_gapped = across.unsigned_abs() > job.ports[port].tensor.dtype.size();
        down == (columns as isize).wrapping_mul(across) || (down != 0 && (is_gapped || across < 0))
    };
    match columns.saturating_mul(size) {
        ..=32 => true,
        bytes if bytes <= NARROW_BYTES => job.picos > 0 || joins_freely(0),
        bytes if bytes <= JOINED_BYTES => (0..job.ports.len()).all(joins_freely),
        _ => false,
    }
}

/// Whether the job, of `len` elements, would push its own results out of the last-level cache.
#[inline]
fn is_distant(job: &Job<'_>, len: usize) -> bool {
    // Small gaps take room in the cache too, and repeated elements take none.
    let footprint = |port: &Port<'_>| {
        port.tensor.address_range().len().min(len.saturating_mul(2 * port.tensor.dtype.size()))
    };
    exceeds_cache(len.saturating_mul(256))
        && exceeds_cache(job.ports.iter().map(footprint).fold(0, usize::saturating_add))
}

#[inline]
fn within(value: usize, range: RangeInclusive<usize>) -> usize {
    value.clamp(*range.start(), *range.end())
}

/// A tile of about `budget` elements, as wide as `least_rows` allows.
#[inline]
fn tile_steps(
    [rows, columns]: [Side; 2],
    budget: usize,
    least_rows: usize,
    flat: bool,
) -> [usize; 2] {
    if rows.len() * columns.len() <= budget {
        return [rows.steps, columns.steps];
    }
    // Parts are about equal, and end on whole lines where they can.
    let part = |side: Side, most: usize| {
        // Sixteen elements are the side of a transposed square.
        let unit = if most >= LINE { LINE } else { 16 };
        match side.sheet == 1 && most >= unit {
            true => cut(side.steps, most / unit * unit, unit),
            false => piece_length(side.steps, side.len().div_ceil(most.max(1)), 1),
        }
    };
    let most_columns = (budget / least_rows.min(rows.len())).max(LINE);
    let width = if flat { columns.steps } else { part(columns, most_columns) };
    [part(rows, (budget / (width * columns.sheet)).max(least_rows.min(LINE))), width]
}
