//! What a trace assumed about an object, and the check that a call still agrees.

use crate::errors::{Failure, Outcome};
use crate::exchange::Exchange;
use axiswise::{DType, Operand, TensorRef};
use pyo3::types::{PyDict, PyFloat, PyList, PyString, PyTuple};
use pyo3::{PyTraverseError, PyVisit, ffi, prelude::*};
use smallvec::SmallVec;

pub enum Pattern {
    /// An input of this class.
    Array(Py<PyAny>, Description),
    /// An input of any value.
    Float,
    /// This very object.
    Same(Py<PyAny>),
    /// An immutable value of this one's class that equals it.
    Equal(Py<PyAny>),
    /// A tuple or a list of this class.
    Items(Py<PyAny>, Vec<Pattern>),
    /// A dictionary's keys and values, in turn.
    Entries(Vec<Pattern>),
    /// Nothing by that name.
    Missing,
}

/// A dtype, a rank, and a bit for each axis of extent 1.
type Description = (DType, usize, u64);

#[inline(always)]
fn describe(x: &TensorRef) -> Description {
    let units = x.shape().iter().fold(0, |units, &extent| units << 1 | u64::from(extent == 1));
    (x.dtype(), x.rank(), units)
}

/// The inputs that the patterns find in one call.
pub struct Found<'a, 'py> {
    pub exchange: &'a Exchange<'py>,
    /// The first `count` are the inputs. Each is written in place, which `push` would not do.
    operands: SmallVec<[Operand<'a>; 4]>,
    count: usize,
    /// The arrays among them, which another thread may unbind from their names meanwhile.
    arrays: SmallVec<[Bound<'py, PyAny>; 6]>,
}

impl<'a, 'py> Found<'a, 'py> {
    #[inline(always)]
    pub fn new(exchange: &'a Exchange<'py>) -> Self {
        let operands = SmallVec::from_buf([Operand::Absent; _]);
        Found { exchange, operands, count: 0, arrays: SmallVec::new() }
    }

    #[inline(always)]
    pub fn operands(&self) -> &[Operand<'a>] {
        &self.operands[..self.count]
    }

    #[inline(always)]
    pub fn clear(&mut self) {
        self.count = 0;
    }

    #[inline(always)]
    fn next(&mut self) -> &mut Operand<'a> {
        if self.count == self.operands.len() {
            self.operands.push(Operand::Absent);
        }
        self.count += 1;
        &mut self.operands[self.count - 1]
    }

    /// Takes an array as an input, and tells whether it is as described.
    #[inline(always)]
    fn array(&mut self, array: Borrowed<'a, 'py, PyAny>, expected: Description) -> Outcome<bool> {
        let x = self.exchange.view(array)?;
        *self.next() = Operand::Tensor(x);
        Ok(describe(x) == expected)
    }
}

impl Pattern {
    /// Reads the tracer's `(kind, object, parts)`.
    pub fn new(description: &Bound<'_, PyAny>) -> Outcome<Pattern> {
        let (kind, object, parts): (Bound<'_, PyString>, Bound<'_, PyAny>, Vec<Bound<'_, PyAny>>) =
            description.extract()?;
        let (class, parts) =
            (object.get_type().into_any().unbind(), parts.iter().map(Pattern::new));
        Ok(match kind.to_str()? {
            "array" => Pattern::Array(
                class,
                describe(Exchange::new(object.py()).view(object.as_borrowed())?),
            ),
            "float" => Pattern::Float,
            "same" => Pattern::Same(object.unbind()),
            "equal" => Pattern::Equal(object.unbind()),
            "items" => Pattern::Items(class, parts.collect::<Outcome<_>>()?),
            "entries" => Pattern::Entries(parts.collect::<Outcome<_>>()?),
            "missing" => Pattern::Missing,
            other => return Err(Failure::of_value(format!("unknown pattern {other}"))),
        })
    }

    /// Whether the pattern is a constant, and `object` is that very one.
    #[inline(always)]
    pub fn is_identical(&self, object: *mut ffi::PyObject) -> bool {
        matches!(self, Pattern::Same(known) | Pattern::Equal(known) if known.as_ptr() == object)
    }

    /// As [`matches`](Self::matches), for an object that the caller keeps alive.
    #[inline(always)]
    pub fn matches_argument<'a, 'py>(
        &self,
        object: Borrowed<'a, 'py, PyAny>,
        found: &mut Found<'a, 'py>,
    ) -> Outcome<bool> {
        match self {
            Pattern::Array(class, expected) if object.get_type_ptr().cast() == class.as_ptr() => {
                found.array(object, *expected)
            }
            _ => self.matches(object, found),
        }
    }

    #[inline(never)]
    pub fn matches<'a, 'py>(
        &self,
        object: Borrowed<'_, 'py, PyAny>,
        found: &mut Found<'a, 'py>,
    ) -> Outcome<bool> {
        let is_a = |class: &Py<PyAny>| object.get_type_ptr().cast() == class.as_ptr();
        match self {
            Pattern::Array(class, expected) if is_a(class) => {
                found.arrays.push(object.to_owned());
                // SAFETY: `found` keeps the object for as long as it keeps the view.
                found.array(unsafe { Borrowed::from_ptr(object.py(), object.as_ptr()) }, *expected)
            }
            Pattern::Float if let Ok(float) = object.cast_exact::<PyFloat>() => {
                *found.next() = float.value().into();
                Ok(true)
            }
            _ if self.is_identical(object.as_ptr()) => Ok(true),
            Pattern::Equal(known) => is_equal(&object, known.bind(object.py())),
            Pattern::Items(class, items) if is_a(class) => match object.cast::<PyList>() {
                Ok(list) => all_match(items, list.to_tuple().iter_borrowed(), found),
                Err(_) => all_match(
                    items,
                    object.cast::<PyTuple>().map_err(PyErr::from)?.iter_borrowed(),
                    found,
                ),
            },
            Pattern::Entries(parts) if let Ok(dict) = object.cast_exact::<PyDict>() => {
                let entries: SmallVec<[_; 8]> = dict.iter().flat_map(<[_; 2]>::from).collect();
                all_match(parts, entries.iter().map(Bound::as_borrowed), found)
            }
            _ => Ok(false),
        }
    }

    pub fn traverse(&self, visit: &PyVisit<'_>) -> Result<(), PyTraverseError> {
        use Pattern::*;
        if let Array(object, _) | Same(object) | Equal(object) | Items(object, _) = self {
            visit.call(object)?;
        }
        match self {
            Items(_, parts) | Entries(parts) => {
                parts.iter().try_for_each(|part| part.traverse(visit))
            }
            _ => Ok(()),
        }
    }
}

fn all_match<'o, 'py: 'o>(
    patterns: &[Pattern],
    objects: impl ExactSizeIterator<Item = Borrowed<'o, 'py, PyAny>>,
    found: &mut Found<'_, 'py>,
) -> Outcome<bool> {
    if patterns.len() != objects.len() {
        return Ok(false);
    }
    for (pattern, object) in patterns.iter().zip(objects) {
        if !pattern.matches(object, found)? {
            return Ok(false);
        }
    }
    Ok(true)
}

/// 0.0 equals −0.0, but gives other results. What cannot be told apart here is described as `Same`.
fn is_equal(object: &Bound<'_, PyAny>, known: &Bound<'_, PyAny>) -> Outcome<bool> {
    if object.get_type_ptr() != known.get_type_ptr() {
        return Ok(false);
    }
    Ok(match (object.cast::<PyFloat>(), known.cast::<PyFloat>()) {
        (Ok(a), Ok(b)) => a.value().to_bits() == b.value().to_bits(),
        _ => object.eq(known)?,
    })
}
