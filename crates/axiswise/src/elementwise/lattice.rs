//! Tiles for ports that have many short axes in different orders, where no two loops make a plane
//! worth visiting. A tile is then several whole loops, and a list says where a port has its elements.
#![allow(unsafe_code)]

use super::cost::{element_picos, task_count};
use super::driver::{Job, Program, Tile};
use super::plane::Plane;
use crate::plan::{LoopNest, Stage, list_offsets};
use crate::{Context, Isa, Result, runtime::Shared};
use axiswise_copy::Listed;
use axiswise_simd::VECTOR_BYTES as LINE;
use axiswise_span::Input;
use smallvec::SmallVec;

/// Planes cover this many loops.
pub(super) const TILED_LOOPS: usize = 4;
/// A plane whose two loops have fewer elements is all overhead.
const SMALLEST_PLANE: usize = 128;
/// The lists and the scratch of a few ports then stay in the first-level cache.
const MOST_ELEMENTS: usize = 1024;
/// The time to move a listed element.
const LISTED_PICOS: usize = 250;

pub(super) struct Lattice {
    ports: SmallVec<[Listing; 4]>,
    outputs: usize,
    /// The elements of a tile, and the loops around it.
    len: usize,
    outer: LoopNest,
    /// Where in a thread's scratch elements wait for a cast, at its end.
    between: usize,
    picos: usize,
}

/// Where a port has the elements of a tile.
struct Listing {
    data: *mut u8,
    stage: Stage,
    /// The bytes of an element in the tensor, and of each run of adjacent ones.
    size: usize,
    run: usize,
    /// The start of each run.
    offsets: Vec<isize>,
    splat: bool,
    /// Where in the scratch the program finds them.
    slot: usize,
}

impl Lattice {
    /// `None` if planes would be quicker. The job's loops are `nest`.
    #[inline(never)]
    pub fn new(job: &Job<'_>, nest: &LoopNest) -> Option<Lattice> {
        let (extents, sides) = (nest.extents(), Plane::choose(nest, 1).sides);
        if extents[sides[0].level] * extents[0] >= SMALLEST_PLANE {
            return None;
        }
        // The loops that any port takes within a cache line go in first. Lists cost the first most.
        let mut levels: SmallVec<[usize; 16]> = (0..nest.depth()).collect();
        levels.sort_by_key(|&level| {
            let moves = nest.strides(level).iter().enumerate().filter(|&(_, &stride)| stride != 0);
            moves.map(|(port, stride)| stride.unsigned_abs() << (3 * port.min(1))).min()
        });
        let mut len = 1;
        levels.retain(|&mut level| {
            let fits = extents[level] <= MOST_ELEMENTS / len;
            len *= if fits { extents[level] } else { 1 };
            fits
        });
        if len < SMALLEST_PLANE.min(nest.len()) {
            return None;
        }
        levels.sort_unstable();
        let mut outer = LoopNest::empty(job.ports.len());
        for level in (0..nest.depth()).filter(|level| !levels.contains(level)) {
            outer.wrap(extents[level], |port| nest.strides(level)[port]);
        }

        let (mut between, mut picos) = ((len * job.scratch).next_multiple_of(LINE), job.picos);
        let listing = |index: usize| {
            let (port, is_input) = (&job.ports[index], index >= job.outputs);
            let loops = levels.iter().map(|&level| (extents[level], nest.strides(level)[index]));
            let splat = is_input && loops.clone().all(|(_, stride)| stride == 0);
            let size = port.tensor.dtype.size();
            let (run, offsets) = if splat { (size, vec![0]) } else { list(loops, size) };
            picos += element_picos(size, LISTED_PICOS * offsets.len() / len);
            let (data, slot) = (port.tensor.data.wrapping_offset(nest.origin()[index]), between);
            between += (len * port.dtype.size()).next_multiple_of(LINE);
            Listing { data, stage: port.stage(is_input), size, run, offsets, splat, slot }
        };
        let ports = (0..job.ports.len()).map(listing).collect();
        let picos = picos.saturating_mul(nest.len());
        Some(Lattice { ports, outputs: job.outputs, len, outer, between, picos })
    }

