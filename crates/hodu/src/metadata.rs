//! Reads and checks the run of `size_t` that describes a call.

use arrayvec::ArrayVec;
use axiswise::{MAX_RANK, Result};
use axiswise_ffi::invalid;
use std::slice;

/// One value per axis.
pub type Dims<T> = ArrayVec<T, MAX_RANK>;

/// Metadata whose parts agree with each other.
pub struct Metadata<'a> {
    pub dims: &'a [usize],
    /// In elements.
    pub strides: &'a [isize],
    pub offset: usize,
    /// Distinct, and each below the rank.
    pub reduce_dims: &'a [isize],
    pub reduce_size: usize,
    /// Bit `n` is set if axis `n` is reduced.
    reduced: u64,
}

/// The unread rest of the run, whose length is known only as it is read.
struct Words(*const usize);

impl Words {
    /// # Safety
    /// `count` more words are there, and `T` is `usize` or `isize`.
    #[inline]
    unsafe fn take<'a, T>(&mut self, count: usize) -> &'a [T] {
        // SAFETY: the caller's promise.
        unsafe {
            let words = slice::from_raw_parts(self.0.cast(), count);
            self.0 = self.0.add(count);
            words
        }
    }

    /// A length, and then that many words. A wild length is refused before any is read.
    #[inline(always)]
    unsafe fn list<'a, T>(&mut self, name: &'static str, limit: usize) -> Result<&'a [T]> {
        // SAFETY: the caller promises the length, and what it counts.
        unsafe {
            match self.take(1)[0] {
                count if count <= limit => Ok(self.take(count)),
                count => Err(invalid(name, count, format_args!("at most {limit}"))),
            }
        }
    }
}

impl<'a> Metadata<'a> {
    /// # Safety
    /// `start` is null, or as many words are there as the lengths among them say.
    #[inline(always)]
    pub unsafe fn read(start: *const usize) -> Result<Self> {
        if start.is_null() || !start.is_aligned() {
            return Err(invalid("metadata", format_args!("{start:p}"), "an array of size_t"));
        }
        let mut words = Words(start);
        // SAFETY: the caller's promise, in the order that the header gives.
        let (dims, strides, offset, output_shape, reduce_dims, last) = unsafe {
            let dims = words.list::<usize>("the input's rank", MAX_RANK)?;
            (
                dims,
                words.take(dims.len()),
                words.take(1)[0],
                words.list("the output's rank", MAX_RANK)?,
                words.list::<isize>("the number of reduce_dims", dims.len())?,
                words.take::<usize>(2),
            )
        };
        let (keep_dim, reduce_size) = (last[0] != 0, last[1]);

        let (mut reduced, mut size) = (0, 1usize);
        for &axis in reduce_dims {
            let Some(&extent) = dims.get(axis as usize).filter(|_| reduced >> axis & 1 == 0) else {
                let expected = format_args!("distinct axes below {}", dims.len());
                return Err(invalid("reduce_dims", format_args!("{reduce_dims:?}"), expected));
            };
            reduced |= 1 << axis;
            size = size.saturating_mul(extent);
        }
        if reduce_size != size {
            let expected = format_args!("{size}, the product of the reduced dims");
            return Err(invalid("reduce_size", reduce_size, expected));
        }
        let metadata = Metadata { dims, strides, offset, reduce_dims, reduce_size, reduced };
        metadata.check_output_shape(output_shape, keep_dim)?;
        Ok(metadata)
    }

    /// The axes that are not reduced.
    #[inline]
    pub fn kept_axes(&self) -> impl DoubleEndedIterator<Item = usize> {
        (0..self.dims.len()).filter(|&axis| !self.is_reduced(axis))
    }

    #[inline]
    fn is_reduced(&self, axis: usize) -> bool {
        self.reduced >> axis & 1 == 1
    }

    #[inline(always)]
    fn check_output_shape(&self, given: &[usize], keep_dim: bool) -> Result<()> {
        let expected = || {
            let extent = |(axis, &extent)| match self.is_reduced(axis) {
                true => keep_dim.then_some(1),
                false => Some(extent),
            };
            self.dims.iter().enumerate().filter_map(extent)
        };
        let is_full = self.reduce_dims.len() == self.dims.len();
        if (is_full && matches!(given, [] | [1])) || expected().eq(given.iter().copied()) {
            return Ok(());
        }
        let expected: Vec<_> = expected().collect();
        Err(invalid("output_shape", format_args!("{given:?}"), format_args!("{expected:?}")))
    }
}
