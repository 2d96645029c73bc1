//! Splits a pass whose lanes are too long for a cache into sweeps.
//!
//! A sweep either only reduces, or has no reduction. Values with one element a lane are stored
//! between sweeps, and the others are computed again.

use super::graph::{Graph, Id};
use super::passes::Pass;
use crate::fuse::operation::Operation;
use rustc_hash::{FxHashMap, FxHashSet};

impl Pass {
    /// Whether a value of the body has one element a lane.
    pub fn is_lane(&self, graph: &Graph, id: Id) -> bool {
        matches!(graph[id].operation, Operation::Reduce(_)) || graph[id].shape != self.shape
    }

    /// Passes that write what this one does, and some more.
    pub fn sweeps(&self, graph: &Graph) -> Vec<Pass> {
        let reduces = |id: Id| matches!(graph[id].operation, Operation::Reduce(_));
        // The reductions that each value waits for, in a row.
        let mut stages = FxHashMap::<Id, usize>::default();
        let mut stored: FxHashSet<Id> = self.writes.iter().copied().collect();
        for &id in &self.body {
            let arguments = graph[id].arguments.iter();
            let stage =
                arguments.clone().filter_map(|id| stages.get(id)).max().copied().unwrap_or(0);
            if reduces(id) {
                stored.insert(id);
            }
            if !self.is_lane(graph, id) {
                stored.extend(
                    arguments.filter(|&&id| stages.contains_key(&id) && self.is_lane(graph, id)),
                );
            }
            stages.insert(id, stage + usize::from(reduces(id)));
        }
        let last = stages.values().copied().max().unwrap_or(0);
        let turn = |id: Id| match self.is_lane(graph, id) {
            true => 2 * stages[&id] + usize::from(!reduces(id)),
            false => 2 * last + 2,
        };
        let sweep = |now: usize| {
            let is_due = |id: &Id| stored.contains(id) && turn(*id) == now;
            let writes: Vec<Id> = self.body.iter().copied().filter(is_due).collect();
            let axes = self.axes.filter(|_| writes.iter().any(|&id| reduces(id)));
            let shape = if axes.is_some() { &self.shape } else { &graph[*writes.first()?].shape };
            let (mut needed, mut body): (FxHashSet<Id>, _) =
                (writes.iter().copied().collect(), Vec::new());
            for &id in self.body.iter().rev() {
                if !(stored.contains(&id) && turn(id) < now) && needed.remove(&id) {
                    needed.extend(graph.tensor_arguments(id));
                    body.push(id);
                }
            }
            body.reverse();
            let mut reads: Vec<Id> = needed.into_iter().collect();
            reads.sort_unstable();
            Some(Pass { shape: shape.clone(), axes, reads, body, writes })
        };
        (0..=2 * last + 2).filter_map(sweep).collect()
    }
}
