//! Sums of floats and of their squares.

use super::precision::{Double, Precision, Single};
use super::scale::{LARGE, PowerOfTwo, Scale};
use super::single_moments::SMALLEST_SQUARES;
use super::total::Total;
use crate::loops::{Absorb, Floats, Live, Of, Parts, Results, Run, State};
use crate::reducer::Settings;
use axiswise_simd::*;
use std::marker::PhantomData;

/// The sum of the data, or of its squares.
pub struct Powers<P, const SQUARED: bool>(PhantomData<P>);

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Scaled<T, F> {
    pub total: T,
    pub scale: F,
}

impl<P: Precision, const SQUARED: bool> Powers<P, SQUARED> {
    #[inline(always)]
    fn total_at<S: Simd>(state: <Self as State>::Of<S>, scale: P::Scale<S>) -> P::Total<S> {
        let ratio = scale.over(state.scale);
        if SQUARED { state.total.scaled(ratio).scaled(ratio) } else { state.total.scaled(ratio) }
    }

    /// Like `merge`, for the spreads of two parts. A constant part may be far larger than the
    /// other, and must not set the scale.
    #[inline(always)]
    pub fn add_spreads<S: Simd>(
        a: <Self as State>::Of<S>,
        b: <Self as State>::Of<S>,
    ) -> <Self as State>::Of<S> {
        let a = Scaled { scale: a.scale.unless(a.total.value().simd_eq(0.0)), ..a };
        let b = Scaled { scale: b.scale.unless(b.total.value().simd_eq(0.0)), ..b };
        Self::merge(a, b)
    }

    /// The sum or mean of first powers.
    #[inline(always)]
    pub fn sum<S: Simd>(state: <Self as State>::Of<S>, results: Results<'_, S>) -> f64x8<S> {
        state.scale.undo(results.divide(state.total.value()))
    }

    /// Writes `squares`, which are at the square of `scale`, or their roots.
    #[inline(always)]
    pub fn write_squares<S: Simd>(squares: f64x8<S>, scale: P::Scale<S>, results: Results<'_, S>) {
        let once = if results.settings.roots { squares.sqrt() } else { scale.undo(squares) };
        results.write_real(scale.undo(once));
    }
}

impl<P: Precision, const SQUARED: bool> State for Powers<P, SQUARED> {
    type Of<S: Simd> = Scaled<P::Total<S>, P::Scale<S>>;
    type Lanes = Of<f64>;

    #[inline(always)]
    fn identity<S: Simd>(simd: S) -> Self::Of<S> {
        Scaled { total: Total::of(f64x8::splat(simd, 0.0)), scale: Scale::initial(simd) }
    }

    #[inline(always)]
    fn merge<S: Simd>(a: Self::Of<S>, b: Self::Of<S>) -> Self::Of<S> {
        let scale = a.scale.covering(b.scale);
        Scaled { total: Self::total_at(a, scale).join(Self::total_at(b, scale)), scale }
    }

    #[inline(always)]
    fn finish<S: Simd>(state: Self::Of<S>, results: Results<'_, S>) {
        match SQUARED {
            true => Self::write_squares(results.divide(state.total.value()), state.scale, results),
            false => results.write_real(Self::sum(state, results)),
        }
    }
}

#[inline(always)]
pub fn add_power<S: Simd, V: SimdFloat<S>, const SQUARED: bool>(total: V, x: V) -> V {
    if SQUARED { fma(x, x, total) } else { total + x }
}

#[inline(always)]
fn add<V: std::ops::Add<Output = V>>(a: V, b: V) -> V {
    a + b
}

/// The plain sum of a run or of its squares.
#[inline(always)]
fn plain_powers<S: Simd, F: Floats, const SQUARED: bool>(run: impl Run<S, F>) -> F::Real<S> {
    run.fold::<4, _>(
        F::zero(run.simd()),
        #[inline(always)]
        |total, x, live| add_power::<S, _, SQUARED>(total, live.or_zero(F::real(x))),
        add,
    )
}

/// The lanes whose elements all are `value`, which is finite there.
#[inline(always)]
pub fn all_equal<S: Simd, F: Floats>(run: impl Run<S, F>, value: F::Real<S>) -> F::Mask<S> {
    let zero = F::zero(run.simd());
    let differences = run.fold::<1, _>(
        zero.to_bits(),
        #[inline(always)]
        |seen, x, live| seen | live.or_zero(F::real(x) - value).to_bits(),
        #[inline(always)]
        |only, _| only,
    );
    F::Real::from_bits(differences).simd_eq(zero)
}

pub struct DoublePowers<const SQUARED: bool>;

