//! Sums of [`FewRows`] of `f32` and narrower floats: a few rows add in `f32`, and those sums in `f64`.

use crate::FewRows;
use axiswise_simd::*;
use std::marker::PhantomData;

/// The rows whose roundings in `f32`, with that of their total, are within the bound.
const BATCH: usize = 7;
const LANES: usize = 16;

pub struct SumSingles<T>(PhantomData<T>);

impl<T: F32Lanes> Kernel for SumSingles<T> {
    type Args = (FewRows, *mut bool);

    #[inline(always)]
    unsafe fn run<S: Simd>(simd: S, &(job, _): &Self::Args) {
        // SAFETY: the promise made to `FewSum::run`, and the blocks cover the columns.
        unsafe {
            job.each_segment(
                #[inline(always)]
                |members, target| {
                    let mut column = 0;
                    while !is_compact::<S>() && column + 2 * LANES <= job.columns {
                        Self::block::<S, 2>(simd, &job, (members, target), column, None);
                        column += 2 * LANES;
                    }
                    while column < job.columns {
                        let count = Some(LANES.min(job.columns - column));
                        Self::block::<S, 1>(simd, &job, (members, target), column, count);
                        column += LANES;
                    }
                },
            )
        }
    }
}

impl<T: F32Lanes> SumSingles<T> {
    /// Sums `N` vectors of a segment's columns, or `count` columns.
    #[inline(always)]
    unsafe fn block<S: Simd, const N: usize>(
        simd: S,
        job: &FewRows,
        (members, target): (&[u16], *mut u8),
        column: usize,
        count: Option<usize>,
    ) {
        let offset = |vector: usize| (column + vector * LANES) * size_of::<T>();
        // SAFETY: the caller's columns lie in each row.
        unsafe {
            let source = (job.source.0.add(offset(0)), job.source.1);
            let mut sums = match members.len() <= BATCH && !job.mean {
                true => Self::in_singles::<S, N>(simd, source, members, count),
                false => Self::in_doubles(simd, source, members, count, BATCH, job.mean),
            };
            // A batch may have overflowed, unless it is of `f16`.
            if T::LARGEST > 1e30 && !are_finite(sums) {
                let careful = Self::in_doubles::<S, N>(simd, source, members, count, 1, job.mean);
                for (sum, careful) in sums.iter_mut().zip(careful) {
                    *sum = sum.is_finite().select(*sum, careful);
                }
            }
            for (vector, sum) in sums.into_iter().enumerate() {
                write(target.add(offset(vector)), T::pack(sum), count);
            }
        }
    }

    #[inline(always)]
    unsafe fn in_singles<S: Simd, const N: usize>(
        simd: S,
        (source, stride): (*const u8, isize),
        members: &[u16],
        count: Option<usize>,
    ) -> [f32x16<S>; N] {
        let mut sums = [f32x16::splat(simd, 0.0); N];
        for &member in members {
            let row = source.wrapping_offset(opaque(member.into()) as isize * stride);
            for (vector, sum) in sums.iter_mut().enumerate() {
                // SAFETY: the caller's promise.
                let packed = unsafe { read(simd, row.add(vector * LANES * size_of::<T>()), count) };
                *sum += T::unpack(packed);
            }
        }
        sums
    }

    /// Each `batch` of rows adds in `f32` first.
    #[inline(always)]
    unsafe fn in_doubles<S: Simd, const N: usize>(
        simd: S,
        source: (*const u8, isize),
        members: &[u16],
        count: Option<usize>,
        batch: usize,
        mean: bool,
    ) -> [f32x16<S>; N] {
        let (mut totals, mut rest) = ([[f64x8::splat(simd, 0.0); 2]; N], members);
        while !rest.is_empty() {
            let now;
            (now, rest) = rest.split_at(batch.min(rest.len()));
            // SAFETY: the caller's promise.
            let sums = unsafe { Self::in_singles::<S, N>(simd, source, now, count) };
            for ([low, high], sum) in totals.iter_mut().zip(sums) {
                (*low, *high) = (*low + sum.split().0.extend(), *high + sum.split().1.extend());
            }
        }
        let mut results = [f32x16::splat(simd, 0.0); N];
        for (result, [mut low, mut high]) in results.iter_mut().zip(totals) {
            if mean {
                (low, high) = (low / members.len() as f64, high / members.len() as f64);
            }
            *result = f32x8::shorten(low).combine(f32x8::shorten(high));
        }
        results
    }
}

#[inline(always)]
fn are_finite<S: Simd, const N: usize>(sums: [f32x16<S>; N]) -> bool {
    let mut zeros = sums[0] * 0.0;
    for sum in &sums[1..] {
        zeros = fma(*sum, 0.0, zeros);
    }
    !zeros.is_nan().any_true()
}
