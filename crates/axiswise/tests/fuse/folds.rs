//! Reductions within chains keep their bounds, on every way that a pass can take.

use crate::support::{CONTEXTS, Dice, Stored, assert_same};
use crate::{matrix, placeholder, wave};
use axiswise::{Context, DType, Expr, Over, Program, Reduction, Result, Tensor, TensorRef};

/// Lanes that fit a tile and lanes that do not, along and across rows of every kind of block.
fn shapes() -> Vec<Vec<usize>> {
    let matrices =
        [[5, 7], [9, 80], [70, 81], [8, 500], [300, 23], [700, 300], [3, 70_001], [40_001, 3]];
    matrices
        .iter()
        .map(|shape| shape.to_vec())
        .chain([vec![4, 5, 60, 70], vec![30, 17, 200]])
        .collect()
}

/// `op` of `x`, behind a step that changes no value, with the same bits in every context.
fn fused(op: Reduction, x: &TensorRef, over: Over<'static>, case: &str) -> Result<Tensor> {
    let input = placeholder("x", x.dtype(), x.shape());
    let result = (&input * 1.0).reduce(op, over);
    let wide = if x.dtype() == DType::F64 { DType::F64 } else { DType::F32 };
    let program = Program::new([&input], [result.astype(wide)])?;
    let got = CONTEXTS[0].run_one(&program, &[x.into()])?;
    for context in CONTEXTS.iter() {
        assert_same(&*context.run_one(&program, &[x.into()])?, &got, case);
    }
    Ok(got)
}

fn assert_within(got: &TensorRef, want: &TensorRef, bound: &TensorRef, case: &str) -> Result<()> {
    let error = (got.astype(DType::F64)? - want)?.abs()?;
    assert!(error.less_equal(bound)?.all(..)?.item::<bool>()?, "{got:?} for {want:?} in {case}");
    Ok(())
}

#[test]
fn folds_meet_their_bounds_on_any_layout() -> Result<()> {
    use Reduction::*;
    for seed in 0..400 {
        let mut dice = Dice::new(seed);
        let (dtype, shape) = (
            dice.pick(&[DType::F32, DType::F32, DType::F64, DType::BF16]),
            &shapes()[seed as usize % 10],
        );
        let (mut stored, offset) =
            (Stored::random(&mut dice, dtype, shape, false), dice.pick(&[0.0, -3.0, 1e6]));
        Context::global()?
            .copy_into((wave(shape) + offset)?.astype(dtype)?, &mut stored.view_mut())?;
        let axes: Vec<isize> = (0..shape.len() as isize).filter(|_| dice.one_in(2)).collect();
        let (op, x) = (dice.pick(&[Sum, Mean, Max, Min, Var, Std, Norm]), stored.view());
        let over = Over::axes(&axes);
        let case = format!("seed {seed}: {op:?} of {dtype} {shape:?} over {axes:?}");
        let (got, wide) = (fused(op, &x, over, &case)?, x.astype(DType::F64)?);
        let want = wide.reduce(op, over)?;
        let exponents = if dtype == DType::F64 { [-47, -40] } else { [-21, -18] };
        let bound = match op {
            Sum | Mean => wide.abs()?.reduce(op, over)? * 2f64.powi(exponents[0]),
            Var | Std | Norm => &want * 2f64.powi(exponents[1]),
            _ => &want * 0.0,
        };
        assert_within(&got, &want, &*bound?.abs()?, &case)?;

        // The byte order changes no bit.
        let mut other = stored.clone();
        other.swapped = !other.swapped;
        Context::global()?.copy_into(&x, &mut other.view_mut())?;
        assert_same(&*fused(op, &other.view(), over, &case)?, &got, &case);
    }
    Ok(())
}

