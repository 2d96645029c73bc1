//! Where a tile's vectors lie.

use super::run::{Indices, Walk};
use crate::{Direction, Rows, Tile};

/// The walks of a tile, one for each row or for each vector of columns.
pub(super) struct Groups {
    pub walk: Walk,
    pub count: usize,
    /// How many walks have only whole steps before their last.
    pub whole: usize,
    /// The lanes of the last walk's steps, where it is cut short.
    pub last_width: usize,
    value_stride: isize,
    mask_stride: isize,
    index_stride: i64,
}

impl Groups {
    #[inline(always)]
    pub fn of(tile: &Tile, lanes: usize, size: usize) -> Groups {
        let Tile { rows, columns, values, mask, index: first, .. } = *tile;
        let [row_index, column_index] = tile.index_strides;
        let (vectors, last_lanes) = (columns.div_ceil(lanes), (columns - 1) % lanes + 1);
        let mask_vector = if mask.data.is_null() { 0 } else { lanes as isize };
        if tile.direction == Direction::Down {
            let indices = Indices { first, per_step: row_index, per_lane: 0 };
            return Groups {
                walk: Walk {
                    values,
                    mask,
                    indices,
                    steps: rows,
                    lanes,
                    last_lanes: lanes,
                    lead: tile.lead,
                    unrolls: false,
                },
                count: vectors,
                whole: columns / lanes,
                last_width: last_lanes,
                value_stride: (lanes * size) as isize,
                mask_stride: mask_vector,
                index_stride: 0,
            };
        }
        let per_step = column_index.wrapping_mul(lanes as i64);
        let walk = Walk {
            values: Rows { stride: (lanes * size) as isize, ..values },
            mask: Rows { stride: mask_vector, ..mask },
            indices: Indices { first, per_step, per_lane: column_index },
            steps: vectors,
            lanes,
            last_lanes,
            lead: tile.lead,
            unrolls: false,
        };
        Groups {
            walk,
            count: rows,
            whole: rows,
            last_width: lanes,
            value_stride: values.stride,
            mask_stride: mask.stride,
            index_stride: row_index,
        }
    }

    /// The same stretch of the group that is `distance` further on.
    #[inline(always)]
    pub fn shifted(&self, mut walk: Walk, distance: usize) -> Walk {
        let distance = distance as isize;
        walk.values.data = walk.values.data.wrapping_offset(distance * self.value_stride);
        walk.mask.data = walk.mask.data.wrapping_offset(distance * self.mask_stride);
        walk.indices.first = walk.indices.first.wrapping_add(distance as i64 * self.index_stride);
        walk
    }
}
