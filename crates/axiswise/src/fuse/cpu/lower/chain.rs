//! Makes one step of a run of terms, whose values pass through the accumulator where they can.

use super::Lowering;
use crate::DType;
use crate::fuse::cpu::code::{Chain, Work};
use crate::fuse::cpu::link::{Linked, linked};
use crate::fuse::cpu::terms::Origin;
use axiswise_chain::{Action, Fold, Link, Place, Statistic};

/// The time of a link, for each byte of an element.
const LINK_PICOS: usize = 3;

impl Lowering<'_> {
    pub(super) fn chain(&mut self, run: &[usize], dtype: DType) {
        let (terms, mut links) = (self.terms, Vec::new());
        let mut put = |action, place| links.push(Link::new(action, place));
        let (mut held, mut output, mut folds) = (None, None, Vec::new());
        for (position, &index) in run.iter().enumerate() {
            let (_, how) = linked(terms, &terms[index]).expect("the run is of links");
            let inputs = &terms[index].inputs;
            // What the accumulator holds comes first, and a constant second.
            let rank = |input: usize| {
                (held == Some(input), !matches!(terms[input].origin, Origin::Constant(_)))
            };
            let flipped = inputs.len() == 2 && rank(inputs[1]) > rank(inputs[0]);
            let (first, mut store) = (inputs[usize::from(flipped)], Action::Store);
            if held != Some(first) {
                put(
                    if let Linked::Load(load) = how { load } else { Action::Load },
                    self.read(first, index),
                );
            }
            held = Some(index);
            match how {
                Linked::Binary(_, action) if flipped => put(action, self.read(inputs[0], index)),
                Linked::Binary(action, _) => put(action, self.read(inputs[1], index)),
                Linked::Unary(action) => put(action, Place::NONE),
                Linked::Store(action) => (held, store) = (None, action),
                Linked::Load(_) => {}
                Linked::Fold(statistic) => {
                    put(statistic.feed(), Place::Fold(folds.len() as u32));
                    folds.push((index, statistic));
                    held = Some(first);
                }
            }
            self.release(index);
            self.charge(index, LINK_PICOS);
            if let Linked::Fold(_) = how {
                continue;
            }

            if let Some(port) = self.outputs[index] {
                self.touch(port, index);
                output.get_or_insert((port, terms[index].dtype.size()));
                put(store, Place::Output(port));
            }
            let last = self.last_uses[index];
            // Folds leave the accumulator as it is.
            let keeps = |&&next: &&usize| {
                next < last && terms[next].reduces() && terms[next].inputs[0] == index
            };
            let passes_on = held.is_some()
                && run[position + 1..].iter().find(|next| !keeps(next)) == Some(&last)
                && terms[last].inputs[..] != [index; 2];
            if last != 0 && !passes_on {
                let is_local = held.is_some() && last <= run[run.len() - 1];
                match is_local.then(|| self.free_locals.pop()).flatten() {
                    Some(local) => put(store, *self.places[index].insert(Place::Local(local))),
                    None => put(store, Place::Operand(self.register(index))),
                }
            }
        }
        let kernels = axiswise_chain::kernels(dtype).expect("links have a kernel");
        let (paired, is_lane) =
            (axiswise_chain::paired(&links, |_| false), terms[run[0]].runs_on_lanes());
        let firsts =
            paired.iter().filter(|link| link.action.has_first()).map(|link| link.first).collect();
        self.code.chains += usize::from(!is_lane);
        let fold = |&(index, statistic): &(usize, Statistic)| Fold {
            statistic,
            target: if statistic == Statistic::Drift { 0 } else { self.target(index) },
        };
        let (indices, folds): (_, Vec<_>) = (&folds, folds.iter().map(fold).collect());
        let chain = Chain {
            kernels,
            links,
            paired,
            firsts,
            folds: folds.clone(),
            size: dtype.size(),
            output,
        };
        self.emit(Work::Chain(chain), is_lane);
        for (&(index, _), fold) in indices.iter().zip(folds) {
            self.copy_out(index, fold.target);
        }
    }
}
