//! Scans, normalisations and selections of expressions. Each is a pass of its own.

use super::node::{Node, Shape};
use super::reductions::keeping;
use super::views::without;
use super::{Dim, Expr, tensor};
use crate::fuse::operation::{Exact, Operation};
use crate::fuse::routine::{Quantile, Routine, stand_in};
use crate::tensor::resolve_axis;
use crate::{Along, Context, Error, Normalization, Over, Quantiles, Result, Row, Scan};
use std::sync::Arc;

macro_rules! methods {
    ($by:ident, $options:ty: $($name:ident $op:expr),*) => {$(
        #[doc = concat!("As [`TensorRef::", stringify!($name), "`](crate::TensorRef::", stringify!($name), ").")]
        pub fn $name(&self, options: impl Into<$options>) -> Self {
            self.$by($op, options)
        }
    )*};
}

impl<'a> Expr<'a> {
    methods!(scan, Along: cumsum Scan::CumSum, cumprod Scan::CumProd, cummax Scan::CumMax);
    methods!(scan, Along: cummin Scan::CumMin, nancumsum Scan::NanCumSum, nancumprod Scan::NanCumProd);
    methods!(normalize, Row<'a>: softmax Normalization::Softmax, log_softmax Normalization::LogSoftmax);
    methods!(normalize, Row<'a>: layer_norm Normalization::LayerNorm, rms_norm Normalization::RmsNorm);

    /// A scan that is chosen at run time.
    pub fn scan(&self, op: Scan, along: impl Into<Along>) -> Self {
        let along = along.into();
        self.as_tensor().then(|x| {
            let (axis, mut shape) =
                (resolve_axis(op.name(), along.axis, x.shape.len())?, x.shape.to_vec());
            if along.include_initial {
                shape[axis] = match shape[axis].fixed() {
                    Some(extent) => extent.saturating_add(1).into(),
                    None => Dim::try_from(&Expr::from(&shape[axis]).add(1))?,
                };
            }
            let routine = Routine::Scan(op, along);
            node(routine, &[x], shape.into())
        })
    }

    /// A normalisation that is chosen at run time.
    pub fn normalize(&self, op: Normalization, row: impl Into<Row<'a>>) -> Self {
        self.normalize_with(op, row, None, None)
    }

    /// As [`normalize`](Self::normalize), with a weight and a bias in place of those of `row`.
    pub fn normalize_with(
        &self,
        op: Normalization,
        row: impl Into<Row<'a>>,
        weight: Option<Expr<'a>>,
        bias: Option<Expr<'a>>,
    ) -> Self {
        let row = row.into();
        let (weight, bias) =
            (weight.or(row.weight.map(Expr::from)), bias.or(row.bias.map(Expr::from)));
        let (has_weight, has_bias, eps) = (weight.is_some(), bias.is_some(), Exact(row.eps.into()));
        let routine = Routine::Normalize { op, axis: row.axis, eps, has_weight, has_bias };
        let operands: Vec<_> =
            [self].into_iter().chain(&weight).chain(&bias).map(Expr::as_tensor).collect();
        Expr::build(|| {
            let arguments = operands.iter().map(Expr::node).collect::<Result<Vec<_>>>()?;
            node(routine, &arguments, arguments[0].shape.clone())
        })
    }

    /// The values and the indices of [`TensorRef::top_k`](crate::TensorRef::top_k).
    pub fn top_k(&self, k: usize, axis: isize) -> (Self, Self) {
        self.chosen(k, axis, true)
    }

    /// The values and the indices of [`TensorRef::bottom_k`](crate::TensorRef::bottom_k).
    pub fn bottom_k(&self, k: usize, axis: isize) -> (Self, Self) {
        self.chosen(k, axis, false)
    }

    fn chosen(&self, k: usize, axis: isize, largest: bool) -> (Self, Self) {
        let part = |indices| {
            self.as_tensor().then(|x| {
                let routine = Routine::TopK { k, axis, largest, indices };
                let mut shape = x.shape.to_vec();
                shape[resolve_axis(routine.name(), axis, x.shape.len())?] = k.into();
                node(routine, &[x], shape.into())
            })
        };
        (part(false), part(true))
    }

    /// As [`TensorRef::median`](crate::TensorRef::median).
    pub fn median(&self, over: impl Into<Over<'a>>) -> Self {
        self.quantile(0.5, over)
    }

    /// As [`TensorRef::nanmedian`](crate::TensorRef::nanmedian).
    pub fn nanmedian(&self, over: impl Into<Over<'a>>) -> Self {
        self.nanquantile(0.5, over)
    }

    /// As [`TensorRef::quantile`](crate::TensorRef::quantile).
    pub fn quantile(&self, q: impl Into<Quantiles>, over: impl Into<Over<'a>>) -> Self {
        self.quantiles(q.into(), over.into(), false)
    }

    /// As [`TensorRef::nanquantile`](crate::TensorRef::nanquantile).
    pub fn nanquantile(&self, q: impl Into<Quantiles>, over: impl Into<Over<'a>>) -> Self {
        self.quantiles(q.into(), over.into(), true)
    }

    fn quantiles(&self, q: Quantiles, over: Over<'_>, skips_nan: bool) -> Self {
        self.as_tensor().then(|x| {
            if over.mask.is_some() || over.initial.is_some() {
                return Err(Error::argument(
                    "a quantile's options",
                    "a mask or `initial`",
                    "neither",
                ));
            }
            let axes = over.axes.resolve("quantile", x.shape.len())?;
            let fractions: Vec<_> = q.fractions.iter().map(|&q| Exact(q.into())).collect();
            let shape =
                [fractions.len().into()].into_iter().chain(keeping(&x.shape, axes).to_vec());
            let quantile =
                Quantile { fractions, method: q.method, skips_nan, axes, dtype: over.dtype };
            let routine = Routine::Quantile(Arc::new(quantile));
            let dropped = if over.keepdims { 0 } else { axes << 1 } | u64::from(!q.listed);
            without(&node(routine, &[x], shape.collect())?, dropped)
        })
    }
}

/// A trial on single elements makes the eager call's checks, and tells the dtype.
fn node(routine: Routine, arguments: &[&Arc<Node>], shape: Shape) -> Result<Arc<Node>> {
    let stand_ins: Vec<_> = arguments.iter().map(|x| stand_in(x.dtype, x.shape.len())).collect();
    let stand_ins: Vec<_> = stand_ins.iter().map(|view| &**view).collect();
    let mut trial = routine.clone();
    if let Routine::TopK { k, .. } = &mut trial {
        *k = 1;
    }
    let dtype = trial.run(Context::global()?, &stand_ins, None)?.dtype;
    tensor(Operation::Routine(routine), arguments, shape, dtype)
}
