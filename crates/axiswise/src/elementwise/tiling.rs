//! Cuts a job's loops into two-dimensional tiles, and decides which ports go through scratch.

use super::driver::{Job, element_picos};
use crate::plan::{LoopNest, Offsets, Stage};
use smallvec::SmallVec;

const LINE: usize = 64;
/// What all of a staged tile's elements may take, so that scratch stays in the first-level cache.
const STAGED_BYTES: usize = 32 << 10;
/// The same for a transpose, which needs runs of several lines in both directions.
const TRANSPOSED_BYTES: usize = 192 << 10;
/// The run that a tile reads from a transposed operand.
const TRANSPOSED_RUN: usize = 512;
/// Rows up to this size are joined, so that vectors are full and stores aligned.
const NARROW_BYTES: usize = 512;
/// The work that a thread takes at a time.
const TASK_PICOS: std::ops::RangeInclusive<usize> = 500_000..=8_000_000;
/// A job that moves more than this would push its own results out of the last-level cache.
const STREAM_FROM_BYTES: usize = 24 << 20;

/// How one port's elements reach the program.
#[derive(Clone, Copy)]
pub(super) struct Route {
    pub data: *mut u8,
    /// In the tensor, from row to row and from column to column.
    pub strides: [isize; 2],
    pub stage: Stage,
    /// Where in the scratch the port is staged, if the program cannot work on the tensor itself.
    pub slot: Option<usize>,
    /// From row to row, as the program sees them.
    pub pitch: isize,
    /// Whether the program sees one element for a whole row.
    pub splat: bool,
}

impl Route {
    #[inline]
    pub fn is_direct(&self) -> bool {
        self.slot.is_none()
    }

    /// The rows and columns of a tile that the program sees as different elements.
    #[inline]
    pub fn distinct(&self, [rows, columns]: [usize; 2]) -> [usize; 2] {
        [if self.pitch == 0 { 1 } else { rows }, if self.splat { 1 } else { columns }]
    }
}

pub(super) struct Tiling {
    /// The loops around the rows and columns.
    outer: LoopNest,
    /// The visits of the outer loops that are faster in memory than the rows.
    within_rows: usize,
    extents: [usize; 2],
    tile: [usize; 2],
    /// The tiles down and across.
    grid: [usize; 2],
    pub routes: SmallVec<[Route; 4]>,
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

impl Tiling {
    /// The job's shape has no zero extent.
    #[inline]
    pub fn new(job: &Job<'_>) -> Tiling {
        let (ports, rank) = (job.ports, job.shape.len());
        let stride = |port: usize, axis| ports[port].tensor.layout.broadcast_stride(axis, rank);
        let mut outer = LoopNest::plan(job.shape, ports.len(), stride);
        let len = outer.len();
        let (row_level, transposed) = choose_rows(&outer);
        let within_rows = outer.extents().iter().take(row_level).skip(1).product();
        let (rows, down) = outer.remove(row_level);
        let (columns, across) = outer.remove(0);

        let widest = ports.iter().map(|port| port.dtype.size()).max().unwrap_or(1);
        let first_is_run = down[0] == columns as isize * across[0];
        let flat = rows > 1
            && columns * widest
                <= if first_is_run || job.picos > 0 { NARROW_BYTES } else { LINE / 2 };
        let (mut routes, mut bytes, mut moved) = (SmallVec::<[Route; 4]>::new(), job.scratch, 0);
        for (index, port) in ports.iter().enumerate() {
            let (tensor, strides) = (port.tensor, [down[index], across[index]]);
            let is_input = index >= job.outputs;
            let (from, to) =
                if is_input { (tensor.dtype, port.dtype) } else { (port.dtype, tensor.dtype) };
            let (stage, size) =
                (Stage::new(from, tensor.swapped, to), tensor.dtype.size() as isize);
            let splat = is_input && strides[1] == 0 && (!flat || strides[0] == 0);
            let direct = stage.is_direct(if splat || columns == 1 { size } else { strides[1] })
                && (!flat || splat || strides[0] == columns as isize * size);
            let slot = (!direct).then_some(0);
            routes.push(Route {
                data: tensor.data,
                strides,
                stage,
                slot,
                pitch: strides[0],
                splat,
            });
            if !splat {
                bytes += tensor.dtype.size() + if direct { 0 } else { port.dtype.size() };
            }
            moved = tensor.len().saturating_mul(tensor.dtype.size()).saturating_add(moved);
        }

        let (outputs, inputs) = routes.split_at(job.outputs);
        let in_place = inputs.iter().any(|x| outputs.iter().any(|out| out.data == x.data));
        let stream = moved >= STREAM_FROM_BYTES && !in_place;
        let is_staged = job.scratch > 0 || !routes.iter().all(Route::is_direct);
        let gathers_to_output = job.copies
            && !stream
            && !routes[1].is_direct()
            && routes[0].stage.is_direct(routes[0].strides[1]);

        let picos = element_picos(bytes.max(1), job.picos);
        let total_picos = len.saturating_mul(picos);
        let task = (total_picos / 16).clamp(*TASK_PICOS.start(), *TASK_PICOS.end()) / picos;
        let budget = match transposed {
            true => TRANSPOSED_BYTES / bytes.max(1),
            false if is_staged => STAGED_BYTES / bytes.max(1),
            false => task,
        };
        let least_rows = if transposed { TRANSPOSED_RUN / widest } else { 1 };
        let tile = tile_extents([rows, columns], budget.max(LINE), least_rows, flat);

        let mut scratch = (tile[0] * tile[1] * job.scratch).next_multiple_of(LINE);
        for (index, (route, port)) in routes.iter_mut().zip(ports).enumerate() {
            if index < job.outputs {
                route.stage = route.stage.streaming(stream);
            }
            if route.is_direct() || gathers_to_output {
                continue;
            }
            let row = if route.splat { 1 } else { tile[1] } * port.dtype.size();
            let repeats = index >= job.outputs && route.strides[0] == 0 && (!flat || route.splat);
            // An odd number of lines keeps a column of the tile out of any one cache set.
            let pitch = if flat || route.splat { row } else { (row.div_ceil(LINE) | 1) * LINE };
            (route.slot, route.pitch) = (Some(scratch), if repeats { 0 } else { pitch as isize });
            scratch += (route.distinct(tile)[0] * pitch).next_multiple_of(LINE);
        }
        Tiling {
            outer,
            within_rows,
            extents: [rows, columns],
            tile,
            grid: [rows.div_ceil(tile[0]), columns.div_ceil(tile[1])],
            routes,
            outputs: job.outputs,
            flat,
            stream,
            gathers_to_output,
            scratch,
            per_task: (task / (tile[0] * tile[1])).max(1),
            nanos: total_picos / 1000,
        }
    }