/// Calls `check` with tensors whose lanes along `axis` repeat `pattern`, of many lengths and counts.
fn for_each_lane(
    pattern: &[f64],
    dtype: DType,
    check: impl Fn(&Tensor, isize, &str) -> Result<()>,
) -> Result<()> {
    for (repeats, count) in [(1, 1), (1, 300), (9, 20), (40, 9), (400, 70), (30_000, 2)] {
        let lane =
            Tensor::from_vec(pattern.repeat(repeats), &[pattern.len() * repeats])?.astype(dtype)?;
        let rows = Tensor::from_vec(vec![1.0f32; count], &[count, 1])?;
        let along = (&rows * &lane)?;
        let down = Tensor::from_vec(
            along.view().transpose().astype(DType::F64)?.to_vec::<f64>()?,
            &[lane.len(), count],
        )?;
        for (x, axis) in [(along, 1), (down.astype(dtype)?, 0)] {
            check(&x, axis, &format!("{pattern:?} in {dtype} {:?} along {axis}", x.shape()))?;
        }
    }
    Ok(())
}

#[test]
fn folds_stay_in_range_and_keep_special_values() -> Result<()> {
    use Reduction::*;
    for (dtype, huge, tiny) in [(DType::F32, 3e38, 1e-30), (DType::F64, 1.7e308, 1e-200)] {
        let (nan, infinity) = (f64::NAN, f64::INFINITY);
        let cases = [
            (Mean, vec![huge, huge], huge),
            (Mean, [[huge; 64], [-huge / 2.0; 64]].concat()[32..96].to_vec(), huge / 4.0),
            (Sum, vec![1.0, infinity], infinity),
            (Sum, vec![-infinity, infinity, 1.0], nan),
            (Std, vec![huge, -huge], huge),
            (Std, vec![tiny, -tiny], tiny),
            (Std, vec![0.1; 3], 0.0),
            (Std, vec![0.0; 3], 0.0),
            (Var, vec![1e6, 1e6 + 1.0, 1e6 + 2.0], 2.0 / 3.0),
            (Var, vec![16_777_214.0, 16_777_215.0, 16_777_215.0], 2.0 / 9.0),
            (Max, vec![2.0, -nan, 7.0], nan),
            (Min, vec![2.0, nan, -7.0], nan),
            (Max, vec![-0.0, 0.0, -1.0], 0.0),
            (Min, vec![0.0, -0.0, 1.0], -0.0),
            (Max, vec![-infinity; 2], -infinity),
        ];
        for (op, pattern, want) in cases {
            for_each_lane(&pattern, dtype, |x, axis, case| {
                for got in
                    fused(op, x, Over::axis(axis), case)?.astype(DType::F64)?.to_vec::<f64>()?
                {
                    let is_close =
                        (got / want - 1.0).abs() < 1e-6 || got.to_bits() == want.to_bits();
                    assert!(
                        is_close || got.is_nan() && want.is_nan(),
                        "{op:?} is {got} for {case}"
                    );
                }
                Ok(())
            })?;
        }
    }
    Ok(())
}

#[test]
fn norms_neither_overflow_nor_underflow() -> Result<()> {
    for (dtype, scale) in
        [(DType::F32, 70), (DType::F32, -90), (DType::F64, 600), (DType::F64, -600)]
    {
        let scale = 2f64.powi(scale);
        for_each_lane(&[3.0 * scale, -4.0 * scale], dtype, |x, axis, case| {
            let want = 5.0 * scale * (x.shape()[axis as usize] as f64 / 2.0).sqrt();
            let got = fused(Reduction::Norm, x, Over::axis(axis), case)?.astype(DType::F64)?;
            assert!(
                got.to_vec::<f64>()?.iter().all(|got| (got / want - 1.0).abs() < 1e-6),
                "{case}"
            );
            Ok(())
        })?;
    }
    Ok(())
}

#[test]
fn the_greatest_magnitude_keeps_nan() -> Result<()> {
    for_each_lane(&[-3.0, -f64::NAN, 2.0], DType::F32, |x, axis, case| {
        assert_same(&*x.lazy().abs().max(axis).eval()?, &*x.abs()?.max(axis)?, case);
        Ok(())
    })
}

