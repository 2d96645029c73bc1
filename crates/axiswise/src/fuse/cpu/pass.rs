//! Allocates a pass's results, and fills them on the course that suits the call.
#![allow(unsafe_code)]

use super::bound::Bound;
use super::course::{Course, Key};
use super::expand::Reducing;
use super::tiling::{Resident, Tiling};
use super::way::{Version, Way};
use crate::elementwise::result_layout;
use crate::fuse::planner::{Binding, Graph, Pass};
use crate::tensor::{Dims, Layout};
use crate::{Context, DType, Result, Tensor, TensorRef};
use smallvec::SmallVec;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

/// Beside a call that takes longer than this, the checks and lists of the usual path cost nothing.
const SHORT_NANOS: usize = 50_000;

pub(super) type Results = SmallVec<[Tensor; 2]>;

#[derive(Clone, Copy)]
pub(in crate::fuse) struct Call<'a> {
    pub context: &'a Context,
    pub binding: &'a Binding<'a>,
}

pub(super) struct Lowered {
    number: u64,
    quick: Version,
    /// Lowered when a call first leaves a doubt.
    careful: OnceLock<Version>,
    /// If its one write is the program's only output: how the axes of the two differ.
    only: Option<Option<Arc<[Option<u8>]>>>,
    /// Whether its reads tell all that it needs of a call.
    is_closed: bool,
}

impl Lowered {
    pub fn new(graph: &Graph, pass: &Pass) -> Lowered {
        static COUNT: AtomicU64 = AtomicU64::new(0);
        let (number, quick) =
            (COUNT.fetch_add(1, Relaxed), Version::new(graph, pass, Reducing::Quickly));
        Lowered { number, quick, careful: OnceLock::new(), only: None, is_closed: false }
    }

    /// Notes that its write, with these `axes`, is the only output. Tells whether it is closed.
    pub fn make_only(&mut self, axes: Option<Arc<[Option<u8>]>>, reads_all: bool) -> bool {
        (self.only, self.is_closed) =
            (Some(axes), reads_all && self.quick.code.variables.is_empty());
        self.is_closed
    }

    /// Puts the program's only output in `result`, if this thread knows a short course for the call
    /// and that leaves no doubt. It is to be dropped if this fails.
    #[inline(always)]
    pub fn repeat(
        &self,
        Call { context, binding }: Call<'_>,
        pass: &Pass,
        reads: &[&TensorRef],
        result: &mut Option<Tensor>,
    ) -> Result<()> {
        let shape = if self.is_closed { Dims::new() } else { binding.shape(&pass.shape) };
        Key { pass: self.number, reads, shape: &shape }.with(|course, _| {
            let Some(Course { only: Some((only, len)), way: Way::Tiles(tiling), resident, .. }) =
                course
            else {
                return Ok(());
            };
            if tiling.nanos > SHORT_NANOS {
                return Ok(());
            }
            let mut bound = Bound::unbound(context, &self.quick.code);
            bound.bind(binding)?;
            let storage = context.buffer_of(only.dtype, *len)?;
            let data = storage.as_ptr();
            // SAFETY: its layout owns no memory, so a copy is a clone.
            let raw = TensorRef { data, ..unsafe { std::ptr::read(only) } };
            // Placed before the work: moving a tensor that was just written would stall.
            *result = Some(Tensor { raw, storage });
            let data = |place: usize| if place == 0 { data } else { reads[place - 1].data };
            // SAFETY: the tensors lie as the tiling's did, and the result is filled or dropped.
            unsafe {
                match resident {
                    Some(resident) => tiling.rerun(&bound, resident, data),
                    None => run_and_settle(tiling, &bound, resident, &data)?,
                }
            }
            if !bound.outcome()? {
                *result = None;
            }
            Ok(())
        })
    }

