//! The ways to make a tensor or a view. Each checks the layout once.
#![allow(unsafe_code)]

use super::{Dims, Layout, Order, Tensor, TensorBase, TensorRef, View, ViewMut};
use crate::{Context, DType, Element, Result, runtime::Buffer};
use std::marker::PhantomData;

/// Memory that a tensor is about to be laid over.
struct Region {
    start: *mut u8,
    bytes: usize,
    dtype: DType,
}

impl Region {
    #[inline]
    fn typed<T: Element>(start: *const T, len: usize) -> Region {
        Region { start: start.cast_mut().cast(), bytes: len * size_of::<T>(), dtype: T::DTYPE }
    }

    #[inline]
    fn filled(self, shape: &[usize], order: Order) -> Result<TensorRef> {
        let Region { start, bytes, dtype } = self;
        let layout = Layout::ordered(shape, dtype.size(), order)?;
        if layout.len() * dtype.size() != bytes {
            let (needed, got) = (layout.len(), bytes / dtype.size());
            return Err(layout
                .invalid(format!("needs {needed} elements and got {got}; make the two agree")));
        }
        Ok(TensorRef { data: start, layout, dtype, swapped: false })
    }

    fn in_elements(self, shape: &[usize], strides: &[isize], offset: usize) -> Result<TensorRef> {
        let size = self.dtype.size();
        let strides: Dims<_> =
            strides.iter().map(|stride| stride.saturating_mul(size as isize)).collect();
        self.in_bytes(shape, &strides, offset.saturating_mul(size))
    }

    fn in_bytes(self, shape: &[usize], strides: &[isize], offset: usize) -> Result<TensorRef> {
        let Region { start, bytes, dtype } = self;
        let layout = Layout::new(shape, strides, dtype.size())?;
        let reach = layout.reach(dtype.size()).unwrap_or_default();
        let (low, high) =
            (offset as i128 + reach.start as i128, offset as i128 + reach.end as i128);
        if !reach.is_empty() && (low < 0 || high > bytes as i128) {
            return Err(layout.invalid(format!(
                "reaches bytes {low} to {high} of {bytes}; check the shape, strides and offset"
            )));
        }
        Ok(TensorRef { data: start.wrapping_add(offset), layout, dtype, swapped: false })
    }
}

#[inline]
fn unbounded(data: *mut u8, dtype: DType, shape: &[usize], strides: &[isize]) -> Result<TensorRef> {
    Ok(TensorRef {
        data,
        layout: Layout::new(shape, strides, dtype.size())?,
        dtype,
        swapped: false,
    })
}

impl Tensor {
    /// Takes over `elements`, in row-major order, without a copy.
    ///
    /// ```
    /// let x = axiswise::Tensor::from_vec(vec![1, 2, 3, 4, 5, 6], &[2, 3])?;
    /// assert_eq!(x.byte_strides(), [12, 4]);
    /// # Ok::<(), axiswise::Error>(())
    /// ```
    pub fn from_vec<T: Element>(elements: Vec<T>, shape: &[usize]) -> Result<Tensor> {
        Tensor::from_vec_in(elements, shape, Order::RowMajor)
    }

    /// Takes over `elements`, which lie in `order`, without a copy.
    ///
    /// ```
    /// use axiswise::{Order, Tensor};
    /// let x = Tensor::from_vec_in(vec![1, 2, 3, 4], &[2, 2], Order::ColumnMajor)?;
    /// assert_eq!(x.to_vec::<i32>()?, [1, 3, 2, 4]);
    /// # Ok::<(), axiswise::Error>(())
    /// ```
    pub fn from_vec_in<T: Element>(
        mut elements: Vec<T>,
        shape: &[usize],
        order: Order,
    ) -> Result<Tensor> {
        let raw = Region::typed(elements.as_mut_ptr(), elements.len()).filled(shape, order)?;
        Ok(TensorBase { raw, storage: Buffer::keeping(Box::new(elements))? })
    }

    /// A row-major tensor of zeros.
    ///
    /// ```
    /// use axiswise::{DType, Tensor};
    /// assert_eq!(Tensor::zeros(DType::U8, &[3])?.to_vec::<u8>()?, [0, 0, 0]);
    /// # Ok::<(), axiswise::Error>(())
    /// ```
    pub fn zeros(dtype: DType, shape: &[usize]) -> Result<Tensor> {
        Context::global()?.zeros(dtype, shape, Order::RowMajor)
    }
}

impl Context {
    /// A tensor of zeros from this context's buffer pool.
    pub fn zeros(&self, dtype: DType, shape: &[usize], order: Order) -> Result<Tensor> {
        let layout = Layout::ordered(shape, dtype.size(), order)?;
        // SAFETY: every element is written here.
        unsafe {
            let tensor = self.uninit(dtype, layout)?;
            tensor.data.write_bytes(0, tensor.len() * dtype.size());
            Ok(tensor)
        }
    }

