//! The calls that run reductions.
#![allow(unsafe_code)]

use super::call::{Frame, Wanted};
use super::{Over, Reduction, Target, check_asked_dtype};
use crate::{Context, DType, Output, Result, Tensor, TensorRef};
use axiswise_reduce::Request;

impl Context {
    /// Reduces `x` into a new tensor, which follows its memory order.
    ///
    /// ```
    /// use axiswise::{Context, Reduction, View, bf16};
    /// let ones = View::new(&[bf16::ONE; 640], &[640])?;
    /// let sum = Context::global()?.reduce(Reduction::Sum, &ones, ..)?;
    /// assert_eq!(sum.item::<bf16>()?.to_f32(), 640.0);
    /// # Ok::<(), axiswise::Error>(())
    /// ```
    #[inline]
    pub fn reduce<'a>(
        &self,
        op: Reduction,
        x: &TensorRef,
        over: impl Into<Over<'a>>,
    ) -> Result<Tensor> {
        self.reduce_new(op, x, &over.into())
    }

    /// Reduces `x` into an output of the result's shape, whose dtype acts as the
    /// [result dtype](Over::dtype).
    ///
    /// ```
    /// use axiswise::{Context, Reduction, View, ViewMut};
    /// let mut maxima = [0; 2];
    /// let x = View::new(&[1, 7, 5, 3], &[2, 2])?;
    /// Context::global()?.reduce_into(Reduction::Max, &x, 0, &mut ViewMut::new(&mut maxima, &[2])?)?;
    /// assert_eq!(maxima, [5, 7]);
    /// # Ok::<(), axiswise::Error>(())
    /// ```
    #[inline]
    pub fn reduce_into<'a>(
        &self,
        op: Reduction,
        x: &TensorRef,
        over: impl Into<Over<'a>>,
        out: &mut impl Output,
    ) -> Result<()> {
        // SAFETY: an output that is borrowed mutably is writable.
        unsafe { self.reduce_given(op, x, &over.into(), out) }
    }

    /// The dtype and shape that [`reduce`](Self::reduce) would give. It reads no element.
    pub fn reduce_output<'a>(
        &self,
        op: Reduction,
        x: &TensorRef,
        over: impl Into<Over<'a>>,
    ) -> Result<(DType, Vec<usize>)> {
        let over = over.into();
        let frame = Frame::new(op.name(), x, &over)?;
        Ok((frame.request(op, over.dtype)?.result, frame.result_shape().into_vec()))
    }

    /// Several reductions in one pass over `x`. A result dtype and an initial value apply to all.
    ///
    /// ```
    /// use axiswise::{Context, Reduction::*, View};
    /// let x = View::new(&[4.0f32, 1.0, 7.0], &[3])?;
    /// let [min, at, sum] = Context::global()?.reduce_many([Min, ArgMin, Sum], &x, ..)?;
    /// assert_eq!((min.item::<f32>()?, at.item::<i64>()?, sum.item::<f32>()?), (1.0, 1, 12.0));
    /// # Ok::<(), axiswise::Error>(())
    /// ```
    pub fn reduce_many<'a, const N: usize>(
        &self,
        ops: [Reduction; N],
        x: &TensorRef,
        over: impl Into<Over<'a>>,
    ) -> Result<[Tensor; N]> {
        let results = self.reduce_together(&ops, x, &over.into())?;
        Ok(results.try_into().expect("each reduction has a result"))
    }

    fn reduce_new(&self, op: Reduction, x: &TensorRef, over: &Over<'_>) -> Result<Tensor> {
        self.reduce_small(op, x, over, || self.plan_new(op, x, over))
    }

    #[inline(never)]
    fn plan_new(&self, op: Reduction, x: &TensorRef, over: &Over<'_>) -> Result<Tensor> {
        let frame = Frame::new(op.name(), x, over)?;
        let request = frame.request(op, over.dtype)?;
        // SAFETY: the output is new, and is filled or dropped.
        unsafe {
            let out = frame.allocate(self, request.result)?;
            self.reduce_checked(op, &frame, request, &out, false)?;
            Ok(out)
        }
    }

    /// # Safety
    /// `out` is writable, and does not overlap itself.
    unsafe fn reduce_given(
        &self,
        op: Reduction,
        x: &TensorRef,
        over: &Over<'_>,
        out: &TensorRef,
    ) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe {
            self.reduce_small_into(op, x, over, out)
                .map_or_else(|| self.plan_given(op, x, over, out), Ok)
        }
    }

    /// # Safety
    /// As for [`reduce_given`](Self::reduce_given).
    #[inline(never)]
    unsafe fn plan_given(
        &self,
        op: Reduction,
        x: &TensorRef,
        over: &Over<'_>,
        out: &TensorRef,
    ) -> Result<()> {
        let frame = Frame::new(op.name(), x, over)?;
        frame.check_output(op.name(), out)?;
        check_asked_dtype(op.name(), over.dtype, out)?;
        let request = frame.request(op, Some(out.dtype))?;
        let overlaps = out.may_overlap(x) || over.mask.is_some_and(|mask| out.may_overlap(mask));
        // SAFETY: the caller's promise.
        unsafe { self.reduce_checked(op, &frame, request, out, overlaps) }
    }

    /// # Safety
    /// `out` is writable, has the result's shape and dtype, and is apart unless it `overlaps`.
    #[inline]
    unsafe fn reduce_checked(
        &self,
        op: Reduction,
        frame: &Frame<'_>,
        request: Request,
        out: &TensorRef,
        overlaps: bool,
    ) -> Result<()> {
        let distinct = frame.distinct();
        // SAFETY: the caller's promise; the other way writes a new tensor first.
        unsafe {
            if !overlaps && distinct.is_none() && !frame.may_be_empty(op, &request) {
                let (reducer, target) = (request.reducer(), Target::Results(out));
                return frame.write_all(self, &[Wanted { request, reducer, target }]);
            }
            let over = frame.over.dtype(request.result);
            match distinct {
                Some(x) => {
                    self.convert_into(op.name(), &*self.reduce_new(op, &x, &over)?, false, out)
                }
                None => self.convert_into(
                    op.name(),
                    &self.reduce_together(&[op], frame.x, &over)?[0],
                    false,
                    out,
                ),
            }
        }
    }

    #[inline(never)]
    fn reduce_together(
        &self,
        ops: &[Reduction],
        x: &TensorRef,
        over: &Over<'_>,
    ) -> Result<Vec<Tensor>> {
        let frame = Frame::new(ops.first().map_or("reduce_many", |op| op.name()), x, over)?;
        let requests =
            ops.iter().map(|&op| frame.request(op, over.dtype)).collect::<Result<Vec<_>>>()?;
        let checked = |(&op, request): (&Reduction, &Request)| frame.may_be_empty(op, request);
        let mut results = Vec::with_capacity(ops.len());
        for (op, request) in ops.iter().zip(&requests) {
            // Only a signed index can tell that there was no element.
            let dtype =
                if op.is_indexed() && checked((op, request)) { DType::I64 } else { request.result };
            // SAFETY: the pass below fills it, or it is dropped.
            results.push(unsafe { frame.allocate(self, dtype)? });
        }
        let wanted = requests.iter().zip(&results).map(|(&request, out)| Wanted {
            request,
            reducer: request.reducer(),
            target: Target::Results(out),
        });
        // SAFETY: the targets are new.
        unsafe { frame.write_all(self, &wanted.collect::<Vec<_>>())? };
        for ((op, request), result) in ops.iter().zip(&requests).zip(&mut results) {
            if checked((op, request)) && !result.is_empty() {
                self.check_not_empty(*op, &frame, result)?;
            }
            if result.dtype != request.result {
                *result = self.astype(result, request.result)?;
            }
        }
        Ok(results)
    }

    fn check_not_empty(&self, op: Reduction, frame: &Frame<'_>, result: &TensorRef) -> Result<()> {
        let filled = match frame.over.mask {
            Some(mask) if !op.is_indexed() => {
                let over = Over { axes: frame.over.axes, ..Over::all() };
                let any =
                    self.reduce(Reduction::Any, &*mask.view().broadcast(frame.x.shape())?, over)?;
                self.reduce(Reduction::All, &any, ..)?.item::<bool>()?
            }
            _ => self.reduce(Reduction::Min, result, ..)?.item::<i64>()? >= 0,
        };
        if filled { Ok(()) } else { Err(frame.empty(op)) }
    }
}

