//! The powers of two that keep extreme `f64` data from overflow and underflow.

use crate::loops::{Of, Run};
use axiswise_simd::*;

/// What each lane's data is multiplied by before it is summed or squared.
pub trait Scale<S: Simd>: Copy {
    /// The scale of no data.
    fn initial(simd: S) -> Self;
    /// The scale for the data of both.
    fn covering(self, other: Self) -> Self;
    /// The scale of no data in the `empty` lanes, and this one elsewhere.
    fn unless(self, empty: mask64x8<S>) -> Self;
    /// What turns data at the scale `old` into data at this one.
    fn over(self, old: Self) -> Self;
    fn apply(self, value: f64x8<S>) -> f64x8<S>;
    fn undo(self, value: f64x8<S>) -> f64x8<S>;
    /// The scaled `value` less `pivot`.
    fn deviation(self, value: f64x8<S>, pivot: f64x8<S>) -> f64x8<S>;
}

impl<S: Simd> Scale<S> for () {
    #[inline(always)]
    fn initial(_: S) {}

    #[inline(always)]
    fn covering(self, _: ()) {}

    #[inline(always)]
    fn unless(self, _: mask64x8<S>) {}

    #[inline(always)]
    fn over(self, _: ()) {}

    #[inline(always)]
    fn apply(self, value: f64x8<S>) -> f64x8<S> {
        value
    }

    #[inline(always)]
    fn undo(self, value: f64x8<S>) -> f64x8<S> {
        value
    }

    #[inline(always)]
    fn deviation(self, value: f64x8<S>, pivot: f64x8<S>) -> f64x8<S> {
        value - pivot
    }
}

/// The largest total, or the reciprocal of the smallest sum of squares, that needs no scale.
pub(super) const LARGE: f64 = f64::from_bits((1023 + 700) << 52);

/// 2⁶⁰⁰ for data below 2⁻⁴⁰⁰, 2⁻⁶⁰⁰ for data from 2⁴⁰⁰, and otherwise 1. Its lanes are the
/// halves of `f64`s, because 32-bit comparisons are quick on every instruction set.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct PowerOfTwo<S: Simd>(pub(super) i32x16<S>);

impl<S: Simd> PowerOfTwo<S> {
    #[inline(always)]
    pub(super) fn new(simd: S, exponent: i64) -> Self {
        PowerOfTwo(i64x8::splat(simd, (1023 + exponent) << 52).bitcast())
    }

    #[inline(always)]
    fn factor(self) -> f64x8<S> {
        self.0.bitcast()
    }

    /// The greater of two magnitudes' halves. The upper half decides, and both tell zero.
    #[inline(always)]
    pub fn raise(peak: u32x16<S>, x: f64x8<S>) -> u32x16<S> {
        peak.max(x.abs().bitcast::<u32x16<S>>())
    }

    /// The lanes whose peak is tiny or zero, and those where it is huge.
    #[inline(always)]
    fn beyond(peak: u32x16<S>) -> [mask64x8<S>; 2] {
        let peak: i64x8<S> = peak.bitcast();
        [peak.simd_lt((1023 - 400) << 52), peak.simd_ge((1023 + 400) << 52)]
    }

    #[inline(always)]
    pub fn for_peak(peak: u32x16<S>) -> Self {
        let (simd, [tiny, huge]) = (peak.simd, Self::beyond(peak));
        let unless_huge = tiny.select(Self::new(simd, 600).factor(), Self::new(simd, 0).factor());
        PowerOfTwo(huge.select(Self::new(simd, -600).factor(), unless_huge).bitcast())
    }

    /// The scale for data that is `huge` or ordinary.
    #[inline(always)]
    pub fn for_huge(simd: S, huge: mask64x8<S>) -> Self {
        let [small, one] = [Self::new(simd, -600), Self::new(simd, 0)];
        PowerOfTwo(huge.select(small.factor(), one.factor()).bitcast())
    }

    /// The scale for the data of `run`.
    #[inline(always)]
    pub fn of(run: impl Run<S, Of<f64>>) -> Self {
        Self::for_peak(run.fold::<2, _>(
            u32x16::splat(run.simd(), 0),
            #[inline(always)]
            |peak, x, live| Self::raise(peak, live.or_zero(x)),
            #[inline(always)]
            |a, b| a.max(b),
        ))
    }
}

impl<S: Simd> Scale<S> for PowerOfTwo<S> {
    #[inline(always)]
    fn initial(simd: S) -> Self {
        PowerOfTwo::new(simd, 600)
    }

    #[inline(always)]
    fn covering(self, other: Self) -> Self {
        PowerOfTwo(self.0.min(other.0))
    }

    #[inline(always)]
    fn unless(self, empty: mask64x8<S>) -> Self {
        PowerOfTwo(empty.select(Self::initial(self.0.simd).factor(), self.factor()).bitcast())
    }

    /// 2⁻¹²⁰⁰ becomes 0, which loses only what is far below the bound.
    #[inline(always)]
    fn over(self, old: Self) -> Self {
        PowerOfTwo((self.0 - old.0 + Self::new(self.0.simd, 0).0).max(0))
    }

    #[inline(always)]
    fn apply(self, value: f64x8<S>) -> f64x8<S> {
        value * self.factor()
    }

    #[inline(always)]
    fn undo(self, value: f64x8<S>) -> f64x8<S> {
        let one = Self::new(value.simd, 0).0;
        PowerOfTwo(one + (one - self.0)).apply(value)
    }

    #[inline(always)]
    fn deviation(self, value: f64x8<S>, pivot: f64x8<S>) -> f64x8<S> {
        fma(value, self.factor(), -pivot)
    }
}
