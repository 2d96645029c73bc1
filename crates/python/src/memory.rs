//! The base of a result, which returns its memory to the buffer pool with the last array
//! that uses it. Making and freeing an object of a PyO3 class would cost a fifth of a small call.

use crate::errors::Outcome;
use axiswise::Tensor;
use pyo3::{ffi, prelude::*};
use std::ffi::{c_int, c_void};
use std::ptr::null_mut;
use std::sync::atomic::{AtomicPtr, Ordering::Relaxed};

#[repr(C)]
struct Memory {
    header: ffi::PyObject,
    tensor: Tensor,
}

static CLASS: AtomicPtr<ffi::PyTypeObject> = AtomicPtr::new(null_mut());
/// An object without a tensor or references, which still holds its class; or null. The GIL guards it.
static SPARE: AtomicPtr<ffi::PyObject> = AtomicPtr::new(null_mut());

/// Makes the class, which is never freed.
pub fn load(py: Python<'_>) -> PyResult<()> {
    let mut slots = [
        (ffi::Py_tp_dealloc, free as ffi::destructor as *mut c_void),
        (ffi::Py_bf_getbuffer, lend as ffi::getbufferproc as *mut c_void),
        (0, null_mut()),
    ]
    .map(|(slot, pfunc)| ffi::PyType_Slot { slot, pfunc });
    let mut spec = ffi::PyType_Spec {
        name: c"axiswise._native.Memory".as_ptr(),
        basicsize: size_of::<Memory>() as c_int,
        itemsize: 0,
        flags: (ffi::Py_TPFLAGS_DISALLOW_INSTANTIATION | ffi::Py_TPFLAGS_IMMUTABLETYPE) as _,
        slots: slots.as_mut_ptr(),
    };
    // SAFETY: the slots' functions have their types, and the call gives a new reference.
    let class = unsafe { Bound::from_owned_ptr_or_err(py, ffi::PyType_FromSpec(&mut spec)) }?;
    CLASS.store(class.into_ptr().cast(), Relaxed);
    Ok(())
}

/// An object that keeps `tensor`, which has no gaps.
#[inline(always)]
pub fn owning(py: Python<'_>, tensor: Tensor) -> Outcome<Bound<'_, PyAny>> {
    // SAFETY: the object has the size of a `Memory`, and is filled before anything can free it.
    unsafe {
        let mut object = SPARE.load(Relaxed);
        if object.is_null() {
            let memory = ffi::PyObject_Malloc(size_of::<Memory>());
            object = ffi::PyObject_Init(memory.cast(), CLASS.load(Relaxed));
        } else {
            SPARE.store(null_mut(), Relaxed);
            ffi::Py_INCREF(object);
        }
        let object = Bound::from_owned_ptr_or_err(py, object)?;
        (&raw mut (*object.as_ptr().cast::<Memory>()).tensor).write(tensor);
        Ok(object)
    }
}

unsafe extern "C" fn free(object: *mut ffi::PyObject) {
    // SAFETY: `owning` made the object, which holds a reference to its class.
    unsafe {
        let class = ffi::Py_TYPE(object);
        (&raw mut (*object.cast::<Memory>()).tensor).drop_in_place();
        if SPARE.load(Relaxed).is_null() {
            return SPARE.store(object, Relaxed);
        }
        ffi::PyObject_Free(object.cast());
        ffi::Py_DECREF(class.cast());
    }
}

/// NumPy lets an array become writable again only if its base lends a writable buffer.
unsafe extern "C" fn lend(
    object: *mut ffi::PyObject,
    view: *mut ffi::Py_buffer,
    flags: c_int,
) -> c_int {
    // SAFETY: `owning` made the object, and the buffer holds a reference to it.
    unsafe {
        let tensor = &(*object.cast::<Memory>()).tensor;
        let (data, bytes) =
            (tensor.as_ptr().cast_mut().cast(), tensor.len() * tensor.dtype().size());
        ffi::PyBuffer_FillInfo(view, object, data, bytes as isize, 0, flags)
    }
}
