//! The table of reductions, and their dtype rules.

use super::Over;
use crate::named::named_operations;
use crate::{Context, DType, Error, Kind, Result, Tensor, TensorRef};
use axiswise_reduce::{Class, Request, Skip, Statistic};

macro_rules! reductions {
    ($($(#[doc = $doc:literal])+ $variant:ident $name:ident $statistic:expr, $skip:ident;)*) => {
        named_operations! {
            /// A reduction as a run-time value.
            ///
            /// ```
            /// use axiswise::{Reduction, View};
            /// let op: Reduction = "argmax".parse()?;
            /// assert_eq!(View::new(&[3, 9, 9], &[3])?.reduce(op, 0)?.item::<i64>()?, 1);
            /// # Ok::<(), axiswise::Error>(())
            /// ```
            Reduction, "a reduction";
            $($(#[doc = $doc])+ $variant $name;)*
        }

        impl Reduction {
            #[inline]
            pub(crate) const fn definition(self) -> (Statistic, Skip) {
                use Statistic::*;
                match self { $(Reduction::$variant => ($statistic, Skip::$skip),)* }
            }
        }

        impl TensorRef {
            $(
                $(#[doc = $doc])+
                #[inline]
                pub fn $name<'a>(&self, over: impl Into<Over<'a>>) -> Result<Tensor> {
                    Context::global()?.reduce(Reduction::$variant, self, over)
                }
            )*
        }
    };
}

reductions! {
    /// The sum. Integers widen to 64 bits and wrap there.
    Sum sum Sum, Nothing;
    /// The product. Integers widen to 64 bits and wrap there.
    Prod prod Product, Nothing;
    /// The arithmetic mean.
    Mean mean Mean, Nothing;
    /// The variance: the squared deviations from the mean, over the count less the correction.
    Var var Variance, Nothing;
    /// The standard deviation: the root of the variance.
    Std std Deviation, Nothing;
    /// The Euclidean norm.
    Norm norm Norm, Nothing;
    /// The greatest element, or NaN if there is one.
    Max max Max, Nothing;
    /// The least element, or NaN if there is one.
    Min min Min, Nothing;
    /// The row-major index, over the reduced axes, of the first NaN or else the first maximum.
    ArgMax argmax ArgMax, Nothing;
    /// The row-major index, over the reduced axes, of the first NaN or else the first minimum.
    ArgMin argmin ArgMin, Nothing;
    /// Whether any element is not zero.
    Any any Any, Nothing;
    /// Whether no element is zero.
    All all All, Nothing;
    /// The number of elements that are not zero.
    CountNonzero count_nonzero Count(Class::NonZero), Nothing;
    /// The sum of the elements that are not NaN.
    NanSum nansum Sum, NaN;
    /// The product of the elements that are not NaN.
    NanProd nanprod Product, NaN;
    /// The mean of the elements that are not NaN.
    NanMean nanmean Mean, NaN;
    /// The variance of the elements that are not NaN.
    NanVar nanvar Variance, NaN;
    /// The standard deviation of the elements that are not NaN.
    NanStd nanstd Deviation, NaN;
    /// The greatest element that is not NaN, or NaN if there is none.
    NanMax nanmax Max, NaN;
    /// The least element that is not NaN, or NaN if there is none.
    NanMin nanmin Min, NaN;
    /// The index of the first maximum of the elements that are not NaN.
    NanArgMax nanargmax ArgMax, NaN;
    /// The index of the first minimum of the elements that are not NaN.
    NanArgMin nanargmin ArgMin, NaN;
    /// The logarithm of the sum of the exponentials, which never overflows on the way.
    LogSumExp logsumexp LogSumExp, Nothing;
}

impl Reduction {
    /// Whether it takes elements of `dtype`.
    #[inline]
    pub fn supports(self, dtype: DType) -> bool {
        !(dtype.is_complex() && (self.is_extreme() || self == Reduction::LogSumExp))
    }

    /// Whether it takes a [correction](Over::correction).
    pub fn takes_correction(self) -> bool {
        matches!(self.definition().0, Statistic::Variance | Statistic::Deviation)
    }

    /// Whether it takes an [initial value](Over::initial).
    pub fn takes_initial(self) -> bool {
        use Statistic::*;
        matches!(self.definition().0, Sum | Product | Max | Min)
    }

    /// Whether it picks an element or its index, so that it needs one.
    #[inline]
    pub(crate) fn is_extreme(self) -> bool {
        self.is_indexed() || matches!(self.definition().0, Statistic::Max | Statistic::Min)
    }

    #[inline]
    pub(crate) fn is_indexed(self) -> bool {
        matches!(self.definition().0, Statistic::ArgMax | Statistic::ArgMin)
    }

    /// The result's dtype unless another is asked for.
    #[inline]
    pub fn result_dtype(self, dtype: DType) -> DType {
        use Statistic::*;
        let inexact = match dtype {
            DType::F8E4M3 | DType::F8E5M2 => DType::F32,
            _ if dtype.is_inexact() => dtype,
            _ => DType::F64,
        };
        match (self.definition().0, dtype.kind()) {
            (Sum | Product, Kind::Bool | Kind::Signed) => DType::I64,
            (Sum | Product, Kind::Unsigned) => DType::U64,
            (Sum | Product | Mean, _) => inexact,
            (Variance | Deviation | Norm | LogSumExp, _) => inexact.real(),
            (Max | Min, _) => dtype,
            (Any | All, _) => DType::Bool,
            (ArgMax | ArgMin | Count(_), _) => DType::I64,
        }
    }

    /// Checks the dtypes, for results of up to `length` elements.
    #[inline]
    pub(crate) fn request(
        self,
        dtype: DType,
        asked: Option<DType>,
        length: usize,
    ) -> Result<Request> {
        if !self.supports(dtype) {
            return Err(self.unsupported(dtype));
        }
        let ((statistic, skip), mut result) = (self.definition(), self.result_dtype(dtype));
        if let Some(asked) = asked.filter(|&asked| asked != result) {
            self.check_result(dtype, asked, length)?;
            result = asked;
        }
        let skip = if dtype.is_inexact() { skip } else { Skip::Nothing };
        Ok(Request { statistic, dtype, result, skip, length })
    }

    fn check_result(self, from: DType, to: DType, length: usize) -> Result<()> {
        let usual = self.result_dtype(from);
        let holds = |most: usize| to.integer_range().is_some_and(|(_, high)| most as i128 <= high);
        let remedy = if usual.is_complex() && !to.is_complex() {
            "ask for a complex dtype, and take `real` or `abs` of the result"
        } else if usual.is_inexact() && !to.is_inexact() {
            "ask for a float dtype, and convert the result with `astype`"
        } else if self.is_indexed() && !(to.is_integer() && holds(length.saturating_sub(1))) {
            "ask for an integer dtype that holds every index"
        } else if self == Reduction::CountNonzero && !to.is_inexact() && !holds(length) {
            "ask for a dtype that holds the count"
        } else {
            return Ok(());
        };
        Err(Error::ResultDType { op: self.name(), from, to, remedy })
    }

    #[cold]
    fn unsupported(self, dtype: DType) -> Error {
        let supported = DType::ALL.into_iter().filter(|&dtype| self.supports(dtype)).collect();
        let remedy = "complex numbers have no order, so take `abs` first";
        Error::UnsupportedDType { op: self.name(), dtype, supported, remedy }
    }
}
