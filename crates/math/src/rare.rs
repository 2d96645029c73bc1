//! The detour for lanes that a quick formula cannot serve.

use crate::Real;
use axiswise_simd::prelude::*;

/// Replaces the `$rare` lanes of the array `$results` with those that `$careful` gives.
///
/// `$careful` is compiled once for each width and instruction set, outside the kernels' loops. It
/// sees the other lanes too, and may give anything for them.
macro_rules! redo_lanes {
    ($rare:expr, $($careful:ident)::+($($argument:ident),*), $results:expr) => {
        crate::rare::redo(
            $rare,
            [$($argument),*],
            $results,
            #[inline(always)]
            |[$($argument),*]| $($careful)::+($($argument),*),
        )
    };
}

pub(crate) use redo_lanes;

#[inline(always)]
pub fn redo<S: Simd, V: Real<S>, const IN: usize, const OUT: usize>(
    rare: V::Mask,
    arguments: [V; IN],
    mut results: [V; OUT],
    careful: impl FnOnce([V; IN]) -> [V; OUT],
) -> [V; OUT] {
    if rare.any_true() {
        std::hint::cold_path();
        // Passing the vectors themselves would keep them in memory on the common path too.
        let mut spilled = [[V::Element::default(); 16]; IN];
        for i in 0..IN {
            arguments[i].store_slice(&mut spilled[i][..V::LEN]);
        }
        let (simd, spilled) = (rare.token(), &spilled);
        let redone = out_of_line(
            simd,
            #[inline(always)]
            move || {
                let mut arguments = [V::splat(simd, V::Element::default()); IN];
                for i in 0..IN {
                    arguments[i] = V::from_slice(simd, &spilled[i][..V::LEN]);
                }
                careful(arguments)
            },
        );
        for i in 0..OUT {
            results[i] = rare.select(redone[i], results[i]);
        }
    }
    results
}

/// Runs `work`, which is `#[inline(always)]`, in a function of its own that has the level's features.
#[inline(never)]
pub fn out_of_line<S: Simd, R>(simd: S, work: impl FnOnce() -> R) -> R {
    simd.vectorize(work)
}
