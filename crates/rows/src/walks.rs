//! The passes over a strip: folds that give its statistics, and the map that writes it.

use crate::place::Place;
use crate::strip::{BLOCK, FEW, Strip, Walk};
use axiswise_math::Real;
use axiswise_simd::*;
use std::mem::{MaybeUninit, transmute_copy};

impl<S: Simd, V: Real<S>, K: Walk> Strip<S, V, K> {
    /// Stores the `result` of each place, which gets its lanes' share of `given`.
    #[inline(always)]
    pub fn map<const P: usize>(self, given: [V; P], result: impl Fn([V; P], Place<S, V>) -> V) {
        if !K::DOWN && K::SHORT {
            return self.each_short_row(
                given,
                #[inline(always)]
                |row, _, shares| {
                    row.along_short_row(
                        #[inline(always)]
                        |place| place.store(result(shares, place)),
                    )
                },
            );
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
                let all = place.choose(with_last, *total);
                *total =
                    V::splat(self.simd, if SUMS { all.reduce_sum() } else { all.reduce_max() });
            }
        }
        totals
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
        let mut rows = [[MaybeUninit::uninit(); 16]; N];
        for missing in self.lanes..V::LEN {
            for rows in &mut rows {
                rows[opaque(missing) % V::LEN].write(start);
            }
        }
        self.each_short_row(
            given,
            #[inline(always)]
            |row, number, shares| {
                let mut totals = [start; N];
                row.along_short_row(
                    #[inline(always)]
                    |place| {
                        let stepped = step(totals, shares, place);
                        for (total, stepped) in totals.iter_mut().zip(stepped) {
                            *total = place.choose(stepped, *total);
                        }
                    },
                );
                for (rows, total) in rows.iter_mut().zip(totals) {
                    rows[number % V::LEN].write(total);
                }
            },
        );
        let mut totals = [start; N];
        for (total, rows) in totals.iter_mut().zip(&rows) {
            // SAFETY: each row, and each that is missing, has been written.
            let (rows, mut eights) = (unsafe { rows[..V::LEN].assume_init_ref() }, [start; 2]);
            for (eight, &[a, b, c, d, e, f, g, h]) in eights.iter_mut().zip(rows.as_chunks().0) {
                let low = join_places::<S, V, SUMS>(
                    join_halves::<S, V, SUMS>(a, b),
                    join_halves::<S, V, SUMS>(c, d),
                );
                let high = join_places::<S, V, SUMS>(
                    join_halves::<S, V, SUMS>(e, f),
                    join_halves::<S, V, SUMS>(g, h),
                );
                *eight = join_places::<S, V, SUMS>(low, high);
            }
            *total =
                if V::SINGLE { join_places::<S, V, SUMS>(eights[0], eights[1]) } else { eights[0] };
        }
        totals
    }

    /// Calls `visit` with the strip from each row on, the row's number, and its share of `given` in
    /// every place.
    #[inline(always)]
    fn each_short_row<const P: usize>(
        mut self,
        given: [V; P],
        mut visit: impl FnMut(Self, usize, [V; P]),
    ) {
        let given = in_memory(&given);
        for number in 0..self.lanes {
            let mut shares = [self.constant(0.0); P];
            for (share, given) in shares.iter_mut().zip(given) {
                *share = V::splat(self.simd, given[number % V::LEN]);
            }
            visit(self, number, shares);
            self.next_row();
        }
    }

    /// Calls `visit` with each place of the first row.
    #[inline(always)]
    fn along_short_row(self, mut visit: impl FnMut(Place<S, V>)) {
        let (mut index, last) = (0, self.vectors() - 1);
        while index < last {
            visit(self.place(index, false));
            index = opaque(index + 1);
        }
        visit(self.place(last, true));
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

/// Joins the two halves of `a`, and after them those of `b`, which on AVX2 moves nothing.
#[inline(always)]
fn join_halves<S: Simd, V: Real<S>, const SUMS: bool>(a: V, b: V) -> V {
    // SAFETY: each is made of two halves of plain data.
    unsafe {
        let [a, b, c, d]: [u8x32<S>; 4] = transmute_copy(&[a, b]);
        join::<S, V, SUMS>(transmute_copy(&a.combine(c)), transmute_copy(&b.combine(d)))
    }
}

/// Joins neighbouring places, and puts those of `a` before those of `b`.
#[inline(always)]
fn join_places<S: Simd, V: Real<S>, const SUMS: bool>(a: V, b: V) -> V {
    join::<S, V, SUMS>(a.unzip_low(b), a.unzip_high(b))
}
