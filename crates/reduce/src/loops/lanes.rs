//! The kinds of vectors that reductions work on.

use crate::reducer::Settings;
use axiswise_math::Real;
use axiswise_simd::*;
use std::marker::PhantomData;

/// One step's worth of values.
pub trait Lanes: 'static {
    type Of<S: Simd>: Copy;
    type Mask<S: Simd>: SimdMask<S>;
    const LEN: usize;

    /// The lanes that a reduction which skips values still takes.
    fn admitted<S: Simd>(values: Self::Of<S>, settings: &Settings) -> Self::Mask<S>;
}

/// Lanes that fill one 64-byte vector.
pub trait Vectors: Lanes {
    /// Signed integers of the lanes' width.
    type Ints<S: Simd>: SimdInt<S, ByteVector = u8x64<S>, Mask = Self::Mask<S>>;

    /// Each lane's own number.
    fn iota<S: Simd>(simd: S) -> Self::Ints<S>;
}

/// A vector with the same eight bytes throughout.
#[inline(always)]
pub fn pattern<S: Simd, V: SimdBase<S, ByteVector = u8x64<S>>>(simd: S, bits: u64) -> V {
    u64x8::splat(simd, bits).bitcast()
}

/// Lanes of `T`, a vector of them.
pub struct Of<T>(PhantomData<T>);

macro_rules! lanes {
    ($($element:ty: $vector:ident, $ints:ident, $mask:ident,
        |$values:ident, $settings:ident| $admitted:expr;)*) => {$(
        impl Lanes for Of<$element> {
            type Of<S: Simd> = $vector<S>;
            type Mask<S: Simd> = $mask<S>;
            const LEN: usize = VECTOR_BYTES / size_of::<$element>();

            #[inline(always)]
            fn admitted<S: Simd>($values: $vector<S>, $settings: &Settings) -> $mask<S> {
                $admitted
            }
        }

        impl Vectors for Of<$element> {
            type Ints<S: Simd> = $ints<S>;

            #[inline(always)]
            fn iota<S: Simd>(simd: S) -> $ints<S> {
                $ints::from_fn(simd, |lane| lane as _)
            }
        }
    )*};
}

lanes! {
    i8: i8x64, i8x64, mask8x64, |x, settings| within_limit(x, settings);
    i16: i16x32, i16x32, mask16x32, |x, settings| within_limit(x, settings);
    i32: i32x16, i32x16, mask32x16, |x, settings| within_limit(x, settings);
    i64: i64x8, i64x8, mask64x8, |x, settings| within_limit(x, settings);
    f32: f32x16, i32x16, mask32x16,
        |x, settings| x.abs().simd_le(if settings.finite { f32::MAX } else { f32::INFINITY });
    f64: f64x8, i64x8, mask64x8,
        |x, settings| x.abs().simd_le(if settings.finite { f64::MAX } else { f64::INFINITY });
}

#[inline(always)]
fn within_limit<S: Simd, V: SimdInt<S, ByteVector = u8x64<S>>>(
    x: V,
    settings: &Settings,
) -> V::Mask {
    let simd = x.token();
    (x & pattern::<S, V>(simd, settings.keep)).simd_le(pattern::<S, V>(simd, settings.limit))
}

/// Real parts, then imaginary ones.
pub struct Complex<L>(PhantomData<L>);

impl<L: Lanes> Lanes for Complex<L> {
    type Of<S: Simd> = [L::Of<S>; 2];
    type Mask<S: Simd> = L::Mask<S>;
    const LEN: usize = L::LEN;

    #[inline(always)]
    fn admitted<S: Simd>([re, im]: Self::Of<S>, settings: &Settings) -> L::Mask<S> {
        L::admitted(re, settings) & L::admitted(im, settings)
    }
}

/// Lanes of `f32` or `f64`, with a vector type that generic code can compute on.
pub trait Floats: Vectors {
    type Real<S: Simd>: Real<S, Mask = Self::Mask<S>, ByteVector = u8x64<S>>;

    fn real<S: Simd>(x: Self::Of<S>) -> Self::Real<S>;
    /// The first eight lanes and the last eight.
    fn widen<S: Simd>(x: Self::Real<S>) -> [f64x8<S>; 2];
    fn narrow<S: Simd>(halves: [f64x8<S>; 2]) -> Self::Real<S>;

    #[inline(always)]
    fn zero<S: Simd>(simd: S) -> Self::Real<S> {
        Self::Real::splat(simd, Default::default())
    }
}

impl Floats for Of<f32> {
    type Real<S: Simd> = f32x16<S>;

    #[inline(always)]
    fn real<S: Simd>(x: f32x16<S>) -> f32x16<S> {
        x
    }

    #[inline(always)]
    fn widen<S: Simd>(x: f32x16<S>) -> [f64x8<S>; 2] {
        let (low, high) = x.split();
        [low.extend(), high.extend()]
    }

    #[inline(always)]
    fn narrow<S: Simd>([low, high]: [f64x8<S>; 2]) -> f32x16<S> {
        f32x8::shorten(low).combine(f32x8::shorten(high))
    }
}

impl Floats for Of<f64> {
    type Real<S: Simd> = f64x8<S>;

    #[inline(always)]
    fn real<S: Simd>(x: f64x8<S>) -> f64x8<S> {
        x
    }

    #[inline(always)]
    fn widen<S: Simd>(x: f64x8<S>) -> [f64x8<S>; 2] {
        [x; 2]
    }

    #[inline(always)]
    fn narrow<S: Simd>([x, _]: [f64x8<S>; 2]) -> f64x8<S> {
        x
    }
}
