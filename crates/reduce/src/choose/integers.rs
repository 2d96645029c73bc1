//! The reducers that compute in integer lanes: integers' sums and products, keys and counts.

use super::reducer;
use crate::bits::{Bits, every_lane};
use crate::loops::{Cast, LargerPart, Of, Plain};
use crate::reducer::{Form, Reducer, Settings};
use crate::request::{Class, Request, Skip, Statistic};
use crate::states::*;
use axiswise_dtype::DType::{self, *};
use axiswise_dtype::Kind;

/// The kernels that read elements of `$size` bytes into lanes of at least 32 bits.
macro_rules! word_kernels {
    ($kernels:ident, $size:expr, $absorb:ident $(, $float:literal)?) => {
        match $size {
            1 => $kernels!(Cast<u8, i32>, $absorb<Of<i32> $(, $float)?>),
            2 => $kernels!(Cast<u16, i32>, $absorb<Of<i32> $(, $float)?>),
            4 => $kernels!(Plain<i32>, $absorb<Of<i32> $(, $float)?>),
            _ => $kernels!(Plain<i64>, $absorb<Of<i64> $(, $float)?>),
        }
    };
}

macro_rules! extreme_kernels {
    ($size:expr, $float:literal) => {
        match $size {
            1 => both_kernels!(Plain<i8>, Extreme<Of<i8>, $float>),
            2 => both_kernels!(Plain<i16>, Extreme<Of<i16>, $float>),
            4 => both_kernels!(Plain<i32>, Extreme<Of<i32>, $float>),
            _ => both_kernels!(Plain<i64>, Extreme<Of<i64>, $float>),
        }
    };
}

impl Request {
    #[inline]
    pub(super) fn of_integers(&self) -> Reducer {
        let (dtype, exact) = (self.dtype, self.result.is_inexact());
        let signed = dtype.kind() == Kind::Signed;
        let widest = if signed { I64 } else { U64 };
        let mut reducer = match dtype {
            _ if self.statistic == Statistic::Product && exact => return self.of_floats(),
            _ if self.statistic == Statistic::Product => match dtype {
                Bool => self.truth(true),
                U8 => reducer(U8, kernels!(Cast<u8, i32>, ByteProduct), widest),
                I32 => reducer(I32, both_kernels!(Cast<i32, i64>, IntegerProduct), widest),
                _ => reducer(widest, both_kernels!(Plain<i64>, IntegerProduct), widest),
            },
            Bool => reducer(Bool, both_kernels!(Cast<u8, i32>, Terms<Of<i32>, Truth>), I64),
            _ if exact && (dtype.size() == 8 || self.length >> 31 > 0) => match signed {
                true => reducer(I64, kernels!(Plain<i64>, ExactSum<true>), F64),
                false => reducer(U64, kernels!(Plain<i64>, ExactSum<false>), F64),
            },
            U8 => reducer(U8, both_kernels!(Cast<u8, i32>, IntegerSum<Of<i32>>), widest),
            I8 => reducer(I8, both_kernels!(Cast<i8, i32>, IntegerSum<Of<i32>>), widest),
            U16 => reducer(U16, both_kernels!(Cast<u16, i32>, IntegerSum<Of<i32>>), widest),
            I16 => reducer(I16, both_kernels!(Cast<i16, i32>, IntegerSum<Of<i32>>), widest),
            U32 => reducer(U32, both_kernels!(Cast<u32, i64>, IntegerSum<Of<i64>>), widest),
            I32 => reducer(I32, both_kernels!(Cast<i32, i64>, IntegerSum<Of<i64>>), widest),
            _ => reducer(dtype, both_kernels!(Plain<i64>, IntegerSum<Of<i64>>), widest),
        };
        if exact {
            (reducer.output, reducer.settings.form) = (F64, Form::Double);
            reducer.settings.divides = self.statistic == Statistic::Mean;
        }
        reducer
    }

    #[inline]
    pub(super) fn extreme(&self, least: bool) -> Reducer {
        let (dtype, bits) = (self.dtype, Bits::of(self.dtype));
        let lanes = every_lane(dtype.size());
        if !dtype.is_float() {
            return ordered_by(dtype, bits.all, bits.integer_flip(least), dtype);
        }
        let nans = bits.magnitude - bits.infinity;
        let offset = if self.skip == Skip::Nothing { nans.wrapping_neg() & bits.all } else { nans };
        let settings = Settings {
            flip: if least { bits.all * lanes } else { 0 },
            offset: offset * lanes,
            // The offset alone puts NaNs out of the way.
            skips: self.skip == Skip::NonFinite,
            ..self.skipping(lanes)
        };
        Reducer { settings, ..reducer(dtype, extreme_kernels!(dtype.size(), true), dtype) }
    }

    /// Whether the least or the greatest magnitude is above zero.
    #[inline]
    pub(super) fn truth(&self, least: bool) -> Reducer {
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
    pub(super) fn position(&self, least: bool) -> Reducer {
        let input = if self.dtype == Bool { U8 } else { self.dtype };
        let (bits, lanes) = (Bits::of(input), every_lane(input.size().max(4)));
        let (kernels, flip) = match input.is_float() {
            true => (
                word_kernels!(both_kernels, input.size(), ArgExtreme, true),
                (bits.sign * u64::from(!least))
                    ^ Bits::of(if input == F64 { U64 } else { U32 }).sign,
            ),
            // Narrow lanes are widened with zeros, so they order as unsigned.
            false if input.size() < 4 => (
                word_kernels!(both_kernels, input.size(), ArgExtreme, false),
                bits.integer_flip(least) ^ bits.sign,
            ),
            false => (
                word_kernels!(both_kernels, input.size(), ArgExtreme, false),
                bits.integer_flip(least),
            ),
        };
        let settings = Settings {
            flip: flip * lanes,
            offset: bits.infinity * lanes,
            locates: Some(if least { Statistic::Min } else { Statistic::Max }),
            ..self.skipping(lanes)
        };
        Reducer { settings, ..reducer(input, kernels, I64) }
    }

    #[inline]
    pub(super) fn count(&self, class: Class) -> Reducer {
        let (input, kernels) = match self.dtype.is_complex() {
            true => (Complex128, kernels!(LargerPart, Count<Of<i64>>)),
            false => (self.dtype, word_kernels!(kernels, self.dtype.size(), Count)),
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
        Reducer { settings, ..reducer(input, kernels, if float { F64 } else { I64 }) }
    }
}

/// The greatest of the kept bits, flipped.
#[inline]
fn ordered_by(input: DType, keep: u64, flip: u64, output: DType) -> Reducer {
    let lanes = every_lane(input.size());
    let settings = Settings { keep: keep * lanes, flip: flip * lanes, ..Settings::default() };
    Reducer { settings, ..reducer(input, extreme_kernels!(input.size(), false), output) }
}
