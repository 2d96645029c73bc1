//! The reducers that compute in floats.

use super::Chosen;
use crate::loops::{Cast, Complex, Interleaved, Of, Plain};
use crate::reducer::{Form, Reducer, Settings};
use crate::request::{Request, Skip, Statistic};
use crate::shortcuts::{self, FloatSum};
use crate::states::*;
use axiswise_dtype::DType::{self, *};
use axiswise_dtype::{bf16, f16};

/// The input dtype and the kernels for `f32` and narrower.
macro_rules! single_kernels {
    ($dtype:expr, $absorb:ty, $shortcut:ty) => {
        match $dtype {
            BF16 => (BF16, kernels!(Cast<bf16, f32>, $absorb, $shortcut)),
            F16 => (F16, kernels!(Cast<f16, f32>, $absorb, $shortcut)),
            _ => (F32, kernels!(Plain<f32>, $absorb, $shortcut)),
        }
    };
}

macro_rules! double_kernels {
    ($absorb:ty, $shortcut:ty) => {
        (F64, kernels!(Plain<f64>, $absorb, $shortcut))
    };
}

type Complex64Lanes = Interleaved<Plain<f32>>;
type Complex128Lanes = Interleaved<Plain<f64>>;

impl Request {
    #[inline]
    pub(super) fn of_floats(&self) -> Reducer {
        use Statistic::*;
        let Request { statistic, dtype, result, .. } = *self;
        let is_double = |dtype: DType| !dtype.is_inexact() || dtype.real() == F64;
        let double = is_double(dtype) || is_double(result);
        let counts = matches!(statistic, Sum | Mean) && self.skip == Skip::NaN && dtype.is_float();
        let is_tallied = matches!(dtype, Bool | U8 | I8) && self.length <= Tallies::LONGEST;
        let fits_i32 = matches!(dtype, U16 | I16 | I32);
        let (input, (kernels, shortcuts)): (_, Chosen) = match (
            statistic,
            dtype.is_complex(),
            double,
        ) {
            (Sum | Mean, false, false) if counts => {
                single_kernels!(dtype, Counted<SingleSum>, FloatSum<Of<f32>, true>)
            }
            (Sum | Mean, false, false) => {
                single_kernels!(dtype, SingleSum, FloatSum<Of<f32>, false>)
            }
            (Sum | Mean, false, true) if counts => {
                double_kernels!(Counted<DoublePowers<false>>, FloatSum<Of<f64>, true>)
            }
            (Sum | Mean, false, true) => {
                double_kernels!(DoublePowers<false>, FloatSum<Of<f64>, false>)
            }
            (Sum | Mean, true, false) => (Complex64, kernels!(Complex64Lanes, InterleavedSum)),
            (Sum | Mean, true, true) => (
                Complex128,
                kernels!(Complex128Lanes, BothParts<DoublePowers<false>, ComplexSum<Double>>),
            ),
            (Norm | Variance | Deviation, ..) if is_tallied => match dtype {
                I8 => (I8, both_kernels!(Cast<i8, i32>, ByteMoments)),
                _ => (U8, both_kernels!(Cast<u8, i32>, ByteMoments)),
            },
            (Norm, ..) if fits_i32 => {
                (I32, kernels!(Cast<i32, f64>, DoublePowers<true>, shortcuts::Norm<Of<f64>>))
            }
            (Norm, ..) if dtype == I64 => {
                (I64, kernels!(Cast<i64, f64>, DoublePowers<true>, shortcuts::Norm<Of<f64>>))
            }
            (Norm, false, false) => {
                single_kernels!(dtype, SingleSquares, shortcuts::Norm<Of<f32>>)
            }
            (Norm, false, true) => {
                double_kernels!(DoublePowers<true>, shortcuts::Norm<Of<f64>>)
            }
            (Norm, true, false) => (
                Complex64,
                kernels!(Complex64Lanes, BothParts<SingleSquares, ComplexSquares<Single>>),
            ),
            (Norm, true, true) => (
                Complex128,
                kernels!(Complex128Lanes, BothParts<DoublePowers<true>, ComplexSquares<Double>>),
            ),
            (LogSumExp, _, false) => {
                single_kernels!(dtype, Exponentials<Of<f32>>, shortcuts::LogSumExp<Of<f32>>)
            }
            (LogSumExp, _, true) => {
                double_kernels!(Exponentials<Of<f64>>, shortcuts::LogSumExp<Of<f64>>)
            }
            (Product, true, _) if dtype == Complex64 => (
                dtype,
                both_kernels!(
                    Interleaved<Cast<f32, f64>>,
                    crate::states::Product<Complex<Of<f64>>>
                ),
            ),
            (Product, true, _) => {
                (Complex128, kernels!(Complex128Lanes, crate::states::Product<Complex<Of<f64>>>))
            }
            (Product, false, _) if is_double(dtype) => {
                (F64, both_kernels!(Plain<f64>, crate::states::Product<Of<f64>>))
            }
            (Product, false, _) => (
                F32,
                kernels!(Plain<f32>, SingleProduct, Cast<f32, f64>, crate::states::Product<Of<f64>>),
            ),
            _ if matches!(dtype, I64 | U64) => (dtype, both_kernels!(Plain<i64>, Moments<Whole>)),
            _ if fits_i32 => {
                (I32, kernels!(Cast<i32, f64>, Moments<Double>, shortcuts::Variance<Of<f64>>))
            }
            (_, false, false) => {
                single_kernels!(dtype, SingleMoments, shortcuts::Variance<Of<f32>>)
            }
            (_, false, true) => double_kernels!(Moments<Double>, shortcuts::Variance<Of<f64>>),
            (_, true, false) => (
                Complex64,
                kernels!(
                    Interleaved<Cast<f32, f64>>,
                    BothParts<Moments<Single>, ComplexMoments<Single>>
                ),
            ),
            (_, true, true) => (
                Complex128,
                kernels!(Complex128Lanes, BothParts<Moments<Double>, ComplexMoments<Double>>),
            ),
        };
        // A narrow float is rounded from an `f32`, except where the bound leaves no room for that.
        let single = result.real() == F32 || !double && !matches!(statistic, Product | LogSumExp);
        let output = match (dtype.is_complex() && matches!(statistic, Sum | Mean | Product), single)
        {
            (false, true) => F32,
            (false, false) => F64,
            (true, true) => Complex64,
            (true, false) => Complex128,
        };
        let settings = Settings {
            flip: if input == U64 { 1 << 63 } else { 0 },
            divides: statistic == Mean,
            roots: matches!(statistic, Deviation | Norm),
            form: if single { Form::Single } else { Form::Double },
            counts,
            about_zero: statistic == Norm,
            skips: self.skip != Skip::Nothing && dtype.is_inexact() && !counts,
            ..self.skipping(1)
        };
        // Most shortcuts write the floats that they compute in.
        let shortcuts = shortcuts.filter(|_| !(double && single));
        Reducer { kernels, shortcuts, settings, input, output }
    }
}
