//! Lazy expressions that run as few passes over memory.
//!
//! [`expr`] checks types and symbolic shapes as an expression is written. [`planner`] turns the
//! expression into a graph and groups that into passes, knowing nothing of the machine. [`cpu`]
//! lowers each pass to kernel calls on tiles.

mod cpu;
mod expr;
mod operation;
mod planner;
mod program;
mod routine;

pub use expr::{Dim, Expr};
pub use program::Program;
