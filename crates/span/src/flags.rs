//! Masks as the `bool`s that stand for them in memory.

use crate::{Block, EightBytes};
use axiswise_simd::{prelude::*, *};

/// A mask that converts to and from one `bool` for each lane.
pub trait Flags<S: Simd>: Sized {
    /// The `bool`s.
    type Bytes: Block<S>;

    /// Sets the lanes whose byte is not zero.
    fn from_bools(simd: S, bytes: Self::Bytes) -> Self;

    /// Gives 1 for each lane that is set, and 0 for the others.
    fn to_bools(self, simd: S) -> Self::Bytes;
}

/// AVX-512 holds a mask as bits, which suit lanes of any width. The other instruction sets hold it
/// as a vector, which `$widen` and `$narrow` resize.
macro_rules! flags {
    ($($mask:ident: $stored:ty, $bytes:ident, |$simd:tt, $x:ident| $load:expr, $store:expr, $widen:expr, $narrow:expr;)*) => {$(
        impl<S: Simd> Flags<S> for $mask<S> {
            type Bytes = $stored;

            #[inline(always)]
            fn from_bools($simd: S, $x: $stored) -> Self {
                let $x: $bytes<S> = $load;
                if const { register_bytes::<S>() == 64 } {
                    return Self::from_bitmask($simd, $x.simd_ne(0).to_bitmask());
                }
                $widen.simd_ne(0)
            }

            #[inline(always)]
            fn to_bools(self, $simd: S) -> $stored {
                let $x: $bytes<S> = if const { register_bytes::<S>() == 64 } {
                    let mask = <$bytes<S> as SimdBase<S>>::Mask::from_bitmask($simd, self.to_bitmask());
                    mask.select($bytes::splat($simd, 1), $bytes::splat($simd, 0))
                } else {
                    let $x = self.to_vector();
                    $narrow.cast_unsigned() & 1
                };
                $store
            }
        }
    )*};
}

flags! {
    mask8x64: u8x64<S>, u8x64, |simd, x| x, x, x, x;
    mask16x32: u8x32<S>, u8x32, |simd, x| x, x, x.extend(), halve(x);
    mask32x16: u8x16<S>, u8x16, |simd, x| x, x, x.extend().extend(), halve(halve(x));
    mask64x8: EightBytes, u8x16, |simd, x| x.vector(simd), EightBytes::of(x),
        x.extend().extend().split().0.extend(), {
            let words = halve(halve(x.bitcast::<i32x16<S>>()).bitcast::<i32x8<S>>());
            words.saturating_narrow(words)
        };
}

/// Narrows lanes that are all ones or all zeros.
#[inline(always)]
fn halve<S: Simd, V: SimdSplit<S, Split: SimdNarrow<S>>>(
    lanes: V,
) -> <V::Split as SimdNarrow<S>>::Narrowed {
    let (low, high) = lanes.split();
    low.saturating_narrow(high)
}
