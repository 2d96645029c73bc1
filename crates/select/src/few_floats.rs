//! Sums of [`FewRows`] of floats. A batch of rows adds in plain arithmetic, and joins a wider total.

use crate::FewRows;
use axiswise_simd::*;
use std::marker::PhantomData;

/// Two halves in `f64`, or a sum and its rounding error.
type Totals<S> = [f64x8<S>; 2];

/// How a float dtype is summed.
pub trait Float {
    type Stored<S: Simd>: SimdBase<S>;
    type Vector<S: Simd>: SimdFloat<S>;
    /// The rows whose roundings, with those of the total, are within the bound.
    const BATCH: usize;
    /// Whether totals have the range for any sum.
    const IS_WIDENED: bool;

    fn unpack<S: Simd>(stored: Self::Stored<S>) -> Self::Vector<S>;

    fn pack<S: Simd>(sums: Self::Vector<S>) -> Self::Stored<S>;

    fn add<S: Simd>(totals: Totals<S>, sums: Self::Vector<S>) -> Totals<S>;

    /// The results, once `divide` has had them in `f64`.
    fn finish<S: Simd>(totals: Totals<S>, divide: impl Fn(f64x8<S>) -> f64x8<S>)
    -> Self::Vector<S>;
}

/// `f32`, or a narrower float.
pub struct Single<T>(PhantomData<T>);

impl<T: F32Lanes> Float for Single<T> {
    type Stored<S: Simd> = T::Packed<S>;
    type Vector<S: Simd> = f32x16<S>;
    const BATCH: usize = 7;
    const IS_WIDENED: bool = true;

    #[inline(always)]
    fn unpack<S: Simd>(stored: T::Packed<S>) -> f32x16<S> {
        T::unpack(stored)
    }

    #[inline(always)]
    fn pack<S: Simd>(sums: f32x16<S>) -> T::Packed<S> {
        T::pack(sums)
    }

    #[inline(always)]
    fn add<S: Simd>([low, high]: Totals<S>, sums: f32x16<S>) -> Totals<S> {
        [low + sums.split().0.extend(), high + sums.split().1.extend()]
    }

    #[inline(always)]
    fn finish<S: Simd>([low, high]: Totals<S>, divide: impl Fn(f64x8<S>) -> f64x8<S>) -> f32x16<S> {
        f32x8::shorten(divide(low)).combine(f32x8::shorten(divide(high)))
    }
}

impl Float for f64 {
    type Stored<S: Simd> = f64x8<S>;
    type Vector<S: Simd> = f64x8<S>;
    const BATCH: usize = 16;
    const IS_WIDENED: bool = false;

    #[inline(always)]
    fn unpack<S: Simd>(stored: f64x8<S>) -> f64x8<S> {
        stored
    }

    #[inline(always)]
    fn pack<S: Simd>(sums: f64x8<S>) -> f64x8<S> {
        sums
    }

    #[inline(always)]
    fn add<S: Simd>([total, error]: Totals<S>, sums: f64x8<S>) -> Totals<S> {
        let next = total + sums;
        let taken = next - total;
        [next, error + ((total - (next - taken)) + (sums - taken))]
    }

    #[inline(always)]
    fn finish<S: Simd>([sum, error]: Totals<S>, divide: impl Fn(f64x8<S>) -> f64x8<S>) -> f64x8<S> {
        divide(sum.is_finite().select(sum + error, sum))
    }
}

pub struct SumFloats<F>(PhantomData<F>);

impl<F: Float> Kernel for SumFloats<F> {
    /// The flag is raised by a sum that is not finite, unless it is widened.
    type Args = (FewRows, *mut bool);

    #[inline(always)]
    unsafe fn run<S: Simd>(simd: S, &(job, overflowed): &Self::Args) {
        let (lanes, mut is_sure) = (F::Vector::<S>::LEN, true);
        // SAFETY: the promise made to `FewSum::run`, and the blocks cover the columns.
        unsafe {
            job.each_segment(
                #[inline(always)]
                |members, mut target| {
                    let mut block = Block { simd, source: job.source, members, count: None };
                    let mut left = job.columns;
                    while const { !is_compact::<S>() } && left >= 2 * lanes {
                        is_sure &= block.write::<F, 2>(&mut target, job.mean);
                        left -= 2 * lanes;
                    }
                    while left > 0 {
                        block.count = Some(lanes.min(left));
                        is_sure &= block.write::<F, 1>(&mut target, job.mean);
                        left -= lanes.min(left);
                    }
                },
            );
            *overflowed = !is_sure;
        }
    }
}

/// `N` vectors of a segment's columns, or `count` columns. They are readable in each member.
#[derive(Clone, Copy)]
struct Block<'a, S> {
    simd: S,
    source: (*const u8, isize),
    members: &'a [u16],
    count: Option<usize>,
}

impl<S: Simd> Block<'_, S> {
    /// Writes the sums, moves past them, and tells whether they are sure not to have overflowed.
    #[inline(always)]
    unsafe fn write<F: Float, const N: usize>(&mut self, target: &mut *mut u8, mean: bool) -> bool {
        let mut sums = match self.members.len() <= F::BATCH && !mean {
            true => self.plain::<F, N>(),
            false => self.in_batches::<F, N>(F::BATCH, mean),
        };
        let mut finite = sums[0].is_finite();
        for sum in &sums[1..] {
            finite &= sum.is_finite();
        }
        if F::IS_WIDENED && !finite.all_true() {
            for (sum, careful) in sums.iter_mut().zip(self.in_batches::<F, N>(1, mean)) {
                *sum = sum.is_finite().select(*sum, careful);
            }
        }
        for sum in sums {
            // SAFETY: the caller's target has room for the block.
            unsafe { write(*target, F::pack(sum), self.count) };
            *target = target.wrapping_add(size_of::<F::Stored<S>>());
        }
        self.source.0 = self.source.0.wrapping_add(N * size_of::<F::Stored<S>>());
        F::IS_WIDENED || finite.all_true() || self.members.is_empty()
    }

    #[inline(always)]
    fn plain<F: Float, const N: usize>(self) -> [F::Vector<S>; N] {
        let mut sums = [F::Vector::<S>::splat(self.simd, Default::default()); N];
        for &member in self.members {
            let row = self.source.0.wrapping_offset(opaque(member.into()) as isize * self.source.1);
            for (vector, sum) in sums.iter_mut().enumerate() {
                let at = row.wrapping_add(vector * size_of::<F::Stored<S>>());
                // SAFETY: the block is readable.
                *sum += F::unpack::<S>(unsafe { read(self.simd, at, self.count) });
            }
        }
        sums
    }

    #[inline(always)]
    fn in_batches<F: Float, const N: usize>(self, batch: usize, mean: bool) -> [F::Vector<S>; N] {
        let (mut totals, mut rest) = ([[f64x8::splat(self.simd, 0.0); 2]; N], self.members);
        while !rest.is_empty() {
            let members;
            (members, rest) = rest.split_at(batch.min(rest.len()));
            for (total, sums) in totals.iter_mut().zip(Block { members, ..self }.plain::<F, N>()) {
                *total = F::add(*total, sums);
            }
        }
        let mut results = [F::Vector::<S>::splat(self.simd, Default::default()); N];
        for (result, totals) in results.iter_mut().zip(totals) {
            *result = F::finish(
                totals,
                #[inline(always)]
                |sum| if mean { sum / self.members.len() as f64 } else { sum },
            );
        }
        results
    }
}
