//! Adds values to a graph in one canonical form, none of whose rules changes a bit.
//!
//! Equal values are shared, constants are folded, narrow floats widen to `f32`, and changes of
//! axes move past elementwise operations, where they would otherwise end a pass.

use super::graph::{Graph, Id, Shape, Value};
use super::numbers::evaluate;
use crate::elementwise::call::refused;
use crate::fuse::operation::{Class, Exact, Operation, Rearrangement};
use crate::{Binary, DType, Op, Result, Scalar, Unary};
use rustc_hash::FxHashMap;
use smallvec::smallvec;
use std::sync::Arc;

type Axes = Arc<[Option<u8>]>;

pub(super) struct Builder {
    pub graph: Graph,
    known: FxHashMap<Value, Id>,
    /// For each value, one that it must equal as a size, or itself.
    equal: Vec<Id>,
}

impl Default for Builder {
    fn default() -> Self {
        let (graph, known) = Default::default();
        let mut builder = Builder { graph, known, equal: Vec::new() };
        builder.share(constant(Scalar::Int(1), DType::I64, Class::Weak));
        builder
    }
}

fn constant(value: Scalar, dtype: DType, class: Class) -> Value {
    let operation = Operation::Constant(Exact(value));
    Value { operation, arguments: smallvec![], shape: Shape::new(), dtype, class }
}

impl Builder {
    /// Adds a value that equals no other.
    pub fn push(&mut self, value: Value) -> Id {
        let id = self.graph.ids().end;
        self.graph.values.push(value);
        self.equal.push(id);
        id
    }

    fn share(&mut self, value: Value) -> Id {
        let next = self.graph.ids().end;
        match *self.known.entry(value.clone()).or_insert(next) {
            id if id == next => self.push(value),
            id => id,
        }
    }

    pub fn finish(mut self) -> Graph {
        for index in 0..self.graph.values.len() {
            let mut shape = std::mem::take(&mut self.graph.values[index].shape);
            shape.iter_mut().for_each(|size| *size = self.leader(*size));
            self.graph.values[index].shape = shape;
        }
        self.graph
    }

    pub fn cast(&mut self, id: Id, dtype: DType) -> Result<Id> {
        let Value { ref shape, dtype: from, class, .. } = self.graph[id];
        if from == dtype && class != Class::Weak {
            return Ok(id);
        }
        let (operation, shape) = (Operation::Cast { saturate: false }, shape.clone());
        let class = class.max(Class::Typed);
        self.elementwise(Value { operation, arguments: smallvec![id], shape, dtype, class })
    }

    /// Takes a value as its expression has it.
    pub fn add(&mut self, mut value: Value) -> Result<Id> {
        let source = value.arguments.first().map(|&id| &self.graph[id]);
        let widened = if value.dtype.is_narrow_float() { DType::F32 } else { value.dtype };
        match (&value.operation, source) {
            (&Operation::Map(op), _) => self.map(op, value),
            (Operation::Cast { saturate: false }, _) => self.cast(value.arguments[0], value.dtype),
            (Operation::Cast { .. }, _) => self.elementwise(value),
            (Operation::Fill, Some(x)) => self.elementwise(Value { dtype: x.dtype, ..value }),
            (Operation::View(Rearrangement::Axes(axes)), _) => {
                Ok(self.rearrange(value.arguments[0], axes))
            }
            (Operation::View(_), Some(x)) => Ok(self.share(Value { dtype: x.dtype, ..value })),
            (Operation::Reduce(reduce), _) => {
                Ok(self.share(Value { dtype: reduce.dtype.unwrap_or(widened), ..value }))
            }
            (Operation::Routine(routine), _) => {
                value.dtype = if routine.has_dtype() { value.dtype } else { widened };
                for id in value.arguments.iter_mut().filter(|_| !routine.takes_dtype()) {
                    if self.graph[*id].dtype.is_narrow_float() {
                        *id = self.cast(*id, DType::F32)?;
                    }
                }
                Ok(self.share(value))
            }
            _ => Ok(self.share(value)),
        }
    }

