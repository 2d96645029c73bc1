//! A new tensor that lies as another does.
#![allow(unsafe_code)]

use super::shapes::result_layout;
use super::short::{Short, with_rank};
use crate::{Context, DType, Result, Tensor, TensorRef};

impl Context {
    /// A tensor without gaps, with the shape and the memory order of `x`.
    ///
    /// # Safety
    /// Every element is written before any is read.
    #[inline(always)]
    pub(crate) unsafe fn uninit_like(&self, x: &TensorRef, dtype: DType) -> Result<Tensor> {
        // SAFETY: the caller's promise, and both layouts are dense.
        unsafe {
            let _: Option<()> = with_rank!(x.rank(), R => match Short::<R>::of([x].into_iter(), None) {
                Some(short) => return short.uninit(self, dtype),
                None => None,
            });
            self.uninit(dtype, result_layout(x.shape(), dtype, &[x], None)?)
        }
    }
}
