//! Conversions to and from the arrays of `ndarray` that copy nothing.
#![allow(unsafe_code)]

use crate::tensor::Dims;
use crate::{Element, Error, Result, Tensor, TensorBase, View, ViewMut};
use ::ndarray::{Array, Array1, ArrayRef, ArrayView, ArrayViewMut, Axis, Dimension, IxDyn, Slice};
use std::cmp::Reverse;

/// Gives every array and view of `ndarray` the operations of this crate.
///
/// ```
/// use axiswise::AsTensor;
/// use ndarray::{Array1, array};
/// let a = array![[1.0f32, 2.0], [5.0, 4.0]];
/// let variance: Array1<f32> = a.as_tensor()?.var(0)?.into_array()?;
/// assert_eq!(variance, array![4.0, 1.0]);
/// # Ok::<(), axiswise::Error>(())
/// ```
pub trait AsTensor {
    /// Views the elements where they are. It fails only above [`MAX_RANK`](crate::MAX_RANK) axes.
    fn as_tensor(&self) -> Result<View<'_>>;

    /// Views the elements where they are, to be an operation's output.
    fn as_tensor_mut(&mut self) -> Result<ViewMut<'_>>;
}

impl<T: Element, D: Dimension> AsTensor for ArrayRef<T, D> {
    #[inline]
    fn as_tensor(&self) -> Result<View<'_>> {
        self.view().try_into()
    }

    #[inline]
    fn as_tensor_mut(&mut self) -> Result<ViewMut<'_>> {
        self.view_mut().try_into()
    }
}

impl<'a, T: Element, D: Dimension> TryFrom<ArrayView<'a, T, D>> for View<'a> {
    type Error = Error;

    #[inline]
    fn try_from(array: ArrayView<'a, T, D>) -> Result<Self> {
        let strides = in_bytes::<T>(array.strides());
        // SAFETY: the array borrows exactly these elements for `'a`.
        unsafe { View::from_raw_parts(array.as_ptr().cast(), T::DTYPE, array.shape(), &strides) }
    }
}

impl<'a, T: Element, D: Dimension> TryFrom<ArrayViewMut<'a, T, D>> for ViewMut<'a> {
    type Error = Error;

    #[inline]
    fn try_from(mut array: ArrayViewMut<'a, T, D>) -> Result<Self> {
        let (data, strides) = (array.as_mut_ptr().cast(), in_bytes::<T>(array.strides()));
        // SAFETY: the array borrows exactly these elements, and alone, for `'a`.
        unsafe { ViewMut::from_raw_parts(data, T::DTYPE, array.shape(), &strides) }
    }
}

#[inline]
fn in_bytes<T>(strides: &[isize]) -> Dims<isize> {
    strides.iter().map(|stride| stride.saturating_mul(size_of::<T>() as isize)).collect()
}

impl Tensor {
    /// Hands the memory to an `ndarray` array, which must have this dtype and rank. Only a tensor
    /// that was sliced to have gaps is copied.
    ///
    /// The elements keep their order in memory, and may start some way into the array's `Vec`:
    /// heed the offset that `into_raw_vec_and_offset` gives.
    ///
    /// ```
    /// use axiswise::Tensor;
    /// use ndarray::{Array2, array};
    /// let x = Tensor::from_vec(vec![1u8, 2, 3, 4], &[2, 2])?.transpose();
    /// let address = x.as_ptr();
    /// let a: Array2<u8> = x.into_array()?;
    /// assert_eq!((a.as_ptr(), a), (address, array![[1, 3], [2, 4]]));
    /// # Ok::<(), axiswise::Error>(())
    /// ```
    pub fn into_array<T: Element, D: Dimension>(self) -> Result<Array<T, D>> {
        if self.dtype != T::DTYPE {
            return Err(Error::ElementType { asked: T::DTYPE, got: self.dtype });
        }
        let rank = self.rank();
        if let Some(asked) = D::NDIM.filter(|&asked| asked != rank) {
            return Err(Error::argument("the array's rank", asked, format!("{rank}, or `ArrayD`")));
        }
        let array = match self.hand_over() {
            Ok(array) => array,
            Err(tensor) => Array::from_shape_vec(tensor.shape(), tensor.to_vec()?).expect(FITS),
        };
        Ok(array.into_dimensionality().expect(FITS))
    }

    /// The array over this tensor's memory, or the tensor back if no array can own that.
    #[allow(clippy::result_large_err)]
    fn hand_over<T: Element>(self) -> Result<Array<T, IxDyn>, Tensor> {
        let range = self.address_range();
        let is_dense = range.len() == self.len() * size_of::<T>();
        if self.is_empty() || !is_dense {
            return Err(self);
        }
        let TensorBase { raw, storage } = self;
        // SAFETY: operations write all of their buffer's elements, and the range lies among them.
        let elements = match unsafe { storage.into_vec::<T>(range.end) } {
            Ok(elements) => elements,
            Err(storage) => return Err(TensorBase { raw, storage }),
        };
        let first = (range.start - elements.as_ptr().addr()) / size_of::<T>();
        let run = Slice::from(first..first + raw.len());
        let run = Array1::from_vec(elements).slice_axis_move(Axis(0), run);

        let (shape, strides) = (raw.shape(), raw.byte_strides());
        let mut slowest_first: Dims<usize> = (0..raw.rank()).collect();
        slowest_first.sort_by_key(|&axis| Reverse(strides[axis].unsigned_abs()));
        let stored: Dims<usize> = slowest_first.iter().map(|&axis| shape[axis]).collect();
        let mut places = IxDyn::zeros(raw.rank());
        slowest_first.iter().enumerate().for_each(|(place, &axis)| places[axis] = place);
        let mut array = run.into_shape_with_order(&stored[..]).expect(FITS).permuted_axes(places);
        (0..raw.rank()).filter(|&n| strides[n] < 0).for_each(|n| array.invert_axis(Axis(n)));
        Ok(array)
    }
}

const FITS: &str = "a tensor's shape counts its elements, and its rank was checked";
