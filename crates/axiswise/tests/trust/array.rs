//! Arrays in several layouts whose first or last byte touches a guard page.

use crate::bits::{Values, random};
use crate::pages::{Flush, Guarded};
use axiswise::{DType, Order, View, ViewMut};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Layout {
    RowMajor,
    ColumnMajor,
    /// Three unused elements after each row.
    Padded,
    /// A guard page between each slice along axis 0 and the next.
    Fenced,
    /// Every axis runs backwards.
    Reversed,
    /// Every second element of each row.
    Stepped,
    /// Row-major, in the other byte order.
    Swapped,
}

pub struct Array {
    _memory: Guarded,
    first: *mut u8,
    dtype: DType,
    shape: Vec<usize>,
    strides: Vec<isize>,
    swapped: bool,
}

impl Array {
    pub fn zeros(dtype: DType, shape: &[usize], layout: Layout, flush: Flush) -> Array {
        let mut room = shape.to_vec();
        match (layout, room.last_mut()) {
            (Layout::Padded, Some(row)) => *row += 3,
            (Layout::Stepped, Some(row)) => *row *= 2,
            _ => (),
        }
        let order =
            if layout == Layout::ColumnMajor { Order::ColumnMajor } else { Order::RowMajor };
        let mut strides = order.byte_strides(&room, dtype);
        if let (Layout::Stepped, Some(step)) = (layout, strides.last_mut()) {
            *step *= 2;
        }

        let fenced = usize::from(layout == Layout::Fenced && shape.len() > 1);
        let axes = shape.iter().zip(&strides).skip(fenced);
        let last: usize = axes.map(|(extent, &stride)| (extent - 1) * stride as usize).sum();
        let memory = Guarded::new(shape[..fenced].iter().product(), last + dtype.size());
        let mut first = memory.place(last + dtype.size(), flush);
        strides[..fenced].fill(memory.pitch() as isize);
        if layout == Layout::Reversed {
            strides.iter_mut().for_each(|stride| *stride = -*stride);
            first = first.wrapping_add(last);
        }
        let (shape, swapped) = (shape.to_vec(), layout == Layout::Swapped);
        Array { _memory: memory, first, dtype, shape, strides, swapped }
    }

    pub fn fill(&mut self, values: Values, seed: u64) {
        let real = self.dtype.real();
        let mut offsets = vec![0];
        let parts = (self.dtype.size() / real.size(), real.size() as isize);
        for (extent, stride) in self.shape.iter().copied().zip(self.strides.clone()).chain([parts])
        {
            let along = |&start: &isize| (0..extent as isize).map(move |n| start + n * stride);
            offsets = offsets.iter().flat_map(along).collect();
        }
        for (n, offset) in (0..).zip(offsets) {
            let bytes = &mut values.element(real, random(seed, n)).to_le_bytes()[..real.size()];
            if self.swapped {
                bytes.reverse();
            }
            // SAFETY: it is a part of an element.
            unsafe { self.first.offset(offset).copy_from(bytes.as_ptr(), bytes.len()) };
        }
    }

    /// # Safety
    /// The array, which may move, lives for `'a`, and nothing writes to it meanwhile.
    pub unsafe fn view<'a>(&self) -> View<'a> {
        // SAFETY: `zeros` mapped every element.
        let view =
            unsafe { View::from_raw_parts(self.first, self.dtype, &self.shape, &self.strides) };
        if self.swapped { view.unwrap().byte_swapped() } else { view.unwrap() }
    }

    pub fn view_mut(&mut self) -> ViewMut<'_> {
        // SAFETY: `zeros` mapped every element.
        let view =
            unsafe { ViewMut::from_raw_parts(self.first, self.dtype, &self.shape, &self.strides) };
        if self.swapped { view.unwrap().byte_swapped() } else { view.unwrap() }
    }
}
