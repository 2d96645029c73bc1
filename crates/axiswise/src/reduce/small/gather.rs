//! Copies the few elements of axes that do not merge into rows.

use super::GATHERED;
use super::plan::{Loop, Small};
use std::mem::MaybeUninit;

impl<'a> Small<'a> {
    /// The same call on a copy in `dense`, with a row for each result.
    pub unsafe fn gathered(&self, dense: *mut u8) -> Small<'a> {
        let (x, size) = (self.x, self.x.dtype.size());
        let mut offsets = [MaybeUninit::<isize>::uninit(); GATHERED];
        let mut len = 1;
        offsets[0].write(0);
        for reduced in [true, false] {
            for step in 0..x.rank() {
                let forwards = self.column_major && !(reduced && self.recipe.indexed);
                let axis = if forwards { step } else { x.rank() - 1 - step };
                if (self.axes >> axis & 1 == 1) == reduced {
                    let (extent, stride) = (x.shape()[axis], x.byte_strides()[axis]);
                    for at in len..len * extent {
                        // SAFETY: the earlier offsets are written.
                        offsets[at].write(unsafe { offsets[at - len].assume_init() } + stride);
                    }
                    len *= extent;
                }
            }
        }
        unsafe fn gather<T>(source: *const u8, offsets: &[MaybeUninit<isize>], dense: *mut u8) {
            for (at, offset) in offsets.iter().enumerate() {
                // SAFETY: the caller's promise.
                unsafe {
                    dense
                        .cast::<T>()
                        .add(at)
                        .write(source.offset(offset.assume_init()).cast::<T>().read_unaligned())
                }
            }
        }
        let by_size = [gather::<u8>, gather::<u16>, gather::<u32>, gather::<u64>, gather::<u128>];
        // SAFETY: the offsets are those of the elements, which `dense` can hold.
        unsafe { by_size[size.ilog2() as usize](x.data, &offsets[..len], dense) };
        let reduced = Loop { extent: self.length(), stride: size as isize };
        let kept = Loop { stride: (reduced.extent * size) as isize, ..self.kept };
        let layers = Loop { extent: 1, stride: 0 };
        Small { data: dense, kept, reduced, layers, merged: true, ..*self }
    }
}
