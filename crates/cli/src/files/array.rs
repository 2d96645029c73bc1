//! A tensor's bytes, wherever they live, with their layout.

use anyhow::{Context as _, Result};
use axiswise::{DType, Order, View};
use memmap2::Mmap;

/// How to read a dense run of bytes as a tensor.
pub struct Layout {
    pub dtype: DType,
    pub shape: Vec<usize>,
    pub order: Order,
    pub big_endian: bool,
}

pub enum Bytes<'a> {
    Borrowed(&'a [u8]),
    Owned(Vec<u8>),
    Mapped(Mmap),
}

/// A loaded tensor.
pub struct Array<'a> {
    layout: Layout,
    bytes: Bytes<'a>,
}

impl<'a> Array<'a> {
    pub(super) fn new(layout: Layout, bytes: Bytes<'a>) -> Self {
        Array { layout, bytes }
    }

    pub(super) fn dtype(&self) -> DType {
        self.layout.dtype
    }

    pub fn view(&self) -> Result<View<'_>> {
        let bytes: &[u8] = match &self.bytes {
            Bytes::Borrowed(bytes) => bytes,
            Bytes::Owned(bytes) => bytes,
            Bytes::Mapped(bytes) => bytes,
        };
        let Layout { dtype, ref shape, order, big_endian } = self.layout;
        let view = View::from_bytes(bytes, dtype, shape, &order.byte_strides(shape, dtype), 0)?;
        Ok(if big_endian == cfg!(target_endian = "big") { view } else { view.byte_swapped() })
    }
}

/// The size of a dense tensor whose elements take `element_size` bytes.
pub fn byte_count(shape: &[usize], element_size: usize) -> Result<u64> {
    let bytes = shape.iter().try_fold(element_size as u64, |n, &axis| n.checked_mul(axis as u64));
    bytes.with_context(|| format!("the header is wrong: shape {shape:?} is too large for any file"))
}
