//! Sums of a few long rows, in blocks of columns.

use super::driver::{Driver, FEW, Recipe};
use crate::select::work::SMALL_TILE;
use crate::{DType, Result};
use axiswise_select::FewRows;
use std::mem::MaybeUninit;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

impl Driver<'_> {
    pub(super) fn few_rows(&self) -> Result<bool> {
        let Driver {
            context, lanes, output, recipe: &Recipe { fold, segments, divisors, .. }, ..
        } = *self;
        let (rows, mut id_tile, mut members) =
            (lanes.len, MaybeUninit::<[i64; FEW]>::uninit(), [0u64; FEW]);
        // SAFETY: the tile holds every row's id.
        let ids = unsafe { self.id_range(0..rows, id_tile.as_mut_ptr().cast()) };
        for row in 0..rows {
            // SAFETY: as above.
            let id =
                usize::try_from(unsafe { ids.add(row).read_unaligned() }).unwrap_or(usize::MAX);
            *members[..segments].get_mut(id).ok_or_else(|| self.stray())? |= 1 << row;
        }
        let single = output.dtype == DType::F32;
        let dtype = if single { DType::F32 } else { fold.output };
        let direct = dtype == output.dtype && lanes.output_step() == 1;
        let tiled = !(direct && lanes.columns_are_direct());
        let most = if tiled { SMALL_TILE / 8 / (rows + segments) } else { 16384 / rows };
        let mut width = lanes.width(most.max(256));
        // The last group must be wide enough too.
        while width < lanes.neighbours()
            && (1..FewRows::LEAST_COLUMNS).contains(&(lanes.neighbours() % width))
        {
            width += 1;
        }
        let [input, results] =
            [fold.input, dtype].map(|dtype| (width * dtype.size()).next_multiple_of(64));
        let scratch = if tiled { [rows * input, segments * results] } else { [0; 2] };
        let (nanos, overflowed) =
            ((rows + segments).saturating_mul(lanes.count() / 16), AtomicBool::new(false));
        context.each_group(
            lanes.groups(width),
            nanos,
            false,
            scratch,
            |index, [tile, sums], _| {
                let group = lanes.group(index, width);
                let (columns, place, gap) =
                    (group.lanes, group.target(output), output.byte_strides()[0]);
                let target = if direct { (place, gap) } else { (sums, results as isize) };
                // SAFETY: the tiles are sized for the widest group.
                unsafe {
                    let (source, mean) =
                        (lanes.columns(group, 0..rows, (tile, input)), divisors.is_some());
                    let job = FewRows {
                        source,
                        target,
                        columns,
                        members: &members[..segments],
                        mean,
                        single,
                    };
                    if fold.sum_few(lanes.isa, job) {
                        overflowed.store(true, Relaxed);
                    }
                    if !direct {
                        self.write(group, dtype, target);
                    }
                }
                Ok(())
            },
        )?;
        Ok(overflowed.into_inner())
    }
}
