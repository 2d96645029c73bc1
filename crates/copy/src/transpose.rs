//! Loops for a source that is contiguous down its columns and a target that is across its rows.

use crate::{Block, word::Word};
use axiswise_simd::*;
use std::marker::PhantomData;

/// How far ahead to prefetch. No hardware follows so many runs at once.
const COLUMNS_AHEAD: isize = 32;

/// Transposes squares in registers.
pub struct Transpose<T, const SMALL: bool>(PhantomData<T>);

impl<T: Word, const SMALL: bool> Kernel for Transpose<T, SMALL> {
    type Args = Block;

    #[inline(always)]
    unsafe fn run<S: Simd>(simd: S, block: &Block) {
        let block = *block;
        // SAFETY: the caller's promise, and each loop gets a block that is large enough for it.
        unsafe {
            if SMALL {
                return squares::<S, T::SmallSide<S>>(simd, block);
            }
            #[cfg(target_arch = "x86_64")]
            if block.columns * size_of::<T>() >= crate::lanes::LANE {
                let size = size_of::<T>();
                let has_avx512 = simd.level().as_avx512().is_some();
                // Four-byte words fill the 32 registers of AVX-512 with a whole square of lines.
                if has_avx512 && size < 4 && block.rows * size >= 64 {
                    return crate::lanes::transpose::<S, u8x64<S>, T>(simd, block);
                } else if !is_baseline(simd) && (size < 4 || !has_avx512) && block.rows * size >= 32
                {
                    return crate::lanes::transpose::<S, u8x32<S>, T>(simd, block);
                }
            }
            squares::<S, T::Side<S>>(simd, block)
        }
    }
}

/// Calls `copy` with the source and target of squares that cover the block, and the distance at
/// which to prefetch the source. The last of each row and column go back over elements that are
/// done, so that they are whole.
#[inline(always)]
pub fn for_each_square(
    block: &Block,
    [height, width]: [usize; 2],
    mut copy: impl FnMut(*const u8, *mut u8, isize),
) {
    let ahead = block.source_strides[1].wrapping_mul(COLUMNS_AHEAD);
    for column in (0..block.columns).step_by(width) {
        for row in (0..block.rows).step_by(height) {
            let (source, target) =
                block.at(row.min(block.rows - height), column.min(block.columns - width));
            copy(source, target, ahead);
        }
    }
}

#[inline(always)]
unsafe fn squares<S: Simd, V: SimdBase<S>>(simd: S, block: Block) {
    let [rows, columns] = [block.rows, block.columns].map(|extent| extent.min(V::LEN));
    let strides = [block.source_strides[1], block.target_strides[0]];
    // SAFETY: each square lies within the block.
    unsafe {
        if [rows, columns] == [V::LEN; 2] {
            for_each_square(
                &block,
                [V::LEN; 2],
                #[inline(always)]
                |source, target, ahead| {
                    square::<S, V>(simd, source, target, strides, [V::LEN; 2], ahead)
                },
            )
        } else {
            for_each_square(
                &block,
                [rows, columns],
                #[inline(always)]
                |source, target, ahead| {
                    square::<S, V>(simd, source, target, strides, [rows, columns], ahead)
                },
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

#[cfg(target_arch = "x86_64")]
pub(crate) use unrolled;

#[inline(always)]
unsafe fn square<S: Simd, V: SimdBase<S>>(
    simd: S,
    source: *const u8,
    target: *mut u8,
    [across, down]: [isize; 2],
    [rows, columns]: [usize; 2],
    ahead: isize,
) {
    let mut lines = [V::splat(simd, Default::default()); 16];
    // SAFETY: reads and writes `rows × columns` elements, which the caller clipped.
    unsafe {
        unrolled!(i < columns.min(V::LEN) => {
            prefetch(source.wrapping_offset((i as isize * across).wrapping_add(ahead)));
            lines[i] = load_first(simd, source.offset(i as isize * across), rows)
        });
        lines = shuffle(shuffle(shuffle(lines)));
        if V::LEN == 16 {
            lines = shuffle(lines);
        }
        unrolled!(i < rows.min(V::LEN) => store_first(target.offset(i as isize * down), lines[i], columns));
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

/// Splits packed groups of `WIDTH` into as many rows. The compiler finds the shuffles.
pub struct Deinterleave<T, const WIDTH: usize>(PhantomData<T>);

impl<T: Word, const WIDTH: usize> Kernel for Deinterleave<T, WIDTH> {
    type Args = Block;

    #[inline(always)]
    unsafe fn run<S: Simd>(_: S, block: &Block) {
        let Block { source, target, columns, target_strides: [down, _], .. } = *block;
        for column in 0..columns {
            for row in 0..WIDTH {
                // SAFETY: the element is within the block.
                unsafe {
                    let word = source.cast::<T>().add(column * WIDTH + row).read_unaligned();
                    target
                        .offset(row as isize * down)
                        .cast::<T>()
                        .add(column)
                        .write_unaligned(word);
                }
            }
        }
    }
}

/// Joins `WIDTH` runs into packed groups. The compiler finds the shuffles.
pub struct Interleave<T, const WIDTH: usize>(PhantomData<T>);

impl<T: Word, const WIDTH: usize> Kernel for Interleave<T, WIDTH> {
    type Args = Block;

    #[inline(always)]
    unsafe fn run<S: Simd>(_: S, block: &Block) {
        let Block { source, target, rows, source_strides: [_, across], .. } = *block;
        for row in 0..rows {
            // SAFETY: the elements are within the block.
            unsafe {
                let mut group = [source.cast::<T>().add(row).read_unaligned(); WIDTH];
                for (column, word) in group.iter_mut().enumerate().skip(1) {
                    let run = source.offset(column as isize * across).cast::<T>();
                    *word = run.add(row).read_unaligned();
                }
                for (column, word) in group.into_iter().enumerate() {
                    target.cast::<T>().add(row * WIDTH + column).write_unaligned(word);
                }
            }
        }
    }
}
