//! Turns the states of a band's folds into their results.

use crate::float::{Element, Float, across, across_one};
use crate::fold::{Direction, Folding, Statistic};
use crate::states::{States, carry_all};
use crate::walk::Band;
use axiswise_dtype::DType;
use axiswise_math::Real;
use axiswise_simd::{prelude::*, *};
use std::{marker::PhantomData, sync::atomic::Ordering::Relaxed};

const DOWN: u8 = Direction::Down as u8;
const ALONG: u8 = Direction::Along as u8;

/// For the band that completes the lanes, whose direction is `D`.
pub struct Close<T, const D: u8>(PhantomData<T>);

impl<T: Element, const D: u8> Kernel for Close<T, D> {
    type Args = Band;

    #[inline(always)]
    unsafe fn run<S: Simd>(simd: S, band: &Band) {
        // SAFETY: the caller's promise.
        unsafe { close::<S, T::Vector<S>, D>(simd, band) }
    }
}

#[inline(always)]
unsafe fn close<S: Simd, V: Float<S>, const D: u8>(simd: S, band: &Band) {
    // SAFETY: the run meets its conditions, and the states have a slot for each lane.
    unsafe {
        let (run, states) = (&*band.run, States::<S, V>::new(simd, band));
        let (folding, rows) = (&*run.folding, band.height);
        let (first, lanes) = match D {
            DOWN => (0, run.columns),
            ALONG => (band.top, band.bottom - band.top),
            _ => (0, 1),
        };
        for (index, fold) in (*run.folds).iter().enumerate() {
            let (statistic, target) = (fold.statistic, run.operands.add(fold.target as usize));
            // Sets the results to `$value`, a vector of `$step` at a time.
            macro_rules! write_all {
                ($step:expr, |$lane:ident, $count:ident| $value:expr) => {{
                    let (target, mut $lane) = ((*target).data.cast_mut(), 0);
                    while $lane < lanes {
                        let $count = $step.min(lanes - $lane);
                        put(target, first + $lane, $value, $count);
                        $lane += $step;
                    }
                }};
            }
            macro_rules! write_sums {
                ($step:expr, $join:path, |$values:ident| $narrowed:expr) => {
                    write_all!($step, |lane, count| {
                        let sums = $join(&states, index, rows, lane, count);
                        let $values = match statistic {
                            Statistic::Variance { correction, roots } => {
                                let drift = $join(&states, index - 1, rows, lane, count);
                                variance::<S, V, _>(
                                    folding,
                                    [drift, sums],
                                    count,
                                    correction,
                                    roots,
                                )
                            }
                            Statistic::Norm => {
                                checked(folding, unless_tiny::<S, V, _>(sums, sums), count).sqrt()
                            }
                            Statistic::Mean => {
                                checked(folding, sums, count) / sums.constant(folding.length)
                            }
                            _ => checked(folding, sums, count),
                        };
                        $narrowed
                    })
                };
            }
            match statistic {
                Statistic::Drift => {}
                Statistic::Peak | Statistic::Max | Statistic::Min => {
                    write_all!(V::LEN, |lane, count| {
                        let keys = join_parts::<S, V, D, false>(&states, index, rows, lane, count);
                        match statistic {
                            Statistic::Peak => keys,
                            _ => keys.value_of_key(matches!(statistic, Statistic::Min)),
                        }
                    })
                }
                _ if !band.carries => {
                    write_sums!(V::LEN, join_parts::<S, V, D, true>, |values| values)
                }
                _ if folding.sums.map_or(V::SINGLE, |dtype| dtype == DType::F32) => {
                    write_sums!(8usize, join_totals::<S, V, D>, |values| f32x8::<S>::shorten(
                        values
                    ))
                }
                _ => write_sums!(8usize, join_totals::<S, V, D>, |values| values),
            }
        }
    }
}

