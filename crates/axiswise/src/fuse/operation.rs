//! What a value of an expression or a graph can be.

use super::routine::Routine;
use crate::{DType, Op, Reduction, Scalar};
use axiswise_map::Argument;
use std::hash::{Hash, Hasher};
use std::{ops::Range, sync::Arc};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Operation {
    /// A tensor or a number that the call supplies, with its name.
    Input(Arc<str>),
    Constant(Exact),
    /// An open bound of `clip`.
    Absent,
    /// A size that the inputs' shapes give.
    Symbol(Arc<str>),
    /// What a slice leaves of a size.
    Length(Slice),
    Map(Op),
    Cast {
        saturate: bool,
    },
    /// Repeats a number or a tensor to fill the value's shape.
    Fill,
    /// Keeps the reduced axes, at extent 1.
    Reduce(Reduce),
    View(Rearrangement),
    Routine(Routine),
}

impl Operation {
    pub fn is_elementwise(&self) -> bool {
        matches!(self, Operation::Map(_) | Operation::Cast { .. } | Operation::Fill)
    }

    /// Whether a pass computes it, rather than finding it in memory.
    pub fn is_fused(&self) -> bool {
        self.is_elementwise() || matches!(self, Operation::Reduce(_))
    }
}

/// Numbers are computed before any pass, and enter the passes as constants.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Class {
    /// A number that takes its width from what is beside it.
    Weak,
    /// A number that promotes as a tensor of its dtype does.
    Typed,
    Tensor,
}

/// What the type rules get to know of a value. A number that varies has a stand-in of its kind.
pub(super) fn argument(operation: &Operation, class: Class, dtype: DType) -> Argument {
    match (operation, class) {
        (Operation::Absent, _) => Argument::Absent,
        (Operation::Constant(Exact(value)), Class::Weak) => Argument::Scalar(*value),
        (_, Class::Weak) => Argument::Scalar(match dtype {
            DType::Bool => Scalar::Bool(true),
            _ if dtype.is_integer() => Scalar::Int(1),
            _ if dtype.is_complex() => Scalar::Complex(1.0.into()),
            _ => Scalar::Float(1.0),
        }),
        _ => Argument::Tensor(dtype),
    }
}

/// A scalar that is compared by its bits, so that 0 and −0 stay apart.
#[derive(Clone, Copy, Debug)]
pub(super) struct Exact(pub Scalar);

impl Exact {
    fn bits(self) -> (u8, u128) {
        match self.0 {
            Scalar::Bool(truth) => (0, truth.into()),
            Scalar::Int(int) => (1, int as u128),
            Scalar::Float(float) => (2, float.to_bits().into()),
            Scalar::Complex(z) => {
                (3, u128::from(z.re.to_bits()) << 64 | u128::from(z.im.to_bits()))
            }
        }
    }
}

impl PartialEq for Exact {
    fn eq(&self, other: &Self) -> bool {
        self.bits() == other.bits()
    }
}

impl Eq for Exact {}

impl Hash for Exact {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.bits().hash(state)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Reduce {
    pub op: Reduction,
    /// With bit `n` for axis `n`.
    pub axes: u64,
    pub correction: Exact,
    /// The result's dtype, if it was asked for.
    pub dtype: Option<DType>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Rearrangement {
    /// The source's axis for each axis, or none for a new one. Axes left out have extent 1.
    Axes(Arc<[Option<u8>]>),
    Slice(usize, Slice),
    /// To the value's shape, in row-major order.
    Reshape,
}

/// A range whose negative bounds count from the end, cut to fit, and a step within it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Slice {
    pub start: isize,
    pub end: isize,
    pub step: isize,
}

impl Slice {
    pub fn range(self, extent: usize) -> Range<usize> {
        let resolve = |bound: isize| match bound {
            ..0 => extent.saturating_add_signed(bound),
            _ => extent.min(bound as usize),
        };
        resolve(self.start)..resolve(self.end).max(resolve(self.start))
    }

    pub fn length(self, extent: usize) -> usize {
        self.range(extent).len().div_ceil(self.step.unsigned_abs())
    }
}
