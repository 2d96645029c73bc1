//! Views of foreign memory that are built where they will stay.
#![allow(unsafe_code)]

use super::layout::{INLINE_RANK, dims};
use super::{Layout, TensorBase, TensorRef, View};
use crate::{DType, Result};
use std::{marker::PhantomData, mem::MaybeUninit};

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
        // SAFETY: the caller's promise.
        unsafe {
            match Self::plain_in(place, data, dtype, shape, strides) {
                true => Ok(place.assume_init_mut()),
                false => Self::checked_in(place, data, dtype, shape, strides),
            }
        }
    }

    /// As [`from_raw_parts_in`](Self::from_raw_parts_in), for a view that is plainly valid and needs
    /// no dropping. It tells whether it wrote one: it declines high ranks and huge extents.
    ///
    /// # Safety
    /// As for [`from_raw_parts`](Self::from_raw_parts).
    #[inline(always)]
    pub unsafe fn plain_in(
        place: &mut MaybeUninit<Self>,
        data: *const u8,
        dtype: DType,
        shape: &[usize],
        strides: &[isize],
    ) -> bool {
        // At a known rank, the loops unroll.
        macro_rules! at_rank {
            ($rank:expr) => {{
                let (shape, strides) = (&shape[..$rank], &strides[..$rank]);
                let is_plain = Layout::is_modest(shape, strides);
                if is_plain {
                    let layout = Layout { shape: dims(shape), strides: dims(strides) };
                    let raw = TensorRef { data: data.cast_mut(), layout, dtype, swapped: false };
                    place.write(TensorBase { raw, storage: PhantomData });
                }
                is_plain
            }};
        }
        match shape.len() {
            rank if rank != strides.len() || rank > INLINE_RANK => false,
            2 => at_rank!(2),
            1 => at_rank!(1),
            rank => at_rank!(rank),
        }
    }

    /// Whether the view needs no dropping.
    #[inline]
    pub fn is_plain(&self) -> bool {
        !self.layout.shape.spilled() && !self.layout.strides.spilled()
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
