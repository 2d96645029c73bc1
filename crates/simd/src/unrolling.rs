//! Limits on unrolling, which would take most of the time to compile, and slow short loops down.

use crate::register_bytes;
use fearless_simd::Simd;

/// Whether to keep the code for `S` short rather than quick, with the same order of operations. The
/// baseline has no speed target. As a constant, this spares compiling what it rules out.
pub const fn is_compact<S: Simd>() -> bool {
    register_bytes::<S>() == 16 && !cfg!(target_arch = "aarch64")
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

/// Gives a loop its first index, and puts its code at the start of a cache line. A few instructions
/// that straddle two lines take up to twice as long.
#[inline(always)]
pub fn starting_a_line(index: usize) -> usize {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: the padding does nothing.
    unsafe {
        let mut index = index;
        std::arch::asm!(".p2align 6 /* {} */", inout(reg) index, options(nomem, nostack));
        index
    }
    #[cfg(not(target_arch = "x86_64"))]
    index
}
