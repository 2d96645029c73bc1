//! Merges states with each other, and the lanes of a state with each other.

use super::{Lanes, State, Vectors};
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

    /// Each round merges neighbouring lanes and packs two states into one, so that a row costs
    /// about one merge, not one for each halving.
    #[inline(always)]
    unsafe fn run<S: Simd>(_: S, &FoldArgs { states, rows }: &FoldArgs) {
        let states = states.cast::<T::Of<S>>();
        let (mut count, mut rounds) = (rows, T::Lanes::LEN.ilog2());
        // SAFETY: every index is below the count of states.
        unsafe {
            while count > 1 && rounds > 0 {
                for at in 0..count.div_ceil(2) {
                    let (a, b) = (states.add(2 * at), states.add((2 * at + 1).min(count - 1)));
                    states.add(at).write(merge_neighbours::<S, T>(a.read(), b.read()));
                }
                (count, rounds) = (count.div_ceil(2), rounds - 1);
            }
            let mut last = states.read();
            for _ in 0..rounds {
                last = merge_neighbours::<S, T>(last, last);
            }
            states.write(last);
        }
    }
}

/// The merged pairs of `a`'s lanes, then those of `b`'s.
#[inline(always)]
fn merge_neighbours<S: Simd, T: State>(a: T::Of<S>, b: T::Of<S>) -> T::Of<S> {
    let (mut even, mut odd) = (a, b);
    let even_fields = (&raw mut even).cast::<<T::Lanes as Vectors>::Ints<S>>();
    let odd_fields = (&raw mut odd).cast::<<T::Lanes as Vectors>::Ints<S>>();
    for field in 0..size_of::<T::Of<S>>() / VECTOR_BYTES {
        // SAFETY: a state is whole vectors with lanes of this width.
        unsafe {
            let (a, b) = (even_fields.add(field), odd_fields.add(field));
            (*a, *b) = (*a).deinterleave(*b);
        }
    }
    T::merge(even, odd)
}
