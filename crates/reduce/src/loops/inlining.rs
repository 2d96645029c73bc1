//! Limits on inlining, which on the baseline would take most of the time to compile.

use super::{Lanes, Load};
use axiswise_simd::{Simd, is_compact};

/// `function(a, b)`. For a compact `S` it is compiled once, however many places call it.
#[inline(always)]
pub fn apply<S: Simd, A, B, R>(function: &impl Fn(A, B) -> R, a: A, b: B) -> R {
    #[inline(never)]
    fn apart<A, B, R>(function: &impl Fn(A, B) -> R, a: A, b: B) -> R {
        function(a, b)
    }
    if const { is_compact::<S>() } { apart(function, a, b) } else { function(a, b) }
}

/// [`Load::load`], which for a compact `S` is compiled once.
///
/// # Safety
/// As for that function.
#[inline(always)]
pub unsafe fn load_lanes<S: Simd, L: Load>(
    simd: S,
    source: *const u8,
    count: Option<usize>,
) -> <L::Lanes as Lanes>::Of<S> {
    #[inline(never)]
    unsafe fn apart<S: Simd, L: Load>(
        simd: S,
        source: *const u8,
        count: Option<usize>,
    ) -> <L::Lanes as Lanes>::Of<S> {
        // SAFETY: the caller's promise.
        unsafe { L::load(simd, source, count) }
    }
    // SAFETY: the caller's promise.
    unsafe {
        if const { is_compact::<S>() } {
            apart::<S, L>(simd, source, count)
        } else {
            L::load(simd, source, count)
        }
    }
}
