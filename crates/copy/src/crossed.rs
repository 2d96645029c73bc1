//! Blocks whose source is adjacent down the columns, and whose target is across the rows.

use crate::Block;
use axiswise_simd::{Isa, VECTOR_BYTES, opaque, prefetch};

/// How far ahead to prefetch. No hardware follows so many runs at once.
const COLUMNS_AHEAD: usize = 32;
/// Only a tile of something far away is this large.
const DISTANT_BYTES: usize = 160 << 10;
/// The hardware follows a column that is longer.
const SHORT_COLUMN_BYTES: usize = 512;

/// Where the lines of a square lie, whose first element is at `[row, column]`.
pub trait Crossed: Copy {
    fn extents(&self) -> [usize; 2];

    /// Whether the target's rows follow each other.
    #[inline(always)]
    fn is_packed<T>(&self) -> bool {
        false
    }

    /// Main memory is quickest if the few lines of a column are asked for together.
    fn is_prefetched_by_column<T>(&self) -> bool;

    /// Where a column starts, or for one past the last, where one that is read later may.
    fn column<T>(&self, column: usize) -> *const u8;

    /// Asks for the column that will be read somewhat after this one.
    #[inline(always)]
    fn prefetch<T>(&self, column: usize) {
        let ahead = COLUMNS_AHEAD.max(VECTOR_BYTES / size_of::<T>());
        let (source, last) =
            (self.column::<T>(column + ahead), self.extents()[0] * size_of::<T>() - 1);
        let mut offset = 0;
        while offset < last {
            prefetch(source.wrapping_add(offset));
            offset = opaque(offset + VECTOR_BYTES);
        }
        prefetch(source.wrapping_add(last));
    }

    /// Gives each column of the square in the source in turn, as it is about to be read.
    ///
    /// # Safety
    /// Only the block's are asked for.
    unsafe fn sources<T>(&self, corner: [usize; 2]) -> impl FnMut() -> *const u8;

    /// Gives each row of the square in the target in turn.
    ///
    /// # Safety
    /// Only the block's are asked for.
    unsafe fn targets<T>(&self, corner: [usize; 2]) -> impl FnMut() -> *mut u8;
}

/// Counts in `stride`s. The compiler would otherwise keep every multiple on the stack.
#[inline(always)]
fn offsets(mut next: isize, stride: isize) -> impl FnMut() -> isize {
    #[inline(always)]
    move || {
        let offset = opaque(next as usize) as isize;
        next = offset.wrapping_add(stride);
        offset
    }
}

impl Crossed for Block {
    #[inline(always)]
    fn extents(&self) -> [usize; 2] {
        [self.rows, self.columns]
    }

    #[inline(always)]
    fn is_packed<T>(&self) -> bool {
        self.target_strides[0] == (self.columns * size_of::<T>()) as isize
    }

    #[inline(always)]
    fn is_prefetched_by_column<T>(&self) -> bool {
        let bytes = self.rows * size_of::<T>();
        bytes <= SHORT_COLUMN_BYTES && bytes * self.columns >= DISTANT_BYTES
    }

    #[inline(always)]
    fn column<T>(&self, column: usize) -> *const u8 {
        self.source.wrapping_offset(self.source_strides[1].wrapping_mul(column as isize))
    }

    #[inline(always)]
    unsafe fn sources<T>(&self, [row, column]: [usize; 2]) -> impl FnMut() -> *const u8 {
        let (source, across) = (self.source, self.source_strides[1]);
        // Past a few long columns there may be no pages, and each prefetch would search for one.
        let later = match () {
            _ if self.is_prefetched_by_column::<T>() => source,
            _ if self.rows >= 2 * self.columns => source.wrapping_add(SHORT_COLUMN_BYTES),
            _ => self.column::<T>(COLUMNS_AHEAD),
        };
        let mut offsets =
            offsets((row * size_of::<T>()) as isize + column as isize * across, across);
        #[inline(always)]
        move || {
            let offset = offsets();
            prefetch(later.wrapping_offset(offset));
            source.wrapping_offset(offset)
        }
    }

