//! The scalar detour for lanes that a vector formula cannot serve.

use crate::{Real, ScalarReal};
use axiswise_simd::prelude::*;

/// Room for a vector of either width.
type Lanes<T> = [T; 16];

/// Replaces the `rare` lanes of `results` with what `function` makes of those of `arguments`.
#[inline(always)]
pub fn redo_lanes<S: Simd, V: Real<S>, const IN: usize, const OUT: usize>(
    rare: V::Mask,
    arguments: [V; IN],
    mut results: [V; OUT],
    function: fn([f64; IN]) -> [f64; OUT],
) -> [V; OUT] {
    if rare.any_true() {
        std::hint::cold_path();
        // Passing the vectors themselves would keep them in memory on the common path too.
        let mut spilled = spill(results);
        redo(rare.to_bitmask(), &spill(arguments), &mut spilled, function);
        for i in 0..OUT {
            results[i] = V::from_slice(rare.token(), &spilled[i][..V::LEN]);
        }
    }
    results
}

#[inline(always)]
fn spill<S: Simd, V: Real<S>, const N: usize>(vectors: [V; N]) -> [Lanes<V::Element>; N] {
    let mut spilled = [Lanes::default(); N];
    for i in 0..N {
        vectors[i].store_slice(&mut spilled[i][..V::LEN]);
    }
    spilled
}

#[cold]
#[inline(never)]
fn redo<T: ScalarReal, const IN: usize, const OUT: usize>(
    mut lanes: u64,
    arguments: &[Lanes<T>; IN],
    results: &mut [Lanes<T>; OUT],
    function: fn([f64; IN]) -> [f64; OUT],
) {
    while lanes != 0 {
        let lane = lanes.trailing_zeros() as usize;
        lanes &= lanes - 1;
        let values = function(arguments.each_ref().map(|argument| argument[lane].to_f64()));
        for (result, value) in results.iter_mut().zip(values) {
            result[lane] = T::from_f64(value);
        }
    }
}
