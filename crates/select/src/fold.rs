//! Combining rows into the accumulators that their ids choose.

use crate::few_rows::{FewRows, SumFew};
use crate::rules::{Compensated, Exact, Highest, Rule, Widened, Wrapping};
use axiswise_dtype::DType;
use axiswise_simd::{Dispatch, Isa, Kernel, Simd, prefetch};
use std::marker::PhantomData;

/// Aligned accumulators: a row for each segment. Second words follow all the first ones.
#[derive(Clone, Copy)]
pub struct Table {
    /// The first word.
    pub data: *mut u8,
    /// The number of rows.
    pub segments: usize,
    /// The words from one row to the next.
    pub pitch: usize,
}

/// Rows of adjacent elements, each with an id. Nothing need be aligned.
#[derive(Clone, Copy)]
pub struct Rows {
    /// The first element.
    pub source: *const u8,
    /// The bytes from one row to the next.
    pub stride: isize,
    /// The number of rows.
    pub rows: usize,
    /// The elements in each row.
    pub columns: usize,
    /// One for each row.
    pub ids: *const i64,
}

/// One way to combine elements.
pub struct Fold {
    /// The dtype that it reads.
    pub input: DType,
    /// The dtype of a finished accumulator's first word.
    pub output: DType,
    /// The words of an accumulator, each the size of the output.
    pub words: usize,
    add: Dispatch<(Rows, Table, *mut bool)>,
    merge: Dispatch<[Table; 2]>,
    few: Dispatch<(FewRows, *mut bool)>,
    finish: Dispatch<(Table, Option<*const i64>, *mut bool)>,
}

impl Fold {
    /// Sums `f64` at a scale where nothing overflows, and subnormals are lost.
    pub const SHRUNK: &Fold = &Fold::of::<Compensated<true>>(DType::F64, DType::F64);

    const fn of<R: Rule>(input: DType, output: DType) -> Fold {
        Fold {
            input,
            output,
            words: R::WORDS,
            add: Dispatch::of::<Add<R>>(),
            merge: Dispatch::of::<Merge<R>>(),
            few: Dispatch::of::<SumFew<R>>(),
            finish: Dispatch::of::<Finish<R>>(),
        }
    }

    /// Sums elements of a real dtype. Integers wrap, unless the sum is for a `mean`.
    pub fn sum(dtype: DType, mean: bool) -> &'static Fold {
        use DType::*;
        match dtype {
            F64 => &const { Fold::of::<Compensated<false>>(F64, F64) },
            _ if dtype.is_float() => &const { Fold::of::<Widened>(F32, F64) },
            U64 if mean => &const { Fold::of::<Exact<u64>>(U64, F64) },
            _ if mean => &const { Fold::of::<Exact<i64>>(I64, F64) },
            U64 => &const { Fold::of::<Wrapping<i64>>(U64, U64) },
            U32 | I64 => &const { Fold::of::<Wrapping<i64>>(I64, I64) },
            U8 => &const { Fold::of::<Wrapping<u8>>(U8, I64) },
            _ => &const { Fold::of::<Wrapping<i32>>(I32, I64) },
        }
    }

    /// Keeps the highest of keys that have `size` bytes.
    pub fn highest(size: usize) -> &'static Fold {
        match size {
            4 => &const { Fold::of::<Highest<i32>>(DType::I32, DType::I32) },
            _ => &const { Fold::of::<Highest<i64>>(DType::I64, DType::I64) },
        }
    }

    /// Combines `rows` into `table`, in order. It stops and gives `false` at an id out of range.
    ///
    /// # Safety
    /// The CPU has `isa`, the rows are readable, and the table is initialised and wide enough.
    pub unsafe fn add(&self, isa: Isa, rows: Rows, table: Table) -> bool {
        let mut in_range = true;
        // SAFETY: the caller's promise.
        unsafe { self.add.call(isa, &(rows, table, &raw mut in_range)) };
        in_range
    }

    /// Writes finished sums, and tells whether any may have overflowed.
    ///
    /// # Safety
    /// The CPU has `isa`, the rows are readable, and the target has a row for each segment.
    pub unsafe fn sum_few(&self, isa: Isa, rows: FewRows) -> bool {
        let mut overflowed = false;
        // SAFETY: the caller's promise.
        unsafe { self.few.call(isa, &(rows, &raw mut overflowed)) };
        overflowed && self.input == DType::F64
    }

    /// Combines `other` into `table`.
    ///
    /// # Safety
    /// The CPU has `isa`, and the tables are initialised and of one shape.
    pub unsafe fn merge(&self, isa: Isa, table: Table, other: Table) {
        // SAFETY: the caller's promise.
        unsafe { self.merge.call(isa, &[table, other]) }
    }

    /// Leaves the results in the first words, and tells whether any may have overflowed. With each
    /// segment's count, they are means.
    ///
    /// # Safety
    /// The CPU has `isa`, the table is initialised, and the counts are readable.
    pub unsafe fn finish(&self, isa: Isa, table: Table, counts: Option<*const i64>) -> bool {
        let mut overflowed = false;
        if self.words > 1 || counts.is_some() {
            // SAFETY: the caller's promise.
            unsafe { self.finish.call(isa, &(table, counts, &raw mut overflowed)) };
        }
        overflowed && self.input == DType::F64
    }
}

