//! Cuts a tile into runs, and feeds each to its states.

use super::groups::Groups;
use super::{Absorb, Lanes, Load, Parts, State};
use super::{dense::Dense, run::Walk, sparse::Sparse};
use crate::{Direction, Tile, reducer::Settings};
use axiswise_simd::{Kernel, Simd, is_compact};
use std::{marker::PhantomData, ops::Range};

/// Blocks up to this length go several at a time, or the loop around them would cost more.
const SHORT_BLOCK: usize = 16;

pub struct Update<L, A>(PhantomData<(L, A)>);

pub const fn parts<A: Absorb>() -> usize {
    A::Lanes::LEN / <A::State as State>::Lanes::LEN
}

impl<L: Load, A: Absorb<Lanes = L::Lanes>> Kernel for Update<L, A> {
    type Args = (*const Tile, *const Settings);

    #[inline(always)]
    unsafe fn run<S: Simd>(simd: S, args: &Self::Args) {
        // SAFETY: `Reducer::update` made both from references.
        let (tile, settings) = unsafe { (&*args.0, &*args.1) };
        let plain = tile.mask.data.is_null() && (tile.finite || !settings.skips);
        if plain {
            let groups = Groups::of(tile, L::Lanes::LEN, L::SIZE);
            let pass = Pass { simd, tile, settings: *settings, groups: &groups };
            // SAFETY: the caller's promise.
            unsafe { Self::feed::<S, false>(pass, 0..groups.whole, groups.walk) };
            if groups.whole == groups.count {
                return;
            }
        }
        // SAFETY: the caller's promise.
        unsafe { Self::run_sparse(simd, tile, settings, plain) }
    }
}

#[derive(Clone, Copy)]
struct Pass<'a, S> {
    simd: S,
    tile: &'a Tile,
    settings: Settings,
    groups: &'a Groups,
}

impl<L: Load, A: Absorb<Lanes = L::Lanes>> Update<L, A> {
    /// Feeds every group, or `only_ragged` columns. It is a function of its own, because the
    /// compiler's time grows faster than a function does.
    #[inline(never)]
    unsafe fn run_sparse<S: Simd>(simd: S, tile: &Tile, settings: &Settings, only_ragged: bool) {
        simd.vectorize(
            #[inline(always)]
            || {
                let groups = Groups::of(tile, L::Lanes::LEN, L::SIZE);
                let (pass, mut walk) =
                    (Pass { simd, tile, settings: *settings, groups: &groups }, groups.walk);
                let mut range = if only_ragged { 0..0 } else { 0..groups.whole };
                loop {
                    // SAFETY: the caller's promise.
                    unsafe { Self::feed::<S, true>(pass, range.clone(), walk) };
                    if range.end == groups.count {
                        return;
                    }
                    range = groups.whole..groups.count;
                    (walk.lanes, walk.last_lanes) = (groups.last_width, groups.last_width);
                }
            },
        )
    }

    /// Feeds some groups, which all walk as `whole_walk` does, to their states.
    ///
    /// Stretches of the walk are the outer loop, so that the inner one has little but pointers to
    /// update. Long rows still go one at a time, because memory is quickest in its own order.
    #[inline(always)]
    unsafe fn feed<S: Simd, const SPARSE: bool>(
        pass: Pass<'_, S>,
        mut range: Range<usize>,
        whole_walk: Walk,
    ) {
        let Pass { simd, tile, ref settings, groups } = pass;
        let (down, shared) =
            (tile.direction == Direction::Down, tile.direction == Direction::Whole);
        // Along a row all lanes belong to one result, so two parts merge into one state.
        let paired = down && parts::<A>() == 2;
        let pitch = if shared { 0 } else { 1 + usize::from(paired) };
        let blocks = if A::BLOCK > SHORT_BLOCK {
            1
        } else if down {
            4
        } else {
            8
        };
        let stretch = (blocks * Self::block(SPARSE)).min(if down { tile.band } else { usize::MAX });
        let (end, mut walk, mut fresh) = (range.end, whole_walk, tile.fresh);
        if !down && walk.steps > stretch {
            range.end = end.min(range.start + 1);
        }
        while !range.is_empty() {
            let mut front = groups.shifted(walk.take(stretch), range.start);
            let mut slot =
                tile.states.cast::<<A::State as State>::Of<S>>().wrapping_add(range.start * pitch);
            for _ in range.clone() {
                let mut states = [A::State::identity(simd); 2];
                // SAFETY: each group has states, which are written unless they are fresh.
                unsafe {
                    if !fresh {
                        states[0] = slot.read();
                        if paired {
                            states[1] = slot.add(1).read();
                        }
                    }
                    states = Self::absorb_stretch::<S, SPARSE>(simd, states, front, settings);
                    if paired {
                        slot.add(1).write(states[1]);
                    } else if parts::<A>() == 2 {
                        states[0] = A::State::merge(states[0], states[1]);
                    }
                    slot.write(states[0]);
                }
                (slot, front) = (slot.wrapping_add(pitch), groups.shifted(front, 1));
                fresh &= !shared;
            }
            fresh = false;
            if walk.steps == 0 {
                (range, walk) = (range.end..end.min(range.end + 1), whole_walk);
                fresh = tile.fresh && !shared;
            }
        }
    }

    /// A sparse run has one accumulator, so it must be shorter for the same depth.
    const fn block(sparse: bool) -> usize {
        if sparse { A::BLOCK / 2 } else { A::BLOCK }
    }

    #[inline(always)]
    fn absorb_stretch<S: Simd, const SPARSE: bool>(
        simd: S,
        mut states: Parts<A::State, S>,
        mut rest: Walk,
        settings: &Settings,
    ) -> Parts<A::State, S> {
        let block = Self::block(SPARSE);
        if const { A::BLOCK <= SHORT_BLOCK && !is_compact::<S>() } {
            // A constant length lets the compiler unroll the block.
            while rest.has_whole(block) {
                let whole = Walk {
                    steps: block,
                    last_lanes: rest.lanes,
                    unrolls: true,
                    ..rest.take(block)
                };
                states = Self::absorb_block::<S, SPARSE>(simd, states, whole, settings);
            }
        }
        let once = A::BLOCK > SHORT_BLOCK || !is_compact::<S>();
        while A::BLOCK > SHORT_BLOCK || rest.steps > 0 {
            let walk = if once { rest } else { rest.take(block) };
            states = Self::absorb_block::<S, SPARSE>(simd, states, walk, settings);
            if once {
                break;
            }
        }
        states
    }

    #[inline(always)]
    fn absorb_block<S: Simd, const SPARSE: bool>(
        simd: S,
        states: Parts<A::State, S>,
        walk: Walk,
        settings: &Settings,
    ) -> Parts<A::State, S> {
        if const { SPARSE } {
            A::absorb(states, Sparse::<S, L>(simd, walk, settings, PhantomData), settings)
        } else {
            A::absorb(states, Dense::<S, L>(simd, walk, PhantomData), settings)
        }
    }
}
