//! Any function from a byte to a byte, by looking up its 256 results.

use axiswise_simd::{prelude::*, *};
use axiswise_span::{Bare, Input, Map, Span, Unused, Whole, vectorized};
use std::mem::MaybeUninit;

/// The results of a function for each byte, in the form that an instruction set looks up.
#[repr(C, align(64))]
pub struct Table(MaybeUninit<[[u128; 8]; 2]>);

impl Table {
    /// Every byte, in ascending order.
    pub const BYTES: &[u8; 256] = &{
        let (mut bytes, mut byte) = ([0; 256], 0);
        while byte < 256 {
            bytes[byte] = byte as u8;
            byte += 1;
        }
        bytes
    };

    /// From this many elements on, making a table and using it is the quicker way.
    pub const REPAID_FROM: usize = 768;

    /// The bytes that are looked up in a step.
    pub const LANES: usize = VECTOR_BYTES;

    /// Looks up the bytes of its first input. The second is a table's [`input`](Self::input).
    pub const KERNEL: Dispatch<Span> = vectorized::<LookUp>();

    /// Rough picoseconds for a look-up, beside its load and store.
    pub fn picos(isa: Isa) -> u16 {
        if isa == Isa::Avx512 { 0 } else { 100 }
    }

    /// Room for the results.
    pub const EMPTY: Table = Table(MaybeUninit::uninit());

    /// The table as the second input of [`KERNEL`](Self::KERNEL), once it is filled. Its data is
    /// writable for the result of each of [`BYTES`](Self::BYTES).
    #[inline]
    pub fn input(&mut self) -> Input {
        Input::scalar(self.0.as_mut_ptr().cast())
    }

    /// Makes the table of an [`input`](Self::input) ready for the kernel of `isa`.
    ///
    /// # Safety
    /// The table is alive, and its results have just been written.
    pub unsafe fn finish(input: Input, isa: Isa) {
        // AVX2 looks up 16 bytes at a time, and gives zero for a negative index. It therefore adds up
        // the changes from each 16 results to the next, as far as the index reaches.
        if isa == Isa::Avx2 {
            // SAFETY: the caller's promise.
            for half in unsafe { &mut *input.data.cast::<[[u128; 8]; 2]>().cast_mut() } {
                (1..half.len()).rev().for_each(|sixteen| half[sixteen] ^= half[sixteen - 1]);
            }
        }
    }
}

struct LookUp;

impl Map for LookUp {
    const LANES: usize = Table::LANES;
    const BARE: Bare = Bare::Adjacent;
    type A<S: Simd> = u8x64<S>;
    type B<S: Simd> = Whole<256>;
    type C<S: Simd> = Unused;
    type Out<S: Simd> = u8x64<S>;

    #[inline(always)]
    fn apply<S: Simd>(simd: S, bytes: u8x64<S>, table: Whole<256>, _: Unused) -> u8x64<S> {
        let mut index = bytes & 0x7F;
        let [low, high] = if const { register_bytes::<S>() == 32 } {
            let mut found = [u8x64::splat(simd, 0); 2];
            for sixteen in 0..8 {
                for (half, found) in found.iter_mut().enumerate() {
                    let changes =
                        u8x16::from_slice(simd, &table.0[128 * half + 16 * sixteen..][..16]);
                    *found ^= u8x64::block_splat(changes).swizzle_dyn_within_blocks(index);
                }
                // As a constant, this would take a register for each of its multiples.
                index -= opaque(16) as u8;
            }
            found
        } else {
            // SAFETY: a table is four vectors.
            let [a, b, c, d]: [u8x64<S>; 4] = unsafe { std::mem::transmute_copy(&table.0) };
            [a.concat_swizzle_dyn(b, index), c.concat_swizzle_dyn(d, index)]
        };
        bytes.cast_signed().simd_lt(0).select(high, low)
    }
}