    /// # Safety
    /// As for [`Context::run_tiles`], with the job that this was made for.
    pub unsafe fn run(self, context: &Context, program: &Program<'_>) -> Result<()> {
        let (tiles, isa, nanos) = (self.outer.len(), context.isa(), self.picos / 1000);
        let per_task = tiles.div_ceil(task_count(self.picos));
        // SAFETY: tiles are disjoint, and each belongs to one task.
        let whole = unsafe { Shared::new(self) };
        context.run_tasks(tiles.div_ceil(per_task), nanos, |tasks| {
            let scratch = context.buffer(whole.between + whole.len * size_of::<u128>())?;
            for tile in tasks.flat_map(|task| task * per_task..tiles.min((task + 1) * per_task)) {
                // SAFETY: the caller's promise, and the scratch is as the listings lay it out.
                unsafe { whole.run_tile(isa, tile, scratch.as_ptr(), program) }
            }
            Ok(())
        })
    }

    unsafe fn run_tile(&self, isa: Isa, tile: usize, scratch: *mut u8, program: &Program<'_>) {
        let (offsets, mut ports) = (self.outer.offsets(tile), SmallVec::<[Input; 4]>::new());
        let starts = self
            .ports
            .iter()
            .zip(&offsets)
            .map(|(port, &at)| (port, port.data.wrapping_offset(at)));
        // SAFETY: the lists stay within each tensor, and each slot holds a tile.
        unsafe {
            let between = scratch.add(self.between);
            for (index, (port, start)) in starts.clone().enumerate() {
                let (slot, step) = (scratch.add(port.slot), port.size as isize);
                let mut data = slot;
                if port.is_direct() {
                    data = start;
                } else if index >= self.outputs && port.stage.is_direct(step) {
                    port.copy(isa, start, slot, true);
                } else if index >= self.outputs {
                    port.copy(isa, start, between, true);
                    let len = if port.splat { 1 } else { self.len };
                    port.stage.gather(isa, between, [0, step], 1, len, slot, 0);
                }
                ports.push(Input { data, row_stride: 0, splat: port.splat });
            }
            program(&Tile { rows: 1, columns: self.len, ports: &ports, stream: false, scratch });
            for (port, start) in starts.take(self.outputs).filter(|(port, _)| !port.is_direct()) {
                let step = port.size as isize;
                port.stage.scatter(isa, scratch.add(port.slot), 0, 1, self.len, between, [0, step]);
                port.copy(isa, start, between, false);
            }
        }
    }
}

impl Listing {
    fn is_direct(&self) -> bool {
        self.offsets.len() == 1 && self.stage.is_direct(self.size as isize)
    }

    /// Copies the tile at `start` to `dense` if it `gathers`, and otherwise from it.
    unsafe fn copy(&self, isa: Isa, start: *mut u8, dense: *mut u8, gathers: bool) {
        let (run, one): (_, *const [isize]) = (self.run, const { &[0] });
        // SAFETY: the caller's promise.
        unsafe {
            if run <= size_of::<u128>() {
                let list = &raw const self.offsets[..];
                let (source, columns, target, rows) = match gathers {
                    true => (start, list, dense, one),
                    false => (dense, one, start, list),
                };
                return Listed { source, columns, target, rows, prefetch: false }.copy(isa, run);
            }
            for (number, &offset) in self.offsets.iter().enumerate() {
                let (listed, packed) = (start.offset(offset), dense.add(number * run));
                if gathers { packed.copy_from(listed, run) } else { listed.copy_from(packed, run) }
            }
        }
    }
}

/// The bytes of the runs that some loops make of elements of `size` bytes, and the start of each.
/// A short run is a word that one move takes.
fn list(loops: impl Iterator<Item = (usize, isize)> + Clone, size: usize) -> (usize, Vec<isize>) {
    let (mut run, mut adjacent, mut bytes) = (size, 0, size);
    for (number, (extent, stride)) in loops.clone().enumerate() {
        if stride != bytes as isize {
            break;
        }
        bytes *= extent;
        if bytes >= LINE || (bytes.is_power_of_two() && bytes <= size_of::<u128>()) {
            (run, adjacent) = (bytes, number + 1);
        }
    }
    let around = loops.skip(adjacent);
    let mut offsets = vec![0; around.clone().map(|(extent, _)| extent).product()];
    // SAFETY: there is an offset for each visit, and no extent is zero.
    unsafe { list_offsets(around, offsets.as_mut_ptr()) };
    (run, offsets)
}
