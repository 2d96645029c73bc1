//! A tensor seen as lanes, and cut into groups of neighbouring ones.

mod read;

use crate::plan::{LoopNest, Stage};
use crate::tensor::Dims;
use crate::{DType, Isa, TensorRef};

/// A loop's extent and byte stride.
type Loop = (usize, isize);

/// The lanes of a tensor that has elements. A lane holds what one result is computed from.
pub(super) struct Lanes {
    pub isa: Isa,
    data: *const u8,
    dtype: DType,
    stage: Stage,
    /// The dtype that tiles hold.
    working: DType,
    /// The elements of a lane, leaving out repeats.
    pub len: usize,
    /// How often broadcasting repeats each of them.
    pub repeats: usize,
    /// The loops along a lane: the innermost, the next, and the others.
    along: (Loop, Loop, Option<LoopNest>),
    /// The innermost loop from lane to lane, which groups are cut from.
    across: Loop,
    /// The output's stride in that loop, in elements.
    pub output_step: isize,
    outer: LoopNest,
}

// SAFETY: it only reads the tensor.
unsafe impl Sync for Lanes {}

/// Neighbouring lanes.
#[derive(Clone, Copy)]
pub(super) struct Group {
    data: *const u8,
    /// The first lane's place in the output, in elements.
    pub output: isize,
    pub lanes: usize,
}

// SAFETY: as above.
unsafe impl Sync for Group {}

impl Group {
    /// The first result's address in `output`.
    #[inline]
    pub fn target(&self, output: &TensorRef) -> *mut u8 {
        output.data.wrapping_offset(self.output * output.dtype.size() as isize)
    }
}

impl Lanes {
    /// Lanes that run forwards along `axis`. The output has the same axes as `x`.
    #[inline]
    pub fn ordered(isa: Isa, x: &TensorRef, axis: usize, working: DType, out: &TensorRef) -> Lanes {
        let mut kept = Dims::from_slice(x.shape());
        let len = std::mem::replace(&mut kept[axis], 1);
        let along = ((len, x.byte_strides()[axis]), (1, 0), None);
        let size = out.dtype.size().trailing_zeros();
        Lanes::new(isa, x, working, len, along, &kept, |axis| out.byte_strides()[axis] >> size)
    }

    /// Lanes that cover the `reduced` set of axes in any order. `output` gives each other axis's
    /// stride in the output, in elements.
    #[inline]
    pub fn unordered(
        isa: Isa,
        x: &TensorRef,
        reduced: u64,
        working: DType,
        output: impl Fn(usize) -> isize,
    ) -> Lanes {
        let (mut kept, mut lane) = (Dims::from_slice(x.shape()), Dims::from_elem(1, x.rank()));
        let (strides, mut repeats) = (x.byte_strides(), 1);
        for axis in (0..x.rank()).filter(|axis| reduced >> axis & 1 == 1) {
            let extent = std::mem::replace(&mut kept[axis], 1);
            if strides[axis] == 0 { repeats *= extent } else { lane[axis] = extent }
        }
        let mut nest = LoopNest::plan(&lane, 1, |_, axis| strides[axis]);
        let (len, origin) = (nest.len(), nest.origin()[0]);
        let level =
            |level| nest.extents().get(level).map_or((1, 0), |&n| (n, nest.strides(level)[0]));
        let (first, second) = (level(0), level(1));
        // The other loops' offsets include the origin.
        let (start, others) = if nest.depth() > 2 {
            nest.remove(0);
            nest.remove(0);
            (0, Some(nest))
        } else {
            (origin, None)
        };
        let lanes = Lanes::new(isa, x, working, len, (first, second, others), &kept, output);
        Lanes { data: lanes.data.wrapping_offset(start), repeats, ..lanes }
    }

    #[inline]
    fn new(
        isa: Isa,
        x: &TensorRef,
        working: DType,
        len: usize,
        along: (Loop, Loop, Option<LoopNest>),
        kept: &[usize],
        output: impl Fn(usize) -> isize,
    ) -> Lanes {
        let stride = |operand, axis| match operand {
            _ if kept[axis] == 1 => 0,
            0 => x.byte_strides()[axis],
            _ => output(axis),
        };
        let mut outer = LoopNest::plan(kept, 2, stride);
        let (extent, steps) = outer.remove(0);
        let (data, dtype) = (x.as_ptr(), x.dtype);
        let (stage, across) = (Stage::new(dtype, x.swapped, working), (extent, steps[0]));
        let (repeats, output_step) = (1, steps[1]);
        Lanes { isa, data, dtype, stage, working, len, repeats, along, across, output_step, outer }
    }

    /// The number of lanes.
    #[inline]
    pub fn count(&self) -> usize {
        self.across.0 * self.outer.len()
    }

    /// The most lanes in a group.
    #[inline]
    pub fn neighbours(&self) -> usize {
        self.across.0
    }

    /// Whether neighbouring lanes lie closer than a lane's own elements.
    #[inline]
    pub fn interleaved(&self) -> bool {
        self.across.0 > 1 && self.across.1.unsigned_abs() < self.along.0.1.unsigned_abs()
    }

    /// A width of about `most` that cuts the neighbours evenly, in whole vectors if it has room.
    #[inline]
    pub fn width(&self, most: usize) -> usize {
        let all = self.across.0;
        if all <= most {
            return all;
        }
        let even = all.div_ceil(all.div_ceil(most.max(1)));
        if most >= 16 { even.next_multiple_of(16).min(all) } else { even }
    }

    /// The number of groups of `width`.
    #[inline]
    pub fn groups(&self, width: usize) -> usize {
        self.cuts(width) * self.outer.len()
    }

    #[inline]
    fn cuts(&self, width: usize) -> usize {
        if width == self.across.0 { 1 } else { self.across.0.div_ceil(width) }
    }

    /// One of the groups of `width`.
    #[inline]
    pub fn group(&self, index: usize, width: usize) -> Group {
        let (visit, cut) = divide(index, self.cuts(width));
        let (offsets, first) = (self.outer.offsets(visit), cut * width);
        Group {
            data: self.data.wrapping_offset(offsets[0] + first as isize * self.across.1),
            output: offsets[1] + first as isize * self.output_step,
            lanes: width.min(self.across.0 - first),
        }
    }

    /// One lane of a group.
    pub fn single(&self, group: Group, lane: usize) -> Group {
        Group {
            data: group.data.wrapping_offset(lane as isize * self.across.1),
            output: group.output + lane as isize * self.output_step,
            lanes: 1,
        }
    }
}

/// The quotient and remainder, without a division in the usual case.
#[inline]
fn divide(value: usize, divisor: usize) -> (usize, usize) {
    if value < divisor { (0, value) } else { (value / divisor, value % divisor) }
}
