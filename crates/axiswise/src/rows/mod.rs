//! Operations that rescale each lane by statistics of the whole lane.

mod api;
mod row;
mod table;

pub use row::{OptionalTensor, Row};
pub use table::Normalization;
