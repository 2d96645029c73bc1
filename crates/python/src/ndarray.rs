//! Reading and making NumPy arrays, through their C struct.

use crate::dtypes;
use crate::errors::{Failure, Outcome};
use crate::views::Views;
use axiswise::{Order, Tensor, TensorRef, View, ViewMut};
use numpy::npyffi::{
    self, NPY_ARRAY_WRITEABLE, NpyTypes, PY_ARRAY_API, PyArrayObject, PyArrayObject_fields,
};
use pyo3::{ffi, prelude::*};
use std::ffi::c_int;
use std::ptr::null_mut;
use std::sync::atomic::{AtomicPtr, Ordering::Relaxed};

/// NumPy keeps a cache of blocks under this size, so a copy into one beats lending it ours.
const SMALL_BYTES: usize = 1024;

static ARRAY_CLASS: AtomicPtr<ffi::PyTypeObject> = AtomicPtr::new(null_mut());

/// Loads NumPy's table of functions. Everything else here relies on it.
pub fn load(py: Python<'_>) -> PyResult<()> {
    // The table's loader would panic where this raises `ImportError`.
    py.import("numpy")?;
    // SAFETY: it only reads the table.
    ARRAY_CLASS.store(unsafe { npyffi::get_type_object(py, NpyTypes::PyArray_Type) }, Relaxed);
    Ok(())
}

/// An object of exactly `numpy.ndarray`. A subclass may mean something else by its memory.
#[derive(Clone, Copy)]
pub struct Array<'a, 'py>(Borrowed<'a, 'py, PyAny>);

impl<'a, 'py> Array<'a, 'py> {
    #[inline]
    pub fn exact(object: Borrowed<'a, 'py, PyAny>) -> Option<Self> {
        (object.get_type_ptr() == ARRAY_CLASS.load(Relaxed)).then_some(Array(object))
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

    #[inline(always)]
    pub fn view(self, views: &'a Views) -> Outcome<&'a TensorRef> {
        let (fields, (shape, strides)) = (self.fields(), self.layout());
        // SAFETY: the array holds its descriptor and its elements for as long as it is borrowed.
        unsafe {
            let (dtype, swapped) = dtypes::identify(self.0.py(), fields.descr)?;
            views.keep(
                #[inline(always)]
                |place| {
                    let view =
                        View::from_raw_parts_in(place, fields.data.cast(), dtype, shape, strides)?;
                    if swapped {
                        swap_bytes(view);
                    }
                    Ok(())
                },
            )
        }
    }

    #[inline]
    pub fn view_mut(self) -> Outcome<ViewMut<'a>> {
        let (fields, (shape, strides)) = (self.fields(), self.layout());
        if fields.flags & NPY_ARRAY_WRITEABLE == 0 {
            return Err(read_only());
        }
        // SAFETY: as in `view`, and the array may be written.
        unsafe {
            let (dtype, swapped) = dtypes::identify(self.0.py(), fields.descr)?;
            let view = ViewMut::from_raw_parts(fields.data.cast(), dtype, shape, strides)?;
            Ok(if swapped { view.byte_swapped() } else { view })
        }
    }
}

#[cold]
fn swap_bytes(view: &mut View<'_>) {
    *view = view.clone().byte_swapped();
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

/// A result as NumPy's functions give it: a scalar if it has no axes.
pub fn to_result(py: Python<'_>, tensor: Tensor) -> Outcome<Bound<'_, PyAny>> {
    copied_result(py, &tensor).unwrap_or_else(|| lent(py, tensor))
}

pub fn to_array(py: Python<'_>, tensor: Tensor) -> Outcome<Bound<'_, PyAny>> {
    copied(py, &tensor).unwrap_or_else(|| lent(py, tensor))
}

/// As [`to_result`], if the tensor is small enough to be copied.
#[inline(always)]
pub fn copied_result<'py>(py: Python<'py>, tensor: &Tensor) -> Option<Outcome<Bound<'py, PyAny>>> {
    if tensor.rank() == 0 { Some(scalar(py, tensor)) } else { copied(py, tensor) }
}

fn scalar<'py>(py: Python<'py>, tensor: &Tensor) -> Outcome<Bound<'py, PyAny>> {
    let (data, descr) = (tensor.as_ptr().cast_mut(), dtypes::descriptor(py, tensor.dtype())?);
    // SAFETY: both calls copy the one element, which is aligned as all of the library's results
    // are. The first takes over the array, through which an extension's scalar has to be read.
    unsafe {
        let scalar = if dtypes::EXTENSIONS.contains(&tensor.dtype()) {
            let array = new_array(py, tensor, null_mut(), data, 0)?;
            PY_ARRAY_API.PyArray_Return(py, array.into_ptr().cast())
        } else {
            PY_ARRAY_API.PyArray_Scalar(py, data.cast(), descr, null_mut())
        };
        Ok(Bound::from_owned_ptr_or_err(py, scalar)?)
    }
}

