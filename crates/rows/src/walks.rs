//! The passes over a strip: folds that give its statistics, and the map that writes it.

use crate::place::Place;
use crate::strip::{BLOCK, FEW, Strip, Walk};
use axiswise_math::Real;
use axiswise_simd::*;

impl<S: Simd, V: Real<S>, K: Walk> Strip<S, V, K> {
    /// AVX2 has too few registers for [`FEW`] short rows, and its masks are slow.
    const IS_CRAMPED: bool = register_bytes::<S>() == 32;
    /// The short rows that are walked side by side.
    const ABREAST: usize = if Self::IS_CRAMPED { FEW / 2 } else { FEW };

    /// Stores the `result` of each place, which gets its lanes' share of `given`.
    #[inline(always)]
    pub fn map<const P: usize>(self, given: [V; P], result: impl Fn([V; P], Place<S, V>) -> V) {
        if !K::DOWN && K::SHORT {
            return self.map_short_rows(given, result);
        }
        let whole = self.vectors() - usize::from(K::ALONE);
        for index in 0..if K::SHORT { FEW } else { whole } {
            if index < whole {
                let place = self.place(index, false);
                place.store(result(given, place));
            }
        }
        if K::ALONE {
            let place = self.place(whole, true);
            place.store(result(given, place));
        }
    }

    /// The greatest of `floor` and each `value`. Beside a NaN it is anything.
    #[inline(always)]
    pub fn greatest(self, floor: V, value: impl Fn(V) -> V) -> V {
        self.fold::<0, 1, false>(
            [],
            floor,
            #[inline(always)]
            |[best], [], place| [best.max(value(place.load()))],
        )[0]
    }

    /// `N` sums, to which `add` adds the terms of a place. No term is rounded more than 22 times.
    #[inline(always)]
    pub fn sums<const P: usize, const N: usize>(
        self,
        given: [V; P],
        add: impl Fn([V; N], [V; P], Place<S, V>) -> [V; N],
    ) -> [V; N] {
        self.fold::<P, N, true>(given, self.constant(0.0), add)
    }

    /// Sums, or else maxima.
    #[inline(always)]
    fn fold<const P: usize, const N: usize, const SUMS: bool>(
        self,
        given: [V; P],
        start: V,
        step: impl Fn([V; N], [V; P], Place<S, V>) -> [V; N],
    ) -> [V; N] {
        if !K::DOWN && K::SHORT {
            return self.fold_short_rows::<P, N, SUMS>(given, start, step);
        }
        let (whole, mut totals) = (self.vectors() - usize::from(K::ALONE), [start; N]);
        for index in 0..if K::SHORT { FEW } else { whole % BLOCK } {
            if index < whole {
                totals = step(totals, given, self.place(index, false));
            }
        }
        let (mut index, mut lost) = (whole % BLOCK, [start; N]);
        while !K::SHORT && index < whole {
            let [mut even, mut odd] = [[start; N]; 2];
            // The bound that never applies keeps the block from being unrolled.
            let end = whole.min(index + BLOCK);
            while index < end {
                even = step(even, given, self.place(index, false));
                odd = step(odd, given, self.place(index + 1, false));
                index += 2;
            }
            for which in 0..N {
                let block = join::<S, V, SUMS>(even[which], odd[which]);
                let block = if SUMS { block + lost[which] } else { block };
                let total = join::<S, V, SUMS>(totals[which], block);
                let error = block - (total - totals[which]);
                (totals[which], lost[which]) = (total, error.is_finite().select(error, start));
            }
        }
        if K::ALONE {
            let place = self.place(whole, true);
            let with_last = step(totals, given, place);
            for (total, with_last) in totals.iter_mut().zip(with_last) {
                let all = place.live().select(with_last, *total);
                *total =
                    V::splat(self.simd, if SUMS { all.reduce_sum() } else { all.reduce_max() });
            }
        }
        totals
    }

