//! The reductions themselves.

mod byte_moments;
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
mod single_product;
mod total;
mod word;

pub use byte_moments::{ByteMoments, Tallies};
pub use complex::{BothParts, ComplexMoments, ComplexSquares, ComplexSum, InterleavedSum};
pub use counted::Counted;
pub use extreme::Extreme;
pub use integer::{
    ByteProduct, Count, ExactSum, IntegerProduct, IntegerSum, Term, Terms, Truth, Wrapping,
};
pub use log_sum::{Exponentials, tally_exponential};
pub use moments::Moments;
pub use position::{ArgExtreme, Position};
pub use powers::{DoublePowers, SingleSquares, SingleSum, add_power};
pub use precision::{Double, Single, Whole};
pub use product::{Factors, Product, Split, Watched};
pub use single_moments::{OFF_CENTRE, SMALLEST_SQUARES, SingleMoments};
pub use single_product::SingleProduct;
pub use word::{Integers, Word, lowest};
