//! Elementwise operations, casts and copies.
//!
//! A [`Call`](call::Call) settles types and shapes. A [`run`] goes straight to its kernel, and so
//! does a [`sheet`], on as many threads as pay. For the others, [`tiling`] cuts the loops into
//! tiles, and [`driver`] stages each tile and spreads them over threads. A [`lattice`] makes the
//! tiles where every axis is short.

mod api;
mod axis_map;
pub(crate) mod call;
pub(crate) mod convert;
mod copy;
mod cost;
pub(crate) mod driver;
mod grid;
mod lattice;
mod methods;
mod operand;
pub(crate) mod operators;
mod pages;
mod permutation;
mod plane;
mod route;
mod rows;
mod run;
mod shapes;
mod sheet;
mod side;
mod tiled;
mod tiling;
mod unplanned;

pub use axiswise_map::{Binary, Op, ParseOpError, Unary};
pub(crate) use call::check_same_kind;
pub use copy::Conversion;
pub use methods::Chain;
pub use operand::{IntoOperand, Operand};
pub(crate) use shapes::{Overlap, broadcast_shape, broadcasts_to, result_layout};
