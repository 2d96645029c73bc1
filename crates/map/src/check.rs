//! Scans for the integer operands that have no result.

use axiswise_dtype::DType;
use axiswise_simd::{prelude::*, *};
use axiswise_span::Input;
use std::{cell::Cell, marker::PhantomData};

/// What an integer operation requires of its second operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Check {
    /// A divisor is not zero.
    NonZero,
    /// An exponent is not negative.
    NonNegative,
}

impl Check {
    /// Whether all `rows` by `columns` elements of `input`, of the integer `dtype`, pass.
    ///
    /// # Safety
    /// The CPU has `isa`, and the elements are readable.
    pub unsafe fn passes(
        self,
        isa: Isa,
        dtype: DType,
        input: Input,
        rows: usize,
        columns: usize,
    ) -> bool {
        const KERNELS: [Dispatch<Scan>; 4] = [
            Dispatch::of::<Scanner<i8>>(),
            Dispatch::of::<Scanner<i16>>(),
            Dispatch::of::<Scanner<i32>>(),
            Dispatch::of::<Scanner<i64>>(),
        ];
        let rows = if input.row_stride == 0 { rows.min(1) } else { rows };
        let columns = if input.splat { columns.min(1) } else { columns };
        let scan = Scan { check: self, input, rows, columns, passed: Cell::new(true) };
        // SAFETY: the caller's promise, for no more elements.
        unsafe { KERNELS[dtype.size().trailing_zeros() as usize].call(isa, &scan) };
        scan.passed.get()
    }
}

struct Scan {
    check: Check,
    input: Input,
    rows: usize,
    columns: usize,
    passed: Cell<bool>,
}

struct Scanner<T>(PhantomData<T>);

impl<T: SimdIntElement> Kernel for Scanner<T> {
    type Args = Scan;

    #[inline(always)]
    unsafe fn run<S: Simd>(_: S, scan: &Scan) {
        let (zero, mut zeros, mut bits) = (T::default(), T::default(), T::default());
        for row in 0..scan.rows {
            let first = scan.input.at(row, 0, 0).data.cast::<T>();
            // The compiler vectorises two plain reductions by itself.
            for column in 0..scan.columns {
                // SAFETY: the element is within the row.
                let value = unsafe { first.add(column).read_unaligned() };
                zeros |= T::from(value == zero);
                bits |= value;
            }
        }
        scan.passed.set(match scan.check {
            Check::NonZero => zeros == zero,
            Check::NonNegative => bits >= zero,
        });
    }
}
