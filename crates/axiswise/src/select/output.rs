//! New results, in the memory order of their input.

use crate::plan::memory_order;
use crate::tensor::{Dims, Layout};
use crate::{Context, DType, Result, Tensor, TensorBase, TensorRef};

/// The order of a tensor's axes in memory. The two usual ones need no sort.
pub(super) struct AxisOrder {
    rank: usize,
    column_major: bool,
    other: Option<Box<[usize]>>,
}

impl AxisOrder {
    #[inline(always)]
    pub fn of(x: &TensorRef) -> AxisOrder {
        let (mut previous, mut rises, mut falls) = (0, false, false);
        for (extent, stride) in x.layout.axes().filter(|&(_, stride)| stride != 0) {
            let stride = stride.unsigned_abs();
            if extent > 1 {
                rises |= previous != 0 && stride > previous;
                falls |= stride < previous;
                previous = stride;
            }
        }
        let other = (rises && falls).then(|| AxisOrder::sorted(x));
        AxisOrder { rank: x.rank(), column_major: rises, other }
    }

    #[inline(never)]
    fn sorted(x: &TensorRef) -> Box<[usize]> {
        let stride = |_, axis| if x.shape()[axis] == 1 { 0 } else { x.byte_strides()[axis] };
        memory_order(x.rank(), 1, stride)[..].into()
    }

    #[inline(always)]
    pub fn fastest_first(&self) -> impl Iterator<Item = usize> {
        (0..self.rank).map(|place| match &self.other {
            Some(axes) => axes[place],
            None if self.column_major => place,
            None => self.rank - 1 - place,
        })
    }
}

impl Context {
    /// A tensor without gaps. `fastest_first` lists every axis once.
    ///
    /// # Safety
    /// Every element is written before any is read.
    #[inline(always)]
    pub(super) unsafe fn result(
        &self,
        dtype: DType,
        shape: &[usize],
        fastest_first: impl Iterator<Item = usize>,
    ) -> Result<Tensor> {
        // Up to rank 2 the layout is built in registers, which small calls notice.
        if shape.len() > 2 {
            // SAFETY: the caller's promise.
            return unsafe {
                self.uninit(dtype, Layout::dense(shape, dtype.size(), fastest_first)?)
            };
        }
        Layout::check_shape(shape, dtype.size())?;
        let [rows, columns] = [0, 1].map(|axis| shape.get(axis).copied().unwrap_or(1));
        let storage = self.buffer_of(dtype, rows * columns)?;
        let past = |extent: usize| (extent.max(1) * dtype.size()) as isize;
        let [down, across] = match { fastest_first }.next() {
            Some(0) => [past(1), past(rows)],
            _ => [past(columns), past(1)],
        };
        let layout = Layout {
            shape: Dims::from_buf_and_len([rows, columns, 0, 0, 0], shape.len()),
            strides: Dims::from_buf_and_len([down, across, 0, 0, 0], shape.len()),
        };
        let raw = TensorRef { data: storage.as_ptr(), layout, dtype, swapped: false };
        Ok(TensorBase { raw, storage })
    }
}
