//! Interpolation between neighbouring order statistics.

use axiswise_simd::{Dispatch, Isa, Kernel, f64x8, load_first, prelude::*, store_first};

struct Blend {
    lower: *mut f64,
    upper: *const f64,
    fractions: *const f64,
    count: usize,
}

/// Moves each of `lower` toward `upper` by its fraction, which is 0 only where they are equal.
///
/// # Safety
/// The CPU has `isa`, and each array holds `count` values.
pub unsafe fn blend(
    isa: Isa,
    lower: *mut f64,
    upper: *const f64,
    fractions: *const f64,
    count: usize,
) {
    // SAFETY: the caller's promise.
    unsafe {
        const { Dispatch::of::<Blend>() }.call(isa, &Blend { lower, upper, fractions, count })
    }
}

impl Kernel for Blend {
    type Args = Blend;

    #[inline(always)]
    unsafe fn run<S: Simd>(simd: S, &Blend { lower, upper, fractions, count }: &Blend) {
        for at in (0..count.div_ceil(8)).map(|vector| vector * 8) {
            let lanes = (count - at).min(8);
            // SAFETY: the lanes lie within `count`.
            unsafe {
                let a = load_first(simd, lower.add(at).cast(), lanes);
                let b = load_first(simd, upper.add(at).cast(), lanes);
                let t = load_first(simd, fractions.add(at).cast(), lanes);
                store_first(lower.add(at).cast(), between(a, b, t), lanes);
            }
        }
    }
}

#[inline(always)]
fn between<S: Simd>(a: f64x8<S>, b: f64x8<S>, t: f64x8<S>) -> f64x8<S> {
    let (gap, rest) = (b - a, -t + 1.0);
    // Stepping from the nearer end keeps the result between them. A midpoint rounds only once.
    let stepped = t.simd_lt(0.5).select(a + gap * t, b - gap * rest);
    let result = t.simd_eq(0.5).select((a + b) * 0.5, stepped);
    // Weighting neither overflows, nor makes NaN of one infinite end.
    a.simd_eq(b).select(a, result.is_finite().select(result, a * rest + b * t))
}
