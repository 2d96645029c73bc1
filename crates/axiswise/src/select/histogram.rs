//! Counting elements by value.

use super::bins::{check_edges, check_range};
use super::lanes::Lanes;
use super::output::AxisOrder;
use super::work::steps;
use super::{Bins, check_ordered};
use crate::plan::Stack;
use crate::{Context, DType, Error, Reduction, Result, Tensor, TensorRef};
use axiswise_select::{Binning, space_evenly};
use std::slice;
use std::sync::Mutex;

/// The elements of one task, and of one tile.
const TASK: usize = 2 * TILE;
const TILE: usize = Binning::BLOCK;
/// The most elements that are counted one by one.
const FEW: usize = 128;

/// How many elements lie in each bin.
#[derive(Debug)]
pub struct Histogram {
    /// One `i64` for each bin.
    pub counts: Tensor,
    /// One more `f64` than there are bins. A bin holds its lower edge, and the last one both.
    pub edges: Tensor,
}

impl TensorRef {
    /// Counts all elements into [`Bins`], by NumPy's rules. NaN is in no bin.
    ///
    /// ```
    /// let x = axiswise::View::new(&[1u8, 2, 2, 3, 5], &[5])?;
    /// let histogram = x.histogram(2)?;
    /// assert_eq!(histogram.edges.to_vec::<f64>()?, [1.0, 3.0, 5.0]);
    /// assert_eq!(histogram.counts.to_vec::<i64>()?, [3, 2]);
    /// # Ok::<(), axiswise::Error>(())
    /// ```
    pub fn histogram<'a>(&self, bins: impl Into<Bins<'a>>) -> Result<Histogram> {
        Context::global()?.histogram(self, bins)
    }
}

impl Context {
    /// See [`TensorRef::histogram`].
    pub fn histogram<'a>(&self, x: &TensorRef, bins: impl Into<Bins<'a>>) -> Result<Histogram> {
        self.histogram_of(x, bins.into())
    }

    fn histogram_of(&self, x: &TensorRef, bins: Bins<'_>) -> Result<Histogram> {
        check_ordered("histogram", x.dtype)?;
        let count = match bins {
            Bins::Equal { count, .. } if (1..1 << 31).contains(&count) => count,
            Bins::Equal { count, .. } => {
                return Err(Error::argument("the bins", count, "1 or more, and fewer than 2³¹"));
            }
            Bins::Edges(edges) => check_edges(edges).map(|()| edges.len() - 1)?,
        };
        let single = x.dtype.is_float() && x.dtype != DType::F64;
        let precision = if single { DType::F32 } else { DType::F64 };
        // SAFETY: both tensors are new, dense and aligned, and are filled before they are read. A
        // context's instruction set is available.
        let (histogram, counts, edges) = unsafe {
            let counts = self.result(DType::I64, &[count], 0..1)?;
            let histogram =
                Histogram { counts, edges: self.result(DType::F64, &[count + 1], 0..1)? };
            let first_count = histogram.counts.data.cast::<u64>();
            first_count.write_bytes(0, count);
            let edges = slice::from_raw_parts_mut(histogram.edges.data.cast(), count + 1);
            let edges = match bins {
                Bins::Edges(given) => edges.write_copy_of_slice(given),
                Bins::Equal { range: Some(range), .. } => {
                    space_evenly(self.isa(), edges, check_range(range)?, [DType::F64, precision])
                }
                Bins::Equal { .. } => {
                    space_evenly(self.isa(), edges, self.finite_range(x)?, [precision; 2])
                }
            };
            (histogram, slice::from_raw_parts_mut(first_count, count), edges)
        };
        if !x.is_empty() {
            self.count_into(x, edges, counts)?;
        }
        Ok(histogram)
    }

    fn finite_range(&self, x: &TensorRef) -> Result<(f64, f64)> {
        if x.is_empty() {
            return Ok((0.0, 1.0));
        }
        let (low, high) = (self.extreme(Reduction::Min, x)?, self.extreme(Reduction::Max, x)?);
        let (low, high) = (low.to_f64(), high.to_f64());
        if !(low.is_finite() && high.is_finite()) {
            let (range, remedy) = (format!("{low} to {high}"), "a finite range of your own");
            return Err(Error::argument("the range of the elements", range, remedy));
        }
        Ok((low, high))
    }

    /// The least or greatest of all elements.
    pub(super) fn extreme(&self, which: Reduction, x: &TensorRef) -> Result<crate::Scalar> {
        Ok(self.reduce(which, x, ..)?.scalars().next().expect("a full reduction has one result"))
    }

    fn count_into(&self, x: &TensorRef, edges: &[f64], counts: &mut [u64]) -> Result<()> {
        let binning = Binning::new(self.isa(), x.dtype, x.len(), edges);
        let lanes = Lanes::unordered(self.isa(), (x, &AxisOrder::of(x)), binning.dtype(), |_| None);
        if lanes.len <= FEW {
            // SAFETY: the tile holds the elements.
            Stack::<{ 8 * FEW }>::with(|tile| unsafe {
                let (row, _) = lanes.rows(lanes.group(0, 1), 0..lanes.len, (tile, 0));
                binning.count_few(row, lanes.len, counts);
            });
        } else {
            self.count_in_tables(&lanes, &binning, counts)?;
        }
        if lanes.repeats > 1 {
            counts.iter_mut().for_each(|count| *count *= lanes.repeats as u64);
        }
        Ok(())
    }

    fn count_in_tables(&self, lanes: &Lanes, binning: &Binning, counts: &mut [u64]) -> Result<()> {
        let (group, slots, totals) = (lanes.group(0, 1), binning.table_len(), Mutex::new(counts));
        let tile_bytes =
            if lanes.rows_are_direct() { 0 } else { TILE.min(lanes.len) * binning.dtype().size() };
        // Each thread has a table to clear and add up, which must be worth its while.
        let nanos = lanes.len.saturating_sub(slots) / 4;
        self.run_tasks(lanes.len.div_ceil(TASK), nanos, |tasks| {
            let (_buffer, [table, tile]) = self.scratch([slots * 8, tile_bytes])?;
            // SAFETY: the table is cleared first, and the tile holds a step.
            unsafe {
                table.write_bytes(0, slots * 8);
                let (table, spacing) = (slice::from_raw_parts_mut(table.cast(), slots), &mut None);
                for task in tasks {
                    for range in steps(task * TASK..lanes.len.min((task + 1) * TASK), TILE) {
                        let (row, _) = lanes.rows(group, range.clone(), (tile, 0));
                        binning.count(row, range.len(), table, spacing);
                    }
                }
                binning.total(table, &mut totals.lock().expect("no task panics"));
            }
            Ok(())
        })
    }
}
