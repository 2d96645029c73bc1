//! The operations that are not fused: each is an eager call on tensors in memory.

use super::operation::{Exact, Reduce};
use crate::{Along, Context, DType, MAX_RANK, Normalization, Over, QuantileMethod, Quantiles};
use crate::{Result, Row, Scan, Tensor, TensorRef, View};
use std::sync::Arc;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Routine {
    /// With an initial value, and a mask if there is a second argument.
    Reduce(Reduce, Option<Exact>),
    Scan(Scan, Along),
    /// The weight and the bias that it has follow the first argument.
    Normalize {
        op: Normalization,
        axis: isize,
        eps: Exact,
        has_weight: bool,
        has_bias: bool,
    },
    TopK {
        k: usize,
        axis: isize,
        largest: bool,
        indices: bool,
    },
    Quantile(Arc<Quantile>),
}

/// Quantiles along a new first axis, beside the reduced axes at extent 1.
#[derive(Debug, PartialEq, Eq, Hash)]
pub(super) struct Quantile {
    pub fractions: Vec<Exact>,
    pub method: QuantileMethod,
    pub skips_nan: bool,
    pub axes: u64,
    pub dtype: Option<DType>,
}

impl Routine {
    pub fn name(&self) -> &'static str {
        match self {
            Routine::Reduce(reduce, _) => reduce.op.name(),
            Routine::Scan(op, _) => op.name(),
            Routine::Normalize { op, .. } => op.name(),
            Routine::TopK { largest: true, .. } => "top_k",
            Routine::TopK { .. } => "bottom_k",
            Routine::Quantile(quantile) if quantile.skips_nan => "nanquantile",
            Routine::Quantile(_) => "quantile",
        }
    }

    /// Whether it can be asked for `f32` results of a narrow float.
    pub fn takes_dtype(&self) -> bool {
        matches!(self, Routine::Reduce(..) | Routine::Scan(..))
    }

    /// Whether the result's dtype was asked for, so that even a narrow float is rounded to.
    pub fn has_dtype(&self) -> bool {
        match self {
            Routine::Reduce(reduce, _) => reduce.dtype.is_some(),
            Routine::Scan(_, along) => along.dtype.is_some(),
            Routine::Quantile(quantile) => quantile.dtype.is_some(),
            _ => false,
        }
    }

    /// Without a `dtype`, the result has the usual one.
    pub fn run(
        &self,
        context: &Context,
        arguments: &[&TensorRef],
        dtype: Option<DType>,
    ) -> Result<Tensor> {
        let (x, mut others) = (arguments[0], arguments[1..].iter().copied());
        match *self {
            Routine::Reduce(reduce, initial) => {
                let (correction, mask) = (reduce.correction.0.to_f64(), others.next());
                let initial = initial.map(|initial| initial.0);
                let over = Over { correction, dtype, mask, initial, ..keeping(reduce.axes) };
                context.reduce(reduce.op, x, over)
            }
            Routine::Scan(op, along) => context.scan(op, x, along.dtype(dtype.or(along.dtype))),
            Routine::Normalize { op, axis, eps, has_weight, has_bias } => {
                let [weight, bias] =
                    [has_weight, has_bias].map(|has| has.then(|| others.next())?);
                context.normalize(op, x, Row { axis, weight, bias, eps: eps.0.to_f64() })
            }
            Routine::TopK { k, axis, largest, indices } => {
                let choose = if largest { Context::top_k } else { Context::bottom_k };
                choose(context, x, k, axis)
                    .map(|top| if indices { top.indices } else { top.values })
            }
            Routine::Quantile(ref quantile) => {
                let fractions: Vec<_> = quantile.fractions.iter().map(|q| q.0.to_f64()).collect();
                let wanted = Quantiles::from(&fractions[..]).method(quantile.method);
                let over = keeping(quantile.axes).dtype(quantile.dtype);
                match quantile.skips_nan {
                    true => context.nanquantile(x, wanted, over),
                    false => context.quantile(x, wanted, over),
                }
            }
        }
    }
}

fn keeping(axes: u64) -> Over<'static> {
    let axes: Vec<isize> = (0..64).filter(|axis| axes >> axis & 1 == 1).collect();
    Over::axes(axes).keepdims(true)
}

/// One zero at any rank, for asking an eager call about its result.
pub(super) fn stand_in(dtype: DType, rank: usize) -> View<'static> {
    let view = View::from_bytes(&[0; 16], dtype, &[1; MAX_RANK][..rank], &[0; MAX_RANK][..rank], 0);
    view.expect("every dtype fits sixteen bytes")
}
