//! Kernels that rank, count and group elements.
//!
//! Ranking works on keys: signed integers of 32 or 64 bits that order as the elements do. A
//! [`Keying`] makes them in registers, so that two compiled widths serve every dtype.
#![allow(unsafe_code)]

mod bins;
mod blend;
mod columns;
mod few_floats;
mod few_rows;
mod fold;
mod insertion;
mod key;
mod keying;
mod leaders;
mod network;
mod packing;
mod pairs;
mod quickselect;
mod rules;
mod scan;
mod table;
mod whole_rows;
mod window;

pub use bins::{Binning, Spacing, space_evenly};
pub use columns::Columns;
pub use few_rows::{FewRows, FewSum};
pub use fold::{Fold, Rows, Table};
pub use keying::Keying;
pub use leaders::Leaders;
pub use whole_rows::WholeRows;
pub use window::Census;
