//! States as a plain table, with a row of `u64`s for each result.
#![allow(unsafe_code)]

use super::{initial::Initial, place::Place};
use crate::{Context, Result, TensorRef};
use axiswise_reduce::{Finish, Reducer};
use axiswise_simd::VECTOR_BYTES;

/// The results whose states are worked on at a time.
const BLOCK: usize = 256;

/// Each result's word number `index`.
pub(super) fn word(table: &TensorRef, index: usize) -> TensorRef {
    let mut layout = table.layout.clone();
    layout.shape.pop();
    layout.strides.pop();
    TensorRef { data: table.data.wrapping_add(8 * index), layout, ..*table }
}

/// Calls `visit` with each result, word, the word's offset among the states, and its size.
fn each_word(reducer: &Reducer, count: usize, mut visit: impl FnMut(usize, usize, usize, usize)) {
    let (words, size) = reducer.words();
    for result in 0..count {
        let (state, lane) = (result * size / VECTOR_BYTES, result * size % VECTOR_BYTES);
        (0..words).for_each(|word| {
            visit(result, word, (state * words + word) * VECTOR_BYTES + lane, size)
        });
    }
}

/// Writes the states of `count` results into rows of `u64`s that are `stride` bytes apart.
///
/// # Safety
/// The states are readable and the rows writable.
pub(super) unsafe fn export_states(
    reducer: &Reducer,
    states: *const u8,
    count: usize,
    rows: *mut u8,
    stride: isize,
) {
    each_word(reducer, count, |result, word, offset, size| {
        // SAFETY: the caller's promise.
        unsafe {
            rows.offset(result as isize * stride)
                .add(8 * word)
                .copy_from_nonoverlapping(states.add(offset), size)
        }
    });
}

/// The inverse of [`export_states`], for rows that end in a length.
///
/// # Safety
/// `states` is writable for the rows' states.
unsafe fn import_states(reducer: &Reducer, rows: &[u64], states: *mut u8) {
    let words = reducer.words().0 + 1;
    // SAFETY: the caller's promise.
    unsafe {
        states.write_bytes(0, reducer.column_bytes(rows.len() / words));
        each_word(reducer, rows.len() / words, |result, word, offset, size| {
            states
                .add(offset)
                .copy_from_nonoverlapping((&raw const rows[result * words + word]).cast(), size)
        });
    }
}

/// Merges each row of `others` into that of `table`. Both end in a length.
pub(super) fn merge_tables(
    context: &Context,
    reducer: &Reducer,
    table: &mut [u64],
    others: &[u64],
) -> Result<()> {
    let (words, bytes) = (reducer.words().0 + 1, reducer.column_bytes(BLOCK));
    let memory = context.buffer(2 * bytes)?;
    let (ours, theirs) = (memory.as_ptr(), memory.as_ptr().wrapping_add(bytes));
    for (rows, others) in table.chunks_mut(BLOCK * words).zip(others.chunks(BLOCK * words)) {
        let count = rows.len() / words;
        // SAFETY: the memory holds two blocks' states.
        unsafe {
            import_states(reducer, rows, ours);
            import_states(reducer, others, theirs);
            reducer.merge(context.isa(), ours, theirs, count);
            export_states(reducer, ours, count, rows.as_mut_ptr().cast(), 8 * words as isize);
        }
        for (row, other) in rows.chunks_mut(words).zip(others.chunks(words)) {
            row[words - 1] = row[words - 1].wrapping_add(other[words - 1]);
        }
    }
    Ok(())
}

/// Writes the result of each row of `table`.
///
/// # Safety
/// `out` is writable for that many.
pub(super) unsafe fn finish_table(
    context: &Context,
    reducer: &Reducer,
    table: &[u64],
    initial: Option<Initial>,
    correction: f64,
    mut out: Place,
) -> Result<()> {
    let (words, bytes, isa) = (reducer.words().0 + 1, reducer.column_bytes(BLOCK), context.isa());
    let memory = context.buffer(bytes + 16 * BLOCK)?;
    let (states, spare) = (memory.as_ptr(), memory.as_ptr().wrapping_add(bytes));
    for rows in table.chunks(BLOCK * words) {
        let lengths: Vec<f64> = rows.chunks(words).map(|row| row[words - 1] as f64).collect();
        let (count, lengths) = (lengths.len(), lengths.as_ptr());
        // SAFETY: the caller's promise, and the memory holds a block's states and results.
        unsafe {
            import_states(reducer, rows, states);
            if let Some(initial) = initial {
                initial.add_to(isa, states, count, spare);
            }
            out.finish(
                isa,
                reducer,
                Finish { count, lengths, correction, ..Finish::one(states, spare) },
            );
        }
        out.data = out.data.wrapping_offset(count as isize * out.stride);
    }
    Ok(())
}
