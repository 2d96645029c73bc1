//! One elementwise call: its types, its shape and its output.
#![allow(unsafe_code)]

use super::grid::{Grid, Tensors, each_place};
use super::shapes::{Overlap, broadcast_shape, broadcasts_to, check_output, result_layout};
use super::{Op, Operand};
use crate::{Context, DType, Error, Order, Result, Tensor, TensorRef};
use axiswise_cast::{Cast, cast};
use axiswise_map::{Argument, Check, Constant, Recipe, Refusal, Step};
use axiswise_span::Input;
use smallvec::SmallVec;

#[derive(Clone, Copy)]
pub(super) struct Call<'a> {
    pub context: &'a Context,
    pub op: Op,
    pub operands: &'a [Operand<'a>],
    pub tensors: Tensors<'a>,
    pub step: &'a Step,
    pub constants: &'a [Constant; 3],
}

/// Where a call keeps what it does not find in a table. Moving it would cost a short call dearly.
#[derive(Default)]
pub(super) struct Notes {
    constants: [Constant; 3],
    recipe: Option<Recipe>,
}

impl<'a> Call<'a> {
    #[inline(always)]
    pub fn new(
        context: &'a Context,
        op: Op,
        operands: &'a [Operand<'a>],
        notes: &'a mut Notes,
    ) -> Result<Self> {
        let arguments = operands.iter().map(Operand::argument);
        let tensors = each_place(|place| operands.get(place)?.tensor());
        let plain = match (op, operands.len(), tensors) {
            (Op::Unary(_), 1, [Some(x), ..]) => op.step(x.dtype),
            (Op::Binary(_), 2, [Some(a), Some(b), _]) if a.dtype == b.dtype => op.step(a.dtype),
            _ => op.prepare_plain(arguments, &mut notes.constants),
        };
        let (step, constants) = match plain {
            Some(step) => (step, &notes.constants),
            None => {
                let recipe = notes.recipe.insert(prepare(op, operands)?);
                (&recipe.step, &recipe.constants)
            }
        };
        Ok(Call { context, op, operands, tensors, step, constants })
    }

    /// The operands that are tensors, with their places.
    #[inline(always)]
    pub fn tensors(&self) -> impl Iterator<Item = (usize, &'a TensorRef)> + use<'a> {
        let places = self.operands.iter().enumerate();
        places.filter_map(|(place, operand)| Some((place, operand.tensor()?)))
    }

    #[inline(always)]
    pub fn inputs(&self) -> SmallVec<[&'a TensorRef; 3]> {
        let mut inputs = SmallVec::new();
        self.tensors().for_each(|(_, tensor)| inputs.push(tensor));
        inputs
    }

    /// Whether `tensor` could be the result: it has its dtype and shape, and no gaps.
    pub fn fits(&self, tensor: &TensorRef) -> bool {
        let bytes = tensor.len() * tensor.dtype.size();
        tensor.dtype == self.step.result
            && self.tensors().all(|(_, other)| broadcasts_to(other.shape(), tensor.shape()))
            && tensor.layout.reach(tensor.dtype.size()) == Some(0..bytes as isize)
    }

    #[inline(never)]
    pub fn allocating_tiled(&self, order: Option<Order>) -> Result<Tensor> {
        let (inputs, dtype) = (&self.inputs(), self.step.result);
        let shape = broadcast_shape(self.op.name(), inputs)?;
        let layout = result_layout(&shape, dtype, inputs, order)?;
        // SAFETY: the layout is dense, and the tiles fill it or the tensor is dropped.
        unsafe {
            let out = self.context.uninit(dtype, layout)?;
            self.run_tiled(inputs, &out, true)?;
            Ok(out)
        }
    }

    /// # Safety
    /// `out` is writable, and does not overlap itself.
    pub unsafe fn writing(&self, out: &TensorRef) -> Result<()> {
        // SAFETY: the caller's promise.
        if let Some(done) = unsafe { self.writing_run(out) } {
            return done;
        }
        let (op, inputs) = (self.op.name(), self.inputs());
        check_same_kind(op, self.step.result, out.dtype)?;
        check_output(op, &inputs, out)?;
        let clashes = |input: &TensorRef| Overlap::of(input, out) == Overlap::Partial;
        // SAFETY: the shapes fit, and each input is apart from the output or exactly in place.
        unsafe {
            if let Some((place, input)) = self.tensors().find(|(_, input)| clashes(input)) {
                return self.writing_with(place, &*self.context.snapshot(input)?, out);
            }
            let mut grid = Grid::EMPTY;
            if out.dtype == self.step.result && !out.swapped && grid.plan_for(&self.tensors, out) {
                return self.run_grid(&grid, out, false);
            }
            self.run_tiled(&inputs, out, false)
        }
    }

    /// As [`writing`](Self::writing), with a copy in `place` of the operand.
    pub unsafe fn writing_with(
        &self,
        place: usize,
        copy: &TensorRef,
        out: &TensorRef,
    ) -> Result<()> {
        let mut operands = SmallVec::<[_; 3]>::from_slice(self.operands);
        operands[place] = Operand::Tensor(copy);
        let tensors = each_place(|place| operands.get(place)?.tensor());
        // SAFETY: the caller's promise.
        unsafe { Call { operands: &operands, tensors, ..*self }.writing(out) }
    }

    /// The scalar operand in a place.
    #[inline(always)]
    pub fn constant(&self, place: usize) -> Input {
        Input::scalar(self.constants[place].as_ptr())
    }

    /// The cast to a narrow float that computes as `f32`.
    #[inline]
    pub fn rounding(&self) -> Option<Cast> {
        cast(self.step.output, self.step.result).filter(|_| self.step.output != self.step.result)
    }

    #[cold]
    pub fn failure(&self, check: Check) -> Error {
        failed(self.op, check)
    }
}

#[cold]
pub(crate) fn failed(op: Op, check: Check) -> Error {
    match check {
        Check::NonZero => Error::DivisionByZero { op: op.name() },
        Check::NonNegative => Error::NegativeExponent { op: op.name() },
    }
}

pub(crate) fn check_same_kind(op: &'static str, from: DType, to: DType) -> Result<()> {
    if from.casts_same_kind(to) {
        return Ok(());
    }
    let remedy = "give an output of the result's kind, or convert afterwards with `astype`";
    Err(Error::ResultDType { op, from, to, remedy })
}

#[inline(never)]
fn prepare(op: Op, operands: &[Operand<'_>]) -> Result<Recipe> {
    if operands.len() != op.arity() {
        let expected = format!("{} for {}", op.arity(), op.name());
        return Err(Error::argument("the number of operands", operands.len(), expected));
    }
    let mut arguments = [Argument::Absent; 3];
    for (place, (argument, operand)) in arguments.iter_mut().zip(operands).enumerate() {
        if matches!(operand, Operand::Absent) && (op != Op::Clip || place == 0) {
            let expected = "a tensor or a number; only a bound of `clip` may be absent";
            return Err(Error::argument("an operand", "absent", expected));
        }
        *argument = operand.argument();
    }
    op.prepare(&arguments[..operands.len()]).map_err(|refusal| refused(op, refusal))
}

#[cold]
pub(crate) fn refused(op: Op, refusal: Refusal) -> Error {
    match refusal {
        Refusal::Unsupported { dtype, remedy } => {
            let supported = op.supported().collect();
            Error::UnsupportedDType { op: op.name(), dtype, supported, remedy }
        }
        Refusal::OutOfRange { value, dtype } => {
            Error::ScalarOutOfRange { op: op.name(), value: value.to_string(), dtype }
        }
    }
}
