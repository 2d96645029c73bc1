//! Runs a cast or a copy: at once, shared between threads, or tile by tile.
#![allow(unsafe_code)]

use super::Conversion;
use super::cost::{element_picos, is_short};
use super::driver::{Job, Port, Tile};
use super::grid::Grid;
use super::permutation::{Finish, Permutation, holding};
use super::rows::Kernel;
use super::run::Run;
use super::shapes::{Overlap, check_output, result_layout};
use super::sheet::Sheet;
use crate::{Context, DType, Error, Result, Tensor, TensorRef};
use axiswise_cast::{Cast, cast, saturating_cast};
use axiswise_span::{Input, Span};

impl Context {
    /// # Safety
    /// `out` is writable, and has the dtype of `x`, which broadcasts to it and is apart from it.
    pub(crate) unsafe fn duplicate(&self, x: &TensorRef, out: &TensorRef) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { self.run_cast(find_cast("copy", x.dtype, x.dtype, false)?, x, out, true) }
    }

    pub(super) fn converted(&self, x: &TensorRef, to: Conversion) -> Result<Tensor> {
        let Conversion { dtype, saturate, order } = to;
        let cast = find_cast("astype", x.dtype, dtype, saturate)?;
        let suits = |run: &Run<'_>| order.is_none_or(|order| order == run.order);
        let Some(run) = short_run(x, dtype).filter(suits) else {
            return self.converted_strided(cast, x, to);
        };
        // SAFETY: the result is apart from `x`, and is filled.
        unsafe {
            let out = run.uninit(self, dtype)?;
            cast.run(self.isa(), x.data, out.data, run.len);
            Ok(out)
        }
    }

    #[inline(never)]
    fn converted_strided(&self, cast: Cast, x: &TensorRef, to: Conversion) -> Result<Tensor> {
        let (Conversion { dtype, saturate, order }, mut grid) = (to, Grid::EMPTY);
        // SAFETY: the result is apart from `x`, and is filled or dropped.
        unsafe {
            if grid.plan(&[Some(x), None, None], order) {
                let out = grid.uninit(self, dtype)?;
                self.run_grid_cast(cast, &grid, x, &out, !saturate)?;
                return Ok(out);
            }
            let out = self.uninit(dtype, result_layout(x.shape(), dtype, &[x], order)?)?;
            self.run_cast(cast, x, &out, !saturate)?;
            Ok(out)
        }
    }

    /// # Safety
    /// As for [`run_cast`](Self::run_cast), and `out` is the result that `grid` was planned for.
    #[inline(never)]
    unsafe fn run_grid_cast(
        &self,
        cast: Cast,
        grid: &Grid,
        x: &TensorRef,
        out: &TensorRef,
        plain: bool,
    ) -> Result<()> {
        let (isa, output, unused) = (self.isa(), out.dtype, Input::scalar(x.data));
        let kernel = Kernel::casting(isa, cast, x.dtype, output);
        let start = Span::row(grid.len, out.data, [Input::row(x.data), unused, unused]);
        // SAFETY: the caller's promise.
        unsafe {
            if !x.swapped
                && let Some(sheet) = Sheet::new(kernel, grid, &start)
            {
                return sheet.run(self);
            }
            if !(plain && is_short_cast(grid.len, x.dtype, output) && grid.packs_quickly()) {
                return self.run_cast(cast, x, out, plain);
            }
            grid.pack(isa, 0, x, output, out.data);
            if is_between_bools(x.dtype, output) {
                cast.run(isa, out.data, out.data, grid.len);
            }
        }
        Ok(())
    }

    /// # Safety
    /// `out` is writable, and does not overlap itself.
    pub(crate) unsafe fn convert_into(
        &self,
        op: &'static str,
        x: &TensorRef,
        saturate: bool,
        out: &TensorRef,
    ) -> Result<()> {
        let cast = find_cast(op, x.dtype, out.dtype, saturate)?;
        check_output(op, &[x], out)?;
        let overlap = Overlap::of(x, out);
        let plain = !saturate && overlap == Overlap::None;
        // SAFETY: the shapes fit, and the source is apart from the output or exactly in place.
        unsafe {
            if overlap == Overlap::Partial {
                return self.convert_into(op, &*self.snapshot(x)?, saturate, out);
            }
            let mut grid = Grid::EMPTY;
            match short_run(x, out.dtype).filter(|run| run.is_like(Some(out))) {
                _ if out.swapped => self.run_cast(cast, x, out, plain),
                Some(run) => {
                    cast.run(self.isa(), x.data, out.data, run.len);
                    Ok(())
                }
                _ if grid.plan_for(&[Some(x), None, None], out) => {
                    self.run_grid_cast(cast, &grid, x, out, plain)
                }
                _ => self.run_cast(cast, x, out, plain),
            }
        }
    }

    /// # Safety
    /// `out` is writable, and `x` broadcasts to it. The two are apart, or else exactly in place,
    /// and then `plain` is false. Staging makes only `plain` casts, which also do not saturate.
    unsafe fn run_cast(
        &self,
        cast: Cast,
        x: &TensorRef,
        out: &TensorRef,
        plain: bool,
    ) -> Result<()> {
        let ports = [out, x].map(|tensor| Port { tensor, dtype: tensor.dtype });
        let copies = plain && x.dtype == out.dtype && !is_between_bools(x.dtype, out.dtype);
        if plain
            && !(x.swapped || out.swapped)
            && let Some(permutation) = Permutation::new(x, out)
        {
            let kernel = Kernel::casting(self.isa(), cast, x.dtype, out.dtype);
            // SAFETY: the two are apart, and the output then holds the elements of `x` in place.
            unsafe {
                if kernel.exceeds_cache(out.len()) {
                    return permutation
                        .run(self, Some(Finish { kernel, inputs: [Input::UNUSED; 3], place: 0 }));
                } else if x.dtype.size() == out.dtype.size() {
                    permutation.run(self, None)?;
                    return if copies {
                        Ok(())
                    } else {
                        self.run_cast(cast, &holding(out, x), out, false)
                    };
                }
            }
        }
        let (job, isa) =
            (Job { copies, works_in_place: true, ..Job::new(out.shape(), &ports, 1) }, self.isa());
        // SAFETY: the caller's promise, and the driver gives tiles in the cast's dtypes.
        unsafe { self.run_tiles(&job, &move |tile: &Tile<'_>| cast.run_span(isa, &tile.span())) }
    }
}

#[inline]
pub(crate) fn find_cast(op: &'static str, from: DType, to: DType, saturate: bool) -> Result<Cast> {
    let remedy = "take `real`, `imag` or `abs` first";
    match if saturate { saturating_cast(from, to) } else { cast(from, to) } {
        Some(cast) => Ok(cast),
        None => Err(Error::ResultDType { op, from, to, remedy }),
    }
}

/// `x`, if a cast takes it as one row that is too short to share.
#[inline(always)]
fn short_run(x: &TensorRef, to: DType) -> Option<Run<'_>> {
    Run::of(x).filter(|run| !x.swapped && is_short_cast(run.len, x.dtype, to))
}

#[inline(always)]
fn is_short_cast(len: usize, from: DType, to: DType) -> bool {
    is_short(len, element_picos(from.size() + to.size(), 0))
}

/// Such a copy turns every non-zero byte into 1, which staging does not.
#[inline(always)]
fn is_between_bools(from: DType, to: DType) -> bool {
    from == DType::Bool && to == DType::Bool
}
