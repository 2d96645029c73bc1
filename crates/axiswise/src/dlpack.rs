//! Views of [DLPack](https://github.com/dmlc/dlpack)'s `DLTensor`, the C description of a tensor.
#![allow(unsafe_code)]

use crate::{DType, Error, Kind, MAX_RANK, Order, Result, View, ViewMut};
use std::{ffi::c_void, slice};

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

impl DLDataType {
    #[inline]
    const fn of(dtype: DType) -> Self {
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

impl From<DType> for DLDataType {
    #[inline]
    fn from(dtype: DType) -> Self {
        DLDataType::of(dtype)
    }
}

/// The dtypes by DLPack's code, and by their size in bytes.
static BY_CODE: [[Option<DType>; 17]; 13] = {
    let (mut table, mut next) = ([[None; _]; _], 0);
    while next < DType::ALL.len() {
        let dtype = DType::ALL[next];
        table[DLDataType::of(dtype).code as usize][dtype.size()] = Some(dtype);
        next += 1;
    }
    table
};

impl TryFrom<DLDataType> for DType {
    type Error = Error;

    #[inline]
    fn try_from(given: DLDataType) -> Result<DType> {
        let DLDataType { code, bits, lanes } = given;
        match BY_CODE.get(usize::from(code)).and_then(|sizes| sizes.get(usize::from(bits / 8))) {
            Some(&Some(dtype)) if bits % 8 == 0 && lanes == 1 => Ok(dtype),
            _ => Err(Error::DLPackDType { code, bits, lanes }),
        }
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
        unsafe { self.view_in(&mut None).map(|view| view.clone()) }
    }

    /// As [`view`](Self::view), for writing.
    ///
    /// # Safety
    /// `shape` and `strides` are null or point to `ndim` values, and the elements are as
    /// [`ViewMut::from_raw_parts`] needs them.
    pub unsafe fn view_mut<'a>(&self) -> Result<ViewMut<'a>> {
        let mut place = None;
        // SAFETY: the caller's promises.
        unsafe { self.view_mut_in(&mut place) }?;
        Ok(place.expect("it was just filled"))
    }

    /// As [`view`](Self::view), but builds the view in `place`, which is quicker.
    ///
    /// # Safety
    /// The same.
    pub unsafe fn view_in<'p, 'a>(
        &self,
        place: &'p mut Option<View<'a>>,
    ) -> Result<&'p mut View<'a>> {
        // SAFETY: the caller's promises.
        unsafe {
            let (data, dtype, shape) = self.parts()?;
            View::from_axes_in(
                place,
                data,
                dtype,
                shape.len(),
                #[inline(always)]
                move |axis| self.axis(axis, dtype, shape),
            )
        }
    }

    /// As [`view_mut`](Self::view_mut), but builds the view in `place`, which is quicker.
    ///
    /// # Safety
    /// The same.
    pub unsafe fn view_mut_in<'p, 'a>(
        &self,
        place: &'p mut Option<ViewMut<'a>>,
    ) -> Result<&'p mut ViewMut<'a>> {
        // SAFETY: the caller's promises.
        unsafe {
            let (data, dtype, shape) = self.parts()?;
            ViewMut::from_axes_in(
                place,
                data,
                dtype,
                shape.len(),
                #[inline(always)]
                move |axis| self.axis(axis, dtype, shape),
            )
        }
    }

    /// The first element, the dtype, and extents that are counts.
    #[inline(always)]
    unsafe fn parts(&self) -> Result<(*mut u8, DType, &[i64])> {
        if !self.device.is_host() {
            let device = self.device.device_type;
            return Err(refusal("a tensor's device type", device, "a copy in the CPU's memory"));
        }
        let dtype = DType::try_from(self.dtype)?;
        let shape = match usize::try_from(self.ndim) {
            Ok(0) => &[],
            Ok(..=MAX_RANK) if self.shape.is_null() => {
                return Err(refusal("a tensor's shape", "NULL", "a pointer to its extents"));
            }
            // SAFETY: the caller promises `rank` extents.
            Ok(rank @ ..=MAX_RANK) => unsafe { slice::from_raw_parts(self.shape, rank) },
            Ok(rank) => return Err(Error::RankTooHigh { rank }),
            Err(_) => return Err(refusal("a tensor's ndim", self.ndim, "its number of axes")),
        };
        if let Some(extent) = shape.iter().find(|&&extent| usize::try_from(extent).is_err()) {
            return Err(refusal("a tensor's extent", extent, "a count of elements"));
        }
        if self.data.is_null() && !shape.contains(&0) {
            return Err(refusal("a tensor's data", "NULL", "a pointer to its elements"));
        }
        let Ok(offset) = isize::try_from(self.byte_offset) else {
            return Err(refusal(
                "a tensor's byte_offset",
                self.byte_offset,
                "one within its memory",
            ));
        };
        Ok((self.data.cast::<u8>().wrapping_offset(offset), dtype, shape))
    }

    /// An axis's extent and byte stride, which are yet to be checked.
    #[inline(always)]
    unsafe fn axis(&self, axis: usize, dtype: DType, shape: &[i64]) -> (usize, isize) {
        let extent = |axis: usize| shape[axis] as usize;
        if self.strides.is_null() {
            return (extent(axis), Order::RowMajor.byte_stride(axis, shape.len(), extent, dtype));
        }
        // SAFETY: the caller promises a stride for each extent.
        let stride = isize::try_from(unsafe { self.strides.add(axis).read() });
        (extent(axis), stride.unwrap_or(isize::MAX).saturating_mul(dtype.size() as isize))
    }
}

#[cold]
fn refusal(name: &'static str, value: impl ToString, expected: &str) -> Error {
    Error::argument(name, value, expected)
}
