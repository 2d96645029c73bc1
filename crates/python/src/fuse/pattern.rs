//! What a trace assumed about an object, and the check that a call still agrees.

use crate::errors::{Failure, Outcome};
use crate::exchange::Exchange;
use axiswise::{DType, Operand, TensorRef};
use pyo3::types::{PyDict, PyFloat, PyList, PyString, PyTuple};
use pyo3::{PyTraverseError, PyVisit, prelude::*};
use smallvec::SmallVec;

pub enum Pattern {
    /// An input: its class, its dtype, its rank and a bit for each axis of extent 1.
    Array(Py<PyAny>, (DType, usize, u64)),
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

fn describe(x: &TensorRef) -> (DType, usize, u64) {
    let units = x.shape().iter().fold(0, |units, &extent| units << 1 | u64::from(extent == 1));
    (x.dtype(), x.rank(), units)
}

/// The inputs that the patterns find in one call.
pub struct Found<'a, 'py> {
    pub exchange: &'a Exchange<'py>,
    pub operands: SmallVec<[Operand<'a>; 6]>,
    /// The arrays among them, which another thread may unbind from their names meanwhile.
    pub arrays: SmallVec<[Bound<'py, PyAny>; 6]>,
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

    #[inline]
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
                let x = found
                    .exchange
                    .view(unsafe { Borrowed::from_ptr(object.py(), object.as_ptr()) })?;
                found.operands.push(Operand::Tensor(x));
                Ok(describe(x) == *expected)
            }
            Pattern::Float if let Ok(float) = object.cast_exact::<PyFloat>() => {
                found.operands.push(float.value().into());
                Ok(true)
            }
            Pattern::Same(known) | Pattern::Equal(known) if object.is(known) => Ok(true),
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

#[inline(never)]
pub fn all_match<'o, 'py: 'o>(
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