macro_rules! pairs {
    ($($(#[$doc:meta])* $name:ident $first:ident $second:ident;)*) => {$(
        $(#[$doc])*
        pub fn $name<'a>(&self, over: impl Into<Over<'a>>) -> Result<(Tensor, Tensor)> {
            let ops = [Reduction::$first, Reduction::$second];
            Context::global()?.reduce_many(ops, self, over).map(Into::into)
        }
    )*};
}

impl TensorRef {
    /// Runs a reduction that is chosen at run time, as [`Context::reduce`] does.
    #[inline]
    pub fn reduce<'a>(&self, op: Reduction, over: impl Into<Over<'a>>) -> Result<Tensor> {
        Context::global()?.reduce(op, self, over)
    }

    pairs! {
        /// The least and the greatest element, in one pass.
        ///
        /// ```
        /// let (min, max) = axiswise::View::new(&[4, 1, 7], &[3])?.minmax(..)?;
        /// assert_eq!((min.item::<i32>()?, max.item::<i32>()?), (1, 7));
        /// # Ok::<(), axiswise::Error>(())
        /// ```
        minmax Min Max;
        /// The mean and the variance, in one pass.
        mean_var Mean Var;
        /// The greatest element and its index, in one pass.
        max_with_index Max ArgMax;
        /// The least element and its index, in one pass.
        min_with_index Min ArgMin;
    }
}
