//! Makes one step of a run of terms, whose values wait in the chain's locals where they can.

use super::Lowering;
use crate::DType;
use crate::fuse::cpu::code::{Chain, Work};
use crate::fuse::cpu::link::linked;
use crate::fuse::cpu::terms::Origin;
use axiswise_chain::{Action, Fold, LOCALS, Link, Links, Place, Statistic, Target};
use smallvec::SmallVec;

/// The time of a link, for each byte of an element.
const LINK_PICOS: usize = 4;

impl Lowering<'_> {
    pub(super) fn chain(&mut self, run: &[usize], dtype: DType) {
        let (terms, end) = (self.terms, run[run.len() - 1]);
        let (mut links, mut folds, mut values) = (Vec::new(), Vec::new(), 0);
        for &index in run {
            let (term, last) = (&terms[index], self.last_uses[index]);
            let (mut action, mut inputs) = self.operation(index);
            self.release(index);
            self.charge(index, 0);
            let mut put = |action, inputs: &[Place], target| {
                links.push(Link::new(action, inputs.iter().copied(), target))
            };
            if let Origin::Fold(statistic) = term.origin {
                let first = folds.len() as u32;
                put(action, &inputs, Target::Folds([first, first + 1, 0]));
                if action == Action::FeedDeviations {
                    folds.push((index, Statistic::Drift));
                }
                folds.push((index, statistic));
                continue;
            }
            if last != 0 {
                let is_own = term.dtype == dtype;
                let (place, target) = if is_own && last <= end && self.locals < LOCALS {
                    (self.locals, values) = (self.locals + 1, values + 1);
                    (Place::Local(values - 1), Target::Local(values - 1))
                } else {
                    let register = self.register(index);
                    (Place::Operand(register), Target::Operand(register))
                };
                put(action, &inputs, target);
                self.places[index] = Some(place);
                if is_own {
                    (action, inputs) = (Action::Load, [place].into_iter().collect());
                }
            }
            if let Some(port) = self.outputs[index] {
                self.touch(port, index);
                put(action, &inputs, Target::Output(port));
            }
        }
        let kernels = axiswise_chain::kernels(dtype).expect("links have a kernel");
        let (links, is_lane) = (Links::new(&links, values as usize), terms[run[0]].runs_on_lanes());
        let is_long = links.links.iter().any(|link| link.action().is_long());
        if !is_lane {
            self.code.chains += 1;
            self.code.long_chains += usize::from(is_long);
            self.code.picos += links.links.len() * LINK_PICOS * dtype.size();
        }
        let fold = |&(index, statistic): &(usize, Statistic)| Fold {
            statistic,
            target: if statistic == Statistic::Drift { 0 } else { self.target(index) },
        };
        let (indices, folds): (_, Vec<_>) = (&folds, folds.iter().map(fold).collect());
        let chain = Chain { kernels, links, folds: folds.clone(), size: dtype.size(), is_long };
        self.emit(Work::Chain(chain), is_lane);
        for (&(index, statistic), fold) in indices.iter().zip(folds) {
            if statistic != Statistic::Drift {
                self.copy_out(index, fold.target);
            }
        }
    }

    /// A term's action, and where it finds its inputs.
    fn operation(&mut self, index: usize) -> (Action, SmallVec<[Place; 3]>) {
        let (terms, term) = (self.terms, &self.terms[index]);
        let (_, mut action) = linked(terms, term).expect("the run is of links");
        let mut inputs = term.inputs.clone();
        if action == Action::Multiply && inputs[0] == inputs[1] {
            action = Action::Square;
            inputs.pop();
        }
        if action.commutes() {
            // Loops take a splat second. The ports of broadcast tensors come after the others.
            inputs.sort_by_key(|&input| match (terms[input].origin, self.places[input]) {
                (Origin::Constant(_), _) => u32::MAX,
                _ if terms[input].is_lane && !term.runs_on_lanes() => u32::MAX - 1,
                (Origin::Read(_), Some(port)) => 1 + port.index(),
                _ => 0,
            });
        }
        (action, inputs.iter().map(|&input| self.read(input, index)).collect())
    }
}
