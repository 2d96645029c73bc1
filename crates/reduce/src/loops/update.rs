//! Cuts a tile into runs, and feeds each to its states.

use super::run::{Dense, Indices, Sparse, Walk};
use super::{Absorb, Lanes, Load, State};
use crate::reducer::{Ahead, Direction, Rows, Settings, Tile};
use axiswise_simd::{Kernel, Simd, VECTOR_BYTES, prefetch};
use std::marker::PhantomData;

pub struct Update<L, A>(PhantomData<(L, A)>);

pub const fn parts<A: Absorb>() -> usize {
    A::Lanes::LEN / <A::State as State>::Lanes::LEN
}

/// The walks of a tile, one for each row or for each vector of columns.
struct Groups {
    walk: Walk,
    count: usize,
    /// How many walks have only whole steps before their last.
    dense: usize,
    /// The lanes of the last walk's steps, where it is cut short.
    last_width: Option<usize>,
    value_stride: isize,
    mask_stride: isize,
    index_stride: i64,
}

impl Groups {
    #[inline(always)]
    fn of(tile: &Tile, lanes: usize, size: usize) -> Groups {
        let Tile { rows, columns, values, mask, index: first, .. } = *tile;
        let [row_index, column_index] = tile.index_strides;
        let (vectors, last_lanes) = (columns.div_ceil(lanes), (columns - 1) % lanes + 1);
        let mask_vector = if mask.data.is_null() { 0 } else { lanes as isize };
        if tile.direction == Direction::Down {
            let indices = Indices { first, per_step: row_index, per_lane: 0 };
            return Groups {
                walk: Walk { values, mask, indices, steps: rows, lanes, last_lanes: lanes },
                count: vectors,
                dense: columns / lanes,
                last_width: Some(last_lanes),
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
        };
        Groups {
            walk,
            count: rows,
            dense: rows,
            last_width: None,
            value_stride: values.stride,
            mask_stride: mask.stride,
            index_stride: row_index,
        }
    }

    #[inline(always)]
    fn next(&mut self) -> Walk {
        let walk = self.walk;
        self.walk.values.data = walk.values.data.wrapping_offset(self.value_stride);
        self.walk.mask.data = walk.mask.data.wrapping_offset(self.mask_stride);
        self.walk.indices.first = walk.indices.first.wrapping_add(self.index_stride);
        walk
    }
}

/// Spreads the prefetches of some memory over a tile's steps.
struct Prefetcher {
    next: *const u8,
    due: *const u8,
    per_step: usize,
}

impl Prefetcher {
    #[inline(always)]
    fn new(Ahead { data, bytes }: Ahead, steps: usize) -> Self {
        Prefetcher {
            next: data,
            due: data,
            per_step: if bytes == 0 { 0 } else { bytes.div_ceil(steps) },
        }
    }

    #[inline(always)]
    fn advance(&mut self, steps: usize) {
        self.due = self.due.wrapping_add(steps * self.per_step);
        while self.next < self.due {
            prefetch(self.next);
            self.next = self.next.wrapping_add(VECTOR_BYTES);
        }
    }
}

impl<L: Load, A: Absorb<Lanes = L::Lanes>> Kernel for Update<L, A> {
    type Args = (*const Tile, *const Settings);

    #[inline(always)]
    unsafe fn run<S: Simd>(simd: S, args: &Self::Args) {
        // SAFETY: `Reducer::update` made both from references.
        let (tile, settings) = unsafe { (&*args.0, *args.1) };
        let mut groups = Groups::of(tile, L::Lanes::LEN, L::SIZE);
        // Along a row all lanes belong to one result, so two parts merge into one state.
        let stored = if tile.direction == Direction::Down { parts::<A>() } else { 1 };
        let shared = tile.direction == Direction::Whole;
        let (mut slot, mut fresh) = (tile.states.cast::<<A::State as State>::Of<S>>(), tile.fresh);
        let mut prefetcher = Prefetcher::new(tile.ahead, groups.count * groups.walk.steps);
        macro_rules! feed {
            ($walk:expr, $block:expr, |$front:ident| $run:expr) => {{
                let (mut walk, mut states) = ($walk, [A::State::identity(simd); 2]);
                // SAFETY: the tile has states for each group, written earlier unless they are fresh.
                unsafe {
                    if !fresh {
                        states[0] = slot.read();
                        if stored == 2 {
                            states[1] = slot.add(1).read();
                        }
                    }
                    loop {
                        let $front = walk.take($block);
                        prefetcher.advance($front.steps);
                        states = A::absorb(states, $run, &settings);
                        if walk.steps == 0 {
                            break;
                        }
                    }
                    if stored == 2 {
                        slot.add(1).write(states[1]);
                    } else if parts::<A>() == 2 {
                        states[0] = A::State::merge(states[0], states[1]);
                    }
                    slot.write(states[0]);
                }
                slot = slot.wrapping_add(if shared { 0 } else { stored });
                fresh &= !shared;
            }};
        }
        let dense = if tile.mask.data.is_null() && !settings.skips { groups.dense } else { 0 };
        for _ in 0..dense {
            feed!(groups.next(), A::BLOCK, |front| Dense::<S, L>(simd, front, PhantomData));
        }
        for group in dense..groups.count {
            let mut walk = groups.next();
            if let (Some(width), true) = (groups.last_width, group == groups.dense) {
                (walk.lanes, walk.last_lanes) = (width, width);
            }
            // A sparse run has one accumulator, so it must be shorter for the same depth.
            feed!(walk, A::BLOCK / 2, |front| Sparse::<S, L>(simd, front, &settings, PhantomData));
        }
    }
}
