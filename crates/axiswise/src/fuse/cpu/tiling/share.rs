//! Shares the tiles of a tiling between as many threads as pay.
#![allow(unsafe_code)]

use super::{Tiling, route::Route};
use crate::fuse::cpu::{bound::Bound, machine::Machine};
use crate::{Result, plan::Offsets, runtime::Shared};
use axiswise_chain::Direction;
use smallvec::SmallVec;
use std::ptr::null_mut;

/// Where a port stands in its tensor.
#[derive(Clone, Copy)]
struct Cursor {
    start: *mut u8,
    /// Whether the last tile started there too, so that a broadcast is staged once.
    is_held: bool,
}

impl Tiling {
    /// `results` has the element 0 of each port's tensor.
    ///
    /// # Safety
    /// As for [`run`](Self::run).
    #[inline(never)]
    pub(super) unsafe fn share(&self, bound: &Bound<'_>, results: &[*mut u8]) -> Result<()> {
        let (mut origins, mut memory) = (SmallVec::<[_; 8]>::from_slice(results), None);
        if let Some(partials) = &self.partials {
            let tables = memory.insert(bound.context.buffer(partials.bytes)?).as_ptr();
            for (origin, table) in origins.iter_mut().zip(&partials.tables) {
                *origin = table.map_or(*origin, |table| tables.wrapping_add(table.start));
            }
        }
        // SAFETY: the caller's promise. Tiles are disjoint, and each belongs to one task.
        unsafe {
            let shared = Shared::new((self, &origins[..]));
            bound.context.run_tasks(
                self.tiles.div_ceil(self.per_task),
                self.nanos,
                move |tasks| shared.0.work(bound, shared.1, tasks),
            )?;
            if let (Some(partials), Some(memory), false) =
                (&self.partials, memory, bound.is_in_doubt())
            {
                partials.merge(bound, memory.as_ptr(), self.length, |port| results[port]);
            }
        }
        Ok(())
    }

    /// One thread's part. It leaves tiles undone once there is a doubt.
    #[inline(always)]
    unsafe fn work(
        &self,
        bound: &Bound<'_>,
        origins: &[*mut u8],
        tasks: impl Iterator<Item = usize>,
    ) -> Result<()> {
        // The caller has just written both, so they take long to come. They can come together.
        axiswise_simd::prefetch(origins.as_ptr().cast());
        axiswise_simd::prefetch((&raw const bound.doubt).cast());
        let (scratch, mut machine) = (self.scratch(bound)?, Machine::new());
        let mut cursors = SmallVec::<[_; 8]>::from_elem(
            Cursor { start: null_mut(), is_held: false },
            origins.len(),
        );
        let (mut frame, mut placed) = (self.frame(bound, &scratch, self.tile), [0; 2]);
        for task in tasks {
            for tile in task * self.per_task..self.tiles.min((task + 1) * self.per_task) {
                if bound.is_in_doubt() {
                    break;
                }
                let extents = self.locate(tile, origins, &mut cursors);
                let (cursors, before) = (&cursors[..], std::mem::replace(&mut placed, extents));
                let is_within = extents[0] <= before[0] && extents[1] == before[1];
                if before != extents {
                    [frame.rows, frame.columns] = self.seen(extents);
                    machine.place(bound, &frame);
                }
                let at = |port: usize, _: &Route| {
                    (cursors[port].start, cursors[port].is_held && is_within)
                };
                // SAFETY: the caller's promise, and the cursors are at this tile.
                unsafe { self.run_tile(bound, &mut machine, &frame, extents, at) };
            }
        }
        if self.stream {
            axiswise_simd::stream_fence();
        }
        Ok(())
    }

    /// Moves the cursors to a tile, and gives its extents.
    #[inline(always)]
    fn locate(&self, tile: usize, origins: &[*mut u8], cursors: &mut [Cursor]) -> [usize; 2] {
        let ports = cursors.iter_mut().zip(&self.routes).zip(origins);
        let split = |n: usize, by: usize| if n < by { (0, n) } else { (n / by, n % by) };
        let (rest, across) = split(tile, self.grid[1]);
        let (visit, down) = split(rest, self.grid[0]);
        let (kept, reduced) = split(visit, self.reduced.len());
        let mut offsets = Offsets::new();
        if visit > 0 {
            offsets.resize(origins.len(), 0);
            self.kept.advance(&mut offsets, kept);
            self.reduced.advance(&mut offsets, reduced);
        }
        let part = match self.direction {
            Direction::Down => reduced * self.grid[0] + down,
            Direction::Along => reduced * self.grid[1] + across,
            Direction::Whole => tile,
        };
        let [top, left] = [down * self.tile[0], across * self.tile[1]];
        for (port, ((cursor, route), origin)) in ports.enumerate() {
            let mut offset = offsets.get(port).copied().unwrap_or(0);
            if let Some(table) = self.partials.as_ref().and_then(|partials| partials.tables[port]) {
                offset = offset * table.scale + (part * table.row_bytes) as isize;
            }
            offset +=
                route.origin + top as isize * route.strides[0] + left as isize * route.strides[1];
            let start = origin.wrapping_offset(offset);
            *cursor = Cursor { start, is_held: start == cursor.start };
        }
        [self.tile[0].min(self.extents[0] - top), self.tile[1].min(self.extents[1] - left)]
    }
}
