//! Status codes and the error message.

use axiswise::{Error, Result};
use axiswise_ffi::{Failure, LastError};
use std::ffi::c_char;

thread_local!(static LAST_ERROR: LastError = const { LastError::none() });

/// `axiswise_status`.
#[repr(C)]
pub enum Status {
    Ok,
    InvalidArgument,
    BadAxis,
    BadShape,
    BadDType,
    EmptyReduction,
    BadValue,
    OutOfMemory,
    InternalError,
}

/// Runs the body of the C function `name`.
#[inline]
pub fn status(name: &str, call: impl FnOnce() -> Result<()>) -> Status {
    match axiswise_ffi::guard(&LAST_ERROR, name, call) {
        Ok(()) => Status::Ok,
        Err((Failure::Refused(error), _)) => classify(&error),
        Err((Failure::Panicked, _)) => Status::InternalError,
    }
}

fn classify(error: &Error) -> Status {
    use Error::*;
    match error {
        AxisOutOfRange { .. } | RepeatedAxis { .. } => Status::BadAxis,
        ShapeMismatch { .. } | OutputShape { .. } | InvalidView { .. } => Status::BadShape,
        RankTooHigh { .. } | TooLarge { .. } => Status::BadShape,
        UnsupportedDType { .. } | ResultDType { .. } | DLPackDType { .. } => Status::BadDType,
        EmptyReduction { .. } => Status::EmptyReduction,
        DivisionByZero { .. } | NegativeExponent { .. } => Status::BadValue,
        ScalarOutOfRange { .. } => Status::BadValue,
        OutOfMemory { .. } => Status::OutOfMemory,
        _ => Status::InvalidArgument,
    }
}

#[unsafe(no_mangle)]
extern "C" fn axiswise_last_error() -> *const c_char {
    axiswise_ffi::last_error(&LAST_ERROR)
}

#[unsafe(no_mangle)]
extern "C" fn axiswise_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}
