//! Cuts a pass into tiles of whole lanes.
//!
//! The tiles depend on the layout alone, so results have the same bits on any number of threads.

use super::{code::Fold, machine::Bound};
use crate::elementwise::cost::element_picos;
use crate::plan::{LoopNest, Stage};
use crate::tensor::Dims;
use crate::{TensorRef, reduce::runs_along};
use smallvec::SmallVec;

/// What a tile's ports and registers should take: more in a large pass, where fewer tiles save more
/// than the first cache does. Then the most that they may.
const TILE_BYTES: [usize; 2] = [48 << 10, 160 << 10];
const LARGEST_TILE_BYTES: usize = 384 << 10;
/// Tiles that are larger than usual must be this many, to keep the threads busy.
const FEW_TILES: usize = 8;
/// The lanes that a tile takes at least, where they lie side by side in memory.
const RUN: usize = 128;
/// Lanes up to this long are transposed, so that vectors run across them.
const NARROW: usize = 20;
/// More rows than this, each with a short run, are too many streams for the prefetcher.
const MOST_STREAMS: usize = 128;
/// The time of a reduction for each element, and for each lane that runs along a row.
const FOLD_PICOS: [usize; 2] = [30, 3_000];
/// A call that moves more than this would push its own results out of the last-level cache.
const STREAM_FROM_BYTES: usize = 24 << 20;

#[derive(Clone, Copy)]
pub(super) struct Route {
    pub data: *mut u8,
    /// From row to row and from column to column of a tile, and from lane to lane.
    pub strides: [isize; 2],
    pub lane_stride: isize,
    /// Where in the scratch it is staged, with its stage.
    pub staged: Option<(usize, Stage)>,
}

pub(super) struct Lanes {
    pub routes: SmallVec<[Route; 6]>,
    /// The loops around the `count` lanes that tiles are cut from.
    pub outer: LoopNest,
    pub count: usize,
    pub length: usize,
    /// Whether each row of a tile is a lane. Otherwise each column is.
    pub along: bool,
    pub per_tile: usize,
    /// In the scratch: the registers of lanes, the states, and its end.
    pub offsets: [usize; 3],
    /// The time of one lane.
    pub picos: usize,
    pub stream: bool,
    pub is_far: bool,
    /// Whether the code writes its elements where they belong.
    pub writes_directly: bool,
}

impl Lanes {
    /// None, unless each lane is one evenly spaced run that fits the cache.
    #[inline]
    pub fn plan(
        bound: &Bound<'_>,
        shape: &[usize],
        axes: u64,
        tensors: &[&TensorRef],
    ) -> Option<Lanes> {
        let code = bound.code;
        let (ports, rank, bytes) = (&code.ports[..], shape.len(), code.bytes);
        let lead = ports.iter().position(|port| !port.is_output && !port.is_lane)?;
        let (mut kept, mut reduced) = (Dims::from_slice(shape), Dims::from_elem(1, rank));
        let (mut indices, mut length) = (Dims::from_elem(0, rank), 1);
        for axis in (0..rank).rev().filter(|axis| axes >> axis & 1 == 1) {
            std::mem::swap(&mut kept[axis], &mut reduced[axis]);
            (indices[axis], length) = (length as isize, length * shape[axis]);
        }
        if length.saturating_mul(bytes) > LARGEST_TILE_BYTES || shape.contains(&0) {
            return None;
        }
        let stride = |port: usize, axis| match ports.get(port) {
            Some(port) => tensors[port.tensor].layout.broadcast_stride(axis, rank),
            None => indices[axis],
        };
        let mut reduced = match code.folds().any(|fold| fold.op.is_indexed()) {
            true => LoopNest::plan_forwards(&reduced, ports.len() + 1, stride),
            false => LoopNest::plan(&reduced, ports.len(), stride),
        };
        if reduced.depth() > 1 {
            return None;
        }
        let mut outer = LoopNest::plan(&kept, ports.len(), stride);
        let (all, extents) = (outer.len(), outer.extents());
        let longest = (0..extents.len()).max_by_key(|&level| extents[level]).unwrap_or(0);
        let is_tiny = |&first: &usize| first * length < 256 && 4 * first <= extents[longest];
        let level = if extents.first().is_some_and(is_tiny) { longest } else { 0 };
        let ((count, across), (_, within)) = (outer.remove(level), reduced.remove(0));
        let is_narrow = length <= NARROW && count >= RUN;
        let along = !is_narrow && runs_along((count, across[lead]), (length, within[lead]));

        let in_rows = within[lead].unsigned_abs() <= across[lead].unsigned_abs();
        let (lane_bytes, least) =
            (length * bytes, if in_rows && along { 1 } else { RUN.min(count) });
        let budget =
            (all.saturating_mul(lane_bytes) / FEW_TILES).clamp(TILE_BYTES[0], TILE_BYTES[1]);
        let fitting = (budget / (lane_bytes + code.scratch[1] + 32)).max(least);
        let unit = match (along, fitting) {
            (false, _) => RUN,
            (true, 8..) => 8,
            _ => 1,
        };
        let per_tile = if count <= fitting { count } else { fitting / unit * unit };
        let too_few = least * lane_bytes > 2 * TILE_BYTES[0] && all < FEW_TILES * least;
        let scattered = !in_rows && per_tile < count && length > MOST_STREAMS;
        if too_few || scattered || least * lane_bytes > LARGEST_TILE_BYTES {
            return None;
        }

        let [elements, lanes] =
            [per_tile * length, per_tile].map(|count| count.next_multiple_of(64));
        let (mut used, mut routes, mut writes_directly) =
            (elements * code.scratch[0], SmallVec::new(), true);
        let stream = (all * length).saturating_mul(bytes - code.scratch[0]) >= STREAM_FROM_BYTES;
        for (index, port) in ports.iter().enumerate() {
            let (tensor, lane_stride) = (tensors[port.tensor], across[index]);
            let strides = match along && !port.is_lane {
                true => [lane_stride, within[index]],
                false => [within[index], lane_stride],
            };
            let is_single = count == 1 && port.is_lane && !tensor.swapped;
            let staged = (!is_single && !port.is_direct(tensor, strides[1])).then(|| {
                let start = used;
                used += port.dtype.size() * if port.is_lane { lanes } else { elements };
                (start, Stage::new(port.dtype, tensor.swapped, port.dtype).streaming(stream))
            });
            writes_directly &= staged.is_none() || !port.is_output || port.is_lane;
            let data = tensor.data.wrapping_offset(reduced.origin()[index]);
            routes.push(Route { data, strides, lane_stride, staged });
        }
        let (mut states, mut picos) = (0, length * element_picos(bytes, code.picos));
        for Fold { reducer, .. } in code.folds() {
            let own =
                if along { reducer.row_bytes(per_tile) } else { reducer.column_bytes(per_tile) };
            states = states.max(own);
            picos +=
                length * FOLD_PICOS[0] + if along { FOLD_PICOS[1] } else { FOLD_PICOS[1] / 16 };
        }
        let after_lanes = used + lanes * code.scratch[1];
        let offsets = [used, after_lanes, after_lanes + states];
        Some(Lanes {
            routes,
            outer,
            count,
            length,
            along,
            per_tile,
            offsets,
            picos,
            stream,
            is_far: bound.is_far(all * length),
            writes_directly,
        })
    }
}
