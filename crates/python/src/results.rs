//! Making NumPy's arrays and scalars of results, which have no gaps.

use crate::errors::Outcome;
use crate::{dtypes, memory, ndarray};
use axiswise::{DType, Order, Tensor, TensorRef};
use numpy::npyffi::{NPY_ARRAY_WRITEABLE, PY_ARRAY_API, PyArrayObject};
use pyo3::{ffi, prelude::*};
use std::ffi::c_int;
use std::mem::{ManuallyDrop, transmute};
use std::ptr::{self, null_mut};

/// A result as NumPy's functions give it: a scalar if it has no axes.
#[inline(always)]
pub fn to_result(py: Python<'_>, tensor: Tensor) -> Outcome<Bound<'_, PyAny>> {
    // SAFETY: the tensor is not dropped.
    unsafe { take(py, &ManuallyDrop::new(tensor)) }
}

/// As [`to_result`], but never a scalar.
pub fn to_array(py: Python<'_>, tensor: Tensor) -> Outcome<Bound<'_, PyAny>> {
    // SAFETY: the tensor is not dropped.
    unsafe { array(py, &ManuallyDrop::new(tensor)) }
}

/// As [`to_result`], for a tensor that is read where it lies.
///
/// # Safety
/// This takes the tensor over: the caller neither uses nor drops it.
#[inline(never)]
pub unsafe fn take<'py>(py: Python<'py>, tensor: &Tensor) -> Outcome<Bound<'py, PyAny>> {
    if tensor.rank() > 0 {
        // SAFETY: the caller's promise.
        return unsafe { array(py, tensor) };
    }
    let answer = scalar(py, tensor);
    // SAFETY: the caller's promise.
    drop(unsafe { ptr::read(tensor) });
    answer
}

#[inline(always)]
fn scalar<'py>(py: Python<'py>, tensor: &TensorRef) -> Outcome<Bound<'py, PyAny>> {
    let (data, descr) = (tensor.as_ptr().cast_mut(), dtypes::descriptor(py, tensor.dtype())?);
    // SAFETY: NumPy reads the value of every scalar, an extension's too, from just after the
    // object's header. Its two booleans are shared, so it has to pick one.
    unsafe {
        if tensor.dtype() == DType::Bool {
            let truth = PY_ARRAY_API.PyArray_Scalar(py, data.cast(), descr, null_mut());
            return Ok(Bound::from_owned_ptr_or_err(py, truth)?);
        }
        let class = (*descr).fields.typeobj;
        let allocate: ffi::allocfunc = transmute(ffi::PyType_GetSlot(class, ffi::Py_tp_alloc));
        let scalar = Bound::from_owned_ptr_or_err(py, allocate(class, 0))?;
        let value = scalar.as_ptr().add(1).cast::<u8>();
        // A size that is known here spares a call.
        match tensor.dtype().size() {
            4 => value.copy_from_nonoverlapping(data, 4),
            8 => value.copy_from_nonoverlapping(data, 8),
            size => value.copy_from_nonoverlapping(data, size),
        }
        Ok(scalar)
    }
}

/// An array over the tensor's own memory, which is quicker than a copy even of a few elements.
///
/// # Safety
/// As for [`take`].
#[inline(always)]
unsafe fn array<'py>(py: Python<'py>, tensor: &Tensor) -> Outcome<Bound<'py, PyAny>> {
    // SAFETY: a new array has no base, and the one that it gets keeps the elements alive.
    unsafe {
        let array = without_base(py, tensor);
        let (base, array) = (memory::owning(py, ptr::read(tensor)), array?);
        (*array.as_ptr().cast::<PyArrayObject>()).fields.base = base?.into_ptr();
        Ok(array)
    }
}

/// # Safety
/// The elements outlive the array.
#[inline(always)]
unsafe fn without_base<'py>(py: Python<'py>, x: &TensorRef) -> Outcome<Bound<'py, PyAny>> {
    let (class, descr) = (ndarray::class(), dtypes::descriptor(py, x.dtype())?);
    let (rank, shape) = (x.rank() as c_int, x.shape().as_ptr().cast_mut().cast());
    // Null stands for row-major order, and spares NumPy examining the strides.
    let strides = match *x.byte_strides() {
        [] | [_] => null_mut(),
        [down, across] if down > across => null_mut(),
        _ if x.is_contiguous(Order::RowMajor) => null_mut(),
        ref strides => strides.as_ptr().cast_mut(),
    };
    let (data, flags, parent) = (x.as_ptr().cast_mut().cast(), NPY_ARRAY_WRITEABLE, null_mut());
    // SAFETY: the call copies the shape and strides, and takes over a reference to the descriptor.
    unsafe {
        ffi::Py_INCREF(descr.cast());
        let array = ndarray::constructor()(class, descr, rank, shape, strides, data, flags, parent);
        Ok(Bound::from_owned_ptr_or_err(py, array)?)
    }
}
