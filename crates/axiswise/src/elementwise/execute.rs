//! Runs a call's kernel: at once on a short run of elements, or else tile by tile.
#![allow(unsafe_code)]

use super::call::Call;
use super::driver::{Job, Port, Tile, is_short};
use super::short::Short;
use crate::{DType, Error, Result, TensorRef};
use axiswise_cast::{Cast, cast};
use axiswise_map::Check;
use axiswise_simd::VECTOR_BYTES;
use axiswise_span::{Input, Span};
use smallvec::SmallVec;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// Beyond this, packing operands whole costs more than planning tiles.
const MOST_PACKED_BYTES: usize = 64 << 10;

impl Call<'_> {
    /// A bit for each tensor that a short call must pack, or `None` if tiles would be quicker.
    #[inline(always)]
    pub fn to_pack<const R: usize>(&self, short: &Short<R>) -> Option<u8> {
        let (mut bytes, mut packed) = (self.step.output.size(), 0);
        for (place, tensor) in self.tensors() {
            bytes += self.step.inputs[place].size();
            if !short.is_run(tensor, self.step.inputs[place]) {
                packed |= short.packs_quickly(tensor).then_some(1 << place)?;
            }
        }
        let fits = match packed != 0 || self.step.output != self.step.result {
            true => short.len * bytes <= MOST_PACKED_BYTES,
            false => true,
        };
        (fits && is_short(short.len, bytes, self.step.picos.into())).then_some(packed)
    }

    /// The scalar operands, in every place.
    #[inline(always)]
    fn constants(&self) -> [Input; 3] {
        self.constants.each_ref().map(|constant| Input::scalar(constant.as_ptr()))
    }

    /// # Safety
    /// `target` is writable for the result, and each tensor is apart from it or exactly in place.
    /// `packed` is what [`to_pack`](Self::to_pack) gave.
    #[inline(always)]
    pub unsafe fn run_short<const R: usize>(
        &self,
        short: &Short<R>,
        packed: u8,
        target: *mut u8,
    ) -> Result<()> {
        let mut span = Span::row(short.len, target, self.constants());
        self.tensors().for_each(|(place, x)| span.inputs[place] = Input::row(x.data));
        // SAFETY: the caller's promise.
        unsafe {
            match packed != 0 || self.step.output != self.step.result {
                true => self.run_packed(short, packed, &mut span),
                false => self.run_span(&span),
            }
        }
    }

    #[inline(never)]
    unsafe fn run_packed<const R: usize>(
        &self,
        short: &Short<R>,
        packed: u8,
        span: &mut Span,
    ) -> Result<()> {
        let (step, isa, target) = (self.step, self.context.isa(), span.target);
        let room = |dtype: DType| (short.len * dtype.size()).next_multiple_of(VECTOR_BYTES);
        let to_pack = || self.tensors().filter(|(place, _)| packed >> place & 1 == 1);
        let bytes = to_pack().map(|(place, _)| room(step.inputs[place])).sum::<usize>();
        let scratch =
            self.context.buffer(bytes + self.rounding().map_or(0, |_| room(step.output)))?;
        let mut free = scratch.as_ptr();
        // SAFETY: the scratch has room for those inputs and the kernel's output.
        unsafe {
            for (place, tensor) in to_pack() {
                short.pack(isa, tensor, step.inputs[place], free);
                span.inputs[place].data = free;
                free = free.add(room(step.inputs[place]));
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

    /// The cast to a narrow float that computes as `f32`.
    #[inline]
    fn rounding(&self) -> Option<Cast> {
        cast(self.step.output, self.step.result).filter(|_| self.step.output != self.step.result)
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
        let (step, isa) = (self.step, self.context.isa());
        let repeats = |&axis: &usize| {
            let still = |x: &&TensorRef| x.layout.broadcast_stride(axis, out.rank()) == 0;
            out.shape()[axis] > 1 && inputs.iter().all(still)
        };
        // Along an axis where nothing changes, a costly result is computed once and copied.
        if step.picos > 0
            && let Some(axis) = (0..out.rank()).find(repeats)
        {
            let first = out.view().slice(axis as isize, ..1, 1)?;
            let rest = out.view().slice(axis as isize, 1.., 1)?;
            // SAFETY: the caller's promise, and the two parts of the output are apart.
            return unsafe {
                self.run_tiled(inputs, &first, fresh)?;
                self.context.duplicate(&first, &rest)
            };
        }
        let mut check = step.check;
        let is_whole = |divisor: &TensorRef| divisor.len() == out.len();
        if let Some(early) =
            check.take_if(|_| !fresh || !self.operands[1].tensor().is_some_and(is_whole))
        {
            self.check_first(early)?;
        }
        // A narrow float that computes as `f32` rounds to its own dtype on the way to another.
        let rounding = self.rounding().filter(|_| out.dtype != step.result);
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
        let (dtype, isa) = (self.step.inputs[1], self.context.isa());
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
