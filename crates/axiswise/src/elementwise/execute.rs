//! Runs a call's kernel: at once on a short run of elements, or else tile by tile.
#![allow(unsafe_code)]

use super::call::Call;
use super::driver::{Job, Port, Tile, is_short};
use crate::{DType, Error, Result, TensorRef};
use axiswise_map::Check;
use axiswise_span::{Input, Span};
use smallvec::SmallVec;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

impl Call<'_> {
    /// Whether runs of `len` elements need neither a conversion nor a second thread.
    #[inline(always)]
    pub fn is_one_span(&self, len: usize, out: DType) -> bool {
        let step = &self.recipe.step;
        let (mut bytes, mut direct) = (out.size(), step.output == out && step.result == out);
        for (place, tensor) in self.tensors() {
            bytes += tensor.dtype.size();
            direct &= tensor.dtype == step.inputs[place];
        }
        direct && is_short(len, bytes, step.picos.into())
    }

    /// The scalar operands, in every place.
    #[inline(always)]
    fn constants(&self) -> [Input; 3] {
        self.recipe.constants.each_ref().map(|constant| Input::scalar(constant.as_ptr()))
    }

    /// # Safety
    /// The tensors and `target` are runs of `len` elements of the kernel's dtypes, each of them
    /// apart from the target or exactly in place.
    #[inline(always)]
    pub unsafe fn run_span(&self, len: usize, target: *mut u8) -> Result<()> {
        let (step, isa) = (&self.recipe.step, self.context.isa());
        let mut span = Span::row(len, target, self.constants());
        self.tensors().for_each(|(place, x)| span.inputs[place] = Input::row(x.data));
        // SAFETY: the caller's promise.
        unsafe {
            if let Some(check) = step.check
                && !check.passes(isa, step.inputs[1], span.inputs[1], 1, len)
            {
                return Err(self.failure(check));
            }
            step.kernel.call(isa, &span);
        }
        Ok(())
    }

    /// Into a `fresh` output, which a failure discards, each tile checks its own divisors.
    ///
    /// # Safety
    /// `out` is writable. `inputs` are the call's tensors. They broadcast to `out`, and each is
    /// apart from it or exactly in place.
    pub unsafe fn run_tiled(
        &self,
        inputs: &[&TensorRef],
        out: &TensorRef,
        fresh: bool,
    ) -> Result<()> {
        if out.is_empty() {
            return Ok(());
        }
        let (step, isa) = (&self.recipe.step, self.context.isa());
        let mut check = step.check;
        let is_whole = |divisor: &TensorRef| divisor.len() == out.len();
        if let Some(early) =
            check.take_if(|_| !fresh || !self.operands[1].tensor().is_some_and(is_whole))
        {
            self.check_first(early)?;
        }
        // A narrow float that computes as `f32` rounds to its own dtype on the way to another.
        let rounding = axiswise_cast::cast(step.output, step.result)
            .filter(|_| step.output != step.result && out.dtype != step.result);
        let written = if rounding.is_some() { step.result } else { step.output };

        let mut ports = SmallVec::<[_; 4]>::new();
        ports.push(Port { tensor: out, dtype: written });
        for ((place, _), tensor) in self.tensors().zip(inputs) {
            ports.push(Port { tensor, dtype: step.inputs[place] });
        }
        let job = Job {
            picos: step.picos.into(),
            scratch: rounding.map_or(0, |_| step.output.size()),
            ..Job::new(out.shape(), &ports, 1)
        };
        let failed = AtomicBool::new(false);
        let program = |tile: &Tile<'_>| {
            let mut span = Span { inputs: self.constants(), ..tile.span() };
            for ((place, _), port) in self.tensors().zip(&tile.ports[1..]) {
                span.inputs[place] = *port;
            }
            let Span { rows, columns, inputs, .. } = span;
            // SAFETY: the driver gives the tile in the kernel's dtypes, and scratch for its output.
            unsafe {
                if check.is_some_and(|it| !it.passes(isa, step.inputs[1], inputs[1], rows, columns))
                {
                    return failed.store(true, Relaxed);
                }
                let Some(rounding) = rounding else { return step.kernel.call(isa, &span) };
                let (target, target_stride) =
                    (tile.scratch, (columns * step.output.size()) as isize);
                step.kernel.call(isa, &Span { target, target_stride, stream: false, ..span });
                let inputs = [Input::rows(target, target_stride); 3];
                rounding.run_span(isa, &Span { inputs, ..span });
            }
        };
        // SAFETY: the caller's promise.
        unsafe { self.context.run_tiles(&job, &program)? };
        check.filter(|_| failed.into_inner()).map_or(Ok(()), |check| Err(self.failure(check)))
    }

    /// Reads the second operand before anything is written.
    fn check_first(&self, check: Check) -> Result<()> {
        let (dtype, isa) = (self.recipe.step.inputs[1], self.context.isa());
        let failed = AtomicBool::new(false);
        let scan = |input, rows, columns| {
            // SAFETY: the input is a constant or a tile of `dtype`.
            if !unsafe { check.passes(isa, dtype, input, rows, columns) } {
                failed.store(true, Relaxed);
            }
        };
        match self.operands[1].tensor() {
            // SAFETY: the job only reads the tensor.
            Some(tensor) => unsafe {
                let ports = [Port { tensor, dtype }];
                let program = |tile: &Tile<'_>| scan(tile.ports[0], tile.rows, tile.columns);
                self.context.run_tiles(&Job::new(tensor.shape(), &ports, 0), &program)?
            },
            None => scan(self.constants()[1], 1, 1),
        }
        if failed.into_inner() { Err(self.failure(check)) } else { Ok(()) }
    }

    #[cold]
    fn failure(&self, check: Check) -> Error {
        match check {
            Check::NonZero => Error::DivisionByZero { op: self.op.name() },
            Check::NonNegative => Error::NegativeExponent { op: self.op.name() },
        }
    }
}
