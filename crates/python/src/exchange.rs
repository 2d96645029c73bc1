//! One call's arrays: views of what came in, and results in the same kind.

use crate::computing::Computing;
use crate::dlpack::{self, Imported};
use crate::errors::{Failure, Outcome};
use crate::libraries::{self, Adoption};
use crate::ndarray::{self, Array};
use crate::results;
use crate::torch::Torch;
use axiswise::{Tensor, TensorRef, View, ViewMut};
use pyo3::prelude::*;
use std::cell::{Cell, OnceCell, RefCell, UnsafeCell};
use std::mem::{ManuallyDrop, MaybeUninit, transmute};

/// Takes a call's arrays in, keeps their memory alive, and gives results in their kind.
pub struct Exchange<'py> {
    pub py: Python<'py>,
    /// Room for plain views, so that each is written once, and never moved or dropped. The first
    /// `filled` hold views whose true lifetime is that of a borrow of `self`.
    places: [UnsafeCell<MaybeUninit<View<'static>>>; 8],
    filled: Cell<usize>,
    /// Made only for an argument that is not a plain NumPy array.
    foreign: ManuallyDrop<OnceCell<Box<Foreign<'py>>>>,
}

enum Converter<'py> {
    Torch(&'static Torch),
    FromCapsule(Bound<'py, PyAny>),
    FromNumPy(Bound<'py, PyAny>),
}

#[derive(Default)]
struct Foreign<'py> {
    /// That of the first library met.
    converter: OnceCell<Converter<'py>>,
    #[allow(clippy::vec_box, reason = "the views are borrowed while the list grows")]
    views: RefCell<Vec<Box<View<'static>>>>,
    arrays: RefCell<Vec<Bound<'py, PyAny>>>,
    imports: RefCell<Vec<Imported>>,
    handler: OnceCell<Bound<'py, PyAny>>,
}

impl Drop for Exchange<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        if let Some(foreign) = self.foreign.take() {
            std::hint::cold_path();
            drop(foreign);
        }
    }
}

impl<'py> Exchange<'py> {
    #[inline(always)]
    pub fn new(py: Python<'py>) -> Self {
        let places = [const { UnsafeCell::new(MaybeUninit::uninit()) }; _];
        Exchange { py, places, filled: Cell::new(0), foreign: ManuallyDrop::default() }
    }

