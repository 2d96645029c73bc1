//! Groups a graph's values into passes over memory.
//!
//! Going forwards, each value gets the first *level* at which it can be computed, and the
//! reductions of one level, shape and set of axes become one pass. Going backwards, each pass then
//! pulls in the elementwise values that it needs. One that several passes need is computed again
//! if it is cheap, and otherwise stored.

use super::graph::{Graph, Id, Shape};
use crate::fuse::operation::Operation;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// The most operations to repeat rather than store their result.
const CHEAP: u32 = 12;
/// The most reductions in one pass that wait for each other. It bounds what sweeps repeat.
const MOST_STAGES: u32 = 4;

/// One loop over a shape.
#[derive(Clone, Default)]
pub(in crate::fuse) struct Pass {
    pub shape: Shape,
    /// What its reductions reduce. Values of the shape that this leaves have one element a *lane*.
    pub axes: Option<u64>,
    /// The tensors that it finds in memory.
    pub reads: Vec<Id>,
    /// What it computes, in order.
    pub body: Vec<Id>,
    /// The values of the body that it leaves in memory.
    pub writes: Vec<Id>,
}

pub(in crate::fuse) enum Task {
    Pass(Pass),
    /// A view or a routine.
    Single(Id),
}

#[derive(Clone, Copy, Default)]
struct Timing {
    level: usize,
    /// The pass of that level whose reductions it waits for, and how many of them in a row.
    after: Option<(usize, u32)>,
    /// The operations that it takes, starting from memory.
    cost: u32,
    /// Whether it is made from that pass's results alone, so that it has one element a lane.
    is_lane: bool,
    is_stored: bool,
}

struct Scheduler<'a> {
    graph: &'a Graph,
    timings: Vec<Timing>,
    /// Each with its level.
    passes: Vec<(usize, Pass)>,
    known: FxHashMap<(usize, Shape, Option<u64>), usize>,
}

/// What to do, in order.
pub(in crate::fuse) fn schedule(graph: &Graph) -> Vec<Task> {
    let timings = vec![Timing::default(); graph.values.len()];
    let mut scheduler = Scheduler { graph, timings, passes: Vec::new(), known: Default::default() };
    for id in graph.ids().filter(|&id| graph[id].is_tensor()) {
        scheduler.timings[id as usize] = scheduler.time(id);
    }
    let singles = scheduler.gather();

    let singles = singles
        .into_iter()
        .rev()
        .map(|id| (scheduler.timings[id as usize].level, Task::Single(id)));
    let passes = scheduler.passes.into_iter().filter(|(_, pass)| !pass.writes.is_empty());
    let passes = passes.map(|(level, mut pass)| {
        [&mut pass.reads, &mut pass.body, &mut pass.writes]
            .into_iter()
            .for_each(|ids| ids.reverse());
        (level, Task::Pass(pass))
    });
    let mut tasks: Vec<_> = singles.chain(passes).collect();
    tasks.sort_by_key(|&(level, _)| level);
    tasks.into_iter().map(|(_, task)| task).collect()
}

