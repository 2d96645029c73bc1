//! Sums of products, and weighted means. An element is a pair: the two operands, zipped.

use super::product::{Product, Split};
use super::scale::PowerOfTwo;
use super::total::{Compensated, Total};
use crate::loops::{
    Absorb, Cast, Complex, Interleaved, Kernels, Lanes, Of, Parts, Plain, Results, Run, Shuffle,
    State,
};
use crate::reducer::{Form, Reducer, Settings};
use axiswise_dtype::DType;
use axiswise_math::scale;
use axiswise_simd::*;
use std::marker::PhantomData;

/// A compensated sum times a power of two, as a product of `f64`s has twice their range.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Wide<S: Simd> {
    total: Compensated<S>,
    exponent: f64x8<S>,
}

/// A total within this factor of 1 needs no exponent.
const TAME: f64 = 1e120;

impl<S: Simd> Wide<S> {
    #[inline(always)]
    fn of(value: f64x8<S>, exponent: f64x8<S>) -> Self {
        Wide { total: Total::of(value), exponent }
    }

    /// The exponent, or a very low one for zero, which must not set that of a sum.
    #[inline(always)]
    fn rank(self) -> f64x8<S> {
        let lowest = f64x8::splat(self.exponent.simd, -1e6);
        self.total.value().simd_eq(0.0).select(lowest, self.exponent)
    }

    /// The total at a higher exponent. What the limit lets through is far below the bound.
    #[inline(always)]
    fn at(self, exponent: f64x8<S>) -> Compensated<S> {
        let one = f64x8::splat(exponent.simd, 1.0);
        let factor = scale(one, (self.exponent - exponent).max(-1022.0).min(0.0));
        self.total.scaled(PowerOfTwo(factor.bitcast()))
    }

    #[inline(always)]
    fn plus(self, other: Self) -> Self {
        if self.exponent.simd_eq(other.exponent).all_true() {
            return Wide { total: self.total.join(other.total), ..self };
        }
        std::hint::cold_path();
        let exponent = self.rank().max(other.rank());
        Wide { total: self.at(exponent).join(other.at(exponent)), exponent }
    }

    /// Adds the products of the `factors` of each step. Those of `f32`s are always `in_range`.
    #[inline(always)]
    fn with_products<L: Lanes<Mask<S> = mask64x8<S>>>(
        self,
        run: impl Run<S, L>,
        in_range: bool,
        factors: impl Fn(L::Of<S>) -> [f64x8<S>; 2],
    ) -> Self {
        let zero = f64x8::splat(run.simd(), 0.0);
        let [sum, size, lesser] = run.fold::<4, _>(
            [zero; 3],
            #[inline(always)]
            |[sum, size, lesser], x, live| {
                let [a, b] = factors(x);
                let (a, b) = (live.or_zero(a), live.or_zero(b));
                [fma(a, b, sum), fma(a.abs(), b.abs(), size), lesser.max(a.abs().min(b.abs()))]
            },
            #[inline(always)]
            |a, b| [a[0] + b[0], a[1] + b[1], a[2].max(b[2])],
        );
        let tame = size.simd_le(TAME) & (size.simd_ge(1.0 / TAME) | lesser.simd_eq(0.0));
        // No overflow makes a NaN of magnitudes, so that one is the true sum.
        if in_range || (tame | size.is_nan()).all_true() {
            return self.plus(Wide::of(sum, zero));
        }
        std::hint::cold_path();
        run.fold::<1, _>(
            self,
            #[inline(always)]
            |total, x, live| {
                let [a, b] = factors(x);
                let a = Product::<Of<f64>>::split(live.or_zero(a), zero);
                let b = Product::<Of<f64>>::split(live.or_zero(b), a.exponent);
                total.plus(Wide::of(a.significand * b.significand, b.exponent))
            },
            #[inline(always)]
            |only, _| only,
        )
    }

    #[inline(always)]
    fn over(self, divisor: Split<f64x8<S>, S>) -> f64x8<S> {
        let own = Product::<Of<f64>>::split(self.total.value(), self.exponent);
        let exponent = (own.exponent - divisor.exponent).max(-1900.0).min(1900.0);
        scale(own.significand / divisor.significand, exponent)
    }
}

/// `N` sums: a real one or the parts of a complex one, and for a `MEAN` that of the weights.
pub struct Sums<const N: usize, const MEAN: bool>;

impl<const N: usize, const MEAN: bool> State for Sums<N, MEAN> {
    type Of<S: Simd> = [Wide<S>; N];
    type Lanes = Of<f64>;

    #[inline(always)]
    fn identity<S: Simd>(simd: S) -> [Wide<S>; N] {
        [Wide::of(f64x8::splat(simd, 0.0), f64x8::splat(simd, 0.0)); N]
    }

    #[inline(always)]
    fn merge<S: Simd>(mut a: [Wide<S>; N], b: [Wide<S>; N]) -> [Wide<S>; N] {
        for sum in 0..N {
            a[sum] = a[sum].plus(b[sum]);
        }
        a
    }

