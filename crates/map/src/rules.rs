//! From the operands' types to a kernel.

use crate::row::{Role, Row};
use crate::{Binary, Constant, Step, Unary, ternary};
use axiswise_dtype::{DType, Kind, Scalar};

/// Any elementwise operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// A function of one operand.
    Unary(Unary),
    /// A function of two operands.
    Binary(Binary),
    /// `where(condition, if_true, if_false)`.
    Select,
    /// `clip(x, low, high)`.
    Clip,
}

/// What the type rules know of an operand.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Argument {
    /// A tensor, of any rank.
    Tensor(DType),
    /// A weakly typed value.
    Scalar(Scalar),
    /// A bound of [`Op::Clip`] that is left out.
    Absent,
}

/// A step, and the operands that are not tensors in its input dtypes.
#[derive(Clone, Copy)]
pub struct Recipe {
    /// The kernel and its dtypes.
    pub step: Step,
    /// By position; a tensor's place means nothing.
    pub constants: [Constant; 3],
}

/// Why operands do not suit an operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Refusal {
    /// They promote to a dtype that is not among [`Op::supported`].
    #[error("{dtype} is not supported; {remedy}")]
    Unsupported {
        /// The promoted dtype.
        dtype: DType,
        /// What to do instead.
        remedy: &'static str,
    },
    /// An integer scalar does not fit the tensor beside it.
    #[error("{value} is out of range for {dtype}")]
    OutOfRange {
        /// The scalar.
        value: i128,
        /// The dtype that it would take.
        dtype: DType,
    },
}

impl Op {
    /// Every operation.
    pub fn all() -> impl Iterator<Item = Op> {
        let (unary, binary) = (Unary::ALL.map(Op::Unary), Binary::ALL.map(Op::Binary));
        unary.into_iter().chain(binary).chain([Op::Select, Op::Clip])
    }

    /// The name in the array API standard, where that has one.
    pub const fn name(self) -> &'static str {
        match self {
            Op::Unary(op) => op.name(),
            Op::Binary(op) => op.name(),
            Op::Select => "where",
            Op::Clip => "clip",
        }
    }

    /// What the operation computes, in a sentence or two.
    pub fn description(self) -> &'static str {
        match self {
            Op::Unary(op) => op.description(),
            Op::Binary(op) => op.description(),
            Op::Select => "a where the condition is non-zero, and b elsewhere.",
            Op::Clip => "`minimum(maximum(x, low), high)`. Either bound may be left open.",
        }
    }

    /// The number of operands.
    #[inline]
    pub const fn arity(self) -> usize {
        match self {
            Op::Unary(_) => 1,
            Op::Binary(_) => 2,
            Op::Select | Op::Clip => 3,
        }
    }

    /// The step for tensors that all have `dtype`, apart from a condition.
    #[inline]
    pub fn step(self, dtype: DType) -> Option<&'static Step> {
        self.row().steps[dtype as usize].as_ref()
    }

    /// The dtypes that the operands may promote to.
    pub fn supported(self) -> impl Iterator<Item = DType> {
        DType::ALL.into_iter().filter(move |&dtype| self.step(dtype).is_some())
    }

    /// Chooses the step for these operands, of which there are [`arity`](Op::arity).
    pub fn prepare(self, arguments: &[Argument]) -> Result<Recipe, Refusal> {
        let row = self.row();
        let first_value = usize::from(self == Op::Select);
        let common = promote(arguments.get(first_value..).unwrap_or_default());
        let step = self.choose(common, arguments).ok_or_else(|| self.unsupported(common))?;
        let mut recipe = Recipe { step, constants: Default::default() };

        let (mut scalars, steps) = ([None; 3], row.role == Role::Steps);
        for (place, (scalar, argument)) in scalars.iter_mut().zip(arguments).enumerate() {
            *scalar = match *argument {
                Argument::Tensor(_) => continue,
                Argument::Scalar(value) => Some(value),
                Argument::Absent => Some(open_bound(common, place)),
            };
            if let Some(value) = *scalar
                && place >= first_value
                && (common.is_narrow_float() || (steps && common == DType::F32))
            {
                let (value, fits) = beside_narrow(value, common, row.role);
                *scalar = Some(value);
                if !fits
                    && !steps
                    && let Some(step) = self.step(DType::F32)
                {
                    recipe.step = step.rounding_to(common);
                }
            }
        }
        for (place, scalar) in scalars.into_iter().enumerate() {
            let Some(mut value) = scalar else { continue };
            let dtype = recipe.step.inputs[place];
            if let Scalar::Int(int) = value
                && let Some((min, max)) = dtype.integer_range().filter(|_| dtype.is_integer())
                && !(min..=max).contains(&int)
            {
                match (self, place, int < min) {
                    (Op::Clip, 1, true) | (Op::Clip, 2, false) => value = open_bound(dtype, place),
                    _ if row.role == Role::Compares => return self.beyond(arguments, place, int),
                    _ => return Err(Refusal::OutOfRange { value: int, dtype }),
                }
            }
            recipe.constants[place] = Constant::new(value, dtype);
        }
        Ok(recipe)
    }

    #[inline]
    fn choose(self, common: DType, arguments: &[Argument]) -> Option<Step> {
        let row = self.row();
        let step = row.steps[common as usize]?;
        let &[a, b] = arguments else { return Some(step) };
        if let (Op::Binary(Binary::Pow), Argument::Scalar(exponent)) = (self, b)
            && matches!(exponent, Scalar::Int(2) | Scalar::Float(2.0))
        {
            let square = *Op::Unary(Unary::Square).step(common)?;
            return Some(Step { inputs: [square.inputs[0]; 3], ..square });
        }
        let kept = match [a, b].map(|argument| promote(&[argument]).kind()) {
            [Kind::Complex, Kind::Complex] => return Some(step),
            [Kind::Complex, _] => [common, common.real()],
            [_, Kind::Complex] => [common.real(), common],
            [Kind::Unsigned, Kind::Signed] if common.is_float() => [DType::U64, DType::I64],
            [Kind::Signed, Kind::Unsigned] if common.is_float() => [DType::I64, DType::U64],
            _ => return Some(step),
        };
        Some(row.mixed.iter().copied().find(|mixed| mixed.inputs[..2] == kept).unwrap_or(step))
    }

    /// Compares with an integer that the other operand's dtype cannot hold.
    #[cold]
    fn beyond(self, arguments: &[Argument], place: usize, int: i128) -> Result<Recipe, Refusal> {
        let replaced = match *arguments {
            [Argument::Scalar(a), Argument::Scalar(b)] => {
                let exact =
                    |value| if let Scalar::Int(int) = value { int } else { value.to_f64() as i128 };
                [exact(a).cmp(&exact(b)) as i128, 0].map(|int| Argument::Scalar(Scalar::Int(int)))
            }
            _ => {
                let mut pair = [arguments[1 - place]; 2];
                pair[place] = Argument::Scalar(Scalar::Float(int as f64 * f64::INFINITY));
                pair
            }
        };
        self.prepare(&replaced)
    }

    #[cold]
    fn unsupported(self, dtype: DType) -> Refusal {
        let ordered = matches!(self.row().role, Role::Chooses | Role::Compares);
        let remedy = match dtype.kind() {
            Kind::Complex if ordered => "complex numbers have no order, so compare their `abs`",
            Kind::Complex => "apply it to `real`, `imag` or `abs`",
            Kind::Bool => "use `logical_not` or `logical_xor`, or convert with `astype`",
            _ => "convert to one integer dtype with `astype` (u64 and signed integers meet in f64)",
        };
        Refusal::Unsupported { dtype, remedy }
    }

    #[inline]
    pub(crate) fn row(self) -> &'static Row {
        match self {
            Op::Unary(op) => op.row(),
            Op::Binary(op) => op.row(),
            Op::Select => &ternary::SELECT,
            Op::Clip => &ternary::CLIP,
        }
    }
}

