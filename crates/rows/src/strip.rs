//! A walk over one lane that is a row, or over a vector's worth of lanes that are columns.

use axiswise_lane::Tile;
use axiswise_math::Real;
use axiswise_simd::*;
use axiswise_simd::{read, write};
use std::marker::PhantomData;

/// The vectors that are summed, in two chains, before the total is compensated.
const BLOCK: usize = 16;

/// Whatever it computes for a lane is in each of the lane's places in a vector.
#[derive(Clone, Copy)]
pub struct Strip<S, V, const DOWN: bool> {
    simd: S,
    source: *const u8,
    target: *mut u8,
    /// From row to row.
    strides: [isize; 2],
    ahead: [isize; 2],
    /// The whole vectors of a row, or the number of rows.
    vectors: usize,
    /// The elements in a row after those, or the number of columns.
    rest: usize,
    steps: usize,
    coefficients: [*const u8; 2],
    vector: PhantomData<V>,
}

/// A vector of a strip.
#[derive(Clone, Copy)]
pub struct Place {
    index: usize,
    /// Whether it is the part of one at the end of a row.
    pub is_tail: bool,
}

impl<S: Simd, V: Real<S>, const DOWN: bool> Strip<S, V, DOWN> {
    /// Row number `index`, or that vector of columns.
    ///
    /// # Safety
    /// The tile has it, and stays valid while the strip is used. If the tile is only measured,
    /// nothing is stored.
    #[inline(always)]
    pub unsafe fn of(simd: S, tile: &Tile, index: usize) -> Self {
        let (strides, steps) = ([tile.source_stride, tile.target_stride], tile.steps);
        let (apart, vectors, rest) = match DOWN {
            true => ([VECTOR_BYTES as isize; 2], steps, V::LEN.min(tile.lanes - index * V::LEN)),
            false => (strides, steps / V::LEN, steps % V::LEN),
        };
        let source = tile.source.wrapping_offset(index as isize * apart[0]);
        let target = tile.target.wrapping_offset(index as isize * apart[1]);
        let (Tile { coefficients, ahead, .. }, vector) = (*tile, PhantomData);
        Strip { simd, source, target, strides, ahead, vectors, rest, steps, coefficients, vector }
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
        if DOWN { mask & first_lanes(self.simd, self.rest) } else { mask }.any_true()
    }

    /// The offsets of a place in the source and the target, and its elements if they are few.
    #[inline(always)]
    fn locate(self, Place { index, is_tail }: Place) -> ([isize; 2], Option<usize>) {
        let [source, target] = if DOWN { self.strides } else { [VECTOR_BYTES as isize; 2] };
        let offsets = [index as isize * source, index as isize * target];
        (offsets, (DOWN || is_tail).then_some(self.rest))
    }

    #[inline(always)]
    pub fn load(self, place: Place) -> V {
        let ([offset, _], count) = self.locate(place);
        // SAFETY: only this strip makes places, which lie within it.
        unsafe { read(self.simd, self.source.offset(offset), count) }
    }

    /// What was stored at a place.
    #[inline(always)]
    pub fn reload(self, place: Place) -> V {
        let ([_, offset], count) = self.locate(place);
        // SAFETY: as for `load`.
        unsafe { read(self.simd, self.target.offset(offset), count) }
    }

    #[inline(always)]
    pub fn store(self, place: Place, results: V) {
        let ([_, offset], count) = self.locate(place);
        // SAFETY: as for `load`, and a tile that is written has a target.
        unsafe { write(self.target.offset(offset), results, count) }
    }

    /// Asks for the memory that comes some way after a place.
    #[inline(always)]
    pub fn look_ahead(self, place: Place) {
        let ([source, target], ahead) = (self.locate(place).0, self.ahead);
        prefetch(self.source.wrapping_offset(source.wrapping_add(ahead[0])));
        prefetch(self.target.wrapping_offset(target.wrapping_add(ahead[1])));
    }

