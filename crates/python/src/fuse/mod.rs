//! The native half of `axiswise.fuse`: expressions for the tracer, and the cache of traces.
//!
//! A call that finds its trace runs no Python code.

mod guard;
mod node;
mod pattern;
mod trace;

use pyo3::prelude::*;

pub fn define(module: &Bound<'_, PyModule>) -> PyResult<()> {
    let py = module.py();
    module.setattr("_Node", py.get_type::<node::Node>())?;
    module.setattr("_Trace", py.get_type::<trace::Trace>())?;
    module.setattr("_Cache", py.get_type::<trace::Cache>())
}
