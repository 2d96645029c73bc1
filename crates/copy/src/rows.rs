//! Loops that copy a row at a time.

use crate::{Block, word::Word};
use axiswise_simd::*;
use std::marker::PhantomData;

/// How the source lies along a row.
pub trait Gather {
    /// Reads `count` elements, the first at `source`, into the first lanes.
    unsafe fn read<S: Simd, V: SimdBase<S>>(simd: S, source: *const u8, count: usize) -> V;
}

pub struct Contiguous;
pub struct Reversed;
pub struct Fill;
pub struct EverySecond;

impl Gather for Contiguous {
    #[inline(always)]
    unsafe fn read<S: Simd, V: SimdBase<S>>(simd: S, source: *const u8, count: usize) -> V {
        // SAFETY: reads the `count` elements.
        unsafe { load_first(simd, source, count) }
    }
}

impl Gather for Reversed {
    #[inline(always)]
    unsafe fn read<S: Simd, V: SimdBase<S>>(simd: S, source: *const u8, count: usize) -> V {
        let size = size_of::<V::Element>();
        // SAFETY: the elements end at `source`.
        let backwards = unsafe { load_first::<S, V>(simd, source.sub((count - 1) * size), count) };
        if count == V::LEN {
            return backwards.reverse();
        }
        let bytes = V::ByteVector::from_fn(
            simd,
            #[inline(always)]
            |byte| byte as u8,
        );
        backwards.reverse().swizzle_dyn(bytes + ((V::LEN - count) * size) as u8)
    }
}

impl Gather for Fill {
    #[inline(always)]
    unsafe fn read<S: Simd, V: SimdBase<S>>(simd: S, source: *const u8, _: usize) -> V {
        // SAFETY: reads the row's one element.
        V::splat(simd, unsafe { source.cast::<V::Element>().read_unaligned() })
    }
}

impl Gather for EverySecond {
    #[inline(always)]
    unsafe fn read<S: Simd, V: SimdBase<S>>(simd: S, source: *const u8, count: usize) -> V {
        let span = 2 * count - 1;
        // SAFETY: reads from the first element to the last. A gap of one element lies on a page
        // with a neighbour, and its value is discarded.
        unsafe {
            let low: V = load_first(simd, source, span.min(V::LEN));
            let rest = source.wrapping_add(VECTOR_BYTES);
            low.unzip_low(load_first::<S, V>(simd, rest, span.saturating_sub(V::LEN)))
        }
    }
}

/// Writes contiguous rows.
pub struct Rows<T, G>(PhantomData<(T, G)>);

impl<T: Word, G: Gather> Kernel for Rows<T, G> {
    type Args = Block;

    #[inline(always)]
    unsafe fn run<S: Simd>(simd: S, block: &Block) {
        let block = *block;
        let lanes = T::Line::<S>::LEN;
        let (whole, tail) = (block.columns / lanes * lanes, block.columns % lanes);
        for row in 0..block.rows {
            let mut column = 0;
            // SAFETY: all the elements are within the block.
            unsafe {
                while column < whole {
                    let (source, target) = block.at(row, column);
                    store(target, G::read::<S, T::Line<S>>(simd, source, lanes));
                    column += lanes;
                }
                if tail > 0 {
                    let (source, target) = block.at(row, whole);
                    store_first(target, G::read::<S, T::Line<S>>(simd, source, tail), tail);
                }
            }
        }
    }
}

/// Copies one element at a time, at any strides.
pub unsafe fn scattered<T: Copy>(block: &Block) {
    let mut block = *block;
    if block.columns < 8 && block.rows > block.columns {
        block.transpose();
    }
    for row in 0..block.rows {
        for column in 0..block.columns {
            let (source, target) = block.at(row, column);
            // SAFETY: the element is within the block.
            unsafe { target.cast::<T>().write_unaligned(source.cast::<T>().read_unaligned()) }
        }
    }
}
