//! Cuts a pass into two-dimensional tiles.
//!
//! A tile has whole lanes where they fit, so that what follows a reduction finds them in the cache.
//! Otherwise each tile leaves a partial result for its lanes, and those are merged. Tiles depend on
//! the layout alone, so results have the same bits on any number of threads.

mod cut;
mod merge;
mod plane;
mod route;
mod run;
mod share;

use super::{
    code::Code,
    lookout::{self, Lookout},
};
use crate::TensorRef;
use crate::plan::{LoopNest, exceeds_cache};
use axiswise_chain::{Direction, Links};
use cut::Cost;
use merge::Partials;
use plane::Plane;
use route::Route;
pub(super) use run::Resident;

/// Rows with fewer elements than the first are joined, so that vectors are full. Up to the second
/// they are if that costs little, or saves much.
const NARROW: [usize; 2] = [12, 128];
/// The time to stage an element.
const STAGING_PICOS: usize = 60;
/// So many tiles, of so few elements, are left to the drivers that fold more loops. The second pair
/// is for whole lanes, which would then take several sweeps.
const SMALL_TILES: [[usize; 2]; 2] = [[8, 512], [64, 32]];
/// A pass that reads and writes more than this does not fit the second cache.
const SECOND_CACHE_BYTES: usize = 1 << 20;
/// A chain does not stream its stores to rows that are shorter.
const STREAMED_ROW: usize = 512;

pub(super) struct Tiling {
    routes: Vec<Route>,
    fitted: Vec<Option<Links>>,
    /// The loops around the rows and columns.
    kept: LoopNest,
    reduced: LoopNest,
    /// The pairs are for the rows and the columns: all of them, a tile's, and the number of tiles.
    extents: [usize; 2],
    tile: [usize; 2],
    grid: [usize; 2],
    tiles: usize,
    per_task: usize,
    direction: Direction,
    length: usize,
    /// Whether the code sees the rows of a tile as one.
    flat: bool,
    /// The elements and the lanes that registers have room for.
    capacities: [usize; 2],
    /// In the scratch: the registers of lanes, the states, and its end.
    offsets: [usize; 3],
    partials: Option<Partials>,
    /// The time of the whole pass on one thread.
    pub nanos: usize,
    stream: bool,
    /// Whether an output is staged.
    scatters: bool,
    prefetches: bool,
}

