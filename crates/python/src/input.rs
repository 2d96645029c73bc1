//! Operands: arrays, and Python's numbers, which are weakly typed.

use crate::errors::Outcome;
use axiswise::{Complex, Operand, Scalar, TensorRef};
use pyo3::exceptions::PyOverflowError;
use pyo3::types::{PyBool, PyComplex, PyFloat, PyInt};
use pyo3::{ffi, prelude::*};

#[inline(always)]
pub fn tensors<'a>(operands: &[Operand<'a>]) -> impl Iterator<Item = &'a TensorRef> + Clone {
    operands.iter().filter_map(|operand| match operand {
        Operand::Tensor(tensor) => Some(*tensor),
        _ => None,
    })
}

/// The value of exactly a `float`, `int`, `bool` or `complex`. NumPy's scalars, some of which
/// derive from those, have a dtype of their own.
#[inline]
pub fn number(object: Borrowed<'_, '_, PyAny>) -> Outcome<Option<Scalar>> {
    Ok(Some(if let Ok(float) = object.cast_exact::<PyFloat>() {
        Scalar::Float(float.value())
    } else if object.is_exact_instance_of::<PyInt>() {
        Scalar::Int(small_integer(object).map_or_else(|| wide_integer(object), |int| Ok(int as _))?)
    } else if let Ok(truth) = object.cast_exact::<PyBool>() {
        Scalar::Bool(truth.is_true())
    } else if let Ok(complex) = object.cast_exact::<PyComplex>() {
        Scalar::Complex(Complex::new(complex.real(), complex.imag()))
    } else {
        return Ok(None);
    }))
}

/// The value of exactly an `int`, if it is not huge.
#[inline(always)]
pub fn small_integer(object: Borrowed<'_, '_, PyAny>) -> Option<isize> {
    object.is_exact_instance_of::<PyInt>().then_some(())?;
    let mut overflow = 0;
    // SAFETY: the object is an `int`, so the call raises nothing.
    let value = unsafe { ffi::PyLong_AsLongAndOverflow(object.as_ptr(), &mut overflow) };
    (overflow == 0).then_some(value as isize)
}

#[cold]
fn wide_integer(int: Borrowed<'_, '_, PyAny>) -> PyResult<i128> {
    Python::attach(|_| int.extract().ok()).ok_or_else(|| {
        PyOverflowError::new_err("the integer needs more than 128 bits; give it as a float")
    })
}
