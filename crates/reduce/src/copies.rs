//! Merges the states of several columns that belong to one result.

use crate::{Reducer, states::Position};
use axiswise_simd::{Isa, VECTOR_BYTES, opaque};

/// How many columns each result has. They lie as `outer` × results × `inner`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Copies {
    /// How often all the results come round.
    pub outer: usize,
    /// The neighbouring columns of one result.
    pub inner: usize,
    /// How much higher the indices are in each round than its columns were told.
    pub index_step: i64,
}

impl Copies {
    /// A column for each result.
    pub const ONE: Copies = Copies { outer: 1, inner: 1, index_step: 0 };

    /// The columns of one result.
    #[inline]
    pub fn count(self) -> usize {
        self.outer * self.inner
    }
}

impl Reducer {
    /// Bytes of spare memory that [`merge_copies`](Self::merge_copies) needs for each result.
    #[inline]
    pub fn copies_bytes(&self, copies: Copies) -> usize {
        let state = self.kernels.state;
        (((copies.count() - 1) >> state.lanes_log2) + 1) * state.bytes
    }

    /// Leaves one column for each of the `results`. The copies become the lanes of a row's states,
    /// which are then folded.
    ///
    /// # Safety
    /// The CPU has `isa`, `states` has all the columns, and `spare` is aligned and large enough.
    pub unsafe fn merge_copies(
        &self,
        isa: Isa,
        states: *mut u8,
        results: usize,
        copies: Copies,
        spare: *mut u8,
    ) {
        let (bytes, lanes_log2) = (self.kernels.state.bytes, self.kernels.state.lanes_log2);
        let (layer, columns) = (results * bytes, results << lanes_log2);
        let last = (copies.count() - 1) >> lanes_log2;
        let by_size = [spread::<u64>, spread::<u32>, spread::<u16>, spread::<u8>];
        // SAFETY: the spare has a layer of states for each vector of copies.
        unsafe {
            for round in 1..if self.settings.locates.is_some() { copies.outer } else { 0 } {
                for column in round * results..(round + 1) * results {
                    Position::shift(states, column, round as i64 * copies.index_step);
                }
            }
            if copies.count().trailing_zeros() < lanes_log2 {
                self.clear(isa, spare.add(last * layer), columns);
            }
            by_size[lanes_log2 as usize - 3](states, bytes, results, copies, spare);
            (1..=last).for_each(|at| self.merge(isa, spare, spare.add(at * layer), columns));
            self.fold(isa, spare, results);
            states.copy_from_nonoverlapping(spare, results.div_ceil(1 << lanes_log2) * bytes);
        }
    }
}

/// Moves each column, whose words are `T`s in states of `bytes`, to its lane of its result's row.
unsafe fn spread<T>(from: *const u8, bytes: usize, results: usize, copies: Copies, to: *mut u8) {
    let lanes = VECTOR_BYTES / size_of::<T>();
    for word in (0..bytes).step_by(VECTOR_BYTES) {
        let mut column = 0;
        for outer in 0..copies.outer {
            for result in 0..results {
                for copy in outer * copies.inner..(outer + 1) * copies.inner {
                    // SAFETY: the caller has both the column and the row.
                    unsafe {
                        let source = from.add(column / lanes * bytes + word).cast::<T>();
                        let target = to.add((copy / lanes * results + result) * bytes + word);
                        target
                            .cast::<T>()
                            .add(copy % lanes)
                            .write(source.add(column % lanes).read());
                    }
                    column = opaque(column + 1);
                }
            }
        }
    }
}
