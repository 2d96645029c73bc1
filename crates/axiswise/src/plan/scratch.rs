//! Memory that lasts for one call, on the stack if it fits.

use crate::{Context, Result};
use std::mem::MaybeUninit;

/// Uninitialised bytes that start on a cache line.
#[repr(align(64))]
pub(crate) struct Stack<const BYTES: usize>(MaybeUninit<[u8; BYTES]>);

impl<const BYTES: usize> Stack<BYTES> {
    #[inline(always)]
    pub const fn new() -> Self {
        Stack(MaybeUninit::uninit())
    }

    #[inline(always)]
    pub fn start(&mut self) -> *mut u8 {
        self.0.as_mut_ptr().cast()
    }

    #[inline(always)]
    pub fn with<T>(run: impl FnOnce(*mut u8) -> T) -> T {
        run(Self::new().start())
    }
}

impl Context {
    /// Calls `run` with `bytes` of memory that is aligned to a cache line.
    #[inline(always)]
    pub(crate) fn with_scratch<const ON_STACK: usize>(
        &self,
        bytes: usize,
        run: impl FnOnce(*mut u8) -> Result<()>,
    ) -> Result<()> {
        Stack::<ON_STACK>::with(|stack| {
            let pooled = if bytes > ON_STACK { Some(self.buffer(bytes)?) } else { None };
            run(pooled.as_ref().map_or(stack, |buffer| buffer.as_ptr()))
        })
    }
}
