//! Estimates that decide how work is shared.

use std::ops::RangeInclusive;

/// What a core moves to and from its own caches.
const PICOS_PER_BYTE: usize = 12;
/// Work that is too short for a second thread. In the caches it takes about half of this estimate.
const SHORT_PICOS: usize = 3_000_000;
/// The work that a thread takes at a time.
const TASK_PICOS: RangeInclusive<usize> = 5_000_000..=32_000_000;

/// The time of one element that moves `bytes` and computes for `picos`.
#[inline(always)]
pub(crate) fn element_picos(bytes: usize, picos: usize) -> usize {
    bytes * PICOS_PER_BYTE + picos
}

/// Whether `len` elements of `picos` each are best left to the calling thread.
#[inline(always)]
pub(crate) fn is_short(len: usize, picos: usize) -> bool {
    len.saturating_mul(picos) < SHORT_PICOS
}

/// The tasks that a job of `picos` is cut into.
#[inline]
pub(super) fn task_count(picos: usize) -> usize {
    if is_short(1, picos) {
        return 1;
    }
    let tasks = picos.div_ceil((picos / 16).clamp(*TASK_PICOS.start(), *TASK_PICOS.end()));
    // An even count divides between two threads without a task changing hands, and caches.
    tasks.next_multiple_of(2)
}
