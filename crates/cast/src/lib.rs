//! Conversions between the 17 dtypes.
//!
//! Every cast rounds once. Floats truncate and saturate into integers, with NaN as 0; integers wrap
//! into integers; anything non-zero is true. Complex to real is refused.
#![allow(unsafe_code)]

mod formats;
mod kernels;
mod route;
mod table;
mod wide;

use axiswise_dtype::DType;
use axiswise_simd::{Dispatch, Isa};
use axiswise_span::{Input, Spacing, Span};
pub use formats::{Source, Target};
use route::Route;
use std::mem::MaybeUninit;
pub use table::Table;

/// The conversion from one dtype to another.
#[derive(Clone, Copy)]
pub struct Cast(&'static Route);

/// Looks up a cast. There is none from a complex dtype to a real one other than `bool`.
///
/// Overflow gives infinity, or NaN in `f8e4m3`.
///
/// ```
/// # use axiswise_dtype::DType;
/// let cast = axiswise_cast::cast(DType::F32, DType::U8).unwrap();
/// let (source, mut target) = ([-1.0f32, 2.9, 300.0, f32::NAN], [9u8; 4]);
/// let isa = axiswise_simd::Isa::available().last().unwrap();
/// // SAFETY: both arrays hold four elements of their dtype.
/// unsafe { cast.run(isa, source.as_ptr().cast(), target.as_mut_ptr(), 4) };
/// assert_eq!(target, [0, 2, 255, 0]);
/// ```
#[inline]
pub fn cast(from: DType, to: DType) -> Option<Cast> {
    route::PLAIN[from as usize][to as usize].as_ref().map(Cast)
}

/// Like [`cast`], but overflow and ±∞ give the largest finite value of a float.
#[inline]
pub fn saturating_cast(from: DType, to: DType) -> Option<Cast> {
    route::SATURATING[from as usize][to as usize].as_ref().map(Cast)
}

/// The kernel that copies elements of `dtype` bit for bit.
#[inline]
pub const fn copy_kernel(dtype: DType) -> Dispatch<Span> {
    kernels::COPIES[dtype.size().trailing_zeros() as usize].run
}

/// Elements that pass from one stage of a cast to the next at a time.
const TILE: usize = 512;

#[repr(align(64))]
struct Tile(MaybeUninit<[Widest; TILE]>);

/// The widest dtype between two stages.
type Widest = f64;

impl Cast {
    /// The elements that it reads in a step.
    #[inline]
    pub fn lanes(&self) -> usize {
        match self.0.stages[0] {
            None => self.0.last.lanes.into(),
            Some(_) if self.is_between_bytes() => Table::LANES,
            Some(first) => first.lanes.into(),
        }
    }

    #[inline]
    fn is_between_bytes(&self) -> bool {
        self.0.from.size() == 1 && self.0.to.size() == 1
    }

    /// Converts `count` adjacent elements.
    ///
    /// # Safety
    /// The CPU has `isa`. `source` is readable and `target` writable for `count` elements, at any
    /// alignment. They are either the same elements or share no byte.
    #[inline]
    pub unsafe fn run(&self, isa: Isa, source: *const u8, target: *mut u8, count: usize) {
        // SAFETY: the caller's promise.
        unsafe { self.run_span(isa, &Span::row(count, target, [Input::row(source); 3])) }
    }

    /// Converts the first input of `span`.
    ///
    /// # Safety
    /// The CPU has `isa`, and `span` meets its conditions.
    #[inline]
    pub unsafe fn run_span(&self, isa: Isa, span: &Span) {
        // SAFETY: the caller's promise.
        unsafe {
            match self.0.stages {
                [None, None] => self.0.last.run.call(isa, span),
                _ => self.run_staged(isa, span),
            }
        }
    }

    unsafe fn run_staged(&self, isa: Isa, span: &Span) {
        let Route { from, to, stages, last } = self.0;
        if self.is_between_bytes() && span.rows * span.columns >= Table::REPAID_FROM {
            let mut table = Table::EMPTY;
            // SAFETY: the table is filled with the cast of each byte, and the span is the caller's.
            return unsafe {
                let inputs = [span.inputs[0], table.input(), Input::UNUSED];
                self.run(isa, Table::BYTES.as_ptr(), inputs[1].data.cast_mut(), Table::BYTES.len());
                Table::finish(inputs[1], isa);
                Table::KERNEL.call(isa, &Span { inputs, ..*span })
            };
        }
        let mut tiles = [const { Tile(MaybeUninit::uninit()) }; 2];
        let width = span.columns.clamp(1, TILE);
        let height = if span.rows == 1 { 1 } else { TILE / width };
        let tile_stride = (width * size_of::<Widest>()) as isize;
        for row in (0..span.rows).step_by(height) {
            for column in (0..span.columns).step_by(TILE) {
                let mut part = Span {
                    rows: height.min(span.rows - row),
                    columns: width.min(span.columns - column),
                    target_stride: tile_stride,
                    stream: false,
                    ..*span
                };
                part.inputs[0] = span.input_at(0, row, column, from.size());
                for (stage, tile) in stages.iter().flatten().zip(&mut tiles) {
                    part.target = tile.0.as_mut_ptr().cast();
                    // SAFETY: the part fits the tile, and the input is the span's or a filled tile.
                    unsafe { stage.run.call(isa, &part) };
                    part.inputs[0] = Input::rows(part.target, tile_stride);
                    part.spacing = Spacing::Adjacent;
                }
                part.target = span.target_at(row, column, to.size());
                (part.target_stride, part.stream) = (span.target_stride, span.stream);
                // SAFETY: the part lies within the span.
                unsafe { last.run.call(isa, &part) };
            }
        }
    }
}
