//! Runs code on one tile.
#![allow(unsafe_code)]

use super::code::{Chain, Code, Fold, Home, Slot, Step, Variable, Work};
use crate::elementwise::call::{failed, refused};
use crate::fuse::operation::{Class, Operation};
use crate::fuse::planner::Binding;
use crate::{Binary, Context, Isa, Op, Result, Scalar};
use axiswise_chain::{Ahead, Run};
use axiswise_map::{Argument, Check, Constant};
use axiswise_span::{Input, Span};
use smallvec::SmallVec;
use std::{borrow::Cow, sync::OnceLock};

/// A pass whose ports and registers take more than this finds its inputs in memory.
const FAR_BYTES: usize = 16 << 20;
/// Elements that lie further apart than this are not prefetched.
const WIDEST_PREFETCHED: usize = 32;

/// Code with the numbers of one call. Threads share it.
pub(super) struct Bound<'a> {
    pub context: &'a Context,
    pub code: &'a Code,
    constants: Cow<'a, [Constant]>,
    failure: OnceLock<(Op, Check)>,
}

impl<'a> Bound<'a> {
    #[inline(always)]
    pub fn new(context: &'a Context, code: &'a Code, binding: &Binding<'_>) -> Result<Self> {
        let mut bound = Bound::unbound(context, code);
        bound.bind(binding).map(|()| bound)
    }

    /// With stand-ins for the numbers that vary.
    #[inline(always)]
    pub fn unbound(context: &'a Context, code: &'a Code) -> Self {
        Bound { context, code, constants: Cow::from(&code.constants), failure: OnceLock::new() }
    }

    #[inline(always)]
    pub fn bind(&mut self, binding: &Binding<'_>) -> Result<()> {
        for variable in &self.code.variables {
            self.constants.to_mut()[variable.constant] = constant(variable, binding)?;
        }
        Ok(())
    }

    /// Whether a pass over `len` elements should prefetch its inputs.
    #[inline]
    pub fn is_far(&self, len: usize) -> bool {
        len.saturating_mul(self.code.bytes) >= FAR_BYTES
    }

    /// What went wrong in a tile. The outputs then hold anything.
    #[inline]
    pub fn outcome(&self) -> Result<()> {
        self.failure.get().map_or(Ok(()), |&(op, check)| Err(failed(op, check)))
    }
}

fn constant(variable: &Variable, binding: &Binding<'_>) -> Result<Constant> {
    let (graph, (user, place)) = (binding.graph, variable.user);
    let (user, id) = (&graph[user], graph[user].arguments[place]);
    match (&user.operation, binding.number(id)) {
        // An integer may be out of range, and `nextafter` rounds its target.
        (&Operation::Map(op), number)
            if graph[id].class == Class::Weak
                && (!matches!(number, Scalar::Float(_)) || op == Op::Binary(Binary::Nextafter)) =>
        {
            let mut arguments = graph.arguments(op, &user.arguments);
            arguments[place] = Argument::Scalar(number);
            Ok(op.prepare(&arguments).map_err(|refusal| refused(op, refusal))?.constants[place])
        }
        (_, number) => Ok(Constant::new(number, variable.dtype)),
    }
}

/// A tile, and the memory for its registers.
#[derive(Clone, Copy)]
pub(super) struct Frame {
    pub rows: usize,
    pub columns: usize,
    /// The memory for registers of elements and of lanes, and how many each register has room for.
    pub registers: [(*mut u8, usize); 2],
    /// Whether each row is a lane. Otherwise each column is.
    pub along: bool,
    /// Whether stores to the outputs may bypass the caches.
    pub stream: bool,
}

impl Frame {
    /// A tile without lanes, whose registers have room for `capacity` elements.
    #[inline]
    pub fn new([rows, columns]: [usize; 2], scratch: *mut u8, capacity: usize) -> Frame {
        Frame { rows, columns, registers: [(scratch, capacity); 2], along: true, stream: false }
    }

    #[inline]
    pub fn lanes(&self) -> usize {
        if self.along { self.rows } else { self.columns }
    }
}

/// One thread's table of operands. Its user fills in the ports.
pub(super) struct Machine<'a> {
    bound: &'a Bound<'a>,
    isa: Isa,
    pub operands: SmallVec<[Input; 24]>,
    /// What the chains of the next tile prefetch between them.
    ahead: SmallVec<[Ahead; 4]>,
}

impl<'a> Machine<'a> {
    #[inline(always)]
    pub fn new(bound: &'a Bound<'a>) -> Self {
        Machine {
            bound,
            isa: bound.context.isa(),
            operands: SmallVec::new(),
            ahead: SmallVec::new(),
        }
    }

