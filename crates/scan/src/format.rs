//! How elements reach a scan's vectors, and how its results leave them.

use axiswise_reduce::loops::{Complex, Interleaved, Lanes, Load, Of};
use axiswise_simd::write;
use axiswise_simd::*;
use std::marker::PhantomData;

type Values<F, S> = <<F as Format>::Lanes as Lanes>::Of<S>;

pub trait Format: 'static {
    type Lanes: Lanes;
    /// The elements in a vector.
    const LEN: usize;
    /// The bytes of a stored element, and of a stored result.
    const SIZES: [usize; 2];
    /// The same of a vector of each.
    const STRIDES: [isize; 2] =
        [(Self::LEN * Self::SIZES[0]) as isize, (Self::LEN * Self::SIZES[1]) as isize];
    /// Whether elements have the range of `f32`, so that a few cannot overflow a carry.
    const SINGLE: bool = false;
    /// Whether results are real `f32`s, which may be narrowed further.
    const NARROWS: bool = false;

    /// # Safety
    /// `source` is readable for a vector of elements, or for `count` of them.
    unsafe fn load<S: Simd>(simd: S, source: *const u8, count: Option<usize>) -> Values<Self, S>;

    /// # Safety
    /// `target` is writable for a vector of results, or for `count` of them.
    unsafe fn store<S: Simd>(target: *mut u8, values: Values<Self, S>, count: Option<usize>);

    /// As [`store`](Self::store), but so that narrowing the results rounds them only once.
    ///
    /// # Safety
    /// The same, and the format [`NARROWS`](Self::NARROWS).
    #[inline(always)]
    unsafe fn store_odd<S: Simd>(target: *mut u8, values: Values<Self, S>, count: Option<usize>) {
        // SAFETY: the caller's promise; such values are one vector of `f64`s.
        unsafe { write(target, round_to_odd::<S>(std::mem::transmute_copy(&values)), count) }
    }

    /// Puts `neutral` in the place of each NaN.
    fn replace_nans<S: Simd>(x: Values<Self, S>, neutral: Values<Self, S>) -> Values<Self, S>;
}

/// Integers that `L` reads, with results as wide as the lanes.
pub struct Integers<L>(PhantomData<L>);

impl<L: Load> Format for Integers<L> {
    type Lanes = L::Lanes;
    const LEN: usize = L::Lanes::LEN;
    const SIZES: [usize; 2] = [L::SIZE, VECTOR_BYTES / Self::LEN];

    #[inline(always)]
    unsafe fn load<S: Simd>(simd: S, source: *const u8, count: Option<usize>) -> Values<Self, S> {
        // SAFETY: the caller's promise.
        unsafe { L::load(simd, source, count) }
    }

    #[inline(always)]
    unsafe fn store<S: Simd>(target: *mut u8, values: Values<Self, S>, count: Option<usize>) {
        const { assert!(size_of::<Values<Self, S>>() == VECTOR_BYTES) };
        // SAFETY: the values are one vector, and the caller's promise covers these bytes.
        unsafe {
            let bytes: u8x64<S> = std::mem::transmute_copy(&values);
            write(target, bytes, count.map(|count| count * Self::SIZES[1]))
        }
    }

    #[inline(always)]
    fn replace_nans<S: Simd>(x: Values<Self, S>, _: Values<Self, S>) -> Values<Self, S> {
        x
    }
}

/// Floats that `L` reads, with results of the same dtype. With two `PARTS`, each pair of
/// neighbouring lanes is a complex number, which is all that a sum needs.
pub struct Floats<L, const PARTS: usize>(PhantomData<L>);

impl<L: Load<Lanes = Of<f64>>, const PARTS: usize> Format for Floats<L, PARTS> {
    type Lanes = Of<f64>;
    const LEN: usize = 8 / PARTS;
    const SIZES: [usize; 2] = [L::SIZE * PARTS; 2];
    const SINGLE: bool = L::SIZE == 4;
    const NARROWS: bool = Self::SINGLE && PARTS == 1;

    #[inline(always)]
    unsafe fn load<S: Simd>(simd: S, source: *const u8, count: Option<usize>) -> f64x8<S> {
        // SAFETY: the caller's promise.
        unsafe { L::load(simd, source, count.map(|count| count * PARTS)) }
    }

    #[inline(always)]
    unsafe fn store<S: Simd>(target: *mut u8, values: f64x8<S>, count: Option<usize>) {
        let count = count.map(|count| count * PARTS);
        // SAFETY: the caller's promise.
        unsafe {
            match L::SIZE {
                4 => write(target, f32x8::shorten(values), count),
                _ => write(target, values, count),
            }
        }
    }

    #[inline(always)]
    fn replace_nans<S: Simd>(x: f64x8<S>, neutral: f64x8<S>) -> f64x8<S> {
        let other_part = if PARTS == 2 { x.slide_within_blocks::<1>(x) } else { x };
        (x.is_nan() | other_part.is_nan()).select(neutral, x)
    }
}

/// Complex numbers, as a vector of real parts and one of imaginary parts.
pub struct Planes<L>(PhantomData<L>);

impl<L: Load<Lanes = Of<f64>>> Format for Planes<L> {
    type Lanes = Complex<Of<f64>>;
    const LEN: usize = 8;
    const SIZES: [usize; 2] = [2 * L::SIZE; 2];
    const SINGLE: bool = L::SIZE == 4;

    #[inline(always)]
    unsafe fn load<S: Simd>(simd: S, source: *const u8, count: Option<usize>) -> [f64x8<S>; 2] {
        // SAFETY: the caller's promise.
        unsafe { Interleaved::<L>::load(simd, source, count) }
    }

    #[inline(always)]
    unsafe fn store<S: Simd>(target: *mut u8, [re, im]: [f64x8<S>; 2], count: Option<usize>) {
        let ((low, high), rest) = (re.interleave(im), target.wrapping_add(4 * Self::SIZES[1]));
        // SAFETY: the two halves make up the caller's results.
        unsafe {
            Floats::<L, 2>::store(target, low, count.map(|count| count.min(4)));
            Floats::<L, 2>::store(rest, high, count.map(|count| count.saturating_sub(4)));
        }
    }

    #[inline(always)]
    fn replace_nans<S: Simd>([re, im]: [f64x8<S>; 2], neutral: [f64x8<S>; 2]) -> [f64x8<S>; 2] {
        let nan = re.is_nan() | im.is_nan();
        [nan.select(neutral[0], re), nan.select(neutral[1], im)]
    }
}
