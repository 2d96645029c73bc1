//! Cuts a tile into runs, and feeds each to its states.

use super::run::{Dense, Indices, Sparse, Walk};
use super::{Absorb, Lanes, Load, State};
use crate::reducer::{Ahead, Direction, Rows, Settings, Tile};
use axiswise_simd::{Kernel, Simd, VECTOR_BYTES, is_baseline, prefetch};
use std::marker::PhantomData;

/// Blocks up to this length go several at a time, or the loop around them would cost more.
const SHORT_BLOCK: usize = 16;

pub struct Update<L, A>(PhantomData<(L, A)>);

pub const fn parts<A: Absorb>() -> usize {
    A::Lanes::LEN / <A::State as State>::Lanes::LEN
}

/// The walks of a tile, one for each row or for each vector of columns.
struct Groups {
    walk: Walk,
    count: usize,
    /// How many walks have only whole steps before their last.
    whole: usize,
    /// The lanes of the last walk's steps, where it is cut short.
    last_width: usize,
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
    fn shifted(&self, mut walk: Walk, distance: usize) -> Walk {
        let distance = distance as isize;
        walk.values.data = walk.values.data.wrapping_offset(distance * self.value_stride);
        walk.mask.data = walk.mask.data.wrapping_offset(distance * self.mask_stride);
        walk.indices.first = walk.indices.first.wrapping_add(distance as i64 * self.index_stride);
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
        let groups = Groups::of(tile, L::Lanes::LEN, L::SIZE);
        // Along a row all lanes belong to one result, so two parts merge into one state.
        let stored = if tile.direction == Direction::Down { parts::<A>() } else { 1 };
        let shared = tile.direction == Direction::Whole;
        let (states, pitch) =
            (tile.states.cast::<<A::State as State>::Of<S>>(), if shared { 0 } else { stored });
        let mut prefetcher = Prefetcher::new(tile.ahead, groups.count * groups.walk.steps);

        // Blocks are the outer loop, so that the inner one has little but pointers to update. Long
        // rows still go one at a time, because memory is quickest in its own order.
        macro_rules! feed {
            ($range:expr, $walk:expr, $block:expr, |$front:ident| $run:expr) => {{
                let (mut range, end, mut walk, mut fresh) = ($range, $range.end, $walk, tile.fresh);
                let down = tile.direction == Direction::Down;
                let stretch = if A::BLOCK > SHORT_BLOCK {
                    $block
                } else if down {
                    4 * $block
                } else {
                    8 * $block
                };
                if !down && walk.steps > stretch {
                    range.end = end.min(range.start + 1);
                }
                while !range.is_empty() {
                    let mut front = groups.shifted(walk.take(stretch), range.start);
                    let mut slot = states.wrapping_add(range.start * pitch);
                    for _ in range.clone() {
                        prefetcher.advance(front.steps);
                        let mut parts = [A::State::identity(simd); 2];
                        // SAFETY: each group has states, which are written unless they are fresh.
                        unsafe {
                            if !fresh {
                                parts[0] = slot.read();
                                if stored == 2 {
                                    parts[1] = slot.add(1).read();
                                }
                            }
                            let mut rest = front;
                            // A constant length lets the compiler unroll the block. The baseline
                            // has no speed target, and would only grow.
                            while A::BLOCK <= SHORT_BLOCK
                                && !is_baseline(simd)
                                && rest.has_whole($block)
                            {
                                let $front = Walk {
                                    steps: $block,
                                    last_lanes: rest.lanes,
                                    ..rest.take($block)
                                };
                                parts = A::absorb(parts, $run, &settings);
                            }
                            while A::BLOCK > SHORT_BLOCK || rest.steps > 0 {
                                let once = A::BLOCK > SHORT_BLOCK || !is_baseline(simd);
                                let $front = if once { rest } else { rest.take($block) };
                                parts = A::absorb(parts, $run, &settings);
                                if once {
                                    break;
                                }
                            }
                            if stored == 2 {
                                slot.add(1).write(parts[1]);
                            } else if self::parts::<A>() == 2 {
                                parts[0] = A::State::merge(parts[0], parts[1]);
                            }
                            slot.write(parts[0]);
                        }
                        (slot, front) = (slot.wrapping_add(pitch), groups.shifted(front, 1));
                        fresh &= !shared;
                    }
                    fresh = false;
                    if walk.steps == 0 {
                        (range, walk) = (range.end..end.min(range.end + 1), $walk);
                        fresh = tile.fresh && !shared;
                    }
                }
            }};
        }
        let plain = tile.mask.data.is_null() && (tile.finite || !settings.skips);
        if plain {
            feed!(0..groups.whole, groups.walk, A::BLOCK, |front| Dense::<S, L>(
                simd,
                front,
                PhantomData
            ));
        }
        let (mut range, mut walk) = (if plain { 0..0 } else { 0..groups.whole }, groups.walk);
        loop {
            // A sparse run has one accumulator, so it must be shorter for the same depth.
            feed!(range.clone(), walk, A::BLOCK / 2, |front| Sparse::<S, L>(
                simd,
                front,
                &settings,
                PhantomData
            ));
            if range.end == groups.count || groups.whole == groups.count {
                return;
            }
            range = groups.whole..groups.count;
            (walk.lanes, walk.last_lanes) = (groups.last_width, groups.last_width);
        }
    }
}
