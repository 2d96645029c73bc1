//! Sums and means that skip NaNs, and count the other elements in the same pass.

use crate::loops::{Absorb, Floats, Live, Of, Parts, Results, Run, State, same_place};
use crate::reducer::Settings;
use axiswise_math::Real;
use axiswise_simd::*;
use std::{cell::Cell, marker::PhantomData};

/// `T`, an `Absorb` or its `State`, with a count beside it.
pub struct Counted<T>(PhantomData<T>);

#[derive(Clone, Copy)]
#[repr(C)]
pub struct WithCount<T, S: Simd>(T, f64x8<S>);

impl<T: State<Lanes = Of<f64>>> State for Counted<T> {
    type Of<S: Simd> = WithCount<T::Of<S>, S>;
    type Lanes = Of<f64>;

    #[inline(always)]
    fn identity<S: Simd>(simd: S) -> Self::Of<S> {
        WithCount(T::identity(simd), f64x8::splat(simd, 0.0))
    }

    #[inline(always)]
    fn merge<S: Simd>(a: Self::Of<S>, b: Self::Of<S>) -> Self::Of<S> {
        WithCount(T::merge(a.0, b.0), a.1 + b.1)
    }

    #[inline(always)]
    fn finish<S: Simd>(WithCount(state, count): Self::Of<S>, results: Results<'_, S>) {
        T::finish(state, results.with_lengths(count));
    }
}

impl<A: Absorb<Lanes: Floats, State: State<Lanes = Of<f64>>>> Absorb for Counted<A> {
    type Lanes = A::Lanes;
    type State = Counted<A::State>;
    const BLOCK: usize = A::BLOCK;
    const PICOS: usize = A::PICOS * 3 / 2;

    #[inline(always)]
    fn absorb<S: Simd>(
        [low, high]: Parts<Self::State, S>,
        run: impl Run<S, A::Lanes>,
        settings: &Settings,
    ) -> Parts<Self::State, S> {
        let count = Cell::new(<A::Lanes as Floats>::zero(run.simd()));
        let states = A::absorb([low.0, high.0], Numbers(run, &count), settings);
        let counts = <A::Lanes as Floats>::widen(count.get());
        [WithCount(states[0], low.1 + counts[0]), WithCount(states[1], high.1 + counts[1])]
    }
}

/// A run without its NaNs. Each fold leaves the number of the others in the cell.
#[derive(Clone, Copy)]
struct Numbers<'a, R, V: Copy>(R, &'a Cell<V>);

impl<S: Simd, F: Floats, R: Run<S, F>> Run<S, F> for Numbers<'_, R, F::Real<S>> {
    same_place!();

    #[inline(always)]
    fn whole(self) -> Option<(usize, F::Of<S>)> {
        None
    }

    #[inline(always)]
    fn fold<const WAYS: usize, A: Copy>(
        self,
        start: A,
        step: impl Fn(A, F::Of<S>, Live<F::Mask<S>>) -> A,
        join: impl Fn(A, A) -> A,
    ) -> A {
        let (total, count) = self.0.fold::<WAYS, _>(
            (start, F::zero(self.0.simd())),
            #[inline(always)]
            |(total, count), x, live| {
                let present = Live(Some(live.and(F::real(x).simd_eq(F::real(x)))));
                (step(total, x, present), present.plus(count, count.constant(1.0)))
            },
            #[inline(always)]
            |a, b| (join(a.0, b.0), a.1 + b.1),
        );
        // Every fold gives the same count. Using both keeps the compiler from putting off the first.
        self.1.set(count.max(self.1.get()));
        total
    }
}