/// # Safety
/// `target` is writable for `count` lanes from `first` on.
#[inline(always)]
unsafe fn put<S: Simd, V: SimdBase<S>>(target: *mut u8, first: usize, values: V, count: usize) {
    // SAFETY: the caller's promise.
    unsafe { store_first(target.add(first * size_of::<V::Element>()), values, count) }
}

/// The sums or the keys of `count` lanes, from their parts alone. A whole run has `rows` parts.
#[inline(always)]
unsafe fn join_parts<S: Simd, V: Float<S>, const D: u8, const ADDS: bool>(
    states: &States<'_, S, V>,
    fold: usize,
    rows: usize,
    lane: usize,
    count: usize,
) -> V {
    let (parts, _) = states.state(fold);
    // SAFETY: the states have those slots.
    unsafe {
        if const { D == DOWN } {
            *parts.add(lane / V::LEN)
        } else if const { D == ALONG } {
            across::<S, V, ADDS>(parts.add(lane), count)
        } else {
            // A sum that is not carried has one row.
            let mut keys = *parts;
            for slot in 1..if ADDS { 1 } else { rows } {
                keys = keys.greater_key(*parts.add(slot));
            }
            across_one::<S, V, ADDS>(keys)
        }
    }
}

/// The sums of `count` lanes, at most eight. It may overwrite their parts.
#[inline(always)]
unsafe fn join_totals<S: Simd, V: Float<S>, const D: u8>(
    states: &States<'_, S, V>,
    fold: usize,
    rows: usize,
    lane: usize,
    count: usize,
) -> f64x8<S> {
    let (parts, totals) = states.state(fold);
    // SAFETY: the states have those slots, and slots come in fours.
    unsafe {
        if const { D == DOWN } {
            let [low, high] = (*parts.add(lane / V::LEN)).carry(*totals.add(lane / V::LEN));
            match V::SINGLE {
                true if lane.is_multiple_of(V::LEN) => low,
                true => high,
                false => low + high,
            }
        } else if const { D == ALONG } {
            let sums = parts.add(lane).cast::<f64x8<S>>();
            for row in 0..count.next_multiple_of(4) {
                let [low, high] = (*parts.add(lane + row)).carry(*totals.add(lane + row));
                *sums.add(row) = low + high;
            }
            across::<S, f64x8<S>, true>(sums, count)
        } else {
            let [low, high] = carry_all(parts, rows, *totals);
            across_one::<S, _, true>(low + high)
        }
    }
}

/// Passes `values` on, and reports a doubt if one of the first `count` is not finite.
#[inline(always)]
unsafe fn checked<S: Simd, W: Float<S>>(folding: &Folding, values: W, count: usize) -> W {
    if (!values.is_finite() & first_lanes::<S, W::Mask>(values.token(), count)).any_true() {
        // SAFETY: the run meets its conditions.
        unsafe { (*folding.doubt).store(true, Relaxed) };
    }
    values
}

/// `values`, or NaN where `squares` that were made in `V` may have lost bits to underflow.
#[inline(always)]
fn unless_tiny<S: Simd, V: Float<S>, W: Float<S>>(squares: W, values: W) -> W {
    let least = squares.constant(if V::SINGLE { 1e-24 } else { 1e-250 });
    let is_tiny = squares.simd_lt(least) & squares.simd_gt(squares.constant(0.0));
    is_tiny.select(squares.constant(f64::NAN), values)
}

/// `V` is the vector in which the deviations were squared. Where the difference cancels, they are
/// a few ulp of the mean, so that all of it is exact.
#[inline(always)]
unsafe fn variance<S: Simd, V: Float<S>, W: Float<S>>(
    folding: &Folding,
    [drift, squares]: [W; 2],
    count: usize,
    correction: f64,
    roots: bool,
) -> W {
    let divisor = drift.constant(folding.length * (folding.length - correction).max(0.0));
    let values = (drift.constant(folding.length) * squares - drift * drift) / divisor;
    // SAFETY: the caller's promise.
    unsafe { checked(folding, unless_tiny::<S, V, W>(squares, values), count) };
    if roots { values.sqrt() } else { values }
}
