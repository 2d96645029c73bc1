//! Kernels that rescale each lane by statistics of the whole lane: softmax and the layer norms.
#![allow(unsafe_code)]

mod loops;
mod place;
mod softmax;
mod standardize;
mod strip;
mod walks;
mod width;
mod zip;

use axiswise_dtype::DType;
use axiswise_lane::{Kernels, Routine, Settings};
use loops::kernels;
use softmax::Softmax;
use standardize::Standardize;
pub use zip::zip;

/// What a lane becomes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the names are the definitions")]
pub enum Operator {
    Softmax,
    LogSoftmax,
    LayerNorm,
    RmsNorm,
}

/// The routine that computes in `f64` if it is `double`, and else in `f32`.
#[inline]
pub fn routine(operator: Operator, double: bool, eps: f64) -> Routine {
    macro_rules! of_width {
        ($fields:literal, $operation:ty) => {{
            static KERNELS: [Kernels; 2] =
                [kernels::<f32, $operation, $fields>(), kernels::<f64, $operation, $fields>()];
            &KERNELS[usize::from(double)]
        }};
    }
    let kernels = match operator {
        Operator::Softmax => of_width!(3, Softmax<false>),
        Operator::LogSoftmax => of_width!(3, Softmax<true>),
        Operator::LayerNorm => of_width!(5, Standardize<true>),
        Operator::RmsNorm => of_width!(5, Standardize<false>),
    };
    let dtype = if double { DType::F64 } else { DType::F32 };
    let settings = Settings { root_eps: eps.sqrt(), ..Settings::default() };
    Routine { kernels, settings, input: dtype, output: dtype }
}
