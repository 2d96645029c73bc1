//! Copies inputs whose axes lie in another order than the first's, where they would make tiles tiny.
#![allow(unsafe_code)]

use super::code::Code;
use super::pass::planned;
use crate::plan::LoopNest;
use crate::tensor::Dims;
use crate::{Context, Result, Tensor, TensorRef};
use smallvec::SmallVec;

/// Tiles are poor if they take fewer bytes of a transposed input than the first, or if they have
/// fewer columns than the second.
const POOR_TILE: [usize; 2] = [16 << 10, 8];
/// With fewer elements, a copy takes longer to start than it saves.
const LEAST_ELEMENTS: usize = 1024;
/// The most that the copies take. A larger pass runs a slab at a time.
const MOST_BYTES: usize = 640 << 10;

pub(super) struct Repacking {
    /// The shape of a slab.
    pub shape: Dims<usize>,
    /// The pass's tensors without their data, cut to a slab, and the bytes to the next index of the
    /// axis that is cut.
    slabs: Vec<(TensorRef, isize)>,
    /// That axis's extent in a slab, and in the pass.
    extents: [usize; 2],
    /// The tensors that are copied, by their places, and how the copies lie.
    copies: Vec<(usize, TensorRef)>,
}

impl Repacking {
    /// For a pass that reduces `axes`.
    pub fn plan(code: &Code, shape: &[usize], axes: u64, tensors: &[&TensorRef]) -> Option<Self> {
        let len: usize = shape.iter().product();
        if len < LEAST_ELEMENTS || shape.len() < 3 {
            return None;
        }
        let is_whole = |x: &TensorRef| {
            x.shape() == shape
                && shape.iter().zip(x.byte_strides()).all(|(&n, &step)| n == 1 || step != 0)
        };
        let inputs = code.ports.iter().filter(|port| !port.is_output && !port.is_lane);
        let mut whole = inputs.map(|port| port.tensor).filter(|&place| is_whole(tensors[place]));
        let lead = tensors[whole.next()?];
        let strays: SmallVec<[_; 4]> =
            whole.filter(|&place| crosses(lead, tensors[place])).collect();
        let size: usize = strays.iter().map(|&place| tensors[place].dtype.size()).sum();
        if size == 0 {
            return None;
        }

        // The axis that is cut should leave long runs in both orders.
        let pitch = |axis: usize| {
            let all = strays.iter().map(|&place| tensors[place]).chain([lead]);
            all.map(|x| x.byte_strides()[axis].unsigned_abs() / x.dtype.size()).min().unwrap_or(0)
        };
        let slab_count = len.checked_mul(size)?.div_ceil(MOST_BYTES);
        let can_cut =
            |&axis: &usize| slab_count == 1 || axes >> axis & 1 == 0 && shape[axis] >= slab_count;
        let thickness = |axis: usize| shape[axis] / slab_count;
        let axis =
            (0..shape.len()).filter(can_cut).max_by_key(|&axis| pitch(axis) * thickness(axis))?;
        let (all, mut shape) = (shape[axis], Dims::from_slice(shape));
        shape[axis] = all.div_ceil(all.div_ceil(all / slab_count));

        let slab = |x: &&TensorRef| {
            let (mut layout, stride) =
                (x.layout.clone(), x.layout.broadcast_stride(axis, shape.len()));
            if let Some(own) = (axis + x.rank()).checked_sub(shape.len()) {
                layout.shape[own] = layout.shape[own].min(shape[axis]);
            }
            (TensorRef { data: std::ptr::null_mut(), layout, ..**x }, stride)
        };
        let slabs: Vec<_> = tensors.iter().map(slab).collect();
        let copy =
            |&place: &usize| Some((place, planned(&shape, tensors[place].dtype, &[lead]).ok()?));
        let copies = strays.iter().map(copy).collect::<Option<_>>()?;
        Some(Repacking { extents: [shape[axis], all], shape, slabs, copies })
    }

    /// How the pass's tensors lie for a slab, after the copies.
    pub fn tensors(&self) -> SmallVec<[&TensorRef; 8]> {
        let mut tensors: SmallVec<[_; 8]> = self.slabs.iter().map(|(slab, _)| slab).collect();
        self.copies.iter().for_each(|(place, copy)| tensors[*place] = copy);
        tensors
    }

    /// Calls `run` with the tensors of each slab, while it returns true. The last slab may overlap
    /// the one before.
    ///
    /// # Safety
    /// It was planned for tensors that lie as these do.
    pub unsafe fn run(
        &self,
        context: &Context,
        tensors: &[&TensorRef],
        run: impl Fn(&[&TensorRef]) -> Result<bool>,
    ) -> Result<bool> {
        // SAFETY: the caller's promise, so each slab lies within its tensor. A copy is filled first.
        unsafe {
            let new =
                |(_, copy): &(usize, TensorRef)| context.uninit(copy.dtype, copy.layout.clone());
            let copies = self.copies.iter().map(new).collect::<Result<SmallVec<[Tensor; 2]>>>()?;
            let [thickness, all] = self.extents;
            for first in (0..all).step_by(thickness).map(|first| first.min(all - thickness)) {
                let slab = |((slab, stride), x): (&(TensorRef, isize), &&TensorRef)| {
                    let data = x.data.wrapping_offset(first as isize * stride);
                    TensorRef { data, layout: slab.layout.clone(), ..*slab }
                };
                let slabs: SmallVec<[_; 4]> = self.slabs.iter().zip(tensors).map(slab).collect();
                let mut slabs: SmallVec<[_; 8]> = slabs.iter().collect();
                for (&(place, _), copy) in self.copies.iter().zip(&copies) {
                    context.duplicate(std::mem::replace(&mut slabs[place], copy), copy)?;
                }
                if !run(&slabs)? {
                    return Ok(false);
                }
            }
        }
        Ok(true)
    }
}

/// Whether a tile that suits both would be a poor one.
fn crosses(lead: &TensorRef, x: &TensorRef) -> bool {
    let nest = LoopNest::plan(lead.shape(), 2, |which, axis| [lead, x][which].byte_strides()[axis]);
    let step = |level: usize| nest.strides(level)[1].unsigned_abs();
    let is_poor = match (0..nest.depth()).min_by_key(|&level| step(level)) {
        _ if nest.depth() < 3 => false,
        // They share their runs, which need only fill vectors.
        None | Some(0) => nest.extents()[0] < POOR_TILE[1],
        Some(densest) => {
            nest.extents()[0] * nest.extents()[densest] < POOR_TILE[0] / x.dtype.size()
        }
    };
    is_poor && !(0..nest.depth()).is_sorted_by_key(step)
}
