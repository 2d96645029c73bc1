//! The names that a traced function read, and the quickest way to read each again.

use super::pattern::{Found, Pattern};
use crate::errors::Outcome;
use pyo3::types::{PyDict, PyString};
use pyo3::{PyTraverseError, PyVisit, ffi, prelude::*};
use std::ffi::CStr;
use std::ptr::null_mut;

/// A key of a dictionary, or an attribute of anything else.
pub struct Guard {
    owner: Py<PyAny>,
    name: Py<PyString>,
    access: Access,
    pattern: Pattern,
}

enum Access {
    Key,
    /// A function's code or a cell's contents, which nearly every trace reads.
    Getter(ffi::getter),
    Attribute,
}

impl Guard {
    pub fn new(owner: Bound<'_, PyAny>, name: Bound<'_, PyString>, pattern: Pattern) -> Guard {
        let access = match owner.is_instance_of::<PyDict>() {
            true => Access::Key,
            false => getter(&owner, &name).map_or(Access::Attribute, Access::Getter),
        };
        Guard { owner: owner.unbind(), name: name.unbind(), access, pattern }
    }

    /// Whether the name still has a value like the one that was traced.
    #[inline(always)]
    pub fn holds<'py>(&self, found: &mut Found<'_, 'py>) -> Outcome<bool> {
        let (py, owner, name) = (found.exchange.py, self.owner.as_ptr(), self.name.as_ptr());
        // SAFETY: `new` chose the access for the owner, and each arm gives a new reference or null.
        let value = unsafe {
            let value = match self.access {
                Access::Key => match ffi::PyDict_GetItemWithError(owner, name) {
                    // Such a constant needs no reference.
                    value if self.pattern.is_identical(value) => return Ok(true),
                    value => ffi::Py_XNewRef(value),
                },
                Access::Getter(get) => get(owner, null_mut()),
                Access::Attribute => ffi::PyObject_GetAttr(owner, name),
            };
            Bound::from_owned_ptr_or_opt(py, value)
        };
        match value {
            Some(value) if self.pattern.is_identical(value.as_ptr()) => Ok(true),
            Some(value) => self.pattern.matches(value.as_borrowed(), found),
            None => {
                // An empty cell raises `ValueError`.
                drop(PyErr::take(py));
                Ok(matches!(self.pattern, Pattern::Missing))
            }
        }
    }

    pub fn traverse(&self, visit: &PyVisit<'_>) -> Result<(), PyTraverseError> {
        visit.call(&self.owner)?;
        self.pattern.traverse(visit)
    }
}

/// The C function behind an attribute of a function or a cell, whose classes nobody can change.
fn getter(owner: &Bound<'_, PyAny>, name: &Bound<'_, PyString>) -> Option<ffi::getter> {
    let types = owner.py().import("types").ok()?;
    let is_a = |class| types.getattr(class).is_ok_and(|class| owner.get_type().is(&class));
    let name = name.to_str().ok().filter(|_| is_a("FunctionType") || is_a("CellType"))?;
    // SAFETY: a class's table ends with an entry that has no name.
    unsafe {
        let table = ffi::PyType_GetSlot(owner.get_type_ptr(), ffi::Py_tp_getset);
        let mut entry = table.cast::<ffi::PyGetSetDef>();
        while !entry.as_ref()?.name.is_null() {
            if CStr::from_ptr((*entry).name).to_bytes() == name.as_bytes() {
                return (*entry).get.filter(|_| (*entry).closure.is_null());
            }
            entry = entry.add(1);
        }
    }
    None
}
