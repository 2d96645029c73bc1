//! Feeds a program tiles of any number of inputs and outputs, on as many threads as pay.
//!
//! Whatever a tensor's strides, byte order and dtype, the program sees rows of adjacent elements
//! in the dtype that it asked for.
#![allow(unsafe_code)]

use super::lattice::{Lattice, TILED_LOOPS};
use super::route::Route;
use super::tiling::{Routes, Tiling};
use crate::plan::{LoopNest, Stage};
use crate::runtime::Shared;
use crate::{Context, DType, Isa, Result, TensorRef};
use axiswise_span::{Input, Span};
use smallvec::SmallVec;
use std::{ops::Range, ptr::null, ptr::null_mut};

/// A tensor, and the dtype in which a program reads or writes it.
#[derive(Clone, Copy)]
pub(crate) struct Port<'a> {
    pub tensor: &'a TensorRef,
    pub dtype: DType,
}

impl Port<'_> {
    /// What takes an input's elements to the program, or the program's to an output.
    #[inline(always)]
    pub(super) fn stage(&self, is_input: bool) -> Stage {
        let TensorRef { dtype, swapped, .. } = *self.tensor;
        let (from, to) = if is_input { (dtype, self.dtype) } else { (self.dtype, dtype) };
        Stage::new(from, swapped, to)
    }
}

/// What a program runs over.
pub(crate) struct Job<'a> {
    /// The outputs' shape, which the inputs broadcast to.
    pub shape: &'a [usize],
    /// The outputs, then the inputs. The loops follow the memory order of the first.
    pub ports: &'a [Port<'a>],
    pub outputs: usize,
    /// The program's arithmetic for each element, in picoseconds.
    pub picos: usize,
    /// The program's own scratch for each element, in bytes.
    pub scratch: usize,
    /// Whether an input may be staged in the first output, which leaves more of the cache free.
    pub works_in_place: bool,
    /// Whether the program only copies its one input to an output apart from it, so that staging
    /// can do all of the work.
    pub copies: bool,
}

impl<'a> Job<'a> {
    #[inline]
    pub fn new(shape: &'a [usize], ports: &'a [Port<'a>], outputs: usize) -> Self {
        Job { shape, ports, outputs, picos: 0, scratch: 0, works_in_place: false, copies: false }
    }

    /// The loops over a shape that has no zero extent.
    #[inline(always)]
    fn nest(&self) -> LoopNest {
        let (ports, rank) = (self.ports, self.shape.len());
        let strides = |port: usize, axis| ports[port].tensor.layout.broadcast_stride(axis, rank);
        LoopNest::plan(self.shape, ports.len(), strides)
    }
}

/// One call of a program.
pub(crate) struct Tile<'a> {
    pub rows: usize,
    pub columns: usize,
    /// Where each port's elements are. An output's are writable, and never a splat. An input may
    /// have exactly an output's elements.
    pub ports: &'a [Input],
    /// Whether stores to the outputs should bypass the caches. The driver fences them.
    pub stream: bool,
    /// The job's scratch for each of `rows × columns` elements, aligned to a cache line.
    pub scratch: *mut u8,
}

impl Tile<'_> {
    /// A span from the last port to the first.
    #[inline]
    pub fn span(&self) -> Span {
        let (out, input) = (self.ports[0], self.ports[self.ports.len() - 1]);
        let Tile { rows, columns, stream, .. } = *self;
        let (target, target_stride) = (out.data.cast_mut(), out.row_stride);
        Span { rows, target_stride, stream, ..Span::row(columns, target, [input; 3]) }
    }
}

pub(crate) type Program<'a> = dyn Fn(&Tile<'_>) + Sync + 'a;

impl Context {
    /// Calls `program` on tiles that cover each element once. If it fails, it has run none.
    ///
    /// # Safety
    /// The outputs are writable, have the job's shape and overlap neither themselves nor each
    /// other. Each input broadcasts to the shape, and is apart from each output or exactly in
    /// place. The cast that each port needs exists.
    pub(crate) unsafe fn run_tiles(&self, job: &Job<'_>, program: &Program<'_>) -> Result<()> {
        if job.shape.contains(&0) {
            return Ok(());
        }
        let nest = job.nest();
        if nest.depth() > TILED_LOOPS
            && let Some(lattice) = Lattice::new(job, &nest)
        {
            // SAFETY: the caller's promise.
            return unsafe { lattice.run(self, program) };
        }
        let mut routes = Routes::new();
        let tiling = Tiling::new(job, &nest, &mut routes);
        // SAFETY: tiles are disjoint, and each belongs to one task.
        let routes = unsafe { Shared::new(routes) };
        let (tiles, per_task, isa) = (tiling.count(), tiling.per_task, self.isa());
        // What the work holds by value reaches another thread soonest.
        self.run_tasks(tiles.div_ceil(per_task), tiling.nanos, move |tasks| {
            let buffer = (tiling.scratch > 0).then(|| self.buffer(tiling.scratch)).transpose()?;
            let scratch = buffer.as_ref().map_or(null_mut(), |buffer| buffer.as_ptr());
            let mut worker = Worker::new(&tiling, &routes, isa, scratch);
            for task in tasks {
                let tiles = task * per_task..tiles.min((task + 1) * per_task);
                // SAFETY: the caller's promise, and the scratch is as large as the tiling asks.
                unsafe { worker.run(tiles, program) };
            }
            if tiling.stream {
                axiswise_simd::stream_fence();
            }
            Ok(())
        })
    }
}

