//! Changes of byte order.

use axiswise_simd::*;

/// Reverses the bytes of each `width`-byte word (1, 2, 4 or 8) in a run of `bytes` bytes.
///
/// # Safety
/// The run is readable and writable, and the CPU has `isa`.
pub unsafe fn swap_bytes(isa: Isa, data: *mut u8, bytes: usize, width: usize) {
    // SAFETY: the caller's promise.
    unsafe { const { Dispatch::of::<Swap>() }.call(isa, &Swap { data, bytes, width }) }
}

struct Swap {
    data: *mut u8,
    bytes: usize,
    width: usize,
}

impl Kernel for Swap {
    type Args = Swap;

    #[inline(always)]
    unsafe fn run<S: Simd>(simd: S, &Swap { data, bytes, width }: &Swap) {
        let order = u8x64::from_fn(
            simd,
            #[inline(always)]
            |byte| byte as u8 % 16,
        ) ^ (width as u8 - 1);
        for start in (0..bytes).step_by(VECTOR_BYTES) {
            let count = VECTOR_BYTES.min(bytes - start);
            // SAFETY: the bytes are within the run.
            unsafe {
                let line: u8x64<S> = load_first(simd, data.add(start), count);
                store_first(data.add(start), line.swizzle_dyn_within_blocks(order), count);
            }
        }
    }
}
