//! Reduction kernels. A reduction is a state with `update`, `merge` and `finish`.
//!
//! [`Request::reducer`] picks a [`Reducer`]. Its states lie in the caller's memory, as whole
//! vectors whose lanes belong to neighbouring results. [`Reducer::update`] feeds them a [`Tile`].
//! Where the lanes ran along the reduced axis, [`Reducer::fold`] then leaves one lane for each
//! result, and [`Reducer::finish`] writes the results.
#![allow(unsafe_code)]

#[doc(hidden)]
pub mod bits;
mod choose;
#[doc(hidden)]
pub mod loops;
mod reducer;
mod request;
#[doc(hidden)]
pub mod states;

pub use reducer::{Ahead, Direction, Finish, Reducer, Rows, Tile};
pub use request::{Class, Request, Skip, Statistic};
