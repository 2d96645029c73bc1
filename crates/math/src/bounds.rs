//! The largest errors, over each function's whole range.
//!
//! An ulp is the spacing of floats at the exact result, and ε is the spacing just above 1.

/// Ulps for exponentials, logarithms, `hypot`, and trigonometric and hyperbolic functions.
pub const ELEMENTARY_ULP: f64 = 2.0;

/// Ulps for `pow`.
pub const POW_ULP: f64 = 4.0;

/// Ulps for `erf`, `sigmoid`, `silu` and `softplus`, and for both GELUs from [`GELU_TAIL`] up.
pub const ACTIVATION_ULP: f64 = 4.0;

/// The argument below which the error of both GELUs is absolute.
pub const GELU_TAIL: f64 = -2.0;

/// The absolute error of both GELUs below [`GELU_TAIL`], in units of ε.
pub const GELU_TAIL_EPSILONS: f64 = 0.25;

/// The absolute error that `logaddexp` has beyond [`ELEMENTARY_ULP`], in units of ε.
pub const LOGADDEXP_EPSILONS: f64 = 1.0;

/// The error in each part of a complex result, in ulps of its modulus.
pub const COMPLEX_ULP: f64 = 4.0;

/// The relative error that complex `pow(z, w)` has beyond [`COMPLEX_ULP`], for each unit of
/// |w log z|. It is the same for both widths, as both compute in `f64`.
pub const COMPLEX_POW_GROWTH: f64 = 4.0 * f64::EPSILON;
