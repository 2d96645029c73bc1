//! The loops that all reductions share, and the traits that a reduction fills in.

mod across;
mod dense;
mod groups;
mod inlining;
mod lanes;
mod load;
mod merge;
mod results;
mod run;
mod sparse;
mod update;

use crate::{Finish, Tile, reducer::Settings};
pub use across::{fold_lanes, join_halves, join_neighbours, join_quarters};
use axiswise_simd::{Dispatch, Simd};
pub use inlining::{apply, load_lanes};
pub use lanes::*;
pub use load::*;
pub use merge::{FoldArgs, MergeArgs};
pub use results::Results;
pub use run::{Component, Indices, Live, Run, select};
pub(crate) use run::{part, same_place};

/// What is known of some elements, lane by lane.
pub trait State: 'static {
    /// One or more 64-byte vectors, in a fixed order.
    type Of<S: Simd>: Copy;
    /// The lanes of each of those vectors.
    type Lanes: Vectors;

    /// The state of no elements.
    fn identity<S: Simd>(simd: S) -> Self::Of<S>;

    /// The state of the elements of both.
    fn merge<S: Simd>(a: Self::Of<S>, b: Self::Of<S>) -> Self::Of<S>;

    /// Writes one result for each lane.
    fn finish<S: Simd>(state: Self::Of<S>, results: Results<'_, S>);
}

/// The states behind one vector of input. Only a vector with twice their lanes uses the second.
pub type Parts<T, S> = [<T as State>::Of<S>; 2];

/// How vectors of input enter a state.
pub trait Absorb: 'static {
    type Lanes: Lanes;
    type State: State;
    /// The most vectors in one run. It bounds the depth of a rounded sum.
    const BLOCK: usize;
    /// About how long one vector takes, in picoseconds.
    const PICOS: usize = 450;

    fn absorb<S: Simd>(
        states: Parts<Self::State, S>,
        run: impl Run<S, Self::Lanes>,
        settings: &Settings,
    ) -> Parts<Self::State, S>;
}

/// The compiled loops of one reduction of one dtype.
pub struct Kernels {
    pub update: Dispatch<(*const Tile, *const Settings)>,
    pub state: &'static StateKernels,
    /// States for each vector of input.
    pub parts: usize,
    pub picos: usize,
}

/// The loops that depend on the state alone, so that dtypes share them.
pub struct StateKernels {
    pub merge: Dispatch<MergeArgs>,
    pub fold: Dispatch<FoldArgs>,
    pub finish: Dispatch<(*const Finish, *const Settings)>,
    pub bytes: usize,
    pub lanes_log2: u32,
}

impl Kernels {
    pub const fn of<L: Load, A: Absorb<Lanes = L::Lanes>>() -> Kernels {
        Kernels {
            update: Dispatch::of::<update::Update<L, A>>(),
            state: StateKernels::of::<A::State>(),
            parts: update::parts::<A>(),
            picos: A::PICOS,
        }
    }
}

impl StateKernels {
    const fn of<T: State>() -> &'static StateKernels {
        &const {
            StateKernels {
                merge: Dispatch::of::<merge::Merge<T>>(),
                fold: Dispatch::of::<merge::Fold<T>>(),
                finish: Dispatch::of::<results::Write<T>>(),
                bytes: size_of::<T::Of<axiswise_simd::Fallback>>(),
                lanes_log2: T::Lanes::LEN.ilog2(),
            }
        }
    }
}
