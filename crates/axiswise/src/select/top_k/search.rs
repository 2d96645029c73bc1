//! The three ways to find each lane's leaders.

use super::TopK;
use crate::plan::Stage;
use crate::runtime::Shared;
use crate::select::lanes::{Group, Lanes};
use crate::select::work::{LARGE_TILE, SMALL_TILE, piece, steps};
use crate::{Context, DType, Isa, Result, TensorRef};
use axiswise_select::{Columns, Keying, Leaders, WholeRows};

/// The longest lane whose keys are kept for a second look.
const WHOLE_ROW_BYTES: usize = 20 << 10;

pub(super) struct Search<'a> {
    pub context: &'a Context,
    pub lanes: &'a Lanes,
    pub keying: Keying,
    pub k: usize,
    pub axis: usize,
    pub top: &'a TopK,
}

impl Search<'_> {
    #[inline]
    pub fn run(&self) -> Result<()> {
        let Search { lanes, keying, k, .. } = *self;
        // Side by side, each element costs `k` steps; alone, each lane has a fixed cost.
        let longest = if lanes.interleaved() { 1024 } else { 768 } / keying.size();
        // More leaders, or fewer registers, mean waiting in memory.
        let longest = if k <= 10 && lanes.isa == Isa::Avx512 { longest } else { longest / 2 };
        if lanes.len <= longest && k <= 16 && lanes.neighbours() > (lanes.len / 4).min(7) {
            self.side_by_side()
        } else if k <= WholeRows::MOST && lanes.len <= WHOLE_ROW_BYTES / keying.size() {
            self.whole_rows()
        } else {
            self.one_by_one()
        }
    }

    fn whole_rows(&self) -> Result<()> {
        let Search { context, lanes, keying, k, .. } = *self;
        let (len, size, leaders) = (lanes.len, keying.size(), Leaders::new(keying, k, lanes.len));
        let (width, pitch) = lanes.row_tile(keying.pitch(len));
        let (found, row) = (width * k, leaders.state_bytes().max(len * size));
        let scratch = [width * pitch, row, row, found * size, found * size, found * 8];
        let nanos = lanes.count().saturating_mul(len * size / 48 + 50);
        context.each_group(lanes.groups(width), nanos, false, scratch, |index, arrays, _| {
            let (group, [tile, state, spare, keys, tags, indices]) =
                (lanes.group(index, width), arrays);
            // SAFETY: the arrays are sized for the widest group, and for either search of a lane.
            unsafe {
                let ((first, stride), mut lane) = (lanes.rows(group, 0..len, (tile, pitch)), 0);
                let row = |lane: usize| first.offset(lane as isize * stride);
                let target = |lane: usize| [keys.add(lane * k * size), tags.add(lane * k * size)];
                while lane < group.lanes {
                    let (source, rows, target_now) =
                        ((row(lane), stride), group.lanes - lane, target(lane));
                    lane += keying.lead_rows(WholeRows {
                        source,
                        rows,
                        len,
                        k,
                        spare: [state, spare],
                        target: target_now,
                    });
                    if lane < group.lanes {
                        leaders.start(state);
                        leaders.feed(state, row(lane), len, 0, spare);
                        leaders.finish(state, target(lane), spare);
                        lane += 1;
                    }
                }
                self.emit(group, [keys, tags, indices], k, true);
            }
            Ok(())
        })
    }

    fn side_by_side(&self) -> Result<()> {
        let Search { context, lanes, keying, k, .. } = *self;
        let (rows, size) = (lanes.len, keying.size());
        let width = lanes.width((SMALL_TILE / size / (rows + 4 * k)).max(16));
        let row = keying.pitch(width);
        let scratch = [rows * row, k * row, k * row, k * row / size * 8];
        let nanos = (lanes.count() * rows).saturating_mul(k + 2) / 16;
        context.each_group(lanes.groups(width), nanos, false, scratch, |index, arrays, _| {
            let (group, [data, keys, tags, indices]) = (lanes.group(index, width), arrays);
            let pitch = keying.pitch(group.lanes);
            // SAFETY: the tiles are sized for the widest group.
            unsafe {
                let source = lanes.whole_columns(group, (data, pitch));
                keying.lead_columns(Columns { source, rows, lanes: group.lanes }, k, keys, tags);
                self.emit(group, [keys, tags, indices], pitch / size, false);
            }
            Ok(())
        })
    }

    fn one_by_one(&self) -> Result<()> {
        let Search { context, lanes, keying, k, .. } = *self;
        let (len, size, leaders) = (lanes.len, keying.size(), Leaders::new(keying, k, lanes.len));
        let (state_bytes, spare_bytes) = (leaders.state_bytes(), leaders.spare_bytes());
        let most = if lanes.interleaved() { 128 } else { (8192 / len).min(32) };
        let width = lanes.width(most.min(LARGE_TILE / state_bytes));
        let groups = lanes.groups(width);
        // Each part of a lane finds its own leaders, so it must be much longer than `k`.
        let most_parts = (len / (4 * k).max(16384 / width).max(512)).max(1);
        let parts = if context.too_few(groups) { most_parts.min(context.threads()) } else { 1 };
        let (step, pitch) = match lanes.rows_are_direct() {
            true => (len, 0),
            false => {
                let step = (LARGE_TILE / size / width).min(4096).min(len).next_multiple_of(16);
                // An odd number of cache lines spreads the rows over the cache's sets.
                (step, keying.pitch(step) | 64)
            }
        };
        let found = width * k;
        let scratch =
            [parts * width * state_bytes, spare_bytes, found * size, found * size, found * 8];
        let nanos = lanes.count().saturating_mul(len / 32 * size + 8 * k + 40);
        context.each_group(groups, nanos, parts > 1, scratch, |index, arrays, nanos| {
            let (group, [states, spare, keys, tags, indices]) = (lanes.group(index, width), arrays);
            // SAFETY: each part has its own states.
            let states = unsafe { Shared::new(states) };
            let state = |part, lane| states.wrapping_add((part * width + lane) * state_bytes);
            context.run_tasks(parts, nanos, |tasks| {
                let (_buffer, [tile, spare]) = context.scratch([width * pitch, spare_bytes])?;
                for part in tasks {
                    // SAFETY: the tile holds a step of each lane.
                    unsafe {
                        (0..group.lanes).for_each(|lane| leaders.start(state(part, lane)));
                        for range in steps(piece(len, parts, part), step) {
                            let (rows, stride) = lanes.rows(group, range.clone(), (tile, pitch));
                            for lane in 0..group.lanes {
                                let row = rows.offset(lane as isize * stride);
                                leaders.feed(
                                    state(part, lane),
                                    row,
                                    range.len(),
                                    range.start,
                                    spare,
                                );
                            }
                        }
                    }
                }
                Ok(())
            })?;
            // SAFETY: every state has been fed, and the arrays hold `k` for each lane.
            unsafe {
                for lane in 0..group.lanes {
                    let first = state(0, lane);
                    (1..parts).for_each(|part| leaders.absorb(first, state(part, lane), spare));
                    let target = [keys, tags].map(|array| array.add(lane * k * size));
                    leaders.finish(first, target, spare);
                }
                self.emit(group, [keys, tags, indices], k, true);
            }
            Ok(())
        })
    }

    /// Writes a group's results from tiles whose rows, `pitch` elements apart, are lanes or places.
    unsafe fn emit(&self, group: Group, tiles: [*mut u8; 3], pitch: usize, lanes_are_rows: bool) {
        let ([keys, tags, indices], &Search { lanes, keying, k, top, .. }) = (tiles, self);
        let steps = [lanes.output_step(), top.indices.byte_strides()[self.axis] / 8];
        let ([down, across], [rows, columns]) = match lanes_are_rows {
            true => (steps, [group.lanes, k]),
            false => ([steps[1], steps[0]], [k, group.lanes]),
        };
        // Where the outputs lie as the tiles do, they are one row, and the indices need no tile.
        let flat = across == 1 && columns == pitch && (rows == 1 || down == pitch as isize);
        let write = |tile: *mut u8, dtype: DType, out: &TensorRef| {
            let [rows, columns] = if flat { [1, rows * columns] } else { [rows, columns] };
            let (gap, size) = ((pitch * dtype.size()) as isize, out.dtype.size() as isize);
            let (stage, strides) =
                (Stage::new(dtype, false, out.dtype), [down * size, across * size]);
            // SAFETY: the tile holds the group's results, and the output has their places.
            unsafe {
                stage.scatter(lanes.isa, tile, gap, rows, columns, group.target(out), strides)
            }
        };
        let untagged = if flat { group.target(&top.indices) } else { indices };
        // SAFETY: as above.
        unsafe { keying.untag(keys, tags, rows * pitch, untagged.cast()) };
        write(keys, keying.dtype(), &top.values);
        if !flat {
            write(indices, DType::I64, &top.indices);
        }
    }
}
