//! The loop of a link that makes a value of each element.

use crate::strip::{Inputs, Reader, Strip, Vectors};
use crate::{Action, access::Source, float::Element};
use axiswise_simd::{prelude::*, *};
use axiswise_span::Spacing;
use std::marker::PhantomData;

/// What a link of a chain of `T` makes of a vector of each input.
pub trait Formula<T: Element>: Inputs<T> {
    /// The values as they lie in memory, and the size of each.
    type Packed<S: Simd>: SimdBase<S>;
    const SIZE: usize;
    const ACTION: Action;

    fn apply<S: Simd>(simd: S, inputs: Vectors<S, T>) -> Self::Packed<S>;
}

/// A formula whose values have the chain's dtype.
pub trait Arithmetic<T: Element>: Formula<T> {
    fn value<S: Simd>(inputs: Vectors<S, T>) -> T::Vector<S>;
}

pub struct Each<T, F, const SPLATS: u8>(PhantomData<(T, F)>);

impl<T: Element, F: Formula<T>, const SPLATS: u8> Kernel for Each<T, F, SPLATS> {
    type Args = Strip;

    #[inline(always)]
    unsafe fn run<S: Simd>(simd: S, strip: &Strip) {
        let Strip { rows, columns, ref inputs, target_stride, .. } = *strip;
        // The gap after a row's last element may not be read.
        let has_gaps = const { matches!(F::Source::SPACING, Spacing::EverySecond) };
        let whole = (columns - usize::from(has_gaps)) / T::LANES * T::LANES;
        let mut ahead = strip.ahead;
        // SAFETY: the strip meets its conditions, and each vector lies within its row or the limit.
        unsafe {
            // The ends of the rows come first, so that what they overrun is written later.
            if whole < columns {
                let (count, limit) = (columns - whole, strip.limit);
                let mut reader = Reader::<S, T, F, SPLATS>::new(simd, inputs, 0);
                let mut target = strip.target.add(whole * F::SIZE);
                // A reversed row may run on into the one before, which saves a shuffle.
                let runs_on = const { matches!(F::Source::SPACING, Spacing::Reversed) }
                    && inputs[0].row_stride == columns as isize * -F::Source::STEP;
                for row in 0..rows {
                    ahead.fetch::<1>();
                    reader.hold_splats();
                    let is_exact = !runs_on || row * columns < T::LANES;
                    let values = F::apply(simd, reader.read(whole, is_exact.then_some(count)));
                    write(target, values, (target.addr() >= limit).then_some(count));
                    reader.next_row();
                    target = target.wrapping_offset(target_stride);
                }
                if whole == 0 {
                    return;
                }
            }
            let mut reader = Reader::<S, T, F, SPLATS>::new(simd, inputs, 0);
            let mut target = strip.target;
            let streamed = if strip.stream { whole & !(VECTOR_BYTES / F::SIZE - 1) } else { 0 };
            for _ in 0..rows {
                reader.hold_splats();
                let mut column = 0;
                macro_rules! until {
                    ($end:expr, $count:literal: $($value:ident $vector:literal)*) => {
                        while column < $end {
                            ahead.fetch::<$count>();
                            $(let $value = F::apply(simd, reader.read(column + $vector * T::LANES, None));)*
                            let first = target.add(column * F::SIZE);
                            if column < streamed {
                                std::hint::cold_path();
                                $(stream(first.add($vector * T::LANES * F::SIZE), $value);)*
                            } else {
                                $(store(first.add($vector * T::LANES * F::SIZE), $value);)*
                            }
                            column += $count * T::LANES;
                        }
                    };
                }
                if const { !F::ACTION.is_long() && register_bytes::<S>() >= 32 } {
                    until!(whole & !(4 * T::LANES - 1), 4: a 0 b 1 c 2 d 3);
                }
                until!(whole, 1: a 0);
                reader.next_row();
                target = target.wrapping_offset(target_stride);
            }
        }
    }
}