impl Scheduler<'_> {
    fn pass(&mut self, level: usize, shape: &Shape, axes: Option<u64>) -> usize {
        *self.known.entry((level, shape.clone(), axes)).or_insert_with(|| {
            self.passes.push((level, Pass { shape: shape.clone(), axes, ..Pass::default() }));
            self.passes.len() - 1
        })
    }

    /// Whether the pass that computes `id` can compute its argument too.
    fn fuses(&self, id: Id, argument: Id) -> bool {
        let (value, source) = (&self.graph[id], &self.graph[argument]);
        let Timing { after, is_lane, .. } = self.timings[argument as usize];
        let spreads = || after.is_some_and(|(pass, _)| self.passes[pass].1.shape == value.shape);
        match value.operation {
            _ if !source.is_fused() || !value.is_fused() => false,
            Operation::Reduce(_) => !is_lane,
            _ => source.shape == value.shape || is_lane && spreads(),
        }
    }

    fn time(&mut self, id: Id) -> Timing {
        let (graph, mut timing, mut torn) = (self.graph, Timing::default(), false);
        for argument in graph.tensor_arguments(id) {
            let mut own = self.timings[argument as usize];
            if self.fuses(id, argument) {
                timing.cost = timing.cost.saturating_add(own.cost);
            } else {
                (own.level, own.after) =
                    (own.level + usize::from(graph[argument].is_fused()), None);
            }
            if own.level > timing.level {
                (timing.level, timing.after, torn) = (own.level, own.after, false);
            } else if own.level == timing.level {
                torn |= timing.after.zip(own.after).is_some_and(|(a, b)| a.0 != b.0);
                timing.after = timing.after.max(own.after);
            }
        }
        if torn {
            (timing.level, timing.after) = (timing.level + 1, None);
        }
        timing.cost = timing.cost.saturating_add(1);
        if let Operation::Reduce(reduce) = graph[id].operation {
            let shape = &graph[graph[id].arguments[0]].shape;
            let mut pass = self.pass(timing.level, shape, Some(reduce.axes));
            let mut stage = 1;
            match timing.after {
                Some((same, earlier)) if same == pass && earlier < MOST_STAGES => stage += earlier,
                Some(_) => {
                    timing.level += 1;
                    pass = self.pass(timing.level, shape, Some(reduce.axes));
                }
                None => {}
            }
            (timing.after, timing.cost, timing.is_lane) = (Some((pass, stage)), 0, true);
        } else if let Some((pass, _)) = timing.after {
            timing.is_lane = graph[id].shape != self.passes[pass].1.shape;
        }
        timing
    }

    /// Fills the passes, last value first. Gives the views and routines that are needed.
    fn gather(&mut self) -> Vec<Id> {
        let (graph, mut singles) = (self.graph, Vec::new());
        // By value: the passes that would compute it, and those that must find it in memory.
        let mut wanted =
            vec![[const { SmallVec::<[usize; 2]>::new_const() }; 2]; graph.values.len()];
        graph.outputs.iter().for_each(|&id| self.timings[id as usize].is_stored = true);
        for id in graph.ids().rev().filter(|&id| graph[id].is_tensor()) {
            let [mut users, mut readers] = std::mem::take(&mut wanted[id as usize]);
            users.sort_unstable();
            users.dedup();
            let Timing { level, after, cost, is_lane, is_stored } = self.timings[id as usize];
            let is_stored = is_stored || !readers.is_empty();
            let own = after.map(|(pass, _)| pass);
            if !graph[id].is_fused() {
                if is_stored && !graph[id].arguments.is_empty() {
                    singles.push(id);
                    graph
                        .tensor_arguments(id)
                        .for_each(|id| self.timings[id as usize].is_stored = true);
                }
            } else if is_stored
                || is_lane && users.iter().any(|&pass| Some(pass) != own)
                || cost > CHEAP
                    && users.len() > 1
                    && users.iter().any(|&pass| self.passes[pass].0 > level)
            {
                let beside = users.iter().copied().find(|&pass| {
                    self.passes[pass].0 == level && self.passes[pass].1.shape == graph[id].shape
                });
                let home =
                    own.or(beside).unwrap_or_else(|| self.pass(level, &graph[id].shape, None));
                self.passes[home].1.writes.push(id);
                readers.extend(users.iter().copied().filter(|&pass| self.passes[pass].0 > level));
                users.retain(|&mut pass| self.passes[pass].0 == level && pass != home);
                users.push(home);
            }
            readers.sort_unstable();
            readers.dedup();
            readers.into_iter().for_each(|pass| self.passes[pass].1.reads.push(id));
            for pass in users {
                self.passes[pass].1.body.push(id);
                for argument in graph.tensor_arguments(id) {
                    wanted[argument as usize][usize::from(!self.fuses(id, argument))].push(pass);
                }
            }
        }
        singles
    }
}
