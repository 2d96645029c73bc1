//! The loops over a table of accumulators.

use crate::rules::Rule;
use crate::{Rows, Table};
use axiswise_simd::{Kernel, Simd, prefetch};
use std::marker::PhantomData;

/// Reads the accumulator whose second word, if any, is `plane` words on.
#[inline(always)]
unsafe fn read<R: Rule>(first: *const R::Word, plane: usize) -> [R::Word; 2] {
    // SAFETY: the caller's accumulator is initialised.
    unsafe { [*first, if R::WORDS > 1 { *first.add(plane) } else { R::Word::default() }] }
}

pub struct Add<R>(PhantomData<R>);

impl<R: Rule> Kernel for Add<R> {
    type Args = (Rows, Table, *mut bool);

    #[inline(always)]
    unsafe fn run<S: Simd>(_: S, &(rows, table, in_range): &Self::Args) {
        // A row that the next one follows at once may run on into it, and into the table's padding.
        let follows = rows.stride == (rows.columns * size_of::<R::Input>()) as isize;
        let padded = if follows && table.pitch > 2 { rows.rows.saturating_sub(1) } else { 0 };
        let source = rows.source.wrapping_offset(padded as isize * rows.stride);
        let rest =
            Rows { source, rows: rows.rows - padded, ids: rows.ids.wrapping_add(padded), ..rows };
        // SAFETY: the promise made to `Fold::add`. A constant width removes a row's branches.
        unsafe {
            *in_range = match table.pitch {
                4 => add_rows::<R>(
                    Rows { rows: padded, columns: 4, ..rows },
                    Table { pitch: 4, ..table },
                ),
                pitch => add_rows::<R>(Rows { rows: padded, columns: pitch & !7, ..rows }, table),
            } && match rows.columns {
                1 => add_rows::<R>(Rows { columns: 1, ..rest }, Table { pitch: 1, ..table }),
                2 => add_rows::<R>(Rows { columns: 2, ..rest }, Table { pitch: 2, ..table }),
                _ => add_rows::<R>(rest, table),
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

pub struct Merge<R>(PhantomData<R>);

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

pub struct Finish<R>(PhantomData<R>);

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
