//! Short methods that run on the global context.

use super::{Binary, Conversion, IntoOperand, Unary};
use crate::{Context, Order, Result, Tensor, TensorRef};

/// Methods that pass `$receiver` on as the first operand.
macro_rules! methods {
    (Unary, $visibility:vis, $this:ident: $receiver:ty; $($(#[$doc:meta])* $op:ident $name:ident;)*) => {$(
        $(#[$doc])*
        #[inline]
        $visibility fn $name($this: $receiver) -> Result<Tensor> {
            Context::global()?.unary(Unary::$op, $this)
        }
    )*};
    (Binary, $visibility:vis, $this:ident: $receiver:ty; $($(#[$doc:meta])* $op:ident $name:ident;)*) => {$(
        $(#[$doc])*
        ///
        /// Here a is `self`.
        #[inline]
        $visibility fn $name($this: $receiver, b: impl IntoOperand) -> Result<Tensor> {
            Context::global()?.binary(Binary::$op, $this, b)
        }
    )*};
    (Ternary, $visibility:vis, $this:ident: $receiver:ty) => {
        /// Takes `a` where `self` is non-zero, and `b` elsewhere.
        #[inline]
        $visibility fn where_($this: $receiver, a: impl IntoOperand, b: impl IntoOperand) -> Result<Tensor> {
            Context::global()?.where_($this, a, b)
        }

        /// Limits the elements to a range, as [`Context::clip`] does.
        #[inline]
        $visibility fn clip($this: $receiver, low: impl IntoOperand, high: impl IntoOperand) -> Result<Tensor> {
            Context::global()?.clip($this, low, high)
        }
    };
}

macro_rules! unary_by_reference { ($($ops:tt)*) => { methods!(Unary, pub, self: &Self; $($ops)*); }; }
macro_rules! binary_by_reference { ($($ops:tt)*) => { methods!(Binary, pub, self: &Self; $($ops)*); }; }
macro_rules! unary_by_value { ($($ops:tt)*) => { methods!(Unary, , self: Self; $($ops)*); }; }
macro_rules! binary_by_value { ($($ops:tt)*) => { methods!(Binary, , self: Self; $($ops)*); }; }

#[allow(clippy::needless_arbitrary_self_type, reason = "one macro writes both kinds of receiver")]
impl TensorRef {
    axiswise_map::unary_operations!(unary_by_reference);
    axiswise_map::binary_operations!(binary_by_reference);
    methods!(Ternary, pub, self: &Self);

    /// Converts to another dtype, as [`Context::astype`] does.
    #[inline]
    pub fn astype(&self, to: impl Into<Conversion>) -> Result<Tensor> {
        Context::global()?.astype(self, to)
    }

    /// A row- or column-major copy.
    #[inline]
    pub fn copy(&self, order: Order) -> Result<Tensor> {
        Context::global()?.copy(self, order)
    }

    /// An owned copy without gaps, in this tensor's memory order.
    #[inline]
    pub fn to_tensor(&self) -> Result<Tensor> {
        Context::global()?.copy(self, None)
    }

    /// A row-major copy with another shape, whatever the strides.
    ///
    /// ```
    /// let x = axiswise::View::new(&[1, 2, 3, 4], &[2, 2])?.transpose();
    /// assert_eq!(x.to_shape(&[4])?.as_slice::<i32>()?, [1, 3, 2, 4]);
    /// # Ok::<(), axiswise::Error>(())
    /// ```
    pub fn to_shape(&self, shape: &[usize]) -> Result<Tensor> {
        Context::global()?.to_shape(self, shape)
    }

    /// The product of each element with each of `other`, as [`Context::outer`] lays them out.
    #[inline]
    pub fn outer(&self, other: &TensorRef) -> Result<Tensor> {
        Context::global()?.outer(Binary::Multiply, self, other)
    }
}

/// The elementwise methods on a `Result<Tensor>`, so that a chain needs one `?`. Each step
/// overwrites the last one's buffer where the result fits it.
///
/// ```
/// use axiswise::{Chain, View};
/// let (x, y) = (View::new(&[3.0f32], &[1])?, View::new(&[4.0f32], &[1])?);
/// assert_eq!((&x * &x).add(&y * &y).sqrt().multiply(2.0)?.item::<f32>()?, 10.0);
/// # Ok::<(), axiswise::Error>(())
/// ```
#[allow(clippy::needless_arbitrary_self_type, reason = "one macro writes both kinds of receiver")]
pub trait Chain: IntoOperand {
    axiswise_map::unary_operations!(unary_by_value);
    axiswise_map::binary_operations!(binary_by_value);
    methods!(Ternary, , self: Self);

    /// Converts to another dtype, as [`Context::astype`] does.
    fn astype(self, to: impl Into<Conversion>) -> Result<Tensor>;
}

impl Chain for Result<Tensor> {
    #[inline]
    fn astype(self, to: impl Into<Conversion>) -> Result<Tensor> {
        self?.astype(to)
    }
}
