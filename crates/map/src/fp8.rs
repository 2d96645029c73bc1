//! The four basic operations on fp8, whose codes are the top bits of an `f16`'s.
//!
//! A result is rounded to `f16` by the hardware, and from there in lanes of bytes. With operands of
//! so few bits, that gives what one rounding does.

use axiswise_dtype::f16;
use axiswise_simd::{prelude::*, *};
use std::{marker::PhantomData, ops};

/// The fp8 format `T`, for rules that compute on [`Fp8`]s.
pub struct Paired<T>(PhantomData<T>);

/// Codes of `f8e4m3`, or else of `f8e5m2`.
#[derive(Clone, Copy)]
pub struct Fp8<S: Simd, const E4M3: bool>(pub u8x32<S>);

impl<S: Simd, const E4M3: bool> Fp8<S, E4M3> {
    /// The even elements, or the odd ones. Those of `f8e4m3` read as their value over 256, and its
    /// NaN as a number.
    #[inline(always)]
    fn part(self, odd: bool) -> f32x16<S> {
        let pairs: i16x16<S> = self.0.bitcast();
        let codes = if odd { pairs & !0xFF } else { pairs << 8 };
        f16::unpack(if E4M3 { (codes >> 1) & !0x4000 } else { codes }.cast_unsigned())
    }

    /// Applies `operation` to the parts. With `f8e4m3`, `scale` makes its results read as they do.
    #[inline(always)]
    fn combine(
        self,
        other: Self,
        scale: f32,
        operation: impl Fn(f32x16<S>, f32x16<S>) -> f32x16<S>,
    ) -> Self {
        let scale = if E4M3 { scale } else { 1.0 };
        let even = f16::pack(operation(self.part(false), other.part(false)) * scale);
        let odd = f16::pack(operation(self.part(true), other.part(true)) * scale);
        let (top, rest) = high_and_low(even, odd);
        if !E4M3 {
            // A NaN is an operand's or the default one, so it has nothing to round.
            return Fp8(top + rounds_up(top, rest));
        }
        let (magnitude, rest) = high_and_low(even + even, odd + odd);
        let rounded = magnitude.saturating_add(rounds_up(magnitude, rest));
        // Beyond the largest number lies the code of NaN.
        let is_nan = (self.0 | 0x80).max(other.0 | 0x80).simd_eq(0xFF).to_vector().cast_unsigned();
        Fp8((rounded | is_nan).min(0x7F) | (top & 0x80))
    }
}

/// The high bytes of the even and the odd elements, in order, and their low bytes.
#[inline(always)]
fn high_and_low<S: Simd>(even: u16x16<S>, odd: u16x16<S>) -> (u8x32<S>, u8x32<S>) {
    (((even >> 8) | (odd & 0xFF00)).bitcast(), ((even & 0xFF) | (odd << 8)).bitcast())
}

/// 1 where `dropped` is over a half, or is a half beside an odd number.
#[inline(always)]
fn rounds_up<S: Simd>(kept: u8x32<S>, dropped: u8x32<S>) -> u8x32<S> {
    (dropped | (kept & 1)).saturating_sub(0x80).min(1)
}

macro_rules! operators {
    ($($trait:ident $method:ident $scale:expr;)*) => {$(
        impl<S: Simd, const E4M3: bool> ops::$trait for Fp8<S, E4M3> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                self.combine(other, $scale, #[inline(always)] |a, b| ops::$trait::$method(a, b))
            }
        }
    )*};
}

operators! {
    Add add 1.0;
    Sub sub 1.0;
    Mul mul 256.0;
    Div div 1.0 / 256.0;
}
