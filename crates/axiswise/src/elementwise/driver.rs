//! Feeds a program tiles of any number of inputs and outputs, on as many threads as pay.
//!
//! Whatever a tensor's strides, byte order and dtype, the program sees rows of adjacent elements
//! in the dtype that it asked for.
#![allow(unsafe_code)]

use super::tiling::{Route, Tiling};
use crate::runtime::Shared;
use crate::{Context, DType, Isa, Result, TensorRef};
use axiswise_span::{Input, Span};
use smallvec::SmallVec;
use std::ops::Range;

/// What a core moves to and from its own caches.
const PICOS_PER_BYTE: usize = 12;
/// Work that is too short for a second thread.
const SHORT_PICOS: usize = 2_000_000;

/// A tensor, and the dtype in which a program reads or writes it.
#[derive(Clone, Copy)]
pub(crate) struct Port<'a> {
    pub tensor: &'a TensorRef,
    pub dtype: DType,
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
    /// Whether the program only copies its one input to an output apart from it, so that staging
    /// can do all of the work.
    pub copies: bool,
}

impl<'a> Job<'a> {
    #[inline]
    pub fn new(shape: &'a [usize], ports: &'a [Port<'a>], outputs: usize) -> Self {
        Job { shape, ports, outputs, picos: 0, scratch: 0, copies: false }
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
        Span { rows, columns, target, target_stride, inputs: [input; 3], stream }
    }
}

pub(crate) type Program<'a> = dyn Fn(&Tile<'_>) + Sync + 'a;

/// The time of one element that moves `bytes` and computes for `picos`.
#[inline(always)]
pub(super) fn element_picos(bytes: usize, picos: usize) -> usize {
    bytes * PICOS_PER_BYTE + picos
}

/// Whether `len` such elements are best left to the calling thread.
#[inline(always)]
pub(super) fn is_short(len: usize, bytes: usize, picos: usize) -> bool {
    len.saturating_mul(element_picos(bytes, picos)) < SHORT_PICOS
}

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
        // SAFETY: tiles are disjoint, and each belongs to one task.
        let tiling = unsafe { Shared::new(Tiling::new(job)) };
        let (tiles, per_task, isa) = (tiling.count(), tiling.per_task, self.isa());
        self.run_tasks(tiles.div_ceil(per_task), tiling.nanos, |tasks| {
            let buffer = (tiling.scratch > 0).then(|| self.buffer(tiling.scratch)).transpose()?;
            let scratch = buffer.as_ref().map_or(std::ptr::null_mut(), |buffer| buffer.as_ptr());
            let mut worker = Worker::new(&tiling, isa, scratch);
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
    isa: Isa,
    scratch: *mut u8,
    ports: SmallVec<[Input; 4]>,
    /// What each port's scratch was last filled from, so that a broadcast is staged once.
    staged: SmallVec<[(*const u8, [usize; 2]); 4]>,
}

impl<'a> Worker<'a> {
    #[inline]
    fn new(tiling: &'a Tiling, isa: Isa, scratch: *mut u8) -> Self {
        let ports = SmallVec::from_elem(Input::UNUSED, tiling.routes.len());
        let staged = SmallVec::from_elem((std::ptr::null(), [0; 2]), tiling.routes.len());
        Worker { tiling, isa, scratch, ports, staged }
    }

    /// # Safety
    /// As for [`Context::run_tiles`].
    #[inline]
    unsafe fn run(&mut self, tiles: Range<usize>, program: &Program<'_>) {
        let Worker { tiling, isa, scratch, .. } = *self;
        let (routes, ports, staged) = (&*tiling.routes, &mut *self.ports, &mut *self.staged);
        for index in tiles {
            let (offsets, [rows, columns]) = tiling.locate(index);
            let start = |port: usize| routes[port].data.wrapping_offset(offsets[port]);
            // SAFETY: the tile lies within each tensor, and fits each port's part of the scratch.
            unsafe {
                if tiling.gathers_to_output {
                    let (Route { stage, strides, .. }, pitch) = (&routes[1], routes[0].strides[0]);
                    stage.gather(isa, start(1), *strides, rows, columns, start(0), pitch);
                    continue;
                }
                for (port, route) in routes.iter().enumerate() {
                    let data = route.slot.map_or(start(port), |slot| scratch.add(slot));
                    ports[port] = Input { data, row_stride: route.pitch, splat: route.splat };
                    let [height, width] = route.distinct([rows, columns]);
                    let (source, [held_height, held_width]) = staged[port];
                    if route.slot.is_some()
                        && port >= tiling.outputs
                        && (source != start(port) || held_height < height || held_width < width)
                    {
                        staged[port] = (start(port), [height, width]);
                        let Route { stage, strides, pitch, .. } = route;
                        stage.gather(isa, start(port), *strides, height, width, data, *pitch);
                    }
                }
                let extents = if tiling.flat { [1, rows * columns] } else { [rows, columns] };
                let stream = tiling.stream && routes[..tiling.outputs].iter().all(Route::is_direct);
                program(&Tile { rows: extents[0], columns: extents[1], ports, stream, scratch });
                for (port, route) in routes[..tiling.outputs].iter().enumerate() {
                    let Route { stage, strides, pitch, slot: Some(slot), .. } = route else {
                        continue;
                    };
                    stage.scatter(
                        isa,
                        scratch.add(*slot),
                        *pitch,
                        rows,
                        columns,
                        start(port),
                        *strides,
                    );
                }
            }
        }
    }
}
