//! Products of floats, as an `f64` significand and an exponent that cannot overflow.

use crate::loops::{Absorb, Complex, Lanes, Live, Of, Parts, Results, Run, State};
use crate::reducer::Settings;
use axiswise_simd::*;
use std::marker::PhantomData;

/// Real or complex numbers.
pub trait Factors: Lanes {
    fn one<S: Simd>(simd: S) -> Self::Of<S>;
    fn times<S: Simd>(a: Self::Of<S>, b: Self::Of<S>) -> Self::Of<S>;
    fn or_one<S: Simd>(x: Self::Of<S>, live: Live<Self::Mask<S>>) -> Self::Of<S>;
    /// The halves of the largest part's magnitude. Their upper ones order as the magnitudes do.
    fn size<S: Simd>(x: Self::Of<S>) -> i32x16<S>;
    /// The bits that are set in any part.
    fn bits<S: Simd>(x: Self::Of<S>) -> u64x8<S>;
    fn map<S: Simd>(x: Self::Of<S>, part: impl Fn(f64x8<S>) -> f64x8<S>) -> Self::Of<S>;
    fn write<S: Simd>(x: Self::Of<S>, results: Results<'_, S>);
}

impl Factors for Of<f64> {
    #[inline(always)]
    fn one<S: Simd>(simd: S) -> f64x8<S> {
        f64x8::splat(simd, 1.0)
    }

    #[inline(always)]
    fn times<S: Simd>(a: f64x8<S>, b: f64x8<S>) -> f64x8<S> {
        a * b
    }

    #[inline(always)]
    fn or_one<S: Simd>(x: f64x8<S>, live: Live<mask64x8<S>>) -> f64x8<S> {
        live.pick(x, Self::one(x.simd))
    }

    #[inline(always)]
    fn size<S: Simd>(x: f64x8<S>) -> i32x16<S> {
        x.abs().bitcast()
    }

    #[inline(always)]
    fn bits<S: Simd>(x: f64x8<S>) -> u64x8<S> {
        x.to_bits()
    }

    #[inline(always)]
    fn map<S: Simd>(x: f64x8<S>, part: impl Fn(f64x8<S>) -> f64x8<S>) -> f64x8<S> {
        part(x)
    }

    #[inline(always)]
    fn write<S: Simd>(x: f64x8<S>, results: Results<'_, S>) {
        results.write_real(x);
    }
}

impl Factors for Complex<Of<f64>> {
    #[inline(always)]
    fn one<S: Simd>(simd: S) -> Self::Of<S> {
        [f64x8::splat(simd, 1.0), f64x8::splat(simd, 0.0)]
    }

    #[inline(always)]
    fn times<S: Simd>([a, b]: Self::Of<S>, [c, d]: Self::Of<S>) -> Self::Of<S> {
        [fma(a, c, -(b * d)), fma(a, d, b * c)]
    }

    #[inline(always)]
    fn or_one<S: Simd>([re, im]: Self::Of<S>, live: Live<mask64x8<S>>) -> Self::Of<S> {
        [Of::<f64>::or_one(re, live), live.or_zero(im)]
    }

    #[inline(always)]
    fn size<S: Simd>([re, im]: Self::Of<S>) -> i32x16<S> {
        Of::<f64>::size(re).max(Of::<f64>::size(im))
    }

    #[inline(always)]
    fn bits<S: Simd>([re, im]: Self::Of<S>) -> u64x8<S> {
        re.to_bits() | im.to_bits()
    }

    #[inline(always)]
    fn map<S: Simd>([re, im]: Self::Of<S>, part: impl Fn(f64x8<S>) -> f64x8<S>) -> Self::Of<S> {
        [part(re), part(im)]
    }

    #[inline(always)]
    fn write<S: Simd>(x: Self::Of<S>, results: Results<'_, S>) {
        results.write_complex(x);
    }
}

/// A plain product, which knows whether it overflowed or underflowed on the way.
///
/// It is kept at 2⁵¹² times its value. The top bit of its exponent then stays set while it is in
/// range, so one `and` watches for underflow. An overflow shows to the end by itself.
#[repr(C)]
pub struct Watched<S: Simd, F: Factors> {
    raised: F::Of<S>,
    always: u64x8<S>,
}

impl<S: Simd, F: Factors> Copy for Watched<S, F> {}
impl<S: Simd, F: Factors> Clone for Watched<S, F> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<S: Simd, F: Factors> Watched<S, F> {
    const RAISE: f64 = f64::from_bits((1023 + 512) << 52);

    #[inline(always)]
    pub fn one(simd: S) -> Self {
        let raised = F::map(
            F::one(simd),
            #[inline(always)]
            |part| part * Self::RAISE,
        );
        Watched { raised, always: F::bits(raised) }
    }

    #[inline(always)]
    pub fn times(self, x: F::Of<S>, live: Live<F::Mask<S>>) -> Self {
        let raised = F::times(self.raised, F::or_one(x, live));
        Watched { raised, always: self.always & F::bits(raised) }
    }

