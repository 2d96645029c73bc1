//! Copies between two-dimensional strided blocks, by element size alone.
#![allow(unsafe_code)]

mod crossed;
mod groups;
#[cfg(target_arch = "x86_64")]
mod lanes;
mod rows;
mod shuffle;
mod swap;
mod transpose;
mod word;

use axiswise_simd::{Dispatch, Isa};
pub use crossed::Listed;
use groups::Regroup;
use rows::{Contiguous, EverySecond, Fill, Reversed, Rows, scattered};
use shuffle::Shuffle;
use std::mem::MaybeUninit;
pub use swap::swap_bytes;
use transpose::Transpose;
use word::Word;

/// Up to this many elements, no vector loop repays its set-up.
const FEW_ELEMENTS: usize = 12;
/// The bytes of a column whose gaps are closed at a time, for a transpose.
const GAPPED_COLUMN_BYTES: usize = 256;

/// A copy of `rows × columns` elements. Strides are in bytes, and nothing need be aligned.
///
/// Every element is readable in the source and writable in the target. Target elements overlap
/// neither each other nor the source.
#[derive(Clone, Copy, Debug)]
pub struct Block {
    /// The number of rows.
    pub rows: usize,
    /// The number of columns.
    pub columns: usize,
    /// The first element to read.
    pub source: *const u8,
    /// From row to row, and from column to column.
    pub source_strides: [isize; 2],
    /// The first element to write.
    pub target: *mut u8,
    /// From row to row, and from column to column.
    pub target_strides: [isize; 2],
}

impl Block {
    /// Copies elements of `size` bytes (1, 2, 4, 8 or 16), with the best loop for the strides.
    /// It does no blocking for the caches: give it transposes in tiles.
    ///
    /// # Safety
    /// The block is valid as its type describes, and the CPU has `isa`.
    #[inline]
    pub unsafe fn copy(mut self, isa: Isa, size: usize) {
        if self.rows == 0 || self.columns == 0 {
            return;
        }
        if self.is_gapped_transpose(size) {
            // SAFETY: the caller's promise.
            return unsafe { self.pack_and_transpose(isa, size) };
        }
        let kernel = self.choose(isa, size as isize);
        // SAFETY: `choose` only renumbers the elements, and matches the loop to the strides.
        unsafe { kernel.call(isa, &self) }
    }

    /// Whether the source is every second element down each column, and packing those is quick.
    #[inline(always)]
    fn is_gapped_transpose(&self, size: usize) -> bool {
        let [down, across] = self.source_strides;
        down == 2 * size as isize
            && self.target_strides[1] == size as isize
            && across.unsigned_abs() >= 2 * size * self.rows.max(2)
            && (self.rows >= 8 || (self.rows >= 2 && across == down * self.rows as isize))
            && self.columns >= 16
            && size <= 8
    }

    /// Only adjacent elements transpose in vectors, so this closes the gaps first.
    #[inline(never)]
    unsafe fn pack_and_transpose(self, isa: Isa, size: usize) {
        let mut packed = MaybeUninit::<[[u8; GAPPED_COLUMN_BYTES]; 64]>::uninit();
        let (height, step) = (self.rows.min(GAPPED_COLUMN_BYTES / size), size as isize);
        let width = size_of_val(&packed) / (height * size) / 16 * 16;
        let packed = packed.as_mut_ptr().cast::<u8>();
        for column in (0..self.columns).step_by(width) {
            for row in (0..self.rows).step_by(height) {
                let (rows, columns) =
                    (height.min(self.rows - row), width.min(self.columns - column));
                let ((source, target), strides) =
                    (self.at(row, column), [step, rows as isize * step]);
                let mut pack = Block {
                    rows,
                    columns,
                    source,
                    target: packed,
                    target_strides: strides,
                    ..self
                };
                pack.transpose();
                // SAFETY: this part lies within the block, and fits the array.
                unsafe {
                    pack.joined().copy(isa, size);
                    Block {
                        rows,
                        columns,
                        source: packed,
                        source_strides: strides,
                        target,
                        ..self
                    }
                    .copy(isa, size);
                }
            }
        }
    }

    /// The same elements as one row, if the rows follow each other on both sides.
    #[inline(always)]
    pub fn joined(self) -> Block {
        let follow =
            |[down, across]: [isize; 2]| down == across.wrapping_mul(self.columns as isize);
        match follow(self.source_strides) && follow(self.target_strides) {
            true => Block { rows: 1, columns: self.rows * self.columns, ..self },
            false => self,
        }
    }

