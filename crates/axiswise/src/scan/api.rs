//! The calls that run scans.
#![allow(unsafe_code)]

use super::{Along, Scan};
use crate::elementwise::result_layout;
use crate::lanes::{Job, check_shape};
use crate::reduce::check_asked_dtype;
use crate::tensor::{Dims, Layout, resolve_axis};
use crate::{Context, DType, Error, Output, Result, Tensor, TensorRef, View, ViewMut};
use axiswise_lane::Routine;

impl Context {
    /// Scans `x` into a new tensor, which follows its memory order.
    ///
    /// ```
    /// use axiswise::{Context, Scan, View};
    /// let x = View::new(&[1.0f32, 2.0, 3.0, 4.0], &[2, 2])?;
    /// let down = Context::global()?.scan(Scan::CumSum, &x, 0)?;
    /// assert_eq!(down.to_vec::<f32>()?, [1.0, 2.0, 4.0, 6.0]);
    /// # Ok::<(), axiswise::Error>(())
    /// ```
    #[inline]
    pub fn scan(&self, op: Scan, x: &TensorRef, along: impl Into<Along>) -> Result<Tensor> {
        self.scan_new(op, x, along.into())
    }

    /// Scans `x` into an output of the result's shape, whose dtype acts as the
    /// [result dtype](Along::dtype).
    #[inline]
    pub fn scan_into(
        &self,
        op: Scan,
        x: &TensorRef,
        along: impl Into<Along>,
        out: &mut impl Output,
    ) -> Result<()> {
        // SAFETY: an output that is borrowed mutably is writable.
        unsafe { self.scan_given(op, x, along.into(), out) }
    }

    /// Replaces `x` with its scan, in its own dtype.
    ///
    /// ```
    /// use axiswise::{Context, Scan, ViewMut};
    /// let mut counts = [3u8, 1, 2];
    /// Context::global()?.scan_in_place(Scan::CumSum, &mut ViewMut::new(&mut counts, &[3])?, 0)?;
    /// assert_eq!(counts, [3, 4, 6]);
    /// # Ok::<(), axiswise::Error>(())
    /// ```
    #[inline]
    pub fn scan_in_place(
        &self,
        op: Scan,
        x: &mut impl Output,
        along: impl Into<Along>,
    ) -> Result<()> {
        // SAFETY: an output that is borrowed mutably is writable.
        unsafe { self.scan_given(op, x, along.into(), x) }
    }

    /// The dtype and shape that [`scan`](Self::scan) would give. It reads no element.
    pub fn scan_output(
        &self,
        op: Scan,
        x: &TensorRef,
        along: impl Into<Along>,
    ) -> Result<(DType, Vec<usize>)> {
        let call = Call::new(op, x, along.into())?;
        Ok((call.result, call.shape()?.into_vec()))
    }

    fn scan_new(&self, op: Scan, x: &TensorRef, along: Along) -> Result<Tensor> {
        let call = Call::new(op, x, along)?;
        // SAFETY: the output is new and dense, and is filled or dropped.
        unsafe {
            if along.include_initial {
                let mut like = x.view();
                like.raw.layout.shape = call.shape()?;
                let layout = result_layout(like.shape(), call.result, &[&like], None)?;
                let out = self.uninit(call.result, layout)?;
                return call.with_initial(self, &out).map(|()| out);
            }
            let out = self.uninit_like(x, call.result)?;
            call.job().run_new(self, &out).map(|()| out)
        }
    }

    /// # Safety
    /// `out` is writable, and does not overlap itself.
    unsafe fn scan_given(
        &self,
        op: Scan,
        x: &TensorRef,
        along: Along,
        out: &TensorRef,
    ) -> Result<()> {
        check_asked_dtype(op.name(), along.dtype, out)?;
        let call = Call::new(op, x, along.dtype(out.dtype))?;
        // SAFETY: the caller's promise, and the shape is checked.
        unsafe {
            if along.include_initial {
                check_shape(op.name(), out, &call.shape()?)?;
                return call.with_initial(self, out);
            }
            check_shape(op.name(), out, x.shape())?;
            call.job().run_given(self, out)
        }
    }
}

impl TensorRef {
    /// Runs a scan that is chosen at run time, as [`Context::scan`] does.
    #[inline]
    pub fn scan(&self, op: Scan, along: impl Into<Along>) -> Result<Tensor> {
        Context::global()?.scan(op, self, along)
    }
}

/// A scan that has been checked.
struct Call<'a> {
    x: &'a TensorRef,
    along: Along,
    axis: usize,
    routine: Routine,
    result: DType,
}

impl<'a> Call<'a> {
    #[inline(always)]
    fn new(op: Scan, x: &'a TensorRef, along: Along) -> Result<Self> {
        let axis = resolve_axis(op.name(), along.axis, x.rank())?;
        if along.exclusive && along.include_initial {
            let expected =
                "one or the other, as an exclusive scan already starts with the identity";
            return Err(Error::argument("`include_initial` beside `exclusive`", true, expected));
        }
        let (routine, result) = op.routine(x.dtype, &along)?;
        Ok(Call { x, along, axis, routine, result })
    }

    fn shape(&self) -> Result<Dims<usize>> {
        let mut shape = Dims::from_slice(self.x.shape());
        shape[self.axis] += usize::from(self.along.include_initial);
        Layout::check_shape(&shape, self.result.size()).map(|()| shape)
    }

    #[inline(always)]
    fn job(&self) -> Job<'_> {
        let Call { x, axis, ref routine, .. } = *self;
        Job { routine, x, axis, reverse: self.along.reverse, coefficients: [None; 2] }
    }

    /// # Safety
    /// `out` is writable, and has the result's shape and dtype.
    unsafe fn with_initial(&self, context: &Context, out: &TensorRef) -> Result<()> {
        let (axis, length) = (self.axis as isize, self.x.shape()[self.axis]);
        let (initial, rest) = match self.along.reverse {
            true => (length..length + 1, 0..length),
            false => (0..1, 1..length + 1),
        };
        let (initial, rest) =
            (out.view().slice(axis, initial, 1)?, out.view().slice(axis, rest, 1)?);
        // The identity is the exclusive scan of any one element.
        let (mut exclusive, mut element) = (self.routine, [0; 16]);
        exclusive.settings.exclusive = true;
        let x = View::from_bytes(&[0; 16], self.x.dtype, &[1], &[0], 0)?;
        let identity = ViewMut::from_bytes(&mut element, out.dtype, &[1], &[0], 0)?;
        // SAFETY: the caller's promise, and the element is ours.
        unsafe {
            Job { routine: &exclusive, x: &x, axis: 0, ..self.job() }
                .run_new(context, &identity)?;
            self.job().run_given(context, &rest)?;
            context.convert_into("scan", &identity, false, &initial)
        }
    }
}
