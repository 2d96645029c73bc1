//! Moves blocks between a tensor's memory and the rows of adjacent elements that kernels take.
#![allow(unsafe_code)]

use super::{Stack, copy_listed};
use crate::{DType, Isa};
use axiswise_cast::{Cast, cast};
use axiswise_copy::{Block, swap_bytes};
use axiswise_span::{Input, Spacing, Span};

/// More rows that are so thin are packed, several at a time, sooner than each is cast by itself.
const FEW_ROWS: usize = 16;
const THIN_BYTES: usize = 24;

/// Holds elements between their packing and their cast.
type Between = Stack<{ 8 << 10 }>;

/// A change of strides, byte order and dtype.
#[derive(Clone, Copy)]
pub(crate) struct Stage {
    from: DType,
    to: DType,
    swapped: bool,
    stream: bool,
    prefetch: bool,
    cast: Option<Cast>,
}

impl Stage {
    /// `swapped` describes the strided side. A cast from `from` to `to` must exist.
    #[inline]
    pub fn new(from: DType, swapped: bool, to: DType) -> Stage {
        let cast = (from != to).then(|| cast(from, to).expect("callers refuse complex to real"));
        Stage { from, to, swapped, stream: false, prefetch: false, cast }
    }

    /// Lets [`scatter`](Self::scatter) bypass the caches. The thread must then fence its stores.
    #[inline]
    pub fn streaming(self, stream: bool) -> Stage {
        Stage { stream: stream && !self.swapped, ..self }
    }

    /// Makes a cast ask ahead for the strided side, where the next block will follow this one.
    #[inline]
    pub fn prefetching(self, prefetch: bool) -> Stage {
        Stage { prefetch, ..self }
    }

    /// Whether a kernel can work on memory with this column stride where it lies.
    #[inline]
    pub fn is_direct(&self, column_stride: isize) -> bool {
        self.cast.is_none() && !self.swapped && column_stride == self.from.size() as isize
    }

    /// Reads a strided block into rows that are `target_stride` bytes apart, as one row if both
    /// follow each other.
    ///
    /// # Safety
    /// The CPU has `isa`. The source is readable and the target writable, and they share no byte.
    #[allow(clippy::too_many_arguments)]
    #[inline]
    pub unsafe fn gather(
        &self,
        isa: Isa,
        source: *const u8,
        source_strides: [isize; 2],
        rows: usize,
        columns: usize,
        target: *mut u8,
        target_stride: isize,
    ) {
        let size = self.from.size();
        let target_strides = [target_stride, self.to.size() as isize];
        let block =
            Block { rows, columns, source, source_strides, target, target_strides }.joined();
        // SAFETY: each step stays within the caller's blocks, or a part that fits `Between`.
        unsafe {
            let pack = |block: Block| {
                block.copy(isa, size);
                self.swap(isa, &block, self.from);
            };
            match self.cast {
                None => pack(block),
                Some(cast) if let Some(spacing) = self.spacing(isa, cast, &block) => {
                    cast.run_span(isa, &Span { spacing, prefetch: self.prefetch, ..span(block) })
                }
                Some(cast) => {
                    through_between(block, size, pack, |part| cast.run_span(isa, &span(part)))
                }
            }
        }
    }

    /// Reads the elements at `offsets` from `source` into one row.
    ///
    /// # Safety
    /// As for [`gather`](Self::gather).
    #[inline]
    pub unsafe fn gather_listed(
        &self,
        isa: Isa,
        source: *const u8,
        offsets: &[isize],
        mut target: *mut u8,
    ) {
        let size = self.from.size();
        if self.is_direct(size as isize) {
            // SAFETY: the caller's promise.
            return unsafe { copy_listed(size, source, offsets, target) };
        }
        for part in offsets.chunks(size_of::<Between>() / size_of::<u128>()) {
            // SAFETY: the caller's promise, and a part of the widest elements fits `Between`.
            Between::with(|dense| unsafe {
                copy_listed(size, source, part, dense);
                self.gather(isa, dense, [0, size as isize], 1, part.len(), target, 0);
            });
            target = target.wrapping_add(part.len() * self.to.size());
        }
    }

