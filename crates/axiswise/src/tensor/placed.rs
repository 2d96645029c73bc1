//! Views of foreign memory that are built where they will stay. They are for language bindings:
//! moving a view that was just written costs as much as a small call.
#![allow(unsafe_code)]

use super::layout::INLINE_RANK;
use super::{Dims, Layout, TensorBase, TensorRef, View, ViewMut};
use crate::{DType, Result};
use std::{
    marker::PhantomData,
    mem::{MaybeUninit, forget},
};

type Borrowing<T> = TensorBase<PhantomData<T>>;

impl<'a> View<'a> {
    /// As [`from_raw_parts`](Self::from_raw_parts), but builds the view in `place`. `axis` gives
    /// the extent and byte stride of each axis below `rank`.
    ///
    /// ```
    /// use axiswise::{DType, View};
    /// let (values, mut place) = ([1u8, 2, 3], None);
    /// let last = values.as_ptr().wrapping_add(2);
    /// let x = unsafe { View::from_axes_in(&mut place, last, DType::U8, 1, |_| (2, -2)) }?;
    /// assert_eq!(x.to_vec::<u8>()?, [3, 1]);
    /// # Ok::<(), axiswise::Error>(())
    /// ```
    ///
    /// # Safety
    /// As for [`from_raw_parts`](Self::from_raw_parts).
    #[inline(always)]
    pub unsafe fn from_axes_in(
        place: &mut Option<Self>,
        data: *const u8,
        dtype: DType,
        rank: usize,
        axis: impl Fn(usize) -> (usize, isize) + Copy,
    ) -> Result<&mut Self> {
        fill(place, data, dtype, rank, axis)
    }

    /// As [`from_axes_in`](Self::from_axes_in), for a view that is plainly valid and needs no
    /// dropping. It tells whether it wrote one: it declines high ranks and huge extents.
    ///
    /// # Safety
    /// As for [`from_raw_parts`](Self::from_raw_parts).
    #[inline(always)]
    pub unsafe fn plain_in(
        place: &mut MaybeUninit<Self>,
        data: *const u8,
        dtype: DType,
        rank: usize,
        axis: impl Fn(usize) -> (usize, isize),
    ) -> bool {
        plain(
            data,
            dtype,
            rank,
            axis,
            #[inline(always)]
            |view| _ = place.write(view),
        )
    }

    /// Whether the view needs no dropping.
    #[inline]
    pub fn is_plain(&self) -> bool {
        !self.layout.shape.spilled() && !self.layout.strides.spilled()
    }
}

impl<'a> ViewMut<'a> {
    /// As [`View::from_axes_in`], for writing. Strides that let elements overlap are refused.
    ///
    /// # Safety
    /// As for [`from_raw_parts`](Self::from_raw_parts).
    #[inline(always)]
    pub unsafe fn from_axes_in(
        place: &mut Option<Self>,
        data: *mut u8,
        dtype: DType,
        rank: usize,
        axis: impl Fn(usize) -> (usize, isize) + Copy,
    ) -> Result<&mut Self> {
        let view = fill(place, data, dtype, rank, axis)?;
        view.layout.check_output(dtype.size()).inspect_err(|_| *place = None)?;
        Ok(place.as_mut().expect("it was just filled"))
    }
}

#[inline(always)]
fn fill<T>(
    place: &mut Option<Borrowing<T>>,
    data: *const u8,
    dtype: DType,
    rank: usize,
    axis: impl Fn(usize) -> (usize, isize) + Copy,
) -> Result<&mut Borrowing<T>> {
    *place = None;
    // With nothing to drop on the way, the view is not built elsewhere first.
    if !plain(
        data,
        dtype,
        rank,
        axis,
        #[inline(always)]
        |view| forget(place.replace(view)),
    ) {
        *place = Some(borrowing(data, dtype, checked(dtype, rank, axis)?));
    }
    Ok(place.as_mut().expect("it was just filled"))
}

#[inline(always)]
fn borrowing<T>(data: *const u8, dtype: DType, layout: Layout) -> Borrowing<T> {
    let raw = TensorRef { data: data.cast_mut(), layout, dtype, swapped: false };
    TensorBase { raw, storage: PhantomData }
}

/// Hands `keep` the view, if that is plainly valid and needs no dropping.
#[inline(always)]
fn plain<T>(
    data: *const u8,
    dtype: DType,
    rank: usize,
    axis: impl Fn(usize) -> (usize, isize),
    keep: impl FnOnce(Borrowing<T>),
) -> bool {
    // At a known rank the loops unroll, and the axes stay in registers.
    macro_rules! at_rank {
        ($rank:expr) => {{
            let (mut shape, mut strides) = ([0; INLINE_RANK], [0; INLINE_RANK]);
            for n in 0..INLINE_RANK {
                if n < $rank {
                    (shape[n], strides[n]) = axis(n);
                }
            }
            let is_plain = Layout::is_modest(&shape, &strides);
            if is_plain {
                let shape = Dims::from_buf_and_len(shape, $rank);
                let strides = Dims::from_buf_and_len(strides, $rank);
                keep(borrowing(data, dtype, Layout { shape, strides }));
            }
            is_plain
        }};
    }
    match rank {
        2 => at_rank!(2),
        1 => at_rank!(1),
        ..=INLINE_RANK => at_rank!(rank),
        _ => false,
    }
}

#[cold]
fn checked(dtype: DType, rank: usize, axis: impl Fn(usize) -> (usize, isize)) -> Result<Layout> {
    let (shape, strides): (Dims<_>, Dims<_>) = (0..rank).map(axis).unzip();
    // Row-major strides overflow because the shape does, which is then the thing to report.
    Layout::new(&shape, &strides, dtype.size())
        .or_else(|error| Layout::check_shape(&shape, dtype.size()).and(Err(error)))
}