/// The dtype in which operands meet. A scalar gives only its kind, unless no tensor has that kind.
#[inline]
fn promote(arguments: &[Argument]) -> DType {
    let tensors = arguments.iter().fold(DType::Bool, |common, argument| match argument {
        Argument::Tensor(dtype) => common.promote(*dtype),
        _ => common,
    });
    arguments.iter().fold(tensors, |common, argument| match (argument, common.kind()) {
        (Argument::Scalar(Scalar::Int(int)), Kind::Bool) if *int > i64::MAX.into() => DType::U64,
        (Argument::Scalar(Scalar::Int(_)), Kind::Bool) => DType::I64,
        (Argument::Scalar(Scalar::Float(_)), _) if !common.is_inexact() => DType::F64,
        (Argument::Scalar(Scalar::Complex(_)), _) if !common.is_inexact() => DType::Complex128,
        (Argument::Scalar(Scalar::Complex(_)), _) => common.promote(DType::Complex64),
        _ => common,
    })
}

/// The bound that clips nothing: the lower for place 1, and otherwise the upper.
fn open_bound(dtype: DType, place: usize) -> Scalar {
    match dtype.integer_range() {
        Some((min, max)) => Scalar::Int(if place == 1 { min } else { max }),
        None => Scalar::Float(if place == 1 { f64::NEG_INFINITY } else { f64::INFINITY }),
    }
}

/// The value that a scalar takes beside a narrow float, and whether that dtype holds it.
///
/// Arithmetic takes it as `f32`. Otherwise it rounds to the narrow dtype, so that `x == 0.1` finds
/// the elements that were made from 0.1, unless it would overflow there.
fn beside_narrow(value: Scalar, narrow: DType, role: Role) -> (Scalar, bool) {
    let [single, rounded] = [DType::F32, narrow].map(|to| Constant::new(value, to).value(to));
    if single == rounded || (role != Role::Computes && rounded.to_f64().is_finite()) {
        (rounded, true)
    } else {
        (single, false)
    }
}
