//! The largest or smallest elements along an axis.

use super::lanes::{Group, Lanes};
use super::work::{LARGE_TILE, SMALL_TILE, piece, steps};
use super::{check_ordered, output::AxisOrder};
use crate::plan::Stage;
use crate::runtime::Shared;
use crate::tensor::{Dims, resolve_axis};
use crate::{Context, DType, Error, Result, Tensor, TensorRef};
use axiswise_select::{Columns, Keying, Leaders};

/// Elements chosen along an axis, best first. Both tensors have `k` places on that axis.
#[derive(Debug)]
pub struct TopK {
    /// The elements, in the input's dtype.
    pub values: Tensor,
    /// Where they were along the axis, as `i64`.
    pub indices: Tensor,
}

impl TensorRef {
    /// The `k` largest elements along `axis`, largest first. NaN ranks highest, and of equal
    /// elements the first wins.
    ///
    /// ```
    /// let x = axiswise::View::new(&[3, 9, 1, 9, 5], &[5])?;
    /// let top = x.top_k(3, -1)?;
    /// assert_eq!(top.values.to_vec::<i32>()?, [9, 9, 5]);
    /// assert_eq!(top.indices.to_vec::<i64>()?, [1, 3, 4]);
    /// # Ok::<(), axiswise::Error>(())
    /// ```
    pub fn top_k(&self, k: usize, axis: isize) -> Result<TopK> {
        Context::global()?.top_k(self, k, axis)
    }

    /// The `k` smallest elements along `axis`, smallest first. See [`top_k`](Self::top_k).
    pub fn bottom_k(&self, k: usize, axis: isize) -> Result<TopK> {
        Context::global()?.bottom_k(self, k, axis)
    }
}

impl Context {
    /// See [`TensorRef::top_k`].
    pub fn top_k(&self, x: &TensorRef, k: usize, axis: isize) -> Result<TopK> {
        self.leaders("top_k", x, k, axis, |keying| keying)
    }

    /// See [`TensorRef::bottom_k`].
    pub fn bottom_k(&self, x: &TensorRef, k: usize, axis: isize) -> Result<TopK> {
        self.leaders("bottom_k", x, k, axis, |keying| keying.descending().nan_lowest())
    }

    fn leaders(
        &self,
        op: &'static str,
        x: &TensorRef,
        k: usize,
        axis: isize,
        direct: fn(Keying) -> Keying,
    ) -> Result<TopK> {
        check_ordered(op, x.dtype)?;
        let axis = resolve_axis(op, axis, x.rank())?;
        let (mut shape, order) = (Dims::from_slice(x.shape()), AxisOrder::of(x));
        let len = std::mem::replace(&mut shape[axis], k);
        if k > len {
            return Err(Error::argument(
                "k",
                k,
                format!("at most {len}, the length of axis {axis}"),
            ));
        }
        // SAFETY: every lane's `k` results are written below.
        let top = unsafe {
            let values = self.result(x.dtype, &shape, order.fastest_first())?;
            TopK { values, indices: self.result(DType::I64, &shape, order.fastest_first())? }
        };
        if top.values.is_empty() {
            return Ok(top);
        }
        // SAFETY: a context's instruction set is available.
        let keying = direct(unsafe { Keying::new(self.isa(), x.dtype) }.zeros_tied());
        let keying = if len >= 1 << 30 { keying.widened() } else { keying };
        let lanes = Lanes::ordered(self.isa(), (x, &order), axis, keying.dtype(), &top.values);
        let search = Search { context: self, lanes: &lanes, keying, k, axis, top: &top };
        // Side by side, each element costs `k` steps; alone, each lane has a fixed cost.
        let longest = if lanes.interleaved() { 128 } else { 100 };
        if len <= longest && k <= 16 && 16 * lanes.neighbours() > len {
            search.side_by_side()?;
        } else {
            search.one_by_one()?;
        }
        Ok(top)
    }
}

struct Search<'a> {
    context: &'a Context,
    lanes: &'a Lanes,
    keying: Keying,
    k: usize,
    axis: usize,
    top: &'a TopK,
}

impl Search<'_> {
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
                lanes.copy_columns(group, 0..rows, (data, pitch));
                keying.lead_columns(Columns { data, rows, lanes: group.lanes }, k, keys, tags);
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
        let ([keys, tags, indices], TopK { values: value_out, indices: index_out }) =
            (tiles, self.top);
        let (rows, columns) =
            if lanes_are_rows { (group.lanes, self.k) } else { (self.k, group.lanes) };
        // SAFETY: the tiles hold the group's results, and the outputs have their places.
        unsafe {
            self.keying.untag(keys, tags, rows * pitch, indices.cast());
            for (tile, dtype, out) in
                [(keys, self.keying.dtype(), value_out), (indices, DType::I64, index_out)]
            {
                let across = self.lanes.output_step() * out.dtype.size() as isize;
                let along = out.byte_strides()[self.axis];
                let strides = if lanes_are_rows { [across, along] } else { [along, across] };
                let (stage, gap) = (Stage::new(dtype, false, out.dtype), pitch * dtype.size());
                let target = group.target(out);
                stage.scatter(self.lanes.isa, tile, gap as isize, rows, columns, target, strides);
            }
        }
    }
}
