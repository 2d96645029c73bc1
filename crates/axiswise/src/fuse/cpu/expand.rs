//! Spells a pass out as kernel calls, with the casts that the kernels need between them.

use super::code::{Code, Fold, Port, Variable};
use crate::fuse::operation::Operation;
use crate::fuse::planner::{Graph, Id, Pass};
use crate::{DType, Op};
use axiswise_map::{Argument, Constant, Step};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

#[derive(Clone, Copy)]
pub(super) enum Origin {
    /// A tensor of the pass, by its place.
    Read(usize),
    Constant(usize),
    Map(Op, Step),
    /// Between equal dtypes, without saturation, it copies.
    Cast {
        saturate: bool,
    },
    Reduce(Fold),
}

pub(super) struct Term {
    pub origin: Origin,
    pub inputs: SmallVec<[usize; 3]>,
    pub dtype: DType,
    pub is_lane: bool,
    /// The tensor that it is written to.
    pub write: Option<usize>,
}

impl Term {
    pub fn is_computed(&self) -> bool {
        !matches!(self.origin, Origin::Read(_) | Origin::Constant(_))
    }

    pub fn port(&self) -> Option<Port> {
        let read = if let Origin::Read(tensor) = self.origin { Some(tensor) } else { None };
        let (tensor, is_output) = (self.write.or(read)?, self.write.is_some());
        Some(Port {
            tensor,
            dtype: self.dtype,
            is_output,
            is_lane: self.is_lane,
            is_reduced: false,
        })
    }
}

struct Expansion<'a> {
    graph: &'a Graph,
    code: &'a mut Code,
    terms: Vec<Term>,
    reads: FxHashMap<Id, usize>,
    computed: FxHashMap<Id, usize>,
    /// By tensor, and whether it is seen lane by lane.
    ports: FxHashMap<(usize, bool), usize>,
    casts: FxHashMap<(usize, DType), usize>,
}

/// Gives the terms in order, and leaves the constants in `code`. With `sinks`, the results of the
/// reductions are the driver's to finish.
pub(super) fn expand(graph: &Graph, pass: &Pass, sinks: bool, code: &mut Code) -> Vec<Term> {
    let reads = pass.reads.iter().copied().zip(pass.writes.len()..).collect();
    let (terms, computed, ports, casts) = Default::default();
    let mut this = Expansion { graph, code, terms, reads, computed, ports, casts };
    for &id in &pass.body {
        let mut term = this.compute(id, pass.is_lane(graph, id));
        if !sinks {
            term = this.convert(term, graph[id].dtype);
        }
        this.computed.insert(id, term);
    }
    for (tensor, id) in pass.writes.iter().enumerate().filter(|_| !sinks) {
        this.terms[this.computed[id]].write = Some(tensor);
    }
    this.terms
}

impl Expansion<'_> {
    fn push(
        &mut self,
        origin: Origin,
        inputs: SmallVec<[usize; 3]>,
        dtype: DType,
        is_lane: bool,
    ) -> usize {
        self.terms.push(Term { origin, inputs, dtype, is_lane, write: None });
        self.terms.len() - 1
    }

    fn compute(&mut self, id: Id, is_lane: bool) -> usize {
        let (graph, value) = (self.graph, &self.graph[id]);
        let first = value.arguments[0];
        match value.operation {
            Operation::Map(op) => {
                let recipe = op.prepare(&graph.arguments(op, &value.arguments));
                let recipe = recipe.expect("the graph has checked the operands");
                let input = |(place, &argument): (usize, &Id)| {
                    let dtype = recipe.step.inputs[place];
                    match graph[argument].argument() {
                        _ if graph[argument].is_tensor() => self.tensor(argument, dtype, is_lane),
                        Argument::Tensor(_) => self.number((id, place), dtype, None),
                        _ => self.number((id, place), dtype, Some(recipe.constants[place])),
                    }
                };
                let inputs = value.arguments.iter().enumerate().map(input).collect();
                self.push(Origin::Map(op, recipe.step), inputs, recipe.step.output, is_lane)
            }
            Operation::Reduce(reduce) => {
                // The length only chooses between kernels, and the longest suits any.
                let request =
                    reduce.op.request(graph[first].dtype, Some(value.dtype), usize::MAX >> 1);
                let reducer = request.expect("the expression has checked the dtypes").reducer();
                let fold =
                    Fold { op: reduce.op, reducer, correction: reduce.correction.0.to_f64() };
                let input = self.tensor(first, reducer.input, false);
                self.push(Origin::Reduce(fold), smallvec![input], reducer.output, true)
            }
            ref cast => {
                let input = match graph[first].is_tensor() {
                    true => self.tensor(first, graph[first].dtype, is_lane),
                    false => self.number((id, 0), value.dtype, None),
                };
                let saturate = *cast == Operation::Cast { saturate: true };
                self.push(Origin::Cast { saturate }, smallvec![input], value.dtype, is_lane)
            }
        }
    }

    fn tensor(&mut self, id: Id, dtype: DType, is_lane: bool) -> usize {
        let term = self.computed.get(&id).copied().unwrap_or_else(|| {
            let tensor = self.reads[&id];
            self.ports.get(&(tensor, is_lane)).copied().unwrap_or_else(|| {
                let term =
                    self.push(Origin::Read(tensor), smallvec![], self.graph[id].dtype, is_lane);
                self.ports.insert((tensor, is_lane), term);
                term
            })
        });
        if self.terms[term].dtype == dtype {
            return term;
        }
        self.casts.get(&(term, dtype)).copied().unwrap_or_else(|| {
            let cast = self.convert(term, dtype);
            self.casts.insert((term, dtype), cast);
            cast
        })
    }

    fn convert(&mut self, term: usize, dtype: DType) -> usize {
        match self.terms[term] {
            Term { dtype: own, .. } if own == dtype => term,
            Term { is_lane, .. } => {
                self.push(Origin::Cast { saturate: false }, smallvec![term], dtype, is_lane)
            }
        }
    }

    /// `prepared` is what the type rules made of a weak number, or of its stand-in.
    fn number(&mut self, user: (Id, usize), dtype: DType, prepared: Option<Constant>) -> usize {
        let number = &self.graph[self.graph[user.0].arguments[user.1]];
        let constant = self.code.constants.len();
        let known = number.constant().map(|value| Constant::new(value, dtype));
        if known.is_none() && number.operation != Operation::Absent {
            self.code.variables.push(Variable { constant, user, dtype });
        }
        self.code.constants.push(prepared.or(known).unwrap_or_default());
        self.push(Origin::Constant(constant), smallvec![], dtype, false)
    }
}
