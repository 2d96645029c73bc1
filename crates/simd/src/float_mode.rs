//! The thread's floating-point control register.

use std::marker::PhantomData;

/// Rounds to nearest and keeps subnormals on this thread until it is dropped.
///
/// Foreign callers often run with flush-to-zero, and new threads inherit it.
#[must_use]
pub struct DefaultFloatMode {
    previous: Option<register::Value>,
    same_thread: PhantomData<*const ()>,
}

impl DefaultFloatMode {
    /// Enters the default mode. It costs one register read if the thread is already in it.
    #[inline]
    pub fn enter() -> Self {
        let current = register::read();
        let previous = (current & register::MODE_BITS != 0).then(|| {
            register::write(current & !register::MODE_BITS);
            current
        });
        DefaultFloatMode { previous, same_thread: PhantomData }
    }
}

impl Drop for DefaultFloatMode {
    #[inline]
    fn drop(&mut self) {
        if let Some(previous) = self.previous {
            register::write(previous);
        }
    }
}

#[cfg(target_arch = "x86_64")]
mod register {
    use std::arch::asm;

    pub type Value = u32;
    /// MXCSR's flush-to-zero, rounding and denormals-are-zero bits.
    pub const MODE_BITS: Value = 0xE040;

    #[inline]
    pub fn read() -> Value {
        let mut value = 0;
        // SAFETY: writes four bytes to a local.
        unsafe { asm!("stmxcsr [{}]", in(reg) &mut value, options(nostack)) };
        value
    }

    pub fn write(value: Value) {
        // SAFETY: the value is the default mode, or the one that the thread came with.
        unsafe { asm!("ldmxcsr [{}]", in(reg) &value, options(nostack)) };
    }
}

#[cfg(target_arch = "aarch64")]
mod register {
    use std::arch::asm;

    pub type Value = u64;
    /// FPCR's flush-to-zero, rounding and half-precision flush bits.
    pub const MODE_BITS: Value = 0x01C8_0000;

    #[inline]
    pub fn read() -> Value {
        let value;
        // SAFETY: only reads the register.
        unsafe { asm!("mrs {}, fpcr", out(reg) value, options(nostack)) };
        value
    }

    pub fn write(value: Value) {
        // SAFETY: the value is the default mode, or the one that the thread came with.
        unsafe { asm!("msr fpcr, {}", in(reg) value, options(nostack)) };
    }
}

#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
mod register {
    pub type Value = u32;
    pub const MODE_BITS: Value = 0;

    pub fn read() -> Value {
        0
    }

    pub fn write(_: Value) {}
}
