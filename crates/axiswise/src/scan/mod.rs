//! Running sums, products and extremes along an axis.

mod along;
mod api;
mod table;

pub use along::Along;
pub use table::Scan;
