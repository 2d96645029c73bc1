//! Inputs on which popular libraries go wrong, along every kind of axis.

use crate::support::{CONTEXTS, same};
use axiswise::{
    Complex, DType, DType::*, Element, Order, Over, Reduction, Reduction::*, Result, Scalar,
    Tensor, View,
};

/// Reduces `lane` alone, and as every row and every column of narrow and wide matrices.
#[track_caller]
fn everywhere<T: Element>(
    op: Reduction,
    dtype: DType,
    lane: &[T],
    accept: impl Fn(Scalar) -> bool,
) {
    let lane = View::new(lane, &[lane.len()]).unwrap().astype(dtype).unwrap();
    for copies in [1, 3, 70] {
        let repeated = lane.view().broadcast(&[copies, lane.len()]).unwrap();
        for order in [Order::RowMajor, Order::ColumnMajor] {
            let x = repeated.copy(order).unwrap();
            for context in CONTEXTS.iter() {
                for got in context.reduce(op, &x, 1).unwrap().scalars() {
                    assert!(
                        accept(got),
                        "{op} of {dtype} gave {got} for {copies} lanes, {order:?}, {context:?}"
                    );
                }
            }
        }
    }
}

fn exactly(want: f64) -> impl Fn(Scalar) -> bool {
    move |got| same(got, Scalar::Float(want))
}

fn near(want: f64, relative: f64) -> impl Fn(Scalar) -> bool {
    move |got| (got.to_f64() - want).abs() <= relative * want.abs()
}

#[test]
fn sums_do_not_stall() {
    let ones_after_large = [&[2f64.powi(24)][..], &[1.0; 1024]].concat();
    everywhere(Sum, F32, &ones_after_large, near(16_778_240.0, 2f64.powi(-21)));
    everywhere(Sum, BF16, &[1.0; 640], exactly(640.0));
    everywhere(Sum, F8E4M3, &[1.0; 640], exactly(640.0));
    everywhere(Sum, I64, &[1i64 << 53, 1], |got| got == Scalar::Int((1 << 53) + 1));
    everywhere(Mean, U64, &[u64::MAX; 100], exactly(u64::MAX as f64));
    everywhere(Mean, I64, &[i64::MAX, i64::MAX, i64::MIN, i64::MIN, 7], exactly(1.0));
}

#[test]
fn no_length_rounds_a_sum_too_often() {
    // Each one is lost that meets the large element alone, so the error counts the roundings.
    for ones in 1..130 {
        let lane = [&[2f64.powi(24)][..], &vec![1.0; ones]].concat();
        everywhere(Sum, F32, &lane, near(2f64.powi(24) + ones as f64, 2f64.powi(-21)));
    }
}

#[test]
fn nothing_overflows_or_underflows_on_the_way() {
    everywhere(Std, F16, &[-300.0, 300.0], exactly(300.0));
    everywhere(Mean, F32, &[3e38f32; 200], exactly(3e38f32.into()));
    everywhere(Mean, F64, &[1.5e308; 2], exactly(1.5e308));
    everywhere(Prod, F32, &[2.0, 0.5].repeat(4096), exactly(1.0));
    everywhere(Prod, F64, &[2f64.powi(1000), 2f64.powi(-1000)].repeat(500), exactly(1.0));
    let sinking = [[2f64.powi(-200); 40], [2f64.powi(200); 40]].concat();
    everywhere(Prod, F64, &sinking, exactly(1.0));
    let turns =
        [Complex::new(0.0, 2f64.powi(700)), Complex::new(0.0, -(2f64.powi(-700)))].repeat(99);
    everywhere(Prod, Complex128, &turns, |got| got == Scalar::Complex(Complex::new(1.0, 0.0)));
    for (dtype, exponent) in
        [(F32, 70), (F32, -90), (F32, -140), (F64, 1000), (F64, -1000), (BF16, 100)]
    {
        let unit = 2f64.powi(exponent);
        everywhere(Norm, dtype, &[3.0 * unit, 4.0 * unit], exactly(5.0 * unit));
        everywhere(Std, dtype, &[-unit, 3.0 * unit], exactly(2.0 * unit));
    }
}