/// One thread's state.
struct Worker<'a> {
    tiling: &'a Tiling,
    routes: &'a [Route],
    isa: Isa,
    scratch: *mut u8,
    ports: SmallVec<[Input; 4]>,
    cursors: SmallVec<[Cursor; 4]>,
}

/// Where a port stands in its tensor.
#[derive(Clone, Copy)]
struct Cursor {
    /// Row 0 and column 0 of this visit of the outer loops.
    origin: *mut u8,
    /// The tile's first element.
    start: *mut u8,
    /// The rows and columns from `start` that the scratch holds, so that a broadcast is staged once.
    held: [usize; 2],
}

impl<'a> Worker<'a> {
    #[inline(always)]
    fn new(tiling: &'a Tiling, routes: &'a [Route], isa: Isa, scratch: *mut u8) -> Self {
        let cursor = Cursor { origin: null_mut(), start: null_mut(), held: [0; 2] };
        let (ports, cursors) = (SmallVec::new(), SmallVec::new());
        let mut worker = Worker { tiling, routes, isa, scratch, ports, cursors };
        for route in routes {
            worker.ports.push(Input { data: null(), row_stride: route.pitch, splat: route.splat });
            worker.cursors.push(cursor);
        }
        worker
    }

    /// # Safety
    /// As for [`Context::run_tiles`].
    #[inline(always)]
    unsafe fn run(&mut self, tiles: Range<usize>, program: &Program<'_>) {
        let (routes, outer) = (self.routes, &self.tiling.outer);
        let (mut at, mut visit) = (self.tiling.position(tiles.start), None);
        for _ in tiles {
            if visit.replace(at.visit) != Some(at.visit) {
                let offsets = outer.offsets(at.visit);
                for ((cursor, route), &offset) in self.cursors.iter_mut().zip(routes).zip(&offsets)
                {
                    cursor.origin = route.data.wrapping_offset(offset);
                }
            }
            for (cursor, Route { steps, .. }) in self.cursors.iter_mut().zip(routes) {
                let offset = at.corner[0] as isize * steps[0] + at.corner[1] as isize * steps[1];
                let start = cursor.origin.wrapping_offset(offset);
                if start != cursor.start {
                    (cursor.start, cursor.held) = (start, [0; 2]);
                }
            }
            // SAFETY: the caller's promise, and the cursors are at this tile.
            unsafe { self.run_tile(self.tiling.extents_at(at.corner), program) };
            self.tiling.advance(&mut at);
        }
    }

    /// # Safety
    /// The tile lies within each tensor, and fits each port's part of the scratch.
    #[inline(always)]
    unsafe fn run_tile(&mut self, extents: [usize; 2], program: &Program<'_>) {
        let Worker { tiling, routes, isa, scratch, .. } = *self;
        let (ports, cursors) = (&mut *self.ports, &mut *self.cursors);
        // SAFETY: the caller's promise.
        unsafe {
            if tiling.gathers_to_output {
                let (source, target) = (cursors[1].start, cursors[0].start);
                return routes[1].gather(isa, source, extents, target, routes[0].pitch);
            }
            for (port, (route, cursor)) in routes.iter().zip(&mut *cursors).enumerate() {
                if tiling.lodger == Some(port) {
                    ports[port].data = ports[0].data;
                    route.gather(isa, cursor.start, extents, ports[0].data.cast_mut(), route.pitch);
                    continue;
                }
                let data = route.slot.map_or(cursor.start, |slot| scratch.add(slot));
                ports[port].data = data;
                let needed = route.distinct(extents);
                let is_held = cursor.held[0] >= needed[0] && cursor.held[1] >= needed[1];
                if !route.is_direct() && port >= tiling.outputs && !is_held {
                    cursor.held = needed;
                    route.gather(isa, cursor.start, needed, data, route.pitch);
                }
            }
            let outputs = &routes[..tiling.outputs];
            let stream = tiling.stream && outputs.iter().all(Route::is_direct);
            // Folded rows are evenly spaced only within a sheet.
            let height = if tiling.sheet[0] > 1 { tiling.sheet[0] } else { extents[0] };
            let [rows, columns] =
                if tiling.flat { [1, height * extents[1]] } else { [height, extents[1]] };
            let mut left = extents[0];
            loop {
                program(&Tile { rows, columns, ports, stream, scratch });
                left -= height;
                if left == 0 {
                    break;
                }
                for (port, route) in ports.iter_mut().zip(routes) {
                    let staged = route.pitch * height as isize;
                    port.data =
                        port.data.offset(if route.is_direct() { route.steps[0] } else { staged });
                }
            }
            for (route, cursor) in outputs.iter().zip(cursors) {
                if let Some(slot) = route.slot {
                    route.scatter(isa, scratch.add(slot), extents, cursor.start);
                }
            }
        }
    }
}
