//! A few long rows, summed in registers segment by segment, with no table.

use crate::few_floats::{Float, SumFloats};
use crate::rules::Rule;
use axiswise_dtype::DType;
use axiswise_simd::{Dispatch, Isa, Kernel, Simd, opaque};
use std::marker::PhantomData;

/// Rows of adjacent elements, and rows for their sums. Nothing need be aligned.
#[derive(Clone, Copy)]
pub struct FewRows {
    /// The first element, and the bytes from one row to the next.
    pub source: (*const u8, isize),
    /// The same for the results.
    pub target: (*mut u8, isize),
    /// The elements in each row.
    pub columns: usize,
    /// The numbers of the rows, segment by segment.
    pub members: *const [u16],
    /// Where each segment's members end.
    pub ends: *const [u16],
    /// Whether to divide each sum by its number of rows.
    pub mean: bool,
}

impl FewRows {
    /// Calls `visit` with each segment's members, and the row for its results.
    #[inline(always)]
    pub(crate) unsafe fn each_segment(&self, mut visit: impl FnMut(&[u16], *mut u8)) {
        // SAFETY: the promise made to `FewSum::run`.
        let (members, ends) = unsafe { (&*self.members, &*self.ends) };
        let (mut start, mut target) = (0, self.target.0);
        for &end in ends {
            visit(&members[start..end.into()], target);
            (start, target) = (end.into(), target.wrapping_offset(self.target.1));
        }
    }
}

/// One way to sum [`FewRows`].
#[derive(Clone, Copy)]
pub struct FewSum {
    /// The dtype that it reads, and the one that it writes.
    pub dtypes: [DType; 2],
    /// The fewest columns that it takes.
    pub least_columns: usize,
    kernel: Dispatch<(FewRows, *mut bool)>,
}

/// The columns of integers that are summed together.
const N: usize = 16;

impl FewSum {
    pub(crate) const fn of_integers<R: Rule>(input: DType, output: DType) -> FewSum {
        FewSum {
            dtypes: [input, output],
            least_columns: N,
            kernel: Dispatch::of::<SumIntegers<R>>(),
        }
    }

    pub(crate) const fn of_floats<F: Float>(dtype: DType) -> FewSum {
        FewSum { dtypes: [dtype; 2], least_columns: 1, kernel: Dispatch::of::<SumFloats<F>>() }
    }

    /// Writes finished sums, and tells whether any may have overflowed.
    ///
    /// # Safety
    /// The CPU has `isa`, the rows and the lists are readable, there are enough columns, and the
    /// target has a row for each segment.
    #[inline]
    pub unsafe fn run(&self, isa: Isa, rows: FewRows) -> bool {
        let mut overflowed = false;
        // SAFETY: the caller's promise.
        unsafe { self.kernel.call(isa, &(rows, &raw mut overflowed)) };
        overflowed
    }
}

struct SumIntegers<R>(PhantomData<R>);

impl<R: Rule> Kernel for SumIntegers<R> {
    type Args = (FewRows, *mut bool);

    #[inline(always)]
    unsafe fn run<S: Simd>(_: S, &(job, _): &Self::Args) {
        // SAFETY: the promise made to `FewSum::run`.
        unsafe {
            job.each_segment(
                #[inline(always)]
                |members, target| {
                    let divisor = members.len() as f64;
                    // The last step goes back over some columns, which gives them the same sums again.
                    for column in (0..job.columns.div_ceil(N)).map(|i| (i * N).min(job.columns - N))
                    {
                        let [first, second] = sum::<R>(job.source, members, column);
                        let target = target.add(column * size_of::<R::Word>());
                        // Only means have rules that finish.
                        let Some(finish) = R::FINISH else {
                            target.cast::<[R::Word; N]>().write_unaligned(first);
                            continue;
                        };
                        let mut means = [0.0; N];
                        for i in 0..N {
                            means[i] = finish([first[i], second[i]], divisor);
                        }
                        target.cast::<[f64; N]>().write_unaligned(means);
                    }
                },
            );
        }
    }
}

/// The first and second words of `N` accumulators.
#[inline(always)]
unsafe fn sum<R: Rule>(
    (source, stride): (*const u8, isize),
    members: &[u16],
    column: usize,
) -> [[R::Word; N]; 2] {
    let [mut first, mut second] = [[R::Word::default(); N]; 2];
    for &member in members {
        let row = source.wrapping_offset(opaque(member.into()) as isize * stride);
        // SAFETY: the caller's rows have `N` elements from `column` on.
        let elements =
            unsafe { row.cast::<R::Input>().add(column).cast::<[R::Input; N]>().read_unaligned() };
        for i in 0..N {
            [first[i], second[i]] = R::merge([first[i], second[i]], R::lift(elements[i]));
        }
    }
    [first, second]
}
