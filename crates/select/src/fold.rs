//! Combining rows into the accumulators that their ids choose.

use crate::few_floats::Single;
use crate::few_rows::FewSum;
use crate::rules::{Compensated, Exact, Highest, Rule, Widened, Wrapping};
use crate::table::{Add, Finish, Merge};
use axiswise_dtype::{DType, bf16, f16};
use axiswise_simd::{Dispatch, F32Lanes, Isa};

/// Aligned accumulators: a row for each segment. Second words follow all the first ones.
#[derive(Clone, Copy)]
pub struct Table {
    /// The first word.
    pub data: *mut u8,
    /// The number of rows.
    pub segments: usize,
    /// The words from one row to the next: the columns, padded to 1, 2, 4 or a multiple of 8.
    /// The padding holds junk.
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
    /// The way round a table, for a sum of a few rows.
    pub few: Option<FewSum>,
    add: Dispatch<(Rows, Table, *mut bool)>,
    merge: Dispatch<[Table; 2]>,
    finish: Dispatch<(Table, Option<*const i64>, *mut bool)>,
}

impl Fold {
    /// Sums `f64` at a scale where nothing overflows, and subnormals are lost.
    pub fn shrunk() -> &'static Fold {
        static SHRUNK: Fold = Fold::of::<Compensated<true>>(DType::F64, DType::F64);
        &SHRUNK
    }

    const fn of<R: Rule>(input: DType, output: DType) -> Fold {
        Fold {
            input,
            output,
            words: R::WORDS,
            few: None,
            add: Dispatch::of::<Add<R>>(),
            merge: Dispatch::of::<Merge<R>>(),
            finish: Dispatch::of::<Finish<R>>(),
        }
    }

    const fn of_integers<R: Rule>(input: DType, output: DType) -> Fold {
        Fold { few: Some(FewSum::of_integers::<R>(input, output)), ..Fold::of::<R>(input, output) }
    }

    const fn widening<T: F32Lanes>(dtype: DType) -> Fold {
        let few = Some(FewSum::of_floats::<Single<T>>(dtype));
        Fold { few, ..Fold::of::<Widened>(DType::F32, DType::F64) }
    }

    /// Sums elements of a real dtype. Integers wrap, unless the sum is for a `mean`.
    #[inline(never)] // Or the calling crate would compile the kernels.
    pub fn sum(dtype: DType, mean: bool) -> &'static Fold {
        use DType::*;
        match dtype {
            F64 => {
                &const {
                    let few = Some(FewSum::of_floats::<f64>(F64));
                    Fold { few, ..Fold::of::<Compensated<false>>(F64, F64) }
                }
            }
            F16 => &const { Fold::widening::<f16>(F16) },
            BF16 => &const { Fold::widening::<bf16>(BF16) },
            _ if dtype.is_float() => &const { Fold::widening::<f32>(F32) },
            U64 if mean => &const { Fold::of_integers::<Exact<u64>>(U64, F64) },
            _ if mean => &const { Fold::of_integers::<Exact<i64>>(I64, F64) },
            U64 => &const { Fold::of_integers::<Wrapping<i64>>(U64, U64) },
            U32 | I64 => &const { Fold::of_integers::<Wrapping<i64>>(I64, I64) },
            U8 => &const { Fold::of_integers::<Wrapping<u8>>(U8, I64) },
            _ => &const { Fold::of_integers::<Wrapping<i32>>(I32, I64) },
        }
    }

    /// Keeps the highest of keys that have `size` bytes.
    #[inline(never)]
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
