//! The edges of equal bins.

use axiswise_dtype::DType;
use axiswise_simd::{Dispatch, Extend, Isa, Kernel, f32x8, f64x8, prelude::*, store_first};
use std::mem::MaybeUninit;

/// Fills two or more `edges` as NumPy's `linspace` does. Each step rounds to `arithmetic`, and each
/// edge to `stored`; both are `f32` or `f64`.
///
/// # Safety
/// The CPU has `isa`.
#[inline]
pub unsafe fn space_evenly(
    isa: Isa,
    edges: &mut [MaybeUninit<f64>],
    (low, high): (f64, f64),
    [arithmetic, stored]: [DType; 2],
) -> &mut [f64] {
    let to = |dtype, value: f64| if dtype == DType::F32 { f64::from(value as f32) } else { value };
    let round = |value| to(arithmetic, value);
    let (low, high) = if low == high { (round(low - 0.5), round(high + 0.5)) } else { (low, high) };
    // Halving keeps a span of nearly all floats from overflowing.
    let (unit, share) = if round(high - low).is_finite() { (1.0, 1.0) } else { (2.0, 0.5) };
    let (start, bins) = (low * share, edges.len() - 1);
    let step = round(round(high * share - start) / bins as f64);
    let ramp =
        Ramp { edges: edges.as_mut_ptr(), bins, start, step, unit, high, arithmetic, stored };
    static KERNEL: Dispatch<Ramp> = Dispatch::of::<Ramp>();
    // SAFETY: the caller's promise, and the kernel writes all edges but the last.
    unsafe {
        KERNEL.call(isa, &ramp);
        edges[bins].write(to(stored, high));
        edges.assume_init_mut()
    }
}

struct Ramp {
    /// Writable for `bins` edges.
    edges: *mut MaybeUninit<f64>,
    bins: usize,
    start: f64,
    step: f64,
    unit: f64,
    high: f64,
    arithmetic: DType,
    stored: DType,
}

impl Kernel for Ramp {
    type Args = Ramp;

    #[inline(always)]
    unsafe fn run<S: Simd>(simd: S, ramp: &Ramp) {
        let Ramp { edges, bins, start, step, unit, high, arithmetic, stored } = *ramp;
        let (mut numbers, high) = (f64x8::from_fn(simd, |i| i as f64), f64x8::splat(simd, high));
        for first in (0..bins.div_ceil(8)).map(|vector| 8 * vector) {
            let at = rounded(arithmetic, rounded(arithmetic, numbers * step) + start) * unit;
            let at = rounded(stored, at.simd_lt(high).select(at, high));
            // SAFETY: these edges are among the first `bins`.
            unsafe { store_first(edges.add(first).cast(), at, (bins - first).min(8)) };
            numbers += 8.0;
        }
    }
}

#[inline(always)]
fn rounded<S: Simd>(dtype: DType, x: f64x8<S>) -> f64x8<S> {
    if dtype == DType::F32 { f32x8::shorten(x).extend() } else { x }
}
