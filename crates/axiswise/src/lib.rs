//! Fast, accurate CPU tensor kernels over strided N-d arrays of 17 dtypes.

pub mod dlpack;
mod elementwise;
mod error;
mod fuse;
mod lanes;
mod named;
#[cfg(feature = "ndarray")]
mod ndarray;
mod plan;
mod reduce;
mod rows;
mod runtime;
mod scan;
mod select;
mod tensor;

#[cfg(doctest)]
#[doc = include_str!("../../../README.md")]
#[doc = include_str!("../../../docs/elementwise.md")]
#[doc = include_str!("../../../docs/porting.md")]
#[doc = include_str!("../../../docs/reductions.md")]
#[doc = include_str!("../../../docs/tensors.md")]
struct Manual;

pub use axiswise_dtype::{
    Complex, DType, Element, F8E4M3, F8E5M2, Kind, ParseDTypeError, Scalar, bf16, f16,
};
pub use axiswise_simd::{DefaultFloatMode, Isa};
pub use elementwise::{Binary, Chain, Conversion, IntoOperand, Op, Operand, ParseOpError, Unary};
pub use error::{Error, Result};
pub use fuse::{Dim, Expr, Program};
#[cfg(feature = "ndarray")]
pub use ndarray::AsTensor;
pub use reduce::{Accumulator, Over, Reduction, Summaries, Summary};
pub use rows::{Normalization, OptionalTensor, Row};
pub use runtime::{Context, ContextBuilder, Executor, MAX_THREADS};
pub use scan::{Along, Scan};
pub use select::{Bins, Histogram, QuantileMethod, Quantiles, SegmentOp, Segments, TopK};
pub use tensor::{MAX_RANK, Order, Output, Tensor, TensorBase, TensorRef, View, ViewMut};
