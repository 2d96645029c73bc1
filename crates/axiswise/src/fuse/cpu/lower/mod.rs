//! Joins terms into chains, and gives registers to those that must wait for a later step.

mod chain;

use super::code::{Code, Home, Port, Slot, Step, Work};
use super::expand::{Reducing, expand};
use super::link::linked;
use super::terms::{Origin, Term};
use crate::fuse::planner::{Graph, Pass};
use axiswise_cast::{cast, saturating_cast};
use axiswise_chain::Place;
use smallvec::SmallVec;

/// The time of the load and store around a step, for each byte of an element.
const STEP_PICOS: usize = 6;

struct Lowering<'a> {
    code: Code,
    terms: &'a [Term],
    /// By term: the last term that reads it, or 0.
    last_uses: Vec<usize>,
    /// By term: where it is while it is needed.
    places: Vec<Option<Place>>,
    /// By term: the port that it is written to.
    outputs: Vec<Option<Slot>>,
    /// Free registers of elements and of lanes, by the logarithm of their size.
    free: [[Vec<Slot>; 5]; 2],
    /// How many values wait in the locals of the chain that is being made.
    locals: usize,
    /// Those of the step that is being made.
    strided: SmallVec<[(Slot, u8); 4]>,
}

pub(super) fn lower(graph: &Graph, pass: &Pass, reducing: Reducing) -> Code {
    let (mut code, sinks) = (Code::default(), reducing == Reducing::InSinks);
    let terms = &expand(graph, pass, reducing, &mut code);
    code.splits = terms.iter().all(|term| match term.origin {
        Origin::Fold(statistic) => term.turn == 0 && statistic.merges(),
        Origin::Reduce(_) => false,
        _ => term.turn == 0,
    });
    let mut this = Lowering {
        code,
        terms,
        last_uses: vec![0; terms.len()],
        places: vec![None; terms.len()],
        outputs: vec![None; terms.len()],
        free: Default::default(),
        locals: 0,
        strided: SmallVec::new(),
    };
    let read = |port: &Port| pass.reads[port.tensor - pass.writes.len()];
    this.place_ports(|port| port.is_output || graph[read(port)].shape == pass.shape);
    for (index, term) in terms.iter().enumerate() {
        let reduces = matches!(term.origin, Origin::Reduce(_));
        let needed_until = if reduces && sinks { usize::MAX } else { index };
        for &input in &term.inputs {
            this.last_uses[input] = this.last_uses[input].max(needed_until);
            if let (Some(Place::Operand(port)), true) = (this.places[input], reduces) {
                this.code.ports[port as usize].is_reduced = true;
            }
        }
        if let Origin::Constant(constant) = term.origin {
            this.places[index] = Some(Place::Constant(this.add(Home::Constant(constant))));
        }
    }
    let computed: Vec<usize> = (0..terms.len()).filter(|&term| terms[term].is_computed()).collect();
    let chain = |term: usize| {
        let term = &terms[term];
        linked(terms, term).map(|(dtype, _)| (dtype, term.turn))
    };
    for run in computed.chunk_by(|&a, &b| chain(a).is_some() && chain(a) == chain(b)) {
        match chain(run[0]) {
            Some((dtype, _)) => this.chain(run, dtype),
            None => this.single(run[0]),
        }
    }
    let ports = this.code.ports.iter().filter(|port| !port.is_lane);
    let bytes = this.code.scratch[0] + ports.map(|port| port.dtype.size()).sum::<usize>();
    Code { bytes, ..this.code }
}

