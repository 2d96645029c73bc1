//! Several results from one pass.

use crate::inputs::{axes, lanes, stored};
use crate::oracle::{Lane, is_finite, is_nan, is_zero};
use crate::support::{CONTEXTS, Dice, assert_same};
use axiswise::{DType, Over, Reduction::*, Result, Scalar, Tensor, View};

#[test]
fn a_summary_describes_the_finite_elements() -> Result<()> {
    for seed in 0..340 {
        let mut dice = Dice::new(30_000 + seed);
        let (dtype, shape) = (DType::ALL[seed as usize % 17], dice.shape());
        let (data, axes) = (stored(&mut dice, dtype, &shape), axes(&mut dice, shape.len()));
        let all = CONTEXTS[0].summaries(&data.view(), Over::axes(&axes))?;
        let other =
            CONTEXTS[dice.below(CONTEXTS.len())].summaries(&data.view(), Over::axes(&axes))?;
        assert_same(&other.std, &all.std, &format!("seed {seed}"));
        let lanes = lanes(&data.view(), &axes);
        for (at, values) in lanes.iter().enumerate().step_by(lanes.len() / 20 + 1) {
            let got = |tensor: &Tensor| tensor.scalars().nth(at).unwrap();
            let count = |test: &dyn Fn(Scalar) -> bool| {
                Scalar::Int(values.iter().filter(|&&x| test(x)).count() as i128)
            };
            let counts = [count(&is_nan), count(&|x| !is_finite(x) && !is_nan(x)), count(&is_zero)];
            assert_eq!([&all.nan, &all.inf, &all.zeros].map(got), counts, "seed {seed}");
            let elements =
                values.iter().copied().enumerate().filter(|&(_, x)| is_finite(x)).collect();
            let lane = Lane { elements, dtype, correction: 0.0 };
            assert_eq!(all.max.is_some(), !dtype.is_complex() && !values.is_empty());
            let (mean, std, norm) = (Some(&all.mean), Some(&all.std), Some(&all.norm));
            for (op, tensor) in [
                (Mean, mean),
                (Std, std),
                (Norm, norm),
                (Min, all.min.as_ref()),
                (Max, all.max.as_ref()),
            ] {
                let right = tensor
                    .is_none_or(|tensor| lane.accepts(op, got(tensor), tensor.dtype(), dtype));
                assert!(right, "seed {seed}: {op} of {dtype}{shape:?} over {axes:?} at {at}");
            }
        }
    }
    Ok(())
}

#[test]
fn a_summary_without_finite_elements_has_no_statistics() -> Result<()> {
    for values in [&[][..], &[f32::NAN, f32::INFINITY]] {
        let summary = View::new(values, &[values.len()])?.summary()?;
        assert_eq!(
            (summary.count, summary.nan + summary.inf),
            (values.len() as u64, values.len() as u64)
        );
        assert_eq!(
            (summary.min, summary.max, summary.mean, summary.std, summary.norm),
            (None, None, None, None, None)
        );
    }
    Ok(())
}

#[test]
fn reductions_in_one_pass_are_each_right() -> Result<()> {
    for seed in 0..120 {
        let mut dice = Dice::new(31_000 + seed);
        let (dtype, shape) = (DType::ALL[seed as usize % 15], dice.shape());
        let (data, axes) = (stored(&mut dice, dtype, &shape), axes(&mut dice, shape.len()));
        if data.view().is_empty() {
            continue;
        }
        let ops = [NanMean, Mean, Var, Max, ArgMin, Any];
        let results = CONTEXTS[dice.below(CONTEXTS.len())].reduce_many(
            ops,
            &data.view(),
            Over::axes(&axes),
        )?;
        let lanes = lanes(&data.view(), &axes);
        for (op, result) in ops.into_iter().zip(&results) {
            for (got, values) in result.scalars().zip(&lanes).step_by(lanes.len() / 20 + 1) {
                let elements = values
                    .iter()
                    .copied()
                    .enumerate()
                    .filter(|&(_, x)| op != NanMean || !is_nan(x));
                let lane = Lane { elements: elements.collect(), dtype, correction: 0.0 };
                assert!(
                    lane.accepts(op, got, result.dtype(), dtype),
                    "seed {seed}: {op} of {dtype} gave {got}"
                );
            }
        }
    }
    Ok(())
}
