//! The partial results of tiles that have only parts of their lanes.
#![allow(unsafe_code)]

use super::route::Route;
use crate::fuse::cpu::{bound::Bound, code::Code};
use crate::{DType, TensorRef};
use axiswise_chain::{Direction, Fold, Folding, Link, Place, Run, Statistic, Target, kernels};
use axiswise_span::Input;

/// The most that partial results may take.
const MOST_BYTES: usize = 512 << 10;
/// The lanes that are merged at a time.
const MERGED: usize = 256;

/// Each fold has a table, with a row for each part. A row lies as the fold's results do.
pub(super) struct Partials {
    /// By port.
    pub tables: Vec<Option<Table>>,
    parts: usize,
    lanes: usize,
    /// Of all tables, and then of the merge's states too.
    states: usize,
    pub bytes: usize,
}

#[derive(Clone, Copy)]
pub(super) struct Table {
    statistic: Statistic,
    /// The dtypes of the results and of the table, which keeps sums in `f64`.
    dtypes: [DType; 2],
    pub start: usize,
    pub row_bytes: usize,
    /// The size of its elements, over that of the results.
    pub scale: isize,
}

impl Partials {
    /// The most parts that so many lanes can have.
    pub fn most_parts(code: &Code, lanes: usize) -> usize {
        let row_bytes = lanes.saturating_add(8).saturating_mul(size_of::<f64>());
        MOST_BYTES / code.folds().max(1) / row_bytes
    }

    /// Turns the routes of the folds' results to their tables. None if those would be too large,
    /// or the results have gaps.
    pub fn plan(
        code: &Code,
        routes: &mut [Route],
        tensors: &[&TensorRef],
        [parts, lanes]: [usize; 2],
    ) -> Option<Partials> {
        let (mut tables, mut used) = (vec![None; routes.len()], 0usize);
        for &Fold { statistic, target } in code.chains().flat_map(|chain| &chain.folds) {
            let route = &mut routes[target as usize];
            let own = route.port.dtype;
            let dtype = if statistic.adds() { DType::F64 } else { own };
            let (row_bytes, scale) =
                (lanes.checked_mul(dtype.size())?, (dtype.size() / own.size()) as isize);
            tables[target as usize] =
                Some(Table { statistic, dtypes: [own, dtype], start: used, row_bytes, scale });
            used = row_bytes.checked_mul(parts)?.checked_add(used)?;
            let reach = tensors[route.port.tensor].layout.reach(own.size())?;
            if used > MOST_BYTES || reach.len() != lanes * own.size() {
                return None;
            }
            used = used.next_multiple_of(64);
            route.port.dtype = dtype;
            (route.origin, route.step) = (route.origin * scale, route.step * scale);
            route.strides = route.strides.map(|stride| stride * scale);
        }
        let states = direction(lanes).state_bytes(1, lanes.min(MERGED) * size_of::<f64>());
        Some(Partials { tables, parts, lanes, states: used, bytes: used + states })
    }

    /// Writes the results of lanes of `length` elements.
    ///
    /// # Safety
    /// `memory` has the partials' size, and every tile has written to it. `results` gives each
    /// port's tensor, which is dense.
    pub unsafe fn merge(
        &self,
        bound: &Bound<'_>,
        memory: *mut u8,
        length: usize,
        results: impl Fn(usize) -> *mut u8,
    ) {
        let folding =
            bound.folding(direction(self.lanes), memory.wrapping_add(self.states), length);
        for (port, table) in self.tables.iter().enumerate() {
            let &Some(Table { statistic, dtypes: [own, dtype], start, row_bytes, .. }) = table
            else {
                continue;
            };
            let links = [Link::new(statistic.feed(), [Place::Operand(0)], Target::Folds([0; 3]))];
            for first in (0..self.lanes).step_by(MERGED) {
                let table = Input::rows(memory.wrapping_add(start), row_bytes as isize);
                let operands = [
                    table.at(0, first, dtype.size()),
                    Input::row(results(port)).at(0, first, own.size()),
                ];
                let [rows, columns] = match self.lanes {
                    1 => [1, self.parts],
                    _ => [self.parts, MERGED.min(self.lanes - first)],
                };
                let run = Run {
                    rows,
                    columns,
                    links: &links,
                    operands: operands.as_ptr(),
                    locals: 0,
                    stream: false,
                    ahead: &[],
                    folds: &[Fold { statistic, target: 1 }],
                    folding: &Folding { sums: Some(own), ..folding },
                };
                // SAFETY: the caller's promise.
                unsafe {
                    kernels(dtype).expect("folds have a kernel").call(bound.context.isa(), &run)
                }
            }
        }
    }
}

fn direction(lanes: usize) -> Direction {
    if lanes == 1 { Direction::Whole } else { Direction::Down }
}