impl Lowering<'_> {
    /// Drivers follow the memory order of the first port, so those that are `whole` lead.
    fn place_ports(&mut self, whole: impl Fn(&Port) -> bool) {
        let numbered = self.terms.iter().enumerate();
        let mut ports: Vec<_> =
            numbered.filter_map(|(index, term)| Some((index, term.port()?))).collect();
        ports.sort_by_key(|(_, port)| (port.is_lane, !port.is_output, !whole(port), port.tensor));
        for ((term, port), slot) in ports.into_iter().zip(0..) {
            match port.is_output {
                true => self.outputs[term] = Some(slot),
                false => self.places[term] = Some(Place::Operand(slot)),
            }
            self.code.ports.push(port);
        }
    }

    fn add(&mut self, home: Home) -> Slot {
        self.code.homes.push(home);
        (self.code.ports.len() + self.code.homes.len() - 1) as Slot
    }

    fn free_list(&mut self, term: usize) -> &mut Vec<Slot> {
        let Term { is_lane, dtype, .. } = self.terms[term];
        &mut self.free[usize::from(is_lane)][dtype.size().ilog2() as usize]
    }

    /// It may be that of an input that was just released: the two then have the same elements.
    fn register(&mut self, term: usize) -> Slot {
        let (is_lane, size) = (self.terms[term].is_lane, self.terms[term].dtype.size());
        let slot = self.free_list(term).pop().unwrap_or_else(|| {
            let offset = self.code.scratch[usize::from(is_lane)];
            self.code.scratch[usize::from(is_lane)] += size;
            if !is_lane {
                return self.add(Home::Register { offset, size });
            }
            self.add(Home::Lanes { offset });
            self.add(Home::Spread { offset, size }) - 1
        });
        self.places[term] = Some(Place::Operand(slot));
        slot
    }

    /// Where `user` finds the term `input`.
    fn read(&mut self, input: usize, user: usize) -> Place {
        let place = self.places[input].expect("a term has a place until its last use");
        let spreads = self.terms[input].is_lane && !self.terms[user].runs_on_lanes();
        let Place::Operand(slot) = place else { return place };
        let slot = slot + Slot::from(spreads);
        if spreads || (slot as usize) < self.code.ports.len() {
            self.touch(slot, input);
        }
        Place::Operand(slot)
    }

    fn touch(&mut self, slot: Slot, term: usize) {
        let operand = (slot, self.terms[term].dtype.size() as u8);
        if !self.strided.iter().rev().take(8).any(|&known| known == operand) {
            self.strided.push(operand);
        }
    }

    /// Frees what `user` was the last to read.
    fn release(&mut self, user: usize) {
        for &input in &self.terms[user].inputs {
            if self.last_uses[input] == user && self.terms[input].is_computed() {
                match self.places[input].take() {
                    Some(Place::Local(_)) => self.locals -= 1,
                    Some(Place::Operand(slot)) => self.free_list(input).push(slot),
                    _ => {}
                }
            }
        }
    }

    fn emit(&mut self, work: Work, is_lane: bool) {
        self.code.steps.push(Step { work, is_lane, strided: std::mem::take(&mut self.strided) });
    }

    fn charge(&mut self, index: usize, picos_per_byte: usize) {
        let term = &self.terms[index];
        let own = if let Origin::Map(_, step) = term.origin { step.picos.into() } else { 0 };
        if !term.runs_on_lanes() {
            self.code.picos += own + picos_per_byte * term.dtype.size();
        }
    }

    fn single(&mut self, index: usize) {
        let (terms, term) = (self.terms, &self.terms[index]);
        let mut inputs = [0; 3];
        for (place, &input) in term.inputs.iter().enumerate() {
            let slot = self.read(input, index).index();
            inputs[place..].fill(slot);
            if let Some(port) = self.code.ports.get_mut(slot as usize) {
                port.is_chained = false;
            }
        }
        self.release(index);
        let (input, target) = (inputs[0], self.target(index));
        let work = match term.origin {
            Origin::Map(op, step) => Work::Map { op, step, inputs, target },
            Origin::Reduce(reduce) => Work::Reduce { reduce, input, target },
            Origin::Cast { saturate } => {
                let find = if saturate { saturating_cast } else { cast };
                let cast = find(terms[term.inputs[0]].dtype, term.dtype);
                let cast = cast.expect("the type rules ask for no cast from complex to real");
                Work::Cast { cast, input, target }
            }
            _ => unreachable!("the others are not computed, or only in a chain"),
        };
        self.charge(index, STEP_PICOS);
        self.emit(work, term.is_lane);
        self.copy_out(index, target);
    }

    /// Where a step puts a term: in its port, unless a later step reads it.
    fn target(&mut self, index: usize) -> Slot {
        let direct = self.outputs[index].filter(|_| self.last_uses[index] == 0);
        direct.inspect(|&port| self.touch(port, index));
        direct.unwrap_or_else(|| self.register(index))
    }

    /// Writes a term that went to a register, if it has a port.
    fn copy_out(&mut self, index: usize, input: Slot) {
        let Term { dtype, is_lane, .. } = self.terms[index];
        if let Some(target) = self.outputs[index].filter(|&port| port != input) {
            self.touch(target, index);
            let cast = cast(dtype, dtype).expect("every dtype copies");
            self.emit(Work::Cast { cast, input, target }, is_lane);
        }
    }
}
