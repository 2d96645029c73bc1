//! Reductions of a whole tensor to a plain number.
#![allow(unsafe_code)]

use super::{Over, Reduction};
use crate::{Context, Element, Result, TensorRef};

impl Context {
    /// Reduces all of `x` to a number, whose type acts as the [result dtype](Over::dtype).
    ///
    /// It makes no tensor, which matters when `x` is tiny.
    ///
    /// ```
    /// use axiswise::{Context, Reduction, View};
    /// let x = View::new(&[200u8, 100], &[2])?;
    /// assert_eq!(Context::global()?.reduce_all::<u64>(Reduction::Sum, &x)?, 300);
    /// # Ok::<(), axiswise::Error>(())
    /// ```
    #[inline]
    pub fn reduce_all<T: Element>(&self, op: Reduction, x: &TensorRef) -> Result<T> {
        let mut number = T::default();
        // SAFETY: it takes one element of its dtype, and a reduction gives only valid ones.
        match unsafe { self.reduce_small_whole(op, x, (&raw mut number).cast(), T::DTYPE) } {
            Some(()) => Ok(number),
            None => self.reduce(op, x, Over::all().dtype(T::DTYPE))?.item(),
        }
    }
}

impl TensorRef {
    /// [`Context::reduce_all`] on the global context.
    #[inline]
    pub fn reduce_all<T: Element>(&self, op: Reduction) -> Result<T> {
        Context::global()?.reduce_all(op, self)
    }
}
