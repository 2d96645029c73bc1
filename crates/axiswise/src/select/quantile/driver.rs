//! Sorts short lanes side by side, and searches longer ones one by one.

use super::Quantiles;
use super::picks::{Picks, Ranks};
use crate::select::lanes::{Group, Lanes};
use crate::select::work::SMALL_TILE;
use crate::{Context, Isa, Result, TensorRef};
use axiswise_select::{Columns, Keying};

/// Longer lanes are narrowed down by a sample before they are searched.
pub(super) const LONG: usize = 8192;

pub(super) struct Driver<'a> {
    pub context: &'a Context,
    pub lanes: &'a Lanes,
    pub keying: Keying,
    pub wanted: &'a Quantiles,
    pub skip_nan: bool,
    pub output: &'a TensorRef,
}

impl Driver<'_> {
    pub fn run(&self) -> Result<()> {
        let (len, size) = (self.lanes.len, self.keying.size());
        // A sort costs the same for any number of quantiles.
        let longest_sorted = if self.wanted.fractions.len() > 2 { 4096 } else { 1536 } / size;
        // With fewer registers, a block of the sort spills.
        let longest_sorted = longest_sorted / if self.lanes.isa == Isa::Avx512 { 1 } else { 3 };
        if len <= longest_sorted
            && self.lanes.neighbours() >= (len / 16 + 2).min(48 / size).min(len / 4)
        {
            self.side_by_side()
        } else if len <= LONG {
            self.one_by_one()
        } else {
            self.long_lanes()
        }
    }

    fn side_by_side(&self) -> Result<()> {
        let Driver { context, lanes, keying, wanted, .. } = *self;
        let rows = lanes.len;
        let width =
            lanes.width((SMALL_TILE / (Columns::padded(rows) * keying.size() + 32)).max(16));
        let scratch =
            [Columns::padded(rows) * keying.pitch(width), Picks::bytes(width), Picks::bytes(width)];
        let nanos = lanes.count() * (rows * keying.size() / 12 + 1);
        let needed = match wanted.fractions[..] {
            [q] if rows > 16 => wanted.locate(q, rows, lanes.repeats).ranks,
            _ => [0, rows - 1],
        };
        context.each_group(lanes.groups(width), nanos, false, scratch, |index, arrays, _| {
            let (group, [data, picks, scratch]) = (lanes.group(index, width), arrays);
            let (pitch, picks) = (keying.pitch(group.lanes), Picks::at(picks, 0, group.lanes));
            let row = |rank: usize| data.wrapping_add(rank * pitch);
            // SAFETY: the arrays are sized for the widest group.
            unsafe {
                let source = lanes.whole_columns(group, (data, pitch));
                let columns = Columns { source, rows, lanes: group.lanes };
                let uneven =
                    keying.sort_columns(columns, data, needed[0]..needed[1] + 1, !self.skip_nan)
                        && self.skip_nan;
                for (index, &q) in wanted.fractions.iter().enumerate() {
                    let locate = |count| wanted.locate(q, count, lanes.repeats);
                    let (usual, mut keys) = (locate(rows), picks.keys);
                    if uneven {
                        for lane in 0..group.lanes {
                            let key = |rank| keying.get(row(rank), lane);
                            let last = (0..rows).rfind(|&rank| key(rank) != keying.highest());
                            self.pick(picks, lane, last.map(|last| locate(last + 1)), key);
                        }
                    } else {
                        keys = usual.ranks.map(row);
                        for lane in 0..if keys[0] == keys[1] { 0 } else { group.lanes } {
                            picks.fractions.add(lane).write(usual.fraction);
                        }
                    }
                    self.emit(group, index, Picks { keys, ..picks }, scratch);
                }
            }
            Ok(())
        })
    }

    fn one_by_one(&self) -> Result<()> {
        let Driver { context, lanes, keying, .. } = *self;
        let (len, bytes) = (lanes.len, keying.pitch(lanes.len));
        let (width, pitch) = lanes.row_tile(bytes);
        let scratch = [width * pitch, bytes, bytes, self.picks_bytes(width)];
        let nanos = lanes.count().saturating_mul(bytes / 16 + 100);
        context.each_group(lanes.groups(width), nanos, false, scratch, |index, arrays, _| {
            let (group, [tile, keys, spare, picks]) = (lanes.group(index, width), arrays);
            let mut ranks = Ranks::default();
            // SAFETY: the arrays are sized for the widest group.
            unsafe {
                let (rows, stride) = lanes.rows(group, 0..len, (tile, pitch));
                for lane in 0..group.lanes {
                    let nans = keying.encode(rows.offset(lane as isize * stride), keys, len);
                    self.aim(&mut ranks, nans);
                    keying.select((keys, len), (spare, len), &ranks.ranks, &mut ranks.found);
                    self.record(&ranks, picks, group, lane);
                }
                self.emit_all(group, picks);
            }
            Ok(())
        })
    }

    /// The size of each quantile's picks, followed by scratch.
    pub(super) fn picks_bytes(&self, lanes: usize) -> usize {
        (self.wanted.fractions.len() + 1) * Picks::bytes(lanes)
    }

    /// Writes a group's results, once each lane is recorded in `picks`.
    pub(super) unsafe fn emit_all(&self, group: Group, picks: *mut u8) {
        let count = self.wanted.fractions.len();
        for q in 0..count {
            let scratch = Picks::at(picks, count, group.lanes).keys[0];
            // SAFETY: the caller's promise.
            unsafe { self.emit(group, q, Picks::at(picks, q, group.lanes), scratch) };
        }
    }
}
