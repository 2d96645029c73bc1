//! What the loop of a link is asked to do, and how it reads its inputs.

use crate::link::{MOST_FOLDS, MOST_INPUTS};
use crate::{access::Source, ahead::Fetcher, float::Element};
use axiswise_simd::{Simd, VECTOR_BYTES, prefetch};
use axiswise_span::Input;
use std::marker::PhantomData;

/// A link's work on some rows and columns, of which there is at least one.
///
/// To run it, the inputs hold those elements, and are splats where the loop takes one. The target
/// or the states have room for its values, and its fetcher is valid.
#[derive(Clone, Copy)]
pub struct Strip {
    pub rows: usize,
    pub columns: usize,
    pub inputs: [Input; MOST_INPUTS],
    pub ahead: Fetcher,
    pub target: *mut u8,
    pub target_stride: isize,
    /// The last store of a row may be of a whole vector if it starts before this address.
    pub limit: usize,
    /// Whether stores bypass the caches. Each row of the target then starts a cache line.
    pub stream: bool,
    pub states: [*mut u8; MOST_FOLDS],
    /// The first of its slots in each state.
    pub slot: usize,
    /// Whether its first lanes start here, so that their states hold nothing yet.
    pub begins: bool,
    /// The first of its rows that ends a lane. Each later one does too.
    pub ends_from: usize,
    /// Whether the lanes are too long to be summed in the chain's dtype alone.
    pub carries: bool,
    /// Whether a loop down the rows prefetches along them.
    pub scouts: bool,
}

/// Reads the inputs `I` of a strip. A bit of `SPLATS` marks each that is the same for every vector
/// of a loop, and so is loaded once.
pub struct Reader<S: Simd, T: Element, I, const SPLATS: u8> {
    simd: S,
    /// Where each stands, and the bytes to its next row.
    starts: [*const u8; MOST_INPUTS],
    strides: [isize; MOST_INPUTS],
    held: Vectors<S, T>,
    inputs: PhantomData<I>,
}

/// One for each input.
pub type Vectors<S, T> = [<T as Element>::Vector<S>; MOST_INPUTS];

/// `[$value, ..]` for the first `$count` inputs, and `$unused` for the others.
macro_rules! by_input {
    ($count:expr, |$input:ident| $value:expr, $unused:expr) => {
        by_input!($count, $input, $value, $unused, 0 1 2 3 4)
    };
    ($count:expr, $input:ident, $value:expr, $unused:expr, $($index:literal)*) => {
        [$(if const { $index < $count } { const $input: usize = $index; $value } else { $unused }),*]
    };
}

/// How many inputs a loop has, and how they lie.
pub trait Inputs<T: Element> {
    const COUNT: usize;
    /// A bit for each that is a constant in every loop.
    const CONSTANTS: u8;
    type Source: Source<T>;
    type Splats: Source<T>;
}

/// To call an unsafe method, the elements that it loads are readable.
impl<S: Simd, T: Element, I: Inputs<T>, const SPLATS: u8> Reader<S, T, I, SPLATS> {
    /// At the start of `row`.
    #[inline(always)]
    pub fn new(simd: S, inputs: &[Input; MOST_INPUTS], row: usize) -> Self {
        let strides = by_input!(
            I::COUNT,
            |N| if const { I::CONSTANTS >> N & 1 == 1 } { 0 } else { inputs[N].row_stride },
            0
        );
        let starts = by_input!(
            I::COUNT,
            |N| inputs[N].data.wrapping_offset(row as isize * strides[N]),
            std::ptr::null()
        );
        Reader { simd, starts, strides, held: [T::zero(simd); MOST_INPUTS], inputs: PhantomData }
    }

    #[inline(always)]
    pub fn next_row(&mut self) {
        let Reader { starts, strides, .. } = *self;
        self.starts = by_input!(I::COUNT, |N| starts[N].wrapping_offset(strides[N]), starts[0]);
    }

    /// Prefetches the inputs, a few cache lines after `column`.
    #[inline(always)]
    pub fn scout(&self, column: usize) {
        let offset = column * I::Source::STEP as usize + 4 * VECTOR_BYTES;
        for (input, start) in self.starts[..I::COUNT].iter().enumerate() {
            if SPLATS >> input & 1 == 0 {
                prefetch(start.wrapping_add(offset));
            }
        }
    }

    /// Loads the row's splats.
    #[inline(always)]
    pub unsafe fn hold_splats(&mut self) {
        self.held = by_input!(
            I::COUNT,
            |N| match const { SPLATS >> N & 1 == 1 } {
                // SAFETY: the caller's promise.
                true => unsafe { I::Splats::splat(self.simd, self.starts[N]) },
                false => self.held[0],
            },
            self.held[0]
        );
    }

    /// For a loop down the rows: loads the vectors that stand for all of them.
    #[inline(always)]
    pub unsafe fn hold_column(&mut self, column: usize, count: Option<usize>) {
        // SAFETY: the caller's promise.
        self.held = unsafe { self.load::<true>(column, count) };
    }

    /// A vector of each input from `column` on, or its first `count` lanes and zeros.
    #[inline(always)]
    pub unsafe fn read(&self, column: usize, count: Option<usize>) -> Vectors<S, T> {
        // SAFETY: the caller's promise.
        unsafe { self.load::<false>(column, count) }
    }

    #[inline(always)]
    unsafe fn load<const HELD: bool>(&self, column: usize, count: Option<usize>) -> Vectors<S, T> {
        let offset = column as isize * I::Source::STEP;
        by_input!(
            I::COUNT,
            |N| if const { (SPLATS >> N & 1 == 1) == HELD } {
                // SAFETY: the caller's promise.
                unsafe { I::Source::read(self.simd, self.starts[N].wrapping_offset(offset), count) }
            } else {
                self.held[N]
            },
            self.held[0]
        )
    }
}
