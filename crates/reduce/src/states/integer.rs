//! Sums, products and counts in integers.

use super::word::Word;
use crate::loops::{Absorb, Live, Of, Parts, Results, Run, State, pattern, select};
use crate::reducer::{Form, Settings};
use axiswise_simd::*;
use std::marker::PhantomData;

/// A sum or a product that wraps at 64 bits.
pub struct Wrapping<const PRODUCT: bool>;

impl<const PRODUCT: bool> State for Wrapping<PRODUCT> {
    type Of<S: Simd> = i64x8<S>;
    type Lanes = Of<i64>;

    #[inline(always)]
    fn identity<S: Simd>(simd: S) -> i64x8<S> {
        i64x8::splat(simd, PRODUCT.into())
    }

    #[inline(always)]
    fn merge<S: Simd>(a: i64x8<S>, b: i64x8<S>) -> i64x8<S> {
        if PRODUCT { a * b } else { a + b }
    }

    #[inline(always)]
    fn finish<S: Simd>(total: i64x8<S>, results: Results<'_, S>) {
        match PRODUCT || results.settings.form == Form::Integer {
            true => results.write(total),
            false => results.write_real(results.divide(total.to_float())),
        }
    }
}

/// What an element adds to a sum. In 32-bit lanes it has at most 16 bits.
pub trait Term<W: Word>: 'static {
    fn of<S: Simd>(x: W::Ints<S>, settings: &Settings) -> W::Ints<S>;
}

pub struct Itself;

impl<W: Word> Term<W> for Itself {
    #[inline(always)]
    fn of<S: Simd>(x: W::Ints<S>, _: &Settings) -> W::Ints<S> {
        x
    }
}

/// One for a byte that is not zero.
pub struct Truth;

impl Term<Of<i32>> for Truth {
    #[inline(always)]
    fn of<S: Simd>(x: i32x16<S>, _: &Settings) -> i32x16<S> {
        // Knowing the limit, the compiler would compare and widen a mask instead.
        x.min(opaque(1) as i32)
    }
}

/// One for an element whose kept bits lie from the offset to the limit.
pub struct InRange;

impl<W: Word> Term<W> for InRange {
    #[inline(always)]
    fn of<S: Simd>(x: W::Ints<S>, settings: &Settings) -> W::Ints<S> {
        let simd = x.token();
        let keep: W::Ints<S> = pattern(simd, settings.keep);
        let first: W::Ints<S> = pattern(simd, settings.offset);
        let span = (pattern::<S, W::Ints<S>>(simd, settings.limit) - first).cast_unsigned();
        let zero: W::Ints<S> = pattern(simd, 0);
        select(((x & keep) - first).cast_unsigned().simd_le(span), zero - !zero, zero)
    }
}

pub struct Terms<W, T>(PhantomData<(W, T)>);
pub type IntegerSum<W> = Terms<W, Itself>;
pub type Count<W> = Terms<W, InRange>;

impl<W: Word, T: Term<W>> Terms<W, T> {
    #[inline(always)]
    pub fn add<S: Simd>(
        total: W::Ints<S>,
        x: W::Of<S>,
        live: Live<W::Mask<S>>,
        settings: &Settings,
    ) -> W::Ints<S> {
        live.plus(total, T::of(W::ints(x), settings))
    }
}

impl<W: Word, T: Term<W>> Absorb for Terms<W, T> {
    type Lanes = W;
    type State = Wrapping<false>;
    /// Short enough for 32-bit lanes.
    const BLOCK: usize = 128;

    #[inline(always)]
    fn absorb<S: Simd>(
        [low, high]: [i64x8<S>; 2],
        run: impl Run<S, W>,
        settings: &Settings,
    ) -> [i64x8<S>; 2] {
        let block = W::widen(run.fold::<4, _>(
            pattern::<S, W::Ints<S>>(run.simd(), 0),
            #[inline(always)]
            |total, x, live| Self::add(total, x, live, settings),
            #[inline(always)]
            |a, b| a + b,
        ));
        [low + block[0], high + block[1]]
    }
}

pub struct IntegerProduct;

impl Absorb for IntegerProduct {
    type Lanes = Of<i64>;
    type State = Wrapping<true>;
    const BLOCK: usize = 128;

