//! The table from a statistic and a dtype to its kernels.

use crate::bits::{Bits, every_lane};
use crate::loops::{Cast, Complex, Interleaved, Kernels, LargerPart, Of, Plain};
use crate::reducer::{Form, Reducer, Settings};
use crate::request::{Class, Request, Skip, Statistic};
use crate::states::*;
use axiswise_dtype::DType::{self, *};
use axiswise_dtype::{Kind, bf16, f16};

/// A static, because a constant would be compiled again in each crate that inlines its use.
macro_rules! kernels {
    ($load:ty, $absorb:ty) => {{
        static KERNELS: Kernels = Kernels::of::<$load, $absorb>();
        &KERNELS
    }};
}

/// The input dtype and the kernels for `f32` and narrower, read into lanes of `$lane`.
macro_rules! single_kernels {
    ($dtype:expr, $lane:ty, $absorb:ty) => {
        match $dtype {
            BF16 => (BF16, kernels!(Cast<bf16, $lane>, $absorb)),
            F16 => (F16, kernels!(Cast<f16, $lane>, $absorb)),
            _ => (F32, kernels!(Cast<f32, $lane>, $absorb)),
        }
    };
}

/// The kernels that read elements of `$size` bytes into lanes of at least 32 bits.
macro_rules! word_kernels {
    ($size:expr, $absorb:ident $(, $float:literal)?) => {
        match $size {
            1 => kernels!(Cast<u8, i32>, $absorb<Of<i32> $(, $float)?>),
            2 => kernels!(Cast<u16, i32>, $absorb<Of<i32> $(, $float)?>),
            4 => kernels!(Plain<i32>, $absorb<Of<i32> $(, $float)?>),
            _ => kernels!(Plain<i64>, $absorb<Of<i64> $(, $float)?>),
        }
    };
}

macro_rules! extreme_kernels {
    ($size:expr, $float:literal) => {
        match $size {
            1 => kernels!(Plain<i8>, Extreme<Of<i8>, $float>),
            2 => kernels!(Plain<i16>, Extreme<Of<i16>, $float>),
            4 => kernels!(Plain<i32>, Extreme<Of<i32>, $float>),
            _ => kernels!(Plain<i64>, Extreme<Of<i64>, $float>),
        }
    };
}

type Complex64Lanes = Interleaved<Plain<f32>>;
type Complex128Lanes = Interleaved<Plain<f64>>;

impl Request {
    /// The reducer. Its input and output dtypes may need a cast from and to the request's.
    #[inline]
    pub fn reducer(&self) -> Reducer {
        use Statistic::*;
        match self.statistic {
            Sum | Mean | Product if !self.dtype.is_inexact() => self.of_integers(),
            Sum | Mean | Product | Variance | Deviation | Norm | LogSumExp => self.of_floats(),
            Max | Min if self.dtype == Bool => self.truth(self.statistic == Min),
            Max | Min => self.extreme(self.statistic == Min),
            ArgMax | ArgMin => self.position(self.statistic == ArgMin),
            Any | All => self.truth(self.statistic == All),
            Count(class) => self.count(class),
        }
    }

    #[inline]
    fn of_integers(&self) -> Reducer {
        let (dtype, exact) = (self.dtype, self.result.is_inexact());
        let signed = dtype.kind() == Kind::Signed;
        let widest = if signed { I64 } else { U64 };
        let mut reducer = match dtype {
            _ if self.statistic == Statistic::Product && exact => return self.of_floats(),
            _ if self.statistic == Statistic::Product => match dtype {
                Bool => self.truth(true),
                U8 => reducer(U8, kernels!(Cast<u8, i32>, ByteProduct), widest),
                I32 => reducer(I32, kernels!(Cast<i32, i64>, IntegerProduct), widest),
                _ => reducer(widest, kernels!(Plain<i64>, IntegerProduct), widest),
            },
            Bool => self.count(Class::NonZero),
            _ if exact && (dtype.size() == 8 || self.length >> 31 > 0) => match signed {
                true => reducer(I64, kernels!(Plain<i64>, ExactSum<true>), F64),
                false => reducer(U64, kernels!(Plain<i64>, ExactSum<false>), F64),
            },
            U8 => reducer(U8, kernels!(Cast<u8, i32>, IntegerSum<Of<i32>>), widest),
            I8 => reducer(I8, kernels!(Cast<i8, i32>, IntegerSum<Of<i32>>), widest),
            U16 => reducer(U16, kernels!(Cast<u16, i32>, IntegerSum<Of<i32>>), widest),
            I16 => reducer(I16, kernels!(Cast<i16, i32>, IntegerSum<Of<i32>>), widest),
            U32 => reducer(U32, kernels!(Cast<u32, i64>, IntegerSum<Of<i64>>), widest),
            I32 => reducer(I32, kernels!(Cast<i32, i64>, IntegerSum<Of<i64>>), widest),
            _ => reducer(dtype, kernels!(Plain<i64>, IntegerSum<Of<i64>>), widest),
        };
        if exact {
            (reducer.output, reducer.settings.form) = (F64, Form::Double);
            reducer.settings.divides = self.statistic == Statistic::Mean;
        }
        reducer
    }