    /// Views any array, list or scalar. It fails for an object that takes calls over: see
    /// [`handler`](Self::handler).
    #[inline(always)]
    pub fn view<'a>(&'a self, object: Borrowed<'a, 'py, PyAny>) -> Outcome<&'a TensorRef> {
        if let Some(array) = Array::exact(object)
            && let Some(place) = self.places.get(self.filled.get())
            // SAFETY: nothing else refers to a place that is not yet filled.
            && let Some(view) = array.plain_view(unsafe { &mut *place.get().cast() })
        {
            self.filled.set(self.filled.get() + 1);
            return Ok(view);
        }
        self.unusual_view(object)
    }

    /// Views an output, in `place`: moving a view that was just written would stall the CPU.
    #[inline(always)]
    pub fn view_mut<'a, 'p>(
        &'a self,
        object: Borrowed<'a, 'py, PyAny>,
        place: &'p mut Option<ViewMut<'a>>,
    ) -> Outcome<&'p mut ViewMut<'a>> {
        match Array::exact(object) {
            Some(array) => array.view_mut(place),
            None => self.foreign_view_mut(object, place),
        }
    }

    /// Gives the result of `work` on about so many elements.
    #[inline(always)]
    pub fn compute(
        &self,
        elements: usize,
        work: impl FnOnce() -> axiswise::Result<Tensor> + Send,
    ) -> Outcome<Bound<'py, PyAny>> {
        // SAFETY: work that can be sent to another thread does not rely on the GIL.
        let computing = unsafe { Computing::begin(self.py, elements) };
        let result = work();
        drop(computing);
        if let (Ok(tensor), None) = (&result, self.converter()) {
            // SAFETY: the tensor is forgotten. Moving what was just written would stall the CPU.
            let answer = unsafe { results::take(self.py, tensor) };
            std::mem::forget(result);
            return answer;
        }
        self.give_array(result?)
    }

    /// A result in the kind of the first argument that was not NumPy's.
    #[inline(always)]
    pub fn give(&self, result: Tensor) -> Outcome<Bound<'py, PyAny>> {
        match self.converter() {
            None => results::to_result(self.py, result),
            Some(_) => self.give_array(result),
        }
    }

    /// As [`give`](Self::give), but never a NumPy scalar.
    #[inline(never)]
    pub fn give_array(&self, result: Tensor) -> Outcome<Bound<'py, PyAny>> {
        Ok(match self.converter() {
            None => results::to_array(self.py, result)?,
            Some(Converter::Torch(torch)) => torch.tensor(self.py, result)?,
            Some(Converter::FromCapsule(convert)) => {
                convert.call1((dlpack::to_capsule(self.py, result)?,))?
            }
            Some(Converter::FromNumPy(convert)) => {
                convert.call1((results::to_array(self.py, result)?,))?
            }
        })
    }

    #[inline(always)]
    pub fn give_pair(&self, (first, second): (Tensor, Tensor)) -> Outcome<Bound<'py, PyAny>> {
        Ok((self.give(first)?, self.give(second)?).into_pyobject(self.py)?.into_any())
    }

    /// Whether the call's only array, once viewed, is of the kind that results are.
    pub fn is_result_kind(&self, array: Borrowed<'_, 'py, PyAny>) -> bool {
        Array::exact(array).is_some() || self.converter().is_some()
    }

    /// What wants the whole call, as `handler(name, args, kwargs)`, after a `view` has failed.
    pub fn handler(&self) -> Option<&Bound<'py, PyAny>> {
        self.foreign.get()?.handler.get()
    }

    fn foreign(&self) -> &Foreign<'py> {
        self.foreign.get_or_init(Box::default)
    }

    #[inline(always)]
    fn converter(&self) -> Option<&Converter<'py>> {
        self.foreign.get()?.converter.get()
    }

    #[inline(never)]
    fn unusual_view<'a>(&'a self, object: Borrowed<'a, 'py, PyAny>) -> Outcome<&'a TensorRef> {
        if let Some(array) = Array::exact(object) {
            return Ok(self.hold(array.view()?));
        }
        if let Some(torch) = Torch::get(self.py).filter(|torch| torch.made(object))
            && let Some(view) = Python::attach(|_| torch.view(object))
        {
            self.foreign().converter.get_or_init(|| Converter::Torch(torch));
            return Ok(self.hold(view));
        }
        if let Some(view) = ndarray::scalar_view(object)? {
            return Ok(self.hold(view));
        }
        let source = self.keep(self.adopt(object)?);
        match Array::exact(source) {
            Some(_) => self.view(source),
            // SAFETY: `import` keeps it for as long as `self` lives.
            None => Ok(self.hold(self.import(source, |imported| unsafe { imported.view() })?)),
        }
    }

    fn hold<'a>(&'a self, view: View<'a>) -> &'a TensorRef {
        // SAFETY: the view is lent for `'a` alone, and dropping it does not touch its elements. A
        // place that is not filled is ours to write, and a plain view needs no dropping.
        unsafe {
            let view = transmute::<View<'a>, View<'static>>(view);
            if let Some(place) = self.places.get(self.filled.get()).filter(|_| view.is_plain()) {
                self.filled.set(self.filled.get() + 1);
                return (*place.get()).write(view);
            }
            let mut views = self.foreign().views.borrow_mut();
            &*std::ptr::from_ref::<View<'a>>(views.push_mut(Box::new(view)))
        }
    }

    #[inline(never)]
    fn foreign_view_mut<'a, 'p>(
        &'a self,
        object: Borrowed<'a, 'py, PyAny>,
        place: &'p mut Option<ViewMut<'a>>,
    ) -> Outcome<&'p mut ViewMut<'a>> {
        if let Some(torch) = Torch::get(self.py).filter(|torch| torch.made(object))
            && let Some(view) = Python::attach(|_| torch.view_mut(object))
        {
            return Ok(place.insert(view));
        }
        let source = self.keep(libraries::call(self.py, "adopt_output", (object,))?);
        match Array::exact(source) {
            Some(array) => array.view_mut(place),
            None => {
                // SAFETY: `import` keeps it for as long as `self` lives.
                Ok(place.insert(self.import(source, |imported| unsafe { imported.view_mut() })?))
            }
        }
    }

    fn adopt(&self, object: Borrowed<'_, 'py, PyAny>) -> Outcome<Bound<'py, PyAny>> {
        let Adoption(source, callback, is_torch) = libraries::adopt(object)?;
        if let Some(callback) = callback {
            // The first of each stays.
            match source {
                Some(_) if is_torch => {
                    Python::attach(|_| Torch::meet(object))?;
                    drop(self.foreign().converter.set(Converter::FromCapsule(callback)));
                }
                Some(_) => drop(self.foreign().converter.set(Converter::FromNumPy(callback))),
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
