//! The rules on integers that take more than an instruction.

use axiswise_simd::{prelude::*, *};

/// Division, through floats wherever those give the exact quotient.
///
/// A quotient that is not whole lies at least 1/|a|, relatively, from any that is, so rounding
/// cannot carry it there while `a` has fewer bits than the significand.
pub trait Divide<S: Simd>: SimdInt<S> {
    /// The quotient, rounded down or towards zero, or with `REST` what that leaves. It wraps, and a
    /// zero divisor gives any value.
    fn divide<const FLOOR: bool, const REST: bool>(self, divisor: Self) -> Self;

    #[inline(always)]
    fn quotient<const FLOOR: bool>(self, divisor: Self) -> Self {
        self.divide::<FLOOR, false>(divisor)
    }

    #[inline(always)]
    fn modulus<const FLOOR: bool>(self, divisor: Self) -> Self {
        self.divide::<FLOOR, true>(divisor)
    }
}

macro_rules! divide_by_halves {
    ($($vector:ident: $half:expr $(, unless $is_small:expr)?;)*) => {$(
        impl<S: Simd> Divide<S> for $vector<S> {
            #[inline(always)]
            fn divide<const FLOOR: bool, const REST: bool>(self, divisor: Self) -> Self {
                let quotient = $(if $is_small(self, divisor) {
                    through_f32::<S, _, FLOOR>(self, divisor)
                } else)? {
                    let (a, b) = (self.widen(), divisor.widen());
                    $half(a.0, b.0).narrow($half(a.1, b.1))
                };
                if REST { self - quotient * divisor } else { quotient }
            }
        }
    )*};
}

divide_by_halves! {
    u8x64: Divide::quotient::<FLOOR>;
    i8x64: Divide::quotient::<FLOOR>;
    u16x32: through_f32::<S, _, FLOOR>;
    i16x32: through_f32::<S, _, FLOOR>;
    u32x16: through_f64::<S, _, FLOOR, false>, unless fit_f32;
    i32x16: through_f64::<S, _, FLOOR, false>, unless fit_f32;
}

#[inline(always)]
fn fit_f32<S: Simd, V: SimdInt<S, ByteVector = u8x64<S>>>(a: V, b: V) -> bool {
    (a.abs() | b.abs()).bitcast::<u32x16<S>>().simd_lt(1 << 24).all_true()
}

/// For magnitudes below 2²⁴.
#[inline(always)]
fn through_f32<S: Simd, V: SimdInt<S, ByteVector = u8x64<S>>, const FLOOR: bool>(a: V, b: V) -> V {
    let (a, b): (i32x16<S>, i32x16<S>) = (a.bitcast(), b.bitcast());
    let quotient = a.to_float::<f32x16<S>>() / b.to_float::<f32x16<S>>();
    if FLOOR { quotient.floor() } else { quotient }.to_int::<i32x16<S>>().bitcast()
}

/// Integers of up to this many bits, beside the sign, convert by way of [`UNIT_ULP`].
const SMALL_BITS: u32 = 50;
/// Around this float, a step of one in the bits is a step of one in the value. That converts
/// without AVX-512's 64-bit instructions.
const UNIT_ULP: f64 = (3u64 << 51) as f64;

/// For magnitudes up to 2^[`SMALL_BITS`]. It gives the quotient, or with `REST` what that leaves.
#[inline(always)]
fn through_f64<S, V, const FLOOR: bool, const REST: bool>(a: V, b: V) -> V
where
    S: Simd,
    V: SimdInt<S, ByteVector = u8x64<S>>,
{
    let a = f64x8::from_bits(a.bitcast::<u64x8<S>>() + UNIT_ULP.to_bits());
    let b = f64x8::from_bits(b.bitcast::<u64x8<S>>() + UNIT_ULP.to_bits()) - UNIT_ULP;
    let whole = if FLOOR { ((a - UNIT_ULP) / b).floor() } else { ((a - UNIT_ULP) / b).trunc() };
    let result = if REST { a - whole * b } else { whole + UNIT_ULP };
    (result.to_bits() - UNIT_ULP.to_bits()).bitcast()
}

macro_rules! divide_wide {
    ($($vector:ident: $offset:expr, $bits:expr, $wide:expr;)*) => {$(
        impl<S: Simd> Divide<S> for $vector<S> {
            #[inline(always)]
            fn divide<const FLOOR: bool, const REST: bool>(self, divisor: Self) -> Self {
                let shifted: u64x8<S> = ((self + $offset) | (divisor + $offset)).bitcast();
                if (shifted >> $bits).simd_eq(0).all_true() {
                    return through_f64::<S, _, FLOOR, REST>(self, divisor);
                }
                std::hint::cold_path();
                let quotient: Self = $wide(*self, *divisor).simd_into(self.simd);
                if REST { self - quotient * divisor } else { quotient }
            }
        }
    )*};
}

// With the offset added, a small value has at most so many bits.
divide_wide! {
    u64x8: 0, SMALL_BITS, wide_unsigned;
    i64x8: 1 << SMALL_BITS, SMALL_BITS + 1, wide_signed::<FLOOR>;
}

#[inline(never)]
fn wide_unsigned(a: [u64; 8], b: [u64; 8]) -> [u64; 8] {
    std::array::from_fn(|lane| a[lane].checked_div(b[lane]).unwrap_or(0))
}

#[inline(never)]
fn wide_signed<const FLOOR: bool>(a: [i64; 8], b: [i64; 8]) -> [i64; 8] {
    std::array::from_fn(|lane| {
        let (a, b) = (a[lane], if b[lane] == 0 { 1 } else { b[lane] });
        a.wrapping_div(b) - i64::from(FLOOR & (a.wrapping_rem(b) != 0) & ((a ^ b) < 0))
    })
}

/// Keeps the lanes whose count, taken as unsigned, is below the lane's width.
#[inline(always)]
pub fn if_within_width<S: Simd, V: SimdInt<S>>(count: V, shifted: V) -> V {
    let zero = V::splat(count.token(), V::Element::default());
    (count >> V::Element::BITS.ilog2()).simd_eq(zero).select(shifted, zero)
}

/// The low bits of the power, which are the same for either sign and any width.
#[inline(always)]
pub fn wrapping_pow<S: Simd, V: SimdInt<S>>(mut base: V, mut exponent: V) -> V {
    let [zero, one] = [V::splat(base.token(), false.into()), V::splat(base.token(), true.into())];
    let mut power = one;
    while !exponent.simd_eq(zero).all_true() {
        power *= (exponent & one).simd_eq(zero).select(one, base);
        (base, exponent) = (base * base, exponent >> 1);
    }
    power
}