    /// The weight (0) or the bias (1) at a place, if there is one.
    #[inline(always)]
    pub fn coefficient(self, which: usize, place: Place) -> Option<V> {
        let data = self.coefficients[which];
        if data.is_null() {
            return None;
        }
        // SAFETY: there is a coefficient for each step.
        Some(unsafe {
            match DOWN {
                true => {
                    V::splat(self.simd, data.cast::<V::Element>().add(place.index).read_unaligned())
                }
                false => {
                    read(self.simd, data.add(place.index * VECTOR_BYTES), self.locate(place).1)
                }
            }
        })
    }

    #[inline(always)]
    fn tail(self) -> Option<Place> {
        (!DOWN && self.rest > 0).then_some(Place { index: self.vectors, is_tail: true })
    }

    #[inline(always)]
    pub fn for_each(self, visit: impl Fn(Place)) {
        for index in 0..self.vectors {
            visit(Place { index, is_tail: false });
        }
        if let Some(tail) = self.tail() {
            visit(tail);
        }
    }

    /// Feeds the vectors in `range` to two totals in turn.
    #[inline(always)]
    fn chains<T: Copy>(
        self,
        range: std::ops::Range<usize>,
        start: T,
        step: &impl Fn(T, Place) -> T,
    ) -> [T; 2] {
        let ([mut even, mut odd], mut index) = ([start; 2], range.start);
        while index + 1 < range.end {
            even = step(even, Place { index, is_tail: false });
            odd = step(odd, Place { index: index + 1, is_tail: false });
            index += 2;
        }
        if index < range.end {
            even = step(even, Place { index, is_tail: false });
        }
        [even, odd]
    }

    /// The greatest of `floor` and each `value`. Beside a NaN it is anything.
    #[inline(always)]
    pub fn greatest(self, floor: V, value: impl Fn(V) -> V) -> V {
        let step = inlined(
            #[inline(always)]
            |best: V, place| best.max(value(self.load(place))),
        );
        let [even, mut odd] = self.chains(0..self.vectors, floor, &step);
        if let Some(tail) = self.tail() {
            odd = first_lanes::<S, V::Mask>(self.simd, self.rest).select(step(odd, tail), odd);
        }
        if DOWN { even.max(odd) } else { V::splat(self.simd, even.max(odd).reduce_max()) }
    }

    /// `N` sums, to which `add` adds the terms of a place. No term is rounded more than 16 times.
    #[inline(always)]
    pub fn sums<const N: usize>(self, add: impl Fn([V; N], Place) -> [V; N]) -> [V; N] {
        let zero = self.constant(0.0);
        let (mut totals, mut lost, mut first) = ([zero; N], [zero; N], 0);
        loop {
            let end = self.vectors.min(first + BLOCK);
            let [even, mut odd] = self.chains(first..end, [zero; N], &add);
            if end == self.vectors {
                if let Some(tail) = self.tail() {
                    let live: V::Mask = first_lanes(self.simd, self.rest);
                    let with_tail = add(odd, tail);
                    for sum in 0..N {
                        odd[sum] = live.select(with_tail[sum], odd[sum]);
                    }
                }
                for sum in 0..N {
                    let total = (totals[sum] + (even[sum] + lost[sum])) + odd[sum];
                    totals[sum] =
                        if DOWN { total } else { V::splat(self.simd, total.reduce_sum()) };
                }
                return totals;
            }
            for sum in 0..N {
                let block = even[sum] + odd[sum] + lost[sum];
                let total = totals[sum] + block;
                let error = block - (total - totals[sum]);
                (totals[sum], lost[sum]) = (total, error.is_finite().select(error, zero));
            }
            first = end;
        }
    }
}

/// Gives a closure a place where it can carry an attribute.
#[inline(always)]
fn inlined<F>(closure: F) -> F {
    closure
}
