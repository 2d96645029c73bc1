//! The quick way in and out for plain PyTorch tensors: DLPack's table of C functions.
//!
//! Whatever is in doubt here is left to `axiswise._libraries`, which also knows the remedies.

use crate::dlpack;
use axiswise::{Tensor, TensorRef, View, ViewMut, dlpack::DLTensor};
use dlpark::python::consumer::exchange::ExchangeApi;
use pyo3::sync::PyOnceLock;
use pyo3::types::PyType;
use pyo3::{intern, prelude::*};
use std::ops::Deref;

pub struct Torch {
    class: Py<PyType>,
    table: ExchangeApi,
    /// Tells autograd that a tensor has changed.
    increment_version: Py<PyAny>,
}

// SAFETY: the table is a constant that lives as long as the process.
unsafe impl Send for Torch {}
// SAFETY: as above.
unsafe impl Sync for Torch {}

/// Empty until a tensor is met. Releases before 2.10 have no table.
static TORCH: PyOnceLock<Option<Torch>> = PyOnceLock::new();

impl Torch {
    pub fn get(py: Python<'_>) -> Option<&'static Torch> {
        TORCH.get(py)?.as_ref()
    }

    /// Finds the table, given any tensor.
    pub fn meet(tensor: Borrowed<'_, '_, PyAny>) -> PyResult<()> {
        let py = tensor.py();
        let found = TORCH.get_or_try_init(py, || {
            let class = py.import("torch")?.getattr("Tensor")?.cast_into::<PyType>()?.unbind();
            let increment_version =
                py.import("torch.autograd.graph")?.getattr("increment_version")?.unbind();
            Ok(ExchangeApi::from_object(tensor)?.map(|table| Torch {
                class,
                table,
                increment_version,
            }))
        });
        found.map(drop)
    }

    /// Whether `object` is a tensor, and of no subclass.
    pub fn made(&self, object: Borrowed<'_, '_, PyAny>) -> bool {
        object.get_type_ptr().cast() == self.class.as_ptr()
    }

    pub fn view<'a>(&self, tensor: Borrowed<'a, '_, PyAny>) -> Option<View<'a>> {
        // SAFETY: the tensor keeps its elements for as long as it is borrowed.
        self.read(tensor, |described| unsafe { described.view() })
    }

    pub fn view_mut<'a>(&self, tensor: Borrowed<'a, '_, PyAny>) -> Option<ViewMut<'a>> {
        // SAFETY: as in `view`, and every tensor may be written.
        let view = self.read(tensor, |described| unsafe { described.view_mut() })?;
        self.increment_version.call1(tensor.py(), (tensor,)).is_ok().then_some(view)
    }

    /// Views a tensor whose memory holds its values, and that needs no gradient.
    fn read<V: Deref<Target = TensorRef>>(
        &self,
        tensor: Borrowed<'_, '_, PyAny>,
        view: impl FnOnce(&DLTensor) -> axiswise::Result<V>,
    ) -> Option<V> {
        let py = tensor.py();
        let unless =
            |answer: PyResult<Bound<'_, PyAny>>| (!answer.ok()?.is_truthy().ok()?).then_some(());
        unless(tensor.getattr(intern!(py, "requires_grad")))?;
        unless(tensor.call_method0(intern!(py, "is_neg")))?;
        let read = |described: &_, _| view(dlpack::described(described));
        let view = self.table.with_tensor_view_no_sync(tensor, read).ok()?.ok()?;
        if view.dtype().is_complex() {
            unless(tensor.call_method0(intern!(py, "is_conj")))?;
        }
        Some(view)
    }

    pub fn tensor<'py>(&self, py: Python<'py>, result: Tensor) -> PyResult<Bound<'py, PyAny>> {
        self.table.managed_tensor_to_py_object_no_sync(dlpack::export(result)?, py)
    }
}
