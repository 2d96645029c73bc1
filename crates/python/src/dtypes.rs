//! NumPy's dtypes and ours.

use crate::errors::{Failure, Outcome};
use crate::libraries;
use axiswise::DType::{self, *};
use numpy::npyffi::{NPY_TYPES, PyArray_Descr};
use numpy::{PyArrayDescr, PyArrayDescrMethods};
use pyo3::prelude::*;
use std::sync::atomic::{AtomicPtr, Ordering::Relaxed};
use std::{ffi::c_long, ptr::null_mut};

const LONG: [DType; 2] = if size_of::<c_long>() == 8 { [I64, U64] } else { [I32, U32] };

static BY_TYPE_NUMBER: [Option<DType>; NPY_TYPES::NPY_HALF as usize + 1] = {
    let mut table = [None; _];
    let first = [Bool, I8, U8, I16, U16, I32, U32, LONG[0], LONG[1], I64, U64, F32, F64];
    let mut number = 0;
    while number < first.len() {
        table[number] = Some(first[number]);
        number += 1;
    }
    table[NPY_TYPES::NPY_CFLOAT as usize] = Some(Complex64);
    table[NPY_TYPES::NPY_CDOUBLE as usize] = Some(Complex128);
    table[NPY_TYPES::NPY_HALF as usize] = Some(F16);
    table
};

/// The dtypes that NumPy has only through `ml_dtypes`, which is imported when one is first met.
pub const EXTENSIONS: [DType; 3] = [BF16, F8E4M3, F8E5M2];

/// Each is null until it is needed, and is then kept for ever.
static DESCRIPTORS: [AtomicPtr<PyArray_Descr>; DType::ALL.len()] =
    [const { AtomicPtr::new(null_mut()) }; _];

/// NumPy's descriptor of `dtype`, as a borrowed pointer.
#[inline(always)]
pub fn descriptor(py: Python<'_>, dtype: DType) -> Outcome<*mut PyArray_Descr> {
    known(dtype).map_or_else(|| look_up(py, dtype), Ok)
}

#[inline(always)]
fn known(dtype: DType) -> Option<*mut PyArray_Descr> {
    Some(DESCRIPTORS[dtype as usize].load(Relaxed)).filter(|descr| !descr.is_null())
}

#[cold]
fn look_up(py: Python<'_>, dtype: DType) -> Outcome<*mut PyArray_Descr> {
    let descr = libraries::call(py, "numpy_dtype", (dtype.numpy_name(),))?;
    let descr = descr.cast_into::<PyArrayDescr>().map_err(PyErr::from)?.into_dtype_ptr();
    DESCRIPTORS[dtype as usize].store(descr, Relaxed);
    Ok(descr)
}

/// The dtype of a descriptor, and whether its bytes are swapped.
///
/// # Safety
/// `descr` points to a live descriptor.
#[inline]
pub unsafe fn identify(py: Python<'_>, descr: *mut PyArray_Descr) -> Outcome<(DType, bool)> {
    // SAFETY: the caller's promise, and a descriptor is a Python object of this class.
    unsafe {
        if let Some(found) = recognise(descr) {
            return Ok(found);
        }
        let object = Borrowed::from_ptr(py, descr.cast()).cast_unchecked::<PyArrayDescr>();
        let class = object.typeobj().name()?;
        if let Some(dtype) = named(class.to_str()?).filter(|dtype| EXTENSIONS.contains(dtype)) {
            descriptor(py, dtype)?;
        }
        recognise(descr).ok_or_else(|| unsupported(object.as_any(), object.kind()))
    }
}

/// As [`identify`], for NumPy's own dtypes and the extensions that have been met before.
///
/// # Safety
/// `descr` points to a live descriptor.
#[inline(always)]
pub unsafe fn recognise(descr: *mut PyArray_Descr) -> Option<(DType, bool)> {
    const FOREIGN_ORDER: u8 = if cfg!(target_endian = "little") { b'>' } else { b'<' };
    // SAFETY: the caller's promise, and the known descriptors are never freed.
    let fields = |descr: *mut PyArray_Descr| unsafe { &(*descr).fields };
    let is_it =
        |&dtype: &DType| known(dtype).is_some_and(|it| fields(it).typeobj == fields(descr).typeobj);
    let dtype = match BY_TYPE_NUMBER.get(fields(descr).type_num as usize) {
        Some(&dtype) => dtype,
        None => EXTENSIONS.iter().copied().find(is_it),
    };
    Some((dtype?, fields(descr).byteorder as u8 == FOREIGN_ORDER))
}

/// The dtype that a `dtype` argument names, in any library's spelling.
pub fn requested(spec: Borrowed<'_, '_, PyAny>) -> Outcome<DType> {
    let py = spec.py();
    let descr = match spec.cast::<PyArrayDescr>() {
        Ok(descr) => descr.to_owned(),
        Err(_) => match Python::attach(|_| PyArrayDescr::new(py, spec).ok()) {
            Some(descr) => descr,
            None => return spelled_elsewhere(spec),
        },
    };
    // SAFETY: `descr` keeps it alive.
    match unsafe { identify(py, descr.as_dtype_ptr()) }? {
        (dtype, false) => Ok(dtype),
        (_, true) => Err(Failure::of_type(format!(
            "results have the machine's byte order, and {descr} does not; swap them with NumPy"
        ))),
    }
}

/// PyTorch's dtypes, and the names of the extensions before `ml_dtypes` is imported.
#[cold]
fn spelled_elsewhere(spec: Borrowed<'_, '_, PyAny>) -> Outcome<DType> {
    let text = spec.str()?;
    let text = text.to_str()?;
    named(text.strip_prefix("torch.").unwrap_or(text)).ok_or_else(|| unsupported(text, b'?'))
}

fn named(name: &str) -> Option<DType> {
    DType::ALL.into_iter().find(|dtype| dtype.numpy_name() == name)
}

/// `kind` is NumPy's letter for the dtype's family.
#[cold]
fn unsupported(name: impl std::fmt::Display, kind: u8) -> Failure {
    let remedy = match kind {
        b'O' => "convert the objects with `astype(float)`".to_owned(),
        b'S' | b'U' | b'T' => "parse the text with `astype(float)`".to_owned(),
        b'M' | b'm' => "take the ticks with `view('int64')`, and mind NaT".to_owned(),
        _ => format!("use one of {}", DType::ALL.map(DType::numpy_name).join(", ")),
    };
    Failure::of_type(format!("dtype {name} is not supported; {remedy}"))
}