    #[inline]
    pub fn count(&self) -> usize {
        self.outer.len() * self.grid[0] * self.grid[1]
    }

    /// Each port's offset to a tile, and the tile's extents. Tiles follow the first port's memory.
    #[inline]
    pub fn locate(&self, index: usize) -> (Offsets, [usize; 2]) {
        let split = |n: usize, by: usize| if n < by { (0, n) } else { (n / by, n % by) };
        let (rest, across) = split(index, self.grid[1]);
        let (rest, faster) = split(rest, self.within_rows);
        let (slower, down) = split(rest, self.grid[0]);
        let [row, column] = [down * self.tile[0], across * self.tile[1]];
        let mut offsets = self.outer.offsets(slower * self.within_rows + faster);
        for (offset, route) in offsets.iter_mut().zip(&self.routes) {
            *offset += row as isize * route.strides[0] + column as isize * route.strides[1];
        }
        let left = [self.extents[0] - row, self.extents[1] - column];
        (offsets, [self.tile[0].min(left[0]), self.tile[1].min(left[1])])
    }
}

/// The loop that goes with the innermost in a tile, and whether a port is transposed across them.
#[inline]
fn choose_rows(nest: &LoopNest) -> (usize, bool) {
    if nest.depth() < 2 {
        return (1, false);
    }
    let extents = nest.extents();
    let step = |port: usize, level: usize| nest.strides(level)[port].unsigned_abs();
    let crossing = (0..nest.origin().len()).find_map(|port| {
        let moving = (1..nest.depth()).filter(|&level| step(port, level) != 0);
        moving
            .min_by_key(|&level| step(port, level))
            .filter(|&level| step(port, level) < step(port, 0))
    });
    let level = crossing.unwrap_or(1);
    // Tiny tiles would be all overhead.
    if extents[0] * extents[level] < LINE
        && let Some(longest) = (1..nest.depth()).max_by_key(|&level| extents[level])
        && extents[longest] >= 4 * extents[level]
    {
        return (longest, false);
    }
    (level, crossing.is_some())
}

/// A tile of about `budget` elements, as wide as `least_rows` allows. Cuts fall on whole lines.
#[inline]
fn tile_extents(
    [rows, columns]: [usize; 2],
    budget: usize,
    least_rows: usize,
    flat: bool,
) -> [usize; 2] {
    if rows * columns <= budget {
        return [rows, columns];
    }
    let cut = |extent: usize, most: usize| match most {
        _ if extent <= most => extent,
        ..LINE => most.max(1),
        _ => extent.div_ceil(extent.div_ceil(most)).next_multiple_of(LINE).min(extent),
    };
    let width =
        if flat { columns } else { cut(columns, (budget / least_rows.min(rows)).max(LINE)) };
    [cut(rows, (budget / width).max(least_rows.min(LINE))), width]
}
