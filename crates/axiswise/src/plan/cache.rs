//! When results should bypass the caches.

/// What a job can count on of the last-level cache.
const CACHE_BYTES: usize = 22 << 20;

/// Whether a job that reads and writes `bytes` would push its own results out of the last-level
/// cache, so that streaming stores are quicker.
#[inline(always)]
pub(crate) fn exceeds_cache(bytes: usize) -> bool {
    bytes >= CACHE_BYTES
}