/// An array that owns a copy of the elements, if they are few.
fn copied<'py>(py: Python<'py>, tensor: &Tensor) -> Option<Outcome<Bound<'py, PyAny>>> {
    let bytes = tensor.len() * tensor.dtype().size();
    if bytes >= SMALL_BYTES {
        return None;
    }
    let strides = match tensor.rank() < 2 || tensor.is_contiguous(Order::RowMajor) {
        true => null_mut(),
        false => tensor.byte_strides().as_ptr().cast_mut(),
    };
    // SAFETY: a result has no gaps, and NumPy allocates as many bytes with the same strides.
    Some(unsafe {
        new_array(py, tensor, strides, null_mut(), 0).inspect(|array| {
            let data = Array(array.as_borrowed()).fields().data;
            data.cast::<u8>().copy_from_nonoverlapping(tensor.as_ptr(), bytes);
        })
    })
}

/// An array over the tensor's own memory.
fn lent(py: Python<'_>, mut tensor: Tensor) -> Outcome<Bound<'_, PyAny>> {
    let (data, strides) = (tensor.as_mut_ptr(), tensor.byte_strides().as_ptr().cast_mut());
    // SAFETY: the array's base keeps the elements alive. The last call takes over the base.
    unsafe {
        let array = new_array(py, &tensor, strides, data, NPY_ARRAY_WRITEABLE)?;
        let base = Bound::new(py, Memory(tensor))?.into_ptr();
        match PY_ARRAY_API.PyArray_SetBaseObject(py, array.as_ptr().cast(), base) {
            0 => Ok(array),
            _ => Err(PyErr::fetch(py).into()),
        }
    }
}

/// An array of `like`'s dtype and shape.
///
/// # Safety
/// `strides` are null for row-major order, or else have no gaps. `data` is null for NumPy to
/// allocate, or else outlives the array.
#[inline(always)]
unsafe fn new_array<'py>(
    py: Python<'py>,
    like: &TensorRef,
    strides: *mut isize,
    data: *mut u8,
    flags: c_int,
) -> Outcome<Bound<'py, PyAny>> {
    let (class, descr) = (ARRAY_CLASS.load(Relaxed), dtypes::descriptor(py, like.dtype())?);
    let (rank, shape) = (like.rank() as c_int, like.shape().as_ptr().cast_mut().cast());
    // SAFETY: the call copies the shape and strides, and takes over a reference to the descriptor.
    unsafe {
        ffi::Py_INCREF(descr.cast());
        let (data, parent) = (data.cast(), null_mut());
        let array = PY_ARRAY_API
            .PyArray_NewFromDescr(py, class, descr, rank, shape, strides, data, flags, parent);
        Ok(Bound::from_owned_ptr_or_err(py, array)?)
    }
}

/// The memory of a result. It goes back to the buffer pool with the last array that uses it.
#[pyclass(frozen, module = "axiswise._native")]
pub struct Memory(Tensor);

#[pymethods]
impl Memory {
    /// NumPy lets an array become writable again only if its base lends a writable buffer.
    unsafe fn __getbuffer__(
        this: Bound<'_, Self>,
        view: *mut ffi::Py_buffer,
        flags: c_int,
    ) -> PyResult<()> {
        let tensor = &this.get().0;
        let (data, bytes) = (tensor.as_ptr().cast_mut(), tensor.len() * tensor.dtype().size());
        // SAFETY: a result has no gaps, and the buffer holds a reference to its owner.
        let status = unsafe {
            ffi::PyBuffer_FillInfo(view, this.as_ptr(), data.cast(), bytes as isize, 0, flags)
        };
        if status == 0 { Ok(()) } else { Err(PyErr::fetch(this.py())) }
    }
}
