//! Lazy expressions against the eager operations.

mod folds;
mod graphs;
mod joins;
mod patterns;
mod plans;
mod scale;
#[path = "../support/mod.rs"]
mod support;
mod symbols;

use axiswise::{DType, Dim, Expr, Over, Tensor};

/// A placeholder whose axes are named by their distance from the last, as broadcasting pairs them.
fn placeholder(name: &str, dtype: DType, shape: &[usize]) -> Expr<'static> {
    let size = |(axis, &extent): (usize, &usize)| match extent {
        1 => Dim::from(1),
        _ => Dim::from(format!("n{}", shape.len() - axis).as_str()),
    };
    Expr::placeholder(name, dtype, shape.iter().enumerate().map(size))
}

fn matrix(name: &str) -> Expr<'static> {
    Expr::placeholder(name, DType::F32, ["rows", "columns"])
}

fn keeping(axis: isize) -> Over<'static> {
    Over::axis(axis).keepdims(true)
}

/// Distinct `f32` values between −2 and 2.
fn wave(shape: &[usize]) -> Tensor {
    let values = (0..shape.iter().product()).map(|n: usize| 2.0 * (n as f64 * 0.7).sin() as f32);
    Tensor::from_vec(values.collect(), shape).unwrap()
}
