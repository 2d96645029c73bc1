//! The thread's state while library code runs.

use axiswise::DefaultFloatMode;
use pyo3::{Python, ffi};

/// Calls on fewer elements keep the GIL: winning it back from a busy thread takes milliseconds.
const LONG_CALL: usize = 1 << 15;

/// Runs library code on about so many elements.
#[inline(always)]
pub fn compute<T: Send>(py: Python<'_>, elements: usize, work: impl FnOnce() -> T + Send) -> T {
    // SAFETY: work that can be sent to another thread does not rely on the GIL.
    let _computing = unsafe { Computing::begin(py, elements) };
    work()
}

/// Until it is dropped, the floating-point mode is the default, and a long call has given up the
/// GIL. Unlike `Python::detach`, it lets the work's result stay where it was written.
pub struct Computing {
    released: Option<*mut ffi::PyThreadState>,
    _mode: DefaultFloatMode,
}

impl Computing {
    /// # Safety
    /// Nothing touches Python until the value is dropped.
    #[inline(always)]
    pub unsafe fn begin(_: Python<'_>, elements: usize) -> Self {
        // SAFETY: the GIL is held, and the caller does without it.
        let released = (elements >= LONG_CALL).then(|| unsafe { ffi::PyEval_SaveThread() });
        Computing { released, _mode: DefaultFloatMode::enter() }
    }
}

impl Drop for Computing {
    #[inline(always)]
    fn drop(&mut self) {
        if let Some(state) = self.released {
            // SAFETY: this thread saved the state.
            unsafe { ffi::PyEval_RestoreThread(state) }
        }
    }
}
