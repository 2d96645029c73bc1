//! Segment reductions and `bincount` against exact sums.

use crate::inputs::*;
use crate::quantile::{rounding, underflow};
use crate::support::{Dice, same};
use axiswise::{Complex, DType, Scalar, SegmentOp, Segments, Tensor, TensorRef, View};

/// Whether `got` is the sum over `divisor`, within the bound.
fn is_close(got: f64, dtype: DType, values: &[f64], divisor: f64) -> bool {
    // A scale at which nothing overflows, and a sum that keeps each step's rounding error.
    let huge = values.iter().any(|value| value.abs() > 1e290);
    let scale = if huge { 2f64.powi(-40) } else { 1.0 };
    let (mut sum, mut error, mut size) = (0.0, 0.0, 0.0);
    for value in values.iter().map(|value| value * scale) {
        let next: f64 = sum + value;
        error += if sum.abs() >= value.abs() { (sum - next) + value } else { (value - next) + sum };
        (sum, size) = (next, size + value.abs());
    }
    let want = if sum.is_finite() { sum + error } else { sum } / divisor / scale;
    let bound = 2f64.powi(if dtype == DType::F64 { -47 } else { -21 }) * size / divisor / scale;
    let rounded = View::new(&[want], &[]).unwrap().astype(dtype).unwrap().scalars().next().unwrap();
    same(got.into(), rounded)
        || (got - want).abs() <= bound + want.abs() * rounding(dtype) + underflow(dtype)
}

fn agrees(op: SegmentOp, got: Scalar, dtype: DType, members: &[Scalar]) -> bool {
    let divisor = if op == SegmentOp::Mean { members.len() as f64 } else { 1.0 };
    let whole = |&x: &Scalar| if let Scalar::Int(x) = x { x } else { x.to_f64() as i128 };
    let part = |of: fn(Complex<f64>) -> f64| -> Vec<f64> {
        members
            .iter()
            .map(|&x| if let Scalar::Complex(z) = x { of(z) } else { x.to_f64() })
            .collect()
    };
    match (op, got) {
        (SegmentOp::Min | SegmentOp::Max, _) if members.iter().any(is_nan) => is_nan(&got),
        (SegmentOp::Min, _) => same(got, members.iter().copied().min_by(compare_signed).unwrap()),
        (SegmentOp::Max, _) => same(got, members.iter().copied().max_by(compare_signed).unwrap()),
        (_, Scalar::Int(got)) => got as u64 == members.iter().map(whole).sum::<i128>() as u64,
        (_, Scalar::Complex(got)) => {
            is_close(got.re, dtype.real(), &part(|z| z.re), divisor)
                && is_close(got.im, dtype.real(), &part(|z| z.im), divisor)
        }
        _ if matches!(members.first(), Some(Scalar::Int(_))) => {
            got.to_f64() == members.iter().map(whole).sum::<i128>() as f64 / divisor
        }
        _ => is_close(got.to_f64(), dtype, &part(|z| z.re), divisor),
    }
}

fn check(op: SegmentOp, x: &TensorRef, ids: &TensorRef, count: usize) {
    let case = format!("{op:?} of {} into {count}", describe(x));
    let initial = matches!(op, SegmentOp::Min | SegmentOp::Max).then(|| match x.dtype() {
        DType::Bool => Scalar::Bool(op == SegmentOp::Min),
        dtype if dtype.is_float() => Scalar::Float(3.0),
        _ => Scalar::Int(3),
    });
    let segments = initial.map_or(count.into(), |value| Segments::from(count).initial(value));
    let [result] =
        everywhere(&case, |context| [context.segment_reduce(op, x, ids, segments).unwrap()]);
    assert_eq!((result.shape()[0], &result.shape()[1..]), (count, &x.shape()[1..]));
    let ids: Vec<usize> = ids.scalars().map(|id| id.to_f64() as usize).collect();
    for (lane, results) in lanes(x, &[0]).into_iter().zip(lanes(&result, &[0])) {
        let mut members = vec![Vec::from_iter(initial); count];
        ids.iter().zip(lane).for_each(|(&id, element)| members[id].push(element));
        for (members, got) in members.iter().zip(results) {
            assert!(agrees(op, got, result.dtype(), members), "{case}: {got} from {members:?}");
        }
    }
}

