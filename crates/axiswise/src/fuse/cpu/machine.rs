//! Runs code on one tile.
#![allow(unsafe_code)]

use super::bound::Bound;
use super::code::{Chain, Home, Reduce, Slot, Step, Work};
use super::lookout::{Lookout, Sight};
use axiswise_chain::{Ahead, Direction, Folding, Links, Run};
use axiswise_map::Constant;
use axiswise_span::{Input, Span};
use smallvec::SmallVec;
use std::{mem::MaybeUninit, ptr::null_mut};

/// Takes a reduction that is not a fold, with its input and where its results go.
type Reducing<'a> = dyn FnMut(&Reduce, Input, *mut u8) + 'a;

/// A tile, and the memory for its registers.
#[derive(Clone, Copy)]
pub(super) struct Frame {
    pub rows: usize,
    pub columns: usize,
    /// The memory for registers of elements and of lanes, and how many each register has room for.
    pub registers: [(*mut u8, usize); 2],
    /// How its lanes lie, and the memory for the states of their reductions.
    pub folding: Folding,
    /// Whether stores to the outputs may bypass the caches.
    pub stream: bool,
}

impl Frame {
    /// A tile without lanes, whose registers have room for `capacity` elements.
    #[inline]
    pub fn new([rows, columns]: [usize; 2], scratch: *mut u8, capacity: usize) -> Frame {
        let (direction, states, doubt) = (Direction::Whole, null_mut(), std::ptr::null());
        let folding = Folding { direction, states, length: 1.0, sums: None, doubt };
        Frame { rows, columns, registers: [(scratch, capacity); 2], folding, stream: false }
    }

    #[inline]
    pub fn lanes(&self) -> usize {
        match self.folding.direction {
            Direction::Along => self.rows,
            Direction::Down => self.columns,
            Direction::Whole => 1,
        }
    }
}

/// One thread's table of operands: the ports, then the homes.
pub(super) struct Machine {
    operands: SmallVec<[MaybeUninit<Input>; 24]>,
    /// What the chains of the next tile prefetch between them.
    ahead: SmallVec<[Ahead; 4]>,
    sight: Sight,
}

impl Machine {
    /// It is to be [`place`](Self::place)d before it is given ports.
    #[inline(always)]
    pub fn new() -> Self {
        Machine { operands: SmallVec::new(), ahead: SmallVec::new(), sight: Sight::Near }
    }

    /// Sets the operands that are not ports, for frames with the memory and columns of this one.
    #[inline(always)]
    pub fn place(&mut self, bound: &Bound<'_>, frame: &Frame) {
        let (code, [elements, lanes]) = (bound.code, frame.registers);
        let (count, direction) = (code.ports.len() + code.homes.len(), frame.folding.direction);
        if count > self.operands.capacity() {
            self.operands.grow(count);
        }
        // SAFETY: it has the capacity, and its elements need no value.
        unsafe { self.operands.set_len(count) };
        let at =
            |(start, capacity): (*mut u8, usize), offset| start.wrapping_add(offset * capacity);
        let constants = &bound.constants[..];
        for (operand, &home) in self.operands[code.ports.len()..].iter_mut().zip(&code.homes) {
            operand.write(match home {
                Home::Constant(index) => Input::scalar(constants[index].as_ptr()),
                Home::Register { offset, size } => {
                    Input::rows(at(elements, offset), (frame.columns * size) as isize)
                }
                Home::Lanes { offset } => Input::row(at(lanes, offset)),
                Home::Spread { offset, size } => Input {
                    data: at(lanes, offset),
                    row_stride: if direction == Direction::Along { size as isize } else { 0 },
                    splat: direction != Direction::Down,
                },
            });
        }
    }

    #[inline(always)]
    pub fn operands(&mut self) -> &mut [MaybeUninit<Input>] {
        &mut self.operands
    }

    /// Has the next run prefetch for a port whose tile starts at `data`.
    #[inline(always)]
    pub fn look_ahead(&mut self, data: *const u8, lookout: Option<Lookout>) {
        if let Some(Lookout { distance, step, sight }) = lookout {
            self.sight = sight;
            self.ahead.push(Ahead { start: data.wrapping_offset(distance), step });
        }
    }

