//! One call's arrays: views of what came in, and results in the same kind.

use crate::dlpack::{self, Imported};
use crate::errors::{Failure, Outcome};
use crate::libraries::{self, Adoption};
use crate::ndarray::{self, Array};
use crate::torch::Torch;
use crate::views::Views;
use axiswise::{Tensor, TensorRef, ViewMut};
use pyo3::prelude::*;
use std::cell::{OnceCell, RefCell};

/// Takes a call's arrays in, keeps their memory alive, and gives results in their kind.
pub struct Exchange<'py> {
    pub py: Python<'py>,
    views: Views,
    /// That of the first library met.
    converter: OnceCell<Converter<'py>>,
    /// Made only when an argument has to be adopted.
    foreign: OnceCell<Box<Foreign<'py>>>,
}

enum Converter<'py> {
    Torch(&'static Torch),
    FromCapsule(Bound<'py, PyAny>),
    FromNumPy(Bound<'py, PyAny>),
}

#[derive(Default)]
struct Foreign<'py> {
    arrays: RefCell<Vec<Bound<'py, PyAny>>>,
    imports: RefCell<Vec<Imported>>,
    handler: OnceCell<Bound<'py, PyAny>>,
}

impl<'py> Exchange<'py> {
    #[inline(always)]
    pub fn new(py: Python<'py>) -> Self {
        Exchange { py, views: Views::new(), converter: OnceCell::new(), foreign: OnceCell::new() }
    }

    /// Views any array, list or scalar. It fails for an object that takes calls over: see
    /// [`handler`](Self::handler).
    pub fn view<'a>(&'a self, object: Borrowed<'a, 'py, PyAny>) -> Outcome<&'a TensorRef> {
        match Array::exact(object) {
            Some(array) => array.view(&self.views),
            None => self.foreign_view(object),
        }
    }

    /// Views an output.
    #[inline]
    pub fn view_mut<'a>(&'a self, object: Borrowed<'a, 'py, PyAny>) -> Outcome<ViewMut<'a>> {
        match Array::exact(object) {
            Some(array) => array.view_mut(),
            None => self.foreign_view_mut(object),
        }
    }

    /// A result in the kind of the first argument that was not NumPy's.
    #[inline(always)]
    pub fn give(&self, result: axiswise::Result<Tensor>) -> Outcome<Bound<'py, PyAny>> {
        // A small result is read where the library left it.
        if let (Ok(tensor), None) = (&result, self.converter.get())
            && let Some(answer) = ndarray::copied_result(self.py, tensor)
        {
            return answer;
        }
        self.give_array(result?)
    }

    /// As [`give`](Self::give), but never a NumPy scalar.
    #[inline(never)]
    pub fn give_array(&self, result: Tensor) -> Outcome<Bound<'py, PyAny>> {
        Ok(match self.converter.get() {
            None => ndarray::to_array(self.py, result)?,
            Some(Converter::Torch(torch)) => torch.tensor(self.py, result)?,
            Some(Converter::FromCapsule(convert)) => {
                convert.call1((dlpack::to_capsule(self.py, result)?,))?
            }
            Some(Converter::FromNumPy(convert)) => {
                convert.call1((ndarray::to_array(self.py, result)?,))?
            }
        })
    }

    pub fn give_pair(&self, (first, second): (Tensor, Tensor)) -> Outcome<Bound<'py, PyAny>> {
        Ok((self.give(Ok(first))?, self.give(Ok(second))?).into_pyobject(self.py)?.into_any())
    }

    /// Whether the call's only array, once viewed, is of the kind that results are.
    pub fn is_result_kind(&self, array: Borrowed<'_, 'py, PyAny>) -> bool {
        Array::exact(array).is_some() || self.converter.get().is_some()
    }

    /// What wants the whole call, as `handler(name, args, kwargs)`, after a `view` has failed.
    pub fn handler(&self) -> Option<&Bound<'py, PyAny>> {
        self.foreign.get()?.handler.get()
    }

    fn foreign(&self) -> &Foreign<'py> {
        self.foreign.get_or_init(Box::default)
    }

    #[inline(never)]
    fn foreign_view<'a>(&'a self, object: Borrowed<'a, 'py, PyAny>) -> Outcome<&'a TensorRef> {
        if let Some(torch) = Torch::get(self.py).filter(|torch| torch.made(object))
            && let Some(view) = Python::attach(|_| torch.view(object))
        {
            self.converter.get_or_init(|| Converter::Torch(torch));
            return Ok(self.views.hold(view));
        }
        if let Some(view) = ndarray::scalar_view(object)? {
            return Ok(self.views.hold(view));
        }
        let source = self.keep(self.adopt(object)?);
        match Array::exact(source) {
            Some(array) => array.view(&self.views),
            None => {
                // SAFETY: `import` keeps it for as long as `self` lives.
                let view = self.import(source, |imported| unsafe { imported.view() })?;
                Ok(self.views.hold(view))
            }
        }
    }

    #[inline(never)]
    fn foreign_view_mut<'a>(&'a self, object: Borrowed<'a, 'py, PyAny>) -> Outcome<ViewMut<'a>> {
        if let Some(torch) = Torch::get(self.py).filter(|torch| torch.made(object))
            && let Some(view) = Python::attach(|_| torch.view_mut(object))
        {
            return Ok(view);
        }
        let source = self.keep(libraries::call(self.py, "adopt_output", (object,))?);
        match Array::exact(source) {
            Some(array) => array.view_mut(),
            // SAFETY: `import` keeps it for as long as `self` lives.
            None => self.import(source, |imported| unsafe { imported.view_mut() }),
        }
    }

    fn adopt(&self, object: Borrowed<'_, 'py, PyAny>) -> Outcome<Bound<'py, PyAny>> {
        let Adoption(source, callback, is_torch) = libraries::adopt(object)?;
        if let Some(callback) = callback {
            // The first of each stays.
            match source {
                Some(_) if is_torch => {
                    Python::attach(|_| Torch::meet(object))?;
                    drop(self.converter.set(Converter::FromCapsule(callback)));
                }
                Some(_) => drop(self.converter.set(Converter::FromNumPy(callback))),
                None => drop(self.foreign().handler.set(callback)),
            }
        }
        source.ok_or_else(|| {
            let class = object.get_type();
            Failure::of_type(format!("{class} holds no values yet; give an array that does"))
        })
    }

    fn keep<'a>(&'a self, object: Bound<'py, PyAny>) -> Borrowed<'a, 'py, PyAny> {
        let pointer = object.as_ptr();
        self.foreign().arrays.borrow_mut().push(object);
        // SAFETY: nothing leaves the list before `self` is dropped.
        unsafe { Borrowed::from_ptr(self.py, pointer) }
    }

    fn import<T>(
        &self,
        producer: Borrowed<'_, 'py, PyAny>,
        view: impl FnOnce(&Imported) -> Outcome<T>,
    ) -> Outcome<T> {
        // Attached, so that PyO3 frees at once the exceptions that finding a protocol discards.
        let imported = Python::attach(|_| Imported::from(producer))?;
        let view = view(&imported)?;
        self.foreign().imports.borrow_mut().push(imported);
        Ok(view)
    }
}
