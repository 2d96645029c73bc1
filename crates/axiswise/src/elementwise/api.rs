//! The elementwise operations of a [`Context`].
#![allow(unsafe_code)]

use super::{
    Binary, IntoOperand, Op, Operand, Unary,
    call::{Call, Notes},
    shapes::broadcast_shape,
};
use crate::{Context, DType, Order, Output, Result, Tensor, TensorRef};
use smallvec::SmallVec;

/// Runs `$op`, into the buffer of an owned operand if one fits the result.
macro_rules! reusing {
    ($context:expr, $op:expr, $($place:literal $operand:ident: $type:ty),*) => {{
        let operands = [$($operand.operand()?),*];
        if $(<$type>::OWNED)||* {
            // SAFETY: the operands that are marked as owned are ours alone.
            let reused = unsafe { $context.overwrite($op, &operands, &[$(<$type>::OWNED),*])? };
            $(if reused == Some($place) {
                return Ok($operand.into_tensor().expect("only a tensor is overwritten"));
            })*
        }
        $context.map($op, &operands)
    }};
}

impl Context {
    /// Applies any elementwise operation, with broadcasting and promotion. The result follows the
    /// operands' memory order.
    ///
    /// ```
    /// use axiswise::{Context, Op, View};
    /// let (op, x) = (Op::Binary("maximum".parse()?), View::new(&[-1.5f32, 2.0], &[2])?);
    /// let y = Context::global()?.map(op, &[(&x).into(), 0.into()])?;
    /// assert_eq!(y.to_vec::<f32>()?, [0.0, 2.0]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[inline]
    pub fn map(&self, op: Op, operands: &[Operand<'_>]) -> Result<Tensor> {
        self.map_new(op, operands, None)
    }

    /// As [`map`](Self::map), with a row- or column-major result.
    #[inline]
    pub fn map_ordered(&self, op: Op, operands: &[Operand<'_>], order: Order) -> Result<Tensor> {
        self.map_new(op, operands, Some(order))
    }

    /// As [`map`](Self::map), into an output of any layout. The operands broadcast to its shape,
    /// and the result must reach its dtype by a same-kind cast.
    #[inline]
    pub fn map_into(&self, op: Op, operands: &[Operand<'_>], out: &mut impl Output) -> Result<()> {
        // SAFETY: an output that is borrowed mutably is writable.
        unsafe { self.map_to(op, operands, out) }
    }

    /// As [`map_into`](Self::map_into), with `x` as both the first operand and the output.
    #[inline]
    pub fn map_in_place(&self, op: Op, x: &mut impl Output, rest: &[Operand<'_>]) -> Result<()> {
        let mut operands = SmallVec::<[_; 3]>::from_slice(&[Operand::Tensor(x)]);
        operands.extend_from_slice(rest);
        // SAFETY: an output that is borrowed mutably is writable.
        unsafe { self.map_to(op, &operands, x) }
    }

    /// The dtype and shape that [`map`](Self::map) would give. It reads no element.
    pub fn map_output(&self, op: Op, operands: &[Operand<'_>]) -> Result<(DType, Vec<usize>)> {
        let mut notes = Notes::default();
        let call = Call::new(self, op, operands, &mut notes)?;
        Ok((call.step.result, broadcast_shape(op.name(), &call.inputs())?.into_vec()))
    }

    /// Applies a function to each element.
    ///
    /// ```
    /// use axiswise::{Context, Unary, View};
    /// let roots = Context::global()?.unary(Unary::Sqrt, View::new(&[4u8, 9], &[2])?)?;
    /// assert_eq!(roots.to_vec::<f32>()?, [2.0, 3.0]);
    /// # Ok::<(), axiswise::Error>(())
    /// ```
    #[inline]
    pub fn unary<X: IntoOperand>(&self, op: Unary, x: X) -> Result<Tensor> {
        reusing!(self, Op::Unary(op), 0 x: X)
    }

    /// Applies a function to each pair of elements.
    ///
    /// ```
    /// use axiswise::{Binary, Context, View};
    /// let (column, row) = (View::new(&[10, 20], &[2, 1])?, View::new(&[1, 2], &[2])?);
    /// let sums = Context::global()?.binary(Binary::Add, &column, &row)?;
    /// assert_eq!(sums.to_vec::<i32>()?, [11, 12, 21, 22]);
    /// # Ok::<(), axiswise::Error>(())
    /// ```
    #[inline]
    pub fn binary<A: IntoOperand, B: IntoOperand>(&self, op: Binary, a: A, b: B) -> Result<Tensor> {
        reusing!(self, Op::Binary(op), 0 a: A, 1 b: B)
    }

    /// Takes `a` where `condition` is non-zero, and `b` elsewhere.
    #[inline]
    pub fn where_<C, A, B>(&self, condition: C, a: A, b: B) -> Result<Tensor>
    where
        C: IntoOperand,
        A: IntoOperand,
        B: IntoOperand,
    {
        reusing!(self, Op::Select, 0 condition: C, 1 a: A, 2 b: B)
    }

    /// `minimum(maximum(x, low), high)`. [`Operand::Absent`] or `None` leaves a bound open.
    #[inline]
    pub fn clip<X, Low, High>(&self, x: X, low: Low, high: High) -> Result<Tensor>
    where
        X: IntoOperand,
        Low: IntoOperand,
        High: IntoOperand,
    {
        reusing!(self, Op::Clip, 0 x: X, 1 low: Low, 2 high: High)
    }

    /// As [`unary`](Self::unary), into an output.
    #[inline]
    pub fn unary_into(&self, op: Unary, x: impl IntoOperand, out: &mut impl Output) -> Result<()> {
        self.map_into(Op::Unary(op), &[x.operand()?], out)
    }

    /// As [`binary`](Self::binary), into an output.
    #[inline]
    pub fn binary_into(
        &self,
        op: Binary,
        a: impl IntoOperand,
        b: impl IntoOperand,
        out: &mut impl Output,
    ) -> Result<()> {
        self.map_into(Op::Binary(op), &[a.operand()?, b.operand()?], out)
    }

    /// As [`where_`](Self::where_), into an output.
    #[inline]
    pub fn where_into(
        &self,
        condition: impl IntoOperand,
        a: impl IntoOperand,
        b: impl IntoOperand,
        out: &mut impl Output,
    ) -> Result<()> {
        self.map_into(Op::Select, &[condition.operand()?, a.operand()?, b.operand()?], out)
    }

    /// As [`clip`](Self::clip), into an output.
    #[inline]
    pub fn clip_into(
        &self,
        x: impl IntoOperand,
        low: impl IntoOperand,
        high: impl IntoOperand,
        out: &mut impl Output,
    ) -> Result<()> {
        self.map_into(Op::Clip, &[x.operand()?, low.operand()?, high.operand()?], out)
    }

    /// Replaces each element with a function of it.
    #[inline]
    pub fn unary_in_place(&self, op: Unary, x: &mut impl Output) -> Result<()> {
        self.map_in_place(Op::Unary(op), x, &[])
    }

    /// Replaces `a` with a function of `a` and `b`.
    ///
    /// ```
    /// use axiswise::{Binary, Context, ViewMut};
    /// let mut counts = [1u32, 2, 3];
    /// Context::global()?.binary_in_place(Binary::Add, &mut ViewMut::new(&mut counts, &[3])?, 10)?;
    /// assert_eq!(counts, [11, 12, 13]);
    /// # Ok::<(), axiswise::Error>(())
    /// ```
    #[inline]
    pub fn binary_in_place(
        &self,
        op: Binary,
        a: &mut impl Output,
        b: impl IntoOperand,
    ) -> Result<()> {
        self.map_in_place(Op::Binary(op), a, &[b.operand()?])
    }

    fn map_new(&self, op: Op, operands: &[Operand<'_>], order: Option<Order>) -> Result<Tensor> {
        Call::new(self, op, operands, &mut Notes::default())?.allocating(order)
    }

    /// # Safety
    /// `out` is writable, and does not overlap itself.
    unsafe fn map_to(&self, op: Op, operands: &[Operand<'_>], out: &TensorRef) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { Call::new(self, op, operands, &mut Notes::default())?.writing(out) }
    }

    /// Writes the result over an owned operand that has its dtype and shape and no gaps, and gives
    /// that operand's place. Without one it does nothing.
    ///
    /// # Safety
    /// The operands that `owned` marks are writable.
    unsafe fn overwrite(
        &self,
        op: Op,
        operands: &[Operand<'_>],
        owned: &[bool],
    ) -> Result<Option<usize>> {
        let mut notes = Notes::default();
        let call = Call::new(self, op, operands, &mut notes)?;
        let Some((place, out)) = call.tensors().find(|&(place, x)| owned[place] && call.fits(x))
        else {
            return Ok(None);
        };
        // SAFETY: the caller's promise.
        unsafe { call.writing(out) }.map(|()| Some(place))
    }
}
