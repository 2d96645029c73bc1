//! Runs a call's kernel as the driver's program.
#![allow(unsafe_code)]

use super::call::Call;
use super::driver::{Job, Port, Tile};
use super::grid::each_place;
use super::permutation::{Finish, Permutation, holding, lies_as};
use super::shapes::broadcasts_to;
use crate::{Result, TensorRef};
use axiswise_map::Check;
use axiswise_span::{Input, Span};
use smallvec::SmallVec;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

impl Call<'_> {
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
        if fresh
            && step.picos > 0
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
        // SAFETY: the caller's promise.
        if fresh && let Some(done) = unsafe { self.run_permuted(out) } {
            return done;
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
            works_in_place: true,
            scratch: rounding.map_or(0, |_| step.output.size()),
            ..Job::new(out.shape(), &ports, 1)
        };
        let (failed, step, constants) = (&AtomicBool::new(false), *step, *self.constants);
        let is_tensor = self.tensors.map(|tensor| tensor.is_some());
        // What the program holds by value reaches another thread soonest.
        let program = move |tile: &Tile<'_>| {
            let mut port = 0;
            let input = |place: usize| {
                port += usize::from(is_tensor[place]);
                if is_tensor[place] {
                    tile.ports[port]
                } else {
                    Input::scalar(constants[place].as_ptr())
                }
            };
            let span = Span { inputs: each_place(input), ..tile.span() };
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
        check.filter(|_| failed.load(Relaxed)).map_or(Ok(()), |check| Err(self.failure(check)))
    }

    /// Transposes an operand that lies in another order, where that is quicker than tiles: into a
    /// fresh result to compute there, or beyond the caches band by band, beside the other operands.
    ///
    /// # Safety
    /// As for [`run_tiled`](Self::run_tiled).
    unsafe fn run_permuted(&self, out: &TensorRef) -> Option<Result<()>> {
        // A part of the result, which is about to be repeated, has another shape.
        self.tensors().all(|(_, x)| broadcasts_to(x.shape(), out.shape())).then_some(())?;
        let permuted = |(place, x)| Some((place, x, Permutation::new(x, out)?));
        let (place, x, permutation) = self.tensors().find_map(permuted)?;
        let (kernel, inputs) = (self.kernel(), self.runs(0, out.data).inputs);
        let is_distant = kernel.exceeds_cache(out.len());
        // Tiles take whole rows of a matrix, in which the other operands are single runs.
        if is_distant && permutation.is_wide_matrix() && self.tensors().count() > 1 {
            return None;
        }
        let reads_the_rest = || {
            !self.converts()
                && self.step.check.is_none()
                && self.tensors().all(|(other, y)| other == place || lies_as(y, out))
        };
        // SAFETY: the result is apart from the operands, and a copy is filled before it is read.
        unsafe {
            if is_distant && reads_the_rest() {
                return Some(permutation.run(self.context, Some(Finish { kernel, inputs, place })));
            }
            let copy = (x.dtype.size() == out.dtype.size()).then(|| holding(out, x))?;
            let copied = match is_distant {
                true => self.context.duplicate(x, &copy),
                false => permutation.run(self.context, None),
            };
            Some(copied.and_then(|()| self.writing_with(place, &copy, out)))
        }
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
            None => scan(self.constant(1), 1, 1),
        }
        if failed.into_inner() { Err(self.failure(check)) } else { Ok(()) }
    }
}
