//! Casts, and copies into other layouts.
#![allow(unsafe_code)]

use super::call::check_same_kind;
use super::{IntoOperand, Op, Operand};
use crate::{Context, DType, Error, Order, Output, Result, Tensor, TensorRef, tensor::Layout};

/// What [`astype`](Context::astype) makes. A plain [`DType`] converts into one.
///
/// ```
/// use axiswise::{Conversion, DType, View};
/// let x = View::new(&[1000.0f32], &[])?;
/// let clamped = x.astype(Conversion::to(DType::F8E4M3).saturate(true))?;
/// assert_eq!(clamped.astype(DType::F32)?.item::<f32>()?, 448.0);
/// # Ok::<(), axiswise::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub struct Conversion {
    pub(crate) dtype: DType,
    pub(crate) saturate: bool,
    pub(super) order: Option<Order>,
}

impl Conversion {
    /// To `dtype`, in the input's memory order. Overflow gives infinity, or NaN in `f8e4m3`.
    #[inline]
    pub fn to(dtype: DType) -> Self {
        Conversion { dtype, saturate: false, order: None }
    }

    /// Whether overflow and ±∞ give a float's largest finite value instead.
    #[inline]
    pub fn saturate(self, saturate: bool) -> Self {
        Conversion { saturate, ..self }
    }

    /// Asks for a row- or column-major result.
    #[inline]
    pub fn order(self, order: impl Into<Option<Order>>) -> Self {
        Conversion { order: order.into(), ..self }
    }
}

impl From<DType> for Conversion {
    #[inline]
    fn from(dtype: DType) -> Self {
        Conversion::to(dtype)
    }
}

impl Context {
    /// Converts to another dtype, rounding once. Floats truncate and saturate into integers, with
    /// NaN as 0, and integers wrap. Complex to real is refused.
    ///
    /// ```
    /// use axiswise::{Context, DType, View};
    /// let x = View::new(&[-1.0f32, 2.9, 300.0, f32::NAN], &[4])?;
    /// assert_eq!(Context::global()?.astype(&x, DType::U8)?.to_vec::<u8>()?, [0, 2, 255, 0]);
    /// # Ok::<(), axiswise::Error>(())
    /// ```
    #[inline]
    pub fn astype(&self, x: &TensorRef, to: impl Into<Conversion>) -> Result<Tensor> {
        self.converted(x, to.into())
    }

    /// As [`astype`](Self::astype), to the dtype of an output that `x` broadcasts to.
    #[inline]
    pub fn astype_into(&self, x: &TensorRef, saturate: bool, out: &mut impl Output) -> Result<()> {
        // SAFETY: an output that is borrowed mutably is writable.
        unsafe { self.convert_into("astype", x, saturate, out) }
    }

    /// A copy without gaps, in `order`, or with `None` in the memory order of `x`.
    ///
    /// ```
    /// use axiswise::{Context, Order, View};
    /// let x = View::new(&[1, 2, 3, 4], &[2, 2])?.transpose();
    /// assert_eq!(Context::global()?.copy(&x, Order::RowMajor)?.as_slice::<i32>()?, [1, 3, 2, 4]);
    /// # Ok::<(), axiswise::Error>(())
    /// ```
    #[inline]
    pub fn copy(&self, x: &TensorRef, order: impl Into<Option<Order>>) -> Result<Tensor> {
        self.converted(x, Conversion::to(x.dtype).order(order))
    }

    /// Fills an output of any layout from a tensor that broadcasts to it, or with a number. Only a
    /// same-kind cast is made on the way; [`astype_into`](Self::astype_into) makes any.
    pub fn copy_into(&self, x: impl IntoOperand, out: &mut impl Output) -> Result<()> {
        // SAFETY: an output that is borrowed mutably is writable.
        unsafe { self.assign(x.operand()?, out) }
    }

    /// A row-major copy with another shape. Unlike [`reshape`](crate::TensorBase::reshape), it takes
    /// any strides.
    pub fn to_shape(&self, x: &TensorRef, shape: &[usize]) -> Result<Tensor> {
        Layout::check_shape(shape, 1)?;
        if shape.iter().product::<usize>() != x.len() {
            let (left, right) = (x.shape().to_vec(), shape.to_vec());
            let remedy = "give a shape with as many elements";
            return Err(Error::ShapeMismatch { op: "to_shape", left, right, remedy });
        }
        self.copy(x, Order::RowMajor)?.reshape(shape)
    }

    /// A copy of the distinct elements of `x`, which broadcasts as `x` does.
    pub(crate) fn snapshot(&self, x: &TensorRef) -> Result<Tensor> {
        let mut distinct = x.view();
        for (axis, (extent, stride)) in x.layout.axes().enumerate() {
            if stride == 0 && extent > 1 {
                distinct = distinct.slice(axis as isize, ..1, 1)?;
            }
        }
        self.copy(&distinct, None)
    }

    /// # Safety
    /// `out` is writable, and does not overlap itself.
    unsafe fn assign(&self, x: Operand<'_>, out: &TensorRef) -> Result<()> {
        let value;
        let x = match x {
            Operand::Tensor(x) => x,
            // A number takes its dtype as it would beside the output in `where`.
            _ => {
                let like = crate::View::from_bytes(&[0; 16], out.dtype, &[], &[], 0)?;
                let operands = [true.into(), x, Operand::Tensor(&like)];
                value = self.map(Op::Select, &operands).map_err(|error| match error {
                    Error::ScalarOutOfRange { value, dtype, .. } => {
                        Error::ScalarOutOfRange { op: "copy", value, dtype }
                    }
                    other => other,
                })?;
                &value
            }
        };
        check_same_kind("copy", x.dtype, out.dtype)?;
        // SAFETY: the caller's promise.
        unsafe { self.convert_into("copy", x, false, out) }
    }
}
