//! Quantiles against a sort.

use crate::inputs::*;
use crate::support::{Dice, same};
use axiswise::{Context, DType, Over, QuantileMethod, Quantiles, Scalar, TensorRef, View};

/// Half an ulp, relative to the result.
pub fn rounding(dtype: DType) -> f64 {
    2f64.powi(match dtype {
        DType::BF16 => -8,
        DType::F16 => -11,
        DType::F32 => -24,
        _ => -53,
    })
}

/// Half of the least positive value, or for `f64` all of it.
pub fn underflow(dtype: DType) -> f64 {
    match dtype {
        DType::BF16 => 2f64.powi(-134),
        DType::F16 => 2f64.powi(-25),
        DType::F32 => 2f64.powi(-150),
        _ => f64::from_bits(1),
    }
}

fn agrees(got: Scalar, dtype: DType, sorted: &[Scalar], q: f64, method: QuantileMethod) -> bool {
    if sorted.last().is_none_or(is_nan) {
        return is_nan(&got);
    }
    let position = (sorted.len() - 1) as f64 * q;
    let (lower, higher) = (sorted[position as usize], sorted[position.ceil() as usize]);
    let t = match method {
        QuantileMethod::Lower => return same(got, lower),
        QuantileMethod::Higher => return same(got, higher),
        QuantileMethod::Nearest => return same(got, sorted[position.round_ties_even() as usize]),
        QuantileMethod::Linear => position.fract(),
        QuantileMethod::Midpoint => 0.5,
    };
    let (a, b) = (lower.to_f64(), higher.to_f64());
    let want = if a == b { a } else { a * (1.0 - t) + b * t };
    let slack =
        want.abs() * rounding(dtype) + underflow(dtype) + a.abs().max(b.abs()) * 2f64.powi(-50);
    match want.is_finite() && a != b {
        true => (got.to_f64() - want).abs() <= slack && (a..=b).contains(&got.to_f64()),
        false => got.to_f64() == want || (is_nan(&got) && want.is_nan()),
    }
}

fn check(x: &TensorRef, qs: &[f64], method: QuantileMethod, axes: &[isize], skip_nan: bool) {
    let case = format!("{method:?} {qs:?} of {} over {axes:?}, skipping: {skip_nan}", describe(x));
    let wanted = Quantiles::from(qs).method(method);
    let [result] = everywhere(&case, |context: &Context| match skip_nan {
        true => [context.nanquantile(x, wanted.clone(), axes).unwrap()],
        false => [context.quantile(x, wanted.clone(), axes).unwrap()],
    });
    let (inputs, results) = (lanes(x, axes), lanes(&result, &[0]));
    assert_eq!(inputs.len(), results.len(), "{case}");
    for (mut lane, results) in inputs.into_iter().zip(results) {
        lane.retain(|element| !(skip_nan && is_nan(element)));
        lane.sort_unstable_by(compare_signed);
        for (&q, got) in qs.iter().zip(results) {
            assert!(agrees(got, result.dtype(), &lane, q, method), "{case}: {got} at {q}");
        }
    }
}

#[test]
fn any_dtype_layout_axes_and_method() {
    for seed in 0..600 {
        let dice = &mut Dice::new(seed);
        let input = Input::any(dice, ordered_dtype(seed));
        let x = input.view();
        let axes: Vec<isize> = (0..x.rank() as isize).filter(|_| !dice.one_in(3)).collect();
        let count = dice.pick(&[1, 1, 1, 2, 3, 20]);
        let draw = |_| [0.0, 1.0, 0.5, dice.below(1000) as f64 / 999.0][dice.below(8).min(3)];
        let qs: Vec<f64> = (0..count).map(draw).collect();
        let method =
            if x.is_empty() { QuantileMethod::Linear } else { dice.pick(&QuantileMethod::ALL) };
        check(&x, &qs, method, &axes, !dice.one_in(3));
    }
}

#[test]
fn repeated_lanes_each_get_their_quantiles() -> axiswise::Result<()> {
    let values: Vec<i32> = (0..150).map(|i| i * 37 % 101).collect();
    let x = View::new(&values, &[3, 1, 50])?.broadcast(&[4, 3, 7, 50])?;
    for axes in [&[3][..], &[1], &[0, 3]] {
        check(&x, &[0.3, 0.9], QuantileMethod::Linear, axes, false);
    }
    Ok(())
}

#[test]
fn sorted_and_tied_lanes() {
    let percentiles: Vec<f64> = (0..=100).map(|percent| f64::from(percent) / 100.0).collect();
    for elements in [3000, 150_000].into_iter().flat_map(awkward) {
        let x = View::new(&elements, &[elements.len()]).unwrap();
        for qs in [&[0.5][..], &[0.0, 0.3, 0.8, 1.0], &percentiles] {
            check(&x, qs, QuantileMethod::Linear, &[0], true);
        }
    }
}

#[test]
fn every_short_length_is_sorted() {
    for len in (1..=200).chain([257, 300, 384]) {
        let bytes = Dice::new(len as u64).elements(DType::I32, 25 * len, false);
        let x = View::from_bytes(&bytes, DType::I32, &[len, 25], &[100, 4], 0).unwrap();
        let qs: Vec<f64> = (0..len).map(|rank| rank as f64 / (len - 1).max(1) as f64).collect();
        check(&x, &qs, QuantileMethod::Nearest, &[0], false);
        // For one quantile, only a part is sorted.
        check(&x, &[(len % 11) as f64 / 10.0], QuantileMethod::Linear, &[0], false);
    }
}

#[test]
fn one_nan_in_a_long_lane_is_noticed() {
    let mut elements = awkward(50_000).swap_remove(5);
    elements[31_337] = -f32::NAN;
    for skip_nan in [false, true] {
        check(
            &View::new(&elements, &[50_000]).unwrap(),
            &[0.5],
            QuantileMethod::Lower,
            &[0],
            skip_nan,
        );
    }
}

#[test]
fn interpolation_neither_overflows_nor_invents_nan() {
    let between = |ends: [f64; 2], q: f64| {
        View::new(&ends, &[2]).unwrap().quantile(q, 0).unwrap().item::<f64>().unwrap()
    };
    assert_eq!(between([-f64::MAX, f64::MAX], 0.75), f64::MAX * 0.75 - f64::MAX * 0.25);
    assert_eq!(between([f64::MAX, f64::MAX.next_down().next_down()], 0.5), f64::MAX.next_down());
    assert_eq!(between([1.0, f64::INFINITY], 0.0), 1.0);
    assert_eq!(between([1.0, f64::INFINITY], 0.9), f64::INFINITY);
    assert_eq!(between([-1.0, 1.0 + f64::EPSILON], 0.5), f64::EPSILON / 2.0);
}

#[test]
fn shapes_and_dtypes() -> axiswise::Result<()> {
    let x = View::new(&[3u8; 24], &[2, 3, 4])?;
    assert_eq!(x.median([0, -1])?.shape(), [3]);
    assert_eq!(x.quantile([0.5], Over::axis(1).keepdims(true))?.shape(), [1, 2, 1, 4]);
    assert_eq!(x.quantile([], ..)?.shape(), [0]);
    assert_eq!(x.nanmedian(..)?.dtype(), DType::F64);
    assert_eq!(x.median(Over::all().dtype(DType::F32))?.item::<f32>()?, 3.0);
    assert_eq!(x.quantile(Quantiles::from(0.1).method("nearest".parse()?), 0)?.dtype(), DType::U8);
    assert_eq!(x.astype(DType::F8E5M2)?.median(0)?.dtype(), DType::F32);
    Ok(())
}
