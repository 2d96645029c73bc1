//! Checks a call's inputs, and gives every size and number its value.

use super::explain::number_text;
use super::graph::{Graph, Id};
use super::numbers::evaluate;
use crate::fuse::operation::Operation;
use crate::tensor::Dims;
use crate::{Error, Operand, Result, Scalar};
use smallvec::SmallVec;

const CONSTANT: u32 = u32::MAX;

/// How the numbers that vary from call to call come about. They are numbered in that order.
pub(in crate::fuse) struct Signature {
    /// By value: its place among those numbers.
    places: Vec<u32>,
    /// What is computed from other numbers.
    derived: Vec<Id>,
    /// Those of them that are extents.
    extents: Vec<Id>,
    /// The input axes whose extent is not a symbol's first mention: the input, the axis, the size.
    expected: Vec<(usize, usize, Id)>,
}

/// The numbers of one call.
pub(in crate::fuse) struct Binding<'a> {
    pub graph: &'a Graph,
    places: &'a [u32],
    numbers: SmallVec<[Scalar; 8]>,
}

impl Signature {
    pub fn new(graph: &Graph) -> Result<Signature> {
        let (mut places, mut count) = (vec![CONSTANT; graph.values.len()], 0..);
        let (mut derived, mut expected) = (Vec::new(), Vec::new());
        for (input, (id, shape)) in graph.inputs.iter().enumerate() {
            if !graph[*id].is_tensor() {
                places[*id as usize] = count.next().unwrap_or_default();
            }
            for (axis, &size) in shape.iter().enumerate() {
                match (&graph[size].operation, places[size as usize]) {
                    (Operation::Symbol(_), CONSTANT) => {
                        places[size as usize] = count.next().unwrap_or_default()
                    }
                    _ => expected.push((input, axis, size)),
                }
            }
        }
        for id in graph.ids().filter(|&id| !graph[id].is_tensor()) {
            match &graph[id].operation {
                Operation::Symbol(name) if places[id as usize] == CONSTANT => {
                    return Err(Error::argument("a symbol", name, "one that an input's shape has"));
                }
                _ if graph[id].arguments.is_empty() => {}
                _ => {
                    places[id as usize] = count.next().unwrap_or_default();
                    derived.push(id);
                }
            }
        }
        let mut extents: Vec<Id> =
            graph.values.iter().flat_map(|value| &value.shape).copied().collect();
        extents.retain(|&id| match &graph[id].operation {
            Operation::Constant(extent) => extent.0.to_f64() < 0.0,
            other => !matches!(other, Operation::Symbol(_)),
        });
        extents.sort_unstable();
        extents.dedup();
        Ok(Signature { places, derived, extents, expected })
    }

    #[inline]
    pub fn unbound<'a>(&'a self, graph: &'a Graph) -> Binding<'a> {
        Binding { graph, places: &self.places, numbers: SmallVec::new() }
    }

    #[inline]
    pub fn bind(&self, binding: &mut Binding<'_>, inputs: &[Operand<'_>]) -> Result<()> {
        let graph = binding.graph;
        if inputs.len() != graph.inputs.len() {
            return Err(Error::argument("the number of inputs", inputs.len(), graph.inputs.len()));
        }
        for ((id, shape), input) in graph.inputs.iter().zip(inputs) {
            let value = &graph[*id];
            match *input {
                Operand::Tensor(x)
                    if value.is_tensor() && x.dtype == value.dtype && x.rank() == shape.len() =>
                {
                    for (&size, &extent) in shape.iter().zip(x.shape()) {
                        if self.places[size as usize] as usize == binding.numbers.len() {
                            binding.numbers.push(Scalar::Int(extent as i128));
                        }
                    }
                }
                Operand::Scalar(number)
                    if !value.is_tensor() && !matches!(number, Scalar::Complex(_)) =>
                {
                    binding.numbers.push(Scalar::Float(number.to_f64()))
                }
                _ => return Err(wrong_input(graph, *id, input)),
            }
        }
        for &id in &self.derived {
            let number = evaluate(graph, &graph[id], |id| binding.number(id))?;
            binding.numbers.push(number);
        }
        if let Some(&id) = self.extents.iter().find(|&&id| binding.number(id).to_f64() < 0.0) {
            let value = format!("{} = {}", number_text(graph, id), binding.number(id));
            return Err(Error::argument("an extent", value, "one that is not negative"));
        }
        for &(input, axis, size) in &self.expected {
            let extent = inputs[input].tensor().map_or(0, |x| x.shape()[axis]);
            if extent != binding.size(size) {
                let name = number_text(graph, graph.inputs[input].0);
                return Err(binding.conflict(size, format!("axis {axis} of {name}"), extent));
            }
        }
        match graph.equalities.iter().find(|&&[a, b]| binding.size(a) != binding.size(b)) {
            Some(&[a, b]) => Err(binding.conflict(a, size_text(graph, b), binding.size(b))),
            None => Ok(()),
        }
    }
}

impl Binding<'_> {
    #[inline]
    pub fn number(&self, id: Id) -> Scalar {
        match self.numbers.get(self.places[id as usize] as usize) {
            Some(&number) => number,
            None => self.graph[id].constant().unwrap_or(Scalar::Bool(false)),
        }
    }

    #[inline]
    pub fn size(&self, id: Id) -> usize {
        if let Scalar::Int(extent) = self.number(id) { extent as usize } else { 0 }
    }

    #[inline]
    pub fn shape(&self, sizes: &[Id]) -> Dims<usize> {
        let mut shape = Dims::new();
        sizes.iter().for_each(|&size| shape.push(self.size(size)));
        shape
    }

    #[cold]
    fn conflict(&self, size: Id, right: String, right_size: usize) -> Error {
        let (left, left_size) = (size_text(self.graph, size), self.size(size));
        Error::SizeConflict { left, left_size, right, right_size }
    }
}

fn size_text(graph: &Graph, size: Id) -> String {
    match graph[size].constant() {
        Some(_) => "a fixed extent".to_owned(),
        None => number_text(graph, size),
    }
}

#[cold]
fn wrong_input(graph: &Graph, id: Id, input: &Operand<'_>) -> Error {
    let given = match input {
        Operand::Tensor(x) => format!("{}{:?}", x.dtype, x.shape()),
        Operand::Scalar(number) => number.to_string(),
        Operand::Absent => "absent".to_owned(),
    };
    let (value, name) = (&graph[id], number_text(graph, id));
    let expected = match value.is_tensor() {
        true => format!("a tensor of {} and rank {} for {name}", value.dtype, value.shape.len()),
        false => format!("a real number for {name}"),
    };
    Error::argument("an input", given, expected)
}
