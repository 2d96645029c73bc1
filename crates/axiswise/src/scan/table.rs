//! The table of scans. Each has the dtype rules of the reduction that is its last result.

use super::Along;
use crate::named::named_operations;
use crate::{Context, DType, Reduction, Result, Tensor, TensorRef};
use axiswise_lane::Routine;
use axiswise_reduce::Skip;
use axiswise_scan::Operator;

macro_rules! scans {
    ($($(#[doc = $doc:literal])+ $variant:ident $name:ident $operator:ident $reduction:ident;)*) => {
        named_operations! {
            /// A scan as a run-time value.
            ///
            /// ```
            /// use axiswise::{Scan, View};
            /// let op: Scan = "cummax".parse()?;
            /// assert_eq!(View::new(&[-3, -5, -1], &[3])?.scan(op, 0)?.to_vec::<i32>()?, [-3, -3, -1]);
            /// # Ok::<(), axiswise::Error>(())
            /// ```
            Scan, "a scan";
            $($(#[doc = $doc])+ $variant $name;)*
        }

        impl Scan {
            #[inline]
            const fn definition(self) -> (Operator, Reduction) {
                match self { $(Scan::$variant => (Operator::$operator, Reduction::$reduction),)* }
            }
        }

        impl TensorRef {
            $(
                $(#[doc = $doc])+
                #[inline]
                pub fn $name(&self, along: impl Into<Along>) -> Result<Tensor> {
                    Context::global()?.scan(Scan::$variant, self, along)
                }
            )*
        }
    };
}

scans! {
    /// The running sum. Integers widen to 64 bits and wrap there.
    CumSum cumsum Sum Sum;
    /// The running product. Integers widen to 64 bits and wrap there.
    CumProd cumprod Product Prod;
    /// The running maximum, which is NaN from the first NaN on.
    CumMax cummax Max Max;
    /// The running minimum, which is NaN from the first NaN on.
    CumMin cummin Min Min;
    /// The running sum of the elements that are not NaN.
    NanCumSum nancumsum Sum NanSum;
    /// The running product of the elements that are not NaN.
    NanCumProd nancumprod Product NanProd;
}

impl Scan {
    /// Whether it takes elements of `dtype`.
    #[inline]
    pub fn supports(self, dtype: DType) -> bool {
        self.definition().1.supports(dtype)
    }

    /// The result's dtype unless another is asked for.
    #[inline]
    pub fn result_dtype(self, dtype: DType) -> DType {
        self.definition().1.result_dtype(dtype)
    }

    /// Checks the dtypes, and gives the routine and the result's dtype.
    #[inline(always)]
    pub(super) fn routine(self, dtype: DType, along: &Along) -> Result<(Routine, DType)> {
        let (operator, reduction) = self.definition();
        let request =
            reduction.request(dtype, along.dtype, 1).map_err(|error| error.of(self.name()))?;
        let mut routine = axiswise_scan::routine(operator, dtype, request.result);
        routine.settings.exclusive = along.exclusive;
        routine.settings.skips_nan = request.skip == Skip::NaN;
        Ok((routine, request.result))
    }
}
