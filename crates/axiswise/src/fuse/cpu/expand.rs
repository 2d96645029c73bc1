//! Spells a pass out as kernel calls, with the casts that the kernels need between them.

use super::code::{Code, Reduce, Variable};
use super::terms::{Origin, Term, in_turns};
use crate::fuse::operation::Operation;
use crate::fuse::planner::{Graph, Id, Pass};
use crate::{DType, Op, Reduction, Unary};
use axiswise_chain::Statistic;
use axiswise_map::{Argument, Constant};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

/// How the reductions of a pass are computed.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Reducing {
    /// Within chains where that can be done, which may leave a doubt.
    Quickly,
    /// By the kernels of the eager reductions.
    Carefully,
    /// Not at all: their inputs are left in place, for the sinks of the reduction driver.
    InSinks,
}

struct Expansion<'a> {
    graph: &'a Graph,
    code: &'a mut Code,
    reducing: Reducing,
    terms: Vec<Term>,
    reads: FxHashMap<Id, usize>,
    computed: FxHashMap<Id, usize>,
    /// By tensor, and whether it is seen lane by lane.
    ports: FxHashMap<(usize, bool), usize>,
    casts: FxHashMap<(usize, DType), usize>,
    /// By input: its mean, and whether that is a value of the graph already.
    means: FxHashMap<usize, (usize, bool)>,
}

/// Gives the terms in order, and leaves the constants in `code`.
pub(super) fn expand(graph: &Graph, pass: &Pass, reducing: Reducing, code: &mut Code) -> Vec<Term> {
    let reads = pass.reads.iter().copied().zip(pass.writes.len()..).collect();
    let (terms, computed, ports, casts, means) = Default::default();
    let mut this = Expansion { graph, code, reducing, terms, reads, computed, ports, casts, means };
    let sinks = reducing == Reducing::InSinks;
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
    in_turns(this.terms)
}

impl Expansion<'_> {
    fn push(
        &mut self,
        origin: Origin,
        inputs: SmallVec<[usize; 3]>,
        dtype: DType,
        is_lane: bool,
    ) -> usize {
        self.terms.push(Term { origin, inputs, dtype, is_lane, write: None, turn: 0 });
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
                let correction = reduce.correction.0.to_f64();
                if let Some(term) = self.fold(reduce.op, correction, first, value.dtype) {
                    return term;
                }
                // The length only chooses between kernels, and the longest suits any.
                let request =
                    reduce.op.request(graph[first].dtype, Some(value.dtype), usize::MAX >> 1);
                let reducer = request.expect("the expression has checked the dtypes").reducer();
                let reduce = Reduce { op: reduce.op, reducer, correction };
                let input = self.tensor(first, reducer.input, false);
                self.push(Origin::Reduce(reduce), smallvec![input], reducer.output, true)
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

    /// The reduction of `id` to `dtype`, if a chain can and may compute it.
    fn fold(&mut self, op: Reduction, correction: f64, id: Id, dtype: DType) -> Option<usize> {
        let from = self.graph[id].dtype;
        let is_exact = from == dtype || from.is_narrow_float() && dtype == DType::F32;
        axiswise_chain::kernels(dtype)
            .filter(|_| is_exact && self.reducing == Reducing::Quickly)?;
        let statistic = match op {
            Reduction::Sum => Statistic::Sum,
            Reduction::Mean => Statistic::Mean,
            Reduction::Max if self.graph[id].operation == Operation::Map(Op::Unary(Unary::Abs)) => {
                Statistic::Peak
            }
            Reduction::Max => Statistic::Max,
            Reduction::Norm => Statistic::Norm,
            Reduction::Min => Statistic::Min,
            Reduction::Var | Reduction::Std => {
                Statistic::Variance { correction, roots: op == Reduction::Std }
            }
            _ => return None,
        };
        let input = self.tensor(id, dtype, false);
        let inputs = match statistic {
            Statistic::Mean => return Some(self.mean(input, true)),
            Statistic::Variance { .. } => smallvec![input, self.mean(input, false)],
            _ => smallvec![input],
        };
        Some(self.push(Origin::Fold(statistic), inputs, dtype, true))
    }

    /// A variance shares the mean of its input, but two values cannot: each may be written.
    fn mean(&mut self, input: usize, is_value: bool) -> usize {
        let known = self.means.get(&input).copied().filter(|&(_, taken)| !(taken && is_value));
        let (fold, dtype) = (Origin::Fold(Statistic::Mean), self.terms[input].dtype);
        let (mean, taken) =
            known.unwrap_or_else(|| (self.push(fold, smallvec![input], dtype, true), false));
        self.means.insert(input, (mean, taken || is_value));
        mean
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
