//! The reduction symbols of `hodu_cpu_kernels` 0.2.4, computed by axiswise.
//!
//! `include/axiswise_hodu.h` describes them. A Rust program that declares the symbols itself links
//! them with `use axiswise_hodu as _;`.
#![allow(unsafe_code)]

mod metadata;
mod reduce;
mod symbols;

#[doc(hidden)]
pub use reduce::reduce;
pub use symbols::SYMBOLS;

use axiswise_ffi::LastError;
use std::ffi::c_char;

thread_local!(static LAST_ERROR: LastError = const { LastError::none() });

/// Why this thread's latest reduction failed, or null if it did not.
#[unsafe(no_mangle)]
pub extern "C" fn axiswise_hodu_last_error() -> *const c_char {
    axiswise_ffi::last_error(&LAST_ERROR)
}
