//! Runs a plan's tasks in order, and frees each intermediate after its last use.

use super::pass::{Call, Lowered, Results, with_axes};
use crate::fuse::operation::{Operation, Rearrangement};
use crate::fuse::planner::{Graph, Id, Task};
use crate::runtime::Buffer;
use crate::tensor::Layout;
use crate::{Error, Operand, Result, Tensor, TensorBase, TensorRef};
use smallvec::SmallVec;

#[derive(Clone, Copy)]
enum Location {
    Input(usize),
    Captured(usize),
    /// Among what the tasks have made, in order.
    Made(usize),
}

/// A tensor that owns its memory, or a view whose source does and is kept alive.
type Made = TensorBase<Option<Buffer>>;

struct Entry {
    lowered: Option<Lowered>,
    reads: Vec<Location>,
    /// For a view: whether it takes over the memory of its source, which has no other use.
    inherits: bool,
    frees: Vec<usize>,
}

pub(in crate::fuse) struct Executable {
    entries: Vec<Entry>,
    outputs: Vec<Location>,
    /// Whether the first pass makes the only output, but for axes of extent 1.
    is_single: bool,
    /// Whether that pass also reads every input and no number that varies. Inputs that lie as they
    /// did in an earlier call then need no checks.
    pub is_closed: bool,
}

impl Executable {
    pub fn new(graph: &Graph, tasks: &[Task]) -> Executable {
        let mut locations = vec![Location::Input(0); graph.values.len()];
        for (index, &(id, _)) in graph.inputs.iter().enumerate() {
            locations[id as usize] = Location::Input(index);
        }
        for (index, &(id, _)) in graph.captured.iter().enumerate() {
            locations[id as usize] = Location::Captured(index);
        }
        // For each tensor that is made: the number of its uses, and the last task among them.
        let (mut uses, mut entries, mut views) =
            (Vec::<(usize, usize)>::new(), Vec::new(), Vec::new());
        let find = |ids: &[Id], locations: &[Location], uses: &mut [(usize, usize)], task| {
            let found: Vec<_> = ids.iter().map(|&id| locations[id as usize]).collect();
            for &location in &found {
                if let Location::Made(made) = location {
                    uses[made] = (uses[made].0 + 1, task);
                }
            }
            found
        };
        for (index, task) in tasks.iter().enumerate() {
            let (lowered, reads, writes) = match task {
                Task::Pass(pass) => {
                    (Some(Lowered::new(graph, pass)), &pass.reads[..], &pass.writes[..])
                }
                Task::Single(id) => (None, &graph[*id].arguments[..], std::slice::from_ref(id)),
            };
            let reads = find(reads, &locations, &mut uses, index);
            if let (Operation::View(_), &[Location::Made(source)]) =
                (&graph[writes[0]].operation, &reads[..])
            {
                views.push((index, uses.len(), source));
            }
            for &id in writes {
                locations[id as usize] = Location::Made(uses.len());
                uses.push((0, index));
            }
            entries.push(Entry { lowered, reads, inherits: false, frees: Vec::new() });
        }
        let outputs = find(&graph.outputs, &locations, &mut uses, usize::MAX);
        for (task, view, source) in views.into_iter().rev() {
            // A result has no gaps, so a slice that is one is copied.
            let is_slice = matches!(tasks[task], Task::Single(id) if matches!(graph[id].operation, Operation::View(Rearrangement::Slice(..))));
            entries[task].inherits = uses[source].0 == 1 && !is_slice;
            uses[source].1 = uses[source].1.max(uses[view].1);
        }
        for (made, (_, last)) in uses.into_iter().enumerate() {
            if let Some(entry) = entries.get_mut(last) {
                entry.frees.push(made);
            }
        }
        let single = match (tasks, &graph.outputs[..]) {
            ([Task::Pass(pass)], &[output]) if pass.writes == [output] => Some((pass, None)),
            ([Task::Pass(pass), Task::Single(view)], &[output])
                if *view == output && pass.writes.len() == 1 =>
            {
                match &graph[output].operation {
                    Operation::View(Rearrangement::Axes(axes))
                        if axes.iter().flatten().is_sorted() =>
                    {
                        Some((pass, Some(axes)))
                    }
                    _ => None,
                }
            }
            _ => None,
        };
        let mut is_closed = false;
        if let Some((pass, axes)) = single
            && let Some(lowered) = &mut entries[0].lowered
        {
            let reads_all = graph.inputs.iter().all(|(id, _)| pass.reads.contains(id));
            is_closed = lowered.make_only(axes.cloned(), reads_all);
        }
        Executable { entries, outputs, is_single: single.is_some(), is_closed }
    }

