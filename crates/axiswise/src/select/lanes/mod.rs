//! A tensor seen as lanes, and cut into groups of neighbouring ones.

mod loops;
mod read;

use super::output::AxisOrder;
use crate::plan::{Stage, cut};
use crate::{DType, Isa, TensorRef};
use loops::{Loop, Loops, divide};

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
    along: Loops,
    /// The loops from lane to lane. Groups are cut from the inner one.
    across: Loops,
    /// The first lane's place in the output, in elements.
    origin: isize,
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

/// Whether `x` differs from its copy in more than the order of its axes, and is no smaller.
fn has_gaps_or_flips(x: &TensorRef) -> bool {
    if x.is_empty() {
        return false;
    }
    let mut span = x.dtype.size();
    for (extent, stride) in x.layout.axes() {
        span += (extent - 1) * stride.unsigned_abs();
    }
    let flips = x.layout.axes().any(|(extent, stride)| extent > 1 && stride < 0);
    span / x.dtype.size() >= x.len() + usize::from(!flips)
}

/// What an axis is to the lanes.
enum Role {
    /// It leads from lane to lane, with this stride in the output.
    Kept(isize),
    /// Lanes run forwards along it.
    Ordered,
    /// Lanes cover it in any order.
    Unordered,
}

impl Lanes {
    /// Lanes that run forwards along `axis`. The output has the same axes as `x`.
    #[inline(always)]
    pub fn ordered(
        isa: Isa,
        (x, order): (&TensorRef, &AxisOrder),
        axis: usize,
        working: DType,
        output: &TensorRef,
    ) -> Lanes {
        let (strides, size) = (output.byte_strides(), output.dtype.size().trailing_zeros());
        let role =
            |other| if other == axis { Role::Ordered } else { Role::Kept(strides[other] >> size) };
        Lanes::new(isa, x, order, working, role)
    }

    /// Lanes that cover the axes that `kept` gives no stride in the output, in any order.
    #[inline(always)]
    pub fn unordered(
        isa: Isa,
        (x, order): (&TensorRef, &AxisOrder),
        working: DType,
        kept: impl Fn(usize) -> Option<isize>,
    ) -> Lanes {
        Lanes::new(isa, x, order, working, |axis| kept(axis).map_or(Role::Unordered, Role::Kept))
    }

    #[inline(always)]
    fn new(
        isa: Isa,
        x: &TensorRef,
        order: &AxisOrder,
        working: DType,
        role: impl Fn(usize) -> Role,
    ) -> Lanes {
        let (shape, strides) = (x.shape(), x.byte_strides());
        let (mut along, mut across) = (Loops::NONE, Loops::NONE);
        let (mut data, mut origin, mut repeats) = (x.as_ptr(), 0, 1);
        for axis in order.fastest_first().filter(|&axis| shape[axis] != 1) {
            let (extent, step) = (shape[axis], strides[axis]);
            let mut rising = |output: isize| {
                if step >= 0 {
                    return Loop { extent, step, output };
                }
                data = data.wrapping_offset((extent as isize - 1) * step);
                origin += (extent as isize - 1) * output;
                Loop { extent, step: -step, output: -output }
            };
            match role(axis) {
                Role::Kept(output) => across.wrap(rising(output)),
                Role::Ordered => along.wrap(Loop { extent, step, output: 0 }),
                Role::Unordered if step == 0 => repeats *= extent,
                Role::Unordered => along.wrap(rising(0)),
            }
        }
        let (dtype, len) = (x.dtype, along.inner.extent * along.runs);
        let stage = Stage::new(dtype, x.swapped, working);
        Lanes { isa, data, dtype, stage, working, len, repeats, along, across, origin }
    }

    /// Has tiles hold another dtype. `x` is the lanes' tensor.
    #[inline]
    pub fn read_as(&mut self, x: &TensorRef, working: DType) {
        (self.stage, self.working) = (Stage::new(x.dtype, x.swapped, working), working);
    }

    /// The bytes from an element to that of the neighbouring lane.
    #[inline]
    pub fn neighbour_step(&self) -> isize {
        self.across.inner.step
    }

    /// The output's stride between neighbouring lanes, in elements.
    #[inline]
    pub fn output_step(&self) -> isize {
        self.across.inner.output
    }

    /// The number of lanes.
    #[inline]
    pub fn count(&self) -> usize {
        self.across.inner.extent * self.across.runs
    }

    /// The most lanes in a group.
    #[inline]
    pub fn neighbours(&self) -> usize {
        self.across.inner.extent
    }

    /// Whether neighbouring lanes lie closer than a lane's own elements, or those are all one.
    #[inline]
    pub fn interleaved(&self) -> bool {
        let [across, along] =
            [self.across.inner, self.along.inner].map(|it| it.step.unsigned_abs());
        self.across.inner.extent > 1 && (across < along || along == 0)
    }

    /// Whether groups are narrow only for the gaps or the directions of `x`, so that a copy is quicker to work on.
    #[inline]
    pub fn are_ragged(&self, x: &TensorRef) -> bool {
        self.across.runs > 1
            && self.across.inner.extent < 48
            && self.across.second.step.unsigned_abs() < self.along.inner.step.unsigned_abs()
            && has_gaps_or_flips(x)
    }

    /// A width of about `most` that cuts the neighbours evenly, in whole vectors if it has room.
    #[inline]
    pub fn width(&self, most: usize) -> usize {
        cut(self.across.inner.extent, most, if most >= 16 { 16 } else { 1 })
    }

    /// The number of groups of `width`.
    #[inline]
    pub fn groups(&self, width: usize) -> usize {
        self.cuts(width) * self.across.runs
    }

    #[inline]
    fn cuts(&self, width: usize) -> usize {
        if width == self.across.inner.extent { 1 } else { self.across.inner.extent.div_ceil(width) }
    }

    /// One of the groups of `width`.
    #[inline]
    pub fn group(&self, index: usize, width: usize) -> Group {
        let (visit, place) = divide(index, self.cuts(width));
        let (offsets, first) = (self.across.start(visit), place * width);
        Group {
            data: self.data.wrapping_offset(offsets[0] + first as isize * self.across.inner.step),
            output: self.origin + offsets[1] + first as isize * self.output_step(),
            lanes: width.min(self.across.inner.extent - first),
        }
    }

    /// One lane of a group.
    pub fn single(&self, group: Group, lane: usize) -> Group {
        Group {
            data: group.data.wrapping_offset(lane as isize * self.across.inner.step),
            output: group.output + lane as isize * self.output_step(),
            lanes: 1,
        }
    }
}
