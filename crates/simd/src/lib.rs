//! Instruction-set dispatch, and the vector primitives that `fearless_simd` lacks.
//!
//! Kernels use 64-byte vectors on every instruction set, so lane counts, and with them results,
//! never depend on the CPU. Whatever a [`Kernel`] calls with vectors must be `#[inline(always)]`,
//! closures included: a call that is not inlined loses the target features.
#![allow(unsafe_code)]

mod float_mode;
mod fma;
mod isa;
mod memory;
mod narrow;
mod resize;
mod unrolling;

pub use fearless_simd::*;
pub use float_mode::DefaultFloatMode;
pub use fma::fma;
pub use isa::{Dispatch, Isa, Kernel, has_lane_masks, is_baseline, register_bytes};
pub use memory::{
    VECTOR_BYTES, first_lanes, load, load_first, prefetch, read, store, store_first, stream,
    stream_fence, write,
};
pub use narrow::{F8E4M3, F8E5M2, F32Lanes, round_to_odd};
pub use resize::Extend;
pub use unrolling::{is_compact, opaque, starting_a_line};
