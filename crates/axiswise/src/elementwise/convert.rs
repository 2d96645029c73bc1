//! Runs a cast or a copy: at once, shared between threads, or tile by tile.
#![allow(unsafe_code)]

use super::Conversion;
use super::cost::{element_picos, is_short};
use super::driver::{Job, Port, Tile};
use super::shapes::{Overlap, check_output, result_layout};
use super::short::{Short, with_rank};
use crate::plan::exceeds_cache;
use crate::{Context, DType, Error, Result, Tensor, TensorRef, runtime::Shared};
use axiswise_cast::{Cast, cast, saturating_cast};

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
        // SAFETY: the result is apart from `x`, and is filled or dropped.
        unsafe {
            with_rank!(x.rank(), R => {
                let short = Short::<R>::of([x].into_iter(), order);
                if let Some(short) = short.filter(|short| is_short_cast(short, x, dtype, !saturate)) {
                    let out = short.uninit(self, dtype)?;
                    self.run_short_cast(&short, cast, x, dtype, out.data)?;
                    return Ok(out);
                }
                None::<()>
            });
            let out = self.uninit(dtype, result_layout(x.shape(), dtype, &[x], order)?)?;
            self.run_cast(cast, x, &out, !saturate)?;
            Ok(out)
        }
    }

    /// # Safety
    /// [`is_short_cast`] holds, and `target` is writable for the result. It is apart from `x`, or
    /// else `x` is a run exactly in place.
    #[inline(always)]
    unsafe fn run_short_cast<const R: usize>(
        &self,
        short: &Short<R>,
        cast: Cast,
        x: &TensorRef,
        dtype: DType,
        target: *mut u8,
    ) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe {
            let (isa, sizes) = (self.isa(), [x.dtype.size(), dtype.size()]);
            let picos = element_picos(sizes[0] + sizes[1], 0);
            if !short.is_run(x, x.dtype) {
                short.pack(isa, x, dtype, target);
                if is_between_bools(x.dtype, dtype) {
                    cast.run(isa, target, target, short.len);
                }
            } else if is_short(short.len, picos) {
                cast.run(isa, x.data, target, short.len);
            } else {
                let ends = Shared::new([x.data, target]);
                self.split_run(short.len, picos, move |start, len| {
                    cast.run(isa, ends[0].add(start * sizes[0]), ends[1].add(start * sizes[1]), len)
                })?;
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
            let short = with_rank!(out.rank(), R => {
                Short::<R>::of_output(out)
                    .filter(|short| is_short_cast(short, x, out.dtype, plain))
                    .map(|short| self.run_short_cast(&short, cast, x, out.dtype, out.data))
            });
            short.unwrap_or_else(|| self.run_cast(cast, x, out, plain))
        }
    }

    /// # Safety
    /// `out` is writable, and `x` broadcasts to it. The two are apart, or else exactly in place,
    /// and then `plain` is false.
    unsafe fn run_cast(
        &self,
        cast: Cast,
        x: &TensorRef,
        out: &TensorRef,
        plain: bool,
    ) -> Result<()> {
        let ports = [out, x].map(|tensor| Port { tensor, dtype: tensor.dtype });
        let copies = plain && x.dtype == out.dtype && !is_between_bools(x.dtype, out.dtype);
        let (job, isa) =
            (Job { copies, works_in_place: true, ..Job::new(out.shape(), &ports, 1) }, self.isa());
        // SAFETY: the caller's promise, and the driver gives tiles in the cast's dtypes.
        unsafe { self.run_tiles(&job, &|tile: &Tile<'_>| cast.run_span(isa, &tile.span())) }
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

/// Staging makes only `plain` casts: those that do not saturate, between tensors that are apart.
#[inline(always)]
fn is_short_cast<const R: usize>(short: &Short<R>, x: &TensorRef, to: DType, plain: bool) -> bool {
    let bytes = x.dtype.size() + to.size();
    match short.is_run(x, x.dtype) {
        true => !exceeds_cache(short.len * bytes),
        false => plain && is_short(short.len, element_picos(bytes, 0)) && short.packs_quickly(x),
    }
}

/// Such a copy turns every non-zero byte into 1, which staging does not.
#[inline(always)]
fn is_between_bools(from: DType, to: DType) -> bool {
    from == DType::Bool && to == DType::Bool
}
