//! Order statistics, histograms and reductions over segments.
#![allow(unsafe_code)]

mod bins;
mod histogram;
mod lanes;
mod quantile;
mod segment;
mod segment_driver;
mod top_k;
mod work;

pub use bins::Bins;
pub use histogram::Histogram;
pub use quantile::{QuantileMethod, Quantiles};
pub use segment::{SegmentOp, Segments};
pub use top_k::TopK;

use crate::plan::memory_order;
use crate::tensor::Dims;
use crate::{DType, Error, Result, TensorRef};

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

/// The axes of `x`, fastest in memory first.
#[inline]
fn fastest_first(x: &TensorRef) -> Dims<usize> {
    let (shape, strides) = (x.shape(), x.byte_strides());
    memory_order(x.rank(), 1, |_, axis| if shape[axis] == 1 { 0 } else { strides[axis] })
}
