//! Which terms the chain kernel can compute.

use super::terms::{Origin, Term};
use crate::{Binary, DType, Op, Unary};
use axiswise_chain::{Action, Statistic};

/// A term as work on a chain's accumulator.
#[derive(Clone, Copy)]
pub(super) enum Linked {
    /// With the first input in the accumulator, and with the second.
    Binary(Action, Action),
    Unary(Action),
    /// The term is its input, loaded by this action.
    Load(Action),
    /// The term is its input, stored by this action.
    Store(Action),
    Fold(Statistic),
}

/// The dtype of the chain that can compute `term`, and how.
pub(super) fn linked(terms: &[Term], term: &Term) -> Option<(DType, Linked)> {
    let input = &terms[*term.inputs.first()?];
    let alike = term.inputs.iter().all(|&input| terms[input].dtype == term.dtype);
    let (dtype, linked) = match term.origin {
        Origin::Map(Op::Unary(Unary::Tanh), _) if term.dtype != DType::F32 => return None,
        Origin::Map(op, _) if alike => (term.dtype, arithmetic(op)?),
        Origin::Fold(statistic) => (term.dtype, Linked::Fold(statistic)),
        Origin::Cast { saturate: false } => match Action::load(input.dtype, term.dtype) {
            Some(load) => (term.dtype, Linked::Load(load)),
            None => (input.dtype, Linked::Store(Action::store(term.dtype, input.dtype)?)),
        },
        _ => return None,
    };
    axiswise_chain::kernels(dtype).map(|_| (dtype, linked))
}

fn arithmetic(op: Op) -> Option<Linked> {
    use Action::*;
    Some(match op {
        Op::Binary(Binary::Add) => Linked::Binary(Add, Add),
        Op::Binary(Binary::Subtract) => Linked::Binary(Subtract, SubtractFrom),
        Op::Binary(Binary::Multiply) => Linked::Binary(Multiply, Multiply),
        Op::Binary(Binary::Divide) => Linked::Binary(Divide, DivideInto),
        Op::Unary(Unary::Square) => Linked::Unary(Square),
        Op::Unary(Unary::Abs) => Linked::Unary(Abs),
        Op::Unary(Unary::Negative) => Linked::Unary(Negative),
        Op::Unary(Unary::Sqrt) => Linked::Unary(Sqrt),
        Op::Unary(Unary::Round) => Linked::Unary(Round),
        Op::Unary(Unary::Exp) => Linked::Unary(Exp),
        Op::Unary(Unary::Tanh) => Linked::Unary(Tanh),
        _ => return None,
    })
}