    fn map(&mut self, mut op: Op, mut value: Value) -> Result<Id> {
        if op == Op::Binary(Binary::Nextafter) && value.dtype.is_narrow_float() {
            for id in &mut value.arguments {
                *id = if self.graph[*id].class == Class::Weak {
                    *id
                } else {
                    self.cast(*id, value.dtype)?
                };
            }
        }
        if let [a, b] = value.arguments[..] {
            let (first, second) = (&self.graph[a], &self.graph[b]);
            let is_two = matches!(second.constant(), Some(Scalar::Int(2) | Scalar::Float(2.0)));
            let squares = op == Op::Binary(Binary::Multiply) && a == b
                || op == Op::Binary(Binary::Pow) && is_two && second.class == Class::Weak;
            if squares && first.dtype.is_float() {
                (op, value.arguments) = (Op::Unary(Unary::Square), smallvec![a]);
            } else if value.dtype == DType::Bool && !first.dtype.promote(second.dtype).is_inexact()
            {
                // A size may lie beyond the range of the integers that it is compared with.
                for id in &mut value.arguments {
                    let x = &self.graph[*id];
                    if x.class == Class::Weak && x.constant().is_none() && x.dtype == DType::I64 {
                        *id = self.cast(*id, DType::I64)?;
                    }
                }
            }
        }
        let recipe = op.prepare(&self.graph.arguments(op, &value.arguments));
        let dtype = recipe.map_err(|refusal| refused(op, refusal))?.step.result;
        self.elementwise(Value { operation: Operation::Map(op), dtype, ..value })
    }

    fn elementwise(&mut self, mut value: Value) -> Result<Id> {
        if !value.is_tensor() {
            let known = |id| self.graph[id].constant();
            let is_known =
                |&id: &Id| known(id).is_some() || self.graph[id].operation == Operation::Absent;
            if value.arguments.iter().all(is_known) {
                let folded = evaluate(&self.graph, &value, |id| known(id).unwrap_or(false.into()))?;
                value = constant(folded, value.dtype, value.class);
            }
            return Ok(self.share(value));
        }
        for &id in &value.arguments {
            let shape = self.graph[id].shape.clone();
            for (&own, &common) in shape.iter().rev().zip(value.shape.iter().rev()) {
                self.unify(common, own);
            }
        }
        if let Some(axes) = self.common_axes(&value) {
            return Ok(self.inside(value, &axes));
        }
        for id in &mut value.arguments {
            // Broadcasting adds leading axes by itself.
            if let Some((source, axes)) = self.rearranged(*id)
                && let shape = &self.graph[source].shape
                && shape.len() <= value.shape.len()
                && let Some(dropped) = shape.len().checked_sub(axes.len())
                && self.keeps_places(axes, shape, dropped)
            {
                *id = source;
            }
            *id = self.spread(*id, &value.shape);
        }
        Ok(self.share(value))
    }

    /// `id`, or the same over all of `shape` if it is one cheap step from memory. Repeating that
    /// costs less than a pass over its own smaller shape.
    fn spread(&mut self, id: Id, shape: &Shape) -> Id {
        use {Binary::*, Unary::*};
        let (graph, source) = (&self.graph, &self.graph[id]);
        let is_cheap = matches!(
            source.operation,
            Operation::Map(
                Op::Binary(Add | Subtract | Multiply) | Op::Unary(Negative | Abs | Square)
            )
        );
        let is_unit = |&size: &Id| size == Graph::ONE;
        if is_cheap
            && source.is_tensor()
            && source.dtype.is_float()
            && !source.shape.iter().map(is_unit).eq(shape.iter().map(is_unit))
            && graph.tensor_arguments(id).all(|argument| !graph[argument].is_fused())
        {
            return self.share(Value { shape: shape.clone(), ..source.clone() });
        }
        id
    }

