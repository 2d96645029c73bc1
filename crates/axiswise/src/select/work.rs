//! Scratch memory, and the choice between threads across groups and threads within one.

use crate::plan::piece_length;
use crate::runtime::Buffer;
use crate::{Context, Error, Result};
use axiswise_simd::VECTOR_BYTES;
use std::ops::Range;
use std::sync::OnceLock;

/// The bytes of a tile that is to stay in the first-level cache.
pub(super) const SMALL_TILE: usize = 32 << 10;
/// The bytes of a tile that is to stay in the second.
pub(super) const LARGE_TILE: usize = 256 << 10;

impl Context {
    /// Arrays of these sizes, each aligned to a vector and followed by a spare one. They live as
    /// long as the buffer.
    #[inline(always)]
    pub(super) fn scratch<const N: usize>(
        &self,
        bytes: [usize; N],
    ) -> Result<(Buffer, [*mut u8; N])> {
        let padded =
            |bytes: usize| bytes.saturating_add(2 * VECTOR_BYTES - 1) & !(VECTOR_BYTES - 1);
        let buffer =
            self.buffer(bytes.iter().fold(0, |sum, &bytes| padded(bytes).saturating_add(sum)))?;
        let mut arrays = [buffer.as_ptr(); N];
        for i in 1..N {
            arrays[i] = arrays[i - 1].wrapping_add(padded(bytes[i - 1]));
        }
        Ok((buffer, arrays))
    }

    /// Whether `groups` are too few to keep the threads busy.
    #[inline]
    pub(super) fn too_few(&self, groups: usize) -> bool {
        groups < 4 * self.threads() && !groups.is_multiple_of(self.threads())
    }

    /// Runs `work(group, scratch, nanos)` on each group. If groups are `divisible` and too few,
    /// they take turns, and `nanos` is the time to share out within one; otherwise it is 0.
    #[inline]
    pub(super) fn each_group<const N: usize>(
        &self,
        groups: usize,
        nanos: usize,
        divisible: bool,
        scratch: [usize; N],
        work: impl Fn(usize, [*mut u8; N], usize) -> Result<()> + Sync,
    ) -> Result<()> {
        if groups == 1 {
            let (_buffer, arrays) = self.scratch(scratch)?;
            return work(0, arrays, nanos);
        }
        let (outer, inner) =
            if divisible && self.too_few(groups) { (0, nanos / groups) } else { (nanos, 0) };
        // `run_tasks` only reports a worker that fails before its first task.
        let failure = OnceLock::<Error>::new();
        self.run_tasks(groups, outer, |mut tasks| {
            let (_buffer, arrays) = self.scratch(scratch)?;
            tasks.try_for_each(|group| work(group, arrays, inner)).inspect_err(|error| {
                failure.get_or_init(|| error.clone());
            })
        })?;
        failure.into_inner().map_or(Ok(()), Err)
    }
}

/// One of `parts` nearly equal pieces of `0..len`.
#[inline]
pub(super) fn piece(len: usize, parts: usize, part: usize) -> Range<usize> {
    let size = piece_length(len, parts, 16);
    len.min(part * size)..len.min((part + 1) * size)
}

/// `range` in steps of at most `step`.
#[inline]
pub(super) fn steps(mut range: Range<usize>, step: usize) -> impl Iterator<Item = Range<usize>> {
    std::iter::from_fn(move || {
        let next = range.start..range.end.min(range.start.saturating_add(step));
        range.start = next.end;
        (!next.is_empty()).then_some(next)
    })
}
