//! Rust's operators. Each gives a `Result`, and takes one beside a tensor.

use super::{Binary, IntoOperand, Operand, Unary};
use crate::{Complex, Context, DType, Result, Scalar, Tensor, TensorBase, TensorRef, View};
use std::ops;

/// Calls `$implement!` for each operator, with the `$arguments`, its trait and method, and a function
/// from whether either side is inexact to the operation.
macro_rules! binary_operators {
    ($implement:ident $arguments:tt) => {
        binary_operators!($implement $arguments,
            Add add |_| Binary::Add,
            Sub sub |_| Binary::Subtract,
            Mul mul |_| Binary::Multiply,
            // It follows Rust, and truncates if both sides are integers.
            Div div |is_inexact| if is_inexact { Binary::Divide } else { Binary::TruncDivide },
            Rem rem |_| Binary::Fmod,
            BitAnd bitand |_| Binary::BitwiseAnd,
            BitOr bitor |_| Binary::BitwiseOr,
            BitXor bitxor |_| Binary::BitwiseXor,
            Shl shl |_| Binary::BitwiseLeftShift,
            Shr shr |_| Binary::BitwiseRightShift
        );
    };
    ($implement:ident $arguments:tt, $($trait:ident $method:ident $op:expr),*) => {
        $($implement!($arguments $trait $method $op);)*
    };
}
pub(crate) use binary_operators;

#[inline]
fn is_inexact(x: &impl IntoOperand) -> bool {
    match x.operand() {
        Ok(Operand::Tensor(tensor)) => DType::is_inexact(tensor.dtype),
        other => matches!(other, Ok(Operand::Scalar(Scalar::Float(_) | Scalar::Complex(_)))),
    }
}

macro_rules! eager {
    (([$($generics:tt)*] $left:ty, $right:ty) $trait:ident $method:ident $op:expr) => {
        impl<$($generics)*> ops::$trait<$right> for $left {
            type Output = Result<Tensor>;

            #[inline]
            fn $method(self, other: $right) -> Result<Tensor> {
                let op = ($op)(is_inexact(&self) || is_inexact(&other));
                Context::global()?.binary(op, self, other)
            }
        }
    };
}

macro_rules! tensor_operators {
    ($([$($generics:tt)*] $tensor:ty;)*) => {$(
        binary_operators!(eager([T: IntoOperand, $($generics)*] $tensor, T));
        // Only one integer and one float type, so that a literal needs no suffix.
        binary_operators!(eager([$($generics)*] i64, $tensor));
        binary_operators!(eager([$($generics)*] f64, $tensor));
        binary_operators!(eager([$($generics)*] Complex<f64>, $tensor));
        binary_operators!(eager([$($generics)*] Scalar, $tensor));
        binary_operators!(eager([$($generics)*] Result<Tensor>, $tensor));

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
binary_operators!(eager([] Result<Tensor>, Operand<'_>));
binary_operators!(eager([T: IntoOperand] Operand<'_>, T));
