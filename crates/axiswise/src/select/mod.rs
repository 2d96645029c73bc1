//! Order statistics, histograms and reductions over segments.
#![allow(unsafe_code)]

mod bins;
mod histogram;
mod lanes;
mod output;
mod quantile;
mod segment;
mod top_k;
mod work;

pub use bins::Bins;
pub use histogram::Histogram;
pub use quantile::{QuantileMethod, Quantiles};
pub use segment::{SegmentOp, Segments};
pub use top_k::TopK;

use crate::{DType, Error, Result};

/// Refuses complex numbers, which have no order.
#[inline]
fn check_ordered(op: &'static str, dtype: DType) -> Result<()> {
    if dtype.is_complex() {
        let remedy = "complex numbers have no order, so take `abs` first";
        return Err(unsupported(op, dtype, |dtype| !dtype.is_complex(), remedy));
    }
    Ok(())
}

#[cold]
fn unsupported(
    op: &'static str,
    dtype: DType,
    takes: fn(&DType) -> bool,
    remedy: &'static str,
) -> Error {
    let supported = DType::ALL.into_iter().filter(takes).collect();
    Error::UnsupportedDType { op, dtype, supported, remedy }
}

/// The dtype of a value that lies between elements.
#[inline]
fn fractional(dtype: DType) -> DType {
    match dtype {
        DType::F8E4M3 | DType::F8E5M2 => DType::F32,
        _ if dtype.is_inexact() => dtype,
        _ => DType::F64,
    }
}
