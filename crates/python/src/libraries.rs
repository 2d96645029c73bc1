//! Calls into `axiswise._libraries`, which knows the other array libraries.

use pyo3::call::PyCallArgs;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;

const MODULE: &str = "axiswise._libraries";

pub fn call<'py>(
    py: Python<'py>,
    function: &str,
    args: impl PyCallArgs<'py>,
) -> PyResult<Bound<'py, PyAny>> {
    py.import(MODULE)?.call_method1(function, args)
}

/// How to read an object that is not a plain NumPy array, and how to answer in its kind.
#[derive(FromPyObject)]
pub struct Adoption<'py>(
    /// A NumPy array or a DLPack producer; or nothing, if the object takes the call over.
    pub Option<Bound<'py, PyAny>>,
    /// What converts a result; or what takes the call over.
    pub Option<Bound<'py, PyAny>>,
    /// Whether it is PyTorch's, which converts a DLPack capsule and not a NumPy array.
    pub bool,
);

pub fn adopt<'py>(object: Borrowed<'_, 'py, PyAny>) -> PyResult<Adoption<'py>> {
    static ADOPT: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    ADOPT.import(object.py(), MODULE, "adopt")?.call1((object,))?.extract()
}
