//! What a scan has to define.

use axiswise_lane::Settings;
use axiswise_reduce::loops::Lanes;
use axiswise_simd::Simd;
use std::marker::PhantomData;

pub type Values<R, S> = <<R as Running>::Lanes as Lanes>::Of<S>;

/// A running total. Plain arithmetic joins the terms within a vector, and a carry that neither
/// overflows nor drifts holds all that came before.
pub trait Running: 'static {
    type Lanes: Lanes;
    /// One or more 64-byte vectors.
    type Carry<S: Simd>: Copy;
    /// The time of one vector, in picoseconds.
    const PICOS: usize;

    /// The carry of no elements.
    fn start<S: Simd>(simd: S) -> Self::Carry<S>;

    /// The term that changes nothing.
    fn neutral<S: Simd>(simd: S) -> Values<Self, S>;

    /// Turns elements into terms for `carry`.
    fn terms<S: Simd>(
        carry: Self::Carry<S>,
        x: Values<Self, S>,
        settings: &Settings,
    ) -> Values<Self, S>;

    fn combine<S: Simd>(a: Values<Self, S>, b: Values<Self, S>) -> Values<Self, S>;

    /// The carry with one more term, which may be the combination of a vector's.
    fn advance<S: Simd>(carry: Self::Carry<S>, term: Values<Self, S>) -> Self::Carry<S>;

    /// The result of the carry, and of one more term if there is one.
    fn result<S: Simd>(
        carry: Self::Carry<S>,
        term: Option<Values<Self, S>>,
        settings: &Settings,
    ) -> Values<Self, S>;

    /// The carry of the elements of both.
    fn merge<S: Simd>(a: Self::Carry<S>, b: Self::Carry<S>) -> Self::Carry<S>;

    /// Advances by the `total` of a vector, if its `prefixes` prove that no check is needed.
    #[inline(always)]
    fn shortcut<S: Simd>(
        _: Self::Carry<S>,
        _prefixes: Values<Self, S>,
        _total: Values<Self, S>,
    ) -> Option<Self::Carry<S>> {
        None
    }

    /// Each element as a carry of its own, if any is too large or small for plain arithmetic.
    #[inline(always)]
    fn outliers<S: Simd>(_: Values<Self, S>) -> Option<Self::Carry<S>> {
        None
    }
}

/// An operation whose carry is just another term.
pub trait Monoid: 'static {
    type Lanes: Lanes;

    fn neutral<S: Simd>(simd: S) -> Of<Self, S>;

    fn combine<S: Simd>(a: Of<Self, S>, b: Of<Self, S>) -> Of<Self, S>;

    #[inline(always)]
    fn encode<S: Simd>(x: Of<Self, S>, _: &Settings) -> Of<Self, S> {
        x
    }

    #[inline(always)]
    fn decode<S: Simd>(term: Of<Self, S>, _: &Settings) -> Of<Self, S> {
        term
    }
}

type Of<M, S> = <<M as Monoid>::Lanes as Lanes>::Of<S>;

/// The scan of a monoid.
pub struct Simple<M>(PhantomData<M>);

impl<M: Monoid> Running for Simple<M> {
    type Lanes = M::Lanes;
    type Carry<S: Simd> = Of<M, S>;
    const PICOS: usize = 900;

    #[inline(always)]
    fn start<S: Simd>(simd: S) -> Of<M, S> {
        M::neutral(simd)
    }

    #[inline(always)]
    fn neutral<S: Simd>(simd: S) -> Of<M, S> {
        M::neutral(simd)
    }

    #[inline(always)]
    fn terms<S: Simd>(_: Of<M, S>, x: Of<M, S>, settings: &Settings) -> Of<M, S> {
        M::encode(x, settings)
    }

    #[inline(always)]
    fn combine<S: Simd>(a: Of<M, S>, b: Of<M, S>) -> Of<M, S> {
        M::combine(a, b)
    }

    #[inline(always)]
    fn advance<S: Simd>(carry: Of<M, S>, term: Of<M, S>) -> Of<M, S> {
        M::combine(carry, term)
    }

    #[inline(always)]
    fn result<S: Simd>(carry: Of<M, S>, term: Option<Of<M, S>>, settings: &Settings) -> Of<M, S> {
        match term {
            Some(term) => M::decode(M::combine(carry, term), settings),
            None => M::decode(carry, settings),
        }
    }

    #[inline(always)]
    fn merge<S: Simd>(a: Of<M, S>, b: Of<M, S>) -> Of<M, S> {
        M::combine(a, b)
    }
}
