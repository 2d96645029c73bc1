//! Loops for a source that is contiguous down its columns and a target that is across its rows.

use crate::{crossed::Crossed, word::Word};
use axiswise_simd::*;
use std::marker::PhantomData;

/// Transposes squares in registers.
pub struct Transpose<B, T, const SMALL: bool>(PhantomData<(B, T)>);

impl<B: Crossed, T: Word, const SMALL: bool> Kernel for Transpose<B, T, SMALL> {
    type Args = B;

    #[inline(always)]
    unsafe fn run<S: Simd>(simd: S, block: &B) {
        let block = *block;
        // SAFETY: the caller's promise, and each loop gets a block that is large enough for it.
        unsafe {
            if SMALL {
                return squares::<S, T::SmallSide<S>>(simd, block);
            }
            #[cfg(target_arch = "x86_64")]
            if block.extents()[1] >= crate::lanes::width::<S, T>() {
                let column_bytes = block.extents()[0] * size_of::<T>();
                // Four-byte words fill the 32 registers of AVX-512 with a whole square of lines.
                if const { register_bytes::<S>() == 64 && size_of::<T>() < 4 } && column_bytes >= 64
                {
                    return crate::lanes::transpose::<S, u8x64<S>, T>(simd, block);
                } else if const {
                    register_bytes::<S>() == 32
                        || (register_bytes::<S>() == 64 && size_of::<T>() < 4)
                } && column_bytes >= 32
                {
                    return crate::lanes::transpose::<S, u8x32<S>, T>(simd, block);
                }
            }
            squares::<S, T::Side<S>>(simd, block)
        }
    }
}

/// Calls `copy` with the corners of squares that cover the block. The last of each row and column
/// go back over elements that are done, so that they are whole.
///
/// It goes down strips that are a cache line wide, so that no line of the target waits to be filled.
#[inline(always)]
pub fn for_each_square<T>(
    block: &impl Crossed,
    [height, width]: [usize; 2],
    mut copy: impl FnMut([usize; 2]),
) {
    let ([rows, columns], mut first) = (block.extents(), 0);
    while first < columns {
        let (end, mut row) = (columns.min(first + VECTOR_BYTES / size_of::<T>()), 0);
        let mut asked = if block.is_prefetched_by_column::<T>() { first } else { end };
        while row < rows {
            // The CPU drops most of a burst of prefetches, so they keep pace with the rows.
            while asked < end && (asked - first) * rows < (row + height) * (end - first) {
                block.prefetch::<T>(asked);
                asked += 1;
            }
            let mut column = first;
            while column < end {
                copy([row.min(rows - height), column.min(columns - width)]);
                column = opaque(column + width);
            }
            row += height;
        }
        first = end;
    }
}

#[inline(always)]
unsafe fn squares<S: Simd, V: SimdBase<S>>(simd: S, block: impl Crossed) {
    let extents = block.extents();
    let clipped = [extents[0].min(V::LEN), extents[1].min(V::LEN)];
    // SAFETY: each square lies within the block.
    unsafe {
        if clipped == [V::LEN; 2] {
            for_each_square::<V::Element>(
                &block,
                [V::LEN; 2],
                #[inline(always)]
                |corner| square::<S, V>(simd, &block, corner, [V::LEN; 2]),
            )
        } else {
            for_each_square::<V::Element>(
                &block,
                clipped,
                #[inline(always)]
                |corner| square::<S, V>(simd, &block, corner, clipped),
            )
        }
    }
}

/// Repeats `$body` for each `$index` below `$count`, at most 16. The vectors stay in registers
/// only if every index is a constant, and the optimiser does not always unroll this much.
macro_rules! unrolled {
    ($index:ident < $count:expr => $body:expr) => {
        unrolled!($index < $count => $body; 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15)
    };
    ($index:ident < $count:expr => $body:expr; $($value:literal)*) => {{
        $({
            let $index: usize = $value;
            if $index < $count {
                $body
            }
        })*
    }};
}

pub(crate) use unrolled;

#[inline(always)]
unsafe fn square<S: Simd, V: SimdBase<S>>(
    simd: S,
    block: &impl Crossed,
    corner: [usize; 2],
    [rows, columns]: [usize; 2],
) {
    let mut lines = [V::splat(simd, Default::default()); 16];
    // SAFETY: reads and writes `rows × columns` elements, which the caller clipped.
    unsafe {
        let mut sources = block.sources::<V::Element>(corner);
        let mut targets = block.targets::<V::Element>(corner);
        unrolled!(i < columns.min(V::LEN) => lines[i] = load_first(simd, sources(), rows));
        unrolled!(_round < V::LEN.ilog2() as usize => lines = shuffle(lines); 0 1 2 3);
        // Masked stores that overlap are slow. What whole ones spill, the rows below write again.
        if columns < V::LEN
            && block.is_packed::<V::Element>()
            && corner[0] + 2 * V::LEN <= block.extents()[0]
        {
            return unrolled!(i < V::LEN => store(targets(), lines[i]));
        }
        unrolled!(i < rows.min(V::LEN) => store_first(targets(), lines[i], columns));
    }
}

/// A perfect shuffle of the square's elements; log₂(side) of them transpose it.
#[inline(always)]
fn shuffle<S: Simd, V: SimdBase<S>>(lines: [V; 16]) -> [V; 16] {
    let mut shuffled = lines;
    let half = V::LEN / 2;
    unrolled!(i < half => (shuffled[2 * i], shuffled[2 * i + 1]) = lines[i].interleave(lines[i + half]); 0 1 2 3 4 5 6 7);
    shuffled
}
