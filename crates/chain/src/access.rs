//! Loads and stores of one vector of a block.

use crate::cover::Cover;
use axiswise_math::Real;
use axiswise_simd::{self as simd, prelude::*, *};
use axiswise_span::Input;
use std::{marker::PhantomData, mem::transmute_copy};

/// Where a vector of the block starts, given the bytes from column to column.
#[inline(always)]
pub fn address(input: Input, cover: &impl Cover, vector: usize, across: isize) -> *mut u8 {
    cover.address(input.data, vector, [input.row_stride, across])
}

/// # Safety
/// The vector's elements are writable.
#[inline(always)]
pub unsafe fn write<S: Simd, V: SimdBase<S>>(values: V, to: Input, cover: &impl Cover, k: usize) {
    let target = address(to, cover, k, size_of::<V::Element>() as isize);
    // SAFETY: the caller's promise.
    unsafe { simd::write(target, values, cover.count(k)) }
}

/// How the elements of an operand become lanes of `V`.
///
/// To call a method, the elements that vector `k` of the cover stands for are readable.
pub trait Format<S: Simd, V: Real<S>> {
    /// As many elements as `V` has lanes.
    type Packed: SimdBase<S>;
    const SIZE: isize = size_of::<<Self::Packed as SimdBase<S>>::Element>() as isize;

    fn widen(packed: Self::Packed) -> V;

    /// Every second one of the first `span` elements, unless it is all of twice as many as lanes.
    unsafe fn evens(simd: S, source: *const u8, span: Option<usize>) -> Self::Packed;

    #[inline(always)]
    unsafe fn splat(simd: S, input: Input, cover: &impl Cover, k: usize) -> V {
        let k = if cover.is_empty(k) { 0 } else { k };
        // SAFETY: the caller's promise, and the first vector has an element.
        let element = unsafe {
            address(input, cover, k, 0)
                .cast::<<Self::Packed as SimdBase<S>>::Element>()
                .read_unaligned()
        };
        Self::widen(Self::Packed::splat(simd, element))
    }

    #[inline(always)]
    unsafe fn adjacent(simd: S, input: Input, cover: &impl Cover, k: usize) -> V {
        // SAFETY: the caller's promise.
        Self::widen(unsafe { read(simd, address(input, cover, k, Self::SIZE), cover.count(k)) })
    }

    #[inline(always)]
    unsafe fn reversed(simd: S, input: Input, cover: &impl Cover, k: usize) -> V {
        let (first, count) = (address(input, cover, k, -Self::SIZE), cover.count(k));
        let lowest = first.wrapping_offset((1 - count.unwrap_or(V::LEN) as isize) * Self::SIZE);
        // SAFETY: the caller's promise.
        let backwards = Self::widen(unsafe { read(simd, lowest, count) });
        match count {
            Some(count) if count < V::LEN || has_lane_masks(simd) => {
                reverse_first(backwards, count)
            }
            _ => backwards.reverse(),
        }
    }

    /// Unless it `ends` its row, the gap after a whole vector lies before another element.
    #[inline(always)]
    unsafe fn every_second(simd: S, input: Input, cover: &impl Cover, k: usize, ends: bool) -> V {
        let count = cover.count(k).or(ends.then_some(V::LEN));
        let span = count.map(|count| (2 * count).saturating_sub(1));
        // SAFETY: the caller's promise, and a gap of one element shares a page with a neighbour.
        Self::widen(unsafe { Self::evens(simd, address(input, cover, k, 2 * Self::SIZE), span) })
    }
}

/// The dtype of the chain.
pub struct Own;

impl<S: Simd, V: Real<S>> Format<S, V> for Own {
    type Packed = V;

    #[inline(always)]
    fn widen(packed: V) -> V {
        packed
    }

    #[inline(always)]
    unsafe fn evens(simd: S, source: *const u8, span: Option<usize>) -> V {
        let counts = match span {
            Some(span) => [Some(span.min(V::LEN)), Some(span.saturating_sub(V::LEN))],
            None => [None; 2],
        };
        // SAFETY: the caller's promise.
        unsafe {
            let low: V = read(simd, source, counts[0]);
            low.unzip_low(read::<S, V>(simd, source.wrapping_add(VECTOR_BYTES), counts[1]))
        }
    }
}

/// A 16-bit float, in a chain of `f32`.
pub struct Half<T>(PhantomData<T>);

impl<S: Simd, V: Real<S>, T: F32Lanes<Packed<S> = u16x16<S>>> Format<S, V> for Half<T> {
    type Packed = u16x16<S>;

    #[inline(always)]
    fn widen(packed: u16x16<S>) -> V {
        // SAFETY: both are 64 bytes of plain data.
        unsafe { transmute_copy(&T::unpack::<S>(packed)) }
    }

    #[inline(always)]
    unsafe fn evens(simd: S, source: *const u8, span: Option<usize>) -> u16x16<S> {
        // SAFETY: the caller's promise.
        let both: u16x32<S> = unsafe { read(simd, source, span) };
        both.unzip_low(both).split().0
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
    // The sum has the nearest integer in its low bits.
    let rounded = x.max(-128.0).min(127.0) + (3 << 22) as f32;
    u8x16::shorten(u16x16::shorten(x.is_nan().select(x.constant(0.0), rounded).to_bits()))
}
