//! The table of normalisations, and their dtype rules.

use super::Row;
use crate::named::named_operations;
use crate::{Context, DType, Result, Tensor, TensorRef};
use axiswise_rows::Operator;

macro_rules! normalizations {
    ($($(#[doc = $doc:literal])+ $variant:ident $name:ident;)*) => {
        named_operations! {
            /// An operation that rescales each lane along an axis, as a run-time value.
            ///
            /// ```
            /// use axiswise::{Normalization, View};
            /// let op: Normalization = "softmax".parse()?;
            /// let x = View::new(&[7.0f32, f32::NEG_INFINITY, 7.0], &[3])?;
            /// assert_eq!(x.normalize(op, 0)?.to_vec::<f32>()?, [0.5, 0.0, 0.5]);
            /// # Ok::<(), axiswise::Error>(())
            /// ```
            Normalization, "a normalisation";
            $($(#[doc = $doc])+ $variant $name;)*
        }

        impl Normalization {
            #[inline]
            pub(super) const fn operator(self) -> Operator {
                match self { $(Normalization::$variant => Operator::$variant,)* }
            }
        }

        impl TensorRef {
            $(
                $(#[doc = $doc])+
                #[inline]
                pub fn $name<'a>(&self, row: impl Into<Row<'a>>) -> Result<Tensor> {
                    Context::global()?.normalize(Normalization::$variant, self, row)
                }
            )*
        }
    };
}

normalizations! {
    /// Each element's exponential, over the sum of its lane's.
    Softmax softmax;
    /// The logarithm of the softmax: each element less its lane's logsumexp.
    LogSoftmax log_softmax;
    /// (x − mean) / √(var + eps), times the weight, plus the bias.
    LayerNorm layer_norm;
    /// x / √(mean(x²) + eps), times the weight.
    RmsNorm rms_norm;
}

impl Normalization {
    /// Whether it takes elements of `dtype`.
    #[inline]
    pub fn supports(self, dtype: DType) -> bool {
        !dtype.is_complex()
    }

    /// Whether it takes a [weight](Row::weight), and reads [`eps`](Row::eps).
    #[inline]
    pub fn takes_weight(self) -> bool {
        matches!(self, Normalization::LayerNorm | Normalization::RmsNorm)
    }

    /// Whether it takes a [bias](Row::bias).
    #[inline]
    pub fn takes_bias(self) -> bool {
        self == Normalization::LayerNorm
    }

    /// The result's dtype. A weight and a bias do not change it.
    #[inline]
    pub fn result_dtype(self, dtype: DType) -> DType {
        match dtype {
            DType::F16 | DType::BF16 => dtype,
            _ => dtype.promote(DType::F32),
        }
    }
}
