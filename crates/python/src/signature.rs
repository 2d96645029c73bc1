//! Parameter lists, written once as Python shows them, and matched against a call's arguments.

use crate::errors::{Failure, Outcome};
use pyo3::{ffi, prelude::*, types::PyString};
use std::{cell::Cell, ptr::null_mut};

macro_rules! parameters {
    ($($slot:ident: $($name:literal)|+,)*) => {
        /// Where an argument is kept, whatever its name and position.
        #[derive(Clone, Copy, PartialEq, Eq)]
        pub enum Slot { $($slot),* }

        const SLOTS: usize = [$(Slot::$slot),*].len();

        impl Slot {
            fn named(name: &str) -> Slot {
                match name {
                    $($($name)|+ => Slot::$slot,)*
                    _ => unreachable!("a signature has the unknown parameter {name}"),
                }
            }
        }
    };
}

// Names share a slot if they mean the same, or if no function has both.
parameters! {
    First: "x" | "a" | "x1" | "condition" | "src",
    Second: "x2" | "b" | "if_true" | "a_min" | "min" | "weight" | "weights" | "segment_ids" | "states",
    Third: "if_false" | "a_max" | "max" | "bias",
    Out: "out" | "dst",
    Axis: "axis",
    DType: "dtype",
    KeepDims: "keepdims",
    Where: "where",
    Initial: "initial" | "include_initial",
    Correction: "ddof" | "correction",
    Order: "order" | "ord" | "method" | "reduction",
    Amount: "k" | "q" | "eps" | "bins" | "minlength" | "num_segments" | "decimals" | "chunk_dtype",
    Range: "range",
    Flag: "saturate" | "exclusive" | "returned" | "density" | "finish",
    Reverse: "reverse",
    Copy: "copy" | "overwrite_input",
}

/// A call's arguments as CPython passes them.
#[derive(Clone, Copy)]
pub struct Arguments<'a, 'py> {
    /// The positional ones, and then the keywords' values.
    pub values: &'a [Borrowed<'a, 'py, PyAny>],
    pub positional: usize,
    /// A tuple of strings, or null if there are no keywords.
    pub names: *mut ffi::PyObject,
}

impl<'a, 'py> Arguments<'a, 'py> {
    pub fn named(self) -> impl Iterator<Item = [Borrowed<'a, 'py, PyAny>; 2]> {
        self.values[self.positional..].iter().enumerate().map(move |(index, &value)| {
            // SAFETY: there is one name for each keyword.
            let name = unsafe {
                Borrowed::from_ptr(value.py(), ffi::PyTuple_GetItem(self.names, index as isize))
            };
            [name, value]
        })
    }
}

/// Which of a call's values each slot holds.
#[derive(Clone, Copy, Default)]
struct Binding {
    places: [u8; SLOTS],
    /// A bit for each slot that is filled.
    filled: u32,
}

impl Binding {
    #[inline(always)]
    fn place(&self, slot: Slot) -> Option<usize> {
        (self.filled >> slot as u32 & 1 == 1).then(|| self.places[slot as usize].into())
    }

    fn fill(&mut self, slot: Slot, place: usize) {
        self.filled |= 1 << slot as u32;
        self.places[slot as usize] = place as u8;
    }
}

/// A call's arguments by slot.
pub struct Slots<'a, 'py> {
    values: &'a [Borrowed<'a, 'py, PyAny>],
    binding: Binding,
}

impl<'a, 'py> Slots<'a, 'py> {
    #[inline(always)]
    pub fn get(&self, slot: Slot) -> Option<Borrowed<'a, 'py, PyAny>> {
        self.values.get(self.binding.place(slot)?).copied()
    }

    /// Whether all other slots are empty, so that a common call need not look at each.
    #[inline(always)]
    pub fn only<const N: usize>(&self, slots: [Slot; N]) -> bool {
        slots.into_iter().fold(self.binding.filled, |rest, slot| rest & !(1 << slot as u32)) == 0
    }
}

/// The binding of an earlier call. A line of code passes the same tuple of names each time.
struct Remembered {
    /// The count of positional arguments, and a reference to the names that keeps their address.
    form: Cell<(usize, *mut ffi::PyObject)>,
    binding: Cell<Binding>,
}

struct Parameter {
    name: Py<PyString>,
    slot: Slot,
}

pub struct Signature {
    pub function: &'static str,
    /// Whether `axis` is by default the last, not all.
    pub last_axis: bool,
    parameters: Vec<Parameter>,
    /// The first so many have no default.
    required: usize,
    positional_only: usize,
    positional: usize,
    /// The latest call without keywords, and the latest with them.
    latest: [Remembered; 2],
}