    #[inline(always)]
    fn map_short_rows<const P: usize>(
        self,
        given: [V; P],
        result: impl Fn([V; P], Place<S, V>) -> V,
    ) {
        let (given, mut first) = (in_memory(&given), 0);
        while first < self.lanes {
            let shares = self.shares(given, first);
            self.along_short_rows(
                #[inline(always)]
                |index, is_last| {
                    // A row that stands in for another is read before it is overwritten, and its
                    // own results are stored last.
                    let mut results = [self.constant(0.0); FEW];
                    for beside in 0..Self::ABREAST {
                        let place = self.place_in_row(first + beside, index, is_last);
                        results[beside] = result(shares[beside], place);
                    }
                    for beside in (0..Self::ABREAST).rev() {
                        self.place_in_row(first + beside, index, is_last).store(results[beside]);
                    }
                },
            );
            first += Self::ABREAST;
        }
    }

    /// Each join halves both the vectors and the places that a row has in them, so that a row
    /// costs about one.
    #[inline(always)]
    fn fold_short_rows<const P: usize, const N: usize, const SUMS: bool>(
        self,
        given: [V; P],
        start: V,
        step: impl Fn([V; N], [V; P], Place<S, V>) -> [V; N],
    ) -> [V; N] {
        let (given, mut groups, mut first) = (in_memory(&given), [[start; N]; FEW], 0);
        while first < self.lanes {
            let mut rows = [[start; N]; FEW];
            for team in 0..FEW / Self::ABREAST {
                let first = first + team * Self::ABREAST;
                let (shares, mut totals) = (self.shares(given, first), [[start; N]; FEW]);
                self.along_short_rows(
                    #[inline(always)]
                    |index, is_last| {
                        for beside in 0..Self::ABREAST {
                            let place = self.place_in_row(first + beside, index, is_last);
                            let stepped = step(totals[beside], shares[beside], place);
                            for (total, new) in totals[beside].iter_mut().zip(stepped) {
                                *total =
                                    if is_last { place.live().select(new, *total) } else { new };
                            }
                        }
                    },
                );
                for beside in 0..Self::ABREAST {
                    rows[team * Self::ABREAST + beside] = totals[beside];
                }
            }
            let halves = [
                join_places::<S, V, N, SUMS>(rows[0], rows[1]),
                join_places::<S, V, N, SUMS>(rows[2], rows[3]),
            ];
            groups[first / FEW % FEW] = join_places::<S, V, N, SUMS>(halves[0], halves[1]);
            first += FEW;
        }
        let low = join_places::<S, V, N, SUMS>(groups[0], groups[1]);
        if V::LEN == 2 * FEW {
            return low;
        }
        join_places::<S, V, N, SUMS>(low, join_places::<S, V, N, SUMS>(groups[2], groups[3]))
    }

    /// Calls `visit` with the number of each vector of a row, and whether it may be the last.
    #[inline(always)]
    fn along_short_rows(self, mut visit: impl FnMut(usize, bool)) {
        if const { Self::IS_CRAMPED } {
            for index in 0..opaque(self.vectors() - 1) {
                visit(index, false);
            }
            return visit(self.vectors() - 1, true);
        }
        for index in 0..self.vectors() {
            visit(index, true);
        }
    }

    /// What `given` holds for each of a few rows from `first` on, in every place.
    #[inline(always)]
    fn shares<const P: usize>(self, given: &[V; P], first: usize) -> [[V; P]; FEW] {
        let mut shares = [[self.constant(0.0); P]; FEW];
        for (which, given) in given.iter().enumerate() {
            let places = &given.as_slice()[first & (V::LEN - Self::ABREAST)..][..Self::ABREAST];
            for beside in 0..Self::ABREAST {
                shares[beside][which] = V::splat(self.simd, places[beside]);
            }
        }
        shares
    }
}

/// Rows load their places from memory. Seen through, that would be a spill for each.
#[inline(always)]
fn in_memory<V, const P: usize>(given: &[V; P]) -> &[V; P] {
    if P == 0 { given } else { std::hint::black_box(given) }
}

#[inline(always)]
fn join<S: Simd, V: Real<S>, const SUMS: bool>(a: V, b: V) -> V {
    if SUMS { a + b } else { a.max(b) }
}

/// Joins neighbouring places, and puts those of `a` before those of `b`.
#[inline(always)]
fn join_places<S: Simd, V: Real<S>, const N: usize, const SUMS: bool>(
    mut a: [V; N],
    b: [V; N],
) -> [V; N] {
    for (a, b) in a.iter_mut().zip(b) {
        *a = join::<S, V, SUMS>(a.unzip_low(b), a.unzip_high(b));
    }
    a
}