    /// A tensor whose elements are yet to be written.
    ///
    /// # Safety
    /// `layout` is dense for `dtype`, and every element is written before any is read.
    #[inline]
    pub(crate) unsafe fn uninit(&self, dtype: DType, layout: Layout) -> Result<Tensor> {
        let storage = self.buffer_of(dtype, layout.len())?;
        let raw = TensorRef { data: storage.as_ptr(), layout, dtype, swapped: false };
        Ok(TensorBase { raw, storage })
    }
}

impl<'a> View<'a> {
    /// Views all of `elements`, in row-major order.
    ///
    /// ```
    /// let x = axiswise::View::new(&[1.0f32, 2.0, 3.0, 4.0], &[2, 2])?;
    /// assert_eq!(x.transpose().to_vec::<f32>()?, [1.0, 3.0, 2.0, 4.0]);
    /// # Ok::<(), axiswise::Error>(())
    /// ```
    #[inline]
    pub fn new<T: Element>(elements: &'a [T], shape: &[usize]) -> Result<Self> {
        Region::typed(elements.as_ptr(), elements.len())
            .filled(shape, Order::RowMajor)
            .map(Self::over)
    }

    /// Views `elements` at any strides, starting from `offset`. Both count elements.
    ///
    /// ```
    /// let x = axiswise::View::strided(&[0, 1, 2, 3, 4], &[3], &[-2], 4)?;
    /// assert_eq!(x.to_vec::<i32>()?, [4, 2, 0]);
    /// # Ok::<(), axiswise::Error>(())
    /// ```
    pub fn strided<T: Element>(
        elements: &'a [T],
        shape: &[usize],
        strides: &[isize],
        offset: usize,
    ) -> Result<Self> {
        Region::typed(elements.as_ptr(), elements.len())
            .in_elements(shape, strides, offset)
            .map(Self::over)
    }

    /// Views bytes as a dtype known at run time. Strides and offset count bytes, and nothing need
    /// be aligned.
    ///
    /// ```
    /// use axiswise::{DType, View};
    /// let x = View::from_bytes(&[9, 1, 1, 2, 2], DType::U16, &[2], &[2], 1)?;
    /// assert_eq!(x.to_vec::<u16>()?, [257, 514]);
    /// # Ok::<(), axiswise::Error>(())
    /// ```
    pub fn from_bytes(
        bytes: &'a [u8],
        dtype: DType,
        shape: &[usize],
        strides: &[isize],
        offset: usize,
    ) -> Result<Self> {
        let region = Region { start: bytes.as_ptr().cast_mut(), bytes: bytes.len(), dtype };
        region.in_bytes(shape, strides, offset).map(Self::over)
    }

    /// Views foreign memory. `data` is the element at index 0 of every axis; strides count bytes.
    ///
    /// # Safety
    /// Every element is initialised and readable for `'a`. Meanwhile nothing writes to it, except
    /// an axiswise call that is given both this view and the output.
    #[inline]
    pub unsafe fn from_raw_parts(
        data: *const u8,
        dtype: DType,
        shape: &[usize],
        strides: &[isize],
    ) -> Result<Self> {
        unbounded(data.cast_mut(), dtype, shape, strides).map(Self::over)
    }

    #[inline]
    fn over(raw: TensorRef) -> Self {
        TensorBase { raw, storage: PhantomData }
    }
}

impl<'a> ViewMut<'a> {
    /// Views all of `elements` for writing, in row-major order.
    #[inline]
    pub fn new<T: Element>(elements: &'a mut [T], shape: &[usize]) -> Result<Self> {
        let raw =
            Region::typed(elements.as_mut_ptr(), elements.len()).filled(shape, Order::RowMajor)?;
        Ok(TensorBase { raw, storage: PhantomData })
    }

    /// As [`View::strided`], for writing. Strides that let elements overlap are refused.
    pub fn strided<T: Element>(
        elements: &'a mut [T],
        shape: &[usize],
        strides: &[isize],
        offset: usize,
    ) -> Result<Self> {
        Self::over(
            Region::typed(elements.as_mut_ptr(), elements.len())
                .in_elements(shape, strides, offset)?,
        )
    }

    /// As [`View::from_bytes`], for writing. Strides that let elements overlap are refused.
    pub fn from_bytes(
        bytes: &'a mut [u8],
        dtype: DType,
        shape: &[usize],
        strides: &[isize],
        offset: usize,
    ) -> Result<Self> {
        let region = Region { start: bytes.as_mut_ptr(), bytes: bytes.len(), dtype };
        Self::over(region.in_bytes(shape, strides, offset)?)
    }

    /// As [`View::from_raw_parts`], for writing. Strides that let elements overlap are refused.
    ///
    /// # Safety
    /// Every element is writable for `'a`, and initialised before it is read. Meanwhile nothing
    /// else touches it, except as an input of the axiswise call that writes this view.
    #[inline]
    pub unsafe fn from_raw_parts(
        data: *mut u8,
        dtype: DType,
        shape: &[usize],
        strides: &[isize],
    ) -> Result<Self> {
        Self::over(unbounded(data, dtype, shape, strides)?)
    }

    #[inline]
    fn over(raw: TensorRef) -> Result<Self> {
        raw.layout.check_output(raw.dtype.size())?;
        Ok(TensorBase { raw, storage: PhantomData })
    }
}
