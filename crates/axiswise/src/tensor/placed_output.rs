//! Row-major outputs in foreign memory, built where they will stay.
#![allow(unsafe_code)]

use super::{Layout, MAX_RANK, View, ViewMut};
use crate::{DType, Result};
use std::{mem::MaybeUninit, ptr, slice};

impl<'a> ViewMut<'a> {
    /// As [`View::from_raw_parts_in`], for writing a row-major tensor without gaps.
    ///
    /// # Safety
    /// As for [`from_raw_parts`](Self::from_raw_parts).
    #[inline(always)]
    pub unsafe fn row_major_in<'p>(
        place: &'p mut MaybeUninit<Self>,
        data: *mut u8,
        dtype: DType,
        shape: &[usize],
    ) -> Result<&'p mut Self> {
        Layout::check_shape(shape, dtype.size())?;
        let (mut strides, mut span) = ([MaybeUninit::uninit(); MAX_RANK], dtype.size());
        for (stride, &extent) in strides.iter_mut().zip(shape).rev() {
            stride.write(span as isize);
            span *= extent.max(1);
        }
        // SAFETY: each axis has its stride, and such strides cannot overlap. The two kinds of view
        // differ only in a marker. The rest is the caller's promise.
        unsafe {
            let strides = slice::from_raw_parts(strides.as_ptr().cast(), shape.len());
            let place = &mut *ptr::from_mut(place).cast::<MaybeUninit<View<'a>>>();
            let view = View::from_raw_parts_in(place, data, dtype, shape, strides)?;
            Ok(&mut *ptr::from_mut(view).cast())
        }
    }
}
