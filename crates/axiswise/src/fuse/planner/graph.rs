//! Values in an order in which each follows its arguments.

use crate::fuse::expr::Captured;
use crate::fuse::operation::{Class, Exact, Operation, argument};
use crate::{Binary, DType, Op, Scalar};
use axiswise_map::Argument;
use smallvec::SmallVec;
use std::{ops::Index, sync::Arc};

pub(in crate::fuse) type Id = u32;

/// Extents, each the number that holds it. Those that must be equal have one `Id`.
pub(in crate::fuse) type Shape = SmallVec<[Id; 4]>;

#[derive(Clone, PartialEq, Eq, Hash)]
pub(in crate::fuse) struct Value {
    pub operation: Operation,
    pub arguments: SmallVec<[Id; 4]>,
    pub shape: Shape,
    /// Here a narrow float has become `f32`, unless it is an input or was asked for.
    pub dtype: DType,
    pub class: Class,
}

impl Value {
    pub fn is_tensor(&self) -> bool {
        self.class == Class::Tensor
    }

    /// Whether it is a tensor that a pass computes.
    pub fn is_fused(&self) -> bool {
        self.is_tensor() && self.operation.is_fused()
    }

    pub fn constant(&self) -> Option<Scalar> {
        if let Operation::Constant(Exact(value)) = self.operation { Some(value) } else { None }
    }

    pub fn argument(&self) -> Argument {
        argument(&self.operation, self.class, self.dtype)
    }
}

#[derive(Default)]
pub(in crate::fuse) struct Graph {
    pub values: Vec<Value>,
    /// What each call supplies, with each axis's own size.
    pub inputs: Vec<(Id, Shape)>,
    pub captured: Vec<(Id, Arc<Captured>)>,
    pub outputs: Vec<Id>,
    /// The sizes that must be equal.
    pub equalities: Vec<[Id; 2]>,
}

impl Graph {
    /// The number 1.
    pub const ONE: Id = 0;

    pub fn ids(&self) -> std::ops::Range<Id> {
        0..self.values.len() as Id
    }

    /// The arguments of `id` that are tensors.
    pub fn tensor_arguments(&self, id: Id) -> impl Iterator<Item = Id> {
        self[id].arguments.iter().copied().filter(|&argument| self[argument].is_tensor())
    }

    /// What the type rules of `op` know of these values. Narrow floats count as `f32`, except in
    /// `nextafter`, whose step is that of the narrow float.
    pub fn arguments(&self, op: Op, ids: &[Id]) -> SmallVec<[Argument; 3]> {
        let widens = op != Op::Binary(Binary::Nextafter);
        let argument = |&id: &Id| match self[id].argument() {
            Argument::Tensor(dtype) if widens && dtype.is_narrow_float() => {
                Argument::Tensor(DType::F32)
            }
            other => other,
        };
        ids.iter().map(argument).collect()
    }
}

impl Index<Id> for Graph {
    type Output = Value;

    #[inline]
    fn index(&self, id: Id) -> &Value {
        &self.values[id as usize]
    }
}
