//! The two loops of a pass that its tiles cover.

use crate::fuse::cpu::code::{Code, Port};
use crate::plan::{LoopNest, Offsets};
use crate::tensor::Dims;
use crate::{TensorRef, reduce::runs_along};
use axiswise_chain::Direction;
use axiswise_simd::VECTOR_BYTES;

/// Short lanes are transposed, so that vectors run across them, if they are many.
const MANY_LANES: usize = 128;
/// Lanes of at most the first length need only be as many as the second.
const TINY_LANES: [usize; 2] = [4, 16];

/// A loop's extent, and each port's stride in it.
pub(super) type Side = (usize, Offsets);

pub(super) struct Plane {
    /// The rows and the columns.
    pub sides: [Side; 2],
    /// It is `Whole` too where nothing is reduced.
    pub direction: Direction,
    /// The loops around them. Where nothing is reduced, all are kept.
    pub kept: LoopNest,
    pub reduced: LoopNest,
    /// The elements in a lane.
    pub length: usize,
}

impl Plane {
    /// For a shape with elements.
    pub fn choose(
        code: &Code,
        shape: &[usize],
        axes: Option<u64>,
        tensors: &[&TensorRef],
    ) -> Option<Plane> {
        let (ports, rank) = (&code.ports[..], shape.len());
        let (mut kept, mut reduced) = (Dims::from_slice(shape), Dims::from_elem(1, rank));
        let (mut indices, mut length) = (Dims::from_elem(0, rank), 1);
        for axis in (0..rank).rev().filter(|axis| axes.unwrap_or(0) >> axis & 1 == 1) {
            std::mem::swap(&mut kept[axis], &mut reduced[axis]);
            (indices[axis], length) = (length as isize, length * shape[axis]);
        }
        let stride = |port: usize, axis| match ports.get(port) {
            Some(port) => tensors[port.tensor].layout.broadcast_stride(axis, rank),
            None => indices[axis],
        };
        let mut reduced = match code.reductions().any(|reduce| reduce.op.is_indexed()) {
            true => LoopNest::plan_forwards(&reduced, ports.len() + 1, stride),
            false => LoopNest::plan(&reduced, ports.len(), stride),
        };
        let mut kept = LoopNest::plan(&kept, ports.len(), stride);
        if axes.is_none() || kept.depth() == 0 {
            let nest = if axes.is_none() { &mut kept } else { &mut reduced };
            let columns = nest.remove(0);
            let rows = nest.remove(level_of_rows(ports, nest, &columns));
            return Some(Plane {
                sides: [rows, columns],
                direction: Direction::Whole,
                kept,
                reduced,
                length,
            });
        }

        let lead = ports.iter().position(|port| !port.is_output && !port.is_lane)?;
        let within = reduced.remove(0);
        let across = kept.remove(level_of_rows(ports, &kept, &within));
        let size = code.chains().map(|chain| chain.size).max().unwrap_or(0).max(size_of::<f32>());
        let is_narrow = within.0 <= narrow(code, size) && across.0 >= MANY_LANES
            || within.0 <= TINY_LANES[0] && across.0 >= TINY_LANES[1];
        let [near, far] = [&within, &across].map(|side| side.1[lead].unsigned_abs());
        let fills_vectors = 2 * within.0 * size > VECTOR_BYTES && (1..far).contains(&near);
        let is_along = fills_vectors
            || runs_along((across.0, across.1[lead]), (within.0, within.1[lead]), false);
        let (sides, direction) = match is_along && !is_narrow {
            true => ([across, within], Direction::Along),
            false => ([within, across], Direction::Down),
        };
        Some(Plane { sides, direction, kept, reduced, length })
    }

    pub fn extents(&self) -> [usize; 2] {
        [self.sides[0].0, self.sides[1].0]
    }

    pub fn strides(&self, port: usize) -> [isize; 2] {
        [self.sides[0].1[port], self.sides[1].1[port]]
    }

    /// The elements that the loops visit.
    pub fn len(&self) -> usize {
        self.kept.len() * self.reduced.len() * self.sides[0].0 * self.sides[1].0
    }

    /// Whether a port's elements are nearer to each other down the columns than along the rows.
    pub fn crosses(&self, port: usize) -> bool {
        let [down, across] = self.strides(port);
        down != 0 && down.unsigned_abs() < across.unsigned_abs()
    }
}

/// The longest lanes that are worth transposing. The more is done with them, the longer.
/// Its chains compute in elements of `size` bytes.
fn narrow(code: &Code, size: usize) -> usize {
    match code.reductions().next() {
        Some(_) => 20,
        None if code.chains > 1 => 48 / size,
        None => 40 / size,
    }
}

/// The loop to go with `other`: one in which a transposed port is dense, or else the innermost,
/// unless that makes tiny tiles.
fn level_of_rows(ports: &[Port], nest: &LoopNest, other: &Side) -> usize {
    let extents = nest.extents();
    let is_dense = |level: usize, index: usize| {
        let size = ports[index].dtype.size();
        let is_far = !ports[index].is_lane && other.1[index].unsigned_abs() > 2 * size;
        is_far && nest.strides(level)[index].unsigned_abs() == size
    };
    let dense = (0..nest.depth()).find(|&level| (0..ports.len()).any(|port| is_dense(level, port)));
    let level = dense.unwrap_or(0);
    let longest = (0..extents.len()).max_by_key(|&level| extents[level]).unwrap_or(0);
    let is_tiny = |&rows: &usize| rows * other.0 < 256 && 4 * rows <= extents[longest];
    if extents.get(level).is_some_and(is_tiny) { longest } else { level }
}
