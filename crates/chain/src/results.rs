//! Turns the states of folds into their results.

use crate::float::{Element, Float, Totals, across};
use crate::fold::{Fold, Folding, QUARTER_BYTES, Statistic};
use axiswise_dtype::DType;
use axiswise_math::Real;
use axiswise_simd::{prelude::*, *};
use axiswise_span::Input;
use std::{marker::PhantomData, sync::atomic::Ordering::Relaxed};

/// Some lanes of a run that meets its conditions, which fill the first slots of its states.
pub struct Closing {
    pub folds: *const [Fold],
    pub folding: *const Folding,
    pub operands: *const Input,
    pub state_bytes: usize,
    pub carries: bool,
    pub first: usize,
    pub lanes: usize,
}

/// `DOWN` tells whether the lanes are columns.
pub struct Close<T, const DOWN: bool>(PhantomData<T>);

impl<T: Element, const DOWN: bool> Kernel for Close<T, DOWN> {
    type Args = Closing;

    #[inline(always)]
    unsafe fn run<S: Simd>(simd: S, closing: &Closing) {
        // SAFETY: the caller's promise.
        unsafe { close::<S, T::Vector<S>, DOWN>(simd, closing) }
    }
}

#[inline(always)]
unsafe fn close<S: Simd, V: Float<S>, const DOWN: bool>(simd: S, closing: &Closing) {
    let Closing { state_bytes, carries, first, lanes, .. } = *closing;
    // SAFETY: the run meets its conditions, and the states have a slot for each lane.
    unsafe {
        let folding = &*closing.folding;
        for (index, &Fold { statistic, target }) in (*closing.folds).iter().enumerate() {
            let state = folding.states.add(index * state_bytes).cast_const();
            // Sets the results to `$value`, a vector of `$step` at a time.
            macro_rules! write_all {
                ($step:expr, |$lane:ident, $count:ident| $value:expr) => {{
                    let target = (*closing.operands.add(target as usize)).data.cast_mut();
                    let mut $lane = 0;
                    while $lane < lanes {
                        let $count = $step.min(lanes - $lane);
                        put(target, first + $lane, $value, $count);
                        $lane += $step;
                    }
                }};
            }
            // Lanes beyond the last hold zeros or copies, which raise no doubt of their own.
            macro_rules! write_sums {
                ($statistic:expr, $vector:ty, $join:path, |$values:ident| $narrowed:expr) => {{
                    let length =
                        <$vector>::splat(simd, Default::default()).constant(folding.length);
                    let scale = length.constant(variance_scale($statistic, folding.length));
                    let mut are_finite = length.simd_eq(length);
                    write_all!(<$vector>::LEN, |lane, count| {
                        let sums = $join(simd, state, lane, count);
                        let (checked, $values) = match $statistic {
                            Statistic::Sum => (sums, sums),
                            Statistic::Mean => (sums, sums / length),
                            Statistic::Variance { roots, .. } => {
                                let drift = $join(simd, state.sub(state_bytes), lane, count);
                                // Where this cancels, the deviations are a few ulp of the mean, so
                                // that all of it is exact.
                                let values = (length * sums - drift * drift) * scale;
                                (
                                    unless_tiny::<S, V, _>(sums, values),
                                    if roots { values.sqrt() } else { values },
                                )
                            }
                            _ => (unless_tiny::<S, V, _>(sums, sums), sums.sqrt()),
                        };
                        are_finite &= checked.is_finite();
                        $narrowed
                    });
                    if !are_finite.all_true() {
                        (*folding.doubt).store(true, Relaxed);
                    }
                }};
            }
            match statistic {
                Statistic::Drift => {}
                Statistic::Peak | Statistic::Max | Statistic::Min => {
                    write_all!(V::LEN, |lane, count| {
                        let keys = parts::<S, V, DOWN, false>(simd, state, lane, count);
                        match statistic {
                            Statistic::Peak => keys,
                            _ => keys.value_of_key(matches!(statistic, Statistic::Min)),
                        }
                    })
                }
                // Short columns have few elements for each result, so their loop is kept plain.
                Statistic::Sum if DOWN && !carries => {
                    write_sums!(Statistic::Sum, V, parts::<S, V, DOWN, true>, |values| values)
                }
                _ if !carries => {
                    write_sums!(statistic, V, parts::<S, V, DOWN, true>, |values| values)
                }
                _ if folding.sums.map_or(V::SINGLE, |dtype| dtype == DType::F32) => {
                    write_sums!(statistic, f64x8<S>, totals::<S, V, DOWN>, |values| {
                        f32x8::<S>::shorten(values)
                    })
                }
                _ => write_sums!(statistic, f64x8<S>, totals::<S, V, DOWN>, |values| values),
            }
        }
    }
}

/// # Safety
/// `target` is writable for `count` lanes from `first` on.
#[inline(always)]
unsafe fn put<S: Simd, V: SimdBase<S>>(target: *mut u8, first: usize, values: V, count: usize) {
    // SAFETY: the caller's promise.
    unsafe {
        let target = target.add(first * size_of::<V::Element>());
        match count {
            // A later load can take this from the store, which it cannot from a masked one.
            1 => target.cast::<V::Element>().write_unaligned(values.as_slice()[0]),
            _ => write(target, values, (count < V::LEN).then_some(count)),
        }
    }
}

/// The keys, or the sums that were not carried, of `count` lanes from `lane` on.
///
/// # Safety
/// The state has those.
#[inline(always)]
unsafe fn parts<S: Simd, V: Float<S>, const DOWN: bool, const ADDS: bool>(
    simd: S,
    state: *const u8,
    lane: usize,
    count: usize,
) -> V {
    // SAFETY: the caller's promise.
    unsafe {
        if const { DOWN } {
            *state.cast::<V>().add(lane / V::LEN)
        } else {
            across::<S, V, ADDS>(
                simd,
                state.add(size_of::<Totals<S>>() + lane * QUARTER_BYTES),
                count,
            )
        }
    }
}

/// The same for at most eight sums that were carried.
#[inline(always)]
unsafe fn totals<S: Simd, V: Float<S>, const DOWN: bool>(
    simd: S,
    state: *const u8,
    lane: usize,
    count: usize,
) -> f64x8<S> {
    // SAFETY: the caller's promise.
    unsafe {
        if const { DOWN && !V::SINGLE } {
            let [total, error] = *state.cast::<Totals<S>>().add(lane / V::LEN);
            total + error
        } else {
            parts::<S, f64x8<S>, DOWN, true>(simd, state, lane, count)
        }
    }
}

/// `values`, or NaN where `squares` that were made in `V` may have lost bits to underflow.
#[inline(always)]
fn unless_tiny<S: Simd, V: Float<S>, W: Float<S>>(squares: W, values: W) -> W {
    let least = squares.constant(if V::SINGLE { 1e-24 } else { 1e-250 });
    let is_tiny = squares.simd_lt(least) & squares.simd_gt(squares.constant(0.0));
    is_tiny.select(squares.constant(f64::NAN), values)
}

/// What makes a variance of `length` times the sum of the squared deviations.
#[inline(always)]
fn variance_scale(statistic: Statistic, length: f64) -> f64 {
    let Statistic::Variance { correction, .. } = statistic else { return 1.0 };
    1.0 / (length * (length - correction).max(0.0))
}
