//! The product of `f32`s, which takes in a cache line at each step.

use super::product::{Product, Watched};
use crate::loops::{Absorb, Floats, Live, Of, Parts, Run, State};
use crate::reducer::Settings;
use axiswise_simd::*;

pub struct SingleProduct;

type Wide = Product<Of<f64>>;

#[inline(always)]
fn factors<S: Simd>(x: f32x16<S>, live: Live<mask32x16<S>>) -> [f64x8<S>; 2] {
    Of::<f32>::widen(live.pick(x, f32x16::splat(x.simd, 1.0)))
}

impl Absorb for SingleProduct {
    type Lanes = Of<f32>;
    type State = Wide;
    const BLOCK: usize = 64;
    const PICOS: usize = 700;

    #[inline(always)]
    fn absorb<S: Simd>(
        [low, high]: Parts<Wide, S>,
        run: impl Run<S, Of<f32>>,
        _: &Settings,
    ) -> Parts<Wide, S> {
        let blocks = run.fold::<2, _>(
            [Watched::<S, Of<f64>>::one(run.simd()); 2],
            #[inline(always)]
            |products, x, live| Watched::both_times(products, factors(x, live)),
            #[inline(always)]
            |a, b| [a[0].join(b[0]), a[1].join(b[1])],
        );
        if (blocks[0].is_safe() & blocks[1].is_safe()).all_true() {
            return [Wide::times(low, blocks[0].value()), Wide::times(high, blocks[1].value())];
        }
        std::hint::cold_path();
        let blocks = run.fold::<1, _>(
            [Wide::identity(run.simd()); 2],
            #[inline(always)]
            |[low, high], x, live| {
                let (x, zero) = (factors(x, live), f64x8::splat(x.simd, 0.0));
                [
                    Wide::gather(low, Wide::split(x[0], zero)),
                    Wide::gather(high, Wide::split(x[1], zero)),
                ]
            },
            #[inline(always)]
            |only, _| only,
        );
        [Wide::merge(low, blocks[0]), Wide::merge(high, blocks[1])]
    }
}