    /// Multiplies two products at once, and lets the first watch over both to save a register.
    #[inline(always)]
    pub fn both_times([a, b]: [Self; 2], x: [F::Of<S>; 2]) -> [Self; 2] {
        let raised = F::times(b.raised, x[1]);
        let a = Watched { always: a.always & F::bits(raised), ..a };
        [a.times(x[0], Live(None)), Watched { raised, ..b }]
    }

    #[inline(always)]
    pub fn join(self, other: Self) -> Self {
        Watched { always: self.always & other.always, ..self }.times(other.value(), Live(None))
    }

    #[inline(always)]
    pub fn is_safe(self) -> mask64x8<S> {
        let finite = F::size(self.raised).bitcast::<i64x8<S>>().simd_lt(2047 << 52);
        finite & (self.always << 1).cast_signed().simd_lt(0)
    }

    #[inline(always)]
    pub fn value(self) -> F::Of<S> {
        F::map(
            self.raised,
            #[inline(always)]
            |part| part * (1.0 / Self::RAISE),
        )
    }
}

pub struct Product<F>(PhantomData<F>);

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Split<T, S: Simd> {
    pub significand: T,
    pub exponent: f64x8<S>,
}

impl<F: Factors> Product<F> {
    /// Brings `x` near 1. Zero, infinity and NaN stay as they are.
    #[inline(always)]
    pub fn split<S: Simd>(x: F::Of<S>, exponent: f64x8<S>) -> Split<F::Of<S>, S> {
        const TWO_52: f64 = (1u64 << 52) as f64;
        let biased = (F::size(x).bitcast::<u64x8<S>>() >> 52).bitcast::<i32x16<S>>();
        let limits = |limit: i64| i64x8::splat(exponent.simd, limit).bitcast::<i32x16<S>>();
        let biased: i64x8<S> = biased.max(limits(1)).min(limits(2045)).bitcast();
        let inverse: f64x8<S> = ((-biased + 2046) << 52).bitcast();
        let shift = (biased | TWO_52.to_bits() as i64).bitcast::<f64x8<S>>() - (TWO_52 + 1023.0);
        let significand = F::map(
            x,
            #[inline(always)]
            |part| part * inverse,
        );
        Split { significand, exponent: exponent + shift }
    }

    /// A state times a [`Watched`] product's safe value.
    #[inline(always)]
    pub fn times<S: Simd>(state: Split<F::Of<S>, S>, factor: F::Of<S>) -> Split<F::Of<S>, S> {
        Self::split(F::times(state.significand, factor), state.exponent)
    }

    /// The product, not yet brought near 1. A block of factors that are near 1 stays in range.
    #[inline(always)]
    pub fn gather<S: Simd>(a: Split<F::Of<S>, S>, b: Split<F::Of<S>, S>) -> Split<F::Of<S>, S> {
        Split {
            significand: F::times(a.significand, b.significand),
            exponent: a.exponent + b.exponent,
        }
    }
}

impl<F: Factors> State for Product<F> {
    type Of<S: Simd> = Split<F::Of<S>, S>;
    type Lanes = Of<f64>;

    #[inline(always)]
    fn identity<S: Simd>(simd: S) -> Self::Of<S> {
        Split { significand: F::one(simd), exponent: f64x8::splat(simd, 0.0) }
    }

    #[inline(always)]
    fn merge<S: Simd>(a: Self::Of<S>, b: Self::Of<S>) -> Self::Of<S> {
        let Split { significand, exponent } = Self::gather(a, b);
        Self::split(significand, exponent)
    }

    #[inline(always)]
    fn finish<S: Simd>(state: Self::Of<S>, results: Results<'_, S>) {
        let exponent = state.exponent.max(-1900.0).min(1900.0);
        let product = F::map(
            state.significand,
            #[inline(always)]
            |part| axiswise_math::scale(part, exponent),
        );
        F::write(product, results);
    }
}

impl<F: Factors> Absorb for Product<F> {
    type Lanes = F;
    type State = Self;
    const BLOCK: usize = 96;
    const PICOS: usize = 520;

    /// Multiplies plainly, and again factor by factor if a partial product left the safe range.
    #[inline(always)]
    fn absorb<S: Simd>(
        [state, _]: Parts<Self, S>,
        run: impl Run<S, F>,
        _: &Settings,
    ) -> Parts<Self, S> {
        let simd = run.simd();
        let block = run.fold::<4, _>(
            Watched::<S, F>::one(simd),
            #[inline(always)]
            |product, x, live| product.times(x, live),
            #[inline(always)]
            |a, b| a.join(b),
        );
        if block.is_safe().all_true() {
            return [Self::times(state, block.value()); 2];
        }
        std::hint::cold_path();
        let block = run.fold::<1, _>(
            Self::identity(simd),
            #[inline(always)]
            |block, x, live| {
                // A subnormal takes two steps to come near 1.
                let factor = Self::split(F::or_one(x, live), f64x8::splat(simd, 0.0));
                Self::gather(block, Self::split(factor.significand, factor.exponent))
            },
            #[inline(always)]
            |only, _| only,
        );
        [Self::merge(state, block); 2]
    }
}
