//! Reduction kernels. A reduction is a state with `update`, `merge` and `finish`.
//!
//! [`Request::reducer`] picks a [`Reducer`]. Its states lie in the caller's memory, as whole
//! vectors whose lanes belong to neighbouring results. [`Reducer::update`] feeds them a [`Tile`].
//! Where the lanes ran along the reduced axis, [`Reducer::fold`] then leaves one lane for each
//! result, and [`Reducer::finish`] writes the results. For short lanes,
//! [`Reducer::shortcut`] does all three at once.
#![allow(unsafe_code)]

#[doc(hidden)]
pub mod bits;
mod choose;
mod copies;
#[doc(hidden)]
pub mod loops;
mod reducer;
mod request;
mod shortcuts;
mod sieve;
#[doc(hidden)]
pub mod states;
mod tile;

pub use copies::Copies;
pub use reducer::Reducer;
pub use request::{Class, Request, Skip, Statistic};
pub use shortcuts::ShortLanes;
pub use tile::{Direction, Finish, Rows, Tile};
