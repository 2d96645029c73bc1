//! Complex functions, with no overflow or underflow on the way.
//!
//! Arithmetic and the `vector_` forms take vectors of real and imaginary parts; the other
//! functions take one number.

mod scalar;
mod vector;

pub use scalar::{exp, log, pow, sign, sqrt};
pub use vector::{
    abs, divide, multiply, reciprocal, vector_exp, vector_log, vector_sign, vector_sqrt,
};
