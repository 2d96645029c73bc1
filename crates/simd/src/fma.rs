//! The multiply-add that rounds once on every instruction set.

use crate::is_baseline;
use fearless_simd::prelude::*;

/// `a * b + c`, rounded once.
#[inline(always)]
pub fn fma<S: Simd, V: SimdFloat<S>>(a: V, b: impl SimdInto<V, S>, c: impl SimdInto<V, S>) -> V {
    let simd = a.token();
    let (b, c): (V, V) = (b.simd_into(simd), c.simd_into(simd));
    if is_baseline(simd) { emulated(a, b, c) } else { a.mul_add_precise(b, c) }
}

// Out of line, or the emulation would make up most of the binary.
#[inline(never)]
fn emulated<S: Simd, V: SimdFloat<S>>(a: V, b: V, c: V) -> V {
    a.mul_add_precise(b, c)
}