/// Reads the accumulator whose second word, if any, is `plane` words on.
#[inline(always)]
unsafe fn read<R: Rule>(first: *const R::Word, plane: usize) -> [R::Word; 2] {
    // SAFETY: the caller's accumulator is initialised.
    unsafe { [*first, if R::WORDS > 1 { *first.add(plane) } else { R::Word::default() }] }
}

struct Add<R>(PhantomData<R>);

impl<R: Rule> Kernel for Add<R> {
    type Args = (Rows, Table, *mut bool);

    #[inline(always)]
    unsafe fn run<S: Simd>(_: S, &(rows, table, in_range): &Self::Args) {
        // SAFETY: the promise made to `Fold::add`. A constant width removes a row's branches.
        unsafe {
            *in_range = match rows.columns {
                1 => add_rows::<R>(Rows { columns: 1, ..rows }, table),
                2 => add_rows::<R>(Rows { columns: 2, ..rows }, table),
                3 => add_rows::<R>(Rows { columns: 3, ..rows }, table),
                _ => add_rows::<R>(rows, table),
            }
        }
    }
}

#[inline(always)]
unsafe fn add_rows<R: Rule>(rows: Rows, table: Table) -> bool {
    /// How many rows ahead to ask for, since a gap between rows stops the hardware's prefetch.
    const AHEAD: usize = 4;
    let (columns, plane) = (rows.columns, table.segments * table.pitch);
    for row in 0..rows.rows {
        // SAFETY: the id is checked, and the steps cover the row exactly.
        unsafe {
            let id = rows.ids.add(row).read_unaligned() as u64;
            if id >= table.segments as u64 {
                return false;
            }
            let mut source = rows.source.offset(row as isize * rows.stride).cast::<R::Input>();
            let mut target = table.data.cast::<R::Word>().add(id as usize * table.pitch);
            let ahead = if row + AHEAD < rows.rows { AHEAD as isize * rows.stride } else { 0 };
            for _ in 0..columns / 8 {
                prefetch(source.cast::<u8>().offset(ahead));
                step::<R, 8>(&mut source, &mut target, plane);
            }
            if columns & 4 != 0 {
                step::<R, 4>(&mut source, &mut target, plane);
            }
            if columns & 2 != 0 {
                step::<R, 2>(&mut source, &mut target, plane);
            }
            if columns & 1 != 0 {
                step::<R, 1>(&mut source, &mut target, plane);
            }
        }
    }
    true
}

/// Combines `N` elements and moves past them. All loads come first, so that it compiles to vectors.
#[inline(always)]
unsafe fn step<R: Rule, const N: usize>(
    source: &mut *const R::Input,
    target: &mut *mut R::Word,
    plane: usize,
) {
    let mut words = [[R::Word::default(); N]; 2];
    // SAFETY: the caller has `N` elements and accumulators left.
    unsafe {
        for (i, x) in source.cast::<[R::Input; N]>().read_unaligned().into_iter().enumerate() {
            [words[0][i], words[1][i]] = R::merge(read::<R>(target.add(i), plane), R::lift(x));
        }
        for (word, &values) in words[..R::WORDS].iter().enumerate() {
            target.add(word * plane).cast::<[R::Word; N]>().write(values);
        }
        (*source, *target) = (source.add(N), target.add(N));
    }
}

struct Merge<R>(PhantomData<R>);

impl<R: Rule> Kernel for Merge<R> {
    type Args = [Table; 2];

    #[inline(always)]
    unsafe fn run<S: Simd>(_: S, &[table, other]: &[Table; 2]) {
        let (ours, theirs) = (table.data.cast::<R::Word>(), other.data.cast::<R::Word>());
        let plane = table.segments * table.pitch;
        for i in 0..plane {
            // SAFETY: the promise made to `Fold::merge`.
            unsafe {
                let both = R::merge(read::<R>(ours.add(i), plane), read::<R>(theirs.add(i), plane));
                for (word, &value) in both[..R::WORDS].iter().enumerate() {
                    *ours.add(word * plane + i) = value;
                }
            }
        }
    }
}

struct Finish<R>(PhantomData<R>);

impl<R: Rule> Kernel for Finish<R> {
    type Args = (Table, Option<*const i64>, *mut bool);

    #[inline(always)]
    unsafe fn run<S: Simd>(_: S, &(table, counts, overflowed): &Self::Args) {
        // SAFETY: the promise made to `Fold::finish`. Rules that finish have words of 8 bytes.
        unsafe {
            for segment in 0..table.segments {
                // A constant divisor costs no division.
                *overflowed |= match counts.map(|counts| *counts.add(segment)) {
                    Some(count) => finish_row::<R>(table, segment, count as f64) && count > 0,
                    None => finish_row::<R>(table, segment, 1.0),
                };
            }
        }
    }
}

/// Whether any result is not finite.
#[inline(always)]
unsafe fn finish_row<R: Rule>(table: Table, segment: usize, divisor: f64) -> bool {
    let Some(finish) = R::FINISH else { return false };
    let (row, mut finite) =
        (table.data.cast::<R::Word>().wrapping_add(segment * table.pitch), true);
    for column in 0..table.pitch {
        // SAFETY: the accumulator lies in the table.
        unsafe {
            let result = finish(read::<R>(row.add(column), table.segments * table.pitch), divisor);
            row.add(column).cast::<f64>().write(result);
            finite &= result.is_finite();
        }
    }
    !finite
}
