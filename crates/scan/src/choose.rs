//! The table from an operator and a dtype to its kernels.

use crate::extreme::{Greatest, key};
use crate::format::{Floats, Integers, Planes};
use crate::loops::kernels;
use crate::product::{FloatProduct, IntegerProduct};
use crate::running::Simple;
use crate::sum::{DoubleSum, IntegerSum, SingleSum};
use axiswise_dtype::DType::{self, *};
use axiswise_dtype::Kind;
use axiswise_lane::{Kernels, Routine, Settings};
use axiswise_reduce::loops::{Cast, Complex, Of, Plain};

/// What a scan accumulates.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the names are the definitions")]
pub enum Operator {
    Sum,
    Product,
    Max,
    Min,
}

/// A static, because a constant would be compiled again in each crate that inlines its use.
macro_rules! kernels {
    ($format:ty, $running:ty) => {{
        static KERNELS: Kernels = kernels::<$format, $running>();
        &KERNELS
    }};
}

type Single = Cast<f32, f64>;
type Double = Plain<f64>;

/// The routine for elements of `dtype` whose results end up in `result`. Either may need a cast.
///
/// The caller has refused an order of complex numbers, and integer arithmetic on floats.
#[inline(always)]
pub fn routine(operator: Operator, dtype: DType, result: DType) -> Routine {
    match operator {
        Operator::Max | Operator::Min => extreme(operator == Operator::Min, dtype),
        _ if result.is_inexact() => of_floats(operator == Operator::Sum, dtype, result),
        _ => of_integers(operator == Operator::Sum, dtype),
    }
}

#[inline(always)]
fn extreme(least: bool, dtype: DType) -> Routine {
    let kernels = match dtype.size() {
        1 => kernels!(Integers<Plain<i8>>, Simple<Greatest<i8>>),
        2 => kernels!(Integers<Plain<i16>>, Simple<Greatest<i16>>),
        4 => kernels!(Integers<Plain<i32>>, Simple<Greatest<i32>>),
        _ => kernels!(Integers<Plain<i64>>, Simple<Greatest<i64>>),
    };
    let input = if dtype == Bool { U8 } else { dtype };
    let settings = Settings { key: key(input, least), ..Settings::default() };
    Routine { kernels, settings, input, output: input }
}

#[inline(always)]
fn of_integers(sums: bool, dtype: DType) -> Routine {
    let output = if dtype.kind() == Kind::Unsigned { U64 } else { I64 };
    let narrow = dtype.size() < 4 || dtype == I32;
    let kernels = match (sums, narrow) {
        (true, true) => kernels!(Integers<Cast<i32, i64>>, Simple<IntegerSum>),
        (true, false) => kernels!(Integers<Plain<i64>>, Simple<IntegerSum>),
        (false, true) => kernels!(Integers<Cast<i32, i64>>, Simple<IntegerProduct>),
        (false, false) => kernels!(Integers<Plain<i64>>, Simple<IntegerProduct>),
    };
    let input = if narrow { I32 } else { output };
    Routine { kernels, settings: Settings::default(), input, output }
}

#[inline(always)]
fn of_floats(sums: bool, dtype: DType, result: DType) -> Routine {
    let is_double = |dtype: DType| !dtype.is_inexact() || dtype.real() == F64;
    let double = is_double(dtype) || is_double(result);
    let (input, kernels) = match (sums, dtype.is_complex(), double) {
        (true, false, false) => (F32, kernels!(Floats<Single, 1>, Simple<SingleSum>)),
        (true, false, true) => (F64, kernels!(Floats<Double, 1>, DoubleSum)),
        (true, true, false) => (Complex64, kernels!(Floats<Single, 2>, Simple<SingleSum>)),
        (true, true, true) => (Complex128, kernels!(Floats<Double, 2>, DoubleSum)),
        (false, false, false) => (F32, kernels!(Floats<Single, 1>, FloatProduct<Of<f64>, true>)),
        (false, false, true) => (F64, kernels!(Floats<Double, 1>, FloatProduct<Of<f64>, false>)),
        (false, true, false) => (Complex64, kernels!(Planes<Single>, ComplexProduct<true>)),
        (false, true, true) => (Complex128, kernels!(Planes<Double>, ComplexProduct<false>)),
    };
    // A product's bound leaves no room to round twice.
    let rounds_to_odd = !sums && result.is_narrow_float();
    let settings = Settings { rounds_to_odd, ..Settings::default() };
    Routine { kernels, settings, input, output: input }
}

type ComplexProduct<const SINGLE: bool> = FloatProduct<Complex<Of<f64>>, SINGLE>;
