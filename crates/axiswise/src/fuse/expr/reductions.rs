//! Reductions of expressions.

use super::dim::{fits, mismatch};
use super::node::{Node, Shape};
use super::{Dim, Expr, tensor};
use crate::fuse::operation::{Exact, Operation, Reduce};
use crate::fuse::routine::{Routine, stand_in};
use crate::{Context, DType, Over, Reduction, Result};
use axiswise_reduce::{Skip, Statistic};
use std::sync::Arc;

macro_rules! methods {
    ($($name:ident $op:ident),*) => {$(
        #[doc = concat!("As [`TensorRef::", stringify!($name), "`](crate::TensorRef::", stringify!($name), ").")]
        pub fn $name(&self, over: impl Into<Over<'a>>) -> Self {
            self.reduce(Reduction::$op, over)
        }
    )*};
}

impl<'a> Expr<'a> {
    methods!(sum Sum, prod Prod, mean Mean, var Var, std Std, norm Norm, max Max, min Min);
    methods!(argmax ArgMax, argmin ArgMin, any Any, all All, count_nonzero CountNonzero);
    methods!(nansum NanSum, nanprod NanProd, nanmean NanMean, nanvar NanVar, nanstd NanStd);
    methods!(nanmax NanMax, nanmin NanMin, nanargmax NanArgMax, nanargmin NanArgMin, logsumexp LogSumExp);

    /// A reduction that is chosen at run time.
    pub fn reduce(&self, op: Reduction, over: impl Into<Over<'a>>) -> Self {
        let over = over.into();
        self.reduced(op, over, over.mask.map(Expr::from))
    }

    /// Reduces the elements where `mask` is true. It takes the place of any mask in `over`.
    ///
    /// ```
    /// use axiswise::{Reduction, View};
    /// let x = View::new(&[3, -4, 5], &[3])?;
    /// let gains = x.lazy().reduce_where(Reduction::Sum, .., x.lazy().greater(0));
    /// assert_eq!(gains.eval()?.item::<i64>()?, 8);
    /// # Ok::<(), axiswise::Error>(())
    /// ```
    pub fn reduce_where(
        &self,
        op: Reduction,
        over: impl Into<Over<'a>>,
        mask: impl Into<Expr<'a>>,
    ) -> Self {
        self.reduced(op, over.into(), Some(mask.into()))
    }

    fn reduced(&self, op: Reduction, over: Over<'_>, mask: Option<Expr<'a>>) -> Self {
        self.as_tensor().then(|x| {
            let mask = mask.as_ref().map(Expr::as_tensor);
            let mut mask = mask.as_ref().map(Expr::node).transpose()?;
            let dtype = result_dtype(op, x, over, mask)?;
            let (axes, mut x) = (over.axes.resolve(op.name(), x.shape.len())?, x.clone());
            let (statistic, skip) = op.definition();
            if let Some(identity) = identity(statistic)
                && let Some(mask) = mask.take()
            {
                x = Expr::from(mask.clone()).where_(x, identity).node()?.clone();
            }
            let correction = Exact(over.correction.into());
            let reduce = Reduce { op, axes, correction, dtype: over.dtype };
            // Whether a result has an element, or fits its dtype, may depend on the call.
            let needs_checks = match statistic {
                Statistic::Mean => skip != Skip::Nothing,
                Statistic::ArgMax | Statistic::ArgMin | Statistic::Count(_) => {
                    skip != Skip::Nothing || over.dtype.is_some()
                }
                _ => false,
            };
            let operation = match needs_checks || mask.is_some() || over.initial.is_some() {
                true => Operation::Routine(Routine::Reduce(reduce, over.initial.map(Exact))),
                false => Operation::Reduce(reduce),
            };
            let arguments: Vec<_> = [&x].into_iter().chain(mask).collect();
            let kept = tensor(operation, &arguments, keeping(&x.shape, axes), dtype)?;
            super::views::without(&kept, if over.keepdims { 0 } else { axes })
        })
    }
}

/// `shape` with extent 1 along `axes`.
pub(super) fn keeping(shape: &[Dim], axes: u64) -> Shape {
    let kept =
        |(axis, dim): (usize, &Dim)| if axes >> axis & 1 == 1 { 1.into() } else { dim.clone() };
    shape.iter().enumerate().map(kept).collect()
}

/// What can stand in for the elements that a mask leaves out.
fn identity(statistic: Statistic) -> Option<bool> {
    match statistic {
        Statistic::Sum | Statistic::Norm | Statistic::Any => Some(false),
        Statistic::Product | Statistic::All => Some(true),
        _ => None,
    }
}

/// Makes every check of the eager call that does not need the sizes.
fn result_dtype(
    op: Reduction,
    x: &Node,
    over: Over<'_>,
    mask: Option<&Arc<Node>>,
) -> Result<DType> {
    if let Some(mask) = mask.filter(|mask| !fits(&mask.shape, &x.shape)) {
        let remedy = "give a mask that broadcasts to the input";
        return Err(mismatch(op.name(), &x.shape, &mask.shape, remedy));
    }
    let mask = mask.map(|mask| stand_in(mask.dtype, 0));
    let over = Over { mask: mask.as_deref(), ..over };
    Ok(Context::global()?.reduce_output(op, &stand_in(x.dtype, x.shape.len()), over)?.0)
}
