//! Elementwise operations: their kernels, and the rules that choose one for given operands.
//!
//! [`Op::prepare`] needs no data. It gives a [`Step`]: a kernel over a
//! [`Span`](axiswise_span::Span), the dtypes to convert its inputs to, and the result's dtype.
//!
//! ```
//! use axiswise_dtype::DType::*;
//! use axiswise_map::{Argument::Tensor, Binary, Op};
//! let step = Op::Binary(Binary::Atan2).prepare(&[Tensor(BF16), Tensor(I8)])?.step;
//! assert_eq!((&step.inputs[..2], step.output, step.result), (&[F32, F32][..], F32, BF16));
//! # Ok::<(), axiswise_map::Refusal>(())
//! ```
#![allow(unsafe_code)]

#[macro_use]
mod define;

mod binary;
mod check;
mod coded;
mod constant;
mod fp8;
mod integer;
mod lanes;
mod mirror;
mod plain;
mod real;
mod row;
mod rules;
mod ternary;
mod unary;
mod unordered;

pub use binary::Binary;
pub use check::Check;
pub use constant::Constant;
pub use define::ParseOpError;
pub use row::Step;
pub use rules::{Argument, Op, Recipe, Refusal};
pub use unary::Unary;
