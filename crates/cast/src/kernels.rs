//! The kernels that casts are made of.

use crate::formats::{Source, Target};
use axiswise_simd::{prelude::*, *};
use axiswise_span::{Bare, EightBytes, Flags, Map, Pair, Span, Unused, vectorized};
use std::marker::PhantomData;

/// A loop, and the elements in each of its steps.
#[derive(Clone, Copy)]
pub struct Kernel {
    pub run: Dispatch<Span>,
    pub lanes: u8,
}

pub const fn kernel<M: Map>() -> Kernel {
    Kernel { run: vectorized::<M>(), lanes: M::LANES as u8 }
}

/// Implements [`Map`] for an operation with one input.
macro_rules! unary_map {
    ([$($generics:tt)*] $type:ty, $lanes:expr, $(bare: $bare:expr,)?
        |$simd:pat_param, $value:ident: $input:ty| -> $output:ty $body:block) => {
        impl<$($generics)*> Map for $type {
            const LANES: usize = $lanes;
            $(const BARE: Bare = $bare;)?
            type A<S: Simd> = $input;
            type B<S: Simd> = Unused;
            type C<S: Simd> = Unused;
            type Out<S: Simd> = $output;

            #[inline(always)]
            fn apply<S: Simd>($simd: S, $value: $input, _: Unused, _: Unused) -> $output $body
        }
    };
}

/// Converts `LANES` elements that hold sixteen real numbers: sixteen, or eight complex ones.
/// A `COMMON` cast has bare loops.
pub struct Convert<From, To, const LANES: usize, const COMMON: bool = false>(
    PhantomData<(From, To)>,
);

unary_map!([From: Source, To: Target, const LANES: usize, const COMMON: bool] Convert<From, To, LANES, COMMON>,
    LANES, bare: if COMMON { Bare::All } else { Bare::None },
    |simd, x: From::Packed<S>| -> To::Packed<S> { To::narrow(simd, From::widen(x)) });

struct Copied<const SIZE: usize>;

unary_map!([] Copied<1>, 64, bare: Bare::All, |_, x: u8x64<S>| -> u8x64<S> { x });
unary_map!([] Copied<2>, 32, bare: Bare::All, |_, x: u16x32<S>| -> u16x32<S> { x });
unary_map!([] Copied<4>, 16, bare: Bare::All, |_, x: u32x16<S>| -> u32x16<S> { x });
unary_map!([] Copied<8>, 8, bare: Bare::All, |_, x: u64x8<S>| -> u64x8<S> { x });
unary_map!([] Copied<16>, 4, bare: Bare::All, |_, x: u64x8<S>| -> u64x8<S> { x });

/// Bitwise copies, by the logarithm of the element's size.
pub static COPIES: [Kernel; 5] = [
    kernel::<Copied<1>>(),
    kernel::<Copied<2>>(),
    kernel::<Copied<4>>(),
    kernel::<Copied<8>>(),
    kernel::<Copied<16>>(),
];

/// Any byte to 0 or 1.
pub struct ByteToBool;

unary_map!([] ByteToBool, 64, bare: Bare::All, |_, x: u8x64<S>| -> u8x64<S> { x.min(1) });

/// A real float to the complex dtype of its precision.
pub struct ToComplex<T>(PhantomData<T>);

unary_map!([] ToComplex<f32>, 16, |_, x: f32x16<S>| -> Pair<f32x16<S>> { with_zeros(x) });
unary_map!([] ToComplex<f64>, 8, |_, x: f64x8<S>| -> Pair<f64x8<S>> { with_zeros(x) });

#[inline(always)]
fn with_zeros<S: Simd, V: SimdFloat<S>>(real: V) -> Pair<V> {
    let (low, high) = real.interleave(V::splat(real.token(), V::Element::default()));
    Pair(low, high)
}

/// Whether either part is non-zero.
pub struct ComplexToBool<T>(PhantomData<T>);

unary_map!([] ComplexToBool<f32>, 16, |simd, z: Pair<f32x16<S>>| -> u8x16<S> { is_non_zero(z).to_bools(simd) });
unary_map!([] ComplexToBool<f64>, 8, |simd, z: Pair<f64x8<S>>| -> EightBytes { is_non_zero(z).to_bools(simd) });

#[inline(always)]
fn is_non_zero<S: Simd, V: SimdFloat<S>>(Pair(low, high): Pair<V>) -> V::Mask {
    let ((re, im), zero) = (low.deinterleave(high), V::Element::default());
    !(re.simd_eq(zero) & im.simd_eq(zero))
}
