//! Lists of where the elements of a few short loops lie.
#![allow(unsafe_code)]

/// Lists the offsets of a nest's visits, given each loop's extent and stride, innermost first.
///
/// # Safety
/// `offsets` is writable for the visits, whose number it gives.
#[inline(always)]
pub(crate) unsafe fn list_offsets(
    nest: impl Iterator<Item = (usize, isize)>,
    offsets: *mut isize,
) -> usize {
    // SAFETY: each offset follows from one that is already written.
    unsafe {
        offsets.write(0);
        nest.fold(1, |len, (extent, stride)| {
            (len..len * extent)
                .for_each(|at| offsets.add(at).write(*offsets.add(at - len) + stride));
            len * extent
        })
    }
}
