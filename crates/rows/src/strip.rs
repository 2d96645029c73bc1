//! A few lanes of a tile, and where their vectors lie.

use crate::place::Place;
use axiswise_lane::{Ahead, Pass, Tile};
use axiswise_math::Real;
use axiswise_simd::*;
use std::marker::PhantomData;

/// How a strip's lanes lie. Each way has loops of its own.
pub trait Walk: Copy + 'static {
    /// Whether lanes are columns.
    const DOWN: bool;
    /// Whether they are whole, and so short that loops would cost more than the arithmetic.
    const SHORT: bool;
    /// Whether the strip is one row. Otherwise it has up to a vector of lanes.
    const ALONE: bool = !Self::DOWN && !Self::SHORT;
}

#[derive(Clone, Copy)]
pub struct Lying<const DOWN: bool, const SHORT: bool>;

impl<const DOWN: bool, const SHORT: bool> Walk for Lying<DOWN, SHORT> {
    const DOWN: bool = DOWN;
    const SHORT: bool = SHORT;
}

/// The most steps of a short column.
pub const FEW: usize = 4;
/// The most vectors of a short row, and those that are summed before a total is compensated.
pub const BLOCK: usize = 16;

/// Where vectors wait between two passes.
#[derive(Clone, Copy)]
pub struct Shelf {
    pub first: *mut u8,
    /// From one vector of a lane to the next.
    pub stride: isize,
    /// Whether it is the target, and so has no room past a row's end.
    pub is_target: bool,
}

/// Its statistics are vectors with a place for each lane. A lane that is alone fills them.
#[derive(Clone, Copy)]
pub struct Strip<S, V, K> {
    pub simd: S,
    source: *const u8,
    target: *mut u8,
    /// From row to row.
    strides: [isize; 2],
    ahead: Ahead,
    shelf: Shelf,
    pub lanes: usize,
    pub steps: usize,
    /// Whether it is measured and then written, so that what is shelved can be taken back.
    pub is_whole: bool,
    /// Each with a mask for its offsets, which is 0 where one vector serves every step.
    coefficients: [(*const u8, usize); 2],
    types: PhantomData<(V, K)>,
}

impl<S: Simd, V: Real<S>, K: Walk> Strip<S, V, K> {
    /// Whether it has a whole vector of lanes. Short columns do, unless masks cost nothing: their
    /// last strip goes back over some lanes, which results must not have replaced.
    pub const IS_FULL: bool = K::DOWN && K::SHORT && register_bytes::<S>() < VECTOR_BYTES;

    /// The start of a tile, from which strips are [`cut`](Self::cut). `absent` holds a weight and
    /// a bias that change nothing.
    #[inline(always)]
    pub fn of(simd: S, tile: &Tile, shelf: Shelf, absent: &[V; 2]) -> Self {
        let Tile { source, target, lanes, steps, .. } = *tile;
        let coefficient = |which: usize| match tile.coefficients[which] {
            given if given.is_null() => ((&raw const absent[which]).cast(), 0),
            given => (given, usize::MAX),
        };
        Strip {
            simd,
            source,
            target,
            strides: [tile.source_stride, tile.target_stride],
            ahead: tile.ahead.unwrap_or(Ahead { first: source, strides: [0; 2] }),
            shelf,
            lanes,
            steps,
            is_whole: K::SHORT || tile.pass == Pass::Whole,
            coefficients: [coefficient(0), coefficient(1)],
            types: PhantomData,
        }
    }

    /// At most `most` lanes from `first` on. Unless the shelf is the target, theirs is `shelved`
    /// bytes into it.
    ///
    /// # Safety
    /// The tile has lane `first`, and `most` suits the walk. The tile, the shelf and the absent
    /// coefficients stay valid while the strip is used. If it is only measured, nothing is stored.
    #[inline(always)]
    pub unsafe fn cut(self, first: usize, most: usize, shelved: usize) -> Self {
        let first = if Self::IS_FULL { first.min(self.lanes - V::LEN) } else { first };
        let apart = if K::DOWN { [size_of::<V::Element>() as isize; 2] } else { self.strides };
        let (row, vector) = if K::DOWN { (0, first / V::LEN) } else { (first, 0) };
        let target = self.target.wrapping_offset(first as isize * apart[1]);
        let own = self.shelf.first.wrapping_add(shelved);
        Strip {
            source: self.source.wrapping_offset(first as isize * apart[0]),
            target,
            ahead: self.ahead.from(row, vector),
            shelf: Shelf { first: if self.shelf.is_target { target } else { own }, ..self.shelf },
            lanes: most.min(self.lanes - first),
            ..self
        }
    }

    #[inline(always)]
    pub fn constant(self, value: f64) -> V {
        V::splat(self.simd, Default::default()).constant(value)
    }

    /// The elements in each lane.
    #[inline(always)]
    pub fn count(self) -> f64 {
        self.steps as i64 as f64
    }

    /// Whether `mask` holds for any lane.
    #[inline(always)]
    pub fn any(self, mask: V::Mask) -> bool {
        let all_live = K::ALONE || Self::IS_FULL;
        if all_live { mask } else { mask & first_lanes(self.simd, self.lanes) }.any_true()
    }

    /// The vectors of each lane.
    #[inline(always)]
    pub fn vectors(self) -> usize {
        if K::DOWN { self.steps } else { self.steps.div_ceil(V::LEN) }
    }

    /// Vector `index` of all columns, or of the first row, where it is whole unless it `is_last`.
    #[inline(always)]
    pub(crate) fn place(self, index: usize, is_last: bool) -> Place<S, V> {
        let (row, vector) = if K::DOWN { (index, 0) } else { (0, index) };
        let offset = |down: isize| row as isize * down + (vector * VECTOR_BYTES) as isize;
        let count = match K::DOWN {
            true => (!Self::IS_FULL).then_some(self.lanes),
            false => is_last.then(|| V::LEN.min(self.steps - index * V::LEN)),
        };
        let shelved = if self.shelf.is_target { count.unwrap_or(V::LEN) } else { V::LEN };
        let shelf_stride = if K::SHORT { VECTOR_BYTES as isize } else { self.shelf.stride };
        let step = index * if K::DOWN { size_of::<V::Element>() } else { VECTOR_BYTES };
        let coefficient = |(data, mask): (*const u8, usize)| data.wrapping_add(step & mask);
        Place {
            simd: self.simd,
            source: self.source.wrapping_offset(offset(self.strides[0])),
            target: self.target.wrapping_offset(offset(self.strides[1])),
            count,
            shelf: (
                self.shelf.first.wrapping_offset(index as isize * shelf_stride),
                count.filter(|_| !K::SHORT).map(|_| shelved),
            ),
            coefficients: [coefficient(self.coefficients[0]), coefficient(self.coefficients[1])],
            is_one_step: K::DOWN,
            ahead: self.ahead.from(row, vector).first,
            vector: PhantomData,
        }
    }

    /// Moves on by one short row.
    #[inline(always)]
    pub(crate) fn next_row(&mut self) {
        self.source = self.source.wrapping_offset(self.strides[0]);
        self.target = self.target.wrapping_offset(self.strides[1]);
        self.ahead = self.ahead.from(1, 0);
        self.shelf.first = self.shelf.first.wrapping_add(self.vectors() * VECTOR_BYTES);
    }
}
