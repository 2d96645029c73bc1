//! Cutting an extent into pieces of equal length, but for the last.

/// The length of about `count` pieces: a multiple of `unit`, a power of two, or else the extent.
#[inline(always)]
pub(crate) fn piece_length(extent: usize, count: usize, unit: usize) -> usize {
    debug_assert!(unit.is_power_of_two());
    if count <= 1 {
        return extent;
    }
    ((extent.div_ceil(count) + unit - 1) & !(unit - 1)).min(extent)
}

/// The same, for as few pieces as make each about `most` long at most.
#[inline(always)]
pub(crate) fn cut(extent: usize, most: usize, unit: usize) -> usize {
    if extent <= most {
        return extent;
    }
    piece_length(extent, extent.div_ceil(most.max(unit)), unit)
}
