//! Makes one step of a run of terms, whose values pass through the accumulator where they can.

use super::Lowering;
use crate::DType;
use crate::fuse::cpu::code::{Chain, Work};
use crate::fuse::cpu::expand::Origin;
use crate::fuse::cpu::link::{Linked, linked};
use axiswise_chain::{Action, Link, Place};

/// The time of a link, for each byte of an element.
const LINK_PICOS: usize = 3;

impl Lowering<'_> {
    pub(super) fn chain(&mut self, run: &[usize], dtype: DType) {
        let (terms, mut links) = (self.terms, Vec::new());
        let mut put = |action, place| links.push(Link { action, place, first: 0 });
        let (mut held, mut output) = (None, None);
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
                Linked::Unary(action) => put(action, Place::Local(0)),
                Linked::Store(action) => (held, store) = (None, action),
                Linked::Load(_) => {}
            }
            self.release(index);
            self.charge(index, LINK_PICOS);

            if let Some(port) = self.outputs[index] {
                self.touch(port, index);
                output.get_or_insert((port, terms[index].dtype.size()));
                put(store, Place::Output(port));
            }
            let last = self.last_uses[index];
            let passes_on = held.is_some()
                && run.get(position + 1) == Some(&last)
                && terms[last].inputs[..] != [index; 2];
            if last != 0 && !passes_on {
                let is_local = held.is_some() && last <= run[run.len() - 1];
                match is_local.then(|| self.free_locals.pop()).flatten() {
                    Some(local) => put(store, *self.places[index].insert(Place::Local(local))),
                    None => put(store, Place::Operand(self.register(index))),
                }
            }
        }
        let kernel = axiswise_chain::kernel(dtype).expect("links have a kernel");
        let (paired, is_lane) = (axiswise_chain::paired(&links), terms[run[0]].is_lane);
        let firsts =
            paired.iter().filter(|link| link.action.has_first()).map(|link| link.first).collect();
        self.code.chains += usize::from(!is_lane);
        self.emit(Work::Chain(Chain { kernel, links, paired, firsts, output }), is_lane);
    }
}
