//! The kernels that casts are made of.

use crate::formats::{Source, Target};
use axiswise_dtype::Complex;
use axiswise_simd::{prelude::*, *};
use axiswise_span::{Map, Pair, Span, Unused, for_each, vectorized};
use std::marker::PhantomData;

/// Implements [`Map`] for an operation with one input.
macro_rules! unary_map {
    ([$($generics:tt)*] $type:ty, $lanes:expr,
        |$simd:pat_param, $value:ident: $input:ty| -> $output:ty $body:block) => {
        impl<$($generics)*> Map for $type {
            const LANES: usize = $lanes;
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
pub struct Convert<From, To, const LANES: usize = 16>(PhantomData<(From, To)>);

unary_map!([From: Source, To: Target, const LANES: usize] Convert<From, To, LANES>, LANES,
    |simd, x: From::Packed<S>| -> To::Packed<S> { To::narrow(simd, From::widen(x)) });

struct CopyBytes<const SIZE: usize>;

unary_map!([const SIZE: usize] CopyBytes<SIZE>, VECTOR_BYTES / SIZE,
    |_, x: u8x64<S>| -> u8x64<S> { x });

/// Bitwise copies, by the logarithm of the element's size.
pub const COPIES: [Dispatch<Span>; 5] = [
    vectorized::<CopyBytes<1>>(),
    vectorized::<CopyBytes<2>>(),
    vectorized::<CopyBytes<4>>(),
    vectorized::<CopyBytes<8>>(),
    vectorized::<CopyBytes<16>>(),
];

/// Any byte to 0 or 1.
pub struct ByteToBool;

unary_map!([] ByteToBool, 64, |_, x: u8x64<S>| -> u8x64<S> { x.min(1) });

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
pub const fn complex_to_bool<T: Copy + Default + PartialEq>() -> Dispatch<Span> {
    // SAFETY: the span holds complex floats, for which any bytes are valid.
    Dispatch::scalar(|span| unsafe {
        for_each(span, |z: Complex<T>, (), ()| z.re != T::default() || z.im != T::default())
    })
}
