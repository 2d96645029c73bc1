//! The `axiswise` command, which the wheel installs.

use pyo3::prelude::*;
use std::ffi::OsString;

/// Runs the command, and gives its exit status. The first argument is the program's name.
#[pyfunction(name = "_command")]
pub fn command(py: Python<'_>, arguments: Vec<OsString>) -> u8 {
    crate::computing::compute(py, usize::MAX, || axiswise_cli::run(arguments))
}