    #[inline(always)]
    fn finish<S: Simd>(sums: [Wide<S>; N], results: Results<'_, S>) {
        let (simd, parts) = (results.simd, N - usize::from(MEAN));
        let divisor = match MEAN {
            true => Product::<Of<f64>>::split(sums[N - 1].total.value(), sums[N - 1].exponent),
            false => Product::<Of<f64>>::identity(simd),
        };
        match parts {
            1 => results.write_real(sums[0].over(divisor)),
            _ => results.write_complex([sums[0].over(divisor), sums[parts - 1].over(divisor)]),
        }
    }
}

type Pairs = Complex<Of<f64>>;

/// Lanes of two operands.
pub trait Operands: Lanes {
    /// The real parts of both, then the imaginary ones, which real operands do not have.
    fn parts<S: Simd>(x: Self::Of<S>) -> [[f64x8<S>; 2]; 2];
}

impl Operands for Pairs {
    #[inline(always)]
    fn parts<S: Simd>(x: [f64x8<S>; 2]) -> [[f64x8<S>; 2]; 2] {
        [x; 2]
    }
}

impl Operands for Complex<Pairs> {
    #[inline(always)]
    fn parts<S: Simd>(x: [[f64x8<S>; 2]; 2]) -> [[f64x8<S>; 2]; 2] {
        x
    }
}

impl Shuffle for Pairs {
    #[inline(always)]
    fn deinterleave<S: Simd>(low: Self::Of<S>, high: Self::Of<S>) -> [Self::Of<S>; 2] {
        let (a, b) = (low[0].deinterleave(high[0]), low[1].deinterleave(high[1]));
        [[a.0, b.0], [a.1, b.1]]
    }
}

/// Sums conj(a) · b, or for a `MEAN` a · b and b, where b is real.
struct Products<L, const N: usize, const MEAN: bool, const SINGLE: bool>(PhantomData<L>);

macro_rules! products {
    ($($lanes:ty),*) => {$(
        impl<const N: usize, const MEAN: bool, const SINGLE: bool> Absorb
            for Products<$lanes, N, MEAN, SINGLE>
        {
            type Lanes = $lanes;
            type State = Sums<N, MEAN>;
            const PICOS: usize = 1500;
    const BLOCK: usize = if SINGLE { 1024 } else { 64 };

            #[inline(always)]
            fn absorb<S: Simd>(
                [sums, _]: Parts<Self::State, S>,
                run: impl Run<S, $lanes>,
                _: &Settings,
            ) -> Parts<Self::State, S> {
                [add_products::<S, $lanes, N, MEAN>(sums, run, SINGLE); 2]
            }
        }
    )*};
}

products!(Pairs, Complex<Pairs>);

#[inline(always)]
fn add_products<S: Simd, L: Operands<Mask<S> = mask64x8<S>>, const N: usize, const MEAN: bool>(
    mut sums: [Wide<S>; N],
    run: impl Run<S, L>,
    in_range: bool,
) -> [Wide<S>; N] {
    macro_rules! add {
        ($sum:expr, $parts:pat => $factors:expr) => {
            sums[$sum] = sums[$sum].with_products(
                run,
                in_range,
                #[inline(always)]
                |x| {
                    let $parts = L::parts(x);
                    $factors
                },
            )
        };
    }
    add!(0, [real, _] => real);
    if MEAN {
        add!(N - 1, [[_, b], _] => [f64x8::splat(b.simd, 1.0), b]);
    }
    if MEAN && N == 3 {
        add!(N / 2, [[_, b], [a, _]] => [a, b]);
    } else if !MEAN && N == 2 {
        add!(0, [_, imaginary] => imaginary);
        add!(N - 1, [[a, _], [_, b]] => [a, b]);
        add!(N - 1, [[_, b], [a, _]] => [-a, b]);
    }
    sums
}

impl Reducer {
    /// Sums conj(a) · b, or with `mean` averages a with the real weights b.
    ///
    /// The operands have the dtype `operand`: `f32`, `f64` or `complex128`. A tile holds their real
    /// numbers in turn, one of a and one of b. The results end up in `result`.
    pub fn of_products(operand: DType, mean: bool, result: DType) -> Reducer {
        type Singles = Interleaved<Cast<f32, f64>>;
        type Doubles = Interleaved<Plain<f64>>;
        macro_rules! kernels {
            ($load:ty, $lanes:ty, $dot:literal, $mean:literal, $single:literal) => {{
                static KERNELS: [Kernels; 2] = [
                    Kernels::of::<$load, Products<$lanes, $dot, false, $single>>(),
                    Kernels::of::<$load, Products<$lanes, $mean, true, $single>>(),
                ];
                &KERNELS[usize::from(mean)]
            }};
        }
        // The input dtype only tells the driver how large a pair is, as nearly as one can.
        let (input, kernels) = match operand {
            DType::F32 => (DType::Complex64, kernels!(Singles, Pairs, 1, 2, true)),
            DType::F64 => (DType::Complex128, kernels!(Doubles, Pairs, 1, 2, false)),
            _ => (DType::Complex128, kernels!(Interleaved<Doubles>, Complex<Pairs>, 2, 3, false)),
        };
        let (form, real) = match result.real() {
            DType::F32 => (Form::Single, DType::F32),
            _ => (Form::Double, DType::F64),
        };
        let output = if operand.is_complex() { real.promote(DType::Complex64) } else { real };
        let settings = Settings { form, ..Settings::default() };
        Reducer { kernels, shortcuts: None, settings, input, output }
    }
}
