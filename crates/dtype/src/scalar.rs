//! One value of any dtype.

use num_complex::Complex;
use std::fmt;

/// One value of any dtype, held exactly. As an operand it is weakly typed: it has a kind, and
/// takes its width from the tensor beside it.
///
/// ```
/// # use axiswise_dtype::Scalar;
/// assert_eq!(Scalar::from(u64::MAX), Scalar::Int(18446744073709551615));
/// assert_eq!(Scalar::from(0.5f32).to_f64(), 0.5);
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scalar {
    /// A truth value.
    Bool(bool),
    /// A signed or unsigned integer.
    Int(i128),
    /// A real float.
    Float(f64),
    /// A complex float.
    Complex(Complex<f64>),
}

impl Scalar {
    /// The nearest `f64`; of a complex value, its real part.
    pub fn to_f64(self) -> f64 {
        match self {
            Scalar::Bool(value) => value.into(),
            Scalar::Int(value) => value as f64,
            Scalar::Float(value) => value,
            Scalar::Complex(value) => value.re,
        }
    }
}

impl fmt::Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Scalar::Bool(value) => value.fmt(f),
            Scalar::Int(value) => value.fmt(f),
            Scalar::Float(value) => value.fmt(f),
            Scalar::Complex(value) => value.fmt(f),
        }
    }
}