    /// Has the next run prefetch what follows a block of an input, if its elements lie in order.
    /// That starts `distance` bytes on, or else after the block.
    #[inline(always)]
    pub fn look_ahead(
        &mut self,
        data: *const u8,
        [rows, columns]: [usize; 2],
        [down, across]: [isize; 2],
        distance: Option<isize>,
    ) {
        let stride = match () {
            _ if rows == 1 || down == columns as isize * across => across,
            _ if across == rows as isize * down => down,
            _ => return,
        };
        if (1..=WIDEST_PREFETCHED).contains(&stride.unsigned_abs()) {
            let distance = distance
                .map_or((rows * columns) as isize * stride, |bytes| bytes * stride.signum());
            let step = stride * Ahead::PER as isize / self.bound.code.chains.max(1) as isize;
            self.ahead.push(Ahead { start: data.wrapping_offset(distance), step });
        }
    }

    /// Follows the ports with the other operands.
    #[inline(always)]
    pub fn place(&mut self, frame: &Frame) {
        let [elements, lanes] = frame.registers;
        let at =
            |(start, capacity): (*mut u8, usize), offset| start.wrapping_add(offset * capacity);
        self.operands.truncate(self.bound.code.ports.len());
        self.operands.extend(self.bound.code.homes.iter().map(|&home| match home {
            Home::Constant(index) => Input::scalar(self.bound.constants[index].as_ptr()),
            Home::Register { offset, size } => {
                Input::rows(at(elements, offset), (frame.columns * size) as isize)
            }
            Home::Spread { offset, size } if frame.along => {
                Input { data: at(lanes, offset), row_stride: size as isize, splat: true }
            }
            Home::Lanes { offset } | Home::Spread { offset, .. } => Input::row(at(lanes, offset)),
        }));
    }

    /// `reduce` gets each reduction, with its input and where its results go.
    ///
    /// # Safety
    /// The operands were placed for `frame`, whose memory is as large as the code asks. Each port
    /// holds the frame's elements or lanes, and the outputs are apart from all else.
    #[inline(always)]
    pub unsafe fn run(&mut self, frame: &Frame, mut reduce: impl FnMut(&Fold, Input, *mut u8)) {
        let (isa, operands, code) = (self.isa, &self.operands[..], self.bound.code);
        let operand = |slot: Slot| operands[slot as usize];
        for step in &code.steps {
            let [rows, columns] = self.extents(step, frame);
            let streams = frame.stream && !step.is_lane;
            let span = |inputs: [Input; 3], target: Slot| Span {
                spacing: axiswise_span::Spacing::Adjacent,
                rows,
                columns,
                target: operand(target).data.cast_mut(),
                target_stride: operand(target).row_stride,
                inputs,
                stream: streams && (target as usize) < code.ports.len(),
            };
            // SAFETY: the caller's promise, and each step's operands have its kernel's dtypes.
            unsafe {
                match &step.work {
                    Work::Chain(Chain { kernel, links, paired, firsts, output }) => {
                        let stream =
                            output.filter(|_| streams).map(|(slot, size)| (operand(slot), size));
                        let has_splat = firsts.iter().any(|&slot| operand(slot).splat);
                        let links = &raw const (if has_splat { links } else { paired })[..];
                        let ahead = if step.is_lane { &[] } else { &self.ahead[..] };
                        kernel.call(
                            isa,
                            &Run {
                                rows,
                                columns,
                                links,
                                operands: operands.as_ptr(),
                                stream,
                                ahead,
                            },
                        );
                        // The next chain goes on from there.
                        for Ahead { start, step: bytes } in
                            self.ahead.iter_mut().filter(|_| !step.is_lane)
                        {
                            *start = start
                                .wrapping_offset((rows * columns / Ahead::PER) as isize * *bytes);
                        }
                    }
                    Work::Map { op, step, inputs, target } => {
                        let inputs = inputs.map(operand);
                        match step.check {
                            Some(check)
                                if !check.passes(isa, step.inputs[1], inputs[1], rows, columns) =>
                            {
                                self.bound.failure.get_or_init(|| (*op, check));
                                // Later steps still run, on what is at least initialised.
                                let zeros = [Input::scalar(const { &Constant::ZERO }.as_ptr()); 3];
                                axiswise_cast::copy_kernel(step.output)
                                    .call(isa, &span(zeros, *target))
                            }
                            _ => step.kernel.call(isa, &span(inputs, *target)),
                        }
                    }
                    Work::Cast { cast, input, target } => {
                        cast.run_span(isa, &span([operand(*input); 3], *target))
                    }
                    Work::Reduce { fold, input, target } => {
                        reduce(fold, operand(*input), operand(*target).data.cast_mut())
                    }
                }
            }
        }
        self.ahead.clear();
    }

    /// Rows that follow each other in every operand run as one.
    #[inline(always)]
    fn extents(&self, step: &Step, frame: &Frame) -> [usize; 2] {
        let follows = |&(slot, size): &(Slot, u8)| {
            let Input { row_stride, splat, .. } = self.operands[slot as usize];
            row_stride == if splat { 0 } else { (frame.columns * size as usize) as isize }
        };
        if step.is_lane {
            [1, frame.lanes()]
        } else if frame.rows == 1 || step.strided.iter().all(follows) {
            [1, frame.rows * frame.columns]
        } else {
            [frame.rows, frame.columns]
        }
    }
}
