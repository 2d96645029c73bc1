//! A call that is one span: at most two loops, over inputs that the kernel reads where they lie.
#![allow(unsafe_code)]

use super::cost::{element_picos, is_short, task_count};
use super::grid::{Grid, each_place};
use super::pages::PAGE_BYTES;
use super::rows::{Kernel, MOST_JOINED, Rows, STREAMED_BYTES};
use crate::plan::exceeds_cache;
use crate::{Context, DType, Result, runtime::Shared};
use axiswise_simd::VECTOR_BYTES as LINE;
use axiswise_span::{Input, Spacing, Span};

/// So few rows cost less than any packing, however short they are.
const FEW_ROWS: usize = 8;
/// The same for next to no arithmetic on `f32` or `f64`, where short rows have bare loops.
const FEW_LIGHT_ROWS: usize = 24;
/// Smaller operands are packed whole sooner than their rows are joined.
const PACKED_BYTES: usize = 2 << 10;
/// The time that packing a row would take, which a ragged last step may waste instead.
const PACKED_ROW_PICOS: usize = 1_500;
/// Threads share the columns if there are fewer rows, or this many times as many columns.
const SHARED_ROWS: usize = 16;
const SHARED_COLUMNS: usize = 1024;

#[derive(Clone, Copy)]
pub(super) struct Sheet<'a> {
    pub span: Span,
    kernel: Kernel<'a>,
    rows: Rows,
    /// The time of the whole call on one thread.
    picos: usize,
}

impl<'a> Sheet<'a> {
    /// `None` if packing or tiles would be quicker. `start` has the first element of each operand,
    /// in the kernel's dtype and the machine's byte order, and a splat for each constant.
    #[inline(always)]
    pub fn new(kernel: Kernel<'a>, grid: &Grid, start: &Span) -> Option<Self> {
        if grid.depth > 2 {
            return None;
        }
        let (columns, rows, sizes, target) =
            (grid.extent(0), grid.extent(1), kernel.sizes, start.target);
        let (mut spacing, mut is_spaced, mut widest) = (None, true, usize::from(sizes.output));
        let (mut bytes, mut in_place, mut moving) = (grid.len * widest, false, 0);
        let mut way = Rows {
            are_equal: rows > if kernel.picos > 0 { 1 } else { FEW_ROWS },
            join: rows > FEW_ROWS && columns <= MOST_JOINED,
            mirror: columns * widest <= PAGE_BYTES,
        };
        let inputs = each_place(
            #[inline(always)]
            |place| {
                let (Input { data, splat, .. }, size) =
                    (start.inputs[place], usize::from(sizes.inputs[place]));
                if splat {
                    return Input::scalar(data);
                }
                let (across, down) = (grid.stride(place, 0), grid.stride(place, 1));
                if across != 0 {
                    let own = Spacing::of(across, size);
                    is_spaced &=
                        own.is_some() && spacing.is_none_or(|spacing| own == Some(spacing));
                    (spacing, moving) = (own, moving + 1);
                    bytes = bytes.wrapping_add(across.unsigned_abs().wrapping_mul(if down == 0 {
                        columns
                    } else {
                        grid.len
                    }));
                }
                way.are_equal &= down == 0;
                let follow = across != 0 && down == (columns * size) as isize;
                way.join &= down == 0 || follow;
                way.mirror &= follow || (down, across) == (0, 0);
                (widest, in_place) = (widest.max(size), in_place || data == target);
                Input { data, row_stride: down, splat: across == 0 }
            },
        );
        let spacing = spacing.unwrap_or(Spacing::Adjacent);
        way.join &= spacing == Spacing::Adjacent && grid.len * widest > PACKED_BYTES;
        let (row_bytes, arithmetic) = (columns * widest, usize::from(kernel.picos));
        let wasted = (row_bytes.wrapping_neg() % LINE) >> widest.trailing_zeros();
        let distant = exceeds_cache(bytes);
        // A line hides the cost of starting a row, or of rearranging one input's part of it.
        let is_long = row_bytes >= LINE * if spacing == Spacing::Adjacent { 1 } else { moving }
            && wasted * arithmetic <= PACKED_ROW_PICOS.max(columns * arithmetic / 8);
        let is_light = arithmetic == 0 && matches!(kernel.output, DType::F32 | DType::F64);
        let few = if is_light { FEW_LIGHT_ROWS } else { FEW_ROWS };
        let is_quick = (rows <= few || way.join || is_long)
            && spacing.is_quick(kernel.isa, columns, kernel.lanes);
        way.mirror &=
            spacing == Spacing::Reversed && (!is_quick || (distant && row_bytes < STREAMED_BYTES));
        if !is_spaced || !(is_quick || way.mirror) {
            return None;
        }
        let computed = if way.are_equal { columns } else { grid.len };
        let target_stride = (columns * usize::from(sizes.output)) as isize;
        let (stream, prefetch) = (distant && !in_place, distant);
        let span = Span { rows, columns, target, target_stride, inputs, spacing, stream, prefetch };
        let picos = element_picos(bytes, computed * arithmetic);
        Some(Sheet { span, kernel, rows: way, picos })
    }

    /// Whether the call is best left to one thread.
    #[inline(always)]
    pub fn is_short(&self) -> bool {
        is_short(1, self.picos)
    }

    /// # Safety
    /// The span meets its conditions for the kernel.
    #[inline(always)]
    pub unsafe fn run(&self, context: &Context) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe {
            if !self.is_short() {
                return self.share(context);
            }
            self.rows.run(&self.kernel, &self.span);
        }
        Ok(())
    }

    #[inline(never)]
    unsafe fn share(&self, context: &Context) -> Result<()> {
        let Span { rows, columns, .. } = self.span;
        let by_columns = !(self.rows.join || self.rows.mirror)
            && (rows < SHARED_ROWS || columns / SHARED_COLUMNS >= rows);
        // Parts start on whole lines where they can.
        let (extent, unit) = match by_columns {
            true if rows < SHARED_ROWS => (columns, LINE),
            true => (columns, SHARED_COLUMNS),
            false => {
                (rows, if columns <= MOST_JOINED { (rows / SHARED_ROWS).clamp(1, LINE) } else { 1 })
            }
        };
        let part = extent.div_ceil(task_count(self.picos)).next_multiple_of(1 << unit.ilog2());
        // SAFETY: the parts are disjoint. A copy reaches another thread sooner than a reference.
        let sheet = unsafe { Shared::new(*self) };
        context.run_tasks(extent.div_ceil(part), self.picos / 1000, move |tasks| {
            let Sheet { span, kernel, .. } = &*sheet;
            for task in tasks {
                let range = task * part..extent.min((task + 1) * part);
                let part = match by_columns {
                    true => span.part(0..rows, range, kernel.sizes),
                    false => span.part(range, 0..columns, kernel.sizes),
                };
                // SAFETY: the part lies within the caller's span.
                unsafe { sheet.rows.run(kernel, &part) }
            }
            if span.stream {
                axiswise_simd::stream_fence();
            }
            Ok(())
        })
    }
}
