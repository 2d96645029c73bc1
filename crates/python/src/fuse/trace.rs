//! A function's traces, and the call that finds and runs one.

use super::guard::Guard;
use super::node::Node;
use super::pattern::{Found, Pattern};
use crate::errors::{Failure, Outcome};
use crate::{computing::compute, exchange::Exchange, input};
use axiswise::{Context, Program};
use pyo3::types::{PyDict, PyList, PyString, PyTuple};
use pyo3::{PyTraverseError, PyVisit, intern, prelude::*};

/// Beyond this many traces of one function, the oldest is dropped.
const MOST_TRACES: usize = 64;

/// A program, and what its tracing assumed. Its inputs come in the order of the patterns.
#[pyclass(frozen, name = "_Trace", module = "axiswise._native")]
pub struct Trace {
    positional: Vec<Pattern>,
    keywords: Option<Pattern>,
    guards: Vec<Guard>,
    program: Program<'static>,
    /// Makes the function's result of the list of outputs, unless it is the only one.
    rebuild: Option<Py<PyAny>>,
}

#[pymethods]
impl Trace {
    #[new]
    fn new(
        positional: Vec<Bound<'_, PyAny>>,
        keywords: Option<&Bound<'_, PyAny>>,
        guards: Vec<(Bound<'_, PyAny>, Bound<'_, PyString>, Bound<'_, PyAny>)>,
        inputs: Vec<Bound<'_, Node>>,
        outputs: Vec<Bound<'_, Node>>,
        rebuild: Option<Py<PyAny>>,
    ) -> Outcome<Trace> {
        let guard = |(owner, name, pattern)| Ok(Guard::new(owner, name, Pattern::new(&pattern)?));
        let [inputs, outputs] =
            [&inputs, &outputs].map(|nodes| nodes.iter().map(|node| &node.get().0));
        let _mode = axiswise::DefaultFloatMode::enter();
        Ok(Trace {
            positional: positional.iter().map(Pattern::new).collect::<Outcome<_>>()?,
            keywords: keywords.map(Pattern::new).transpose()?,
            guards: guards.into_iter().map(guard).collect::<Outcome<_>>()?,
            program: Program::new(inputs, outputs)?,
            rebuild,
        })
    }

    fn explain(&self) -> String {
        self.program.explain()
    }

    fn passes(&self) -> usize {
        self.program.passes()
    }

    fn __traverse__(&self, visit: PyVisit<'_>) -> Result<(), PyTraverseError> {
        self.guards.iter().try_for_each(|guard| guard.traverse(&visit))?;
        let mut patterns = self.positional.iter().chain(&self.keywords);
        patterns.try_for_each(|pattern| pattern.traverse(&visit))?;
        visit.call(&self.rebuild)
    }
}

type Arguments<'a, 'py> = (&'a Bound<'py, PyTuple>, Option<&'a Bound<'py, PyDict>>);

impl Trace {
    #[inline(always)]
    fn matches<'a, 'py>(
        &self,
        (args, kwargs): Arguments<'a, 'py>,
        found: &mut Found<'a, 'py>,
    ) -> Outcome<bool> {
        found.clear();
        let args = args.iter_borrowed();
        if args.len() != self.positional.len() {
            return Ok(false);
        }
        for (pattern, argument) in self.positional.iter().zip(args) {
            if !pattern.matches_argument(argument, found)? {
                return Ok(false);
            }
        }
        match (&self.keywords, kwargs.filter(|kwargs| !kwargs.is_empty())) {
            (None, None) => {}
            (Some(pattern), Some(kwargs))
                if pattern.matches(kwargs.as_any().as_borrowed(), found)? => {}
            _ => return Ok(false),
        }
        for guard in &self.guards {
            if !guard.holds(found)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    #[inline(always)]
    fn run<'py>(&self, found: &Found<'_, 'py>) -> Outcome<Bound<'py, PyAny>> {
        let (exchange, operands, context) = (found.exchange, found.operands(), Context::global()?);
        let (py, program) = (exchange.py, &self.program);
        let elements =
            input::tensors(operands).fold(0, |sum: usize, x| sum.saturating_add(x.len()));
        let Some(rebuild) = &self.rebuild else {
            return exchange.compute(elements, || context.run_one(program, operands));
        };
        let outputs = compute(py, elements, || context.run(program, operands))?;
        let outputs = outputs.into_iter().map(|output| exchange.give(output));
        Ok(rebuild.bind(py).call1((outputs.collect::<Outcome<Vec<_>>>()?,))?)
    }
}

/// The base of `Fused`, which supplies `_trace(args, kwargs)`.
#[pyclass(frozen, subclass, name = "_Cache", module = "axiswise._native")]
pub struct Cache {
    /// The newest first. A list, because matching may let another thread add one.
    #[pyo3(get, name = "_traces")]
    traces: Py<PyList>,
}

impl Cache {
    #[inline(always)]
    fn find<'a, 'py>(
        this: &Bound<'py, Self>,
        arguments: Arguments<'a, 'py>,
        found: &mut Found<'a, 'py>,
    ) -> Outcome<Bound<'py, Trace>> {
        let (traces, mut index) = (this.get().traces.bind(this.py()), 0);
        while index < traces.len() {
            let trace = traces.get_item(index)?.cast_into_exact::<Trace>().map_err(PyErr::from)?;
            if trace.get().matches(arguments, found)? {
                return Ok(trace);
            }
            index += 1;
        }
        Cache::add(this, arguments, found)
    }

    #[cold]
    fn add<'a, 'py>(
        this: &Bound<'py, Self>,
        arguments: Arguments<'a, 'py>,
        found: &mut Found<'a, 'py>,
    ) -> Outcome<Bound<'py, Trace>> {
        let (py, traces) = (this.py(), this.get().traces.bind(this.py()));
        let trace = this.call_method1(intern!(py, "_trace"), arguments)?;
        let trace = trace.cast_into_exact::<Trace>().map_err(PyErr::from)?;
        if !trace.get().matches(arguments, found)? {
            return Err(Failure::of_value(
                "what the function reads changed while it was traced; pass that as an argument",
            ));
        }
        traces.insert(0, &trace)?;
        traces.del_slice(MOST_TRACES, usize::MAX)?;
        Ok(trace)
    }
}

#[pymethods]
impl Cache {
    #[new]
    fn new(function: &Bound<'_, PyAny>) -> Cache {
        Cache { traces: PyList::empty(function.py()).unbind() }
    }

    #[pyo3(signature = (*args, **kwargs))]
    fn __call__<'py>(
        this: &Bound<'py, Self>,
        args: &Bound<'py, PyTuple>,
        kwargs: Option<&Bound<'py, PyDict>>,
    ) -> Outcome<Bound<'py, PyAny>> {
        let exchange = &Exchange::new(this.py());
        let mut found = Found::new(exchange);
        Cache::find(this, (args, kwargs), &mut found)?.get().run(&found)
    }

    fn _find<'py>(
        this: &Bound<'py, Self>,
        args: &Bound<'py, PyTuple>,
        kwargs: &Bound<'py, PyDict>,
    ) -> Outcome<Bound<'py, Trace>> {
        let exchange = &Exchange::new(this.py());
        let mut found = Found::new(exchange);
        Cache::find(this, (args, Some(kwargs)), &mut found)
    }

    fn __traverse__(&self, visit: PyVisit<'_>) -> Result<(), PyTraverseError> {
        visit.call(&self.traces)
    }
}
