//! The loop that feeds folds along rows.

use crate::feed::{Feed, Kind, each_fold, fours, singles};
use crate::float::{Element, Float, Totals};
use crate::fold::{FEW_VECTORS, QUARTER_BYTES, STRETCH};
use crate::link::MOST_FOLDS;
use crate::strip::{Reader, Strip};
use axiswise_simd::{prelude::*, *};
use std::marker::PhantomData;

/// For lanes that are rows, or the whole run. A state has the totals of an unfinished lane, and then
/// a slot for each lane, which takes a quarter of a vector.
pub struct Along<T, F, const SPLATS: u8>(PhantomData<(T, F)>);

impl<T: Element, F: Feed<T>, const SPLATS: u8> Kernel for Along<T, F, SPLATS> {
    type Args = Strip;

    #[inline(always)]
    unsafe fn run<S: Simd>(simd: S, strip: &Strip) {
        let Strip { rows, columns, mut ahead, states, ends_from, carries, .. } = *strip;
        let (vectors, tail) = (columns / T::LANES, columns % T::LANES);
        let (identity, nothing) = (F::identity(simd), [[f64::zero(simd); 2]; MOST_FOLDS]);
        let (mut parts, mut totals) = (identity, nothing);
        let mut reader = Reader::<S, T, F, SPLATS>::new(simd, &strip.inputs, 0);
        let mut slot = size_of::<Totals<S>>() + strip.slot * QUARTER_BYTES;
        // SAFETY: the strip meets its conditions.
        unsafe {
            macro_rules! tail {
                () => {{
                    ahead.fetch::<1>();
                    let mut terms = F::terms(reader.read(vectors * T::LANES, Some(tail)));
                    if const { SPLATS != 0 || matches!(F::KIND, Kind::Keys) } {
                        let counted =
                            first_lanes::<S, <T::Vector<S> as SimdBase<S>>::Mask>(simd, tail);
                        for term in &mut terms {
                            *term = counted.select(*term, identity[0]);
                        }
                    }
                    terms
                }};
            }
            macro_rules! next {
                ($column:ident) => {{
                    $column += T::LANES;
                    reader.read($column - T::LANES, None)
                }};
            }
            macro_rules! end_lane {
                ($parts:expr) => {{
                    let settled = F::settle($parts);
                    each_fold!(fold => settled[fold].store_quarter(F::ADDS, states[fold].add(slot)));
                    slot += QUARTER_BYTES;
                }};
            }
            if vectors <= FEW_VECTORS && ends_from == 0 && strip.begins && !carries {
                for _ in 0..rows {
                    reader.hold_splats();
                    let mut parts = identity;
                    let mut column = 0;
                    singles!(parts, vectors, ahead, next!(column));
                    end_lane!(if tail > 0 { F::join(parts, tail!()) } else { parts });
                    reader.next_row();
                }
                return;
            }

            if !strip.begins {
                match const { F::ADDS } {
                    true => each_fold!(fold => totals[fold] = *states[fold].cast()),
                    false => parts[0] = *states[0].cast(),
                }
            }
            macro_rules! carry {
                () => {{
                    let settled = F::settle(std::mem::replace(&mut parts, identity));
                    each_fold!(fold => totals[fold] = settled[fold].carry_along(totals[fold]))
                }};
            }
            for index in 0..rows {
                reader.hold_splats();
                let (mut left, mut column) = (vectors, 0);
                loop {
                    let count = if F::ADDS { STRETCH.min(left) } else { left };
                    fours!(parts, count / 4, ahead, next!(column));
                    left -= count;
                    if !F::ADDS || left == 0 && (count < STRETCH || tail == 0) {
                        break;
                    }
                    carry!();
                }
                if vectors % 4 + tail > 0 {
                    let mut rest = if tail > 0 { tail!() } else { identity };
                    singles!(rest, vectors % 4, ahead, next!(column));
                    parts = F::join(parts, rest);
                }
                reader.next_row();
                if F::ADDS && carries {
                    carry!();
                    if index >= ends_from {
                        each_fold!(fold => {
                            let [low, high] = totals[fold];
                            (low + high).store_quarter(true, states[fold].add(slot))
                        });
                        (totals, slot) = (nothing, slot + QUARTER_BYTES);
                    }
                } else if F::ADDS || index >= ends_from {
                    end_lane!(std::mem::replace(&mut parts, identity));
                }
            }
            if ends_from >= rows {
                match const { F::ADDS } {
                    true => each_fold!(fold => *states[fold].cast() = totals[fold]),
                    false => *states[0].cast() = parts[0],
                }
            }
        }
    }
}
