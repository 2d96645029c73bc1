//! Runs a kernel on a span whose rows are short, equal, reversed, or too ragged to stream.
#![allow(unsafe_code)]

use super::pages::{PAGE_BYTES, Page, run_paged};
use crate::{DType, Isa, plan::exceeds_cache};
use axiswise_cast::{Cast, copy_kernel};
use axiswise_copy::Block;
use axiswise_simd::{Dispatch, VECTOR_BYTES as LINE};
use axiswise_span::{Input, Sizes, Spacing, Span};

/// The most columns of rows that are joined. A whole number of vectors then fits a [`Page`].
pub(super) const MOST_JOINED: usize = PAGE_BYTES / LINE;
/// Rows are joined until they are this long.
const JOINED_BYTES: usize = 1024;
/// A streamed row that is shorter has too many lines that it shares with the next.
pub(super) const STREAMED_BYTES: usize = 2048;
/// Fewer results in equal rows are computed sooner than they are copied.
const COPIED_FROM: usize = 256;

#[derive(Clone, Copy)]
pub(super) enum Routine<'a> {
    Map(&'a Dispatch<Span>),
    Cast(Cast),
}

/// An operation or a cast, for one instruction set.
#[derive(Clone, Copy)]
pub(super) struct Kernel<'a> {
    pub routine: Routine<'a>,
    pub isa: Isa,
    pub sizes: Sizes,
    pub output: DType,
    /// The elements in each of its steps.
    pub lanes: usize,
    /// The arithmetic for each element.
    pub picos: u16,
}

impl Kernel<'_> {
    /// The kernel of a cast between these dtypes.
    #[inline(always)]
    pub fn casting(isa: Isa, cast: Cast, from: DType, output: DType) -> Self {
        let sizes = Sizes { inputs: [from.size() as u8, 0, 0], output: output.size() as u8 };
        Kernel { routine: Routine::Cast(cast), isa, sizes, output, lanes: cast.lanes(), picos: 0 }
    }

    /// The bytes that it reads and writes for each element.
    #[inline(always)]
    pub fn bytes(&self) -> usize {
        let Sizes { inputs: [a, b, c], output } = self.sizes;
        usize::from(a + b + c + output)
    }

    /// Whether its operands are too large for the caches, if each has `len` elements.
    pub fn exceeds_cache(&self, len: usize) -> bool {
        exceeds_cache(len.saturating_mul(self.bytes()))
    }

    /// # Safety
    /// The CPU has the instruction set, and `span` meets its conditions for the routine.
    #[inline(always)]
    pub unsafe fn call(&self, span: &Span) {
        // SAFETY: the caller's promise.
        unsafe {
            match self.routine {
                Routine::Map(kernel) => kernel.call(self.isa, span),
                Routine::Cast(cast) => cast.run_span(self.isa, span),
            }
        }
    }
}

/// What is known of a span's rows, whose results follow each other.
#[derive(Clone, Copy)]
pub(super) struct Rows {
    /// Whether every input repeats from row to row.
    pub are_equal: bool,
    /// Whether they have at most [`MOST_JOINED`] columns, and each input either repeats from row to
    /// row or is one run of adjacent elements.
    pub join: bool,
    /// Whether each fits a [`Page`], and each input is one element or reversed rows that follow
    /// each other.
    pub mirror: bool,
}

impl Rows {
    /// # Safety
    /// As for [`Kernel::call`], and the rows are as `self` says.
    #[inline(always)]
    pub unsafe fn run(self, kernel: &Kernel<'_>, span: &Span) {
        // SAFETY: the caller's promise.
        unsafe {
            if self.are_equal && span.rows * span.columns >= COPIED_FROM {
                self.run_equal(kernel, span)
            } else if self.join {
                self.run_joined(kernel, span)
            } else {
                self.run_apart(kernel, span)
            }
        }
    }

    #[inline(always)]
    unsafe fn run_apart(self, kernel: &Kernel<'_>, span: &Span) {
        let is_ragged = || {
            let row_bytes = span.columns * usize::from(kernel.sizes.output);
            row_bytes < STREAMED_BYTES
                && row_bytes as isize == span.target_stride
                && !(span.target.addr() | row_bytes).is_multiple_of(LINE)
        };
        // SAFETY: the caller's promise.
        unsafe {
            if self.mirror || (span.stream && is_ragged()) {
                run_paged(kernel, span, self.mirror)
            } else {
                kernel.call(span)
            }
        }
    }

    /// Takes several rows as one, against as many copies of each row that repeats.
    #[inline(never)]
    unsafe fn run_joined(self, kernel: &Kernel<'_>, span: &Span) {
        let (Span { rows, columns, .. }, sizes) = (*span, kernel.sizes);
        let row_bytes = columns * sizes.widest();
        let mut height = LINE >> row_bytes.trailing_zeros().min(LINE.ilog2());
        while height * row_bytes < JOINED_BYTES {
            height *= 2;
        }
        height = height.min(rows);
        let mut pages = [const { Page::new() }; 3];
        let target_stride = span.target_stride * height as isize;
        let mut joined =
            Span { rows: rows / height, columns: columns * height, target_stride, ..*span };
        for ((input, size), page) in joined.inputs.iter_mut().zip(sizes.inputs).zip(&mut pages) {
            if input.row_stride == 0 && !input.splat {
                let (source, target) = (input.data, page.start());
                let step = isize::from(size);
                let (source_strides, target_strides) = ([0, step], [columns as isize * step, step]);
                let block =
                    Block { rows: height, columns, source, source_strides, target, target_strides };
                // SAFETY: the row is the input's, and so many copies of it fit the page.
                unsafe { block.copy(kernel.isa, size.into()) };
                input.data = target;
            }
            input.row_stride *= height as isize;
        }
        let left = (rows - joined.rows * height) * columns;
        // SAFETY: the two spans make up the caller's.
        unsafe {
            self.run_apart(kernel, &joined);
            if left > 0 {
                kernel.call(&joined.part(joined.rows..joined.rows + 1, 0..left, sizes));
            }
        }
    }

    /// Computes one row, and copies it to them all.
    #[inline(never)]
    unsafe fn run_equal(self, kernel: &Kernel<'_>, span: &Span) {
        let mut page = Page::new();
        let (scratch, sizes) = (page.start(), kernel.sizes);
        let (width, copy) = (PAGE_BYTES >> sizes.output.ilog2(), copy_kernel(kernel.output));
        let copier = Kernel {
            routine: Routine::Map(&copy),
            sizes: Sizes { inputs: [sizes.output, 0, 0], ..sizes },
            ..*kernel
        };
        let rows = Rows { are_equal: false, mirror: false, ..self };
        for start in (0..span.columns).step_by(width) {
            let part = span.part(0..span.rows, start..span.columns.min(start + width), sizes);
            let inputs = [Input::row(scratch), Input::scalar(scratch), Input::scalar(scratch)];
            // SAFETY: the part lies within the caller's span, and one of its rows fits the page.
            unsafe {
                kernel.call(&Span { rows: 1, target: scratch, stream: false, ..part });
                rows.run(&copier, &Span { inputs, spacing: Spacing::Adjacent, ..part });
            }
        }
    }
}
