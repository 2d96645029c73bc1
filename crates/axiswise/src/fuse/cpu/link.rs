//! Which terms the chain kernel can compute.

use super::terms::{Origin, Term};
use crate::{Binary, DType, Op, Unary};
use axiswise_chain::Action;

/// The dtype of the chain that can compute `term`, and how.
pub(super) fn linked(terms: &[Term], term: &Term) -> Option<(DType, Action)> {
    let input = &terms[*term.inputs.first()?];
    let alike = term.inputs.iter().all(|&input| terms[input].dtype == term.dtype);
    let (dtype, action) = match term.origin {
        Origin::Map(op, _) if alike => (term.dtype, arithmetic(op)?),
        Origin::Fold(statistic) => (term.dtype, statistic.feed()),
        Origin::Cast { saturate: false } => match Action::load(input.dtype, term.dtype) {
            Some(load) => (term.dtype, load),
            None => (input.dtype, Action::store(term.dtype, input.dtype)?),
        },
        _ => return None,
    };
    axiswise_chain::kernels(dtype).map(|_| (dtype, action))
}

fn arithmetic(op: Op) -> Option<Action> {
    Some(match op {
        Op::Binary(Binary::Add) => Action::Add,
        Op::Binary(Binary::Subtract) => Action::Subtract,
        Op::Binary(Binary::Multiply) => Action::Multiply,
        Op::Binary(Binary::Divide) => Action::Divide,
        Op::Unary(Unary::Square) => Action::Square,
        Op::Unary(Unary::Abs) => Action::Abs,
        Op::Unary(Unary::Negative) => Action::Negative,
        Op::Unary(Unary::Sqrt) => Action::Sqrt,
        Op::Unary(Unary::Round) => Action::Round,
        Op::Unary(Unary::Exp) => Action::Exp,
        Op::Unary(Unary::Tanh) => Action::Tanh,
        _ => return None,
    })
}