    #[inline(always)]
    unsafe fn targets<T>(&self, [row, column]: [usize; 2]) -> impl FnMut() -> *mut u8 {
        let (target, down) = (self.target, self.target_strides[0]);
        let mut offsets = offsets((column * size_of::<T>()) as isize + row as isize * down, down);
        #[inline(always)]
        move || target.wrapping_offset(offsets())
    }
}

/// A transposing copy whose rows and columns start at listed offsets, so that each side can be
/// several axes.
///
/// The lists are readable. Every element is readable in the source and writable in the target.
/// Target elements overlap neither each other nor the source.
#[derive(Clone, Copy, Debug)]
pub struct Listed {
    /// What the columns' offsets count from. A column's elements are adjacent here.
    pub source: *const u8,
    /// The byte offset of each column in the source.
    pub columns: *const [isize],
    /// What the rows' offsets count from. A row's elements are adjacent here.
    pub target: *mut u8,
    /// The byte offset of each row in the target.
    pub rows: *const [isize],
    /// Whether the source is far away, and the rows that follow these will be read next.
    pub prefetch: bool,
}

impl Listed {
    /// Copies elements of `size` bytes (1, 2, 4, 8 or 16).
    ///
    /// # Safety
    /// The block is valid as its type describes, and the CPU has `isa`.
    #[inline]
    pub unsafe fn copy(&self, isa: Isa, size: usize) {
        let loops = &crate::LOOPS[size.trailing_zeros() as usize];
        let is_thin = self.rows.len().min(self.columns.len()) < 2;
        // SAFETY: the caller's promise.
        unsafe { if is_thin { &loops.listed_scattered } else { &loops.listed }.call(isa, self) }
    }

    /// Copies one element at a time.
    pub(crate) unsafe fn scattered<T: Copy>(&self) {
        let block = *self;
        // SAFETY: the elements are within the block.
        unsafe {
            let mut targets = block.targets::<T>([0, 0]);
            for row in 0..block.rows.len() {
                let (target, mut sources) = (targets().cast::<T>(), block.sources::<T>([row, 0]));
                for column in 0..block.columns.len() {
                    target.add(column).write_unaligned(sources().cast::<T>().read_unaligned());
                }
            }
        }
    }
}

impl Crossed for Listed {
    #[inline(always)]
    fn extents(&self) -> [usize; 2] {
        [self.rows.len(), self.columns.len()]
    }

    #[inline(always)]
    fn is_prefetched_by_column<T>(&self) -> bool {
        self.prefetch
    }

    #[inline(always)]
    fn column<T>(&self, column: usize) -> *const u8 {
        let [rows, columns] = self.extents();
        let (bands, column) =
            if column < columns { (0, column) } else { (column / columns, column % columns) };
        // SAFETY: the column is listed.
        unsafe { self.sources::<T>([bands * rows, column])() }
    }

    #[inline(always)]
    unsafe fn sources<T>(&self, [row, column]: [usize; 2]) -> impl FnMut() -> *const u8 {
        // SAFETY: the caller's promise.
        let mut lines = unsafe {
            listed(self.source.wrapping_add(row * size_of::<T>()).cast_mut(), self.columns, column)
        };
        #[inline(always)]
        move || lines().cast_const()
    }

    #[inline(always)]
    unsafe fn targets<T>(&self, [row, column]: [usize; 2]) -> impl FnMut() -> *mut u8 {
        // SAFETY: the caller's promise.
        unsafe { listed(self.target.wrapping_add(column * size_of::<T>()), self.rows, row) }
    }
}

/// Gives what lies at each offset from `start` in turn, from number `next` on.
///
/// # Safety
/// No more are asked for than are listed.
#[inline(always)]
unsafe fn listed(
    start: *mut u8,
    offsets: *const [isize],
    mut next: usize,
) -> impl FnMut() -> *mut u8 {
    #[inline(always)]
    move || {
        next += 1;
        // SAFETY: the caller's promise.
        start.wrapping_offset(unsafe { offsets.cast::<isize>().add(next - 1).read() })
    }
}