fn draw_ids(dice: &mut Dice, rows: usize, count: usize) -> Tensor {
    let mut ids: Vec<u32> = (0..rows).map(|_| dice.below(count) as u32).collect();
    if dice.one_in(3) {
        ids.sort_unstable();
    }
    let dtype = dice.pick(&[DType::I64, DType::I64, DType::I32, DType::U16, DType::U64]);
    let ids = View::new(&ids, &[rows]).unwrap().astype(dtype).unwrap();
    if dice.one_in(4) { ids.flip(0).unwrap() } else { ids }
}

#[test]
fn any_operation_dtype_and_layout() {
    for seed in 0..400 {
        let dice = &mut Dice::new(seed);
        let dtype = DType::ALL[seed as usize % DType::ALL.len()];
        let op = dice.pick(&SegmentOp::ALL[..if dtype.is_complex() { 2 } else { 4 }]);
        let input = Input::any(dice, dtype);
        let x = input.view();
        let count = 1 + dice.below((x.shape()[0] / 3 + 2).min(300));
        check(op, &x, &draw_ids(dice, x.shape()[0], count), count);
    }
}

#[test]
fn sums_keep_small_terms_and_do_not_overflow() -> axiswise::Result<()> {
    let ids = |rows| View::new(&[0], &[]).unwrap().broadcast(&[rows]).unwrap();
    let mut ones = vec![1.0f32; 1025];
    ones[0] = 16_777_216.0;
    assert_eq!(
        View::new(&ones, &[1025])?.segment_sum(&ids(1025), 1)?.to_vec::<f32>()?,
        [16_778_240.0]
    );
    let mut ones = vec![1.0f64; 100_001];
    ones[0] = 2f64.powi(53);
    let sum = View::new(&ones, &[100_001])?.segment_sum(&ids(100_001), 1)?;
    assert_eq!(sum.to_vec::<f64>()?, [2f64.powi(53) + 1e5]);
    let huge = View::new(&[1e308, 5e-324, 1e308, 5e-324, -1e308, 5e-324], &[3, 2])?;
    assert_eq!(huge.segment_sum(&ids(3), 1)?.to_vec::<f64>()?, [1e308, 1.5e-323]);
    let mean = View::new(&[u64::MAX; 3], &[3])?.segment_mean(&ids(3), Segments::inferred())?;
    assert_eq!(mean.to_vec::<f64>()?, [u64::MAX as f64]);
    Ok(())
}

#[test]
fn batches_of_rows_keep_the_bound_and_do_not_overflow() {
    // Each later row rounds the first one's sum down by nearly half an ulp, or takes it past the range.
    let columns: [fn(usize) -> f32; 3] = [
        |row| if row == 0 { 1.0 } else { 0.99 * f32::EPSILON / 2.0 },
        |row| [3e38, 3e38, -3e38, -3e38][row % 4],
        |row| row as f32 * 1e-44,
    ];
    for (rows, width) in [(3, 5), (7, 33), (8, 70), (63, 20), (300, 50)] {
        let values: Vec<f32> =
            (0..rows * width).map(|i| columns[i % width % 3](i / width)).collect();
        let ids = View::new(&[1], &[]).unwrap().broadcast(&[rows]).unwrap();
        for dtype in [DType::F32, DType::BF16, DType::F64] {
            let x = View::new(&values, &[rows, width]).unwrap().astype(dtype).unwrap();
            check(SegmentOp::Sum, &x, &ids, 2);
            check(SegmentOp::Mean, &x, &ids, 2);
        }
    }
}

#[test]
fn bincount_counts_and_weighs() {
    for seed in 0..40 {
        let dice = &mut Dice::new(seed);
        let (rows, count) = (dice.pick(&[0, 9, 700, 50_000]), dice.pick(&[1, 10, 3000]));
        let (ids, minlength) = (draw_ids(dice, rows, count), dice.pick(&[0, 20]));
        let weights: Vec<f32> = (0..rows).map(|_| dice.below(99) as f32 / 4.0).collect();
        let (mut counts, mut sums) = (vec![0; minlength], vec![0.0; minlength]);
        for (id, &weight) in ids.scalars().map(|id| id.to_f64() as usize).zip(&weights) {
            counts.resize(counts.len().max(id + 1), 0);
            sums.resize(counts.len(), 0.0);
            counts[id] += 1;
            sums[id] += f64::from(weight);
        }
        let weights = View::new(&weights, &[rows]).unwrap();
        let [plain, weighted] = everywhere("bincount", |context| {
            [None, Some(&*weights)]
                .map(|weights| context.bincount(&ids, weights, minlength).unwrap())
        });
        assert_eq!(plain.to_vec::<i64>().unwrap(), counts);
        assert_eq!(weighted.to_vec::<f64>().unwrap(), sums);
    }
}
