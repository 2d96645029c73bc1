//! The size of a pass's tiles, and of the tasks that threads take.

use super::{merge::Partials, plane::Plane, route::Route};
use crate::fuse::cpu::{code::Code, lookout::FAR_BYTES};
use axiswise_chain::Direction;
use std::ops::RangeInclusive;

/// What a tile takes if later steps read it again, and the most if it is transposed.
const TILE_BYTES: RangeInclusive<usize> = 96 << 10..=256 << 10;
/// What any other tile takes. It bounds the scratch, whatever is staged.
const LARGEST_TILE_BYTES: usize = 384 << 10;
/// Tiles of whole lanes that must take more than the first should be as many as the second.
const LARGE_AND_FEW: [usize; 2] = [160 << 10, 8];
/// The lanes that a tile takes where they lie side by side in memory, if it has few folds.
const RUN: RangeInclusive<usize> = 128..=1024;
/// More rows than this, each with a short run, are too many streams for the prefetcher.
const MOST_STREAMS: usize = 128;
/// Rows that are a multiple of this apart have few of the cache's sets.
const COLLIDING_BYTES: isize = 2048;
/// Threads that write parts of shorter rows keep prefetching each other's lines.
const SHARED_ROW_BYTES: usize = 8 << 10;
/// The run that a tile reads from a transposed port.
const CROSSED_BYTES: usize = 128;
/// The time to move a byte, and of a reduction that is not a fold for each element.
const BYTE_PICOS: usize = 4;
const REDUCE_PICOS: usize = 30;
/// The time of any reduction for each lane that runs along a row.
const LANE_PICOS: usize = 1_000;
/// Work that is too short for a second thread, and the work that a thread takes at a time.
const SHORT_PICOS: usize = 2_800_000;
const TASK_PICOS: RangeInclusive<usize> = 8_000_000..=32_000_000;

/// What an element takes, and what follows for the whole pass.
#[derive(Clone, Copy)]
pub(super) struct Cost {
    /// In the ports, their stages and the registers.
    bytes: usize,
    /// The size of the elements of a port that is transposed.
    pub crossed: Option<usize>,
    /// Whether no step reads what an earlier one has, so that a tile need fit no cache.
    pub is_single: bool,
    /// The most lanes side by side whose states suit the cache.
    widest: usize,
    len: usize,
    pub nanos: usize,
    pub tasks: usize,
}

impl Cost {
    pub fn of(code: &Code, plane: &Plane, routes: &[Route]) -> Cost {
        let elements = || routes.iter().enumerate().filter(|(_, route)| !route.port.is_lane);
        let size = |(_, route): (usize, &Route)| route.port.dtype.size();
        let staged: usize = elements().filter(|(_, route)| route.is_moved).map(size).sum();
        let crossed = elements().find(|&(port, _)| plane.crosses(port)).map(size);
        let (bytes, reductions) = ((code.bytes + staged).max(1), code.reductions().count());
        let folds = code.folds();
        let lane_picos =
            if plane.direction == Direction::Down { LANE_PICOS / 8 } else { LANE_PICOS };
        let picos = (bytes + 2 * staged) * BYTE_PICOS
            + code.picos
            + reductions * REDUCE_PICOS
            + (reductions + folds) * lane_picos / plane.length;
        let (len, total) = (plane.len(), plane.len().saturating_mul(picos));
        let task = (total / 16).clamp(*TASK_PICOS.start(), *TASK_PICOS.end());
        // An even count divides between two threads without a task changing hands, and caches.
        let tasks = if total < SHORT_PICOS { 1 } else { total.div_ceil(task).next_multiple_of(2) };
        let steps = code.steps.iter().filter(|step| !step.is_lane).count() + reductions;
        let (is_single, widest) =
            (staged == 0 && steps == 1, (RUN.end() / (1 + folds / 4)).max(*RUN.start()));
        Cost { bytes, crossed, is_single, widest, len, nanos: total / 1000, tasks }
    }

