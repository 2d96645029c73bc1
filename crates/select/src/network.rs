//! Networks of comparisons on vectors in registers. Each lane is sorted by itself.

use axiswise_simd::{has_lane_masks, prelude::*};

/// The lower and the higher of each lane.
#[inline(always)]
pub fn ordered<S: Simd, V: SimdBase<S>>(a: V, b: V) -> (V, V) {
    if size_of::<V::Element>() < 8 || has_lane_masks(a.token()) {
        return (a.min(b), a.max(b));
    }
    // There is no such minimum, and one comparison serves both.
    let swapped = a.simd_gt(b);
    (swapped.select(b, a), swapped.select(a, b))
}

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
            (keys[low], keys[low + gap]) = ordered(keys[low], keys[low + gap]);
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
