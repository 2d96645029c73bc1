//! Reading and making DLPack tensors.

use crate::errors::Outcome;
use crate::ndarray;
use axiswise::dlpack::{DLDataType, DLTensor};
use axiswise::{Tensor, View, ViewMut};
use dlpark::python::ImportedDlpack;
use dlpark::{DlpackFlags, Managed, ManagedTensorBase, ffi, metadata::Dynamic};
use pyo3::{exceptions::PyBufferError, prelude::*};
use smallvec::SmallVec;

pub fn described(tensor: &ffi::DLTensor) -> &DLTensor {
    // SAFETY: both types are the one C struct.
    unsafe { &*std::ptr::from_ref(tensor).cast() }
}

/// A producer's tensor, whose elements stay alive as long as this does.
pub struct Imported(ImportedDlpack);

impl Imported {
    pub fn from(producer: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        dlpark::python::from_dlpack(producer, None, None).map(Imported)
    }

    fn description(&self) -> &DLTensor {
        // SAFETY: the producer's struct lives as long as `self`.
        described(unsafe {
            match &self.0 {
                ImportedDlpack::Legacy(managed) => managed.tensor(),
                ImportedDlpack::Versioned(managed) => managed.tensor(),
            }
        })
    }

    /// # Safety
    /// `self` is not dropped within `'a`.
    pub unsafe fn view<'a>(&self) -> Outcome<View<'a>> {
        // SAFETY: the producer keeps what it described until `self` is dropped.
        Ok(unsafe { self.description().view() }?)
    }

    /// # Safety
    /// `self` is not dropped within `'a`.
    pub unsafe fn view_mut<'a>(&self) -> Outcome<ViewMut<'a>> {
        // What is written to a copy would be lost.
        if self.0.flags().intersects(DlpackFlags::READ_ONLY | DlpackFlags::IS_COPIED) {
            return Err(ndarray::read_only());
        }
        // SAFETY: as in `view`, and the producer allows writing.
        Ok(unsafe { self.description().view_mut() }?)
    }
}

/// A result in the unversioned capsule that every consumer reads.
pub fn to_capsule(py: Python<'_>, tensor: Tensor) -> PyResult<Bound<'_, PyAny>> {
    export::<ffi::DLManagedTensor>(tensor)?.into_pyobject(py)
}

pub fn export<M: ManagedTensorBase>(mut tensor: Tensor) -> PyResult<Managed<M>> {
    let (data, size) = (tensor.as_mut_ptr(), tensor.dtype().size() as isize);
    let DLDataType { code, bits, lanes } = tensor.dtype().into();
    let strides: SmallVec<[_; 8]> =
        tensor.byte_strides().iter().map(|bytes| bytes / size).collect();
    let layout = Dynamic::new(tensor.shape(), &strides[..])
        .prepare_as::<M>()
        .map_err(|error| PyBufferError::new_err(error.to_string()))?;
    let mut managed = layout.initialize(Box::new(tensor));
    managed
        .set_data(data.cast())
        .set_dtype(ffi::DLDataType::new(ffi::DLDataTypeCode(code), bits, lanes))
        .set_device(ffi::DLDevice::CPU);
    // SAFETY: the description is that of the tensor which it now owns.
    Ok(unsafe { managed.finish() })
}
