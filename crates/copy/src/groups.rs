//! Transposes with one side of two to four elements, whose groups are packed.

use crate::{Block, transpose::unrolled, word::Word};
use axiswise_simd::*;
use std::marker::PhantomData;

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

/// Joins `WIDTH` runs into packed groups.
pub struct Interleave<T, const WIDTH: usize>(PhantomData<T>);

impl<T: Word, const WIDTH: usize> Kernel for Interleave<T, WIDTH> {
    type Args = Block;

    #[inline(always)]
    unsafe fn run<S: Simd>(simd: S, block: &Block) {
        // SAFETY: the caller's promise, with a vector that one instruction permutes.
        unsafe {
            if const { register_bytes::<S>() == 64 } {
                interleave::<S, u8x64<S>, T, WIDTH>(simd, *block)
            } else if const { register_bytes::<S>() == 32 || cfg!(target_arch = "aarch64") } {
                interleave::<S, u8x16<S>, T, WIDTH>(simd, *block)
            } else {
                crate::rows::scattered::<T>(block)
            }
        }
    }
}

/// For each byte of each vector of groups, the run that it comes from and its place there.
const fn origins<const WIDTH: usize>(size: usize, bytes: usize) -> [[[u8; 64]; 2]; WIDTH] {
    let (mut table, mut byte) = ([[[0; 64]; 2]; WIDTH], 0);
    while byte < WIDTH * bytes {
        let ([runs, places], element) = (&mut table[byte / bytes], byte / size);
        runs[byte % bytes] = (element % WIDTH) as u8;
        places[byte % bytes] = (element / WIDTH * size + byte % size) as u8;
        byte += 1;
    }
    table
}

#[inline(always)]
unsafe fn interleave<S, V, T, const WIDTH: usize>(simd: S, block: Block)
where
    S: Simd,
    V: SimdInt<S, Element = u8, ByteVector = V>,
    T: Word,
{
    let Block { source, target, rows, source_strides: [_, across], .. } = block;
    let (origins, bytes) =
        (&const { origins::<WIDTH>(size_of::<T>(), V::LEN) }, rows * size_of::<T>());
    // SAFETY: each step reads and writes whole rows of the block.
    unsafe {
        if bytes < V::LEN {
            return crate::rows::scattered::<T>(&block);
        }
        for start in (0..bytes).step_by(V::LEN) {
            // The last step goes back over rows that are done, so that it needs no mask.
            let start = start.min(bytes - V::LEN);
            let mut runs = [V::splat(simd, 0); WIDTH];
            unrolled!(run < WIDTH => runs[run % WIDTH] = load(simd, source.add(start).offset(run as isize * across)); 0 1 2 3);
            unrolled!(part < WIDTH => {
                let [owners, places] = &origins[part % WIDTH];
                let (owners, places): (V, V) = (load(simd, owners.as_ptr()), load(simd, places.as_ptr()));
                let mut groups = runs[0].swizzle_dyn(places);
                unrolled!(run < WIDTH => {
                    groups = owners.simd_eq(run as u8).select(runs[run % WIDTH].swizzle_dyn(places), groups)
                }; 1 2 3);
                store(target.add(start * WIDTH + part * V::LEN), groups)
            }; 0 1 2 3);
        }
    }
}
