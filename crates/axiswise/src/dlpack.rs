//! Views of [DLPack](https://github.com/dmlc/dlpack)'s `DLTensor`, the C description of a tensor.
#![allow(unsafe_code)]

use crate::tensor::{Dims, Layout};
use crate::{DType, Error, Kind, MAX_RANK, Order, Result, View, ViewMut};
use std::ffi::c_void;

/// Where a tensor's memory is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct DLDevice {
    /// One of DLPack's `DLDeviceType` values.
    pub device_type: i32,
    /// Which device of that type.
    pub device_id: i32,
}

impl DLDevice {
    /// Ordinary memory.
    pub const CPU: DLDevice = DLDevice { device_type: 1, device_id: 0 };

    /// Whether this is ordinary memory, or such memory pinned for CUDA or ROCm.
    #[inline]
    pub fn is_host(self) -> bool {
        matches!(self.device_type, 1 | 3 | 11)
    }
}

/// DLPack's name for a dtype.
///
/// ```
/// use axiswise::{DType, dlpack::DLDataType};
/// assert_eq!(DLDataType::from(DType::BF16), DLDataType { code: 4, bits: 16, lanes: 1 });
/// assert_eq!(DLDataType { code: 2, bits: 32, lanes: 1 }.try_into(), Ok(DType::F32));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct DLDataType {
    /// One of DLPack's `DLDataTypeCode` values.
    pub code: u8,
    /// The width of an element.
    pub bits: u8,
    /// 1, except for vector types.
    pub lanes: u16,
}

impl From<DType> for DLDataType {
    #[inline]
    fn from(dtype: DType) -> Self {
        let code = match (dtype, dtype.kind()) {
            (DType::BF16, _) => 4,
            (DType::F8E4M3, _) => 10,
            (DType::F8E5M2, _) => 12,
            (_, Kind::Signed) => 0,
            (_, Kind::Unsigned) => 1,
            (_, Kind::Float) => 2,
            (_, Kind::Complex) => 5,
            (_, Kind::Bool) => 6,
        };
        DLDataType { code, bits: 8 * dtype.size() as u8, lanes: 1 }
    }
}

impl TryFrom<DLDataType> for DType {
    type Error = Error;

    #[inline]
    fn try_from(given: DLDataType) -> Result<DType> {
        let found = DType::ALL.into_iter().find(|&dtype| given == dtype.into());
        found.ok_or(Error::DLPackDType { code: given.code, bits: given.bits, lanes: given.lanes })
    }
}

/// A borrowed tensor, laid out as in C.
///
/// ```
/// use axiswise::{DType, dlpack::{DLDevice, DLTensor}};
/// let (mut values, shape) = ([1.0f32, 2.0, 3.0], [2]);
/// let tensor = DLTensor {
///     data: values.as_mut_ptr().cast(),
///     device: DLDevice::CPU,
///     ndim: 1,
///     dtype: DType::F32.into(),
///     shape: shape.as_ptr(),
///     strides: std::ptr::null(),
///     byte_offset: 4,
/// };
/// assert_eq!(unsafe { tensor.view() }?.to_vec::<f32>()?, [2.0, 3.0]);
/// # Ok::<(), axiswise::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct DLTensor {
    /// The memory. It may be null if there are no elements.
    pub data: *mut c_void,
    /// Where the memory is.
    pub device: DLDevice,
    /// The rank.
    pub ndim: i32,
    /// The type of the elements.
    pub dtype: DLDataType,
    /// `ndim` extents.
    pub shape: *const i64,
    /// `ndim` strides, counted in elements, or null for row-major order.
    pub strides: *const i64,
    /// The distance from `data` to the element at index 0 of every axis.
    pub byte_offset: u64,
}

impl DLTensor {
    /// Checks the description, and views its elements.
    ///
    /// # Safety
    /// `shape` and `strides` are null or point to `ndim` values, and the elements are as
    /// [`View::from_raw_parts`] needs them.
    pub unsafe fn view<'a>(&self) -> Result<View<'a>> {
        // SAFETY: the caller's promises.
        unsafe {
            let (data, dtype, layout) = self.parts()?;
            View::from_raw_parts(data, dtype, &layout.shape, &layout.strides)
        }
    }

    /// As [`view`](Self::view), for writing.
    ///
    /// # Safety
    /// `shape` and `strides` are null or point to `ndim` values, and the elements are as
    /// [`ViewMut::from_raw_parts`] needs them.
    pub unsafe fn view_mut<'a>(&self) -> Result<ViewMut<'a>> {
        // SAFETY: the caller's promises.
        unsafe {
            let (data, dtype, layout) = self.parts()?;
            ViewMut::from_raw_parts(data, dtype, &layout.shape, &layout.strides)
        }
    }

    /// The first element, the dtype and a layout that is yet to be checked.
    #[inline]
    unsafe fn parts(&self) -> Result<(*mut u8, DType, Layout)> {
        let refuse = |name, value: &dyn ToString, expected: &str| {
            Err(Error::argument(name, value.to_string(), expected))
        };
        if !self.device.is_host() {
            let device = &self.device.device_type;
            return refuse("a tensor's device type", device, "a copy in the CPU's memory");
        }
        let dtype = DType::try_from(self.dtype)?;
        let rank = match usize::try_from(self.ndim) {
            Ok(rank @ ..=MAX_RANK) => rank,
            Ok(rank) => return Err(Error::RankTooHigh { rank }),
            Err(_) => return refuse("a tensor's ndim", &self.ndim, "its number of axes"),
        };
        if rank > 0 && self.shape.is_null() {
            return refuse("a tensor's shape", &"NULL", "a pointer to its extents");
        }
        let (mut shape, mut strides) = (Dims::new(), Dims::new());
        for axis in 0..rank {
            // SAFETY: the caller promises `rank` extents.
            let extent = unsafe { self.shape.add(axis).read() };
            match usize::try_from(extent) {
                Ok(extent) => shape.push(extent),
                Err(_) => return refuse("a tensor's extent", &extent, "a count of elements"),
            }
            if !self.strides.is_null() {
                // SAFETY: and as many strides.
                let stride = unsafe { self.strides.add(axis).read() };
                let stride = isize::try_from(stride).unwrap_or(isize::MAX);
                strides.push(stride.saturating_mul(dtype.size() as isize));
            }
        }
        if self.data.is_null() && !shape.contains(&0) {
            return refuse("a tensor's data", &"NULL", "a pointer to its elements");
        }
        let Ok(offset) = isize::try_from(self.byte_offset) else {
            return refuse("a tensor's byte_offset", &self.byte_offset, "one within its memory");
        };
        let layout = match self.strides.is_null() {
            true => Layout::ordered(&shape, dtype.size(), Order::RowMajor)?,
            false => Layout { shape, strides },
        };
        Ok((self.data.cast::<u8>().wrapping_offset(offset), dtype, layout))
    }
}
