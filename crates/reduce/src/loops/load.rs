//! How stored elements become the vectors that a reduction works on.

use super::{Complex, Lanes, Of};
use axiswise_dtype::{bf16, f16};
use axiswise_simd::*;
use std::marker::PhantomData;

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
    i32 => f64, |x: i32x8| doubles(x);
    i64 => f64, |x: i64x8| x.to_float();
    f32 => f64, |x: f32x8| x.extend();
    bf16 => f64, |x: u16x8| bf16::unpack(x.combine(x)).split().0.extend();
    f16 => f64, |x: u16x8| f16::unpack(x.combine(x)).split().0.extend();
}

/// Converts exactly. The compiler makes one instruction of it.
#[inline(always)]
pub fn doubles<S: Simd>(x: i32x8<S>) -> f64x8<S> {
    f64x8::from_fn(
        x.simd,
        #[inline(always)]
        |lane| x[lane].into(),
    )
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