#[test]
fn variance_ignores_the_offset() {
    everywhere(Var, F32, &[1e6, 1e6 + 1.0, 1e6 + 2.0], exactly((2f32 / 3.0).into()));
    everywhere(
        Var,
        F64,
        &[1e9 - 0.75, 1e9 + 0.25, 1e9 + 0.5].repeat(3000),
        near(0.875 / 3.0, 2f64.powi(-40)),
    );
    for repeats in [1, 11, 3000] {
        let ulp_apart = [1e7, 1e7, 1e7 + 1.0].repeat(repeats);
        everywhere(Var, F32, &ulp_apart, near(2.0 / 9.0, 2f64.powi(-18)));
    }
    everywhere(Var, I64, &[i64::MAX, i64::MAX - 2], exactly(1.0));
    everywhere(Var, U64, &[u64::MAX, u64::MAX - 2].repeat(300), exactly(1.0));
    for dtype in [BF16, F32, F64, Complex64] {
        everywhere(Var, dtype, &[0.1; 1001], exactly(0.0));
    }
}

#[test]
fn variance_follows_a_mean_that_moves() {
    for (step, length) in [(0.25, 2_100), (3.0, 2_100), (4096.0, 5_000), (-1e6, 1_090)] {
        let lane = [[-1.0, 1.0].repeat(length / 2), [step - 1.0, step + 1.0].repeat(length / 2)];
        for dtype in [F32, F64] {
            everywhere(Var, dtype, &lane.concat(), near(1.0 + step * step / 4.0, 2f64.powi(-18)));
        }
    }
    let ramp: Vec<f64> = (0..4_000).map(f64::from).collect();
    everywhere(Var, F32, &ramp, near((16e6 - 1.0) / 12.0, 2f64.powi(-18)));
}

#[test]
fn nans_and_zeros_have_their_order() {
    for dtype in DType::ALL.into_iter().filter(|dtype| dtype.is_float()) {
        for nan in [f64::NAN, -f64::NAN] {
            for op in [Max, Min] {
                everywhere(op, dtype, &[2.0, nan, 7.0, nan], exactly(nan));
            }
            for op in [ArgMax, ArgMin] {
                everywhere(op, dtype, &[2.0, nan, 7.0, -nan], |got| got == Scalar::Int(1));
            }
            everywhere(NanMax, dtype, &[nan, -2.0, nan], exactly(-2.0));
            everywhere(NanMin, dtype, &[nan, nan], exactly(nan));
        }
        everywhere(Max, dtype, &[-0.0, 0.0, -0.0], exactly(0.0));
        everywhere(Min, dtype, &[0.0, -0.0, 0.0], exactly(-0.0));
        everywhere(ArgMax, dtype, &[-1.0, -0.0, 0.0], |got| got == Scalar::Int(1));
    }
    everywhere(NanArgMax, F32, &[f32::NAN, f32::NEG_INFINITY], |got| got == Scalar::Int(1));
}

#[test]
fn a_long_lane_gives_its_first_extreme() {
    let is = |index: usize| move |got| got == Scalar::Int(index as _);
    for dtype in [U8, I16, F8E4M3, BF16, F32, I64, F64] {
        for (first, second) in [(0, 9_000), (2_047, 2_048), (5_000, 9_100), (9_101, 9_102)] {
            let lane = |others: f64, tied: [f64; 2]| {
                let mut lane = vec![others; 9_103];
                [lane[first], lane[second]] = tied;
                lane
            };
            everywhere(ArgMin, dtype, &lane(7.0, [2.0, 2.0]), is(first));
            everywhere(ArgMax, dtype, &lane(1.0, [2.0, 3.0]), is(second));
            if dtype.is_float() {
                everywhere(ArgMax, dtype, &lane(-1.0, [-0.0, 0.0]), is(first));
                everywhere(ArgMin, dtype, &lane(1.0, [f64::NAN, -f64::NAN]), is(first));
                everywhere(NanArgMax, dtype, &lane(f64::NAN, [-3.0, -2.0]), is(second));
            }
        }
    }
}