    /// The source and the axes of a rearrangement of a value that a pass computes.
    fn rearranged(&self, id: Id) -> Option<(Id, &Axes)> {
        let Value { operation, arguments, .. } = &self.graph[id];
        let Operation::View(Rearrangement::Axes(axes)) = operation else { return None };
        self.graph[arguments[0]].is_fused().then_some((arguments[0], axes))
    }

    /// A rearrangement that can follow `value` instead of preceding it, and its source's rank.
    fn common_axes(&mut self, value: &Value) -> Option<(Axes, usize)> {
        let lead = *value.arguments.iter().find(|&&id| self.rearranged(id).is_some())?;
        let (source, axes) = self.rearranged(lead)?;
        let (rank, shape) = (self.graph[source].shape.len(), &self.graph[lead].shape);
        let follows = |&id: &Id| match self.rearranged(id) {
            Some((other, own)) => own == axes && self.graph[other].shape.len() == rank,
            None => !self.graph[id].is_fused(),
        };
        let is_unit = |&size: &Id| size == Graph::ONE;
        let fills = shape.iter().map(is_unit).eq(value.shape.iter().map(is_unit));
        (fills && value.arguments.iter().all(follows)).then(|| (axes.clone(), rank))
    }

    fn inside(&mut self, mut value: Value, (axes, rank): &(Axes, usize)) -> Id {
        let outer = |axis: usize| axes.iter().position(|&own| own == Some(axis as u8));
        for id in &mut value.arguments {
            if self.graph[*id].is_tensor() {
                let missing = axes.len() - self.graph[*id].shape.len();
                let own = |axis| Some(outer(axis)?.checked_sub(missing)? as u8);
                *id = self.rearrange(*id, &(0..*rank).map(own).collect::<Axes>());
            }
        }
        value.shape = (0..*rank).map(|n| outer(n).map_or(Graph::ONE, |n| value.shape[n])).collect();
        let id = self.share(value);
        self.rearrange(id, axes)
    }

    fn rearrange(&mut self, mut source: Id, axes: &Axes) -> Id {
        let mut axes = axes.clone();
        if let Operation::View(Rearrangement::Axes(inner)) = &self.graph[source].operation {
            axes = axes.iter().map(|&axis| inner[axis? as usize]).collect();
            source = self.graph[source].arguments[0];
        }
        let Value { ref shape, dtype, class, .. } = self.graph[source];
        if shape.len() == axes.len() && self.keeps_places(&axes, shape, 0) {
            return source;
        }
        let shape =
            axes.iter().map(|axis| axis.map_or(Graph::ONE, |n| shape[n as usize])).collect();
        let operation = Operation::View(Rearrangement::Axes(axes));
        self.share(Value { operation, arguments: smallvec![source], shape, dtype, class })
    }

    /// Whether `axes` does nothing to `shape` but drop this many leading axes.
    fn keeps_places(&self, axes: &[Option<u8>], shape: &[Id], dropped: usize) -> bool {
        axes.iter().zip(dropped..).all(|(axis, place)| match *axis {
            Some(axis) if shape[axis as usize] != Graph::ONE => axis as usize == place,
            _ => shape[place] == Graph::ONE,
        })
    }

    fn leader(&mut self, mut size: Id) -> Id {
        while self.equal[size as usize] != size {
            self.equal[size as usize] = self.equal[self.equal[size as usize] as usize];
            size = self.equal[size as usize];
        }
        size
    }

    /// Notes that an argument's `own` size must equal the `common` one, unless it is the number 1.
    fn unify(&mut self, common: Id, own: Id) {
        let (first, second) = (self.leader(common), self.leader(own));
        if first != second && own != Graph::ONE {
            self.graph.equalities.push([common, own]);
            // Arithmetic may have folded to 1, which must not make other sizes broadcast.
            if common != Graph::ONE {
                self.equal[first.max(second) as usize] = first.min(second);
            }
        }
    }
}
