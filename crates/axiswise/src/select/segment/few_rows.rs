//! Sums of a few rows, which are sorted by segment and then added in blocks of columns.

use super::driver::{Driver, Recipe};
use crate::plan::Stack;
use crate::select::lanes::Lanes;
use crate::select::work::SMALL_TILE;
use crate::{Result, TensorRef};
use axiswise_select::{FewRows, FewSum};
use std::mem::MaybeUninit;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// The most rows, and the most segments: of any rows, of long ones that need no transposition,
/// and of those that need no tile.
const FEW: usize = 64;
const MORE: usize = 320;
const MOST: usize = 1280;
const LONG_ROW: usize = 32;

/// Whether `sum` takes these lanes of `x`, and is quicker than tables.
#[inline]
pub(super) fn suits(sum: &FewSum, x: &TensorRef, lanes: &Lanes, segments: usize) -> bool {
    let is_direct = x.dtype == sum.dtypes[0] && lanes.neighbour_step() == x.dtype.size() as isize;
    let most = match lanes.neighbours() {
        ..LONG_ROW => FEW,
        _ if is_direct => MOST,
        _ if lanes.interleaved() => MORE,
        _ => FEW,
    };
    (1..=most).contains(&lanes.len) && segments <= most && lanes.neighbours() >= sum.least_columns
}

impl Driver<'_> {
    pub(super) fn few_rows(&self, sum: &FewSum) -> Result<bool> {
        let Driver { context, lanes, output, recipe: &Recipe { segments, divisors, .. }, .. } =
            *self;
        let (rows, dtype) = (lanes.len, sum.dtypes[1]);
        let [members, ends] = &mut [[MaybeUninit::uninit(); MOST]; 2];
        let (members, ends) = self.sort_rows(&mut members[..rows], &mut ends[..segments])?;
        let direct = dtype == output.dtype && lanes.output_step() == 1;
        let tiled = !(direct && lanes.columns_are_direct());
        let most = if tiled { SMALL_TILE / 8 / (rows + segments) } else { 16384 / rows };
        let mut width = lanes.width(most.max(if rows > FEW && !lanes.columns_are_direct() {
            LONG_ROW
        } else {
            256
        }));
        // The last group must be wide enough too.
        while width < lanes.neighbours()
            && (1..sum.least_columns).contains(&(lanes.neighbours() % width))
        {
            width += 1;
        }
        let [input, results] = sum.dtypes.map(|dtype| (width * dtype.size()).next_multiple_of(64));
        let scratch = [
            if lanes.columns_are_direct() { 0 } else { rows * input },
            if direct { 0 } else { segments * results },
        ];
        let (nanos, overflowed) =
            ((rows + segments).saturating_mul(lanes.count()) / 16, AtomicBool::new(false));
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
                    if sum.run(lanes.isa, FewRows { source, target, columns, members, ends, mean })
                    {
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

    /// Lists the rows segment by segment, and where each segment's end.
    #[inline(always)]
    fn sort_rows<'a>(
        &self,
        members: &'a mut [MaybeUninit<u16>],
        ends: &'a mut [MaybeUninit<u16>],
    ) -> Result<(&'a [u16], &'a [u16])> {
        let (rows, mut tile) = (members.len(), Stack::<{ 8 * MOST }>::new());
        ends.fill(MaybeUninit::new(0));
        // Each id is read once, so that one which changes meanwhile cannot spoil the lists.
        let mut kept = [MaybeUninit::<u16>::uninit(); MOST];
        // SAFETY: the tile holds every row's id. Each list is written before it is read.
        unsafe {
            let (ids, ends) = (self.id_range(0..rows, tile.start()), ends.assume_init_mut());
            for (row, kept) in kept[..rows].iter_mut().enumerate() {
                let id = usize::try_from(ids.add(row).read_unaligned()).unwrap_or(usize::MAX);
                *ends.get_mut(id).ok_or_else(|| self.stray())? += 1;
                kept.write(id as u16);
            }
            ends.iter_mut().fold(0, |start, end| start + std::mem::replace(end, start));
            for (row, &id) in kept[..rows].assume_init_ref().iter().enumerate() {
                let end = &mut ends[usize::from(id)];
                members[usize::from(*end)].write(row as u16);
                *end += 1;
            }
            Ok((members.assume_init_ref(), ends))
        }
    }
}
