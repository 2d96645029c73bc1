//! Limits on unrolling and inlining, which would take most of the time to compile, and slow short loops down.

use super::{Lanes, Load};
use axiswise_simd::{Simd, register_bytes};

/// Whether to keep the code for `S` short rather than quick, with the same order of operations. The
/// baseline has no speed target, and unrolled it would take most of the time to compile.
pub const fn is_compact<S: Simd>() -> bool {
    register_bytes::<S>() == 16 && !cfg!(target_arch = "aarch64")
}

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

/// `count`, hidden from the compiler, which then leaves the loop that it controls as written.
#[inline(always)]
pub fn opaque(mut count: usize) -> usize {
    #[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
    // SAFETY: there is no instruction.
    unsafe {
        std::arch::asm!("/* {} */", inout(reg) count, options(pure, nomem, nostack, preserves_flags));
    }
    count
}
