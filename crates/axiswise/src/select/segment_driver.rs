//! Runs a fold over segments: blocks of columns, each cut into parts of the rows.
//!
//! Each part has its own table of accumulators. The cuts depend on the layout alone, and the tables
//! merge in order, so the threads do not affect the result.

use super::fastest_first;
use super::lanes::{Group, Lanes};
use super::work::{LARGE_TILE, SMALL_TILE, piece, steps};
use crate::plan::Stage;
use crate::runtime::Shared;
use crate::tensor::{Dims, Layout};
use crate::{Context, DType, Error, Result, Scalar, Tensor, TensorRef};
use axiswise_select::{Fold, Keying, Rows, Table};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// The most ids that are converted at a time.
const IDS: usize = 1024;

#[derive(Clone, Copy)]
pub(super) struct Recipe<'a> {
    pub op: &'static str,
    pub fold: &'static Fold,
    pub dtype: DType,
    pub segments: usize,
    /// For a mean, each segment's count.
    pub divisors: Option<&'a [i64]>,
    /// For an extreme, the order and the key to start from.
    pub keys: Option<(Keying, i64)>,
}

impl Recipe<'_> {
    pub fn new(op: &'static str, fold: &'static Fold, dtype: DType, segments: usize) -> Self {
        Recipe { op, fold, dtype, segments, divisors: None, keys: None }
    }
}

impl Context {
    /// `ids` holds one integer for each row of `x`.
    pub(super) fn fold_segments(
        &self,
        x: &TensorRef,
        ids: &TensorRef,
        recipe: Recipe<'_>,
    ) -> Result<Tensor> {
        let (output, overflowed) = self.fold_once(x, ids, recipe)?;
        if overflowed {
            let (shrunk, _) = self.fold_once(x, ids, Recipe { fold: Fold::SHRUNK, ..recipe })?;
            let (sums, rescued) = (output.data.cast::<f64>(), shrunk.data.cast::<f64>());
            for i in 0..output.len() * output.dtype.size() / 8 {
                // SAFETY: both tensors are dense in the same order, and hold parts of `f64`.
                unsafe {
                    if !(*sums.add(i)).is_finite() {
                        *sums.add(i) = *rescued.add(i);
                    }
                }
            }
        }
        Ok(output)
    }

    /// The result, and whether a sum of `f64` may have overflowed on the way.
    fn fold_once(
        &self,
        x: &TensorRef,
        ids: &TensorRef,
        recipe: Recipe<'_>,
    ) -> Result<(Tensor, bool)> {
        let mut shape = Dims::from_slice(x.shape());
        shape[0] = recipe.segments;
        let layout = Layout::dense(&shape, recipe.dtype.size(), fastest_first(x))?;
        // SAFETY: every group writes its columns of every segment.
        let output = unsafe { self.uninit(recipe.dtype, layout)? };
        if output.is_empty() {
            return stray_id(ids, recipe).map_or(Ok((output, false)), Err);
        }
        let parts_of = [x, &output].map(|tensor| tensor.dtype.is_complex().then(|| parts(tensor)));
        let (x, target) =
            (parts_of[0].as_ref().unwrap_or(x), parts_of[1].as_ref().unwrap_or(&output));
        let working = recipe.keys.map_or(recipe.fold.input, |(keying, _)| keying.dtype());
        let lanes = &Lanes::ordered(self.isa(), x, 0, working, target);
        let overflowed = Driver { context: self, lanes, ids, recipe, output: target }.run()?;
        Ok((output, overflowed))
    }
}

/// A complex tensor as a real one, with a last axis for the two parts.
fn parts(z: &TensorRef) -> TensorRef {
    let (mut layout, dtype) = (z.layout.clone(), z.dtype.real());
    layout.shape.push(2);
    layout.strides.push(dtype.size() as isize);
    TensorRef { layout, dtype, ..*z }
}

/// The error for the first id that is out of range.
#[cold]
fn stray_id(ids: &TensorRef, Recipe { op, segments, .. }: Recipe<'_>) -> Option<Error> {
    let whole = |id| if let Scalar::Int(id) = id { id } else { Scalar::to_f64(id) as i128 };
    let mut ids = ids.scalars().map(whole).enumerate();
    let (position, id) = ids.find(|(_, id)| !(0..segments as i128).contains(id))?;
    Some(Error::IdOutOfRange { op, id, position, segments })
}

struct Driver<'a> {
    context: &'a Context,
    lanes: &'a Lanes,
    ids: &'a TensorRef,
    recipe: Recipe<'a>,
    output: &'a TensorRef,
}

impl Driver<'_> {
    fn run(&self) -> Result<bool> {
        let Driver { context, lanes, recipe: Recipe { fold, segments, .. }, .. } = *self;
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
                let changed = || Error::argument("the ids", "changing", "ids that hold still");
                return Err(stray_id(self.ids, self.recipe).unwrap_or_else(changed));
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
        rows: std::ops::Range<usize>,
        table: Table,
        [tile, id_tile]: [*mut u8; 2],
    ) -> bool {
        let Driver { lanes, ids, recipe: Recipe { fold, keys, .. }, .. } = *self;
        let (words, columns) = (table.segments * table.pitch * fold.words, group.lanes);
        let (id_stage, id_step) =
            (Stage::new(ids.dtype, ids.swapped, DType::I64), ids.byte_strides()[0]);
        let tile = (tile, columns * fold.input.size());
        // SAFETY: the caller sized the table and tiles.
        unsafe {
            match keys {
                Some((keying, start)) => (0..words).for_each(|i| keying.set(table.data, i, start)),
                None => table.data.write_bytes(0, words * fold.output.size()),
            }
            steps(rows, self.tile(group).0).all(|range| {
                let (rows, mut ids) =
                    (range.len(), ids.as_ptr().offset(range.start as isize * id_step));
                if !id_stage.is_direct(id_step) {
                    id_stage.gather(lanes.isa, ids, [0, id_step], 1, rows, id_tile, 0);
                    ids = id_tile;
                }
                let (source, stride) = match keys {
                    None => lanes.columns(group, range, tile),
                    Some((keying, _)) => {
                        lanes.copy_columns(group, range, tile);
                        keying.encode(tile.0, tile.0, rows * columns);
                        (tile.0.cast_const(), tile.1 as isize)
                    }
                };
                fold.add(lanes.isa, Rows { source, stride, rows, columns, ids: ids.cast() }, table)
            })
        }
    }

    /// Writes a group's results, and tells whether any may have overflowed.
    unsafe fn emit(&self, group: Group, table: Table) -> bool {
        let Driver { lanes, output, recipe: Recipe { fold, keys, divisors, .. }, .. } = *self;
        let dtype = keys.map_or(fold.output, |(keying, _)| keying.dtype());
        let strides = [output.byte_strides()[0], lanes.output_step * output.dtype.size() as isize];
        let (stage, gap) = (Stage::new(dtype, false, output.dtype), table.pitch * dtype.size());
        // SAFETY: the table is filled, and the output has its places.
        unsafe {
            let overflowed = fold.finish(lanes.isa, table, divisors.map(<[i64]>::as_ptr));
            if let Some((keying, _)) = keys {
                keying.decode(table.data, table.data, table.segments * table.pitch);
            }
            let (rows, target) = (table.segments, group.target(output));
            stage.scatter(lanes.isa, table.data, gap as isize, rows, group.lanes, target, strides);
            overflowed
        }
    }
}

/// The words in a row of accumulators, such that no vector of them straddles two cache lines.
fn pitch(columns: usize) -> usize {
    if columns < 8 { columns.next_power_of_two() } else { columns.next_multiple_of(8) }
}
