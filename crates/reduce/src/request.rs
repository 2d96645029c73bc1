//! A reduction, as a caller asks for it.

use axiswise_dtype::DType;

/// What a reducer computes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "the names are the definitions")]
pub enum Statistic {
    Sum,
    Mean,
    Product,
    Variance,
    Deviation,
    Norm,
    LogSumExp,
    Max,
    Min,
    ArgMax,
    ArgMin,
    Any,
    All,
    Count(Class),
}

/// The elements to count. A complex one goes by its larger part.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Class {
    /// All that are not skipped.
    Present,
    /// Either zero.
    Zero,
    /// Anything else, NaN too.
    NonZero,
    /// Either infinity.
    Infinite,
    /// Every NaN.
    NaN,
}

/// The values that a reduction treats as absent.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Skip {
    /// None.
    #[default]
    Nothing,
    /// NaNs.
    NaN,
    /// NaNs and infinities.
    NonFinite,
}

/// A reduction that the caller has found valid: no order of complex numbers, and no integer
/// arithmetic on floats.
#[derive(Clone, Copy, Debug)]
pub struct Request {
    /// What to compute.
    pub statistic: Statistic,
    /// The dtype of the elements.
    pub dtype: DType,
    /// The dtype that the results end up in. It sets the precision.
    pub result: DType,
    /// The values to leave out.
    pub skip: Skip,
    /// The most elements that one result may cover.
    pub length: usize,
}

impl Request {
    /// Counts the elements that this one does not skip, for results of dtype `result`.
    #[inline]
    pub fn counting(self, result: DType) -> Request {
        Request { statistic: Statistic::Count(Class::Present), result, ..self }
    }
}
