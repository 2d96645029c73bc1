//! Casts, and copies into other layouts.
#![allow(unsafe_code)]

use super::call::check_same_kind;
use super::cost::{element_picos, is_cached, is_short};
use super::driver::{Job, Port, Tile};
use super::shapes::{Overlap, check_output, result_layout};
use super::short::{Short, with_rank};
use super::{IntoOperand, Op, Operand};
use crate::runtime::Shared;
use crate::{Context, DType, Error, Order, Output, Result, Tensor, TensorRef, tensor::Layout};
use axiswise_cast::{Cast, cast, saturating_cast};

/// What [`astype`](Context::astype) makes. A plain [`DType`] converts into one.
///
/// ```
/// use axiswise::{Conversion, DType, View};
/// let x = View::new(&[1000.0f32], &[])?;
/// let clamped = x.astype(Conversion::to(DType::F8E4M3).saturate(true))?;
/// assert_eq!(clamped.astype(DType::F32)?.item::<f32>()?, 448.0);
/// # Ok::<(), axiswise::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub struct Conversion {
    pub(crate) dtype: DType,
    pub(crate) saturate: bool,
    order: Option<Order>,
}

impl Conversion {
    /// To `dtype`, in the input's memory order. Overflow gives infinity, or NaN in `f8e4m3`.
    #[inline]
    pub fn to(dtype: DType) -> Self {
        Conversion { dtype, saturate: false, order: None }
    }

    /// Whether overflow and ±∞ give a float's largest finite value instead.
    #[inline]
    pub fn saturate(self, saturate: bool) -> Self {
        Conversion { saturate, ..self }
    }

    /// Asks for a row- or column-major result.
    #[inline]
    pub fn order(self, order: impl Into<Option<Order>>) -> Self {
        Conversion { order: order.into(), ..self }
    }
}

impl From<DType> for Conversion {
    #[inline]
    fn from(dtype: DType) -> Self {
        Conversion::to(dtype)
    }
}

impl Context {
    /// Converts to another dtype, rounding once. Floats truncate and saturate into integers, with
    /// NaN as 0, and integers wrap. Complex to real is refused.
    ///
    /// ```
    /// use axiswise::{Context, DType, View};
    /// let x = View::new(&[-1.0f32, 2.9, 300.0, f32::NAN], &[4])?;
    /// assert_eq!(Context::global()?.astype(&x, DType::U8)?.to_vec::<u8>()?, [0, 2, 255, 0]);
    /// # Ok::<(), axiswise::Error>(())
    /// ```
    #[inline]
    pub fn astype(&self, x: &TensorRef, to: impl Into<Conversion>) -> Result<Tensor> {
        self.converted(x, to.into())
    }

    /// As [`astype`](Self::astype), to the dtype of an output that `x` broadcasts to.
    #[inline]
    pub fn astype_into(&self, x: &TensorRef, saturate: bool, out: &mut impl Output) -> Result<()> {
        // SAFETY: an output that is borrowed mutably is writable.
        unsafe { self.convert_into("astype", x, saturate, out) }
    }

    /// A copy without gaps, in `order`, or with `None` in the memory order of `x`.
    ///
    /// ```
    /// use axiswise::{Context, Order, View};
    /// let x = View::new(&[1, 2, 3, 4], &[2, 2])?.transpose();
    /// assert_eq!(Context::global()?.copy(&x, Order::RowMajor)?.as_slice::<i32>()?, [1, 3, 2, 4]);
    /// # Ok::<(), axiswise::Error>(())
    /// ```
    #[inline]
    pub fn copy(&self, x: &TensorRef, order: impl Into<Option<Order>>) -> Result<Tensor> {
        self.converted(x, Conversion::to(x.dtype).order(order))
    }

    /// Fills an output of any layout from a tensor that broadcasts to it, or with a number. Only a
    /// same-kind cast is made on the way; [`astype_into`](Self::astype_into) makes any.
    pub fn copy_into(&self, x: impl IntoOperand, out: &mut impl Output) -> Result<()> {
        // SAFETY: an output that is borrowed mutably is writable.
        unsafe { self.assign(x.operand()?, out) }
    }

    /// A row-major copy with another shape. Unlike [`reshape`](crate::TensorBase::reshape), it takes
    /// any strides.
    pub fn to_shape(&self, x: &TensorRef, shape: &[usize]) -> Result<Tensor> {
        Layout::check_shape(shape, 1)?;
        if shape.iter().product::<usize>() != x.len() {
            let (left, right) = (x.shape().to_vec(), shape.to_vec());
            let remedy = "give a shape with as many elements";
            return Err(Error::ShapeMismatch { op: "to_shape", left, right, remedy });
        }
        self.copy(x, Order::RowMajor)?.reshape(shape)
    }

    /// A copy of the distinct elements of `x`, which broadcasts as `x` does.
    pub(crate) fn snapshot(&self, x: &TensorRef) -> Result<Tensor> {
        let mut distinct = x.view();
        for (axis, (extent, stride)) in x.layout.axes().enumerate() {
            if stride == 0 && extent > 1 {
                distinct = distinct.slice(axis as isize, ..1, 1)?;
            }
        }
        self.copy(&distinct, None)
    }

    /// # Safety
    /// `out` is writable, and has the dtype of `x`, which broadcasts to it and is apart from it.
    pub(crate) unsafe fn duplicate(&self, x: &TensorRef, out: &TensorRef) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { self.run_cast(find_cast("copy", x.dtype, x.dtype, false)?, x, out, true) }
    }

    fn converted(&self, x: &TensorRef, to: Conversion) -> Result<Tensor> {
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
    unsafe fn assign(&self, x: Operand<'_>, out: &TensorRef) -> Result<()> {
        let value;
        let x = match x {
            Operand::Tensor(x) => x,
            // A number takes its dtype as it would beside the output in `where`.
            _ => {
                let like = crate::View::from_bytes(&[0; 16], out.dtype, &[], &[], 0)?;
                value = self.map(Op::Select, &[true.into(), x, Operand::Tensor(&like)])?;
                &value
            }
        };
        check_same_kind("copy", x.dtype, out.dtype)?;
        // SAFETY: the caller's promise.
        unsafe { self.convert_into("copy", x, false, out) }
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
        true => is_cached(short.len * bytes),
        false => plain && is_short(short.len, element_picos(bytes, 0)) && short.packs_quickly(x),
    }
}

/// Such a copy turns every non-zero byte into 1, which staging does not.
#[inline(always)]
fn is_between_bools(from: DType, to: DType) -> bool {
    from == DType::Bool && to == DType::Bool
}