impl Signature {
    /// Reads a parameter list such as `x, /, axis=None, *, out=None`.
    pub fn new(py: Python<'_>, function: &'static str, text: &str) -> Self {
        let (mut parameters, mut required, mut positional_only) = (Vec::new(), 0, 0);
        let mut positional = None;
        for item in text.split(", ") {
            match item {
                "/" => positional_only = parameters.len(),
                "*" => positional = Some(parameters.len()),
                _ => {
                    let name = item.split_once('=').map_or(item, |(name, _)| name);
                    required += usize::from(name == item);
                    let slot = Slot::named(name);
                    parameters.push(Parameter { name: PyString::intern(py, name).unbind(), slot });
                }
            }
        }
        let positional = positional.unwrap_or(parameters.len());
        let last_axis = text.contains("axis=-1");
        let latest = [(); 2].map(|()| Remembered {
            form: Cell::new((usize::MAX, null_mut())),
            binding: Cell::default(),
        });
        Signature { function, last_axis, parameters, required, positional_only, positional, latest }
    }

    /// Puts each argument in its slot.
    #[inline(always)]
    pub fn bind<'a, 'py>(&self, arguments: Arguments<'a, 'py>) -> Outcome<Slots<'a, 'py>> {
        let Arguments { values, positional, names } = arguments;
        let latest = &self.latest[usize::from(!names.is_null())];
        let binding = match latest.form.get() == (positional, names) {
            true => latest.binding.get(),
            false => self.learn(arguments, latest)?,
        };
        Ok(Slots { values, binding })
    }

    #[inline(never)]
    fn learn(&self, arguments: Arguments<'_, '_>, latest: &Remembered) -> Outcome<Binding> {
        let binding = self.binding(arguments)?;
        latest.binding.set(binding);
        // SAFETY: the GIL is held, and the reference that is given up was taken here.
        unsafe {
            ffi::Py_XINCREF(arguments.names);
            ffi::Py_XDECREF(latest.form.replace((arguments.positional, arguments.names)).1);
        }
        Ok(binding)
    }

    fn binding(&self, arguments: Arguments<'_, '_>) -> Outcome<Binding> {
        let (given, mut binding) = (arguments.positional, Binding::default());
        if given > self.positional {
            let most = self.positional;
            return Err(self.refuse(format_args!(
                "takes at most {most} positional arguments, but {given} were given"
            )));
        }
        for (place, parameter) in self.parameters[..given].iter().enumerate() {
            binding.fill(parameter.slot, place);
        }
        for (place, [name, _]) in (given..).zip(arguments.named()) {
            let slot = self.keyword(name)?;
            if binding.place(slot).is_some() {
                let names = self.names_of(slot);
                return Err(self.refuse(format_args!("got multiple values for {names}")));
            }
            binding.fill(slot, place);
        }
        for parameter in self.parameters.get(given..self.required).unwrap_or_default() {
            if binding.place(parameter.slot).is_none() {
                let name = &parameter.name;
                return Err(self.refuse(format_args!("is missing the argument `{name}`")));
            }
        }
        Ok(binding)
    }

    fn keyword(&self, name: Borrowed<'_, '_, PyAny>) -> Outcome<Slot> {
        let mut candidates = self.parameters[self.positional_only..].iter();
        // The names in source code are interned; those from a dictionary may not be.
        let interned = candidates.clone().find(|parameter| parameter.name.is(name));
        let found = interned
            .or_else(|| candidates.find(|parameter| name.eq(&parameter.name).unwrap_or(false)));
        match found {
            Some(parameter) => Ok(parameter.slot),
            None => Err(self.unexpected(name)),
        }
    }

    /// How a message refers to the parameter in `slot`.
    #[cold]
    pub fn names_of(&self, slot: Slot) -> String {
        let sharing = self.parameters.iter().filter(|parameter| parameter.slot == slot);
        sharing.map(|parameter| format!("`{}`", parameter.name)).collect::<Vec<_>>().join(" or ")
    }

    #[cold]
    fn unexpected(&self, name: Borrowed<'_, '_, PyAny>) -> Failure {
        let known = &self.parameters[self.positional_only..];
        let known: Vec<_> = known.iter().map(|parameter| parameter.name.to_string()).collect();
        let (name, known) = (&*name, known.join(", "));
        self.refuse(format_args!("got an unexpected keyword argument {name:?}; it takes {known}"))
    }

    #[cold]
    fn refuse(&self, problem: std::fmt::Arguments<'_>) -> Failure {
        Failure::of_type(format!("{}() {problem}", self.function))
    }
}
