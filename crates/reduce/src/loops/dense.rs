//! The run of a tile whose elements are all present.

use super::run::{Indices, Live, Mask, Run, Values, Walk, part};
use super::{Lanes, Load, apply, load_lanes};
use axiswise_simd::*;
use std::marker::PhantomData;

/// A run whose steps are whole, except perhaps the last.
pub(super) struct Dense<S, L>(pub S, pub Walk, pub PhantomData<L>);

impl<S: Copy, L> Copy for Dense<S, L> {}
impl<S: Copy, L> Clone for Dense<S, L> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<S: Simd, L: Load> Dense<S, L> {
    #[inline(always)]
    fn whole_steps(self) -> usize {
        self.1.steps - usize::from(self.1.last_lanes < L::Lanes::LEN)
    }
}

impl<S: Simd, L: Load> Run<S, L::Lanes> for Dense<S, L> {
    #[inline(always)]
    fn simd(self) -> S {
        self.0
    }

    #[inline(always)]
    fn indices(self) -> Indices {
        self.1.indices
    }

    #[inline(always)]
    fn whole(self) -> Option<(usize, Values<L, S>)> {
        match self.whole_steps() {
            0 => None,
            // SAFETY: a walk lies within its tile.
            steps => Some((steps, unsafe { load_lanes::<S, L>(self.0, self.1.values.data, None) })),
        }
    }

    #[inline(always)]
    fn fold<const WAYS: usize, A: Copy>(
        self,
        start: A,
        step: impl Fn(A, Values<L, S>, Live<Mask<L, S>>) -> A,
        join: impl Fn(A, A) -> A,
    ) -> A {
        const { assert!(matches!(WAYS, 1 | 2 | 4)) };
        let Dense(simd, Walk { values, last_lanes, .. }, _) = self;
        let (mut source, mut left) = (values.data, self.whole_steps());
        macro_rules! advance {
            ($total:expr) => {{
                // SAFETY: a walk lies within its tile.
                $total = step($total, unsafe { L::load(simd, source, None) }, Live(None));
                source = source.wrapping_offset(values.stride);
                left -= 1;
            }};
        }
        macro_rules! join_ways {
            ($a:expr, $b:expr, $c:expr, $d:expr) => {{
                let front = apply::<S, _, _, _>(&join, $a, $b);
                if const { WAYS == 4 } {
                    apply::<S, _, _, _>(&join, front, apply::<S, _, _, _>(&join, $c, $d))
                } else {
                    front
                }
            }};
        }
        let (mut joined, mut rest) = (None, start);
        if const { is_compact::<S>() } {
            let (mut ways, shared) = ([start; 5], if WAYS > 1 { left - left % WAYS } else { 0 });
            let steps = left;
            for at in 0..steps {
                let total = &mut ways[if at < shared { at % WAYS } else { 4 }];
                advance!(*total);
            }
            if shared > 0 {
                joined = Some(join_ways!(ways[0], ways[1], ways[2], ways[3]));
            }
            rest = ways[4];
        } else {
            if const { WAYS > 1 } && left >= WAYS {
                let [mut a, mut b, mut c, mut d] = [start; 4];
                while left >= WAYS {
                    self.1.prefetch::<L>(source, WAYS);
                    advance!(a);
                    advance!(b);
                    if const { WAYS == 4 } {
                        advance!(c);
                        advance!(d);
                    }
                    left = if self.1.unrolls { left } else { opaque(left) };
                }
                joined = Some(join_ways!(a, b, c, d));
            }
            while const { WAYS == 1 } && left > 0 {
                self.1.prefetch::<L>(source, 1);
                advance!(rest);
                left = opaque(left);
            }
            // Not a loop, which the compiler would unroll far beyond three rounds.
            if const { WAYS == 4 } && left >= 2 {
                advance!(rest);
                advance!(rest);
            }
            if const { WAYS > 1 } && left > 0 {
                advance!(rest);
            }
        }
        debug_assert_eq!(left, 0);
        if last_lanes < L::Lanes::LEN {
            let count = part(simd, source, L::SIZE * L::Lanes::LEN, values, last_lanes);
            // SAFETY: it reads the walk's last elements, or bytes before the rows' end.
            let last = unsafe { load_lanes::<S, L>(simd, source, count) };
            rest = step(rest, last, Live(Some(first_lanes(simd, last_lanes))));
        }
        match joined {
            Some(joined) => apply::<S, _, _, _>(&join, joined, rest),
            None => rest,
        }
    }
}
