//! Lists of where the elements of a few short loops lie, and copies by them.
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

/// Copies the elements of `size` bytes at `offsets` from `source` to adjacent places.
///
/// # Safety
/// The elements are readable, and `dense` is writable for them.
pub(crate) unsafe fn copy_listed(
    size: usize,
    source: *const u8,
    offsets: &[isize],
    dense: *mut u8,
) {
    unsafe fn each<T>(source: *const u8, offsets: &[isize], dense: *mut u8) {
        for (at, &offset) in offsets.iter().enumerate() {
            // SAFETY: the caller's promise.
            unsafe {
                dense
                    .cast::<T>()
                    .add(at)
                    .write_unaligned(source.offset(offset).cast::<T>().read_unaligned())
            }
        }
    }
    let by_size = [each::<u8>, each::<u16>, each::<u32>, each::<u64>, each::<u128>];
    // SAFETY: the caller's promise.
    unsafe { by_size[size.ilog2() as usize](source, offsets, dense) }
}
