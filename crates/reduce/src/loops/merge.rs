//! Merges states with each other, and the lanes of a state with each other.

use super::{Lanes, State, Vectors, opaque};
use axiswise_simd::*;
use std::marker::PhantomData;

/// `count` states to merge pairwise. With a null `from`, they become the identity.
pub struct MergeArgs {
    pub into: *mut u8,
    pub from: *const u8,
    pub count: usize,
}

pub struct Merge<T>(PhantomData<T>);

impl<T: State> Kernel for Merge<T> {
    type Args = MergeArgs;

    #[inline(always)]
    unsafe fn run<S: Simd>(simd: S, &MergeArgs { into, from, count }: &MergeArgs) {
        let (into, from) = (into.cast::<T::Of<S>>(), from.cast::<T::Of<S>>());
        for at in 0..count {
            // SAFETY: both hold `count` states.
            unsafe {
                into.add(at).write(match from.is_null() {
                    true => T::identity(simd),
                    false => T::merge(into.add(at).read(), from.add(at).read()),
                });
            }
        }
    }
}

/// A state for each of `rows` rows.
pub struct FoldArgs {
    pub states: *mut u8,
    pub rows: usize,
}

pub struct Fold<T>(PhantomData<T>);

impl<T: State> Kernel for Fold<T> {
    type Args = FoldArgs;

    #[inline(always)]
    unsafe fn run<S: Simd>(_: S, &FoldArgs { states, rows }: &FoldArgs) {
        let (states, rounds) = (states.cast::<T::Of<S>>(), T::Lanes::LEN.ilog2());
        // SAFETY: there is a state for each row.
        unsafe {
            states.write(fold_lanes::<S, T::Lanes, _>(
                states,
                rows,
                rounds,
                #[inline(always)]
                |a, b| T::merge(a, b),
            ))
        }
    }
}

/// Halves the lanes of each of `count` accumulators `rounds` times, packs them in place, and gives
/// the first. Each round joins neighbouring lanes and packs two accumulators into one, so that each
/// costs about one join, not one for each halving.
///
/// # Safety
/// There are that many accumulators, at least one, and they are whole vectors with lanes of `W`.
#[inline(always)]
pub unsafe fn fold_lanes<S: Simd, W: Vectors, A: Copy>(
    all: *mut A,
    mut count: usize,
    mut rounds: u32,
    join: impl Fn(A, A) -> A,
) -> A {
    let join = &join;
    // SAFETY: every index is below the count.
    unsafe {
        while count > 1 && rounds > 0 {
            let mut at = 0;
            while at < count {
                let (a, b) = (all.add(at), all.add((at + 1).min(count - 1)));
                all.add(at / 2).write(join_neighbours::<S, W, A>(a.read(), b.read(), join));
                at = opaque(at + 2);
            }
            (count, rounds) = (count.div_ceil(2), opaque(rounds as usize - 1) as u32);
        }
        let mut first = all.read();
        while rounds > 0 {
            first = join_neighbours::<S, W, A>(first, first, join);
            rounds = opaque(rounds as usize - 1) as u32;
        }
        first
    }
}

/// The joined pairs of `a`'s lanes, then those of `b`'s.
#[inline(always)]
pub fn join_neighbours<S: Simd, W: Vectors, A: Copy>(a: A, b: A, join: &impl Fn(A, A) -> A) -> A {
    join_sorted::<W::Ints<S>, A>(
        a,
        b,
        join,
        #[inline(always)]
        |a, b| a.deinterleave(b),
    )
}

/// One accumulator whose quarters are `rows`, each with its own quarters joined. Moving whole
/// quarters costs little or nothing where a vector is several registers.
#[inline(always)]
pub fn join_quarters<S: Simd, A: Copy>(rows: [A; 4], join: &impl Fn(A, A) -> A) -> A {
    macro_rules! halves {
        ($a:expr, $b:expr) => {
            join_sorted::<u64x8<S>, A>(
                $a,
                $b,
                join,
                #[inline(always)]
                |a, b| {
                    let ((a0, a1), (b0, b1)) = (a.split(), b.split());
                    (a0.combine(b0), a1.combine(b1))
                },
            )
        };
    }
    let (low, high) = (halves!(rows[0], rows[1]), halves!(rows[2], rows[3]));
    join_sorted::<u64x8<S>, A>(
        low,
        high,
        join,
        #[inline(always)]
        |low, high| {
            let ((a, b), (c, d)) = (low.split(), high.split());
            let (a, b, c, d) = (a.split(), b.split(), c.split(), d.split());
            (a.0.combine(b.0).combine(c.0.combine(d.0)), a.1.combine(b.1).combine(c.1.combine(d.1)))
        },
    )
}

/// Joins `a` and `b`, once `sort` has exchanged lanes between each of their vectors `V`.
#[inline(always)]
fn join_sorted<V: Copy, A: Copy>(
    mut a: A,
    mut b: A,
    join: &impl Fn(A, A) -> A,
    sort: impl Fn(V, V) -> (V, V),
) -> A {
    const { assert!(size_of::<A>().is_multiple_of(size_of::<V>())) };
    let (firsts, seconds) = ((&raw mut a).cast::<V>(), (&raw mut b).cast::<V>());
    for field in 0..size_of::<A>() / size_of::<V>() {
        // SAFETY: an accumulator is whole vectors.
        unsafe {
            let (first, second) = (firsts.add(field), seconds.add(field));
            (*first, *second) = sort(*first, *second);
        }
    }
    join(a, b)
}
