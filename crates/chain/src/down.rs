//! The loop that feeds folds down columns.

use crate::feed::{Feed, each_fold, fours, singles};
use crate::float::{Element, Float, Totals};
use crate::fold::BAND;
use crate::strip::{Reader, Strip};
use axiswise_simd::{prelude::*, *};
use std::marker::PhantomData;

/// For lanes that are columns. A state has a slot for each vector of them: totals, if the sums are
/// carried, and otherwise a part.
pub struct Down<T, F, const SPLATS: u8>(PhantomData<(T, F)>);

impl<T: Element, F: Feed<T>, const SPLATS: u8> Kernel for Down<T, F, SPLATS> {
    type Args = Strip;

    #[inline(always)]
    unsafe fn run<S: Simd>(simd: S, strip: &Strip) {
        let Strip {
            rows,
            columns,
            mut ahead,
            inputs,
            states,
            slot,
            carries,
            scouts,
            mut begins,
            ..
        } = *strip;
        let (vectors, tail, mut top) = (columns / T::LANES, columns % T::LANES, 0);
        macro_rules! next {
            ($reader:ident, $vector:expr, $count:expr) => {{
                let vectors = $reader.read($vector * T::LANES, $count);
                $reader.next_row();
                vectors
            }};
        }
        // With so few rows, the general loop would spend most of its time on choices.
        let is_bare =
            const { !is_compact::<S>() } && rows < 4 && begins && !carries && ahead.is_idle();
        let bare = if is_bare { vectors } else { 0 };
        for vector in 0..bare {
            let mut reader = Reader::<S, T, F, SPLATS>::new(simd, &inputs, 0);
            // SAFETY: the strip meets its conditions.
            unsafe {
                reader.hold_column(vector * T::LANES, None);
                let mut parts = F::identity(simd);
                singles!(parts, rows, ahead, next!(reader, vector, None));
                let parts = F::settle(parts);
                each_fold!(fold => *states[fold].cast::<T::Vector<S>>().add(slot + vector) = parts[fold]);
            }
        }
        while top < rows {
            let height = BAND.min(rows - top);
            macro_rules! column {
                ($vector:expr, $count:expr) => {{
                    let (mut parts, slot) = (F::identity(simd), slot + $vector);
                    let mut reader = Reader::<S, T, F, SPLATS>::new(simd, &inputs, top);
                    reader.hold_column($vector * T::LANES, $count);
                    if scouts {
                        let mut reader = Reader::<S, T, F, SPLATS>::new(simd, &inputs, top);
                        for _ in 0..opaque(height) {
                            reader.scout($vector * T::LANES);
                            reader.next_row();
                        }
                    }
                    singles!(parts, height % 4, ahead, next!(reader, $vector, $count));
                    fours!(parts, height / 4, ahead, next!(reader, $vector, $count));
                    let parts = F::settle(parts);
                    if F::ADDS && carries {
                        each_fold!(fold => {
                            let totals = states[fold].cast::<Totals<S>>().add(slot);
                            *totals = parts[fold].carry(if begins { [f64::zero(simd); 2] } else { *totals })
                        })
                    } else {
                        each_fold!(fold => {
                            let part = states[fold].cast::<T::Vector<S>>().add(slot);
                            *part = if F::ADDS || begins { parts[fold] } else { parts[fold].greater_key(*part) }
                        })
                    }
                }};
            }
            // SAFETY: the strip meets its conditions.
            unsafe {
                for vector in bare..vectors {
                    column!(vector, None);
                }
                if tail > 0 {
                    column!(vectors, Some(tail));
                }
            }
            (top, begins) = (top + BAND, false);
        }
    }
}
