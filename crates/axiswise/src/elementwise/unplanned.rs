//! Runs a call that needs no tiles: its operands are one [`Run`], or make a [`Sheet`], or are few
//! enough to be packed into runs.
#![allow(unsafe_code)]

use super::call::Call;
use super::cost::{element_picos, is_short};
use super::grid::{Grid, each_place};
use super::rows::{Kernel, Routine};
use super::{run::Run, sheet::Sheet};
use crate::{DType, Order, Result, Tensor, TensorRef, View};
use axiswise_cast::Table;
use axiswise_map::Step;
use axiswise_simd::VECTOR_BYTES as LINE;
use axiswise_span::{Input, Sizes, Spacing, Span};

/// Beyond this, packing operands whole costs more than planning tiles.
const MOST_PACKED_BYTES: usize = 64 << 10;

/// Scratch for the smallest calls, which would notice taking a buffer.
const STACK_BYTES: usize = 2 << 10;

impl Call<'_> {
    /// Gives the result, in `order` or else in the operands' own.
    #[inline(always)]
    pub fn allocating(&self, order: Option<Order>) -> Result<Tensor> {
        let Some(run) = self.short_run().filter(|run| order.is_none_or(|order| order == run.order))
        else {
            return self.allocating_strided(order);
        };
        // SAFETY: the result is apart from the operands, and is filled or dropped.
        unsafe {
            let out = run.uninit(self.context, self.step.result)?;
            self.run_span(&self.runs(run.len, out.data))?;
            Ok(out)
        }
    }

    #[inline(never)]
    fn allocating_strided(&self, order: Option<Order>) -> Result<Tensor> {
        let mut grid = Grid::EMPTY;
        if !grid.plan(&self.tensors, order) {
            return self.allocating_tiled(order);
        }
        // SAFETY: the result is apart from the operands, and is filled or dropped.
        unsafe {
            let out = grid.uninit(self.context, self.step.result)?;
            self.run_grid(&grid, &out, true)?;
            Ok(out)
        }
    }

    /// Fills `out`, if it is a short run with the operands, and all is well with it.
    ///
    /// # Safety
    /// `out` is writable.
    #[inline(always)]
    pub unsafe fn writing_run(&self, out: &TensorRef) -> Option<Result<()>> {
        let run = self.short_run().filter(|run| run.is_like(Some(out)))?;
        let bytes = |x: &TensorRef| x.data.addr()..x.data.addr() + run.len * x.dtype.size();
        let is_safe = |x: &TensorRef| {
            let (theirs, ours) = (bytes(x), bytes(out));
            theirs == ours || theirs.start.max(ours.start) >= theirs.end.min(ours.end)
        };
        let are_safe = each_place(|place| self.tensors[place].is_none_or(is_safe)) == [true; 3];
        // SAFETY: each run is apart from the output or exactly in place.
        (are_safe && out.dtype == self.step.result && !out.swapped)
            .then(|| unsafe { self.run_span(&self.runs(run.len, out.data)) })
    }

    /// The operands, if the kernel takes them as one row that is too short to share.
    #[inline(always)]
    fn short_run(&self) -> Option<Run<'_>> {
        let run = Run::of_all(&self.tensors)?;
        (!self.converts() && self.is_short(run.len)).then_some(run)
    }

    /// Whether a tensor or the result differs from what the kernel takes in dtype or byte order.
    #[inline(always)]
    pub fn converts(&self) -> bool {
        let differs = |place: usize| {
            self.tensors[place].is_some_and(|x| x.dtype != self.step.inputs[place] || x.swapped)
        };
        differs(0) || differs(1) || differs(2) || self.step.output != self.step.result
    }

    /// The call's kernel. The elements of a constant have no size.
    #[inline(always)]
    pub fn kernel(&self) -> Kernel<'_> {
        let Step { ref kernel, inputs, output, lanes, picos, .. } = *self.step;
        let size = |place: usize| self.tensors[place].map_or(0, |_| inputs[place].size() as u8);
        let sizes = Sizes { inputs: each_place(size), output: output.size() as u8 };
        let (routine, isa) = (Routine::Map(kernel), self.context.isa());
        Kernel { routine, isa, sizes, output, lanes: lanes.into(), picos }
    }

    #[inline(always)]
    fn is_short(&self, len: usize) -> bool {
        is_short(len, element_picos(self.kernel().bytes(), self.step.picos.into()))
    }

    /// The span of a call whose tensors are runs.
    #[inline(always)]
    pub fn runs(&self, len: usize, target: *mut u8) -> Span {
        let input = |place: usize| match self.tensors[place] {
            Some(x) => Input::row(x.data),
            None => self.constant(place),
        };
        Span::row(len, target, each_place(input))
    }

    /// # Safety
    /// `out` is writable, and is the result that `grid` was planned for. Each tensor is apart from
    /// it or, unless it is `fresh`, exactly in place.
    #[inline(never)]
    pub unsafe fn run_grid(&self, grid: &Grid, out: &TensorRef, fresh: bool) -> Result<()> {
        let (step, kernel) = (self.step, self.kernel());
        // SAFETY: the caller's promise.
        unsafe {
            if !self.converts()
                && let Some(sheet) = Sheet::new(kernel, grid, &self.runs(grid.len, out.data))
                && (step.check.is_none() || is_checked_quickly(&sheet))
            {
                self.check(&sheet.span)?;
                return sheet.run(self.context);
            }
            if grid.len >= Table::REPAID_FROM
                && step.result.size() == 1
                && let Some(done) = self.run_tabulated(grid, out)
            {
                return done;
            }
            if grid.len * kernel.bytes() <= MOST_PACKED_BYTES
                && self.is_short(grid.len)
                && grid.packs_quickly()
            {
                return self.run_packed(grid, out.data, fresh);
            }
            self.run_tiled(&self.inputs(), out, fresh)
        }
    }

    #[inline(always)]
    unsafe fn run_packed(&self, grid: &Grid, target: *mut u8, fresh: bool) -> Result<()> {
        let (step, isa, rounding) = (self.step, self.context.isa(), self.rounding());
        let room = |dtype: DType| (grid.len * dtype.size()).next_multiple_of(LINE);
        // One operand can wait in a fresh result, which leaves more of the cache to the others.
        let (mut vacant, mut bytes) = (fresh, rounding.map_or(0, |_| room(step.output)));
        let homes = each_place(
            #[inline(always)]
            |place| {
                let (x, dtype) = (self.tensors[place]?, step.inputs[place]);
                if x.dtype == dtype && !x.swapped && grid.is_run(place, dtype.size()) {
                    return None;
                } else if vacant && dtype.size() == step.result.size() {
                    vacant = false;
                    return Some((x, None));
                }
                bytes += room(dtype);
                Some((x, Some(bytes - room(dtype))))
            },
        );
        // SAFETY: the scratch has room for the kernel's output, and then the other operands.
        self.context.with_scratch::<STACK_BYTES>(
            bytes,
            #[inline(always)]
            |scratch| unsafe {
                let mut span =
                    self.runs(grid.len, if rounding.is_some() { scratch } else { target });
                each_place(
                    #[inline(always)]
                    |place| {
                        let Some((x, offset)) = homes[place] else { return };
                        let home = offset.map_or(target, |offset| scratch.add(offset));
                        grid.pack(isa, place, x, step.inputs[place], home);
                        span.inputs[place].data = home;
                    },
                );
                self.run_span(&span)?;
                rounding.inspect(|rounding| rounding.run(isa, scratch, target, grid.len));
                Ok(())
            },
        )
    }

    /// Runs a call on one tensor of bytes, which gives bytes, by way of its result for each.
    ///
    /// # Safety
    /// As for [`run_grid`](Self::run_grid).
    #[inline(never)]
    unsafe fn run_tabulated(&self, grid: &Grid, out: &TensorRef) -> Option<Result<()>> {
        let [Some(x), None, None] = self.tensors else { return None };
        (x.dtype.size() == 1).then_some(())?;
        let mut table = Table::EMPTY;
        let (routine, sizes) =
            (Routine::Map(&Table::KERNEL), Sizes { inputs: [1, 0, 0], output: 1 });
        let (isa, output, results) = (self.context.isa(), out.dtype, table.input());
        let kernel =
            Kernel { routine, isa, sizes, output, lanes: Table::LANES, picos: Table::picos(isa) };
        let start = Span::row(grid.len, out.data, [Input::row(x.data), results, results]);
        let sheet = Sheet::new(kernel, grid, &start)?;
        let bytes = View::from_bytes(Table::BYTES, x.dtype, &[Table::BYTES.len()], &[1], 0).ok()?;
        let (all, mut codes) = (Call { tensors: [Some(&bytes), None, None], ..*self }, Grid::EMPTY);
        codes.plan(&all.tensors, None).then_some(())?;
        let filled =
            TensorRef { data: results.data.cast_mut(), layout: bytes.layout.clone(), ..*out };
        // SAFETY: the table is filled before the sheet, which is the caller's, reads it.
        Some(unsafe {
            all.run_grid(&codes, &filled, false).and_then(|()| {
                Table::finish(results, isa);
                sheet.run(self.context)
            })
        })
    }

    /// # Safety
    /// `span` meets its conditions for the kernel, and its elements are adjacent.
    #[inline(always)]
    unsafe fn run_span(&self, span: &Span) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe {
            self.check(span)?;
            self.step.kernel.call(self.context.isa(), span);
        }
        Ok(())
    }

    /// # Safety
    /// The second input of `span` is readable, and is a splat or has adjacent elements.
    #[inline(always)]
    unsafe fn check(&self, span: &Span) -> Result<()> {
        let Some(check) = self.step.check else { return Ok(()) };
        let (isa, dtype) = (self.context.isa(), self.step.inputs[1]);
        // SAFETY: the caller's promise.
        match unsafe { check.passes(isa, dtype, span.inputs[1], span.rows, span.columns) } {
            true => Ok(()),
            false => Err(self.failure(check)),
        }
    }
}

/// Whether one thread can scan the second input beforehand. Tiles share a long one out.
#[inline(always)]
fn is_checked_quickly(sheet: &Sheet<'_>) -> bool {
    let Span { rows, inputs: [_, divisor, _], spacing, .. } = sheet.span;
    let repeats = divisor.row_stride == 0 && (divisor.splat || rows >= 16);
    (divisor.splat || spacing == Spacing::Adjacent) && (repeats || sheet.is_short())
}
