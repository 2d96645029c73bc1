//! Any function from a byte to a byte, by looking up its 256 results.

use axiswise_simd::{prelude::*, *};
use axiswise_span::{Input, Map, Span, Unused, Whole, vectorized};
use std::mem::MaybeUninit;

/// The results of a function for each byte, in the order of [`Table::BYTES`].
#[repr(C, align(64))]
pub struct Table([u8; 256]);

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

    /// Looks up the bytes of its first input. The second is a table's [`input`](Self::input).
    pub const KERNEL: Dispatch<Span> = vectorized::<LookUp>();

    /// The room for a table, whose data is writable, as the second input of [`KERNEL`](Self::KERNEL).
    #[inline]
    pub fn input(results: &mut MaybeUninit<Table>) -> Input {
        Input::scalar(results.as_mut_ptr().cast())
    }
}

struct LookUp;

impl Map for LookUp {
    const LANES: usize = 64;
    const HOT: bool = true;
    type A<S: Simd> = u8x64<S>;
    type B<S: Simd> = Whole<256>;
    type C<S: Simd> = Unused;
    type Out<S: Simd> = u8x64<S>;

    #[inline(always)]
    fn apply<S: Simd>(_: S, bytes: u8x64<S>, table: Whole<256>, _: Unused) -> u8x64<S> {
        // SAFETY: a table is four vectors.
        let [a, b, c, d]: [u8x64<S>; 4] = unsafe { std::mem::transmute_copy(&table.0) };
        let (low, high) =
            (a.concat_swizzle_dyn(b, bytes & 0x7F), c.concat_swizzle_dyn(d, bytes & 0x7F));
        bytes.cast_signed().simd_lt(0).select(high, low)
    }
}