    /// Puts the pass's writes in `results`, which is empty, and is to be dropped if it fails.
    pub fn run(
        &self,
        call: Call<'_>,
        pass: &Pass,
        reads: &[&TensorRef],
        results: &mut Results,
    ) -> Result<()> {
        let (graph, shape) = (call.binding.graph, &call.binding.shape(&pass.shape)[..]);
        let key = Key { pass: self.number, reads, shape: if self.is_closed { &[] } else { shape } };
        key.with(|known, new| {
            let course = match known {
                Some(course) => course,
                None => &mut **new.insert(self.plan(graph, pass, shape, key)?),
            };
            // SAFETY: the results are new, lie as planned, and are filled or dropped.
            unsafe {
                for write in &course.writes {
                    results.push(call.context.uninit(write.dtype, write.layout.clone())?);
                }
                let tensors = joined(results.iter().map(|result| &**result), reads);
                if !self.quick.run(call, pass, &course.way, shape, &tensors)? {
                    let careful =
                        self.careful.get_or_init(|| Version::new(graph, pass, Reducing::Carefully));
                    let way = match &mut course.careful {
                        Some(way) => way,
                        none => none.insert(careful.plan(graph, pass, shape, &tensors)?),
                    };
                    careful.run(call, pass, way, shape, &tensors)?;
                }
            }
            Ok(())
        })
    }

    #[inline(never)]
    fn plan(
        &self,
        graph: &Graph,
        pass: &Pass,
        shape: &[usize],
        key: Key<'_>,
    ) -> Result<Box<Course>> {
        Layout::check_shape(shape, 1)?;
        let inputs = self.quick.code.ports.iter().filter(|port| !port.is_output);
        let like = joined(inputs.map(|port| key.reads[port.tensor - pass.writes.len()]), &[]);
        let mut writes = Vec::with_capacity(pass.writes.len());
        for &id in &pass.writes {
            let axes = pass.axes.filter(|_| pass.is_lane(graph, id)).unwrap_or(0);
            writes.push(planned(&lane_shape(shape, axes), graph[id].dtype, &like)?);
        }
        let way = self.quick.plan(graph, pass, shape, &joined(writes.iter(), key.reads))?;
        let only = self.only.as_ref().map(|axes| {
            let write = &writes[0];
            let layout =
                axes.as_ref().map_or_else(|| write.layout.clone(), |axes| with_axes(write, axes));
            (TensorRef { layout, ..*write }, write.len())
        });
        let only = only.filter(|(x, _)| !x.layout.shape.spilled() && !x.layout.strides.spilled());
        Ok(key.course(writes, only, way))
    }
}

/// # Safety
/// As for [`Tiling::run`].
#[inline(never)]
unsafe fn run_and_settle(
    tiling: &Tiling,
    bound: &Bound<'_>,
    resident: &mut Option<Box<Resident>>,
    data: &dyn Fn(usize) -> *mut u8,
) -> Result<()> {
    *resident = tiling.resident(bound);
    // SAFETY: the caller's promise.
    unsafe { tiling.run(bound, data) }
}

#[inline]
pub(super) fn joined<'a>(
    first: impl Iterator<Item = &'a TensorRef>,
    rest: &[&'a TensorRef],
) -> SmallVec<[&'a TensorRef; 8]> {
    first.chain(rest.iter().copied()).collect()
}

/// `shape` with extent 1 along `axes`.
#[inline]
pub(super) fn lane_shape(shape: &[usize], axes: u64) -> Dims<usize> {
    let mut lanes = Dims::from_slice(shape);
    (0..shape.len()).filter(|axis| axes >> axis & 1 == 1).for_each(|axis| lanes[axis] = 1);
    lanes
}

/// How a new tensor will lie, in the memory order of `like`. It has no data, and is never read.
pub(super) fn planned(shape: &[usize], dtype: DType, like: &[&TensorRef]) -> Result<TensorRef> {
    let layout = result_layout(shape, dtype, like, None)?;
    Ok(TensorRef { data: std::ptr::null_mut(), layout, dtype, swapped: false })
}

/// The layout that has these axes of `x`, and a new one for each that is none.
pub(super) fn with_axes(x: &TensorRef, axes: &[Option<u8>]) -> Layout {
    let (mut layout, size) = (Layout::default(), x.dtype.size() as isize);
    for axis in axes.iter().map(|axis| axis.map(usize::from)) {
        layout.shape.push(axis.map_or(1, |axis| x.shape()[axis]));
        layout.strides.push(axis.map_or(size, |axis| x.byte_strides()[axis]));
    }
    layout
}
