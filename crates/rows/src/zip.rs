//! Lays two operands side by side, for a reduction that reads pairs.

use axiswise_simd::{Dispatch, Simd, SimdBase, u32x16, u64x8};
use axiswise_span::{Map, Pair, Span, Unused, vectorized};

macro_rules! zips {
    ($($name:ident $vector:ident $lanes:literal;)*) => {$(
        struct $name;

        impl Map for $name {
            const LANES: usize = $lanes;
            type A<S: Simd> = $vector<S>;
            type B<S: Simd> = $vector<S>;
            type C<S: Simd> = Unused;
            type Out<S: Simd> = Pair<$vector<S>>;

            #[inline(always)]
            fn apply<S: Simd>(_: S, a: $vector<S>, b: $vector<S>, _: Unused) -> Self::Out<S> {
                let (low, high) = a.interleave(b);
                Pair(low, high)
            }
        }
    )*};
}

zips! {
    Singles u32x16 16;
    Doubles u64x8 8;
}

/// The kernel whose result is an element of each of two inputs, of 8 bytes if `double` or else 4.
pub fn zip(double: bool) -> Dispatch<Span> {
    static KERNELS: [Dispatch<Span>; 2] = [vectorized::<Singles>(), vectorized::<Doubles>()];
    KERNELS[usize::from(double)]
}
