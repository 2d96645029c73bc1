//! One operation's kernels, by dtype.

use crate::Check;
use axiswise_dtype::{DType, DType::*, Kind};
use axiswise_simd::{Dispatch, VECTOR_BYTES};
use axiswise_span::{Bare, Span};

/// Rough picoseconds for an element, where arithmetic rather than memory sets the pace.
pub const DIVISION: u16 = 100;
pub const FUNCTION: u16 = 250;
pub const SCALAR: u16 = 5_000;

/// What kernels have outside of `light!`.
pub const BARE: Bare = Bare::None;

/// A kernel, with the dtypes that it reads and writes.
#[derive(Clone, Copy)]
pub struct Step {
    /// The loop.
    pub kernel: Dispatch<Span>,
    /// What each operand is converted to. Places past the operation's arity mean nothing.
    pub inputs: [DType; 3],
    /// What the kernel writes.
    pub output: DType,
    /// The operation's dtype. It differs from `output` where a narrow float computes as `f32`.
    pub result: DType,
    /// What every element of the second input must pass for the result to mean anything.
    pub check: Option<Check>,
    /// The elements in each step of the kernel.
    pub lanes: u8,
    /// Rough picoseconds of arithmetic for each element, beside the time of its loads and stores.
    pub picos: u16,
}

impl Step {
    pub(crate) const fn new(
        kernel: Dispatch<Span>,
        inputs: [DType; 3],
        output: DType,
        lanes: usize,
    ) -> Step {
        Step { kernel, inputs, output, result: output, check: None, lanes: lanes as u8, picos: 0 }
    }

    pub(crate) const fn costing(self, picos: u16) -> Step {
        Step { picos, ..self }
    }

    /// The same kernel, with the bits of every `from` taken as a `to`.
    pub(crate) const fn reading(mut self, from: DType, to: DType) -> Step {
        const fn swap(dtype: DType, from: DType, to: DType) -> DType {
            if dtype as u8 == from as u8 { to } else { dtype }
        }
        let [a, b, c] = self.inputs;
        self.inputs = [swap(a, from, to), swap(b, from, to), swap(c, from, to)];
        self.output = swap(self.output, from, to);
        self.result = self.output;
        self
    }

    /// An `f32` step on behalf of a narrow float.
    pub(crate) const fn rounding_to(self, narrow: DType) -> Step {
        Step { result: if matches!(self.result, F32) { narrow } else { self.result }, ..self }
    }
}

/// What an operation does with its operands' values, which decides how scalars convert.
#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Computes,
    /// Gives one of its operands.
    Chooses,
    Compares,
    /// Moves by the spacing of the result's dtype, so `f32` cannot stand in for it.
    Steps,
}

pub struct Row {
    /// By the operands' promoted dtype.
    pub steps: [Option<Step>; 17],
    /// For pairs of operands that promotion would harm.
    pub mixed: &'static [Step],
    pub role: Role,
}

/// The start of every row.
pub const fn row(steps: &[Step]) -> Row {
    Row { steps: [None; 17], mixed: &[], role: Role::Computes }.with(steps)
}

/// Repeats `$body` for each item of a slice, in a `const fn`.
macro_rules! const_for {
    ($item:ident in $slice:expr => $body:expr) => {{
        let mut rest: &[_] = $slice;
        while let [first, tail @ ..] = rest {
            let $item = *first;
            $body;
            rest = tail;
        }
    }};
}

impl Row {
    /// Adds steps, each for the dtype of its first input.
    pub const fn with(mut self, steps: &[Step]) -> Row {
        const_for!(step in steps => self.steps[step.inputs[0] as usize] = Some(step));
        self
    }

    /// Serves each of `dtypes` with the step, among those for unsigned integers, of its size.
    pub const fn reusing(mut self, dtypes: &[DType], steps: &[Step]) -> Row {
        const_for!(dtype in dtypes => const_for!(step in steps => {
            let bits = if matches!(step.inputs[0], Bool) { step.output } else { step.inputs[0] };
            if bits.size() == dtype.size() {
                self.steps[dtype as usize] = Some(step.reading(bits, dtype));
            }
        }));
        self
    }

    /// Adds steps for unsigned integers that serve the signed ones too.
    pub const fn any_sign(self, steps: &[Step]) -> Row {
        self.reusing(INTEGERS, steps)
    }

    /// Gives each of `dtypes` back as it is.
    pub const fn unchanged(mut self, dtypes: &[DType]) -> Row {
        const_for!(dtype in dtypes => {
            let (kernel, lanes) = (axiswise_cast::copy_kernel(dtype), VECTOR_BYTES / dtype.size());
            let copy = Step::new(kernel, [dtype; 3], dtype, lanes);
            self.steps[dtype as usize] = Some(copy);
        });
        self
    }

    /// Converts each of `dtypes` to `stand_in`.
    pub const fn through(mut self, dtypes: &[DType], stand_in: DType) -> Row {
        const_for!(dtype in dtypes => self.steps[dtype as usize] = self.steps[stand_in as usize]);
        self
    }

    /// Converts integers to the float that promotion pairs them with, which is at least `f32`.
    pub const fn float_function(self) -> Row {
        self.through(&[Bool, U8, I8, U16, I16], F32).through(&[U32, I32, U64, I64], F64)
    }

    pub const fn mixing(self, mixed: &'static [Step]) -> Row {
        Row { mixed, ..self }
    }

    pub const fn role(self, role: Role) -> Row {
        Row { role, ..self }
    }

    /// Sets the cost of the steps so far, for 4-byte lanes.
    pub const fn costing(mut self, picos: u16) -> Row {
        const_for!(dtype in &DType::ALL => if let Some(step) = &mut self.steps[dtype as usize]
            && step.picos == 0
        {
            step.picos = if dtype.size() > 4 { 3 * picos } else { picos };
        });
        self
    }

    /// Makes the integer steps check their second input, from the kind `least` on.
    pub const fn checking(mut self, least: Kind, check: Check) -> Row {
        const_for!(dtype in INTEGERS => if let Some(step) = &mut self.steps[dtype as usize]
            && dtype.kind() as u8 >= least as u8
        {
            step.check = Some(check);
        });
        self
    }

    /// Sends the narrow floats that have no kernel of their own through `f32`.
    pub const fn finish(mut self) -> Row {
        const_for!(narrow in NARROW => {
            if let (None, Some(step)) = (self.steps[narrow as usize], self.steps[F32 as usize]) {
                self.steps[narrow as usize] = Some(step.rounding_to(narrow));
            }
        });
        self
    }
}

pub const UNSIGNED: &[DType] = &[U8, U16, U32, U64];
pub const INTEGERS: &[DType] = &[U8, U16, U32, U64, I8, I16, I32, I64];
pub const NARROW: &[DType] = &[F8E4M3, F8E5M2, F16, BF16];
pub const FLOATS: &[DType] = &[F8E4M3, F8E5M2, F16, BF16, F32, F64];
pub const COMPLEX: &[DType] = &[Complex64, Complex128];

/// The row of a float function that takes some dozens of instructions.
pub const fn function(floats: &[Step]) -> Row {
    row(floats).costing(FUNCTION).float_function()
}
