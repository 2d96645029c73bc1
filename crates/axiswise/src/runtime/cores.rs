//! Keeping a worker off its caller's core.
//!
//! Linux often wakes a thread on its waker's core, above all in a virtual machine, and takes
//! milliseconds to part them. Until then the two only take turns.
#![allow(unsafe_code)]

const UNKNOWN: usize = usize::MAX;

/// The number of the core that this thread is on.
#[inline]
pub fn current() -> usize {
    cfg_select! {
        // SAFETY: the call has no conditions.
        target_os = "linux" => usize::try_from(unsafe { libc::sched_getcpu() }).unwrap_or(UNKNOWN),
        _ => UNKNOWN,
    }
}

/// Moves this thread if it is on `core` and may run elsewhere. It stays free to use any core.
#[inline]
pub fn avoid(core: usize) {
    if core != UNKNOWN && core == current() {
        #[cfg(target_os = "linux")]
        leave(core);
    }
}

#[cfg(target_os = "linux")]
#[cold]
fn leave(core: usize) {
    const SIZE: usize = size_of::<libc::cpu_set_t>();
    // SAFETY: a set is plain data, and has a bit for `core`.
    unsafe {
        let mut allowed: libc::cpu_set_t = std::mem::zeroed();
        if core < 8 * SIZE && libc::sched_getaffinity(0, SIZE, &mut allowed) == 0 {
            let mut others = allowed;
            libc::CPU_CLR(core, &mut others);
            if libc::CPU_COUNT(&others) > 0 && libc::sched_setaffinity(0, SIZE, &others) == 0 {
                libc::sched_setaffinity(0, SIZE, &allowed);
            }
        }
    }
}

#[cfg(all(test, target_os = "linux"))]
#[test]
fn a_thread_that_leaves_a_core_keeps_its_affinity() {
    let affinity = || {
        let status = std::fs::read_to_string("/proc/thread-self/status").unwrap();
        status.lines().find(|line| line.starts_with("Cpus_allowed_list")).unwrap().to_owned()
    };
    let before = affinity();
    let has_choice = before.contains(['-', ',']);
    // The scheduler may bring the thread straight back, but not every time.
    let moved = (0..100).any(|_| {
        let core = current();
        avoid(core);
        current() != core
    });
    assert_eq!((moved, affinity()), (has_choice, before));
}
