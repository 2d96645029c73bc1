//! Where neighbouring results go, and the staging on their way there.
#![allow(unsafe_code)]

use crate::{DType, Isa, TensorRef, plan::Stage};
use axiswise_cast::copy_kernel;
use axiswise_reduce::{Finish, Reducer};
use axiswise_span::{Input, Span};

#[derive(Clone, Copy)]
pub(super) struct Place {
    pub data: *mut u8,
    pub stride: isize,
    pub dtype: DType,
    pub swapped: bool,
    /// Whether they should bypass the caches. The thread must then fence its stores.
    pub stream: bool,
    /// Whether they may overlap elements that are still to be read.
    pub overlaps: bool,
}

impl Place {
    #[inline(always)]
    pub fn new(tensor: &TensorRef, offset: isize, stride: isize) -> Place {
        let TensorRef { data, dtype, swapped, .. } = *tensor;
        Place { swapped, stride, ..Place::dense(data.wrapping_offset(offset), dtype) }
    }

    #[inline(always)]
    pub fn dense(data: *mut u8, dtype: DType) -> Place {
        let stride = dtype.size() as isize;
        Place { data, stride, dtype, swapped: false, stream: false, overlaps: false }
    }

    /// The place of the same `count` results, from the last to the first if `backwards`.
    #[inline(always)]
    pub fn turned(&self, backwards: bool, count: usize) -> Place {
        let (distance, sign) = if backwards { (count as isize - 1, -1) } else { (0, 1) };
        Place {
            data: self.data.wrapping_offset(distance * self.stride),
            stride: sign * self.stride,
            ..*self
        }
    }

    /// Whether a kernel can write `count` results of `dtype` here itself.
    #[inline(always)]
    pub fn takes(&self, dtype: DType, count: usize) -> bool {
        let adjacent = count == 1 || self.stride == dtype.size() as isize;
        adjacent && self.dtype == dtype && !(self.swapped | self.stream | self.overlaps)
    }

    /// Lets `write` give `count` results of `dtype`, by way of `spare` if they need staging. It
    /// passes on whether `write` gave them.
    ///
    /// # Safety
    /// The CPU has `isa`, and this place and `spare` are writable for as many results.
    #[inline(always)]
    pub unsafe fn fill(
        &self,
        isa: Isa,
        (dtype, count): (DType, usize),
        spare: *mut u8,
        write: impl FnOnce(*mut u8) -> bool,
    ) -> bool {
        let direct = self.takes(dtype, count);
        let written = write(if direct { self.data } else { spare });
        if written && !direct {
            // SAFETY: the caller's promise.
            unsafe { self.stage(isa, dtype, count, spare) };
        }
        written
    }

    /// Finishes states into this place, by way of `finish.target` if they need staging.
    ///
    /// # Safety
    /// As for [`Reducer::finish`] and [`fill`](Self::fill).
    #[inline(always)]
    pub unsafe fn finish(&self, isa: Isa, reducer: &Reducer, finish: Finish) {
        // SAFETY: the caller's promise.
        unsafe {
            self.fill(isa, (reducer.output, finish.count), finish.target, |target| {
                reducer.finish(isa, &Finish { target, ..finish });
                true
            });
        }
    }

    #[inline(never)]
    unsafe fn stage(&self, isa: Isa, dtype: DType, count: usize, results: *const u8) {
        let size = self.dtype.size() as isize;
        let stride = if count == 1 { size } else { self.stride };
        // SAFETY: the caller's promise.
        unsafe {
            if stride == size && dtype == self.dtype && !self.swapped {
                let span = Span::row(count, self.data, [Input::row(results); 3]);
                return copy_kernel(dtype).call(isa, &Span { stream: self.stream, ..span });
            }
            let stage = Stage::new(dtype, self.swapped, self.dtype).streaming(self.stream);
            stage.scatter(isa, results, 0, 1, count, self.data, [0, stride]);
        }
    }
}
