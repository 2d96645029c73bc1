//! Elementary functions on vectors of `f32` and `f64`, with the same bits on every instruction set.
//!
//! A lane's result depends on that lane alone. Special values follow C99, and [`bounds`] names the
//! errors. Call the vector functions from an [`axiswise_simd::Kernel`], which they inline into.
//!
//! ```
//! use axiswise_simd::{Fallback, f32x16, prelude::*};
//!
//! let x = f32x16::splat(Fallback::new(), 8.0);
//! assert_eq!(axiswise_math::log2(x)[0], 3.0);
//! ```

mod activation;
pub mod bounds;
#[rustfmt::skip]
mod coefficients;
pub mod complex;
mod division;
mod double_word;
mod exponential;
mod hyperbolic;
mod inverse_trigonometric;
mod logarithm;
mod neighbour;
mod polynomial;
mod power;
mod quadrant;
mod rare;
mod real;
mod scalar;
mod trigonometric;

pub use activation::{erf, gelu, gelu_tanh, logaddexp, sigmoid, silu, softplus};
pub use division::{floor_divide, fmod, remainder, trunc_divide};
pub use exponential::{exp, expm1};
pub use hyperbolic::{acosh, asinh, atanh, cosh, sinh, tanh};
pub use inverse_trigonometric::{acos, asin, atan, atan2};
pub use logarithm::{log, log1p, log2, log10};
pub use neighbour::next_after;
pub use power::pow;
pub use real::{Real, scale};
pub use scalar::ScalarReal;
pub use trigonometric::{cos, sin, tan};
