//! Chooses what feeds a pass its tiles, from the layout of the call.
#![allow(unsafe_code)]

use super::bound::Bound;
use super::code::Code;
use super::expand::Reducing;
use super::lower::lower;
use super::pass::{Call, joined, lane_shape};
use super::repack::Repacking;
use super::sweeps::{Leg, Sweeps};
use super::tiling::Tiling;
use crate::fuse::planner::{Graph, Pass};
use crate::plan::FEWEST_REPEATED;
use crate::{Result, TensorRef, View};
use smallvec::SmallVec;
use std::sync::OnceLock;

#[allow(clippy::large_enum_variant, reason = "most are tilings, and a course is boxed")]
pub(super) enum Way {
    Tiles(Tiling),
    /// On the elementwise driver.
    Elementwise,
    Sweeps(Vec<Leg>),
    /// Along an axis where nothing changes, the results are computed once and copied.
    Repeated(usize, Box<Way>),
    /// On slabs, some of which are first copied to another order.
    Repacked(Repacking, Box<Way>),
}

/// A pass, lowered for one way of reducing.
pub(super) struct Version {
    pub code: Code,
    reducing: Reducing,
    /// Lowered when a call first needs them.
    sweeps: OnceLock<Sweeps>,
}

impl Version {
    pub fn new(graph: &Graph, pass: &Pass, reducing: Reducing) -> Version {
        Version { code: lower(graph, pass, reducing), reducing, sweeps: OnceLock::new() }
    }

    fn sweeps(&self, graph: &Graph, pass: &Pass) -> &Sweeps {
        self.sweeps.get_or_init(|| Sweeps::new(graph, pass, self.reducing))
    }

    /// `tensors` lie as the pass's writes and then its reads do.
    pub fn plan(
        &self,
        graph: &Graph,
        pass: &Pass,
        shape: &[usize],
        tensors: &[&TensorRef],
    ) -> Result<Way> {
        let repeats = |&axis: &usize| {
            let still = |x: &&TensorRef| x.layout.broadcast_stride(axis, shape.len()) == 0;
            let is_kept = pass.axes.unwrap_or(0) >> axis & 1 == 0;
            is_kept && shape[axis] > 1 && tensors[pass.writes.len()..].iter().all(still)
        };
        if shape.iter().product::<usize>() >= FEWEST_REPEATED
            && let Some(axis) = (0..shape.len()).find(repeats)
        {
            let once = self.plan(graph, pass, &lane_shape(shape, 1 << axis), tensors)?;
            return Ok(Way::Repeated(axis, Box::new(once)));
        }
        if let Some(slabs) =
            pass.axes.and_then(|axes| Repacking::plan(&self.code, shape, axes, tensors))
        {
            let each = self.plan_directly(graph, pass, &slabs.shape, &slabs.tensors())?;
            return Ok(Way::Repacked(slabs, Box::new(each)));
        }
        self.plan_directly(graph, pass, shape, tensors)
    }

    fn plan_directly(
        &self,
        graph: &Graph,
        pass: &Pass,
        shape: &[usize],
        tensors: &[&TensorRef],
    ) -> Result<Way> {
        Ok(match (Tiling::plan(&self.code, shape, pass.axes, tensors), pass.axes) {
            (Some(tiling), _) => Way::Tiles(tiling),
            (None, None) => Way::Elementwise,
            (None, Some(axes)) => {
                Way::Sweeps(self.sweeps(graph, pass).plan((shape, axes), tensors)?)
            }
        })
    }

    /// Tells whether it has filled the writes. It has not if it left a doubt.
    ///
    /// # Safety
    /// The way was planned for these arguments, and the writes among the `tensors` are new.
    pub unsafe fn run(
        &self,
        call: Call<'_>,
        pass: &Pass,
        way: &Way,
        shape: &[usize],
        tensors: &[&TensorRef],
    ) -> Result<bool> {
        // SAFETY: the caller's promise, and the two parts of each repeated result are apart.
        unsafe {
            match way {
                Way::Tiles(tiling) => run_code(call, &self.code, Some(tiling), shape, tensors),
                Way::Elementwise => run_code(call, &self.code, None, shape, tensors),
                Way::Sweeps(legs) => {
                    let sweeps = self.sweeps(call.binding.graph, pass);
                    sweeps.run(call, legs, (shape, pass.axes.unwrap_or(0)), tensors)
                }
                Way::Repacked(slabs, each) => slabs.run(call.context, tensors, |slab| {
                    self.run(call, pass, each, &slabs.shape, slab)
                }),
                Way::Repeated(axis, once) => {
                    let (writes, reads) = tensors.split_at(pass.writes.len());
                    let firsts = writes.iter().map(|x| x.view().slice(*axis as isize, ..1, 1));
                    let firsts = firsts.collect::<Result<SmallVec<[View<'_>; 1]>>>()?;
                    let parts = joined(firsts.iter().map(|x| &**x), reads);
                    if !self.run(call, pass, once, &lane_shape(shape, 1 << axis), &parts)? {
                        return Ok(false);
                    }
                    for (first, whole) in firsts.iter().zip(writes) {
                        call.context
                            .duplicate(first, &*whole.view().slice(*axis as isize, 1.., 1)?)?;
                    }
                    Ok(true)
                }
            }
        }
    }
}

/// Runs code on its tiling, or else on the elementwise driver, and tells whether it left no doubt.
///
/// # Safety
/// `tensors` are its writes, which are new, then its reads. A tiling was planned for them.
pub(super) unsafe fn run_code(
    call: Call<'_>,
    code: &Code,
    tiling: Option<&Tiling>,
    shape: &[usize],
    tensors: &[&TensorRef],
) -> Result<bool> {
    let bound = Bound::new(call.context, code, call.binding)?;
    // SAFETY: the caller's promise.
    unsafe {
        match tiling {
            Some(tiling) => tiling.run(&bound, |place| tensors[place].data)?,
            None => bound.run_tiles(shape, tensors)?,
        }
    }
    bound.outcome()
}
