//! Networks of comparisons on vectors in registers. Each lane is sorted by itself.

use axiswise_simd::prelude::*;

/// Orders each vector whose number has the bit `run` as in `start` with the one `gap` after it.
#[inline(always)]
fn exchange<S: Simd, V: SimdBase<S>, const N: usize>(
    keys: &mut [V; N],
    run: usize,
    start: usize,
    gap: usize,
) {
    for low in 0..N {
        if low & run == start && low + gap < N {
            let (a, b) = (keys[low], keys[low + gap]);
            (keys[low], keys[low + gap]) = (a.min(b), a.max(b));
        }
    }
}

/// Batcher's merge exchange for up to 16, spelt out so that each step has constant places.
#[inline(always)]
pub fn sort<S: Simd, V: SimdBase<S>, const N: usize>(keys: &mut [V; N]) {
    macro_rules! steps {
        ($($run:literal: $($gap:literal)*;)*) => {$(
            exchange(keys, $run, 0, $run);
            $(exchange(keys, $run, $run, $gap);)*
        )*};
    }
    steps!(8: ; 4: 4; 2: 6 2; 1: 7 3 1;);
}

/// Sorts 16 that rise and then fall, or a rotation of such.
#[inline(always)]
pub fn sort_bitonic<S: Simd, V: SimdBase<S>>(keys: &mut [V; 16]) {
    exchange(keys, 8, 0, 8);
    exchange(keys, 4, 0, 4);
    exchange(keys, 2, 0, 2);
    exchange(keys, 1, 0, 1);
}
