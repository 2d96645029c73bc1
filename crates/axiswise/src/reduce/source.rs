//! The source of an eager reduction: tensors, in the dtypes that its sinks read.
#![allow(unsafe_code)]

use super::{Demand, Source, Window};
use crate::{DType, Isa, TensorRef, plan::Stage};
use axiswise_reduce::Rows;
use smallvec::SmallVec;

/// The time to pack or cast a byte.
pub(crate) const STAGING_PICOS: usize = 25;

#[derive(Default)]
pub(crate) struct Views<'a> {
    operands: SmallVec<[&'a TensorRef; 2]>,
    /// Each slot's operand and dtype.
    slots: SmallVec<[(usize, DType); 3]>,
}

impl<'a> Views<'a> {
    /// The slot that holds `tensor` as `dtype`, which it casts to.
    #[inline]
    pub fn slot(&mut self, tensor: &'a TensorRef, dtype: DType) -> usize {
        let known = self.operands.iter().position(|&other| std::ptr::eq(other, tensor));
        let operand = known.unwrap_or_else(|| {
            self.operands.push(tensor);
            self.operands.len() - 1
        });
        self.slots.iter().position(|&slot| slot == (operand, dtype)).unwrap_or_else(|| {
            self.slots.push((operand, dtype));
            self.slots.len() - 1
        })
    }
}

impl Source for Views<'_> {
    fn operands(&self) -> &[&TensorRef] {
        &self.operands
    }

    fn slots(&self) -> usize {
        self.slots.len()
    }

    fn demand(&self, column_strides: &[isize]) -> Demand {
        let mut demand = Demand::default();
        for &(operand, dtype) in &self.slots {
            let tensor = self.operands[operand];
            let moved = tensor.dtype != dtype || column_strides[operand] != dtype.size() as isize;
            demand.staged |= moved;
            if moved || tensor.swapped {
                demand.scratch += dtype.size();
                demand.picos += dtype.size() * STAGING_PICOS;
            }
        }
        demand
    }

    fn takes_lists(&self) -> bool {
        true
    }

    unsafe fn fetch(&self, isa: Isa, window: &Window<'_>, slots: &mut [Rows]) {
        let Window { rows, columns, mut scratch, .. } = *window;
        for (slot, &(operand, dtype)) in slots.iter_mut().zip(&self.slots) {
            let tensor = self.operands[operand];
            let data = tensor.data.wrapping_offset(window.offsets[operand]);
            let strides = [window.row_strides[operand], window.column_strides[operand]];
            // SAFETY: the caller's promise; each staged slot takes the scratch that it demanded.
            *slot = unsafe {
                match window.listed {
                    [] => rows_of(isa, tensor, data, strides, [rows, columns], dtype, scratch),
                    listed => {
                        let offsets = &listed[operand * columns..][..columns];
                        listed_rows(isa, tensor, data, (rows, strides[0]), offsets, dtype, scratch)
                    }
                }
            };
            if slot.data == scratch {
                scratch =
                    scratch.wrapping_add((rows * columns).next_multiple_of(64) * dtype.size());
            }
        }
    }
}

/// A block of `tensor` as rows of `dtype`: where it lies if that will do, or else in `scratch`.
///
/// # Safety
/// The block lies within the tensor, and if it is not direct, `scratch` can hold it.
#[inline(always)]
pub(super) unsafe fn rows_of(
    isa: Isa,
    tensor: &TensorRef,
    data: *const u8,
    strides: [isize; 2],
    [rows, columns]: [usize; 2],
    dtype: DType,
    scratch: *mut u8,
) -> Rows {
    let row_bytes = columns * dtype.size();
    if tensor.dtype == dtype && !tensor.swapped && strides[1] == dtype.size() as isize {
        return Rows::new(data, strides[0], rows, row_bytes);
    }
    let stage = Stage::new(tensor.dtype, tensor.swapped, dtype);
    // SAFETY: the caller's promise.
    unsafe { stage.gather(isa, data, strides, rows, columns, scratch, row_bytes as isize) };
    Rows::new(scratch, row_bytes as isize, rows, row_bytes)
}

/// As [`rows_of`], for some rows a stride apart whose columns lie at `offsets`.
#[inline(never)]
pub(crate) unsafe fn listed_rows(
    isa: Isa,
    tensor: &TensorRef,
    data: *const u8,
    (rows, stride): (usize, isize),
    offsets: &[isize],
    dtype: DType,
    scratch: *mut u8,
) -> Rows {
    let row_bytes = offsets.len() * dtype.size();
    let stage = Stage::new(tensor.dtype, tensor.swapped, dtype);
    for row in 0..rows {
        // SAFETY: the caller's promise.
        unsafe {
            let source = data.offset(row as isize * stride);
            stage.gather_listed(isa, source, offsets, scratch.add(row * row_bytes))
        }
    }
    Rows::new(scratch, row_bytes as isize, rows, row_bytes)
}