    #[inline(always)]
    fn choose(&mut self, isa: Isa, size: isize) -> &'static Dispatch<Block> {
        let loops = &LOOPS[size.trailing_zeros() as usize];
        if self.rows * self.columns <= FEW_ELEMENTS {
            return &loops.scattered;
        }
        let [down, across] = self.target_strides.map(isize::unsigned_abs);
        if self.rows > 1 && (self.columns == 1 || down < across) {
            self.transpose();
        }
        if self.target_strides[1] == -size {
            self.flip(1, self.columns);
        }
        if self.target_strides[1] != size {
            return &loops.scattered;
        }
        let packed = self.target_strides[0] == self.columns as isize * size;
        // Three copies of each element fill no vector, but three vectors of them do.
        if packed && self.columns == 3 && self.source_strides == [size, 0] && self.rows >= 64 {
            return &loops.interleave[1];
        }
        if packed && self.rows > 1 && shuffle::suits(isa, self, size) {
            return &loops.shuffle;
        }
        if self.source_strides[0] == -size {
            self.flip(0, self.rows);
        }
        let [down, across] = self.source_strides;
        let few = |extent: usize| (2..=4).contains(&extent);
        match across {
            _ if across == size => &loops.contiguous,
            _ if across == -size => &loops.reversed,
            0 => &loops.fill,
            _ if down == size && self.rows > 1 => {
                if few(self.rows) && across == self.rows as isize * size {
                    &loops.deinterleave[self.rows - 2]
                } else if few(self.columns)
                    && self.target_strides[0] == self.columns as isize * size
                {
                    &loops.interleave[self.columns - 2]
                } else if self.rows.min(self.columns) <= if size == 8 { 7 } else { 8 }
                    && (size > 2 || self.rows <= 16 || self.columns < 8)
                {
                    &loops.small_transpose
                } else {
                    &loops.transpose
                }
            }
            _ if across == 2 * size => &loops.every_second,
            _ if across.unsigned_abs() <= shuffle::window(isa) / 4
                && self.columns >= 32
                && shuffle::keeps_words(across as usize, size as usize) =>
            {
                &loops.shuffle_rows
            }
            _ => &loops.scattered,
        }
    }

    fn transpose(&mut self) {
        (self.rows, self.columns) = (self.columns, self.rows);
        self.source_strides.reverse();
        self.target_strides.reverse();
    }

    fn flip(&mut self, axis: usize, extent: usize) {
        let last = extent as isize - 1;
        self.source = self.source.wrapping_offset(last * self.source_strides[axis]);
        self.target = self.target.wrapping_offset(last * self.target_strides[axis]);
        self.source_strides[axis] = self.source_strides[axis].wrapping_neg();
        self.target_strides[axis] = self.target_strides[axis].wrapping_neg();
    }

    /// Where an element lies in the source and in the target.
    #[inline(always)]
    fn at(&self, row: usize, column: usize) -> (*const u8, *mut u8) {
        let offset = |[down, across]: [isize; 2]| row as isize * down + column as isize * across;
        (
            self.source.wrapping_offset(offset(self.source_strides)),
            self.target.wrapping_offset(offset(self.target_strides)),
        )
    }
}

/// The loops for one element size.
struct Loops {
    contiguous: Dispatch<Block>,
    reversed: Dispatch<Block>,
    fill: Dispatch<Block>,
    every_second: Dispatch<Block>,
    shuffle: Dispatch<Block>,
    shuffle_rows: Dispatch<Block>,
    deinterleave: [Dispatch<Block>; 3],
    interleave: [Dispatch<Block>; 3],
    small_transpose: Dispatch<Block>,
    transpose: Dispatch<Block>,
    scattered: Dispatch<Block>,
    listed: Dispatch<Listed>,
    listed_scattered: Dispatch<Listed>,
}

static LOOPS: [Loops; 5] =
    [Loops::of::<u8>(), Loops::of::<u16>(), Loops::of::<u32>(), Loops::of::<u64>(), Loops::WIDEST];

impl Loops {
    const fn of<T: Word>() -> Loops {
        Loops {
            contiguous: Dispatch::of::<Rows<T, Contiguous>>(),
            reversed: Dispatch::of::<Rows<T, Reversed>>(),
            fill: Dispatch::of::<Rows<T, Fill>>(),
            every_second: Dispatch::of::<Rows<T, EverySecond>>(),
            shuffle: Dispatch::of::<Shuffle<T, false>>(),
            shuffle_rows: Dispatch::of::<Shuffle<T, true>>(),
            deinterleave: [
                Dispatch::of::<Regroup<T, 2, true>>(),
                Dispatch::of::<Regroup<T, 3, true>>(),
                Dispatch::of::<Regroup<T, 4, true>>(),
            ],
            interleave: [
                Dispatch::of::<Regroup<T, 2, false>>(),
                Dispatch::of::<Regroup<T, 3, false>>(),
                Dispatch::of::<Regroup<T, 4, false>>(),
            ],
            small_transpose: Dispatch::of::<Transpose<Block, T, true>>(),
            transpose: Dispatch::of::<Transpose<Block, T, false>>(),
            scattered: Dispatch::scalar(scattered::<T>),
            listed: Dispatch::of::<Transpose<Listed, T, false>>(),
            listed_scattered: Dispatch::scalar(Listed::scattered::<T>),
        }
    }

    /// A 16-byte element is a vector by itself.
    const WIDEST: Loops = {
        let any = Dispatch::scalar(scattered::<u128>);
        let listed = Dispatch::scalar(Listed::scattered::<u128>);
        Loops {
            contiguous: any,
            reversed: any,
            fill: any,
            every_second: any,
            shuffle: any,
            shuffle_rows: any,
            deinterleave: [any; 3],
            interleave: [any; 3],
            small_transpose: any,
            transpose: any,
            scattered: any,
            listed,
            listed_scattered: listed,
        }
    };
}
