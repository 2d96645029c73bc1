//! Getting values out of a tensor.
#![allow(unsafe_code)]

use super::{Order, TensorRef};
use crate::{Element, Error, Result, Scalar};

impl TensorRef {
    /// The elements as they lie in memory, if that is row-major, aligned and in native byte order.
    /// Otherwise use [`to_vec`](Self::to_vec).
    ///
    /// ```
    /// let x = axiswise::Tensor::from_vec(vec![1u8, 2, 3, 4], &[2, 2])?;
    /// assert_eq!(x.as_slice::<u8>()?, [1, 2, 3, 4]);
    /// assert!(x.transpose().as_slice::<u8>().is_err());
    /// # Ok::<(), axiswise::Error>(())
    /// ```
    #[inline]
    pub fn as_slice<T: Element>(&self) -> Result<&[T]> {
        self.check_element::<T>()?;
        if self.is_empty() {
            return Ok(&[]);
        }
        let slice = self.as_bytes().and_then(|bytes| bytemuck::checked::try_cast_slice(bytes).ok());
        slice.ok_or_else(|| {
            self.layout.invalid("is not a row-major, aligned run of native values; use `to_vec`")
        })
    }

    /// The elements' bytes, if they are row-major without gaps and in native byte order.
    #[inline]
    pub fn as_bytes(&self) -> Option<&[u8]> {
        if self.is_empty() {
            return Some(&[]);
        }
        // SAFETY: a contiguous tensor covers exactly these bytes.
        (self.is_contiguous(Order::RowMajor) && !self.swapped).then(|| unsafe {
            std::slice::from_raw_parts(self.data, self.len() * self.dtype.size())
        })
    }

    /// A copy of the elements in row-major order.
    pub fn to_vec<T: Element>(&self) -> Result<Vec<T>> {
        self.check_element::<T>()?;
        let mut elements = Vec::new();
        let bytes = self.len().saturating_mul(size_of::<T>());
        elements.try_reserve_exact(self.len()).map_err(|_| Error::OutOfMemory { bytes })?;
        match self.as_bytes() {
            Some(bytes) => elements.extend(bytes.chunks_exact(size_of::<T>()).map(T::from_bytes)),
            None => elements.extend((0..self.len()).map(|index| self.read(index, T::from_bytes))),
        }
        Ok(elements)
    }

    /// The only element.
    ///
    /// ```
    /// assert_eq!(axiswise::View::new(&[7i64], &[])?.item::<i64>()?, 7);
    /// # Ok::<(), axiswise::Error>(())
    /// ```
    pub fn item<T: Element>(&self) -> Result<T> {
        self.check_element::<T>()?;
        if self.len() != 1 {
            return Err(self.layout.invalid("does not have exactly one element; use `to_vec`"));
        }
        Ok(self.read(0, T::from_bytes))
    }

    /// The elements in row-major order, whatever their dtype.
    ///
    /// ```
    /// use axiswise::{Scalar, View};
    /// let x = View::new(&[3u8, 4], &[2])?;
    /// assert_eq!(x.scalars().collect::<Vec<_>>(), [Scalar::Int(3), Scalar::Int(4)]);
    /// # Ok::<(), axiswise::Error>(())
    /// ```
    pub fn scalars(&self) -> impl ExactSizeIterator<Item = Scalar> + DoubleEndedIterator {
        (0..self.len()).map(|index| self.read(index, |bytes| self.dtype.read(bytes)))
    }

    /// Decodes the native bytes of the element at a row-major `index` below `len()`.
    fn read<T>(&self, mut index: usize, decode: impl FnOnce(&[u8]) -> T) -> T {
        let mut offset = 0;
        for (extent, stride) in self.layout.axes().rev() {
            offset += (index % extent) as isize * stride;
            index /= extent;
        }
        let bytes = &mut [0; 16][..self.dtype.size()];
        // SAFETY: each coordinate is below its extent.
        unsafe { self.data.offset(offset).copy_to_nonoverlapping(bytes.as_mut_ptr(), bytes.len()) };
        if self.swapped {
            bytes.chunks_mut(self.dtype.real().size()).for_each(<[u8]>::reverse);
        }
        decode(bytes)
    }

    #[inline]
    fn check_element<T: Element>(&self) -> Result<()> {
        match self.dtype {
            got if got == T::DTYPE => Ok(()),
            got => Err(Error::ElementType { asked: T::DTYPE, got }),
        }
    }
}
