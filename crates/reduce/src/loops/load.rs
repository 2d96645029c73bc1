//! How stored elements become the vectors that a reduction works on.

use crate::reducer::Settings;
use axiswise_dtype::{bf16, f16};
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

/// A way from memory to lanes.
pub trait Load: 'static {
    type Lanes: Lanes;
    /// The bytes of a stored element.
    const SIZE: usize;

    /// Loads a whole step, or its first `count` elements.
    ///
    /// # Safety
    /// `source` is readable for those elements.
    unsafe fn load<S: Simd>(
        simd: S,
        source: *const u8,
        count: Option<usize>,
    ) -> <Self::Lanes as Lanes>::Of<S>;
}

/// Reads elements stored as `T` into lanes of `L`.
pub struct Cast<T, L>(PhantomData<(T, L)>);

/// Reads elements into lanes of their own width.
pub type Plain<T> = Cast<T, T>;

macro_rules! loads {
    ($($stored:ty => $lane:ty, |$packed:ident: $vector:ident| $convert:expr;)*) => {$(
        impl Load for Cast<$stored, $lane> {
            type Lanes = Of<$lane>;
            const SIZE: usize = size_of::<$stored>();

            #[inline(always)]
            unsafe fn load<S: Simd>(
                simd: S,
                source: *const u8,
                count: Option<usize>,
            ) -> <Of<$lane> as Lanes>::Of<S> {
                // SAFETY: the caller's promise.
                let $packed: $vector<S> = unsafe { read(simd, source, count) };
                $convert
            }
        }
    )*};
}

loads! {
    i8 => i8, |x: i8x64| x;
    i16 => i16, |x: i16x32| x;
    i32 => i32, |x: i32x16| x;
    i64 => i64, |x: i64x8| x;
    f32 => f32, |x: f32x16| x;
    f64 => f64, |x: f64x8| x;
    u8 => i32, |x: u8x16| x.extend().extend().cast_signed();
    i8 => i32, |x: i8x16| x.extend().extend();
    u16 => i32, |x: u16x16| x.extend().cast_signed();
    i16 => i32, |x: i16x16| x.extend();
    u32 => i64, |x: u32x8| x.extend().cast_signed();
    i32 => i64, |x: i32x8| x.extend();
    bf16 => f32, |x: u16x16| bf16::unpack(x);
    f16 => f32, |x: u16x16| f16::unpack(x);
    f32 => f64, |x: f32x8| x.extend();
    bf16 => f64, |x: u16x8| bf16::unpack(x.combine(x)).split().0.extend();
    f16 => f64, |x: u16x8| f16::unpack(x.combine(x)).split().0.extend();
}

/// Reads complex elements, each of whose parts `L` reads.
pub struct Interleaved<L>(PhantomData<L>);

/// Lanes that are a vector, which can therefore be shuffled.
pub trait Shuffle: Lanes {
    fn deinterleave<S: Simd>(low: Self::Of<S>, high: Self::Of<S>) -> [Self::Of<S>; 2];
}

impl Shuffle for Of<f32> {
    #[inline(always)]
    fn deinterleave<S: Simd>(low: f32x16<S>, high: f32x16<S>) -> [f32x16<S>; 2] {
        [low.unzip_low(high), low.unzip_high(high)]
    }
}

impl Shuffle for Of<f64> {
    #[inline(always)]
    fn deinterleave<S: Simd>(low: f64x8<S>, high: f64x8<S>) -> [f64x8<S>; 2] {
        [low.unzip_low(high), low.unzip_high(high)]
    }
}

impl<L: Load<Lanes: Shuffle>> Load for Interleaved<L> {
    type Lanes = Complex<L::Lanes>;
    const SIZE: usize = 2 * L::SIZE;

    #[inline(always)]
    unsafe fn load<S: Simd>(
        simd: S,
        source: *const u8,
        count: Option<usize>,
    ) -> [<L::Lanes as Lanes>::Of<S>; 2] {
        let lanes = L::Lanes::LEN;
        let low = count.map(|count| lanes.min(2 * count));
        let high = count.map(|count| (2 * count).saturating_sub(lanes));
        // SAFETY: the two halves make up the caller's elements.
        unsafe {
            let second = source.wrapping_add(lanes * L::SIZE);
            L::Lanes::deinterleave(L::load(simd, source, low), L::load(simd, second, high))
        }
    }
}

/// Reads the bits of each complex128's larger part, which tell zero, infinity and NaN.
pub struct LargerPart;

impl Load for LargerPart {
    type Lanes = Of<i64>;
    const SIZE: usize = 16;

    #[inline(always)]
    unsafe fn load<S: Simd>(simd: S, source: *const u8, count: Option<usize>) -> i64x8<S> {
        // SAFETY: the caller's promise.
        let [re, im] = unsafe { Interleaved::<Plain<f64>>::load(simd, source, count) };
        re.abs().to_bits().cast_signed().max(im.abs().to_bits().cast_signed())
    }
}
