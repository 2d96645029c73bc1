//! Makes each call in several contexts, on guarded operands, and requires the same bits of all.

use crate::array::{Array, Layout};
use crate::bits::{Values, hash, mix, random};
use crate::pages::Flush;
use axiswise::{Context, DType, Order, Result, Tensor, View, ViewMut};
use std::cell::{Cell, RefCell};
use std::{collections::HashMap, fmt, sync::LazyLock};

/// Prints each call before it is made, to find the one that faults or that differs on another CPU.
static TRACE: LazyLock<bool> = LazyLock::new(|| std::env::var_os("AXISWISE_TRACE").is_some());

#[derive(Clone, Debug)]
pub struct Case {
    pub shape: Vec<usize>,
    pub layout: Layout,
    pub values: Values,
    pub flush: Flush,
}

/// How many calls gave results, and a hash of those.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Digest {
    pub calls: usize,
    pub hash: u64,
}

type Form = (DType, Vec<usize>);

pub struct Trial<'a> {
    pub case: &'a Case,
    contexts: &'a [&'static Context],
    /// One call in this many is made.
    thinning: u64,
    seed: u64,
    offered: Cell<u64>,
    digest: Cell<Digest>,
    inputs: RefCell<HashMap<(Form, Values, u64), Array>>,
    outputs: RefCell<HashMap<Form, Array>>,
}

impl<'a> Trial<'a> {
    pub fn new(case: &'a Case, contexts: &'a [&'static Context], thinning: usize) -> Self {
        let seed = case.shape.iter().fold(case.layout as u64, |seed, &n| mix(seed, n as u64));
        let (offered, digest, inputs, outputs) = Default::default();
        Trial { case, contexts, thinning: thinning as u64, seed, offered, digest, inputs, outputs }
    }

    pub fn digest(&self) -> Digest {
        self.digest.get()
    }

    /// The case's own array.
    pub fn x(&self, dtype: DType) -> View<'_> {
        self.input(dtype, &self.case.shape, self.case.values, 0)
    }

    /// Another like it.
    pub fn y(&self, dtype: DType) -> View<'_> {
        self.input(dtype, &self.case.shape, self.case.values, 1)
    }

    pub fn positive(&self, dtype: DType, shape: &[usize]) -> View<'_> {
        self.input(dtype, shape, Values::Positive, 2)
    }

    pub fn input(&self, dtype: DType, shape: &[usize], values: Values, number: u64) -> View<'_> {
        let mut inputs = self.inputs.borrow_mut();
        let array = inputs.entry(((dtype, shape.to_vec()), values, number)).or_insert_with(|| {
            let mut array = Array::zeros(dtype, shape, self.case.layout, self.case.flush);
            array.fill(values, mix(self.seed, number));
            array
        });
        // SAFETY: an input is neither written nor dropped while `self` lives.
        unsafe { array.view() }
    }

    /// Checks a call that writes a given output, beside its twin that allocates one.
    pub fn check_both(
        &self,
        name: fmt::Arguments<'_>,
        new: impl Fn(&Context) -> Result<Tensor>,
        into: impl Fn(&Context, &mut ViewMut<'_>) -> Result<()>,
    ) {
        self.check(name, &|context| {
            let result = new(context)?;
            let mut outputs = self.outputs.borrow_mut();
            let (dtype, shape, case) = (result.dtype(), result.shape(), self.case);
            let array = outputs.entry((dtype, shape.to_vec()));
            let array =
                array.or_insert_with(|| Array::zeros(dtype, shape, case.layout, case.flush));
            let mut out = array.view_mut();
            into(context, &mut out).unwrap_or_else(|error| panic!("{name}, {case:?}: {error}"));
            Ok(vec![result, context.copy(&out, Order::RowMajor)?])
        });
    }

    /// A call may be refused, as for its dtype, if every context refuses it.
    pub fn check(&self, name: fmt::Arguments<'_>, call: &dyn Fn(&Context) -> Result<Vec<Tensor>>) {
        let number = self.offered.replace(self.offered.get() + 1);
        if !random(self.seed, number).is_multiple_of(self.thinning) {
            return;
        }
        let outcome = |context: &Context| {
            if *TRACE {
                eprintln!("{name}, {:?}, {context:?}, after {:x?}", self.case, self.digest());
            }
            let add = |state, result: &Tensor| match result.as_bytes() {
                Some(_) => hash(state, result),
                None => hash(state, &context.copy(result, Order::RowMajor).unwrap()),
            };
            call(context).map(|results| results.iter().fold(0, add))
        };
        let (first, others) = self.contexts.split_first().unwrap();
        let expected = outcome(first);
        for other in others {
            assert_eq!(outcome(other), expected, "{name}, {:?}: {other:?}, {first:?}", self.case);
        }
        if let Ok(result) = expected {
            let Digest { calls, hash } = self.digest();
            self.digest.set(Digest { calls: calls + 1, hash: mix(hash, result) });
        }
    }
}
