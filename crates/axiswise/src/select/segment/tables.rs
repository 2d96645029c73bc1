//! Any fold, in blocks of columns that are each cut into parts of the rows.
//!
//! Each part has its own table of accumulators. The cuts depend on the layout alone, and the tables
//! merge in order, so the threads do not affect the result.

use super::driver::{Driver, Recipe};
use crate::Result;
use crate::runtime::Shared;
use crate::select::lanes::Group;
use crate::select::work::{LARGE_TILE, SMALL_TILE, piece, steps};
use axiswise_select::{Rows, Table};
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// The most ids that are converted at a time.
const IDS: usize = 1024;

impl Driver<'_> {
    pub(super) fn tables(&self) -> Result<bool> {
        let Driver { context, lanes, recipe: &Recipe { fold, segments, .. }, .. } = *self;
        let column = segments.saturating_mul(fold.words * fold.output.size());
        let least = (LARGE_TILE / column).clamp(64, 256);
        let width = lanes.width((SMALL_TILE / 2 / column).max(least));
        let (groups, table_bytes) = (lanes.groups(width), column.saturating_mul(pitch(width)));
        // A part must be long enough to pay for its table.
        let worth = lanes.len / segments;
        let most = if groups >= 8 || worth < 4 { 1 } else { (worth / 32).clamp(2, 64) };
        let parts = 1 << most.min(lanes.len * width / 16384).max(1).ilog2();
        let table_bytes = table_bytes.saturating_add(63) & !63;
        let nanos = (lanes.len + segments).saturating_mul(lanes.count() / 8 + 1);
        let (scratch, overflowed) = ([table_bytes.saturating_mul(parts)], AtomicBool::new(false));
        context.each_group(groups, nanos, parts > 1, scratch, |index, [tables], nanos| {
            let (group, stray) = (lanes.group(index, width), AtomicBool::new(false));
            // SAFETY: each part has its own table.
            let tables = unsafe { Shared::new(tables) };
            let pitch = pitch(group.lanes);
            let table =
                |part| Table { data: tables.wrapping_add(part * table_bytes), segments, pitch };
            context.run_tasks(parts, nanos, |tasks| {
                let (step, tile_bytes) = self.tile(group);
                let (_buffer, tiles) = context.scratch([tile_bytes, step * 8])?;
                for part in tasks {
                    // SAFETY: the table and tiles are sized for the group.
                    if !unsafe {
                        self.add(group, piece(lanes.len, parts, part), table(part), tiles)
                    } {
                        stray.store(true, Relaxed);
                    }
                }
                Ok(())
            })?;
            if stray.into_inner() {
                return Err(self.stray());
            }
            // SAFETY: every table is filled.
            unsafe {
                (1..parts).for_each(|part| fold.merge(lanes.isa, table(0), table(part)));
                if self.emit(group, table(0)) {
                    overflowed.store(true, Relaxed);
                }
            }
            Ok(())
        })?;
        Ok(overflowed.into_inner())
    }

    /// The rows to take at a time, and the bytes of a tile for them.
    fn tile(&self, group: Group) -> (usize, usize) {
        let most = IDS.min(self.lanes.len).max(1);
        if self.recipe.keys.is_none() && self.lanes.columns_are_direct() {
            return (most, 0);
        }
        let row = group.lanes * self.recipe.fold.input.size();
        // A transpose reads whole cache lines only if it has enough rows.
        let least = if self.lanes.interleaved() { 1 } else { 64 };
        let step = (SMALL_TILE / 2 / row).max(least).min(most);
        (step, step * row)
    }

    /// Fills a table from a range of rows, unless an id is out of range.
    unsafe fn add(
        &self,
        group: Group,
        rows: Range<usize>,
        table: Table,
        [tile, id_tile]: [*mut u8; 2],
    ) -> bool {
        let Driver { lanes, recipe: &Recipe { fold, keys, .. }, .. } = *self;
        let (words, columns) = (table.segments * table.pitch * fold.words, group.lanes);
        let tile = (tile, columns * fold.input.size());
        // SAFETY: the caller sized the table and tiles.
        unsafe {
            match keys {
                Some((keying, start)) => (0..words).for_each(|i| keying.set(table.data, i, start)),
                None => table.data.write_bytes(0, words * fold.output.size()),
            }
            steps(rows, self.tile(group).0).all(|range| {
                let (rows, ids) = (range.len(), self.id_range(range.clone(), id_tile));
                let (source, stride) = match keys {
                    None => lanes.columns(group, range, tile),
                    Some((keying, _)) => {
                        lanes.copy_columns(group, range, tile);
                        keying.encode(tile.0, tile.0, rows * columns);
                        (tile.0.cast_const(), tile.1 as isize)
                    }
                };
                fold.add(lanes.isa, Rows { source, stride, rows, columns, ids }, table)
            })
        }
    }

    /// Writes a group's results, and tells whether any may have overflowed.
    unsafe fn emit(&self, group: Group, table: Table) -> bool {
        let Driver { lanes, recipe: &Recipe { fold, keys, divisors, .. }, .. } = *self;
        let dtype = keys.map_or(fold.output, |(keying, _)| keying.dtype());
        // SAFETY: the table is filled, and the output has its places.
        unsafe {
            let overflowed = fold.finish(lanes.isa, table, divisors.map(<[i64]>::as_ptr));
            if let Some((keying, _)) = keys {
                keying.decode(table.data, table.data, table.segments * table.pitch);
            }
            self.write(group, dtype, (table.data, (table.pitch * dtype.size()) as isize));
            overflowed
        }
    }
}

/// The words in a row of accumulators, such that no vector of them straddles two cache lines.
fn pitch(columns: usize) -> usize {
    if columns < 8 { columns.next_power_of_two() } else { columns.next_multiple_of(8) }
}