    /// A tile of whole lanes, if those fit the caches and keep the threads busy.
    pub fn whole_lanes(self, code: &Code, plane: &Plane) -> Option<[usize; 2]> {
        let ([rows, columns], lane_bytes) =
            (plane.extents(), plane.length.checked_mul(self.bytes)?);
        let budget = if self.is_single { LARGEST_TILE_BYTES } else { *TILE_BYTES.start() };
        let task_len = self.len.div_ceil(self.tasks);
        let fitting = (budget / lane_bytes.saturating_add(code.scratch[1] + 32))
            .min(task_len.div_ceil(plane.length));
        // With the fewest lanes that a tile can do with, and all that the plane has.
        let (tile, least, count) = match plane.direction {
            _ if plane.reduced.depth() > 0 => return None,
            Direction::Whole if rows > 1 && code.reductions().next().is_some() => return None,
            Direction::Whole => ([rows, columns], 1, 1),
            Direction::Along => {
                let least = if self.crossed.is_some() { rows.min(16) } else { 1 };
                let most = fitting.max(least);
                ([part(rows, most, if most >= 32 { 16 } else { 8 }), columns], least, rows)
            }
            Direction::Down => {
                let halves = lane_bytes.saturating_mul(*RUN.start()) > LARGE_AND_FEW[0];
                let least = RUN.start() >> usize::from(halves);
                let unit = if rows < 8 { *RUN.start() } else { 16 };
                let width = part(columns, fitting.clamp(least, self.widest), unit);
                if self.crossed.is_none() && width < columns && !self.cuts_rows(code, plane) {
                    return None;
                }
                ([rows, width], columns.min(least), columns)
            }
        };
        let least_bytes = least.saturating_mul(lane_bytes);
        let is_large =
            least_bytes > LARGE_AND_FEW[0] || code.splits && least * plane.length > task_len;
        let are_few = plane.kept.len() * count.div_ceil(least) < LARGE_AND_FEW[1].min(self.tasks);
        (!(is_large && are_few) && least_bytes <= LARGEST_TILE_BYTES).then_some(tile)
    }

    /// Whether tiles may take a short run of every row.
    fn cuts_rows(self, code: &Code, plane: &Plane) -> bool {
        let [rows, columns] = plane.extents();
        let mut ports = code.ports.iter().enumerate().filter(|(_, port)| !port.is_lane);
        let is_near = self.len.saturating_mul(self.bytes) < FAR_BYTES[0] && !code.splits;
        ports.all(|(index, port)| {
            let is_shared = port.is_output && self.tasks > 1 && plane.kept.len() == 1;
            let collides = plane.strides(index)[0] % COLLIDING_BYTES == 0;
            (rows <= MOST_STREAMS || is_near && !collides)
                && !(is_shared && columns * port.dtype.size() < SHARED_ROW_BYTES)
        })
    }

    /// A tile that need not have whole lanes. With `flat`, it has whole rows.
    pub fn any_part(self, plane: &Plane, flat: bool) -> [usize; 2] {
        let bytes = match self.crossed {
            _ if self.is_single => LARGEST_TILE_BYTES,
            // A large transpose comes from further away, and needs longer runs.
            Some(_) => (self.len / 64)
                .saturating_mul(self.bytes)
                .clamp(*TILE_BYTES.start(), *TILE_BYTES.end()),
            None => *TILE_BYTES.start(),
        };
        let ([rows, columns], unit) = (plane.extents(), *RUN.start());
        let budget = (bytes / self.bytes).max(64).min(self.len.div_ceil(self.tasks));
        let most_columns = match self.crossed {
            _ if flat => columns,
            _ if plane.direction == Direction::Down => self.widest / 2,
            Some(size) => budget.div_ceil(rows.min(CROSSED_BYTES / size)),
            None => budget,
        };
        let width = part(columns, most_columns.max(unit), unit);
        let most_rows = budget.div_ceil(width);
        [part(rows, most_rows, if flat && most_rows >= 2 * unit { unit } else { 8 }), width]
    }

    /// Makes a tile of parts of columns so tall that their partial results fit, if it needs no
    /// cache. Only its width, which has no part in the results, depends on a port that `is_swapped`.
    pub fn heightened(
        self,
        tile: [usize; 2],
        code: &Code,
        plane: &Plane,
        is_swapped: bool,
    ) -> [usize; 2] {
        let is_far = self.len.saturating_mul(self.bytes) >= 2 * FAR_BYTES[0];
        if !(plane.direction == Direction::Down && self.is_single && is_far) {
            return tile;
        }
        let parts = Partials::most_parts(code, self.len / plane.length) / plane.reduced.len();
        let rows = plane.extents()[0].div_ceil(parts.max(1));
        let stageable = (LARGEST_TILE_BYTES / self.bytes / rows) & !15;
        match rows > tile[0] && stageable > 0 {
            true if is_swapped || code.scratch[0] > 0 => [rows, tile[1].min(stageable)],
            true => [rows, tile[1]],
            false => tile,
        }
    }
}

/// Cuts `extent` into an even number of equal parts of about `most`, in whole `unit`s if they are
/// that long.
fn part(extent: usize, most: usize, unit: usize) -> usize {
    let parts = extent.div_ceil(most.max(1));
    let even = extent.div_ceil(if parts > 1 { parts.next_multiple_of(2) } else { 1 });
    if even >= unit { even.next_multiple_of(unit).min(extent) } else { even }
}
