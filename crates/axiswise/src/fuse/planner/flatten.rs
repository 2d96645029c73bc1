//! Walks expressions into a graph. What no output needs is never visited.

use super::graph::{Graph, Id, Shape, Value};
use super::rewrite::Builder;
use crate::fuse::expr::{Expr, Node};
use crate::fuse::operation::{Class, Operation};
use crate::{DType, Error, Result};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::sync::Arc;

/// What tells captured tensors apart.
type Place = (*const u8, DType, bool, Vec<usize>, Vec<isize>);

#[derive(Default)]
struct Walk {
    builder: Builder,
    seen: FxHashMap<*const Node, Id>,
    captured: FxHashMap<Place, Id>,
}

pub(in crate::fuse) fn flatten(inputs: &[Expr<'_>], outputs: &[Expr<'_>]) -> Result<Graph> {
    let mut walk = Walk::default();
    for input in inputs {
        walk.declare(input)?;
    }
    // `seen` holds addresses, so every node must outlive the walk.
    let outputs: Vec<_> = outputs.iter().map(Expr::as_tensor).collect();
    for output in &outputs {
        let node = output.node()?;
        let id = walk.visit(node)?;
        let rounded = walk.builder.cast(id, node.dtype)?;
        walk.builder.graph.outputs.push(rounded);
    }
    Ok(walk.builder.finish())
}

impl Walk {
    fn declare(&mut self, input: &Expr<'_>) -> Result<()> {
        let node = input.node()?;
        let is_placeholder =
            matches!(node.operation, Operation::Input(_)) && node.captured.is_none();
        if !is_placeholder || self.seen.contains_key(&Arc::as_ptr(node)) {
            let expected = "placeholders and parameters, each of them once";
            return Err(Error::argument("a program's input", format!("{input:?}"), expected));
        }
        let shape = node.shape.iter().map(|dim| self.visit(&dim.0)).collect::<Result<Shape>>()?;
        let id = self.builder.push(value(node, SmallVec::new(), shape.clone()));
        self.seen.insert(Arc::as_ptr(node), id);
        self.builder.graph.inputs.push((id, shape));
        Ok(())
    }

    fn id(&self, node: &Node) -> Option<Id> {
        self.seen.get(&std::ptr::from_ref(node)).copied()
    }

    /// Visits the deepest argument first, so that few values wait for their use.
    fn visit(&mut self, root: &Node) -> Result<Id> {
        let mut stack = vec![root];
        while let Some(&node) = stack.last() {
            let needs = node.arguments.iter().chain(node.shape.iter().map(|dim| &dim.0));
            let pending = needs.filter(|need| self.id(need).is_none());
            if let Some(next) = pending.rev().max_by_key(|need| need.depth) {
                stack.push(next);
                continue;
            }
            if self.id(node).is_none() {
                let id = self.add(node)?;
                self.seen.insert(node, id);
            }
            stack.pop();
        }
        Ok(self.seen[&std::ptr::from_ref(root)])
    }

    fn add(&mut self, node: &Node) -> Result<Id> {
        let id = |node: &Arc<Node>| self.seen[&Arc::as_ptr(node)];
        let (arguments, shape) =
            (node.arguments.iter().map(id), node.shape.iter().map(|dim| id(&dim.0)));
        let value = value(node, arguments.collect(), shape.collect());
        match (&node.operation, &node.captured) {
            (_, Some(captured)) => {
                let x = &captured.tensor;
                let (shape, strides) = (x.shape().to_vec(), x.byte_strides().to_vec());
                let place = (x.as_ptr(), x.dtype, x.swapped, shape, strides);
                Ok(*self.captured.entry(place).or_insert_with(|| {
                    let id = self.builder.push(value);
                    self.builder.graph.captured.push((id, captured.clone()));
                    id
                }))
            }
            (Operation::Input(name), None) => {
                let what =
                    if node.class == Class::Tensor { "a placeholder" } else { "a parameter" };
                Err(Error::argument(what, name, "one of the inputs given to `Program::new`"))
            }
            _ => self.builder.add(value),
        }
    }
}

fn value(node: &Node, arguments: SmallVec<[Id; 4]>, shape: Shape) -> Value {
    let Node { dtype, class, .. } = *node;
    Value { operation: node.operation.clone(), arguments, shape, dtype, class }
}
