//! A pass as steps over a table of operands.

use crate::fuse::planner::Id;
use crate::{DType, Op, Reduction, TensorRef};
use axiswise_cast::Cast;
use axiswise_chain::{Fold, Kernels, Links};
use axiswise_map::Constant;
use axiswise_reduce::Reducer;
use smallvec::SmallVec;

/// An index into the table of operands: the ports, then the homes.
pub(super) type Slot = u32;

#[derive(Default)]
pub(super) struct Code {
    /// Those with an element for each of the pass's come first, and outputs before inputs.
    pub ports: Vec<Port>,
    pub homes: Vec<Home>,
    pub steps: Vec<Step>,
    pub constants: Vec<Constant>,
    pub variables: Vec<Variable>,
    /// Bytes of registers for each element, and for each lane.
    pub scratch: [usize; 2],
    /// The arithmetic for each element, in picoseconds.
    pub picos: usize,
    /// The bytes that the ports and registers take for each element.
    pub bytes: usize,
    /// The chains that run once an element.
    pub chains: usize,
    /// Those of them that [are long](Chain::is_long).
    pub long_chains: usize,
    /// Whether all its reductions are folds that are written as they are, so that it can run on
    /// parts of lanes.
    pub splits: bool,
}

/// A tensor that the code reads or writes.
#[derive(Clone, Copy)]
pub(super) struct Port {
    /// Its place among the pass's writes, followed by its reads.
    pub tensor: usize,
    pub dtype: DType,
    pub is_output: bool,
    /// Whether the code sees one element a lane.
    pub is_lane: bool,
    /// Whether a reduction reads it, so that it may not be a splat.
    pub is_reduced: bool,
    /// Whether only chains read it, so that it may have any [`Spacing`](axiswise_span::Spacing).
    pub is_chained: bool,
}

/// Where an operand lies that is not a port. Offsets count bytes for each element or lane.
#[derive(Clone, Copy)]
pub(super) enum Home {
    Constant(usize),
    Register {
        offset: usize,
        size: usize,
    },
    Lanes {
        offset: usize,
    },
    /// A register of lanes, repeated along each lane.
    Spread {
        offset: usize,
        size: usize,
    },
}

/// A constant that each call makes anew from a number.
#[derive(Clone, Copy)]
pub(super) struct Variable {
    pub constant: usize,
    /// The value that takes the number, and as which argument.
    pub user: (Id, usize),
    pub dtype: DType,
}

pub(super) struct Step {
    pub work: Work,
    /// Whether it runs once a lane, rather than once an element.
    pub is_lane: bool,
    /// The operands whose rows may not follow each other, with their elements' sizes.
    pub strided: SmallVec<[(Slot, u8); 4]>,
}

pub(super) enum Work {
    Map { op: Op, step: axiswise_map::Step, inputs: [Slot; 3], target: Slot },
    Cast { cast: Cast, input: Slot, target: Slot },
    Chain(Chain),
    Reduce { reduce: Reduce, input: Slot, target: Slot },
}

pub(super) struct Chain {
    pub kernels: &'static Kernels,
    pub links: Links,
    pub folds: Vec<Fold>,
    /// The size of the elements that it computes in.
    pub size: usize,
    /// Whether it has a link whose arithmetic can hide the wait for memory.
    pub is_long: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Reduce {
    pub op: Reduction,
    pub reducer: Reducer,
    pub correction: f64,
}

impl Port {
    /// Whether the code sees one element for each row, given the stride along the rows.
    #[inline]
    pub fn splats(&self, stride: isize) -> bool {
        stride == 0 && !self.is_reduced && !self.is_output
    }

    /// Whether the code can work on `tensor` where it lies.
    #[inline]
    pub fn is_direct(&self, tensor: &TensorRef, stride: isize) -> bool {
        !tensor.swapped && (stride == self.dtype.size() as isize || self.splats(stride))
    }
}

impl Code {
    /// The reductions that are not within chains.
    pub fn reductions(&self) -> impl Iterator<Item = &Reduce> {
        self.steps.iter().filter_map(|step| match &step.work {
            Work::Reduce { reduce, .. } => Some(reduce),
            _ => None,
        })
    }

    pub fn chains(&self) -> impl Iterator<Item = &Chain> {
        self.steps.iter().filter_map(|step| match &step.work {
            Work::Chain(chain) => Some(chain),
            _ => None,
        })
    }

    pub fn folds(&self) -> usize {
        self.chains().map(|chain| chain.folds.len()).sum()
    }

    /// Whether an element can make it fail, so that none may be skipped.
    pub fn can_fail(&self) -> bool {
        let checks = |work: &Work| matches!(work, Work::Map { step, .. } if step.check.is_some());
        self.steps.iter().any(|step| checks(&step.work))
    }
}
