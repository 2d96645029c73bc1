//! The shared, immutable nodes of an expression.

use super::Dim;
use crate::fuse::operation::{Class, Exact, Operation, argument};
use crate::{DType, Scalar, TensorRef, runtime::Buffer};
use axiswise_map::Argument;
use smallvec::SmallVec;
use std::sync::Arc;

pub(in crate::fuse) type Shape = Arc<[Dim]>;

pub(in crate::fuse) struct Node {
    pub operation: Operation,
    pub arguments: SmallVec<[Arc<Node>; 2]>,
    pub shape: Shape,
    /// The dtype that the eager operation gives.
    pub dtype: DType,
    pub class: Class,
    /// The operations on the longest path from an input.
    pub depth: usize,
    pub captured: Option<Arc<Captured>>,
}

/// A tensor inside an expression. If it is borrowed, the expression's lifetime covers it.
pub(in crate::fuse) struct Captured {
    pub tensor: TensorRef,
    pub _owner: Option<Buffer>,
}

impl Node {
    pub fn new(
        operation: Operation,
        arguments: &[&Arc<Node>],
        shape: Shape,
        dtype: DType,
        class: Class,
    ) -> Node {
        let depth = arguments.iter().map(|node| node.depth + 1).max().unwrap_or(0);
        let arguments = arguments.iter().map(|&node| Arc::clone(node)).collect();
        Node { operation, arguments, shape, dtype, class, depth, captured: None }
    }

    /// A weakly typed number.
    pub fn number(operation: Operation, arguments: &[&Arc<Node>], dtype: DType) -> Arc<Node> {
        Arc::new(Node::new(operation, arguments, Shape::default(), dtype, Class::Weak))
    }

    pub fn constant(value: Scalar) -> Arc<Node> {
        let dtype = match value {
            Scalar::Bool(_) => DType::Bool,
            Scalar::Int(int) if int > i64::MAX.into() => DType::U64,
            Scalar::Int(_) => DType::I64,
            Scalar::Float(_) => DType::F64,
            Scalar::Complex(_) => DType::Complex128,
        };
        Node::number(Operation::Constant(Exact(value)), &[], dtype)
    }

    pub fn argument(&self) -> Argument {
        argument(&self.operation, self.class, self.dtype)
    }
}

impl Drop for Node {
    /// Unlinks a long chain in a loop, where recursion would overflow the stack.
    fn drop(&mut self) {
        while let Some(argument) = self.arguments.pop() {
            if let Some(mut last) = Arc::into_inner(argument) {
                self.arguments.append(&mut last.arguments);
            }
        }
    }
}
