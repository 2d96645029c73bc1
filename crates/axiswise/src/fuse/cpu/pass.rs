//! Allocates a pass's results, and chooses its driver from the layout of the call.
#![allow(unsafe_code)]

use super::code::Code;
use super::lanes::Lanes;
use super::lower::lower;
use super::machine::Bound;
use super::sweeps::{self, Sweep};
use crate::elementwise::result_layout;
use crate::fuse::planner::{Binding, Graph, Id, Pass};
use crate::tensor::{Dims, Layout};
use crate::{Context, DType, Result, Tensor, TensorRef, View};
use smallvec::SmallVec;
use std::sync::OnceLock;

/// From this many elements on, it pays to look for an axis along which nothing changes.
const REPEATS_FROM: usize = 2048;

/// No call of a higher rank is short.
const SHORT_RANK: usize = 4;

pub(super) type Results = SmallVec<[Tensor; 2]>;

#[derive(Clone, Copy)]
pub(in crate::fuse) struct Call<'a> {
    pub context: &'a Context,
    pub binding: &'a Binding<'a>,
}

pub(super) struct Lowered {
    code: Code,
    /// Lowered when a call first needs them.
    sweeps: OnceLock<Vec<Sweep>>,
}

impl Lowered {
    pub fn new(graph: &Graph, pass: &Pass) -> Lowered {
        Lowered { code: lower(graph, pass, false), sweeps: OnceLock::new() }
    }

    /// Puts the pass's only write, with these `sizes`, in `result` if the call is short. It is to
    /// be dropped if this fails.
    #[inline(never)]
    pub fn run_short(
        &self,
        Call { context, binding }: Call<'_>,
        pass: &Pass,
        reads: &[&TensorRef],
        sizes: &[Id],
        result: &mut Option<Tensor>,
    ) -> Result<()> {
        let (mut shape, mut result_shape) = ([0; SHORT_RANK], [0; SHORT_RANK]);
        let (Some(shape), Some(result_shape)) =
            (shape.get_mut(..pass.shape.len()), result_shape.get_mut(..sizes.len()))
        else {
            return Ok(());
        };
        shape.iter_mut().zip(&pass.shape).for_each(|(extent, &size)| *extent = binding.size(size));
        result_shape.iter_mut().zip(sizes).for_each(|(extent, &size)| *extent = binding.size(size));
        let mut bound = Bound::unbound(context, &self.code);
        bound.bind(binding)?;
        bound.run_short((shape, pass.axes), reads, result_shape, result)
    }

    /// Puts the pass's writes in `results`, which is empty, and is to be dropped if it fails.
    pub fn run(
        &self,
        call: Call<'_>,
        pass: &Pass,
        reads: &[&TensorRef],
        results: &mut Results,
    ) -> Result<()> {
        let (Call { context, binding }, graph) = (call, call.binding.graph);
        let (shape, bound) =
            (binding.shape(&pass.shape), Bound::new(context, &self.code, binding)?);
        Layout::check_shape(&shape, 1)?;
        let mut tensors = SmallVec::<[&TensorRef; 8]>::new();
        let inputs = self.code.ports.iter().filter(|port| !port.is_output);
        inputs.for_each(|port| tensors.push(reads[port.tensor - pass.writes.len()]));
        // SAFETY: the results are new, and are filled or dropped.
        unsafe {
            for &id in &pass.writes {
                let axes = pass.axes.filter(|_| pass.is_lane(graph, id)).unwrap_or(0);
                results.push(allocate(
                    context,
                    &lane_shape(&shape, axes),
                    graph[id].dtype,
                    &tensors,
                )?);
            }
            tensors.clear();
            results.iter().for_each(|result| tensors.push(result));
            tensors.extend_from_slice(reads);
            self.fill(call, pass, &bound, &shape, &tensors)?;
        }
        bound.outcome()
    }

    /// # Safety
    /// `tensors` are the pass's writes for `shape`, which are new, then its reads.
    unsafe fn fill(
        &self,
        call: Call<'_>,
        pass: &Pass,
        bound: &Bound<'_>,
        shape: &[usize],
        tensors: &[&TensorRef],
    ) -> Result<()> {
        let (writes, reads) = tensors.split_at(pass.writes.len());
        let repeats = |&axis: &usize| {
            let still = |x: &&TensorRef| x.layout.broadcast_stride(axis, shape.len()) == 0;
            pass.axes.unwrap_or(0) >> axis & 1 == 0 && shape[axis] > 1 && reads.iter().all(still)
        };
        // SAFETY: the caller's promise, and the two parts of each result are apart.
        unsafe {
            // Along an axis where nothing changes, the results are computed once and copied.
            if shape.iter().product::<usize>() >= REPEATS_FROM
                && let Some(axis) = (0..shape.len()).find(repeats)
            {
                let firsts = writes.iter().map(|x| x.view().slice(axis as isize, ..1, 1));
                let firsts = firsts.collect::<Result<SmallVec<[View<'_>; 1]>>>()?;
                let parts: SmallVec<[_; 8]> =
                    firsts.iter().map(|x| &**x).chain(reads.iter().copied()).collect();
                self.fill(call, pass, bound, &lane_shape(shape, 1 << axis), &parts)?;
                for (first, whole) in firsts.iter().zip(writes) {
                    call.context.duplicate(first, &*whole.view().slice(axis as isize, 1.., 1)?)?;
                }
                return Ok(());
            }
            let Some(axes) = pass.axes else { return bound.run_tiles(shape, tensors) };
            if let Some(lanes) = &Lanes::plan(bound, shape, axes, tensors) {
                return lanes.run(bound);
            }
            let sweeps = self.sweeps.get_or_init(|| sweeps::split(call.binding.graph, pass));
            sweeps::run(call, sweeps, (shape, axes), tensors)
        }
    }
}

/// `shape` with extent 1 along `axes`.
#[inline]
pub(super) fn lane_shape(shape: &[usize], axes: u64) -> Dims<usize> {
    let mut lanes = Dims::from_slice(shape);
    (0..shape.len()).filter(|axis| axes >> axis & 1 == 1).for_each(|axis| lanes[axis] = 1);
    lanes
}

/// A tensor in the memory order of `like`.
///
/// # Safety
/// The caller fills it or drops it.
#[inline]
pub(super) unsafe fn allocate(
    context: &Context,
    shape: &[usize],
    dtype: DType,
    like: &[&TensorRef],
) -> Result<Tensor> {
    // SAFETY: the layout is dense.
    unsafe { context.uninit(dtype, result_layout(shape, dtype, like, None)?) }
}