    #[inline]
    fn of_floats(&self) -> Reducer {
        use Statistic::*;
        let Request { statistic, dtype, result, .. } = *self;
        let is_double = |dtype: DType| !dtype.is_inexact() || dtype.real() == F64;
        let double = is_double(dtype) || is_double(result);
        let (input, kernels) = match (statistic, dtype.is_complex(), double) {
            (Sum | Mean, false, false) => single_kernels!(dtype, f32, SingleSum),
            (Sum | Mean, false, true) => (F64, kernels!(Plain<f64>, DoublePowers<false>)),
            (Sum | Mean, true, false) => {
                (Complex64, kernels!(Complex64Lanes, BothParts<SingleSum, ComplexSum<Single>>))
            }
            (Sum | Mean, true, true) => (
                Complex128,
                kernels!(Complex128Lanes, BothParts<DoublePowers<false>, ComplexSum<Double>>),
            ),
            (Norm, false, false) => single_kernels!(dtype, f32, SingleSquares),
            (Norm, false, true) => (F64, kernels!(Plain<f64>, DoublePowers<true>)),
            (Norm, true, false) => (
                Complex64,
                kernels!(Complex64Lanes, BothParts<SingleSquares, ComplexSquares<Single>>),
            ),
            (Norm, true, true) => (
                Complex128,
                kernels!(Complex128Lanes, BothParts<DoublePowers<true>, ComplexSquares<Double>>),
            ),
            (LogSumExp, _, false) => single_kernels!(dtype, f32, Exponentials<f32>),
            (LogSumExp, _, true) => (F64, kernels!(Plain<f64>, Exponentials<f64>)),
            (Product, true, _) if dtype == Complex64 => (
                dtype,
                kernels!(Interleaved<Cast<f32, f64>>, crate::states::Product<Complex<Of<f64>>>),
            ),
            (Product, true, _) => {
                (Complex128, kernels!(Complex128Lanes, crate::states::Product<Complex<Of<f64>>>))
            }
            (Product, false, _) if is_double(dtype) => {
                (F64, kernels!(Plain<f64>, crate::states::Product<Of<f64>>))
            }
            (Product, false, _) => (F32, kernels!(Cast<f32, f64>, crate::states::Product<Of<f64>>)),
            _ if matches!(dtype, I64 | U64) => (dtype, kernels!(Plain<i64>, Moments<Whole>)),
            (_, false, false) => single_kernels!(dtype, f64, Moments<Single>),
            (_, false, true) => (F64, kernels!(Plain<f64>, Moments<Double>)),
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
            ..self.skipping(1)
        };
        Reducer { kernels, settings, input, output }
    }

    #[inline]
    fn extreme(&self, least: bool) -> Reducer {
        let (dtype, bits) = (self.dtype, Bits::of(self.dtype));
        let lanes = every_lane(dtype.size());
        if !dtype.is_float() {
            return ordered_by(dtype, bits.all, bits.integer_flip(least), dtype);
        }
        let nans = bits.magnitude - bits.infinity;
        let offset = if self.skip == Skip::Nothing { nans.wrapping_neg() & bits.all } else { nans };
        let settings = Settings {
            flip: if least { bits.sign * lanes } else { 0 },
            offset: offset * lanes,
            // The offset alone puts NaNs out of the way.
            skips: self.skip == Skip::NonFinite,
            ..self.skipping(lanes)
        };
        Reducer { settings, ..reducer(dtype, extreme_kernels!(dtype.size(), true), dtype) }
    }