#[test]
fn positions_run_on_through_reversed_rows() -> Result<()> {
    let mut values = vec![0u8; 300 * 101];
    (values[150 * 101 + 7], values[150 * 101 + 9], values[299 * 101]) = (9, 9, 9);
    let x = View::new(&values, &[300, 101])?.flip(1)?;
    assert_eq!(x.argmax(..)?.item::<i64>()?, 150 * 101 + 91);
    Ok(())
}

#[test]
fn a_broadcast_of_any_length_takes_no_time() -> Result<()> {
    let x = View::new(&[1i32, 5, 3], &[3])?.broadcast(&[1 << 20, 1 << 30, 3])?;
    assert_eq!(x.sum(..)?.item::<i64>()?, 9 << 50);
    assert_eq!(x.mean(..)?.item::<f64>()?, 3.0);
    assert_eq!(x.var([0, 1])?.to_vec::<f64>()?, [0.0; 3]);
    assert_eq!(x.argmax(..)?.item::<i64>()?, 1);
    assert_eq!(x.max([1, 2])?.to_vec::<i32>()?, vec![5; 1 << 20]);
    Ok(())
}

#[test]
fn any_and_all_see_the_last_element() -> Result<()> {
    for at in [0, 255, 256, 500_000, 999_999] {
        let mut flags = vec![0u8; 1_000_000];
        flags[at] = 2;
        let x = Tensor::from_vec(flags, &[1_000_000])?;
        assert!(x.any(..)?.item::<bool>()?);
        let others = x.logical_not()?;
        assert!(!others.all(Over::all())?.item::<bool>()?);
        assert!(!others.min(..)?.item::<bool>()?);
        assert!(x.astype(Bool)?.max(..)?.item::<bool>()?);
        assert_eq!(others.prod(..)?.item::<i64>()?, 0);
        assert!(!x.any(Over::all().mask(&others))?.item::<bool>()?);
        assert!(others.min(Over::all().mask(&others).initial(true))?.item::<bool>()?);
    }
    Ok(())
}

#[test]
fn a_result_follows_its_inputs_memory_order() -> Result<()> {
    let x = Tensor::zeros(F32, &[2, 3, 4])?;
    assert!(x.sum(1)?.is_contiguous(Order::RowMajor));
    assert_eq!(x.view().transpose().sum(1)?.byte_strides(), [4, 16]);
    Ok(())
}

#[test]
fn spreads_of_integers_keep_their_digits_far_from_zero() {
    for length in [2, 9, 200, 70_000] {
        let (count, tight) = (length as f64, 2f64.powi(-40));
        let ends = [(U8, 255), (I8, -127), (U16, 65_535), (I32, i32::MAX.into()), (I64, i64::MAX)];
        for (dtype, value) in ends {
            let lane = [&[value - 1][..], &vec![value; length - 1]].concat();
            everywhere(Var, dtype, &lane, near((count - 1.0) / (count * count), tight));
            everywhere(Var, dtype, &lane[1..], exactly(0.0));
            let norm = (value as f64).abs() * (count - 1.0).sqrt();
            everywhere(Norm, dtype, &lane[1..], near(norm, tight));
        }
    }
    everywhere(Std, I64, &[i64::MIN, i64::MAX], near(2f64.powi(63), 1e-15));
    everywhere(Std, U64, &[0, u64::MAX], near(2f64.powi(63), 1e-15));
}

#[test]
fn the_first_of_equal_extremes_wins_at_any_place() {
    for first in [0, 1, 15, 16, 17, 500, 1022, 1028] {
        let lane: Vec<i8> = (0..1030).map(|at| i8::from(at >= first)).collect();
        for dtype in [U8, BF16, F32, I64] {
            everywhere(ArgMax, dtype, &lane, |got| got == Scalar::Int(first));
        }
    }
}

#[test]
fn a_product_is_nan_only_if_its_factors_say_so() {
    for pairs in [4, 400] {
        let lane = [1e30, 1e-30].repeat(pairs);
        let both_ways = [&lane[..], &[0.0]].concat();
        everywhere(Prod, F32, &both_ways, exactly(0.0));
        everywhere(Prod, F64, &[[1e300, 1e-300].repeat(pairs), vec![0.0]].concat(), exactly(0.0));
        everywhere(Prod, F32, &[&lane[..], &[f64::NAN]].concat(), exactly(f64::NAN));
    }
}
