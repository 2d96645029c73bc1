//! Runs a small reduction, with its states and scratch on the stack.

use super::{COUNTED, GATHERED, MASKED, STAGED_BYTES, STATE_BYTES, Small};
use crate::reduce::{place::Place, source::rows_of};
use crate::{DType, Isa, plan::Stack};
use axiswise_copy::Block;
use axiswise_reduce::{Direction, Finish, Reducer, Rows, ShortLanes, Tile};

/// Each page of a stack frame is touched on entry, so calls with few states get a small one.
const FEW_STATES: usize = 2560;

/// The first layer of a call, as a tile.
#[derive(Clone, Copy)]
struct Sheet {
    direction: Direction,
    extents: [usize; 2],
    strides: [isize; 2],
    data: *const u8,
    /// Whether its columns run against the order of their results.
    reversed: bool,
}

impl Sheet {
    /// The elements where they lie, if they are adjacent and of this `size`.
    #[inline(always)]
    fn rows(&self, size: usize) -> Rows {
        Rows::new(self.data, self.strides[0], self.extents[0], self.extents[1] * size)
    }
}

impl Small<'_> {
    /// # Safety
    /// The CPU has `isa`, and `out` is writable for the results.
    #[inline(always)]
    pub unsafe fn run(self, isa: Isa, out: &Place) {
        let (reducer, x, count) = (&self.recipe.reducer, self.x, self.kept.extent);
        let (sheet, size, pitch) = (self.sheet(), x.dtype.size(), self.layers.stride);
        let direct = self.merged
            && count == self.distinct()
            && sheet.strides[1] == size as isize
            && x.dtype == reducer.input
            && !(x.swapped | sheet.reversed)
            && out.takes(reducer.output, count);
        // SAFETY: the caller's promise, and the loops cover the input.
        unsafe {
            if direct
                && self.has_shortcut()
                && self.shortcut(isa, &sheet, (sheet.rows(size), pitch), out.data)
            {
                return;
            }
            let is_dense = self.mask.is_none() && self.counter().is_none();
            if !(direct && is_dense && self.state_bytes() <= FEW_STATES) {
                return self.run_on_stack(isa, out);
            }
            Stack::<FEW_STATES>::with(
                #[inline(always)]
                |states| {
                    self.feed(isa, reducer, &sheet, (sheet.rows(size), pitch), states, |_| {
                        Rows::NONE
                    });
                    reducer.finish(isa, &self.finish(states, out.data));
                },
            )
        }
    }

    #[inline(always)]
    fn finish(&self, states: *const u8, target: *mut u8) -> Finish {
        let (count, length, correction) = (self.distinct(), self.length() as f64, self.correction);
        Finish { count, length, correction, ..Finish::one(states, target) }
    }

    #[inline(always)]
    fn sheet(&self) -> Sheet {
        let (Small { mut data, kept, reduced, .. }, count) = (*self, self.distinct());
        if self.runs_along() {
            let (extents, strides) = ([count, reduced.extent], [kept.stride, reduced.stride]);
            return Sheet { direction: Direction::Along, extents, strides, data, reversed: false };
        }
        let reversed = kept.stride < 0;
        if reversed {
            data = data.wrapping_offset((count as isize - 1).wrapping_mul(kept.stride));
        }
        let (extents, strides) =
            ([reduced.extent, count], [reduced.stride, kept.stride.wrapping_abs()]);
        Sheet { direction: Direction::Down, extents, strides, data, reversed }
    }

    #[inline(always)]
    unsafe fn shortcut(
        &self,
        isa: Isa,
        &Sheet { direction, extents: [rows, columns], .. }: &Sheet,
        (values, pitch): (Rows, isize),
        target: *mut u8,
    ) -> bool {
        let correction = self.correction;
        let layers = (self.layers.extent, pitch);
        let lanes =
            ShortLanes { rows, columns, values, direction, layers, lead: 0, target, correction };
        // SAFETY: the caller's promise.
        unsafe { self.recipe.reducer.shortcut(isa, &lanes) }
    }

    /// The bytes of the staged input, or of the staged results.
    #[inline(always)]
    fn scratch_bytes(&self) -> usize {
        let reducer = &self.recipe.reducer;
        let input_bytes = self.distinct() * self.length() * reducer.input.size();
        input_bytes.max(self.distinct() * reducer.output.size())
    }

    #[inline(never)]
    unsafe fn run_on_stack(self, isa: Isa, out: &Place) {
        // SAFETY: the caller's promise, and each way has memory for the tile.
        unsafe {
            if self.merged && self.state_bytes() <= FEW_STATES && self.scratch_bytes() <= 1024 {
                Stack::<{ FEW_STATES + 1024 }>::with(|states| {
                    self.run_in(isa, out, states, states.add(FEW_STATES))
                })
            } else if !self.merged {
                self.run_gathered(isa, out)
            } else {
                self.run_large(isa, out)
            }
        }
    }

    #[inline(never)]
    unsafe fn run_gathered(&self, isa: Isa, out: &Place) {
        // SAFETY: the plan has checked the number of elements.
        Stack::<{ GATHERED * 16 }>::with(|dense| unsafe { self.gathered(dense).run(isa, out) })
    }

    #[inline(never)]
    unsafe fn run_large(&self, isa: Isa, out: &Place) {
        let run = |scratch| {
            // SAFETY: the plan has checked the sizes.
            Stack::<STATE_BYTES>::with(|states| unsafe { self.run_in(isa, out, states, scratch) })
        };
        if !self.x.swapped {
            return Stack::<STAGED_BYTES>::with(run);
        }
        // Byte order must not change the tile, and with it the order of additions.
        run(Vec::<u128>::with_capacity(self.scratch_bytes().div_ceil(16)).as_mut_ptr().cast())
    }

    #[inline(never)]
    unsafe fn run_in(&self, isa: Isa, out: &Place, states: *mut u8, scratch: *mut u8) {
        let (reducer, sheet, count) = (&self.recipe.reducer, self.sheet(), self.distinct());
        let out = &out.turned(sheet.reversed, count);
        // SAFETY: the loops cover the input and the output, and the two areas are large enough.
        unsafe {
            let (values, pitch) = self.fetch(isa, &sheet, scratch);
            // States are never narrower than their results.
            let shortcut = |target| self.shortcut(isa, &sheet, (values, pitch), target);
            if !(self.has_shortcut() && out.fill(isa, (reducer.output, count), states, shortcut)) {
                let finish = self.finish(states, scratch);
                if self.mask.is_none() && self.counter().is_none() {
                    self.feed(isa, reducer, &sheet, (values, pitch), states, |_| Rows::NONE);
                    out.finish(isa, reducer, finish);
                } else {
                    self.run_sparse(isa, &sheet, (values, pitch), finish, out);
                }
            }
            if count < self.kept.extent {
                let (source, target) = (out.data, out.data.offset(out.stride));
                let (rows, columns, target_strides) = (1, self.kept.extent - 1, [0, out.stride]);
                Block { rows, columns, source, source_strides: [0; 2], target, target_strides }
                    .copy(isa, out.dtype.size());
            }
        }
    }

    /// The first layer's rows, where they lie or in `scratch`, and the bytes to the next layer's.
    #[inline(always)]
    unsafe fn fetch(&self, isa: Isa, sheet: &Sheet, scratch: *mut u8) -> (Rows, isize) {
        let (Small { x, layers, .. }, input) = (*self, self.recipe.reducer.input);
        let Sheet { mut extents, mut strides, data, .. } = *sheet;
        // Layers of one row are staged as the rows of one block.
        let stacked = extents[0] == 1 && layers.extent > 1;
        if stacked {
            (extents[0], strides[0]) = (layers.extent, layers.stride);
        }
        // SAFETY: the caller's promise.
        unsafe {
            let values = rows_of(isa, x, data, strides, extents, input, scratch);
            if stacked {
                return (Rows { end: std::ptr::null(), ..values }, values.stride);
            } else if values.data != scratch {
                return (values, layers.stride);
            }
            let pitch = extents[0] as isize * values.stride;
            for layer in 1..layers.extent as isize {
                let (data, rows) =
                    (data.offset(layer * layers.stride), scratch.offset(layer * pitch));
                rows_of(isa, x, data, strides, extents, input, rows);
            }
            (values, pitch)
        }
    }

    /// Leaves one lane of `states` for each result. `mask` gives each layer's.
    #[inline(always)]
    unsafe fn feed(
        &self,
        isa: Isa,
        reducer: &Reducer,
        &Sheet { direction, extents, .. }: &Sheet,
        (mut values, pitch): (Rows, isize),
        states: *mut u8,
        mask: impl Fn(usize) -> Rows,
    ) {
        let along = direction == Direction::Along;
        // SAFETY: the caller's promise.
        unsafe {
            for layer in 0..self.layers.extent {
                let tile = Tile {
                    mask: mask(layer),
                    fresh: layer == 0,
                    index: (layer * self.reduced.extent) as i64,
                    index_strides: [i64::from(!along), i64::from(along)],
                    ..Tile::new(extents, values, direction, states)
                };
                reducer.update(isa, &tile);
                values = values.shifted(pitch);
            }
            if along {
                reducer.fold(isa, states, extents[0]);
            }
        }
    }

    /// For a call with absent elements.
    #[inline(never)]
    unsafe fn run_sparse(
        &self,
        isa: Isa,
        sheet: &Sheet,
        values: (Rows, isize),
        mut finish: Finish,
        out: &Place,
    ) {
        let (shift, reducer) = (self.x.dtype.size().ilog2(), &self.recipe.reducer);
        // SAFETY: the mask lies as `x` does, and the stack has its tile, the lengths and their states.
        Stack::<{ MASKED + COUNTED * 72 }>::with(|staged| unsafe {
            let (lengths, states) = (staged.add(MASKED), staged.add(MASKED + COUNTED * 8));
            let mask = |layer: usize| {
                let Some(mask) = self.mask else { return Rows::NONE };
                let offset =
                    sheet.data.offset_from(self.x.data) + layer as isize * self.layers.stride;
                let (flags, strides) =
                    (mask.data.offset(offset >> shift), sheet.strides.map(|it| it >> shift));
                rows_of(isa, mask, flags, strides, sheet.extents, DType::Bool, staged)
            };
            if let Some(counter) = self.counter() {
                self.feed(isa, counter, sheet, values, states, mask);
                counter.finish(isa, &Finish { states, target: lengths, ..finish });
                finish.lengths = lengths.cast();
            }
            self.feed(isa, reducer, sheet, values, finish.states.cast_mut(), mask);
            out.finish(isa, reducer, finish);
        })
    }
}