impl<const SQUARED: bool> Absorb for DoublePowers<SQUARED> {
    type Lanes = Of<f64>;
    type State = Powers<Double, SQUARED>;
    const BLOCK: usize = 64;

    #[inline(always)]
    fn absorb<S: Simd>(
        [state, _]: Parts<Self::State, S>,
        run: impl Run<S, Of<f64>>,
        _: &Settings,
    ) -> Parts<Self::State, S> {
        let simd = run.simd();
        let zero = f64x8::splat(simd, 0.0);
        let plain = plain_powers::<S, _, SQUARED>(run);
        // A sum is exact where it underflows, so only squares need the larger scale.
        let mut safe = plain.abs().simd_le(LARGE);
        let mut scale = PowerOfTwo::for_huge(simd, !safe);
        let large = plain.simd_ge(1.0 / LARGE);
        if SQUARED && !large.all_true() {
            let empty = all_equal(run, zero);
            (scale, safe) = (scale.unless(empty), safe & (large | empty));
        }
        scale = state.scale.covering(scale);
        let mut block = if SQUARED { scale.apply(scale.apply(plain)) } else { scale.apply(plain) };
        if !safe.all_true() {
            std::hint::cold_path();
            if SQUARED {
                scale = state.scale.covering(PowerOfTwo::of(run));
            }
            block = run.fold::<2, _>(
                zero,
                #[inline(always)]
                |total, x, live| add_power::<S, _, SQUARED>(total, scale.apply(live.or_zero(x))),
                add,
            );
        }
        [Scaled { total: Self::State::total_at(state, scale).plus(block), scale }; 2]
    }
}

/// Adds a block's `f32` totals to the states, or sums it again in `f64` if they are not `safe`.
#[inline(always)]
fn carry<S: Simd, const SQUARED: bool>(
    [low, high]: Parts<Powers<Single, SQUARED>, S>,
    run: impl Run<S, Of<f32>>,
    block: f32x16<S>,
    safe: mask32x16<S>,
) -> Parts<Powers<Single, SQUARED>, S> {
    let mut wide = Of::<f32>::widen(block);
    if !safe.all_true() {
        std::hint::cold_path();
        wide = run.fold::<1, _>(
            [f64x8::splat(run.simd(), 0.0); 2],
            #[inline(always)]
            |totals, x, live: Live<_>| {
                let x = Of::<f32>::widen(live.or_zero(x));
                [
                    add_power::<S, _, SQUARED>(totals[0], x[0]),
                    add_power::<S, _, SQUARED>(totals[1], x[1]),
                ]
            },
            #[inline(always)]
            |only, _| only,
        );
    }
    [Scaled { total: low.total + wide[0], ..low }, Scaled { total: high.total + wide[1], ..high }]
}

pub struct SingleSum;

impl Absorb for SingleSum {
    type Lanes = Of<f32>;
    type State = Powers<Single, false>;
    /// No element is rounded more than seven times.
    const BLOCK: usize = 16;

    #[inline(always)]
    fn absorb<S: Simd>(
        states: Parts<Self::State, S>,
        run: impl Run<S, Of<f32>>,
        _: &Settings,
    ) -> Parts<Self::State, S> {
        let block = run.fold::<4, _>(
            f32x16::splat(run.simd(), -0.0),
            #[inline(always)]
            |total, x, live| live.plus(total, x),
            add,
        );
        Self::carry(states, run, block)
    }
}

impl SingleSum {
    /// Adds the plain total of a `run` to the states.
    #[inline(always)]
    pub fn carry<S: Simd>(
        states: Parts<Powers<Single, false>, S>,
        run: impl Run<S, Of<f32>>,
        block: f32x16<S>,
    ) -> Parts<Powers<Single, false>, S> {
        carry::<S, false>(states, run, block, block.abs().simd_le(f32::MAX))
    }
}

pub struct SingleSquares;

impl Absorb for SingleSquares {
    type Lanes = Of<f32>;
    type State = Powers<Single, true>;
    const BLOCK: usize = 64;

    #[inline(always)]
    fn absorb<S: Simd>(
        states: Parts<Self::State, S>,
        run: impl Run<S, Of<f32>>,
        _: &Settings,
    ) -> Parts<Self::State, S> {
        let block = plain_powers::<S, _, true>(run);
        // Only a NaN makes a NaN of squares, so it passes both tests.
        let mut exact = !block.simd_lt(SMALLEST_SQUARES);
        if !exact.all_true() {
            exact |= all_equal(run, f32x16::splat(run.simd(), 0.0));
        }
        carry::<S, true>(states, run, block, exact & !block.simd_gt(f32::MAX))
    }
}
