//! A plan as a listing.

use super::graph::{Graph, Id};
use super::passes::Task;
use crate::Scalar;
use crate::fuse::operation::{Operation, Rearrangement, Slice};
use rustc_hash::FxHashMap;
use std::fmt::Write;

/// How deep the arithmetic on a number is spelt out.
const SHOWN_DEPTH: usize = 4;

/// An input by its name, or a number as a formula.
pub(super) fn number_text(graph: &Graph, id: Id) -> String {
    formula(graph, id, SHOWN_DEPTH)
}

fn formula(graph: &Graph, id: Id, depth: usize) -> String {
    let value = &graph[id];
    match &value.operation {
        Operation::Input(name) | Operation::Symbol(name) => name.to_string(),
        Operation::Constant(number) => match number.0 {
            Scalar::Float(float) => format!("{float:?}"),
            other => other.to_string(),
        },
        Operation::Absent => "none".to_owned(),
        _ if depth == 0 => "…".to_owned(),
        _ => call(graph, id, |id| formula(graph, id, depth - 1)),
    }
}

fn call(graph: &Graph, id: Id, name: impl Fn(Id) -> String) -> String {
    let value = &graph[id];
    let slice = |&Slice { start, end, step }| match end {
        isize::MAX => format!("{start}.. by {step}"),
        _ => format!("{start}..{end} by {step}"),
    };
    let (function, option) = match &value.operation {
        Operation::Map(op) => (op.name(), None),
        Operation::Cast { saturate } => (
            "astype",
            Some(format!("{}{}", value.dtype, if *saturate { ", saturate" } else { "" })),
        ),
        Operation::Length(range) => ("length", Some(slice(range))),
        Operation::Reduce(reduce) => (reduce.op.name(), Some(axes_text(reduce.axes))),
        Operation::View(Rearrangement::Slice(axis, range)) => {
            ("slice", Some(format!("axis {axis}, {}", slice(range))))
        }
        Operation::View(Rearrangement::Reshape) => ("reshape", None),
        Operation::View(_) => ("view", None),
        Operation::Routine(routine) => (routine.name(), None),
        _ => ("broadcast", None),
    };
    let parts: Vec<_> = value.arguments.iter().map(|&id| name(id)).chain(option).collect();
    format!("{function}({})", parts.join(", "))
}

fn axes_text(axes: u64) -> String {
    format!("axes {:?}", (0..64).filter(|axis| axes >> axis & 1 == 1).collect::<Vec<_>>())
}

pub(in crate::fuse) fn explain(graph: &Graph, tasks: &[Task]) -> String {
    let mut names = FxHashMap::<Id, String>::default();
    names.extend(graph.captured.iter().zip(0..).map(|(&(id, _), n)| (id, format!("tensor{n}"))));
    let mut temporaries = 0..;
    for task in tasks {
        let ids = match task {
            Task::Pass(pass) => &pass.body[..],
            Task::Single(id) => std::slice::from_ref(id),
        };
        for &id in ids {
            names.entry(id).or_insert_with(|| format!("%{}", temporaries.next().unwrap_or(0)));
        }
    }
    let name = |id: Id| names.get(&id).cloned().unwrap_or_else(|| number_text(graph, id));
    let list = |ids: &[Id]| ids.iter().map(|&id| name(id)).collect::<Vec<_>>().join(", ");
    let typed = |id: Id, shape: &[Id]| match graph[id].is_tensor() {
        true => format!("{}: {}[{}]", name(id), graph[id].dtype, list(shape)),
        false => format!("{}: float", name(id)),
    };
    let line = |id: Id| format!("{} = {}", typed(id, &graph[id].shape), call(graph, id, name));
    let mut returned = vec![false; graph.values.len()];
    for mut id in graph.outputs.iter().copied() {
        returned[id as usize] = true;
        while let Operation::View(_) = graph[id].operation {
            id = graph[id].arguments[0];
            returned[id as usize] = true;
        }
    }
    let stored = |&id: &Id| name(id) + if returned[id as usize] { "" } else { " (intermediate)" };

    let (mut text, mut count) = (String::new(), 0);
    let mut put = |line: String| writeln!(text, "{line}").expect("a string takes any text");
    graph.inputs.iter().for_each(|(id, shape)| put(format!("input {}", typed(*id, shape))));
    graph
        .captured
        .iter()
        .for_each(|(id, _)| put(format!("input {}", typed(*id, &graph[*id].shape))));
    for task in tasks {
        let (title, body, writes) = match task {
            Task::Single(id) if matches!(graph[*id].operation, Operation::View(_)) => {
                put(line(*id));
                continue;
            }
            Task::Single(id) => {
                ("on its own".to_owned(), std::slice::from_ref(id), std::slice::from_ref(id))
            }
            Task::Pass(pass) => {
                let reducing = pass
                    .axes
                    .map_or(String::new(), |axes| format!(", reducing {}", axes_text(axes)));
                (
                    format!("over [{}]{reducing}", list(&pass.shape)),
                    &pass.body[..],
                    &pass.writes[..],
                )
            }
        };
        count += 1;
        put(format!("pass {count}, {title}:"));
        body.iter().for_each(|&id| put(format!("    {}", line(id))));
        put(format!("    store {}", writes.iter().map(stored).collect::<Vec<_>>().join(", ")));
    }
    put(format!("return {}", list(&graph.outputs)));
    text
}