    /// `fitted` has, by step, the links that replace a chain's own where its operands ask for that.
    ///
    /// # Safety
    /// It was placed for `frame`, whose memory is as large as the code asks. Each port holds the
    /// frame's elements or lanes, and the outputs are apart from all else.
    #[inline(never)]
    pub unsafe fn run(
        &mut self,
        bound: &Bound<'_>,
        frame: &Frame,
        fitted: &[Option<Links>],
        reduce: &mut Reducing<'_>,
    ) {
        let (operands, lanes) = (self.operands.as_ptr().cast::<Input>(), frame.lanes());
        let isa = bound.context.isa();
        // SAFETY: the caller's promise, and each step's operands have its kernel's dtypes.
        unsafe {
            for (index, step) in bound.code.steps.iter().enumerate() {
                let Work::Chain(Chain { kernels, links, folds, is_long, .. }) = &step.work else {
                    self.run_single(bound, step, frame, reduce);
                    continue;
                };
                let fitted = fitted.get(index).and_then(Option::as_ref);
                let (mut extents, mut ahead) = ([1, lanes], &mut [][..]);
                if !step.is_lane {
                    extents = [frame.rows, frame.columns];
                    if frame.stream && fitted.is_none() && folds.is_empty() {
                        extents = self.joined(step, frame);
                    }
                    if *is_long || self.sight == Sight::Near || bound.code.long_chains == 0 {
                        ahead = &mut self.ahead[..];
                    }
                }
                let (links, [rows, columns]) = (fitted.unwrap_or(links), extents);
                let is_down = frame.folding.direction == Direction::Down;
                let (kernels, links, locals) = match links.shortcut(isa, operands, is_down) {
                    Some((kernels, link)) => (kernels, link, 0),
                    None => (*kernels, &links.links[..], links.locals),
                };
                let (stream, folding) = (frame.stream && !step.is_lane, &frame.folding);
                let run =
                    Run { rows, columns, links, locals, operands, stream, ahead, folds, folding };
                kernels.call(isa, &run);
                if ahead.is_empty() {
                    continue;
                } else if self.sight == Sight::Near {
                    self.ahead.clear();
                    continue;
                }
                // The next chain goes on from there.
                for ahead in ahead {
                    *ahead = ahead.after(rows * columns);
                }
            }
        }
        self.ahead.clear();
    }

    /// Runs a step that is not a chain.
    #[inline(never)]
    unsafe fn run_single(
        &self,
        bound: &Bound<'_>,
        step: &Step,
        frame: &Frame,
        reduce: &mut Reducing<'_>,
    ) {
        let (isa, ports) = (bound.context.isa(), bound.code.ports.len());
        // SAFETY: as for `run`.
        unsafe {
            let operand = |slot: Slot| self.operands[slot as usize].assume_init();
            let [rows, columns] =
                if step.is_lane { [1, frame.lanes()] } else { self.joined(step, frame) };
            let span = |inputs: [Input; 3], target: Slot| Span {
                rows,
                target_stride: operand(target).row_stride,
                stream: frame.stream && !step.is_lane && (target as usize) < ports,
                ..Span::row(columns, operand(target).data.cast_mut(), inputs)
            };
            match &step.work {
                Work::Map { op, step, inputs, target } => {
                    let inputs = inputs.map(operand);
                    match step.check {
                        Some(check)
                            if !check.passes(isa, step.inputs[1], inputs[1], rows, columns) =>
                        {
                            bound.failure.get_or_init(|| (*op, check));
                            // Later steps still run, on what is at least initialised.
                            let zeros = [Input::scalar(const { &Constant::ZERO }.as_ptr()); 3];
                            axiswise_cast::copy_kernel(step.output).call(isa, &span(zeros, *target))
                        }
                        _ => step.kernel.call(isa, &span(inputs, *target)),
                    }
                }
                Work::Cast { cast, input, target } => {
                    cast.run_span(isa, &span([operand(*input); 3], *target))
                }
                Work::Reduce { reduce: reduction, input, target } => {
                    reduce(reduction, operand(*input), operand(*target).data.cast_mut())
                }
                Work::Chain(_) => unreachable!("`run` takes those"),
            }
        }
    }

    /// The frame's extents, with its rows as one if they follow each other in every operand.
    #[inline(always)]
    unsafe fn joined(&self, step: &Step, frame: &Frame) -> [usize; 2] {
        let follows = |&(slot, size): &(Slot, u8)| {
            // SAFETY: the caller has set every operand.
            let Input { row_stride, splat, .. } =
                unsafe { self.operands[slot as usize].assume_init() };
            row_stride == if splat { 0 } else { (frame.columns * size as usize) as isize }
        };
        if step.strided.iter().all(follows) {
            [1, frame.rows * frame.columns]
        } else {
            [frame.rows, frame.columns]
        }
    }
}
