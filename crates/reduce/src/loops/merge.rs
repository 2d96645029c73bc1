//! Merges states with each other, and the lanes of a state with each other.

use super::{Lanes, State, fold_lanes};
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
