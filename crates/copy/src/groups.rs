//! Transposes with one side of two to four elements, whose groups are packed.

use crate::rows::{AHEAD, scattered};
use crate::{Block, transpose::unrolled, word::Word};
use axiswise_simd::*;
use std::{marker::PhantomData, mem::transmute_copy};

/// Joins `WIDTH` runs into packed groups, or `SPLITS` the groups into runs.
pub struct Regroup<T, const WIDTH: usize, const SPLITS: bool>(PhantomData<T>);

impl<T: Word, const WIDTH: usize, const SPLITS: bool> Kernel for Regroup<T, WIDTH, SPLITS> {
    type Args = Block;

    #[inline(always)]
    unsafe fn run<S: Simd>(simd: S, block: &Block) {
        // SAFETY: the caller's promise, with a register of `S`.
        unsafe {
            if const { is_compact::<S>() } {
                scattered::<T>(block)
            } else {
                regroup::<S, S::u8s, T, WIDTH, SPLITS>(simd, *block)
            }
        }
    }
}

/// The bytes that one instruction permutes. AVX2 takes each half of a register by itself, so its
/// halves hold two steps of 16 bytes.
const fn unit(register: usize) -> usize {
    if register == 32 { 16 } else { register }
}

/// For each byte of each vector that is written, the vector that it comes from and its place there.
const fn origins<const WIDTH: usize>(
    size: usize,
    unit: usize,
    splits: bool,
) -> [[[u8; 64]; 2]; WIDTH] {
    let (mut table, mut cell) = ([[[0; 64]; 2]; WIDTH], 0);
    while cell < WIDTH * 64 {
        let (vector, byte) = (cell / 64, cell % 64 % unit);
        let origin = if splits {
            (byte / size * WIDTH + vector) * size + byte % size
        } else {
            let element = (vector * unit + byte) / size;
            element % WIDTH * unit + element / WIDTH * size + byte % size
        };
        table[vector][0][cell % 64] = (origin / unit) as u8;
        table[vector][1][cell % 64] = (origin % unit) as u8;
        cell += 1;
    }
    table
}

#[inline(always)]
fn permute<S: Simd, V: SimdInt<S, Element = u8, ByteVector = V>>(bytes: V, places: V) -> V {
    if V::LEN == 32 { bytes.swizzle_dyn_within_blocks(places) } else { bytes.swizzle_dyn(places) }
}

#[inline(always)]
unsafe fn regroup<S, V, T, const WIDTH: usize, const SPLITS: bool>(simd: S, block: Block)
where
    S: Simd,
    V: SimdInt<S, Element = u8, ByteVector = V>,
    T: Word,
{
    let Block { source, target, source_strides: [_, across], target_strides: [down, _], .. } =
        block;
    let origins = &const { origins::<WIDTH>(size_of::<T>(), unit(V::LEN), SPLITS) };
    let (unit, bytes) =
        (unit(V::LEN), if SPLITS { block.columns } else { block.rows } * size_of::<T>());
    // SAFETY: each step reads and writes whole groups of the block.
    unsafe {
        if bytes < V::LEN {
            return scattered::<T>(&block);
        }
        for start in (0..bytes).step_by(V::LEN) {
            // The last step goes back over groups that are done, so that it needs no mask.
            let start = opaque(start.min(bytes - V::LEN));
            let mut read = [V::splat(simd, 0); WIDTH];
            unrolled!(n < WIDTH => {
                let at = if SPLITS {
                    source.add(start * WIDTH + n * unit)
                } else {
                    source.add(start).offset(n as isize * across)
                };
                prefetch(at.wrapping_offset(AHEAD));
                read[n % WIDTH] = if SPLITS && V::LEN == 32 {
                    let low: u8x16<S> = load(simd, at);
                    transmute_copy(&low.combine(load::<S, u8x16<S>>(simd, at.add(WIDTH * unit))))
                } else {
                    load(simd, at)
                };
            }; 0 1 2 3);
            unrolled!(part < WIDTH => {
                let [owners, places] = &origins[part % WIDTH];
                let (owners, places): (V, V) = (load(simd, owners.as_ptr()), load(simd, places.as_ptr()));
                let mut written = permute(read[0], places);
                unrolled!(n < WIDTH => {
                    written = owners.simd_eq(n as u8).select(permute(read[n % WIDTH], places), written)
                }; 1 2 3);
                if SPLITS {
                    store(target.add(start).offset(part as isize * down), written)
                } else if V::LEN == 32 {
                    let [low, high]: [u8x16<S>; 2] = transmute_copy(&written);
                    store(target.add(start * WIDTH + part * unit), low);
                    store(target.add(start * WIDTH + (WIDTH + part) * unit), high)
                } else {
                    store(target.add(start * WIDTH + part * unit), written)
                }
            }; 0 1 2 3);
        }
    }
}
