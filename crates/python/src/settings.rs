//! The threads and memory that all calls share.

use crate::errors::{Failure, Outcome};
use axiswise::Context;
use pyo3::prelude::*;

pub fn define(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(get_num_threads, module)?)?;
    module.add_function(wrap_pyfunction!(set_num_threads, module)?)?;
    module.add_function(wrap_pyfunction!(get_pooled_bytes, module)?)?;
    module.add_function(wrap_pyfunction!(set_pool_limit, module)?)?;
    module.add_function(wrap_pyfunction!(empty_pool, module)?)?;
    module.add_function(wrap_pyfunction!(get_isa, module)?)
}

fn count(name: &str, value: i64) -> Outcome<usize> {
    let negative = |_| Failure::of_value(format!("`{name}` cannot be {value}, which is negative"));
    usize::try_from(value).map_err(negative)
}

/// The threads that a call may use, the caller's included.
///
/// It starts as `AXISWISE_NUM_THREADS`, or else as the cores that the process may use.
///
/// >>> axiswise.get_num_threads() >= 1
/// True
#[pyfunction]
fn get_num_threads() -> Outcome<usize> {
    Ok(Context::global()?.threads())
}

/// Sets the threads that later calls may use, from any thread. Results do not depend on it.
///
/// >>> before = axiswise.get_num_threads()
/// >>> axiswise.set_num_threads(1)
/// >>> axiswise.get_num_threads()
/// 1
/// >>> axiswise.set_num_threads(before)
#[pyfunction]
fn set_num_threads(threads: i64) -> Outcome<()> {
    Ok(Context::global()?.set_threads(count("threads", threads)?)?)
}

/// The bytes of freed results that are kept for reuse.
///
/// >>> axiswise.empty_pool()
/// >>> _ = axiswise.exp(np.zeros(2**17)).shape
/// >>> axiswise.get_pooled_bytes()
/// 1048576
#[pyfunction]
fn get_pooled_bytes() -> Outcome<usize> {
    Ok(Context::global()?.pooled_bytes())
}

/// Sets the most bytes of freed results to keep for reuse, and frees what is over. It starts at
/// 512 MiB.
///
/// >>> axiswise.set_pool_limit(0)
/// >>> axiswise.get_pooled_bytes()
/// 0
/// >>> axiswise.set_pool_limit(512 << 20)
#[pyfunction]
fn set_pool_limit(nbytes: i64) -> Outcome<()> {
    Context::global()?.set_pool_limit(count("nbytes", nbytes)?);
    Ok(())
}

/// Frees the memory that is kept for reuse. Results in use are not affected.
///
/// >>> axiswise.empty_pool()
/// >>> axiswise.get_pooled_bytes()
/// 0
#[pyfunction]
fn empty_pool() -> Outcome<()> {
    Context::global()?.empty_pool();
    Ok(())
}

/// The instruction set in use, which `AXISWISE_ISA` caps. Results do not depend on it.
///
/// >>> axiswise.get_isa() in ("baseline", "avx2", "avx512", "neon")
/// True
#[pyfunction]
fn get_isa() -> Outcome<&'static str> {
    Ok(Context::global()?.isa().name())
}
