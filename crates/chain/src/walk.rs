//! Cuts a run into strips, and takes each through the links.

use crate::ahead::{Fetcher, Streams};
use crate::fold::{BAND, CLOSED_ROWS, STRETCH, UNCARRIED_VECTORS};
use crate::link::{MOST_FOLDS, MOST_INPUTS};
use crate::links::{MOST_LOCALS, MOST_SPACED};
use crate::table::Kernels;
use crate::{Direction, Link, Run, Target};
use crate::{results::Closing, strip::Strip};
use axiswise_simd::{Isa, VECTOR_BYTES};
use axiswise_span::Input;
use std::{mem::MaybeUninit, ptr::null_mut};

/// What a strip takes in a local. It is halved once or twice if the locals are many.
pub const STRIP_BYTES: usize = 4 * STRETCH * VECTOR_BYTES;
/// The locals for splats that a link's loop takes as vectors.
const SPARES: usize = 3;
/// The room after a local. It keeps neighbours from having the same low address bits, too.
const SLACK: usize = 7 * VECTOR_BYTES;
/// The stack for the locals of a small run, which needs no probes, and for those of any other.
const ROOM: [usize; 2] = [3 << 10, 48 << 10];

const _: () = assert!((MOST_LOCALS + MOST_SPACED + SPARES) * (STRIP_BYTES / 4 + SLACK) <= ROOM[1]);

#[repr(align(64))]
struct Room<const BYTES: usize>(MaybeUninit<[u8; BYTES]>);

pub struct Walk<'a> {
    pub kernels: &'a Kernels,
    pub isa: Isa,
    pub run: &'a Run<'a>,
    /// The first local, and the bytes to the next.
    pub locals: (*mut u8, usize),
    /// Whether the run has folds, and their lanes are columns.
    pub is_down: bool,
    pub state_bytes: usize,
    pub strip: Strip,
}

impl Kernels {
    /// Runs a chain.
    ///
    /// # Safety
    /// The CPU has `isa`, and `run` meets the conditions that its type documents.
    #[inline]
    pub unsafe fn call(&self, isa: Isa, run: &Run<'_>) {
        let bytes = run.rows * run.columns * self.size;
        let pitch = bytes.next_multiple_of(VECTOR_BYTES) + VECTOR_BYTES;
        // SAFETY: the caller's promise, and the room holds each local.
        unsafe {
            let is_plain = run.ahead.is_empty() && !run.stream && run.rows <= CLOSED_ROWS;
            if pitch * (run.locals + SPARES) <= ROOM[0] || is_plain && self.is_one_loop(isa, run) {
                self.call_small(isa, run, pitch)
            } else {
                self.call_large(isa, run)
            }
        }
    }

    /// Whether one loop can take the whole run in the order of its memory, without any local.
    #[inline(always)]
    unsafe fn is_one_loop(&self, isa: Isa, run: &Run<'_>) -> bool {
        let [link] = run.links else { return false };
        // SAFETY: the only link reads operands alone.
        let splats = link.marks(|x| unsafe { (*run.operands.add(x.index() as usize)).splat });
        let is_down = !run.folds.is_empty() && run.folding.direction == Direction::Down;
        // A loop that stores visits the ends of all its rows first.
        (run.rows == 1 || run.columns & (self.lanes() - 1) == 0 || !run.folds.is_empty())
            && self.loops[link.action as usize].takes(isa, is_down, splats)
    }

    /// Takes the run as one strip.
    #[inline(never)]
    unsafe fn call_small(&self, isa: Isa, run: &Run<'_>, pitch: usize) {
        let mut room = Room::<{ ROOM[0] }>(MaybeUninit::uninit());
        let mut walk = Walk::new(self, isa, run, (room.0.as_mut_ptr().cast(), pitch));
        let extents = [run.rows, run.columns];
        walk.strip.ends_from =
            if run.folding.direction == Direction::Whole { run.rows - 1 } else { 0 };
        // SAFETY: the caller's promise.
        unsafe {
            walk.strip.scouts = walk.is_down && walk.has_distant_rows();
            for link in run.links {
                walk.link(link, [0; 2], extents, false);
            }
            walk.close(0, run.rows);
        }
    }

    #[inline(never)]
    unsafe fn call_large(&self, isa: Isa, run: &Run<'_>) {
        let (mut room, mut bytes) = (Room::<{ ROOM[1] }>(MaybeUninit::uninit()), STRIP_BYTES);
        while (run.locals + SPARES) * (bytes + SLACK) > ROOM[1] && bytes > STRIP_BYTES / 4 {
            bytes /= 2;
        }
        assert!((run.locals + SPARES) * (bytes + SLACK) <= ROOM[1]);
        let mut walk = Walk::new(self, isa, run, (room.0.as_mut_ptr().cast(), bytes + SLACK));
        // SAFETY: the caller's promise.
        unsafe { walk.strips(bytes >> self.size.trailing_zeros()) }
    }

    #[inline(always)]
    pub(crate) fn lanes(&self) -> usize {
        VECTOR_BYTES >> self.size.trailing_zeros()
    }
}

