//! One elementwise call: its types, its shape and its output.
#![allow(unsafe_code)]

use super::shapes::{
    Overlap, broadcast_shape, broadcasts_to, check_output, common_run, result_layout,
};
use super::{Op, Operand};
use crate::{Context, DType, Error, Order, Result, Tensor, TensorRef, tensor::Layout};
use axiswise_map::{Argument, Recipe, Refusal};
use smallvec::SmallVec;

pub(super) struct Call<'a> {
    pub context: &'a Context,
    pub op: Op,
    pub operands: &'a [Operand<'a>],
    pub recipe: Recipe,
}

impl<'a> Call<'a> {
    #[inline(always)]
    pub fn new(context: &'a Context, op: Op, operands: &'a [Operand<'a>]) -> Result<Self> {
        let alike = match (op, operands) {
            (Op::Unary(_), [Operand::Tensor(x)]) => op.step(x.dtype),
            (Op::Binary(_), [Operand::Tensor(a), Operand::Tensor(b)])
            | (Op::Select, [Operand::Tensor(_), Operand::Tensor(a), Operand::Tensor(b)])
                if a.dtype == b.dtype =>
            {
                op.step(a.dtype)
            }
            _ => None,
        };
        let recipe = match alike {
            Some(&step) => Recipe { step, constants: Default::default() },
            None => prepare(op, operands)?,
        };
        Ok(Call { context, op, operands, recipe })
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
        tensor.dtype == self.recipe.step.result
            && self.tensors().all(|(_, other)| broadcasts_to(other.shape(), tensor.shape()))
            && tensor.layout.reach(tensor.dtype.size()) == Some(0..bytes as isize)
    }

    #[inline(always)]
    pub fn allocating(&self, order: Option<Order>) -> Result<Tensor> {
        let (inputs, dtype) = (self.inputs(), self.recipe.step.result);
        if let Some(lead) = inputs.first()
            && let Some(common) = common_run(lead, &inputs)
            && order.is_none_or(|order| order == common)
            && self.is_one_span(lead.len(), dtype)
        {
            let layout = Layout::ordered(lead.shape(), dtype.size(), common)?;
            // SAFETY: the layout is dense, and the span fills it or the tensor is dropped.
            unsafe {
                let out = self.context.uninit(dtype, layout)?;
                self.run_span(lead.len(), out.data)?;
                return Ok(out);
            }
        }
        self.allocating_tiled(&inputs, order)
    }

    #[inline(never)]
    fn allocating_tiled(&self, inputs: &[&TensorRef], order: Option<Order>) -> Result<Tensor> {
        let dtype = self.recipe.step.result;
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
        let (op, inputs) = (self.op.name(), self.inputs());
        check_same_kind(op, self.recipe.step.result, out.dtype)?;
        check_output(op, &inputs, out)?;
        let clashes = |input: &TensorRef| Overlap::of(input, out) == Overlap::Partial;
        // SAFETY: the shapes fit, and each input is apart from the output or exactly in place.
        unsafe {
            if let Some((place, input)) = self.tensors().find(|(_, input)| clashes(input)) {
                let copy = self.context.snapshot(input)?;
                let mut operands = SmallVec::<[_; 3]>::from_slice(self.operands);
                operands[place] = Operand::Tensor(&copy);
                Call { operands: &operands, ..*self }.writing(out)
            } else if common_run(out, &inputs).is_some() && self.is_one_span(out.len(), out.dtype) {
                self.run_span(out.len(), out.data)
            } else {
                self.run_tiled(&inputs, out, false)
            }
        }
    }
}

pub(super) fn check_same_kind(op: &'static str, from: DType, to: DType) -> Result<()> {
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
