//! Runs a pass as sweeps, where its lanes are too long or too irregular for a tile.
#![allow(unsafe_code)]

use super::bound::Bound;
use super::code::Code;
use super::expand::Reducing;
use super::lower::lower;
use super::pass::{Call, lane_shape, planned};
use super::{tiling::Tiling, way::run_code};
use crate::fuse::planner::{Graph, Id, Pass};
use crate::{DType, Result, Tensor, TensorRef};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

pub(super) struct Sweeps(Vec<Sweep>);

struct Sweep {
    code: Code,
    /// If it reduces: its code for the reduction driver.
    for_sinks: Option<Code>,
    is_lane: bool,
    /// Its writes and reads, by their places among the pass's tensors and then the temporaries.
    tensors: Vec<usize>,
    /// The temporaries that it makes.
    makes: Vec<DType>,
}

/// How a sweep runs on tensors that lie in one way.
pub(super) struct Leg {
    /// The temporaries, without their data.
    makes: Vec<TensorRef>,
    /// Without one, it runs on the driver of the eager operations.
    tiling: Option<Tiling>,
}

impl Sweep {
    fn tensors<'a>(
        &self,
        own: &[&'a TensorRef],
        temporary: impl Fn(usize) -> &'a TensorRef,
    ) -> SmallVec<[&'a TensorRef; 8]> {
        let tensor = |&place: &usize| {
            own.get(place).copied().unwrap_or_else(|| temporary(place - own.len()))
        };
        self.tensors.iter().map(tensor).collect()
    }
}

impl Sweeps {
    pub fn new(graph: &Graph, pass: &Pass, reducing: Reducing) -> Sweeps {
        let mut places: FxHashMap<Id, usize> =
            pass.writes.iter().chain(&pass.reads).copied().zip(0..).collect();
        let sweep = |sweep: Pass| {
            let mut makes = Vec::new();
            let place = |&id: &Id| {
                let next = places.len();
                *places.entry(id).or_insert_with(|| {
                    makes.push(graph[id].dtype);
                    next
                })
            };
            let tensors = sweep.writes.iter().chain(&sweep.reads).map(place).collect();
            let (code, is_lane) = (lower(graph, &sweep, reducing), sweep.shape != pass.shape);
            let for_sinks = sweep.axes.map(|_| lower(graph, &sweep, Reducing::InSinks));
            Sweep { code, for_sinks, is_lane, tensors, makes }
        };
        Sweeps(pass.sweeps(graph).into_iter().map(sweep).collect())
    }

    /// `tensors` lie as the pass's writes and then its reads do.
    pub fn plan(&self, (shape, axes): (&[usize], u64), tensors: &[&TensorRef]) -> Result<Vec<Leg>> {
        let (lanes, mut legs) = (lane_shape(shape, axes), Vec::<Leg>::new());
        for sweep in &self.0 {
            let makes = sweep.makes.iter().map(|&dtype| planned(&lanes, dtype, tensors));
            let makes = makes.collect::<Result<Vec<_>>>()?;
            let made: Vec<_> = legs.iter().flat_map(|leg| &leg.makes).chain(&makes).collect();
            let (shape, axes) = (
                if sweep.is_lane { &lanes } else { shape },
                sweep.for_sinks.as_ref().map(|_| axes),
            );
            let tiling = Tiling::plan(
                &sweep.code,
                shape,
                axes,
                &sweep.tensors(tensors, |place| made[place]),
            );
            legs.push(Leg { makes, tiling });
        }
        Ok(legs)
    }

    /// Tells whether it has filled the writes. It has not if it left a doubt.
    ///
    /// # Safety
    /// The legs were planned for these arguments, and the writes among the `tensors` are new.
    pub unsafe fn run(
        &self,
        call: Call<'_>,
        legs: &[Leg],
        (shape, axes): (&[usize], u64),
        tensors: &[&TensorRef],
    ) -> Result<bool> {
        let (lanes, mut temporaries) = (lane_shape(shape, axes), SmallVec::<[Tensor; 4]>::new());
        // SAFETY: the caller's promise, and a sweep fills a temporary before a later one reads it.
        unsafe {
            for (sweep, Leg { makes, tiling }) in self.0.iter().zip(legs) {
                for made in makes {
                    temporaries.push(call.context.uninit(made.dtype, made.layout.clone())?);
                }
                let tensors = sweep.tensors(tensors, |place| &temporaries[place]);
                let is_done = if let (Some(code), None) = (&sweep.for_sinks, tiling) {
                    let bound = Bound::new(call.context, code, call.binding)?;
                    bound.run_reductions(shape, axes, &tensors)?;
                    bound.outcome()?
                } else {
                    let shape = if sweep.is_lane { &lanes } else { shape };
                    run_code(call, &sweep.code, tiling.as_ref(), shape, &tensors)?
                };
                if !is_done {
                    return Ok(false);
                }
            }
        }
        Ok(true)
    }
}
