//! Cuts a job's loops into two-dimensional tiles.

use super::driver::{Job, Port, element_picos};
use super::plane::{Plane, Side, stride};
use super::route::Route;
use crate::plan::LoopNest;
use axiswise_simd::VECTOR_BYTES as LINE;
use smallvec::SmallVec;
use std::ops::RangeInclusive;

/// What all of a staged tile's elements may take. Its scratch then stays in the first-level cache.
const STAGED_BYTES: usize = 96 << 10;
/// The same for a transpose. A larger one comes from further away, and needs longer runs.
const TRANSPOSED_BYTES: RangeInclusive<usize> = 64 << 10..=768 << 10;
/// The run that a tile reads from a transposed operand.
const TRANSPOSED_RUN: usize = 256;
/// Rows up to this size are joined, so that vectors are full and stores aligned.
const NARROW_BYTES: usize = 512;
/// The work that a thread takes at a time.
const TASK_PICOS: RangeInclusive<usize> = 500_000..=8_000_000;
/// What a job can count on of the last-level cache.
const CACHE_BYTES: usize = 22 << 20;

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
    /// Bytes for each thread: the program's, then the ports'.
    pub scratch: usize,
    pub per_task: usize,
    /// The time of the whole job on one thread.
    pub nanos: usize,
}

pub(super) type Routes = SmallVec<[Route; 4]>;

impl Tiling {
    /// Also adds each port to `routes`. The job's shape has no zero extent.
    #[inline(always)]
    pub fn new(job: &Job<'_>, routes: &mut Routes) -> Tiling {
        let (ports, rank) = (job.ports, job.shape.len());
        let strides = |port: usize, axis| ports[port].tensor.layout.broadcast_stride(axis, rank);
        let nest = LoopNest::plan(job.shape, ports.len(), strides);
        let widest = ports.iter().map(|port| port.dtype.size()).max().unwrap_or(1);
        let (len, plane) = (nest.len(), Plane::choose(&nest, widest));
        let [rows, columns] = plane.sides.map(|side| side.len());

        let [down, across] = plane.sides.map(|side| stride(&nest, 0, side.level));
        let joins_freely = down == (columns as isize).wrapping_mul(across);
        let narrow = if joins_freely || job.picos > 0 { NARROW_BYTES } else { LINE / 2 };
        let flat = rows > 1 && columns <= narrow >> widest.ilog2() && !plane.is_folded();
        let mut bytes = job.scratch;
        for (index, port) in ports.iter().enumerate() {
            let route = Route::new(port, index, index >= job.outputs, (&nest, &plane), flat);
            let staged = if route.is_direct() { 0 } else { port.dtype.size() };
            bytes += if route.splat { 0 } else { port.tensor.dtype.size() + staged };
            routes.push(route);
        }
        let (routes, bytes) = (&mut routes[..], bytes.max(1));
        let (outputs, inputs) = routes.split_at(job.outputs);
        let in_place = || inputs.iter().any(|x| outputs.iter().any(|out| out.data == x.data));
        let stream = exceeds_cache(job, len) && !in_place();
        let gathers_to_output =
            job.copies && !stream && !routes[1].is_direct() && routes[0].has_plain_rows();

        let picos = element_picos(bytes, job.picos);
        let total_picos = len.saturating_mul(picos);
        let task = within(total_picos / 16, TASK_PICOS) / picos;
        let budget = match plane.transposed {
            true => within(len.saturating_mul(bytes) / 64, TRANSPOSED_BYTES) / bytes,
            false if job.scratch == 0 && routes.iter().all(Route::is_direct) => task,
            false => (STAGED_BYTES / bytes).min(2 * task),
        };
        let least_rows = if plane.transposed { TRANSPOSED_RUN >> widest.ilog2() } else { 1 };
        let tile = tile_steps(plane.sides, budget.max(LINE), least_rows, flat);
        let (extents, sheet) =
            (plane.sides.map(|side| side.steps), plane.sides.map(|side| side.sheet));
        let elements = [tile[0] * sheet[0], tile[1] * sheet[1]];

        let mut scratch = (elements[0] * elements[1] * job.scratch).next_multiple_of(LINE);
        for (index, route) in routes.iter_mut().enumerate() {
            route.stage = route.stage.streaming(stream && index < job.outputs);
            if !route.is_direct() && !gathers_to_output {
                scratch += route.place(scratch, elements, flat);
            }
        }
        let (outer, within_rows) = plane.outer(&nest);
        Tiling {
            outer,
            within_rows,
            extents,
            tile,
            grid: [0, 1].map(|axis| extents[axis].div_ceil(tile[axis])),
            sheet,
            outputs: job.outputs,
            flat,
            stream,
            gathers_to_output,
            scratch,
            per_task: (task / (elements[0] * elements[1])).max(1),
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
        [0, 1].map(|axis| self.tile[axis].min(self.extents[axis] - corner[axis]) * self.sheet[axis])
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

/// Whether the job, of `len` elements, would push its own results out of the last-level cache.
#[inline]
fn exceeds_cache(job: &Job<'_>, len: usize) -> bool {
    // Small gaps take room in the cache too, and repeated elements take none.
    let footprint = |port: &Port<'_>| {
        port.tensor.address_range().len().min(len.saturating_mul(2 * port.tensor.dtype.size()))
    };
    len >= CACHE_BYTES / 256
        && job.ports.iter().map(footprint).fold(0, usize::saturating_add) >= CACHE_BYTES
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
    let cut = |side: Side, most: usize| {
        let even = side.steps.div_ceil(side.len().div_ceil(most.max(1)));
        let on_lines = side.sheet == 1 && most >= LINE && even < side.steps;
        if on_lines { even.next_multiple_of(LINE).min(most / LINE * LINE) } else { even }
    };
    let most_columns = (budget / least_rows.min(rows.len())).max(LINE);
    let width = if flat { columns.steps } else { cut(columns, most_columns) };
    [cut(rows, (budget / (width * columns.sheet)).max(least_rows.min(LINE))), width]
}
