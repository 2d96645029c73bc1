//! Counting elements between edges.
//!
//! An element's slot is its bin plus 1. Slot 0 takes NaN and whatever is below the first edge, and
//! the last slot whatever is above the last.

mod edges;
mod place;
mod tally;

use axiswise_dtype::DType;
use axiswise_simd::{Dispatch, Isa};
pub use edges::space_evenly;
pub use place::Spacing;
use place::{Count, Counter, search};

/// Neighbours count into different copies of a slot, so that equal ones do not wait for each other.
const COPIES: usize = 4;

/// The bins of a histogram, ready to count into.
pub struct Binning<'a> {
    isa: Isa,
    dtype: DType,
    edges: &'a [f64],
    copies: usize,
}

impl<'a> Binning<'a> {
    /// For about `count` elements of `dtype`, and two or more ascending `edges`. The last bin is
    /// closed.
    #[inline]
    pub fn new(isa: Isa, dtype: DType, count: usize, edges: &'a [f64]) -> Self {
        assert!(edges.len() >= 2);
        let copies = if edges.len() <= 1025 && count > 16 * edges.len() { COPIES } else { 1 };
        Binning { isa, dtype: dtype.promote(DType::F32), edges, copies }
    }

    /// The number of elements that [`count`](Self::count) is quickest on multiples of.
    pub const BLOCK: usize = tally::MOST_VECTORS * 16;

    /// The dtype that [`count`](Self::count) reads.
    #[inline]
    pub fn dtype(&self) -> DType {
        self.dtype
    }

    /// The length of a table of tallies.
    #[inline]
    pub fn table_len(&self) -> usize {
        (self.edges.len() + 1) * self.copies
    }

    /// Adds `count` elements to the tallies in `table`. `spacing` starts as `None`, and keeps what
    /// the first call learns about the edges.
    ///
    /// # Safety
    /// The CPU has the instruction set, and the elements are readable, at any alignment.
    pub unsafe fn count(
        &self,
        source: *const u8,
        count: usize,
        table: &mut [u64],
        spacing: &mut Option<Spacing>,
    ) {
        assert_eq!(table.len(), self.table_len());
        let (start, slots) = (table.as_mut_ptr(), self.edges.len() + 1);
        let tables = std::array::from_fn(|i| start.wrapping_add((i & (self.copies - 1)) * slots));
        let job = Count { source, count, edges: self.edges, tables, spacing };
        // SAFETY: the caller's promise.
        unsafe {
            match self.dtype {
                DType::F32 => const { Dispatch::of::<Counter<f32>>() }.call(self.isa, &job),
                _ => const { Dispatch::of::<Counter<f64>>() }.call(self.isa, &job),
            }
        }
    }

    /// Adds `count` elements to the bins' `counts` one by one, which for a few is quicker than
    /// learning about the edges.
    ///
    /// # Safety
    /// The elements are readable, at any alignment.
    pub unsafe fn count_few(&self, source: *const u8, count: usize, counts: &mut [u64]) {
        // SAFETY: the caller's promise.
        unsafe {
            match self.dtype {
                DType::F32 => search::<f32>(source.cast(), count, self.edges, counts),
                _ => search::<f64>(source.cast(), count, self.edges, counts),
            }
        }
    }

    /// Adds the tallies in `table` to the bins' `counts`.
    pub fn total(&self, table: &[u64], counts: &mut [u64]) {
        for copy in 0..self.copies {
            let tallies = &table[copy * (self.edges.len() + 1) + 1..];
            counts.iter_mut().zip(tallies).for_each(|(count, tally)| *count += tally);
        }
    }
}
