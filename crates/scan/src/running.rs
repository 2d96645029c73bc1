//! What a scan has to define.

use axiswise_lane::Settings;
use axiswise_reduce::loops::Lanes;
use axiswise_simd::Simd;
use std::marker::PhantomData;

pub type Values<R, S> = <<R as Running>::Lanes as Lanes>::Of<S>;

/// A running total. Its carry neither overflows nor drifts, and has one part that plain arithmetic
/// moves on for a few vectors at a time.
pub trait Running: 'static {
    type Lanes: Lanes;
    /// One or more 64-byte vectors.
    type Carry<S: Simd>: Copy;
    /// The time of one vector, in picoseconds.
    const PICOS: usize;
    /// Whether no result depends on the order of operations.
    const EXACT: bool = false;
    /// Whether plain arithmetic is always sound. If not, a column's roundings may depend on the
    /// others in its vector.
    const UNCHECKED: bool = false;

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

    /// The part of the carry that terms are combined with.
    fn running<S: Simd>(carry: &mut Self::Carry<S>) -> &mut Values<Self, S>;

    /// The result of the carry, if that part were `running`.
    fn result<S: Simd>(
        carry: Self::Carry<S>,
        running: Values<Self, S>,
        settings: &Settings,
    ) -> Values<Self, S>;

    /// The carry of the elements of both.
    fn merge<S: Simd>(a: Self::Carry<S>, b: Self::Carry<S>) -> Self::Carry<S>;

    /// As [`merge`](Self::merge), for up to a vector's worth of carries that have just been made
    /// or merged. What it gives is only fit to be merged.
    #[inline(always)]
    fn join<S: Simd>(a: Self::Carry<S>, b: Self::Carry<S>) -> Self::Carry<S> {
        Self::merge(a, b)
    }

    /// Whether `terms` leave `running` as it is. It may always say no.
    #[inline(always)]
    fn absorbs<S: Simd>(_running: Values<Self, S>, _terms: Values<Self, S>) -> bool {
        false
    }

    /// Keeps rounding errors from adding up, once every few vectors.
    #[inline(always)]
    fn settle<S: Simd>(carry: Self::Carry<S>) -> Self::Carry<S> {
        carry
    }

    /// Whether plain arithmetic is sure to have been right, where it led from `before` and `terms`
    /// to `runs`. Only the first `count` lanes matter, and the others' elements were zeros. Terms
    /// were taken one by one, unless they were `grouped` first.
    #[inline(always)]
    fn is_sound<S: Simd>(
        _before: Values<Self, S>,
        _terms: &[Values<Self, S>],
        _runs: &[Values<Self, S>],
        _count: Option<usize>,
        _grouped: bool,
    ) -> bool {
        true
    }

    /// Each element as a carry to be joined or merged, if any is too large or small for plain
    /// arithmetic.
    #[inline(always)]
    fn outliers<S: Simd>(_: Values<Self, S>) -> Option<Self::Carry<S>> {
        None
    }

    /// Makes a carry fit for another vector without outliers, after one that was not sound.
    #[inline(always)]
    fn recover<S: Simd>(carry: Self::Carry<S>) -> Self::Carry<S> {
        carry
    }
}

/// An operation whose carry is just another term. The methods are those of [`Running`].
pub trait Monoid: 'static {
    type Lanes: Lanes;
    const EXACT: bool = true;

    fn neutral<S: Simd>(simd: S) -> Of<Self, S>;

    fn combine<S: Simd>(a: Of<Self, S>, b: Of<Self, S>) -> Of<Self, S>;

    #[inline(always)]
    fn absorbs<S: Simd>(_running: Of<Self, S>, _terms: Of<Self, S>) -> bool {
        false
    }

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
    const EXACT: bool = M::EXACT;
    const UNCHECKED: bool = true;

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
    fn running<S: Simd>(carry: &mut Of<M, S>) -> &mut Of<M, S> {
        carry
    }

    #[inline(always)]
    fn result<S: Simd>(_: Of<M, S>, running: Of<M, S>, settings: &Settings) -> Of<M, S> {
        M::decode(running, settings)
    }

    #[inline(always)]
    fn merge<S: Simd>(a: Of<M, S>, b: Of<M, S>) -> Of<M, S> {
        M::combine(a, b)
    }

    #[inline(always)]
    fn absorbs<S: Simd>(running: Of<M, S>, terms: Of<M, S>) -> bool {
        M::absorbs(running, terms)
    }
}
