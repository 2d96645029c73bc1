//! Loads of one vector in any format and spacing, and a store that the cast kernels lack.

use crate::float::Element;
use axiswise_math::Real;
use axiswise_simd::{prelude::*, *};
use axiswise_span::Spacing;
use std::marker::PhantomData;
#[cfg(target_arch = "x86_64")]
use std::{arch::x86_64::*, mem::transmute_copy};

/// How the elements of an operand become lanes of a chain of `T`.
pub trait Format<T: Element> {
    /// As many elements as a vector of `T` has lanes.
    type Packed<S: Simd>: SimdBase<S>;
    const SIZE: usize;

    fn widen<S: Simd>(packed: Self::Packed<S>) -> T::Vector<S>;

    /// Every second one of the first `span` elements, unless it is all of twice as many as lanes.
    ///
    /// # Safety
    /// Those are readable.
    unsafe fn evens<S: Simd>(simd: S, source: *const u8, span: Option<usize>) -> T::Vector<S>;
}

/// The dtype of the chain.
pub struct Own;

impl<T: Element> Format<T> for Own {
    type Packed<S: Simd> = T::Vector<S>;
    const SIZE: usize = size_of::<T>();

    #[inline(always)]
    fn widen<S: Simd>(packed: T::Vector<S>) -> T::Vector<S> {
        packed
    }

    #[inline(always)]
    unsafe fn evens<S: Simd>(simd: S, source: *const u8, span: Option<usize>) -> T::Vector<S> {
        let counts = match span {
            Some(span) => [Some(span.min(T::LANES)), Some(span.saturating_sub(T::LANES))],
            None => [None; 2],
        };
        // SAFETY: the caller's promise.
        unsafe {
            let low: T::Vector<S> = read(simd, source, counts[0]);
            low.unzip_low(read::<S, T::Vector<S>>(
                simd,
                source.wrapping_add(VECTOR_BYTES),
                counts[1],
            ))
        }
    }
}

macro_rules! halves {
    ($($half:ty)*) => {$(
        impl Format<f32> for $half {
            type Packed<S: Simd> = u16x16<S>;
            const SIZE: usize = 2;

            #[inline(always)]
            fn widen<S: Simd>(packed: u16x16<S>) -> f32x16<S> {
                <$half>::unpack::<S>(packed)
            }

            #[inline(always)]
            unsafe fn evens<S: Simd>(simd: S, source: *const u8, span: Option<usize>) -> f32x16<S> {
                // SAFETY: the caller's promise.
                let both: u16x32<S> = unsafe { read(simd, source, span) };
                Self::widen(u16x16::shorten(both.bitcast()))
            }
        }
    )*};
}

halves!(axiswise_dtype::f16 axiswise_dtype::bf16);

/// A format, with the spacing of its elements.
///
/// To call a method, the elements that it gives are readable.
pub trait Source<T: Element> {
    const SPACING: Spacing;
    /// The bytes from one element to the next.
    const STEP: isize;

    unsafe fn splat<S: Simd>(simd: S, element: *const u8) -> T::Vector<S>;

    /// A whole vector of every second element reads the gap after its last, too.
    unsafe fn read<S: Simd>(simd: S, first: *const u8, count: Option<usize>) -> T::Vector<S>;
}

/// `STEP` is a [`Spacing`]'s value.
pub struct Spaced<F, const STEP: isize>(PhantomData<F>);

pub type Plain = Spaced<Own, 1>;

impl<T: Element, F: Format<T>, const STEP: isize> Source<T> for Spaced<F, STEP> {
    const SPACING: Spacing = match STEP {
        1 => Spacing::Adjacent,
        -1 => Spacing::Reversed,
        _ => Spacing::EverySecond,
    };
    const STEP: isize = STEP * F::SIZE as isize;

    #[inline(always)]
    unsafe fn splat<S: Simd>(simd: S, element: *const u8) -> T::Vector<S> {
        // SAFETY: the caller's promise.
        let element =
            unsafe { element.cast::<<F::Packed<S> as SimdBase<S>>::Element>().read_unaligned() };
        F::widen(F::Packed::splat(simd, element))
    }

    #[inline(always)]
    unsafe fn read<S: Simd>(simd: S, first: *const u8, count: Option<usize>) -> T::Vector<S> {
        // SAFETY: the caller's promise, and a gap of one element shares a page with a neighbour.
        unsafe {
            if const { STEP == 1 } {
                F::widen(read(simd, first, count))
            } else if const { STEP == -1 } {
                let lowest = first.wrapping_sub((count.unwrap_or(T::LANES) - 1) * F::SIZE);
                let backwards: F::Packed<S> = read(simd, lowest, count);
                match count {
                    Some(count) => reverse_first(F::widen(backwards), count),
                    None => F::widen(backwards.reverse()),
                }
            } else {
                F::evens(simd, first, count.map(|count| 2 * count - 1))
            }
        }
    }
}

/// Reverses the first `count` lanes, and leaves anything in the others.
#[inline(always)]
fn reverse_first<S: Simd, V: Real<S>>(x: V, count: usize) -> V {
    let (simd, skipped) = (x.token(), (V::LEN - count) * size_of::<V::Element>());
    if has_lane_masks(simd) {
        let bytes = V::ByteVector::from_fn(
            simd,
            #[inline(always)]
            |byte| (byte ^ (VECTOR_BYTES - size_of::<V::Element>())) as u8,
        );
        return x.swizzle_dyn(bytes - skipped as u8);
    }
    let twice = [x.reverse(); 2];
    // SAFETY: at most one vector is skipped.
    unsafe { load(simd, twice.as_ptr().cast::<u8>().add(skipped)) }
}

/// What `round` and then a cast to `i8` give.
#[inline(always)]
pub fn nearest_i8<S: Simd>(x: f32x16<S>) -> u8x16<S> {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: each level has its instructions, and the sizes match.
    unsafe {
        // A NaN passes both limits as their second operand, and becomes an integer whose low byte
        // is zero. The conversion rounds to nearest even.
        if const { register_bytes::<S>() == 64 } {
            let x = _mm512_min_ps(_mm512_set1_ps(127.0), transmute_copy(&x));
            let x = _mm512_cvtps_epi32(_mm512_max_ps(_mm512_set1_ps(-128.0), x));
            return transmute_copy(&_mm512_cvtepi32_epi8(x));
        } else if const { register_bytes::<S>() == 32 } {
            let mut halves: [__m256i; 2] = transmute_copy(&x);
            for half in &mut halves {
                let x = _mm256_min_ps(_mm256_set1_ps(127.0), _mm256_castsi256_ps(*half));
                let x = _mm256_cvtps_epi32(_mm256_max_ps(_mm256_set1_ps(-128.0), x));
                *half = _mm256_shuffle_epi8(x, _mm256_set1_epi32(0x0C08_0400));
            }
            let both = _mm256_blend_epi32::<0b1010_1010>(halves[0], halves[1]);
            let order = _mm256_setr_epi32(0, 4, 1, 5, 0, 0, 0, 0);
            return transmute_copy(&_mm256_permutevar8x32_epi32(both, order));
        }
    }
    // The sum has the nearest integer in its low bits.
    let rounded = x.max(-128.0).min(127.0) + (3 << 22) as f32;
    u8x16::shorten(u16x16::shorten(x.is_nan().select(x.constant(0.0), rounded).to_bits()))
}
