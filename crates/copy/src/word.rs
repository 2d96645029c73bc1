//! The unsigned integers that stand in for elements of their size.

use axiswise_simd::*;

pub trait Word: Copy + 'static {
    /// A cache line of words.
    type Line<S: Simd>: SimdBase<S, Element = Self>;
    /// Half of one.
    type Half<S: Simd>: SimdBase<S, Element = Self>;
    /// A row of the square that is transposed in registers.
    type Side<S: Simd>: SimdBase<S, Element = Self>;
    /// The same for blocks that are thin.
    type SmallSide<S: Simd>: SimdBase<S, Element = Self>;
}

macro_rules! words {
    ($($word:ty: $line:ident, $half:ident, $side:ident, $small:ident;)*) => {$(
        impl Word for $word {
            type Line<S: Simd> = $line<S>;
            type Half<S: Simd> = $half<S>;
            type Side<S: Simd> = $side<S>;
            type SmallSide<S: Simd> = $small<S>;
        }
    )*};
}

words! {
    u8: u8x64, u8x32, u8x16, u8x16;
    u16: u16x32, u16x16, u16x16, u16x8;
    u32: u32x16, u32x8, u32x16, u32x8;
    u64: u64x8, u64x4, u64x8, u64x4;
}
