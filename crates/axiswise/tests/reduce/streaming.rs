//! Chunks meet the bounds of one call.

use crate::inputs::{lanes, stored};
use crate::oracle::{Lane, is_nan};
use crate::support::{CONTEXTS, Dice, Stored};
use axiswise::{Accumulator, DType, Error, Over, Reduction, Result, Scalar, Tensor, View};

#[test]
fn chunks_in_any_grouping_meet_the_bounds() -> Result<()> {
    let ops: Vec<Reduction> =
        Reduction::ALL.iter().copied().filter(|op| !op.name().contains("arg")).collect();
    for seed in 0..400 {
        let mut dice = Dice::new(40_000 + seed);
        let op = ops[seed as usize % ops.len()];
        let dtype = dice.pick(&DType::ALL[..if op.supports(DType::Complex64) { 17 } else { 15 }]);
        let (shape, axis) = ([1 + dice.below(300), 1 + dice.below(20)], dice.below(2) as isize);
        let data = stored(&mut dice, dtype, &shape);
        let flags = Stored::random(&mut dice, DType::Bool, &shape, false);
        let initial = data
            .view()
            .scalars()
            .next()
            .filter(|&x| op.takes_initial() && !is_nan(x) && dice.one_in(2));
        let masked = dice.one_in(2)
            && (initial.is_some() || !op.name().contains("m") || op.name().contains("mean"));
        let correction = if op.takes_correction() { 1.0 } else { 0.0 };
        let over = Over::axis(axis).correction(correction);
        let over = initial.map_or(over, |initial| over.initial(initial));
        let mut start = || CONTEXTS[dice.below(CONTEXTS.len())].accumulator(op, dtype, over);
        let mut all = [start()?, start()?, start()?];
        let mut first = 0;
        while first < shape[axis as usize] {
            let end = shape[axis as usize].min(first + dice.below(40));
            let (chunk, mask) =
                (data.view().slice(axis, first..end, 1)?, flags.view().slice(axis, first..end, 1)?);
            let one = &mut all[dice.below(3)];
            if masked {
                one.update_where(&chunk, &mask)?
            } else {
                one.update(&chunk)?
            }
            first = end;
        }
        let [mut total, second, third] = all;
        total.merge(&second)?;
        third.state().map_or(Ok(()), |state| total.merge_state(state))?;
        let result = total.finish()?;
        assert_eq!(
            (result.dtype(), result.shape()),
            (op.result_dtype(dtype), &[shape[1 - axis as usize]][..])
        );
        for ((got, values), flags) in
            result.scalars().zip(lanes(&data.view(), &[axis])).zip(lanes(&flags.view(), &[axis]))
        {
            let present = |&(at, x): &(usize, Scalar)| {
                (!masked || flags[at] == Scalar::Bool(true))
                    && !(op.name().starts_with("nan") && is_nan(x))
            };
            let elements =
                values.into_iter().enumerate().filter(present).chain(initial.map(|x| (0, x)));
            let lane = Lane { elements: elements.collect(), dtype, correction };
            assert!(
                lane.accepts(op, got, result.dtype(), dtype),
                "seed {seed}: {op} of {dtype} gave {got}"
            );
        }
    }
    Ok(())
}

#[test]
fn many_tiny_chunks_lose_nothing() -> Result<()> {
    let (mut sum, mut var) = (
        Accumulator::new(Reduction::Sum, DType::F64, ..)?,
        Accumulator::new(Reduction::Var, DType::F64, ..)?,
    );
    let values: Vec<f64> =
        (0..20_000).map(|at| if at == 0 { 1e9 } else { 0.1 + f64::from(at % 2) }).collect();
    for value in values.chunks(1) {
        let chunk = View::new(value, &[1])?;
        sum.update(&chunk)?;
        var.update(&chunk)?;
    }
    let elements = values.into_iter().map(Scalar::Float).enumerate().collect();
    let lane = Lane { elements, dtype: DType::F64, correction: 0.0 };
    for (op, total) in [(Reduction::Sum, sum), (Reduction::Var, var)] {
        assert!(
            lane.accepts(op, Scalar::Float(total.finish()?.item()?), DType::F64, DType::F64),
            "{op}"
        );
    }
    Ok(())
}

#[test]
fn chunks_that_do_not_fit_are_refused() -> Result<()> {
    let chunk = |dtype, shape: &[usize]| Tensor::zeros(dtype, shape).unwrap();
    let mut max = Accumulator::new(Reduction::Max, DType::F32, 0)?;
    assert!(matches!(max.finish(), Err(Error::EmptyReduction { .. })));
    max.update(&chunk(DType::F32, &[0, 3]))?;
    assert!(matches!(max.finish(), Err(Error::EmptyReduction { .. })));
    max.update_where(&chunk(DType::F32, &[2, 3]), &chunk(DType::Bool, &[3]))?;
    assert!(matches!(max.finish(), Err(Error::EmptyReduction { .. })));
    assert!(matches!(max.update(&chunk(DType::F32, &[2, 4])), Err(Error::ShapeMismatch { .. })));
    assert!(matches!(max.update(&chunk(DType::F64, &[2, 3])), Err(Error::ElementType { .. })));
    assert!(max.merge(&Accumulator::new(Reduction::Min, DType::F32, 0)?).is_err());
    assert!(max.merge_state(&chunk(DType::U64, &[1, 3, 7])).is_err());
    assert!(Accumulator::new(Reduction::ArgMax, DType::F32, 0).is_err());
    max.update(&chunk(DType::F32, &[2, 3]))?;
    assert_eq!(max.finish()?.to_vec::<f32>()?, [0.0; 3]);
    Ok(())
}
