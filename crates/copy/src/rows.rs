//! Loops that copy a row at a time.

use crate::{Block, word::Word};
use axiswise_simd::*;
use std::marker::PhantomData;

/// How far ahead to prefetch. A tile is too short for the hardware to get up to speed by itself.
pub const AHEAD: isize = 4096;

/// How the source lies along a row.
pub trait Gather {
    /// From one element to the next, in elements.
    const STEP: isize;

    /// Reads `count` elements, the first at `source`, into the first lanes.
    unsafe fn read<S: Simd, V: SimdBase<S>>(simd: S, source: *const u8, count: usize) -> V;
}

pub struct Contiguous;
pub struct Reversed;
pub struct Fill;
pub struct EverySecond;

impl Gather for Contiguous {
    const STEP: isize = 1;

    #[inline(always)]
    unsafe fn read<S: Simd, V: SimdBase<S>>(simd: S, source: *const u8, count: usize) -> V {
        // SAFETY: reads the `count` elements.
        unsafe { load_first(simd, source, count) }
    }
}

impl Gather for Reversed {
    const STEP: isize = -1;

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
    const STEP: isize = 0;

    #[inline(always)]
    unsafe fn read<S: Simd, V: SimdBase<S>>(simd: S, source: *const u8, _: usize) -> V {
        // SAFETY: reads the row's one element.
        V::splat(simd, unsafe { source.cast::<V::Element>().read_unaligned() })
    }
}

impl Gather for EverySecond {
    const STEP: isize = 2;

    #[inline(always)]
    unsafe fn read<S: Simd, V: SimdBase<S>>(simd: S, source: *const u8, count: usize) -> V {
        let span = 2 * count - 1;
        // SAFETY: reads from the first element to the last. A gap of one element lies on a page
        // with a neighbour, and its value is discarded.
        unsafe {
            if count == V::LEN {
                return axiswise_span::Block::load_every_second(
                    simd,
                    source,
                    size_of::<V::Element>(),
                );
            }
            let low: V = load_first(simd, source, span.min(V::LEN));
            let rest = source.wrapping_add(size_of::<V>());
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
        // SAFETY: the caller's promise.
        unsafe {
            // Only AVX-512 is quick with part of a line.
            if const { register_bytes::<S>() < 64 && !is_compact::<S>() }
                && block.columns < T::Line::<S>::LEN
            {
                return copy_rows::<S, T::Half<S>, G>(simd, *block);
            }
            copy_rows::<S, T::Line<S>, G>(simd, *block)
        }
    }
}

#[inline(always)]
unsafe fn copy_rows<S: Simd, V: SimdBase<S>, G: Gather>(simd: S, block: Block) {
    let Block { rows, columns, source_strides: [down, across], .. } = block;
    let row_span = (columns * across.unsigned_abs()).max(1);
    // What is read next lies some rows on, unless this row goes on for long enough.
    let ahead = match row_span < AHEAD as usize {
        true if down != 0 => down.wrapping_mul(AHEAD >> row_span.ilog2()),
        false if across < 0 && (1..8 * AHEAD).contains(&down) => down,
        _ => AHEAD * across.signum(),
    };
    let size = size_of::<V::Element>();
    // SAFETY: all the elements are within the block.
    unsafe {
        if columns < V::LEN {
            for row in 0..rows {
                let (source, target) = block.at(opaque(row), 0);
                prefetch(source.wrapping_offset(ahead));
                store_first(target, G::read::<S, V>(simd, source, columns), columns);
            }
            return;
        }
        // The last step goes back over elements that are done, so that it needs no mask.
        let (last, (mut source, mut target)) = ((columns - V::LEN) * size, block.at(0, 0));
        for _ in 0..rows {
            let mut offset = starting_a_line(0);
            while offset < last {
                copy_vector::<S, V, G>(simd, (source, target), offset, ahead);
                offset = opaque(offset + size_of::<V>());
            }
            copy_vector::<S, V, G>(simd, (source, target), last, ahead);
            source = source.wrapping_offset(down);
            target = target.wrapping_offset(block.target_strides[0]);
        }
    }
}

/// Copies the vector that lies `offset` bytes into a row of the target.
#[inline(always)]
unsafe fn copy_vector<S: Simd, V: SimdBase<S>, G: Gather>(
    simd: S,
    (source, target): (*const u8, *mut u8),
    offset: usize,
    ahead: isize,
) {
    let source = source.wrapping_offset(offset as isize * G::STEP);
    for line in 0..G::STEP.unsigned_abs() {
        prefetch(source.wrapping_offset(ahead).wrapping_add(line * VECTOR_BYTES));
    }
    // SAFETY: the caller's promise.
    unsafe { store(target.add(offset), G::read::<S, V>(simd, source, V::LEN)) }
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
