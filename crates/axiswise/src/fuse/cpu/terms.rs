//! A pass as kernel calls, and the order in which to make them.

use super::code::{Port, Reduce};
use crate::{DType, Op};
use axiswise_chain::Statistic;
use axiswise_map::Step;
use smallvec::SmallVec;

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
    /// A reduction within a chain.
    Fold(Statistic),
    /// A reduction of a finished tile.
    Reduce(Reduce),
}

pub(super) struct Term {
    pub origin: Origin,
    pub inputs: SmallVec<[usize; 3]>,
    pub dtype: DType,
    pub is_lane: bool,
    /// The tensor that it is written to.
    pub write: Option<usize>,
    /// Work on elements takes the even turns, and work on lanes the odd ones.
    pub turn: usize,
}

impl Term {
    pub fn is_computed(&self) -> bool {
        !matches!(self.origin, Origin::Read(_) | Origin::Constant(_))
    }

    pub fn reduces(&self) -> bool {
        matches!(self.origin, Origin::Fold(_) | Origin::Reduce(_))
    }

    /// Whether its work is done once a lane.
    pub fn runs_on_lanes(&self) -> bool {
        self.is_lane && !self.reduces()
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
            is_chained: !is_output,
        })
    }
}

/// Sorts terms into turns, so that reductions which do not wait for each other share a chain.
/// Each is as early as it can be, and the work on elements as late.
pub(super) fn in_turns(mut terms: Vec<Term>) -> Vec<Term> {
    if !terms.iter().any(Term::reduces) {
        return terms;
    }
    for index in 0..terms.len() {
        let ready = |&input: &usize| terms[input].turn + usize::from(terms[input].reduces());
        let turn = terms[index].inputs.iter().map(ready).max().unwrap_or(0);
        let is_odd = terms[index].runs_on_lanes();
        terms[index].turn = turn + usize::from((turn % 2 == 1) != is_odd);
    }
    let mut needed = vec![None; terms.len()];
    for (index, term) in terms.iter_mut().enumerate().rev() {
        if let (Some(turn), true) = (needed[index], term.is_computed() && !term.is_lane) {
            term.turn = turn;
        }
        for &input in &term.inputs {
            needed[input] = Some(term.turn.min(needed[input].unwrap_or(usize::MAX)));
        }
    }
    let mut sorted: Vec<_> = terms.into_iter().enumerate().collect();
    sorted.sort_by_key(|(_, term)| (term.turn, matches!(term.origin, Origin::Reduce(_))));
    let mut places = vec![0; sorted.len()];
    sorted.iter().enumerate().for_each(|(place, &(index, _))| places[index] = place);
    let renumbered = |(_, mut term): (usize, Term)| {
        term.inputs.iter_mut().for_each(|input| *input = places[*input]);
        term
    };
    sorted.into_iter().map(renumbered).collect()
}
