//! The reductions themselves.

mod complex;
mod counted;
mod dot;
mod extreme;
mod integer;
mod log_sum;
mod moments;
mod pivot;
mod position;
mod powers;
mod precision;
mod product;
mod scale;
mod single_moments;
mod total;
mod word;

pub use complex::{BothParts, ComplexMoments, ComplexSquares, ComplexSum};
pub use counted::Counted;
pub use extreme::Extreme;
pub use integer::{
    ByteProduct, Count, ExactSum, IntegerProduct, IntegerSum, Term, Terms, Truth, Wrapping,
};
pub use log_sum::{Exponentials, tally_exponential};
pub use moments::Moments;
pub use position::ArgExtreme;
pub use powers::{DoublePowers, SingleSquares, SingleSum, add_power};
pub use precision::{Double, Single, Whole};
pub use product::{Factors, Product, Split, Watched};
pub use single_moments::{OFF_CENTRE, SMALLEST_SQUARES, SingleMoments};
pub use word::{Integers, Word, lowest};