    /// Whether the least or the greatest magnitude is above zero.
    #[inline]
    fn truth(&self, least: bool) -> Reducer {
        let input = if self.dtype == Complex128 { Bool } else { self.dtype };
        let unsigned = [U8, U16, U32, U64][input.size().trailing_zeros() as usize];
        let keep = match input {
            Complex64 => Bits::of(F32).magnitude * every_lane(4),
            _ => Bits::of(input).magnitude,
        };
        let mut reducer = ordered_by(input, keep, Bits::of(unsigned).integer_flip(least), Bool);
        reducer.settings.form = Form::Truth;
        reducer
    }

    #[inline]
    fn position(&self, least: bool) -> Reducer {
        let input = if self.dtype == Bool { U8 } else { self.dtype };
        let (bits, lanes) = (Bits::of(input), every_lane(input.size().max(4)));
        let (kernels, flip) = match input.is_float() {
            true => (word_kernels!(input.size(), ArgExtreme, true), bits.sign * u64::from(least)),
            // Narrow lanes are widened with zeros, so they order as unsigned.
            false if input.size() < 4 => (
                word_kernels!(input.size(), ArgExtreme, false),
                bits.integer_flip(least) ^ bits.sign,
            ),
            false => (word_kernels!(input.size(), ArgExtreme, false), bits.integer_flip(least)),
        };
        let settings =
            Settings { flip: flip * lanes, offset: bits.infinity * lanes, ..self.skipping(lanes) };
        Reducer { kernels, settings, input, output: I64 }
    }

    #[inline]
    fn count(&self, class: Class) -> Reducer {
        let (input, kernels) = match self.dtype.is_complex() {
            true => (Complex128, kernels!(LargerPart, Count<Of<i64>>)),
            false => (self.dtype, word_kernels!(self.dtype.size(), Count)),
        };
        let (bits, lanes) = (Bits::of(input.real()), every_lane(input.real().size().max(4)));
        let (first, last) = match class {
            Class::Present => (0, bits.largest(self.skip)),
            Class::Zero => (0, 0),
            Class::NonZero => (1, bits.magnitude),
            Class::Infinite => (bits.finite.wrapping_add(1), bits.infinity),
            Class::NaN => (bits.infinity.wrapping_add(1), bits.magnitude),
        };
        let impossible =
            first > last || !input.is_inexact() && matches!(class, Class::Infinite | Class::NaN);
        let (keep, first, last) =
            if impossible { (0, 1, 1) } else { (bits.magnitude, first, last) };
        let float = self.result.is_inexact();
        let settings = Settings {
            keep: keep * lanes,
            offset: first * lanes,
            limit: last * lanes,
            ignores_finite: matches!(class, Class::Infinite | Class::NaN),
            form: if float { Form::Double } else { Form::Integer },
            ..Settings::default()
        };
        Reducer { kernels, settings, input, output: if float { F64 } else { I64 } }
    }

    /// The settings that leave out the skipped values, given a 1 in each of the `lanes`.
    #[inline]
    fn skipping(&self, lanes: u64) -> Settings {
        let bits = Bits::of(self.dtype.real());
        Settings {
            keep: bits.magnitude * lanes,
            limit: bits.largest(self.skip) * lanes,
            skips: self.skip != Skip::Nothing && self.dtype.is_inexact(),
            finite: self.skip == Skip::NonFinite,
            ..Settings::default()
        }
    }
}

#[inline]
fn reducer(input: DType, kernels: &'static Kernels, output: DType) -> Reducer {
    Reducer { kernels, settings: Settings::default(), input, output }
}

/// The greatest of the kept bits, flipped.
#[inline]
fn ordered_by(input: DType, keep: u64, flip: u64, output: DType) -> Reducer {
    let lanes = every_lane(input.size());
    let settings = Settings { keep: keep * lanes, flip: flip * lanes, ..Settings::default() };
    Reducer { settings, ..reducer(input, extreme_kernels!(input.size(), false), output) }
}
