//! The library's errors as the exceptions that NumPy's users catch.

use axiswise::Error;
use pyo3::exceptions::{
    PyMemoryError, PyOverflowError, PyTypeError, PyValueError, PyZeroDivisionError,
};
use pyo3::{PyErr, import_exception};

import_exception!(numpy.exceptions, AxisError);

pub type Outcome<T> = Result<T, Failure>;

/// An exception, boxed to keep results small on the paths that succeed.
pub struct Failure(Box<PyErr>);

impl Failure {
    #[cold]
    pub fn of_type(message: impl Into<String>) -> Self {
        PyTypeError::new_err(message.into()).into()
    }

    #[cold]
    pub fn of_value(message: impl Into<String>) -> Self {
        PyValueError::new_err(message.into()).into()
    }
}

impl From<PyErr> for Failure {
    #[cold]
    fn from(error: PyErr) -> Self {
        Failure(Box::new(error))
    }
}

impl From<Failure> for PyErr {
    #[cold]
    fn from(failure: Failure) -> Self {
        *failure.0
    }
}

impl From<Error> for Failure {
    #[cold]
    fn from(error: Error) -> Self {
        let message = error.to_string();
        Failure::from(match error {
            Error::AxisOutOfRange { op, axis, rank } => AxisError::new_err((axis, rank, op)),
            Error::UnsupportedDType { .. }
            | Error::ResultDType { .. }
            | Error::DLPackDType { .. }
            | Error::ElementType { .. } => PyTypeError::new_err(message),
            Error::DivisionByZero { .. } => PyZeroDivisionError::new_err(message),
            Error::ScalarOutOfRange { .. } => PyOverflowError::new_err(message),
            Error::OutOfMemory { .. } => PyMemoryError::new_err(message),
            _ => PyValueError::new_err(message),
        })
    }
}