/// To call an unsafe method, the run meets its conditions and the locals have room for a strip.
impl<'a> Walk<'a> {
    #[inline(always)]
    fn new(kernels: &'a Kernels, isa: Isa, run: &'a Run<'a>, locals: (*mut u8, usize)) -> Self {
        let (mut is_down, mut carries, mut state_bytes) = (false, false, 0);
        if !run.folds.is_empty() {
            let (direction, row_bytes) = (run.folding.direction, run.columns * kernels.size);
            let is_long = row_bytes >= UNCARRIED_VECTORS * VECTOR_BYTES;
            is_down = direction == Direction::Down;
            state_bytes = direction.state_bytes(run.rows, row_bytes);
            carries = run.folding.sums.is_some()
                || match direction {
                    Direction::Down => run.rows > BAND,
                    Direction::Along => is_long,
                    Direction::Whole => is_long || run.rows > 1,
                };
        }
        let strip = Strip {
            rows: 0,
            columns: 0,
            inputs: [Input::UNUSED; MOST_INPUTS],
            ahead: Fetcher::IDLE,
            target: null_mut(),
            target_stride: 0,
            limit: 0,
            stream: false,
            states: [null_mut(); MOST_FOLDS],
            slot: 0,
            begins: true,
            ends_from: 0,
            carries,
            scouts: false,
        };
        Walk { kernels, isa, run, locals, is_down, state_bytes, strip }
    }

    /// The rows and columns of a strip of at most `budget` elements. It ends where a fold carries
    /// anyway, so it has no part in the order of additions.
    #[inline(always)]
    unsafe fn extents(&self, budget: usize) -> [usize; 2] {
        let Run { rows, columns, .. } = *self.run;
        // SAFETY: the caller's promise.
        if rows * columns <= budget || unsafe { self.kernels.is_one_loop(self.isa, self.run) } {
            return [rows, columns];
        }
        let least = if self.is_down { rows.min(BAND) } else { 1 };
        if least * columns > budget {
            [least, (budget / least) & !(self.kernels.lanes() - 1)]
        } else {
            [budget / (least * columns) * least, columns]
        }
    }

    #[inline(always)]
    unsafe fn strips(&mut self, budget: usize) {
        let Run { rows, columns, links, ahead, folds, folding, stream, .. } = *self.run;
        // SAFETY: each strip lies within the run.
        unsafe {
            let ([height, width], lanes) = (self.extents(budget), self.kernels.lanes());
            let is_along = !folds.is_empty() && folding.direction == Direction::Along;
            self.strip.scouts = self.is_down && ahead.is_empty() && self.has_distant_rows();
            // Long links do all the prefetching, since it costs them nothing.
            let long = links.iter().filter(|link| link.action.is_long()).count();
            let mut streams = Streams::new(ahead, if long > 0 { long } else { links.len() }, lanes);
            let (mut top, mut closed, mut done) = (0, 0, 0);
            while top < rows {
                let last = if is_along { rows.min(closed + CLOSED_ROWS) } else { rows };
                let (bottom, mut left) = (last.min(top + height), 0);
                while left < columns {
                    let mut right = columns.min(left + width);
                    if stream && folds.is_empty() && right < columns {
                        right -= self.overhang(top, right);
                    }
                    let (extents, strip) = ([bottom - top, right - left], &mut self.strip);
                    let ends = right == columns && (is_along || bottom == rows);
                    strip.ends_from =
                        if is_along { 0 } else { extents[0] - 1 } + if ends { 0 } else { rows };
                    (strip.begins, strip.slot) = match self.is_down {
                        true => (top == 0, left >> lanes.trailing_zeros()),
                        false if is_along => (left == 0, top - closed),
                        false => (done == 0, 0),
                    };
                    let elements = extents[0] * extents[1];
                    let mut fetcher = streams.fetcher(ahead, done);
                    for link in links {
                        self.strip.ahead = Fetcher::IDLE;
                        if long == 0 || link.action.is_long() {
                            self.strip.ahead = fetcher;
                            fetcher.vectors += elements >> lanes.trailing_zeros();
                        }
                        self.link(link, [top, left], extents, stream);
                    }
                    (left, done) = (right, done + elements);
                }
                top = bottom;
                if top == last {
                    self.close(std::mem::replace(&mut closed, last), last);
                }
            }
        }
    }

    /// Whether a loop down the rows has more streams than the CPU prefetches, from beyond its caches.
    #[inline(always)]
    unsafe fn has_distant_rows(&self) -> bool {
        let Run { rows, columns, links, operands, .. } = *self.run;
        // SAFETY: the first link reads operands alone.
        let stride = unsafe { (*operands.add(links[0].inputs()[0].index() as usize)).row_stride };
        let row_bytes = columns * self.kernels.size;
        rows > BAND && row_bytes >= 16 * VECTOR_BYTES && stride.unsigned_abs() > 4 * row_bytes
    }

    /// The elements by which a place lies after the start of a cache line, in the last link's output.
    #[inline(always)]
    unsafe fn overhang(&self, row: usize, column: usize) -> usize {
        let Some(&Link { action, target: Target::Output(output), .. }) = self.run.links.last()
        else {
            return 0;
        };
        let size = self.kernels.loops[action as usize].size;
        // SAFETY: the link names it.
        let output = unsafe { *self.run.operands.add(output as usize) };
        (output.at(row, column, size).data.addr() % VECTOR_BYTES) >> size.trailing_zeros()
    }

    /// Writes the results of the lanes that the rows from `top` to `bottom` have ended.
    #[inline(always)]
    unsafe fn close(&self, top: usize, bottom: usize) {
        let Run { columns, folds, folding, operands, .. } = *self.run;
        if folds.is_empty() {
            return;
        }
        let (first, lanes) = match folding.direction {
            Direction::Down => (0, columns),
            Direction::Along => (top, bottom - top),
            Direction::Whole => (0, 1),
        };
        let (state_bytes, carries) = (self.state_bytes, self.strip.carries);
        let closing = Closing { folds, folding, operands, state_bytes, carries, first, lanes };
        // SAFETY: the links have fed those lanes.
        unsafe { self.kernels.close[usize::from(self.is_down)].call(self.isa, &closing) }
    }
}
