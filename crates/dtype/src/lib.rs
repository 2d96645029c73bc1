//! The element types of axiswise: their names, their Rust types and how they promote.

mod dtype;
mod element;
mod promote;
mod scalar;

pub use axiswise_simd::{F8E4M3, F8E5M2};
pub use dtype::{DType, Kind, ParseDTypeError};
pub use element::Element;
pub use half::{bf16, f16};
pub use num_complex::Complex;
pub use scalar::Scalar;
