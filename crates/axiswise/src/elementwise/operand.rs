//! What an elementwise operation takes.

use crate::{Element, Result, Scalar, Tensor, TensorBase, TensorRef, View};
use axiswise_map::Argument;

/// One input of an elementwise operation, for callers that choose them at run time.
///
/// ```
/// use axiswise::{Context, Op, Operand, View};
/// let x = View::new(&[1, 5, 9], &[3])?;
/// let capped = Context::global()?.map(Op::Clip, &[(&x).into(), Operand::Absent, 6.into()])?;
/// assert_eq!(capped.to_vec::<i32>()?, [1, 5, 6]);
/// # Ok::<(), axiswise::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub enum Operand<'a> {
    /// A tensor, whose dtype takes part in promotion whatever its rank.
    Tensor(&'a TensorRef),
    /// A number, which takes its width from the tensors beside it.
    Scalar(Scalar),
    /// A bound of `clip` that is left open.
    Absent,
}

impl<'a> Operand<'a> {
    #[inline(always)]
    pub(crate) fn tensor(&self) -> Option<&'a TensorRef> {
        if let Operand::Tensor(tensor) = self { Some(tensor) } else { None }
    }

    #[inline(always)]
    pub(crate) fn argument(&self) -> Argument {
        match *self {
            Operand::Tensor(tensor) => Argument::Tensor(tensor.dtype),
            Operand::Scalar(value) => Argument::Scalar(value),
            Operand::Absent => Argument::Absent,
        }
    }
}

impl<'a> From<&'a TensorRef> for Operand<'a> {
    #[inline]
    fn from(tensor: &'a TensorRef) -> Self {
        Operand::Tensor(tensor)
    }
}

impl<'a, Storage> From<&'a TensorBase<Storage>> for Operand<'a> {
    #[inline]
    fn from(tensor: &'a TensorBase<Storage>) -> Self {
        Operand::Tensor(tensor)
    }
}

impl From<Scalar> for Operand<'_> {
    #[inline]
    fn from(value: Scalar) -> Self {
        Operand::Scalar(value)
    }
}

pub(super) mod sealed {
    use crate::{Operand, Result, Tensor};

    pub trait Input: Sized {
        /// Whether the operation is the tensor's last user, and may overwrite it.
        const OWNED: bool = false;

        fn operand(&self) -> Result<Operand<'_>>;

        fn into_tensor(self) -> Option<Tensor> {
            None
        }
    }
}

/// Whatever an elementwise operation takes: a reference to a tensor or view, a [`View`], a number,
/// an [`Operand`], or an `Option` of one as a bound of `clip`.
///
/// It also takes a [`Tensor`], whose buffer the result then reuses where it fits, and a
/// `Result<Tensor>`, whose error it passes on.
pub trait IntoOperand: sealed::Input {}

impl<T: sealed::Input> IntoOperand for T {}

macro_rules! borrowed {
    ($([$($generics:tt)*] $type:ty, |$this:ident| $operand:expr;)*) => {$(
        impl<$($generics)*> sealed::Input for $type {
            #[inline(always)]
            fn operand(&self) -> Result<Operand<'_>> {
                let $this = self;
                Ok($operand)
            }
        }
    )*};
}

borrowed! {
    [] &TensorRef, |tensor| Operand::Tensor(tensor);
    [Storage] &TensorBase<Storage>, |tensor| Operand::Tensor(tensor);
    [] View<'_>, |view| Operand::Tensor(view);
    [] Operand<'_>, |operand| *operand;
    [] Scalar, |value| Operand::Scalar(*value);
}

/// Calls a macro with the Rust type of each dtype.
macro_rules! for_elements {
    ($callback:ident) => {
        $callback!(
            bool,
            u8,
            u16,
            u32,
            u64,
            i8,
            i16,
            i32,
            i64,
            crate::F8E4M3,
            crate::F8E5M2,
            crate::f16,
            crate::bf16,
            f32,
            f64,
            crate::Complex<f32>,
            crate::Complex<f64>
        );
    };
}

macro_rules! numbers {
    ($($type:ty),*) => {$(
        borrowed!([] $type, |value| number(*value););

        impl From<$type> for Operand<'_> {
            #[inline]
            fn from(value: $type) -> Self {
                number(value)
            }
        }
    )*};
}

for_elements!(numbers);

#[inline(always)]
fn number<'a>(value: impl Element) -> Operand<'a> {
    Operand::Scalar(value.into())
}

impl<T: IntoOperand> sealed::Input for Option<T> {
    #[inline(always)]
    fn operand(&self) -> Result<Operand<'_>> {
        self.as_ref().map_or(Ok(Operand::Absent), T::operand)
    }
}

impl sealed::Input for Tensor {
    const OWNED: bool = true;

    #[inline(always)]
    fn operand(&self) -> Result<Operand<'_>> {
        Ok(Operand::Tensor(self))
    }

    #[inline(always)]
    fn into_tensor(self) -> Option<Tensor> {
        Some(self)
    }
}

impl sealed::Input for Result<Tensor> {
    const OWNED: bool = true;

    #[inline(always)]
    fn operand(&self) -> Result<Operand<'_>> {
        self.as_ref().map(Operand::from).map_err(Clone::clone)
    }

    #[inline(always)]
    fn into_tensor(self) -> Option<Tensor> {
        self.ok()
    }
}