    #[inline(always)]
    fn absorb<S: Simd>(
        [product, _]: [i64x8<S>; 2],
        run: impl Run<S, Of<i64>>,
        _: &Settings,
    ) -> [i64x8<S>; 2] {
        let block = run.fold::<4, _>(
            i64x8::splat(run.simd(), 1),
            #[inline(always)]
            |product, x, live| live.pick(product * x, product),
            Wrapping::<true>::merge,
        );
        [product * block; 2]
    }
}

/// Four bytes have a product of 32 bits, so most multiplications have twice the lanes.
pub struct ByteProduct;

impl Absorb for ByteProduct {
    type Lanes = Of<i32>;
    type State = Wrapping<true>;
    const BLOCK: usize = 128;

    #[inline(always)]
    fn absorb<S: Simd>(
        [low, high]: [i64x8<S>; 2],
        run: impl Run<S, Of<i32>>,
        _: &Settings,
    ) -> [i64x8<S>; 2] {
        let (simd, one) = (run.simd(), i32x16::splat(run.simd(), 1));
        // Even and odd lanes, which need no shuffle to widen.
        #[inline(always)]
        fn widened<S: Simd>(quads: i32x16<S>, [even, odd]: [u64x8<S>; 2]) -> [u64x8<S>; 2] {
            let pairs: u64x8<S> = quads.bitcast();
            [even * (pairs & 0xFFFF_FFFF), odd * (pairs >> 32)]
        }
        let (quads, _, wide) = run.fold::<1, _>(
            (one, 0u32, [u64x8::splat(simd, 1); 2]),
            #[inline(always)]
            |(quads, count, wide), x, live| match live.pick(quads * x, quads) {
                quads if count == 3 => (one, 0, widened(quads, wide)),
                quads => (quads, count + 1, wide),
            },
            #[inline(always)]
            |only, _| only,
        );
        let [even, odd] = widened(quads, wide);
        let (first, second) = even.cast_signed().interleave(odd.cast_signed());
        [low * first, high * second]
    }
}

/// A sum of 128 bits: the low word, then the high one.
pub struct Exact;

impl State for Exact {
    type Of<S: Simd> = [i64x8<S>; 2];
    type Lanes = Of<i64>;

    #[inline(always)]
    fn identity<S: Simd>(simd: S) -> Self::Of<S> {
        [i64x8::splat(simd, 0); 2]
    }

    #[inline(always)]
    fn merge<S: Simd>(a: Self::Of<S>, b: Self::Of<S>) -> Self::Of<S> {
        let low = a[0] + b[0];
        let carry = low.cast_unsigned().simd_lt(a[0].cast_unsigned());
        [low, a[1] + b[1] - carry.to_vector()]
    }

    #[inline(always)]
    fn finish<S: Simd>([low, high]: Self::Of<S>, results: Results<'_, S>) {
        // With the low word read as signed, the two cannot cancel.
        let high: f64x8<S> = (high - (low >> 63)).to_float();
        let total = high * (1u128 << 64) as f64 + low.to_float::<f64x8<S>>();
        results.write_real(results.divide(total));
    }
}

pub struct ExactSum<const SIGNED: bool>;

impl<const SIGNED: bool> Absorb for ExactSum<SIGNED> {
    type Lanes = Of<i64>;
    type State = Exact;
    const BLOCK: usize = 128;

    #[inline(always)]
    fn absorb<S: Simd>(
        [total, _]: Parts<Exact, S>,
        run: impl Run<S, Of<i64>>,
        _: &Settings,
    ) -> Parts<Exact, S> {
        let zero = i64x8::splat(run.simd(), 0);
        let [wrapped, upper] = run.fold::<2, _>(
            [zero; 2],
            #[inline(always)]
            |[wrapped, upper], x, live| {
                let x = live.or_zero(x);
                let half = if SIGNED { x >> 32 } else { (x.cast_unsigned() >> 32).cast_signed() };
                [wrapped + x, upper + half]
            },
            #[inline(always)]
            |a, b| [a[0] + b[0], a[1] + b[1]],
        );
        let block = Exact::merge([upper << 32, upper >> 32], [wrapped - (upper << 32), zero]);
        [Exact::merge(total, block); 2]
    }
}
