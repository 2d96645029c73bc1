//! From expressions to passes over memory. Nothing here knows the machine that will run them.
//!
//! [`flatten`] makes a [`Graph`] that holds each distinct value once, [`passes`] groups its values,
//! and [`binding`] gives the sizes and numbers of one call.

mod binding;
mod explain;
mod flatten;
mod graph;
mod numbers;
mod passes;
mod rewrite;
mod sweeps;

pub(super) use binding::{Binding, Signature};
pub(super) use explain::explain;
pub(super) use flatten::flatten;
pub(super) use graph::{Graph, Id};
pub(super) use passes::{Pass, Task, schedule};
