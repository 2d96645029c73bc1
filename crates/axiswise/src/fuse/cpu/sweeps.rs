//! Runs a pass as sweeps, where its lanes are too long or too irregular for a tile.
#![allow(unsafe_code)]

use super::code::Code;
use super::lower::lower;
use super::machine::Bound;
use super::pass::{Call, allocate, lane_shape};
use crate::fuse::planner::{Graph, Id, Pass};
use crate::{DType, Result, Tensor, TensorRef};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

pub(super) struct Sweep {
    code: Code,
    reduces: bool,
    is_lane: bool,
    /// Its writes and reads, by their places among the pass's tensors and then the temporaries.
    tensors: Vec<usize>,
    /// The temporaries that it makes.
    makes: Vec<DType>,
}

pub(super) fn split(graph: &Graph, pass: &Pass) -> Vec<Sweep> {
    let mut places: FxHashMap<Id, usize> =
        pass.writes.iter().chain(&pass.reads).copied().zip(0..).collect();
    let sweep = |sweep: Pass| {
        let (mut makes, reduces) = (Vec::new(), sweep.axes.is_some());
        let place = |&id: &Id| {
            let next = places.len();
            *places.entry(id).or_insert_with(|| {
                makes.push(graph[id].dtype);
                next
            })
        };
        let tensors = sweep.writes.iter().chain(&sweep.reads).map(place).collect();
        let is_lane = sweep.shape != pass.shape;
        Sweep { code: lower(graph, &sweep, reduces), reduces, is_lane, tensors, makes }
    };
    pass.sweeps(graph).into_iter().map(sweep).collect()
}

/// # Safety
/// `tensors` are the pass's writes, which are new, then its reads.
pub(super) unsafe fn run(
    Call { context, binding }: Call<'_>,
    sweeps: &[Sweep],
    (shape, axes): (&[usize], u64),
    tensors: &[&TensorRef],
) -> Result<()> {
    let (lanes, mut temporaries) = (lane_shape(shape, axes), SmallVec::<[Tensor; 4]>::new());
    // SAFETY: the caller's promise, and a sweep fills a temporary before a later one reads it.
    unsafe {
        for sweep in sweeps {
            for &dtype in &sweep.makes {
                temporaries.push(allocate(context, &lanes, dtype, tensors)?);
            }
            let tensor = |&place: &usize| match place.checked_sub(tensors.len()) {
                Some(temporary) => &*temporaries[temporary],
                None => tensors[place],
            };
            let tensors: SmallVec<[_; 8]> = sweep.tensors.iter().map(tensor).collect();
            let bound = Bound::new(context, &sweep.code, binding)?;
            match sweep.reduces {
                true => bound.run_reductions(shape, axes, &tensors)?,
                false => bound.run_tiles(if sweep.is_lane { &lanes } else { shape }, &tensors)?,
            }
            bound.outcome()?;
        }
    }
    Ok(())
}