#[test]
fn many_tiny_axes_in_two_orders() -> Result<()> {
    let shape = [2, 3, 2, 4, 2, 3, 2, 2, 3, 2];
    for seed in 0..40 {
        let mut dice = Dice::new(seed);
        let stored = [(); 2].map(|()| Stored::random(&mut dice, DType::I16, &shape, false));
        let ([x, y], axes) = (
            stored.each_ref().map(Stored::view),
            (0..10).filter(|_| seed % 4 == 0 || dice.one_in(2)),
        );
        let axes: Vec<isize> = axes.collect();
        let (over, case) = (Over::axes(&axes), format!("seed {seed}"));
        let lazy = (x.lazy() - &y).astype(DType::F32);
        let [sum, max] =
            Context::global()?.evaluate([(x.lazy() - &y).sum(over), lazy.max(over)])?;
        let eager = (&x - &y)?;
        assert_same(&sum, &*eager.sum(over)?, &case);
        assert_same(&max, &*eager.max(over)?.astype(DType::F32)?, &case);
    }
    Ok(())
}

#[test]
fn operands_in_opposite_orders() -> Result<()> {
    // Small integers, whose sums are exact. The larger shapes are copied in several slabs.
    let whole = |shape: &[usize]| (wave(shape) * 9.0)?.round()?.astype(DType::F32);
    for shape in [[5, 7, 6, 9], [7, 131, 23, 21], [3, 5, 4, 9001], [9001, 5, 4, 3]] {
        let (x, mut backwards) = (whole(&shape)?, shape);
        backwards.reverse();
        let y = whole(&backwards)?;
        let y = y.view().transpose();
        let inputs = ["x", "y"].map(|name| placeholder(name, DType::F32, &shape));
        for axes in [&[0][..], &[3], &[1, 2], &[0, 3], &[0, 1, 3], &[0, 1, 2, 3]] {
            let (over, product) = (Over::axes(axes).keepdims(true), &inputs[0] * &inputs[1]);
            let sums = Program::new(&inputs, [product.sum(over)])?;
            let lowered = Program::new(&inputs, [&product - product.max(over)])?;
            let eager = (&x * &y)?;
            let wanted =
                [(sums, (eager.sum(over)? + 0.0)?), (lowered, (&eager - eager.max(over)?)?)];
            for (context, (program, want)) in CONTEXTS.iter().zip(wanted.iter().cycle()) {
                let got = context.run_one(program, &[(&x).into(), (&y).into()])?;
                assert_same(&got, want, &format!("{shape:?} over {axes:?}"));
            }
        }
    }
    Ok(())
}

#[test]
fn a_remembered_course_serves_only_its_own_layout() -> Result<()> {
    let (x, scale) = (matrix("x"), Expr::parameter("scale"));
    let closed = Program::new([&x], [&x - x.max(crate::keeping(1))])?;
    let open = Program::new([&x, &scale], [(&x * &scale).min(0)])?;
    for round in 0..1200 {
        // Each call comes four times, on other values, among more layouts than a thread remembers.
        let (case, factor) = (round / 4, (round % 4) as f64 - 1.5);
        let data = (wave(&[1 + case / 4 % 9, 1 + case / 36]) * factor)?;
        let view = match case % 4 {
            0 => data.view(),
            1 => data.view().transpose(),
            2 => data.view().flip(1)?,
            _ => data.view().flip(0)?,
        };
        let (context, name) = (&CONTEXTS[round % CONTEXTS.len()], format!("round {round}"));
        let want = (&view - view.max(crate::keeping(1)))?;
        assert_same(&*context.run_one(&closed, &[(&view).into()])?, &want, &name);
        let got = context.run_one(&open, &[(&view).into(), factor.into()])?;
        assert_same(&got, &*(&view * factor)?.min(0)?, &name);
        assert!(context.run_one(&closed, &[(&view.astype(DType::I32)?).into()]).is_err());
        assert!(context.run_one(&closed, &[1.0.into()]).is_err());
        assert!(context.run_one(&closed, &[(&view).into(), (&view).into()]).is_err());
    }
    Ok(())
}
