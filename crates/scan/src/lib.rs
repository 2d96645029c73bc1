//! Scan kernels. A scan is a carry that runs down a lane, and gives a result at each step.
//!
//! Where lanes are columns, each vector is one step of several. Where they are rows, a vector is
//! scanned in registers and then joined to the carry, so the carry advances once for each vector.
#![allow(unsafe_code)]

mod careful;
mod choose;
mod extreme;
mod format;
mod loops;
mod product;
mod running;
mod scanner;
mod shuffle;
mod sum;

pub use choose::{Operator, routine};
