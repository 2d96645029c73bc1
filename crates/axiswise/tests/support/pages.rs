//! Memory between pages that fault when they are touched.
#![allow(unsafe_code, dead_code, reason = "each test binary uses a part")]

use libc::{MAP_ANON, MAP_FAILED, MAP_NORESERVE, MAP_PRIVATE, PROT_NONE, PROT_READ, PROT_WRITE};

/// A multiple of every system's page size, so that layouts built on it are the same everywhere.
pub const PAGE: usize = 64 << 10;

/// The end of some bytes that touches a guard page.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Flush {
    Start,
    End,
}

/// Equal runs of zeros, which take no memory until they are written, with a guard around each.
pub struct Guarded {
    mapping: *mut u8,
    runs: usize,
    run_bytes: usize,
}

impl Guarded {
    pub fn new(runs: usize, bytes: usize) -> Guarded {
        let run_bytes = bytes.max(1).next_multiple_of(PAGE);
        let mut guarded = Guarded { mapping: std::ptr::null_mut(), runs, run_bytes };
        // SAFETY: a fresh mapping, and parts of it.
        unsafe {
            let flags = MAP_PRIVATE | MAP_ANON | MAP_NORESERVE;
            let mapping = libc::mmap(std::ptr::null_mut(), guarded.span(), PROT_NONE, flags, -1, 0);
            assert_ne!(mapping, MAP_FAILED, "{}", std::io::Error::last_os_error());
            guarded.mapping = mapping.cast();
            for run in 0..runs {
                let start = guarded.mapping.add(PAGE + run * guarded.pitch()).cast();
                assert_eq!(libc::mprotect(start, run_bytes, PROT_READ | PROT_WRITE), 0);
                #[cfg(target_os = "linux")]
                libc::madvise(start, run_bytes, libc::MADV_HUGEPAGE);
            }
        }
        guarded
    }

    /// The distance from one run to the next.
    pub fn pitch(&self) -> usize {
        self.run_bytes + PAGE
    }

    /// Where `bytes` bytes start in the first run, if they touch a guard.
    pub fn place(&self, bytes: usize, flush: Flush) -> *mut u8 {
        let slack = self.run_bytes.checked_sub(bytes).expect("the bytes fit in a run");
        self.mapping.wrapping_add(PAGE + if flush == Flush::End { slack } else { 0 })
    }

    pub fn bytes(&mut self, bytes: usize, flush: Flush) -> &mut [u8] {
        // SAFETY: they lie in the first run.
        unsafe { std::slice::from_raw_parts_mut(self.place(bytes, flush), bytes) }
    }

    fn span(&self) -> usize {
        PAGE + self.runs * self.pitch()
    }
}

impl Drop for Guarded {
    fn drop(&mut self) {
        // SAFETY: `new` mapped it.
        unsafe { libc::munmap(self.mapping.cast(), self.span()) };
    }
}
