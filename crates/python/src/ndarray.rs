//! Reading NumPy's arrays and scalars, through their C structs.

use crate::dtypes;
use crate::errors::{Failure, Outcome};
use axiswise::{TensorRef, View, ViewMut};
use numpy::npyffi::{
    self, NPY_ARRAY_WRITEABLE, NpyTypes, PY_ARRAY_API, PyArray_Descr, PyArrayObject,
    PyArrayObject_fields,
};
use pyo3::{ffi, prelude::*, types::PyCapsule};
use std::ffi::{c_int, c_void};
use std::sync::atomic::{AtomicPtr, Ordering::Relaxed};
use std::{mem::MaybeUninit, ptr::null_mut};

static ARRAY_CLASS: AtomicPtr<ffi::PyTypeObject> = AtomicPtr::new(null_mut());
static CONSTRUCTOR: AtomicPtr<c_void> = AtomicPtr::new(null_mut());

/// `PyArray_NewFromDescr`, and its place in NumPy's table.
type Constructor = unsafe extern "C" fn(
    class: *mut ffi::PyTypeObject,
    descr: *mut PyArray_Descr,
    rank: c_int,
    shape: *mut isize,
    strides: *mut isize,
    data: *mut c_void,
    flags: c_int,
    parent: *mut ffi::PyObject,
) -> *mut ffi::PyObject;
const CONSTRUCTOR_SLOT: usize = 94;

/// Loads NumPy's table of functions. Everything else here relies on it.
pub fn load(py: Python<'_>) -> PyResult<()> {
    // The table's loader would panic where this raises `ImportError`.
    let table = py.import("numpy._core.multiarray")?.getattr("_ARRAY_API")?;
    let table = table.cast_into::<PyCapsule>()?.pointer_checked(None)?.cast::<*mut c_void>();
    // SAFETY: it only reads the table, whose version the loader checks.
    unsafe {
        ARRAY_CLASS.store(npyffi::get_type_object(py, NpyTypes::PyArray_Type), Relaxed);
        CONSTRUCTOR.store(table.add(CONSTRUCTOR_SLOT).read(), Relaxed);
    }
    Ok(())
}

/// What makes an array, without the call and the check of the `numpy` crate's wrapper.
#[inline(always)]
pub fn constructor() -> Constructor {
    // SAFETY: the module has been loaded.
    unsafe { std::mem::transmute::<*mut c_void, Constructor>(CONSTRUCTOR.load(Relaxed)) }
}

/// `numpy.ndarray`.
#[inline(always)]
pub fn class() -> *mut ffi::PyTypeObject {
    ARRAY_CLASS.load(Relaxed)
}

/// An object of exactly `numpy.ndarray`. A subclass may mean something else by its memory.
#[derive(Clone, Copy)]
pub struct Array<'a, 'py>(Borrowed<'a, 'py, PyAny>);

impl<'a, 'py> Array<'a, 'py> {
    #[inline]
    pub fn exact(object: Borrowed<'a, 'py, PyAny>) -> Option<Self> {
        (object.get_type_ptr() == class()).then_some(Array(object))
    }

    #[inline]
    fn fields(self) -> &'a PyArrayObject_fields {
        // SAFETY: the object is an array.
        unsafe { &(*self.0.as_ptr().cast::<PyArrayObject>()).fields }
    }

    #[inline]
    fn layout(self) -> (&'a [usize], &'a [isize]) {
        let fields = self.fields();
        match fields.nd as usize {
            0 => (&[], &[]),
            // SAFETY: an array has one extent, which is not negative, and one stride for each axis.
            rank => unsafe {
                (
                    std::slice::from_raw_parts(fields.dimensions.cast(), rank),
                    std::slice::from_raw_parts(fields.strides, rank),
                )
            },
        }
    }

    /// Writes a view that needs no dropping, unless something about the array is unusual.
    #[inline(always)]
    pub fn plain_view(self, place: &'a mut MaybeUninit<View<'a>>) -> Option<&'a TensorRef> {
        let (fields, (shape, strides)) = (self.fields(), self.layout());
        // SAFETY: the array holds its descriptor and its elements for as long as it is borrowed.
        unsafe {
            let (dtype, false) = dtypes::recognise(fields.descr)? else { return None };
            let axis = move |axis: usize| (shape[axis], strides[axis]);
            View::plain_in(place, fields.data.cast(), dtype, shape.len(), axis)
                .then(|| &**place.assume_init_ref())
        }
    }

    pub fn view(self) -> Outcome<View<'a>> {
        let (fields, (shape, strides)) = (self.fields(), self.layout());
        // SAFETY: as in `plain_view`.
        unsafe {
            let (dtype, swapped) = dtypes::identify(self.0.py(), fields.descr)?;
            let view = View::from_raw_parts(fields.data.cast(), dtype, shape, strides)?;
            Ok(if swapped { view.byte_swapped() } else { view })
        }
    }

    #[inline(never)]
    pub fn view_mut<'p>(self, place: &'p mut Option<ViewMut<'a>>) -> Outcome<&'p mut ViewMut<'a>> {
        let (fields, (shape, strides)) = (self.fields(), self.layout());
        if fields.flags & NPY_ARRAY_WRITEABLE == 0 {
            return Err(read_only());
        }
        // SAFETY: as in `view`, and the array may be written.
        unsafe {
            let (dtype, swapped) = dtypes::identify(self.0.py(), fields.descr)?;
            if swapped {
                let view = ViewMut::from_raw_parts(fields.data.cast(), dtype, shape, strides)?;
                return Ok(place.insert(view.byte_swapped()));
            }
            let axis = move |axis: usize| (shape[axis], strides[axis]);
            Ok(ViewMut::from_axes_in(place, fields.data.cast(), dtype, shape.len(), axis)?)
        }
    }
}

#[cold]
pub fn read_only() -> Failure {
    Failure::of_value("`out` is read-only; give a writable array, or leave `out` out")
}

/// A view of the value in one of NumPy's own scalars; nothing for any other object.
pub fn scalar_view<'a>(object: Borrowed<'a, '_, PyAny>) -> Outcome<Option<View<'a>>> {
    let (py, pointer) = (object.py(), object.as_ptr());
    // SAFETY: a scalar has a descriptor. Those of NumPy's numbers hold their value after the
    // object's header, where its `PyArrayScalar_VAL` reads it.
    unsafe {
        let scalars = npyffi::get_type_object(py, NpyTypes::PyGenericArrType_Type);
        if ffi::PyObject_TypeCheck(pointer, scalars) == 0 {
            return Ok(None);
        }
        let descr = PY_ARRAY_API.PyArray_DescrFromScalar(py, pointer);
        let descr = Bound::from_owned_ptr_or_err(py, descr.cast())?;
        let (dtype, _) = dtypes::identify(py, descr.as_ptr().cast())?;
        if dtypes::EXTENSIONS.contains(&dtype) {
            return Ok(None);
        }
        Ok(Some(View::from_raw_parts(pointer.add(1).cast(), dtype, &[], &[])?))
    }
}
