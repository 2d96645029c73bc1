//! What every call from C does on its way in and out.

use axiswise::{DefaultFloatMode, Error};
use std::{
    cell::RefCell,
    ffi::{CString, c_char},
    panic::{self, AssertUnwindSafe},
    ptr,
    thread::LocalKey,
};

/// Why a call failed.
#[derive(Debug)]
pub enum Failure {
    /// The library refused it.
    Refused(Error),
    /// It panicked, which is a bug.
    Panicked,
}

/// The message of a thread's latest call, if that failed.
pub struct LastError(RefCell<Option<CString>>);

impl LastError {
    /// The state before any call.
    pub const fn none() -> Self {
        LastError(RefCell::new(None))
    }
}

/// The message as a C string that lasts until the thread's next call, or null.
pub fn last_error(slot: &'static LocalKey<LastError>) -> *const c_char {
    let message = slot.try_with(|last| last.0.borrow().as_deref().map(|text| text.as_ptr()));
    message.ok().flatten().unwrap_or(ptr::null())
}

/// Runs the C function `name` in the default floating-point mode, lets nothing unwind out of it,
/// and records how it went. A failure comes with its message.
///
/// ```
/// use axiswise_ffi::{Failure, LastError, guard, last_error};
/// thread_local!(static LAST: LastError = const { LastError::none() });
/// assert!(matches!(guard(&LAST, "f", || panic!()), Err((Failure::Panicked, _))));
/// assert!(!last_error(&LAST).is_null());
/// assert!(guard(&LAST, "f", || Ok(())).is_ok() && last_error(&LAST).is_null());
/// ```
#[inline]
#[allow(clippy::result_large_err, reason = "it is inlined, so the error is never moved")]
pub fn guard(
    slot: &'static LocalKey<LastError>,
    name: &str,
    call: impl FnOnce() -> axiswise::Result<()>,
) -> Result<(), (Failure, String)> {
    let _mode = DefaultFloatMode::enter();
    match panic::catch_unwind(AssertUnwindSafe(call)) {
        Ok(Ok(())) => {
            record(slot, None);
            Ok(())
        }
        Ok(Err(error)) => Err(fail(slot, name, Failure::Refused(error))),
        Err(_) => Err(fail(slot, name, Failure::Panicked)),
    }
}

/// The error for an argument that only a C caller can get wrong.
#[cold]
pub fn invalid(name: &'static str, value: impl ToString, expected: impl ToString) -> Error {
    Error::InvalidArgument { name, value: value.to_string(), expected: expected.to_string() }
}

#[cold]
fn fail(slot: &'static LocalKey<LastError>, name: &str, failure: Failure) -> (Failure, String) {
    let message = match &failure {
        Failure::Refused(error) => format!("{name}: {error}"),
        Failure::Panicked => format!("{name}: an internal error; please report this call"),
    };
    record(slot, Some(CString::new(message.clone()).unwrap_or_default()));
    (failure, message)
}

#[inline]
fn record(slot: &'static LocalKey<LastError>, message: Option<CString>) {
    // A thread that is ending has nowhere to keep it.
    let _ = slot.try_with(|last| *last.0.borrow_mut() = message);
}
