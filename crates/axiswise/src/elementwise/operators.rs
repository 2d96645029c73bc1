//! Rust's operators. Each gives a `Result`, and takes one beside a tensor.

use super::{Binary, IntoOperand, Operand, Unary};
use crate::{Complex, Context, DType, Result, Scalar, Tensor, TensorBase, TensorRef, View};
use std::ops;

/// `/` follows Rust: it truncates if both sides are integers.
#[inline]
fn division(a: &impl IntoOperand, b: &impl IntoOperand) -> Binary {
    let is_inexact = |operand| match operand {
        Ok(Operand::Tensor(tensor)) => DType::is_inexact(tensor.dtype),
        other => matches!(other, Ok(Operand::Scalar(Scalar::Float(_) | Scalar::Complex(_)))),
    };
    if is_inexact(a.operand()) || is_inexact(b.operand()) {
        Binary::Divide
    } else {
        Binary::TruncDivide
    }
}

macro_rules! binary_operators {
    ([$($generics:tt)*] $left:ty, $right:ty) => {
        binary_operators!([$($generics)*] $left, $right,
            Add add |_, _| Binary::Add,
            Sub sub |_, _| Binary::Subtract,
            Mul mul |_, _| Binary::Multiply,
            Div div division,
            Rem rem |_, _| Binary::Fmod,
            BitAnd bitand |_, _| Binary::BitwiseAnd,
            BitOr bitor |_, _| Binary::BitwiseOr,
            BitXor bitxor |_, _| Binary::BitwiseXor,
            Shl shl |_, _| Binary::BitwiseLeftShift,
            Shr shr |_, _| Binary::BitwiseRightShift
        );
    };
    ($generics:tt $left:ty, $right:ty, $($trait:ident $method:ident $op:expr),*) => {
        $(binary_operators!(@one $generics $left, $right, $trait $method $op);)*
    };
    (@one [$($generics:tt)*] $left:ty, $right:ty, $trait:ident $method:ident $op:expr) => {
        impl<$($generics)*> ops::$trait<$right> for $left {
            type Output = Result<Tensor>;

            #[inline]
            fn $method(self, other: $right) -> Result<Tensor> {
                Context::global()?.binary(($op)(&self, &other), self, other)
            }
        }
    };
}

macro_rules! tensor_operators {
    ($([$($generics:tt)*] $tensor:ty;)*) => {$(
        binary_operators!([T: IntoOperand, $($generics)*] $tensor, T);
        // Only one integer and one float type, so that a literal needs no suffix.
        binary_operators!([$($generics)*] i64, $tensor);
        binary_operators!([$($generics)*] f64, $tensor);
        binary_operators!([$($generics)*] Complex<f64>, $tensor);
        binary_operators!([$($generics)*] Scalar, $tensor);
        binary_operators!([$($generics)*] Result<Tensor>, $tensor);

        impl<$($generics)*> ops::Neg for $tensor {
            type Output = Result<Tensor>;

            #[inline]
            fn neg(self) -> Result<Tensor> {
                Context::global()?.unary(Unary::Negative, self)
            }
        }

        impl<$($generics)*> ops::Not for $tensor {
            type Output = Result<Tensor>;

            #[inline]
            fn not(self) -> Result<Tensor> {
                Context::global()?.unary(Unary::BitwiseInvert, self)
            }
        }
    )*};
}

tensor_operators! {
    [] Tensor;
    [] View<'_>;
    [] &TensorRef;
    [Storage] &TensorBase<Storage>;
}

// The coherence rules allow no operator between a `Result` and a plain number.
binary_operators!([] Result<Tensor>, Operand<'_>);
binary_operators!([T: IntoOperand] Operand<'_>, T);
