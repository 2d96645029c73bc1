//! Runs a call that needs no tiles: its operands are runs in the result's order, or few enough to
//! be packed into such runs.
#![allow(unsafe_code)]

use super::call::Call;
use super::cost::{element_picos, is_short};
use super::short::Short;
use crate::plan::exceeds_cache;
use crate::{DType, Order, Result, Tensor, TensorRef, runtime::Shared};
use axiswise_simd::VECTOR_BYTES;
use axiswise_span::{Input, Span};

/// Beyond this, packing operands whole costs more than planning tiles.
const MOST_PACKED_BYTES: usize = 64 << 10;

#[derive(Clone, Copy)]
enum Way {
    /// One call of the kernel.
    AtOnce,
    /// Calls on several threads, with this many picoseconds for each element.
    Shared(usize),
    /// One call, after packing the operands whose bits are set.
    Packed(u8),
}

impl Call<'_> {
    /// Gives the result, whose operands have at most rank `R`.
    #[inline(never)]
    pub fn allocating_short<const R: usize>(&self, order: Option<Order>) -> Result<Tensor> {
        if let Some(short) = Short::<R>::of(self.tensors().map(|(_, tensor)| tensor), order)
            && let Some(way) = self.way(&short)
        {
            // SAFETY: the result is apart from the operands, and is filled or dropped.
            return unsafe {
                let out = short.uninit(self.context, self.step.result)?;
                self.run_short(&short, way, out.data, true)?;
                Ok(out)
            };
        }
        self.allocating_tiled(order)
    }

    /// Fills `out`, if the call is short and all is well with it.
    ///
    /// # Safety
    /// `out` has rank `R`, and is writable.
    #[inline(never)]
    pub unsafe fn writing_short<const R: usize>(&self, out: &TensorRef) -> Option<Result<()>> {
        let short = Short::<R>::of_output(out).filter(|_| out.dtype == self.step.result)?;
        let way = self.way(&short)?;
        let packed = if let Way::Packed(packed) = way { packed } else { 0 };
        let run = |x: &TensorRef| x.data.addr()..x.data.addr() + short.len * x.dtype.size();
        for (place, x) in self.tensors() {
            // What is packed is read before anything is written.
            let is_safe = packed >> place & 1 == 1
                || run(x) == run(out)
                || run(x).start.max(run(out).start) >= run(x).end.min(run(out).end);
            (short.takes(x) && is_safe).then_some(())?;
        }
        // SAFETY: the shapes fit, and each run is apart from the output or exactly in place.
        Some(unsafe { self.run_short(&short, way, out.data, false) })
    }

    /// `None` if tiles would be quicker.
    #[inline(always)]
    fn way<const R: usize>(&self, short: &Short<R>) -> Option<Way> {
        let (step, len) = (self.step, short.len);
        let (mut bytes, mut packed) = (step.output.size(), 0);
        for (place, tensor) in self.tensors() {
            bytes += step.inputs[place].size();
            if !short.is_run(tensor, step.inputs[place]) {
                packed |= short.packs_quickly(tensor).then_some(1 << place)?;
            }
        }
        let picos = element_picos(bytes, step.picos.into());
        match (packed != 0 || step.output != step.result, is_short(len, picos)) {
            (false, true) => Some(Way::AtOnce),
            (false, false) if step.check.is_none() && !exceeds_cache(len * bytes) => {
                Some(Way::Shared(picos))
            }
            (true, true) if len * bytes <= MOST_PACKED_BYTES => Some(Way::Packed(packed)),
            _ => None,
        }
    }

    /// # Safety
    /// `target` is writable for the result. Each tensor broadcasts to it, and each that is not
    /// packed is apart from it or exactly in place. A `fresh` one is apart from all.
    #[inline(always)]
    unsafe fn run_short<const R: usize>(
        &self,
        short: &Short<R>,
        way: Way,
        target: *mut u8,
        fresh: bool,
    ) -> Result<()> {
        let mut span = Span::row(short.len, target, self.constants());
        self.tensors().for_each(|(place, x)| span.inputs[place] = Input::row(x.data));
        // SAFETY: the caller's promise.
        unsafe {
            match way {
                Way::AtOnce => self.run_span(&span),
                Way::Shared(picos) => self.run_shared(&span, picos),
                Way::Packed(packed) => self.run_packed(short, packed, &mut span, fresh),
            }
        }
    }

    #[inline(never)]
    unsafe fn run_shared(&self, span: &Span, picos: usize) -> Result<()> {
        let (step, isa) = (*self.step, self.context.isa());
        // SAFETY: the parts are disjoint, and lie within the caller's span.
        unsafe {
            let whole = Shared::new(*span);
            self.context.split_run(span.columns, picos, move |start, len| {
                let inputs = [0, 1, 2].map(|n| whole.inputs[n].at(0, start, step.inputs[n].size()));
                let target = whole.target_at(0, start, step.output.size());
                step.kernel.call(isa, &Span::row(len, target, inputs))
            })
        }
    }

    #[inline(never)]
    unsafe fn run_packed<const R: usize>(
        &self,
        short: &Short<R>,
        packed: u8,
        span: &mut Span,
        fresh: bool,
    ) -> Result<()> {
        let (step, isa, target) = (self.step, self.context.isa(), span.target);
        let room = |dtype: DType| (short.len * dtype.size()).next_multiple_of(VECTOR_BYTES);
        let to_pack = || self.tensors().filter(|(place, _)| packed >> place & 1 == 1);
        // One operand can wait in a fresh result, which leaves more of the cache to the others.
        let (mut lodger, mut bytes) = (None, self.rounding().map_or(0, |_| room(step.output)));
        for (place, _) in to_pack() {
            match fresh && lodger.is_none() && step.inputs[place].size() == step.result.size() {
                true => lodger = Some(place),
                false => bytes += room(step.inputs[place]),
            }
        }
        let scratch = if bytes > 0 { Some(self.context.buffer(bytes)?) } else { None };
        let mut free = scratch.as_ref().map_or(target, |scratch| scratch.as_ptr());
        // SAFETY: the scratch has room for the other operands and the kernel's output.
        unsafe {
            for (place, tensor) in to_pack() {
                let home = if lodger == Some(place) { target } else { free };
                short.pack(isa, tensor, step.inputs[place], home);
                span.inputs[place].data = home;
                free = free.add(if lodger == Some(place) { 0 } else { room(step.inputs[place]) });
            }
            let Some(rounding) = self.rounding() else { return self.run_span(span) };
            span.target = free;
            self.run_span(span)?;
            rounding.run(isa, free, target, short.len);
        }
        Ok(())
    }

    /// # Safety
    /// `span` is one row, and meets its conditions for the kernel.
    #[inline(always)]
    unsafe fn run_span(&self, span: &Span) -> Result<()> {
        let (step, isa) = (self.step, self.context.isa());
        // SAFETY: the caller's promise.
        unsafe {
            if let Some(check) = step.check
                && !check.passes(isa, step.inputs[1], span.inputs[1], 1, span.columns)
            {
                return Err(self.failure(check));
            }
            step.kernel.call(isa, span);
        }
        Ok(())
    }
}