impl Tiling {
    /// None if another driver suits the layout better.
    pub fn plan(
        code: &Code,
        shape: &[usize],
        axes: Option<u64>,
        tensors: &[&TensorRef],
    ) -> Option<Tiling> {
        if shape.contains(&0) {
            return None;
        }
        let plane = Plane::choose(code, shape, axes, tensors)?;
        let (extents, direction, len) = (plane.extents(), plane.direction, plane.len());
        let bytes = len.saturating_mul(code.bytes - code.scratch[0]);
        let (flat, stream) = (is_flat(code, &plane, bytes), exceeds_cache(bytes));
        let mut routes = route::routes(code, &plane, flat);
        let cost = Cost::of(code, &plane, &routes);

        let whole = axes.and_then(|_| cost.whole_lanes(code, &plane));
        let is_swapped = tensors.iter().any(|x| x.swapped);
        let part = || cost.heightened(cost.any_part(&plane, flat), code, &plane, is_swapped);
        let tile = whole.or_else(|| code.splits.then(part))?;
        let grid = [0, 1].map(|side| extents[side].div_ceil(tile[side]));
        let tiles = plane.kept.len() * plane.reduced.len() * grid[0] * grid[1];
        let is_ragged = stream && !flat && extents[1] < STREAMED_ROW;
        let [many, small] = if whole.is_some() { SMALL_TILES[1] } else { SMALL_TILES[0] };
        if tiles > many && len / tiles < small
            || axes.is_none() && tiles > 1 && (cost.crossed.is_some() || is_ragged)
        {
            return None;
        }
        let parts = match direction {
            _ if axes.is_none() => 1,
            Direction::Down => grid[0],
            Direction::Along => grid[1],
            Direction::Whole => grid[0] * grid[1],
        } * plane.reduced.len();
        let partials = match parts {
            1 => None,
            _ => Some(Partials::plan(code, &mut routes, tensors, [parts, len / plane.length])?),
        };

        let lanes = match direction {
            Direction::Down => tile[1],
            Direction::Along => tile[0],
            Direction::Whole => 1,
        };
        let capacities = [tile[0] * tile[1], lanes].map(|count| count.next_multiple_of(64));
        let mut used = capacities[0] * code.scratch[0];
        let seen = if flat { [1, tile[0] * tile[1]] } else { tile };
        let sight = lookout::sight(code, len, tensors.iter().copied(), seen, !cost.is_single);
        let fetches_outputs = lookout::hides(code, !cost.is_single) && !stream;
        for route in &mut routes {
            let is_stored = route.port.is_output;
            let is_wanted = !route.port.is_lane && (!is_stored || fetches_outputs);
            let lookout = sight.filter(|_| is_wanted);
            let lookout = lookout.and_then(|sight| Lookout::of(code, tile, route.strides, sight));
            // An output is written after the long link has seen the same elements.
            route.lookout =
                lookout.map(|x| if is_stored { Lookout { distance: 0, ..x } } else { x });
            let count = capacities[usize::from(route.port.is_lane)];
            let bypasses = stream
                && route.fills_stretch(tile)
                && (route.is_moved || !flat && tile[1] < STREAMED_ROW);
            route.stage(tensors[route.port.tensor], count, bypasses, &mut used);
        }
        let states = used + capacities[1] * code.scratch[1];
        let end = states + state_bytes(code, direction, [seen[0], lanes]);
        Some(Tiling {
            fitted: route::fit_chains(code, &routes),
            scatters: routes.iter().any(|route| route.port.is_output && route.staged.is_some()),
            routes,
            extents,
            tile,
            grid,
            tiles,
            per_task: tiles.div_ceil(cost.tasks),
            direction,
            length: plane.length,
            flat,
            capacities,
            offsets: [used, states, end],
            partials,
            nanos: cost.nanos,
            stream,
            prefetches: sight.is_some(),
            kept: plane.kept,
            reduced: plane.reduced,
        })
    }
}

/// Whether the code should see the rows of a tile as one. Ports that lie otherwise are staged. They
/// all take so many `bytes`.
fn is_flat(code: &Code, plane: &Plane, bytes: usize) -> bool {
    let [rows, columns] = plane.extents();
    let ports = || (0..code.ports.len()).filter(|&port| !code.ports[port].is_lane);
    let joins = |port: usize| {
        let [down, across] = plane.strides(port);
        down == columns as isize * across || plane.crosses(port)
    };
    let is_long = rows >= 2 * NARROW[1];
    let idle_lanes = columns.wrapping_neg() % 16;
    // Where the third cache sets the pace, rows of whole vectors cost less than one more stream.
    let waits = plane.length == 1 && bytes >= SECOND_CACHE_BYTES && !exceeds_cache(bytes);
    let repeats_rows = is_long && !(waits && idle_lanes == 0 && columns > 16);
    let is_cheap = ports().all(|port| joins(port) || repeats_rows && plane.strides(port)[0] == 0);
    let saves = is_long && columns < NARROW[1] && idle_lanes * code.picos > columns * STAGING_PICOS;
    plane.direction == Direction::Whole
        && rows > 1
        && (columns < NARROW[0] && rows > 8 || columns < NARROW[1] && is_cheap || saves)
}

/// The most that any step needs for the states of a tile with this many rows and lanes.
fn state_bytes(code: &Code, direction: Direction, [rows, lanes]: [usize; 2]) -> usize {
    let folds = code
        .chains()
        .map(|chain| chain.folds.len() * direction.state_bytes(rows, lanes * chain.size));
    let others = code.reductions().map(|reduce| match direction {
        Direction::Down => reduce.reducer.column_bytes(lanes),
        _ => reduce.reducer.row_bytes(lanes),
    });
    folds.chain(others).max().unwrap_or(0)
}
