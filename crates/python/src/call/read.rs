//! A call's arguments, read as the library's types.

use super::Call;
use crate::errors::{Failure, Outcome};
use crate::ndarray::Array;
use crate::signature::Slot;
use crate::{dtypes, input};
use axiswise::{DType, Operand, Order, Over, Scalar, TensorRef};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyFloat, PyInt, PyList, PyString, PyTuple};
use smallvec::SmallVec;

type AxisList = SmallVec<[isize; 8]>;

impl<'a, 'py> Call<'a, 'py> {
    /// An argument, unless it is left out or `None`.
    #[inline(always)]
    pub fn get(&self, slot: Slot) -> Option<Borrowed<'a, 'py, PyAny>> {
        self.slots.get(slot).filter(|value| !value.is_none())
    }

    #[inline(always)]
    pub fn required(&self, slot: Slot) -> Outcome<Borrowed<'a, 'py, PyAny>> {
        self.get(slot).ok_or_else(|| self.wrong_type(slot, "a value"))
    }

    /// NumPy's ufuncs also take the output in a tuple.
    #[inline(always)]
    pub fn out(&self) -> Outcome<Option<Borrowed<'_, 'py, PyAny>>> {
        let Some(out) = self.get(Slot::Out) else { return Ok(None) };
        match out.cast_exact::<PyTuple>() {
            // SAFETY: the tuple keeps its item, and outlives the call.
            Ok(tuple) if tuple.len() == 1 => Ok(Some(unsafe {
                Borrowed::from_ptr(out.py(), tuple.get_borrowed_item(0)?.as_ptr())
            })),
            _ => Ok(Some(out)),
        }
    }

    #[inline(always)]
    pub fn array(&self, slot: Slot) -> Outcome<&TensorRef> {
        self.exchange.view(self.required(slot)?)
    }

    #[inline(always)]
    pub fn optional_array(&self, slot: Slot) -> Outcome<Option<&TensorRef>> {
        self.get(slot).map(|value| self.exchange.view(value)).transpose()
    }

