//! The bit patterns by which integer kernels order and classify the elements of any real dtype.

use crate::Skip;
use axiswise_dtype::{DType, Kind};

#[derive(Clone, Copy)]
pub struct Bits {
    pub all: u64,
    /// The top bit.
    pub sign: u64,
    /// The bits that tell an element from zero.
    pub magnitude: u64,
    /// The largest magnitude that is not NaN.
    pub infinity: u64,
    /// The largest finite magnitude.
    pub finite: u64,
    signed: bool,
}

impl Bits {
    #[inline]
    pub fn of(dtype: DType) -> Bits {
        let all = u64::MAX >> (64 - 8 * dtype.size());
        let (infinity, finite) = match dtype {
            DType::F8E4M3 => (0x7E, 0x7E),
            DType::F8E5M2 => (0x7C, 0x7B),
            DType::F16 => (0x7C00, 0x7BFF),
            DType::BF16 => (0x7F80, 0x7F7F),
            DType::F32 => (f32::INFINITY.to_bits().into(), f32::MAX.to_bits().into()),
            DType::F64 => (f64::INFINITY.to_bits(), f64::MAX.to_bits()),
            _ => (all, all),
        };
        let magnitude = if dtype.is_float() { all >> 1 } else { all };
        let signed = dtype.kind() == Kind::Signed;
        Bits { all, sign: all ^ (all >> 1), magnitude, infinity, finite, signed }
    }

    /// The largest magnitude that is not skipped.
    #[inline]
    pub fn largest(self, skip: Skip) -> u64 {
        match skip {
            Skip::Nothing => self.magnitude,
            Skip::NaN => self.infinity,
            Skip::NonFinite => self.finite,
        }
    }

    /// What makes the greatest integer, or the `least`, the greatest as signed.
    #[inline]
    pub fn integer_flip(self, least: bool) -> u64 {
        (if self.signed { 0 } else { self.sign }) ^ (if least { self.all } else { 0 })
    }
}

/// A 1 in each lane of `size` bytes.
#[inline]
pub fn every_lane(size: usize) -> u64 {
    [0x0101_0101_0101_0101, 0x0001_0001_0001_0001, 0x0000_0001_0000_0001, 1]
        [size.trailing_zeros() as usize & 3]
}
