//! One call of a function: its running, and the giving of its result.

mod read;

use crate::computing::compute;
use crate::errors::Outcome;
use crate::exchange::Exchange;
use crate::function::Answer;
use crate::signature::{Signature, Slots};
use axiswise::{Context, Tensor, ViewMut};
use pyo3::prelude::*;

pub struct Call<'a, 'py> {
    pub exchange: Exchange<'py>,
    pub slots: Slots<'a, 'py>,
    pub context: &'static Context,
    signature: &'a Signature,
}

impl<'a, 'py> Call<'a, 'py> {
    #[inline(always)]
    pub fn new(
        py: Python<'py>,
        context: &'static Context,
        signature: &'a Signature,
        slots: Slots<'a, 'py>,
    ) -> Self {
        Call { exchange: Exchange::new(py), slots, context, signature }
    }

    /// Runs `work` on about so many elements.
    #[inline(always)]
    pub fn run<T: Send>(
        &self,
        elements: usize,
        work: impl FnOnce(&Context) -> axiswise::Result<T> + Send,
    ) -> Outcome<T> {
        let context = self.context;
        Ok(compute(self.exchange.py, elements, || work(context))?)
    }

    /// Gives the result of `work` on about so many elements.
    #[inline(always)]
    pub fn give(
        &self,
        elements: usize,
        work: impl FnOnce(&Context) -> axiswise::Result<Tensor> + Send,
    ) -> Answer<'py> {
        let context = self.context;
        self.exchange.compute(elements, || work(context))
    }

    /// Gives the result of `allocating`, or if there is an `out`, gives that after `writing`.
    #[inline(always)]
    pub fn produce(
        &self,
        elements: usize,
        allocating: impl FnOnce(&Context) -> axiswise::Result<Tensor> + Send,
        writing: impl FnOnce(&Context, &mut ViewMut<'_>) -> axiswise::Result<()> + Send,
    ) -> Answer<'py> {
        match self.out()? {
            None => self.give(elements, allocating),
            Some(out) => {
                let mut place = None;
                let view = self.exchange.view_mut(out, &mut place)?;
                self.run(elements.max(view.len()), |context| writing(context, view))?;
                Ok(out.to_owned())
            }
        }
    }

    /// As [`produce`](Self::produce), for work that cannot write to a given output.
    #[inline(always)]
    pub fn deliver(
        &self,
        elements: usize,
        work: impl FnOnce(&Context) -> axiswise::Result<Tensor> + Send,
    ) -> Answer<'py> {
        match self.out()? {
            None => self.give(elements, work),
            Some(out) => self.copy_to(out, self.run(elements, work)?),
        }
    }

    fn copy_to(&self, out: Borrowed<'_, 'py, PyAny>, result: Tensor) -> Answer<'py> {
        let mut place = None;
        let view = self.exchange.view_mut(out, &mut place)?;
        if view.shape() != result.shape() {
            let (got, expected) = (view.shape().to_vec(), result.shape().to_vec());
            let op = self.signature.function;
            return Err(axiswise::Error::OutputShape { op, got, expected }.into());
        }
        self.run(result.len(), |context| context.copy_into(&result, view))?;
        Ok(out.to_owned())
    }
}
