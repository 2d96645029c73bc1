//! Copies the few elements of axes that do not merge into rows.

use super::GATHERED;
use super::plan::{Loop, Small};
use crate::plan::{Stack, copy_listed, list_offsets};

impl<'a> Small<'a> {
    /// The same call on a copy in `dense`, with a row for each result.
    pub unsafe fn gathered(&self, dense: *mut u8) -> Small<'a> {
        let (x, size) = (self.x, self.x.dtype.size());
        let axes = |reduced: bool| {
            let forwards = self.column_major && !(reduced && self.recipe.indexed);
            (0..x.rank())
                .map(move |step| if forwards { step } else { x.rank() - 1 - step })
                .filter(move |axis| (self.axes >> axis & 1 == 1) == reduced)
        };
        let level = |axis: usize| (x.shape()[axis], x.byte_strides()[axis]);
        let counts = |&(extent, stride): &_| !self.recipe.passes_over(extent, stride);
        let nest = axes(true).map(level).filter(counts).chain(axes(false).map(level));
        // SAFETY: the stack and `dense` have room for each element's offset and value.
        Stack::<{ GATHERED * size_of::<isize>() }>::with(|offsets| unsafe {
            let len = list_offsets(nest, offsets.cast());
            copy_listed(size, x.data, std::slice::from_raw_parts(offsets.cast(), len), dense);
        });
        let reduced = Loop { extent: self.length(), stride: size as isize };
        let kept = Loop { stride: (reduced.extent * size) as isize, ..self.kept };
        let layers = Loop { extent: 1, stride: 0 };
        Small { data: dense, kept, reduced, layers, merged: true, ..*self }
    }
}
