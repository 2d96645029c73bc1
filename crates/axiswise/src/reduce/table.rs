//! States as a plain table, with a row of `u64`s for each result.
#![allow(unsafe_code)]

use crate::TensorRef;
use axiswise_reduce::Reducer;
use axiswise_simd::VECTOR_BYTES;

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
pub(super) unsafe fn import_states(reducer: &Reducer, rows: &[u64], states: *mut u8) {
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
