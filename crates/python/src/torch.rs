//! The quick way in and out for plain PyTorch tensors: DLPack's table of C functions.
//!
//! Whatever is in doubt here is left to `axiswise._libraries`, which also knows the remedies.

use crate::dlpack;
use axiswise::{Tensor, View};
use dlpark::python::consumer::exchange::ExchangeApi;
use pyo3::sync::PyOnceLock;
use pyo3::types::PyType;
use pyo3::{intern, prelude::*};

pub struct Torch {
    class: Py<PyType>,
    table: ExchangeApi,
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
            Ok(ExchangeApi::from_object(tensor)?.map(|table| Torch { class, table }))
        });
        found.map(drop)
    }

    /// A view of `object`, if it is a plain tensor whose memory holds its values.
    pub fn view<'a>(&self, object: Borrowed<'a, '_, PyAny>) -> Option<View<'a>> {
        let py = object.py();
        let is_false = |answer: PyResult<Bound<'_, PyAny>>| {
            answer.and_then(|answer| answer.is_truthy()).is_ok_and(|truth| !truth)
        };
        let plain = object.get_type_ptr().cast() == self.class.as_ptr()
            && is_false(object.getattr(intern!(py, "requires_grad")))
            && is_false(object.call_method0(intern!(py, "is_neg")));
        // SAFETY: the tensor keeps its elements for as long as it is borrowed.
        let read = |tensor: &_, _| unsafe { dlpack::described(tensor).view() }.ok();
        let view = plain.then(|| self.table.with_tensor_view_no_sync(object, read).ok())???;
        let lazy =
            view.dtype().is_complex() && !is_false(object.call_method0(intern!(py, "is_conj")));
        (!lazy).then_some(view)
    }

    pub fn tensor<'py>(&self, py: Python<'py>, result: Tensor) -> PyResult<Bound<'py, PyAny>> {
        self.table.managed_tensor_to_py_object_no_sync(dlpack::export(result)?, py)
    }
}
