//! Each family's signatures, and the library calls that they stand for.

mod convert;
mod decimals;
mod elementwise;
mod reduce;
mod scan;
mod select;
mod ufunc_options;
mod weighted;

use crate::function::Functions;
use pyo3::PyResult;

pub fn define(functions: &Functions<'_, '_>) -> PyResult<()> {
    elementwise::define(functions)?;
    convert::define(functions)?;
    reduce::define(functions)?;
    weighted::define(functions)?;
    scan::define(functions)?;
    select::define(functions)
}
