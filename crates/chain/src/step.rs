//! Runs one link on one strip, on the loop that suits its operands.

use crate::link::MOST_INPUTS;
use crate::loops::{Loops, Variant};
use crate::{Action, Link, Place, Target};
use crate::{ahead::Fetcher, strip::Strip, walk::Walk};
use axiswise_simd::{Dispatch, VECTOR_BYTES};
use axiswise_span::Input;

/// Stores to shorter rows do not bypass the caches.
const STREAMED_BYTES: usize = 512;

impl Walk<'_> {
    #[inline(always)]
    fn local(&self, local: usize, columns: usize) -> Input {
        let (first, pitch) = self.locals;
        Input::rows(first.wrapping_add(local * pitch), (columns * self.kernels.size) as isize)
    }

    /// Runs a link on the strip that starts at `top` and `left`.
    #[inline(always)]
    pub unsafe fn link(
        &mut self,
        link: &Link,
        [top, left]: [usize; 2],
        extents: [usize; 2],
        stream: bool,
    ) {
        let (loops, [rows, columns]) = (&self.kernels.loops[link.action as usize], extents);
        let operands = self.run.operands;
        // SAFETY: the link names the operands, and the strip lies within them.
        unsafe {
            let operand = |index: u32, size| (*operands.add(index as usize)).at(top, left, size);
            let (mut splats, mut follows) = (0, true);
            for (position, &place) in link.inputs().iter().enumerate() {
                let input = match place {
                    Place::Local(local) => self.local(local as usize, columns),
                    _ => operand(place.index(), loops.step as usize),
                };
                splats |= u8::from(input.splat) << position;
                follows &=
                    input.row_stride == if input.splat { 0 } else { columns as isize * loops.step };
                self.strip.inputs[position] = input;
            }
            [self.strip.rows, self.strip.columns] = extents;
            let variant = loops.variant(self.isa, self.is_down, splats);
            let &Variant { splats: taken, ref kernel, .. } = variant.expect("constants are splats");
            if taken != splats {
                self.spread(splats & !taken);
            }
            let target = match link.target {
                Target::Local(local) => self.local(local as usize, columns),
                Target::Operand(index) | Target::Output(index) => operand(index, loops.size),
                Target::Folds(folds) => {
                    let states = self.run.folding.states;
                    self.strip.states =
                        folds.map(|fold| states.wrapping_add(fold as usize * self.state_bytes));
                    return kernel.call(self.isa, &self.strip);
                }
            };
            let (strip, is_dense) =
                (&mut self.strip, target.row_stride == (columns * loops.size) as isize);
            (strip.target, strip.target_stride) = (target.data.cast_mut(), target.row_stride);
            if follows && is_dense {
                [strip.rows, strip.columns] = [1, rows * columns];
            }
            strip.limit = match link.target {
                Target::Local(_) => usize::MAX,
                // Later rows are written later. Only an operand may be an input too.
                Target::Operand(index) if link.inputs().contains(&Place::Operand(index)) => 0,
                _ if is_dense => (target.data.addr() + (rows * columns + 1) * loops.size)
                    .saturating_sub(self.kernels.lanes() * loops.size),
                _ => 0,
            };
            match link.target {
                Target::Output(_) if stream && strip.columns * loops.size >= STREAMED_BYTES => {
                    self.stream(link, kernel)
                }
                _ => kernel.call(self.isa, strip),
            }
        }
    }

    /// Moves the strip's inputs that have a bit in `splats` to spare locals.
    #[inline(never)]
    unsafe fn spread(&mut self, splats: u8) {
        let load = self.kernels.loops[Action::Load as usize].variant(self.isa, false, 1);
        let load = &load.expect("a load takes a splat").kernel;
        let positions = (0..MOST_INPUTS).filter(|position| splats >> position & 1 == 1);
        for (position, spare) in positions.zip(self.run.locals..) {
            let local = self.local(spare, self.strip.columns);
            let splat = std::mem::replace(&mut self.strip.inputs[position], local);
            let (inputs, target, target_stride) =
                ([splat; MOST_INPUTS], local.data.cast_mut(), local.row_stride);
            let (limit, ahead) = (usize::MAX, Fetcher::IDLE);
            // SAFETY: no link has more inputs that are vectors than there are spares.
            unsafe {
                load.call(
                    self.isa,
                    &Strip { inputs, target, target_stride, limit, ahead, ..self.strip },
                )
            }
        }
    }

    /// Runs the strip with streaming stores, after a head that takes each row to a cache line.
    #[inline(never)]
    unsafe fn stream(&self, link: &Link, kernel: &Dispatch<Strip>) {
        let (Loops { step, size, .. }, all) =
            (self.kernels.loops[link.action as usize], &self.strip);
        let mut part = Strip { stream: true, limit: 0, ..*all };
        // SAFETY: each part lies within the strip.
        unsafe {
            let stride = if all.rows == 1 { 0 } else { all.target_stride as usize };
            if (all.target.addr() | stride).is_multiple_of(VECTOR_BYTES) {
                return kernel.call(self.isa, &part);
            }
            for row in 0..all.rows {
                let start = all.target.offset(row as isize * all.target_stride);
                let head = (start.addr().wrapping_neg() % VECTOR_BYTES) >> size.trailing_zeros();
                for (columns, stream) in [(0..head, false), (head..all.columns, true)] {
                    for position in 0..link.inputs().len() {
                        part.inputs[position] =
                            all.inputs[position].at(row, columns.start, step as usize);
                    }
                    (part.rows, part.columns, part.stream) = (1, columns.len(), stream);
                    part.target = start.add(columns.start * size);
                    if !columns.is_empty() {
                        kernel.call(self.isa, &part);
                    }
                }
                part.ahead.vectors += all.columns >> self.kernels.lanes().trailing_zeros();
            }
        }
    }
}
