//! A few long rows, summed in registers segment by segment, with no table.

use crate::rules::Rule;
use axiswise_simd::{Kernel, Simd};
use std::marker::PhantomData;

/// Up to 64 rows of at least [`LEAST_COLUMNS`](Self::LEAST_COLUMNS) adjacent elements, and rows for
/// their sums. Nothing need be aligned.
#[derive(Clone, Copy)]
pub struct FewRows {
    /// The first element, and the bytes from one row to the next.
    pub source: (*const u8, isize),
    /// The same for the results.
    pub target: (*mut u8, isize),
    /// The elements in each row.
    pub columns: usize,
    /// For each segment, bit `n` is set if it has row `n`.
    pub members: *const [u64],
    /// Whether to divide each sum by its number of rows.
    pub mean: bool,
    /// Whether to write `f32` in place of `f64`.
    pub single: bool,
}

impl FewRows {
    /// The columns that are summed together.
    pub const LEAST_COLUMNS: usize = 16;
}

const N: usize = FewRows::LEAST_COLUMNS;

pub struct SumFew<R>(PhantomData<R>);

impl<R: Rule> Kernel for SumFew<R> {
    /// The flag is raised by a sum of two words that is not finite.
    type Args = (FewRows, *mut bool);

    #[inline(always)]
    unsafe fn run<S: Simd>(_: S, &(job, overflowed): &Self::Args) {
        // Zero where every result is finite, and NaN elsewhere.
        let mut faults = [0.0; N];
        // SAFETY: the promise made to `Fold::sum_few`.
        unsafe {
            for (segment, &members) in (*job.members).iter().enumerate() {
                let target = job.target.0.offset(segment as isize * job.target.1);
                let divisor = f64::from(members.count_ones());
                // The last step goes back over some columns, which gives them the same sums again.
                for column in (0..job.columns.div_ceil(N)).map(|i| (i * N).min(job.columns - N)) {
                    let [first, second] = sum::<R>(job.source, members, column);
                    let Some(finish) = R::FINISH else {
                        target
                            .cast::<R::Word>()
                            .add(column)
                            .cast::<[R::Word; N]>()
                            .write_unaligned(first);
                        continue;
                    };
                    let mut results = [0.0; N];
                    // A constant divisor costs no division.
                    if job.mean {
                        for i in 0..N {
                            results[i] = finish([first[i], second[i]], divisor);
                        }
                    } else {
                        for i in 0..N {
                            results[i] = finish([first[i], second[i]], 1.0);
                        }
                    }
                    if R::WORDS > 1 && members != 0 {
                        for i in 0..N {
                            faults[i] += results[i] * 0.0;
                        }
                    }
                    if job.single {
                        let mut singles = [0.0; N];
                        for i in 0..N {
                            singles[i] = results[i] as f32;
                        }
                        target.add(4 * column).cast::<[f32; N]>().write_unaligned(singles);
                    } else {
                        target.add(8 * column).cast::<[f64; N]>().write_unaligned(results);
                    }
                }
            }
            *overflowed = faults.iter().any(|fault| fault.is_nan());
        }
    }
}

/// The first and second words of `N` accumulators.
#[inline(always)]
unsafe fn sum<R: Rule>(
    (source, stride): (*const u8, isize),
    mut members: u64,
    column: usize,
) -> [[R::Word; N]; 2] {
    let [mut first, mut second] = [[R::Word::default(); N]; 2];
    while members != 0 {
        let row = source.wrapping_offset(members.trailing_zeros() as isize * stride);
        members &= members - 1;
        // SAFETY: the caller's rows have `N` elements from `column` on.
        let elements =
            unsafe { row.cast::<R::Input>().add(column).cast::<[R::Input; N]>().read_unaligned() };
        for i in 0..N {
            [first[i], second[i]] = R::merge([first[i], second[i]], R::lift(elements[i]));
        }
    }
    [first, second]
}