    /// Puts the only output in `result`, if the call is a short one that this thread has planned.
    /// The binding need not be made if the program is closed.
    #[inline(always)]
    pub fn repeat(
        &self,
        call: Call<'_>,
        tasks: &[Task],
        inputs: &[Operand<'_>],
        result: &mut Option<Tensor>,
    ) -> Result<()> {
        let graph = call.binding.graph;
        let (true, [Entry { lowered: Some(lowered), reads, .. }, ..], [Task::Pass(pass), ..]) =
            (self.is_single && inputs.len() == graph.inputs.len(), &self.entries[..], tasks)
        else {
            return Ok(());
        };
        let mut tensors = SmallVec::<[&TensorRef; 6]>::new();
        for &location in reads {
            let Some(tensor) = locate(location, graph, inputs, &[]) else { return Ok(()) };
            tensors.push(tensor);
        }
        lowered.repeat(call, pass, &tensors, result)
    }

    #[inline(never)]
    pub fn run(
        &self,
        call: Call<'_>,
        tasks: &[Task],
        inputs: &[Operand<'_>],
        give: &mut dyn FnMut(Tensor),
    ) -> Result<()> {
        let (context, graph) = (call.context, call.binding.graph);
        let mut made = SmallVec::<[Made; 3]>::new();
        for (entry, task) in self.entries.iter().zip(tasks) {
            let (mut results, mut reads) = (Results::new(), SmallVec::<[&TensorRef; 6]>::new());
            entry
                .reads
                .iter()
                .for_each(|&location| reads.push(located(location, graph, inputs, &made)));
            let mut view = None;
            match (task, &entry.lowered) {
                (Task::Pass(pass), Some(lowered)) => {
                    lowered.run(call, pass, &reads, &mut results)?
                }
                (&Task::Single(id), _) => match &graph[id].operation {
                    Operation::Routine(routine) => {
                        results.push(routine.run(context, &reads, Some(graph[id].dtype))?)
                    }
                    Operation::View(how) => {
                        view = Some(rearrange(call, how, &graph[id].shape, reads[0])?)
                    }
                    _ => unreachable!("other operations are part of a pass"),
                },
                _ => unreachable!("each pass is lowered"),
            }
            drop(reads);
            if let Some(mut view) = view {
                if let (Location::Made(source), true, None) =
                    (entry.reads[0], entry.inherits, &view.storage)
                {
                    view.storage = made[source].storage.take();
                }
                made.push(view);
            }
            for Tensor { raw, storage } in results.drain(..) {
                made.push(Made { raw, storage: Some(storage) });
            }
            entry.frees.iter().for_each(|&done| made[done].storage = None);
        }
        for &location in &self.outputs {
            let storage = if let Location::Made(index) = location {
                made[index].storage.take()
            } else {
                None
            };
            let x = located(location, graph, inputs, &made);
            give(match storage {
                Some(storage) => Tensor { raw: x.view().raw, storage },
                None => context.copy(x, None)?,
            });
        }
        Ok(())
    }
}

/// None for an input that is not a tensor.
#[inline(always)]
fn locate<'a>(
    location: Location,
    graph: &'a Graph,
    inputs: &[Operand<'a>],
    made: &'a [Made],
) -> Option<&'a TensorRef> {
    match location {
        Location::Input(index) => inputs[index].tensor(),
        Location::Captured(index) => Some(&graph.captured[index].1.tensor),
        Location::Made(index) => Some(&made[index]),
    }
}

#[inline(always)]
fn located<'a>(
    location: Location,
    graph: &'a Graph,
    inputs: &[Operand<'a>],
    made: &'a [Made],
) -> &'a TensorRef {
    locate(location, graph, inputs, made).expect("binding has checked the inputs")
}

fn rearrange(call: Call<'_>, how: &Rearrangement, shape: &[Id], x: &TensorRef) -> Result<Made> {
    let raw = match *how {
        Rearrangement::Axes(ref axes) => TensorRef { layout: with_axes(x, axes), ..*x },
        Rearrangement::Slice(axis, slice) => {
            let extent = x.shape()[axis];
            if slice.length(extent) != call.binding.size(shape[axis]) {
                let expected = format!("one within the extent {extent}");
                return Err(Error::argument("an index", slice.start, expected));
            }
            x.view().slice(axis as isize, slice.range(extent), slice.step)?.raw
        }
        Rearrangement::Reshape => {
            let shape = call.binding.shape(shape);
            Layout::check_shape(&shape, 1)?;
            match x.view().reshape(&shape) {
                Err(_) if shape.iter().product::<usize>() == x.len() => {
                    let Tensor { raw, storage } = call.context.to_shape(x, &shape)?;
                    return Ok(Made { raw, storage: Some(storage) });
                }
                view => view?.raw,
            }
        }
    };
    Ok(Made { raw, storage: None })
}
