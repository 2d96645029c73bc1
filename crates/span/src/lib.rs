//! The calling convention of elementwise kernels, and the loops that they all share.
//!
//! A kernel is a `Dispatch<Span>`. [`vectorized`] makes one from a [`Map`], which defines an
//! operation on one block of lanes; [`for_each`] is the loop of those that stay scalar.
#![allow(unsafe_code)]

mod bare;
mod block;
mod cursor;
mod detours;
mod flags;
mod scalar;
mod spacing;
mod span;
mod vector;
mod walk;

pub use block::{Block, EightBytes, Pair, Unused, Whole};
pub use flags::Flags;
pub use scalar::for_each;
pub use spacing::Spacing;
pub use span::{Input, Sizes, Span};
pub use vector::{Bare, Map, isa_of, vectorized};