    /// An operand, which keeps a Python number weakly typed.
    #[inline(always)]
    pub fn operand(&self, slot: Slot) -> Outcome<Operand<'_>> {
        let mut operand = Operand::Absent;
        self.read_operand(slot, &mut operand).map(|()| operand)
    }

    /// As [`operand`](Self::operand), but writes it where it will stay, if it is given.
    #[inline(always)]
    pub fn read_operand<'s>(&'s self, slot: Slot, operand: &mut Operand<'s>) -> Outcome<()> {
        let Some(value) = self.get(slot) else { return Ok(()) };
        if Array::exact(value).is_none() {
            if let Ok(float) = value.cast_exact::<PyFloat>() {
                *operand = Operand::Scalar(Scalar::Float(float.value()));
                return Ok(());
            } else if let Some(number) = input::number(value)? {
                *operand = Operand::Scalar(number);
                return Ok(());
            }
        }
        *operand = Operand::Tensor(self.exchange.view(value)?);
        Ok(())
    }

    /// The `where` mask, unless it is left out or `True`.
    #[inline(always)]
    pub fn mask(&self) -> Outcome<Option<&TensorRef>> {
        let everything = PyBool::new(self.exchange.py, true);
        let mask = self.get(Slot::Where).filter(|mask| !mask.is(everything));
        mask.map(|mask| self.exchange.view(mask)).transpose()
    }

    /// One number, from Python or from a 0-d array.
    #[inline(always)]
    pub fn scalar(&self, slot: Slot) -> Outcome<Option<Scalar>> {
        match self.operand(slot)? {
            Operand::Absent => Ok(None),
            Operand::Scalar(value) => Ok(Some(value)),
            Operand::Tensor(view) if view.rank() == 0 => Ok(view.scalars().next()),
            Operand::Tensor(_) => Err(self.wrong_type(slot, "one number")),
        }
    }

    /// An argument as a Rust number or the like; `expected` says what that takes.
    #[inline(always)]
    pub fn value<T>(&self, slot: Slot, expected: &str) -> Outcome<Option<T>>
    where
        T: FromPyObject<'a, 'py, Error = PyErr>,
    {
        let read = |value: Borrowed<'a, 'py, PyAny>| {
            value.extract().map_err(|error| self.reword(error, slot, expected))
        };
        self.get(slot).map(read).transpose()
    }

    #[inline(always)]
    pub fn count(&self, slot: Slot) -> Outcome<Option<usize>> {
        self.value(slot, "a whole number that is not negative")
    }

    #[inline(always)]
    pub fn flag(&self, slot: Slot, default: bool) -> Outcome<bool> {
        let Some(flag) = self.get(slot) else { return Ok(default) };
        if let Ok(truth) = flag.cast_exact::<PyBool>() {
            return Ok(truth.is_true());
        }
        // As a number, which NumPy's `bool` is too, and which a string is not.
        Ok(self.value(slot, "True or False")? != Some(0.0))
    }

    #[inline(always)]
    pub fn dtype(&self) -> Outcome<Option<DType>> {
        self.get(Slot::DType).map(dtypes::requested).transpose()
    }

    /// Exactly one axis: the last, if it is left out.
    #[inline(always)]
    pub fn one_axis(&self) -> Outcome<isize> {
        let Some(axis) = self.slots.get(Slot::Axis) else { return Ok(-1) };
        self.axis_number(axis, "an integer")
    }

    /// One axis, several, or for `None` all.
    #[inline(always)]
    pub fn axes(&self) -> Outcome<Over<'static>> {
        match self.slots.get(Slot::Axis) {
            None if self.signature.last_axis => Ok(Over::axis(-1)),
            None => Ok(Over::all()),
            Some(axis) if axis.is_none() => Ok(Over::all()),
            Some(axis) if axis.is_exact_instance_of::<PyInt>() => self.index(axis).map(Over::axis),
            Some(axes) => {
                let mut list = AxisList::new();
                self.list_axes(axes, &mut list).map(|()| Over::axes(&list))
            }
        }
    }

    /// Adds an axis or several to `list`.
    #[inline(never)]
    pub fn list_axes(&self, axes: Borrowed<'_, 'py, PyAny>, list: &mut AxisList) -> Outcome<()> {
        let mut add = |axis: Borrowed<'_, 'py, PyAny>| self.index(axis).map(|axis| list.push(axis));
        if axes.is_exact_instance_of::<PyTuple>() || axes.is_instance_of::<PyTuple>() {
            // SAFETY: it is a tuple.
            unsafe { axes.cast_unchecked::<PyTuple>() }.iter_borrowed().try_for_each(add)
        } else if let Ok(axes) = axes.cast::<PyList>() {
            axes.iter().try_for_each(|axis| add(axis.as_borrowed()))
        } else {
            add(axes)
        }
    }

    #[inline(always)]
    fn index(&self, axis: Borrowed<'_, 'py, PyAny>) -> Outcome<isize> {
        self.axis_number(axis, "an integer, a tuple of integers or None")
    }

    #[inline(always)]
    fn axis_number(&self, axis: Borrowed<'_, 'py, PyAny>, expected: &str) -> Outcome<isize> {
        match input::small_integer(axis) {
            Some(axis) => Ok(axis),
            None => self.unusual_axis(axis, expected),
        }
    }

    #[inline(never)]
    fn unusual_axis(&self, axis: Borrowed<'_, 'py, PyAny>, expected: &str) -> Outcome<isize> {
        if axis.is_exact_instance_of::<PyBool>() {
            return Err(self.wrong_type(Slot::Axis, expected));
        }
        axis.extract().map_err(|error| self.reword(error, Slot::Axis, expected))
    }

    /// An argument that is one of some words.
    #[inline(always)]
    pub fn word(&self, slot: Slot) -> Outcome<Option<&'a str>> {
        match self.get(slot) {
            Some(word) if word.is_instance_of::<PyString>() => Ok(Some(word.extract()?)),
            Some(_) => Err(self.wrong_type(slot, "a string")),
            None => Ok(None),
        }
    }

    /// The memory order that `order` asks for; nothing stands for that of the inputs.
    #[inline]
    pub fn order(&self, like: Option<&TensorRef>) -> Outcome<Option<Order>> {
        let by_column = |x: &TensorRef| {
            x.is_contiguous(Order::ColumnMajor) && !x.is_contiguous(Order::RowMajor)
        };
        match self.word(Slot::Order)? {
            None | Some("K") => Ok(None),
            Some("F") => Ok(Some(Order::ColumnMajor)),
            Some("A") if like.is_some_and(by_column) => Ok(Some(Order::ColumnMajor)),
            Some("C" | "A") => Ok(Some(Order::RowMajor)),
            Some(_) => Err(self.wrong_value(Slot::Order, "'K', 'C', 'F' or 'A'")),
        }
    }

    #[cold]
    pub fn wrong_type(&self, slot: Slot, expected: &str) -> Failure {
        let got = match self.get(slot) {
            // Where a tuple would do, the fault is in an item.
            Some(tuple) if tuple.is_exact_instance_of::<PyTuple>() => format!("{:?}", &*tuple),
            Some(value) if let Ok(class) = value.get_type().name() => class.to_string(),
            _ => "None".to_owned(),
        };
        Failure::of_type(self.complaint(slot, expected, &got))
    }

    #[cold]
    pub fn wrong_value(&self, slot: Slot, expected: &str) -> Failure {
        let got = self.get(slot).map_or("None".to_owned(), |value| format!("{:?}", &*value));
        Failure::of_value(self.complaint(slot, expected, &got))
    }

    fn complaint(&self, slot: Slot, expected: &str, got: &str) -> String {
        let (function, names) = (self.signature.function, self.signature.names_of(slot));
        format!("{function}: {names} must be {expected}, not {got}")
    }

    /// Python's own message for a failed conversion does not name the parameter.
    #[cold]
    fn reword(&self, error: PyErr, slot: Slot, expected: &str) -> Failure {
        match Python::attach(move |py| error.is_instance_of::<PyTypeError>(py)) {
            true => self.wrong_type(slot, expected),
            false => self.wrong_value(slot, expected),
        }
    }
}