    /// Writes rows that are `source_stride` bytes apart into a strided block.
    ///
    /// # Safety
    /// As for [`gather`](Self::gather).
    #[allow(clippy::too_many_arguments)]
    #[inline]
    pub unsafe fn scatter(
        &self,
        isa: Isa,
        source: *const u8,
        source_stride: isize,
        rows: usize,
        columns: usize,
        target: *mut u8,
        target_strides: [isize; 2],
    ) {
        let size = self.to.size();
        let source_strides = [source_stride, self.from.size() as isize];
        let block = Block { rows, columns, source, source_strides, target, target_strides };
        // SAFETY: each step stays within the caller's blocks, or a part that fits `Between`.
        unsafe {
            let adjacent = target_strides[1] == size as isize;
            let prepare = |part: Block| {
                match self.cast {
                    Some(cast) => {
                        let (stream, prefetch) =
                            (self.stream && adjacent, self.prefetch && adjacent);
                        cast.run_span(isa, &Span { stream, prefetch, ..span(part) })
                    }
                    None => part.copy(isa, size),
                }
                self.swap(isa, &part, self.to);
            };
            if adjacent {
                prepare(block)
            } else if self.cast.is_none() && !self.swapped {
                block.copy(isa, size)
            } else {
                through_between(block, size, prepare, |part| part.copy(isa, size))
            }
        }
    }

    /// How the source of `block` lies, if a cast is quick to read it there.
    #[inline(always)]
    fn spacing(&self, isa: Isa, cast: Cast, block: &Block) -> Option<Spacing> {
        let is_thin = block.rows > FEW_ROWS && block.columns * self.from.size() <= THIN_BYTES;
        Spacing::of(block.source_strides[1], self.from.size()).filter(|spacing| {
            !self.swapped && !is_thin && spacing.is_quick(isa, block.columns, cast.lanes())
        })
    }

    /// Reverses the bytes in the rows of `block`'s target, if the tensor's are reversed.
    #[inline]
    unsafe fn swap(&self, isa: Isa, block: &Block, dtype: DType) {
        for row in 0..if self.swapped { block.rows as isize } else { 0 } {
            let data = block.target.wrapping_offset(row * block.target_strides[0]);
            // SAFETY: the caller has just written this row.
            unsafe { swap_bytes(isa, data, block.columns * dtype.size(), dtype.real().size()) }
        }
    }
}

/// A block whose elements are adjacent along its rows, as a job for a cast.
#[inline(always)]
fn span(block: Block) -> Span {
    let input = Input::rows(block.source, block.source_strides[0]);
    let row = Span::row(block.columns, block.target, [input; 3]);
    Span { rows: block.rows, target_stride: block.target_strides[0], ..row }
}

/// Moves `block` part by part in two steps, with elements of `size` bytes between them.
#[inline(never)]
fn through_between(block: Block, size: usize, first: impl Fn(Block), second: impl Fn(Block)) {
    let mut between = Between::new();
    let (middle, capacity) = (between.start(), size_of::<Between>() / size);
    let crosses = |[down, across]: [isize; 2]| down.unsigned_abs() < across.unsigned_abs();
    // A transpose needs several rows at once.
    let transposes = crosses(block.source_strides) || crosses(block.target_strides);
    let fewest_rows = if transposes { block.rows.clamp(1, 32) } else { 1 };
    let width = block.columns.clamp(1, capacity / fewest_rows.next_power_of_two());
    let (height, strides) = (capacity / width, [(width * size) as isize, size as isize]);
    for row in (0..block.rows).step_by(height) {
        for column in (0..block.columns).step_by(width) {
            let offset =
                |[down, across]: [isize; 2]| row as isize * down + column as isize * across;
            let part = Block {
                rows: height.min(block.rows - row),
                columns: width.min(block.columns - column),
                source: block.source.wrapping_offset(offset(block.source_strides)),
                target: block.target.wrapping_offset(offset(block.target_strides)),
                ..block
            };
            first(Block { target: middle, target_strides: strides, ..part }.joined());
            second(Block { source: middle, source_strides: strides, ..part }.joined());
        }
    }
}
