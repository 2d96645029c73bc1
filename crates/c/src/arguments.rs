//! Pointers from C, as views and values.

use axiswise::dlpack::{DLDataType, DLTensor};
use axiswise::{Context, DType, MAX_RANK, Result, View, ViewMut};
use axiswise_ffi::invalid;
use std::{mem::MaybeUninit, ptr};

#[inline]
pub fn required<T>(name: &'static str, pointer: Option<T>) -> Result<T> {
    pointer.ok_or_else(|| invalid(name, "NULL", "a valid pointer"))
}

#[inline]
pub fn context_or_default(context: Option<&Context>) -> Result<&Context> {
    match context {
        Some(context) => Ok(context),
        None => Context::global(),
    }
}

/// How a function treats its inputs' elements.
#[derive(Clone, Copy)]
pub enum Elements {
    Read,
    /// A shape query reads none, so they need not exist yet.
    Ignored,
}

impl Elements {
    /// # Safety
    /// As for [`DLTensor::view`]. If the elements are ignored, the view's are never read.
    #[inline]
    pub unsafe fn view<'p, 'a>(
        self,
        tensor: &DLTensor,
        place: &'p mut Option<View<'a>>,
    ) -> Result<&'p mut View<'a>> {
        // SAFETY: the caller's promise.
        unsafe {
            match self {
                Elements::Read => tensor.view_in(place),
                Elements::Ignored => {
                    DLTensor { data: ptr::dangling_mut(), ..*tensor }.view_in(place)
                }
            }
        }
    }
}

/// # Safety
/// As for [`DLTensor::view_mut`].
#[inline]
pub unsafe fn output<'p, 'a>(
    out: Option<&DLTensor>,
    place: &'p mut Option<ViewMut<'a>>,
) -> Result<&'p mut ViewMut<'a>> {
    // SAFETY: the caller's promise.
    unsafe { required("out", out)?.view_mut_in(place) }
}

/// `axiswise_shape`.
#[repr(C)]
pub struct Shape {
    dtype: DLDataType,
    ndim: i32,
    shape: [i64; MAX_RANK],
}

/// Where a shape query puts its answer.
pub type Answer<'a> = Option<&'a mut MaybeUninit<Shape>>;

pub fn answer(result: Answer<'_>, (dtype, extents): (DType, Vec<usize>)) -> Result<()> {
    let shape = std::array::from_fn(|axis| extents.get(axis).map_or(0, |&extent| extent as i64));
    required("result", result)?.write(Shape {
        dtype: dtype.into(),
        ndim: extents.len() as i32,
        shape,
    });
    Ok(())
}
