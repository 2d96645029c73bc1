//! `axiswise._native`, the extension module of the Python package.
//!
//! `functions` holds what each Python function does. The rest carries a call there and back:
//! `function` receives it, `signature` sorts its arguments, `call` reads them, and `exchange` turns
//! arrays of any library into views, and results into arrays of that library.
#![allow(unsafe_code)]

mod call;
#[cfg(feature = "command")]
mod command;
mod computing;
mod dlpack;
mod dtypes;
mod errors;
mod exchange;
mod function;
mod functions;
mod fuse;
mod input;
mod libraries;
mod manual;
mod memory;
mod ndarray;
mod results;
mod settings;
mod signature;
mod torch;

use pyo3::prelude::*;

#[pymodule(name = "_native", gil_used = true)]
fn native(module: &Bound<'_, PyModule>) -> PyResult<()> {
    ndarray::load(module.py())?;
    memory::load(module.py())?;
    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    functions::define(&function::Functions::of(module))?;
    #[cfg(feature = "command")]
    module.setattr("_command", wrap_pyfunction!(command::command, module)?)?;
    fuse::define(module)?;
    settings::define(module)
}
