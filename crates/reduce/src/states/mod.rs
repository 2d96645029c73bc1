//! The reductions themselves.

mod complex;
mod dot;
mod extreme;
mod integer;
mod log_sum;
mod moments;
mod position;
mod powers;
mod precision;
mod product;
mod word;

pub use complex::{BothParts, ComplexMoments, ComplexSquares, ComplexSum};
pub use extreme::Extreme;
pub use integer::{ByteProduct, Count, ExactSum, IntegerProduct, IntegerSum};
pub use log_sum::Exponentials;
pub use moments::Moments;
pub use position::ArgExtreme;
pub use powers::{DoublePowers, Powers, Scaled, SingleSquares, SingleSum};
pub use precision::{Double, PowerOfTwo, Scale, Single, Total, Whole};
pub use product::{Factors, Product, Split};
