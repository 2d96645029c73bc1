//! Built-in functions made at import from the tables of operations.
//!
//! PyO3's macros want each function spelled out, and their entry costs a good part of a small call.

use crate::call::Call;
use crate::errors::Outcome;
use crate::manual::Manual;
use crate::signature::{Arguments, Signature};
use axiswise::Context;
use pyo3::panic::PanicException;
use pyo3::types::{PyDict, PyTuple};
use pyo3::{ffi, intern, prelude::*};
use std::ffi::CString;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr::null_mut;

pub type Answer<'py> = Outcome<Bound<'py, PyAny>>;

type Body = Box<dyn for<'py> Fn(&Call<'_, 'py>) -> Answer<'py>>;

struct Function {
    signature: Signature,
    body: Body,
}

/// Adds functions to the extension module.
pub struct Functions<'a, 'py> {
    pub module: &'a Bound<'py, PyModule>,
    manual: Manual,
    carrier: *mut ffi::PyModuleDef,
}

impl<'a, 'py> Functions<'a, 'py> {
    pub fn of(module: &'a Bound<'py, PyModule>) -> Self {
        // A function finds its definition through its `__self__`. Only if that is a module does
        // it print and pickle as a plain function, so each has a module whose state points there.
        let carrier = Box::into_raw(Box::new(ffi::PyModuleDef {
            m_base: ffi::PyModuleDef_HEAD_INIT,
            m_name: c"axiswise".as_ptr(),
            m_doc: std::ptr::null(),
            m_size: size_of::<&Function>() as isize,
            m_methods: null_mut(),
            m_slots: null_mut(),
            m_traverse: None,
            m_clear: None,
            m_free: None,
        }));
        Functions { module, manual: Manual::load(), carrier }
    }

    /// Defines `name(parameters)`. Its docstring is `summary`, if any, and its entry in the manual.
    pub fn define(
        &self,
        name: &'static str,
        parameters: &str,
        summary: &str,
        body: impl for<'p> Fn(&Call<'_, 'p>) -> Answer<'p> + 'static,
    ) -> PyResult<()> {
        let signature = Signature::new(self.module.py(), name, parameters);
        let text = self.manual.docstring(name, summary);
        let doc = format!("{name}($module, {parameters})\n--\n\n{text}");
        self.add(Function { signature, body: Box::new(body) }, doc)
    }

    /// Gives a function a second name.
    pub fn alias(&self, alias: &str, name: &str) -> PyResult<()> {
        self.module.add(alias, self.module.getattr(name)?)
    }

    /// The definitions are never freed, as CPython never unloads an extension.
    fn add(&self, function: Function, doc: String) -> PyResult<()> {
        let (py, name) = (self.module.py(), function.signature.function);
        let method = Box::into_raw(Box::new(ffi::PyMethodDef {
            ml_name: CString::new(name)?.into_raw(),
            ml_meth: ffi::PyMethodDefPointer { PyCFunctionFastWithKeywords: enter },
            ml_flags: ffi::METH_FASTCALL | ffi::METH_KEYWORDS,
            ml_doc: CString::new(doc)?.into_raw(),
        }));
        // SAFETY: the carrier's state has room for the pointer, and both calls give new references.
        let object = unsafe {
            let carrier = Bound::from_owned_ptr_or_err(py, ffi::PyModule_Create(self.carrier))?;
            let state = ffi::PyModule_GetState(carrier.as_ptr());
            state.cast::<&Function>().write(Box::leak(Box::new(function)));
            let package = intern!(py, "axiswise").as_ptr();
            let object = ffi::PyCFunction_NewEx(method, carrier.as_ptr(), package);
            Bound::from_owned_ptr_or_err(py, object)?
        };
        // `add` also lists the name in `__all__`.
        if name.starts_with('_') {
            self.module.setattr(name, object)
        } else {
            self.module.add(name, object)
        }
    }
}

/// Where every call arrives.
///
/// PyO3 is not told that the thread is attached, which would cost time. So it puts off dropping a
/// `Py` or a `PyErr` until the next `Python::attach`: code that discards one runs inside that.
unsafe extern "C" fn enter(
    carrier: *mut ffi::PyObject,
    values: *const *mut ffi::PyObject,
    positional: ffi::Py_ssize_t,
    names: *mut ffi::PyObject,
) -> *mut ffi::PyObject {
    // SAFETY: CPython calls with the GIL, the carrier from `add`, and live arguments. `Borrowed` is
    // a transparent pointer.
    let (py, function, arguments) = unsafe {
        let keywords = if names.is_null() { 0 } else { ffi::Py_SIZE(names) };
        let values = match (positional + keywords) as usize {
            0 => &[],
            count => std::slice::from_raw_parts(values.cast(), count),
        };
        let arguments = Arguments { values, positional: positional as usize, names };
        let function = ffi::PyModule_GetState(carrier).cast::<&Function>().read();
        (Python::assume_attached(), function, arguments)
    };
    let error = match catch_unwind(AssertUnwindSafe(|| function.call(py, arguments))) {
        Ok(Ok(result)) => return result.into_ptr(),
        Ok(Err(failure)) => failure.into(),
        Err(_) => PanicException::new_err("axiswise has a bug; its report is on standard error"),
    };
    Python::attach(|py| error.restore(py));
    null_mut()
}

impl Function {
    #[inline(always)]
    fn call<'py>(&self, py: Python<'py>, arguments: Arguments<'_, 'py>) -> Answer<'py> {
        let call =
            Call::new(py, Context::global()?, &self.signature, self.signature.bind(arguments)?);
        (self.body)(&call).or_else(|failure| match call.exchange.handler() {
            Some(handler) => Python::attach(|_| {
                drop(failure);
                self.hand_over(handler, arguments)
            }),
            None => Err(failure),
        })
    }

    #[cold]
    fn hand_over<'py>(
        &self,
        handler: &Bound<'py, PyAny>,
        arguments: Arguments<'_, 'py>,
    ) -> Answer<'py> {
        let keywords = PyDict::new(handler.py());
        for [name, value] in arguments.named() {
            keywords.set_item(name, value)?;
        }
        let positional = PyTuple::new(handler.py(), &arguments.values[..arguments.positional])?;
        Ok(handler.call1((self.signature.function, positional, keywords))?)
    }
}
