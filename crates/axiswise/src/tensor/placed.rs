//! Views of foreign memory that are built where they will stay.
#![allow(unsafe_code)]

use super::{Dims, Layout, TensorBase, TensorRef, View};
use crate::{DType, Result};
use std::{array::from_fn, marker::PhantomData, mem::MaybeUninit};

/// With a length and strides below this, none of the sums that [`Layout::new`] checks can overflow.
const MODEST: usize = 1 << (usize::BITS / 2 - 5);

impl<'a> View<'a> {
    /// As [`from_raw_parts`](Self::from_raw_parts), but writes the view into `place`, which then
    /// needs dropping. It is for language bindings: moving a view costs as much as a small call.
    ///
    /// ```
    /// use axiswise::{DType, View};
    /// let (values, mut place) = ([1u8, 2, 3], std::mem::MaybeUninit::uninit());
    /// let last = values.as_ptr().wrapping_add(2);
    /// let x = unsafe { View::from_raw_parts_in(&mut place, last, DType::U8, &[2], &[-2]) }?;
    /// assert_eq!(x.to_vec::<u8>()?, [3, 1]);
    /// unsafe { place.assume_init_drop() };
    /// # Ok::<(), axiswise::Error>(())
    /// ```
    ///
    /// # Safety
    /// As for [`from_raw_parts`](Self::from_raw_parts).
    #[inline(always)]
    pub unsafe fn from_raw_parts_in<'p>(
        place: &'p mut MaybeUninit<Self>,
        data: *const u8,
        dtype: DType,
        shape: &[usize],
        strides: &[isize],
    ) -> Result<&'p mut Self> {
        let rank = shape.len();
        if rank == strides.len() && rank <= Dims::<usize>::new().inline_size() {
            let extents = from_fn(|axis| shape.get(axis).copied().unwrap_or(1));
            let steps = from_fn(|axis| strides.get(axis).copied().unwrap_or(0));
            let layout = Layout {
                shape: Dims::from_buf_and_len(extents, rank),
                strides: Dims::from_buf_and_len(steps, rank),
            };
            let (len, widest) = shape.iter().zip(strides).fold((1usize, 0), |so_far, axis| {
                (so_far.0.saturating_mul((*axis.0).max(1)), so_far.1 | axis.1.unsigned_abs())
            });
            if len | widest < MODEST {
                let raw = TensorRef { data: data.cast_mut(), layout, dtype, swapped: false };
                return Ok(place.write(TensorBase { raw, storage: PhantomData }));
            }
        }
        // SAFETY: the caller's promise.
        unsafe { Self::checked_in(place, data, dtype, shape, strides) }
    }

    #[inline(never)]
    unsafe fn checked_in<'p>(
        place: &'p mut MaybeUninit<Self>,
        data: *const u8,
        dtype: DType,
        shape: &[usize],
        strides: &[isize],
    ) -> Result<&'p mut Self> {
        // SAFETY: the caller's promise.
        Ok(place.write(unsafe { View::from_raw_parts(data, dtype, shape, strides) }?))
    }
}
