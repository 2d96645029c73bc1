//! The driver's shortcuts for large, repeated and reversed inputs change no exact result.

use axiswise::{Context, DType, Order, Result, Scan, Tensor, TensorRef};

/// Counts from 0 to 2, whose sums are exact in any order.
fn counts(shape: &[usize]) -> Result<Tensor> {
    Tensor::from_vec((0..shape.iter().product()).map(|at| (at % 251 % 3) as u8).collect(), shape)
}

fn assert_equal(got: &TensorRef, want: &TensorRef, name: &str) -> Result<()> {
    assert_eq!((got.dtype(), got.shape()), (want.dtype(), want.shape()), "{name}");
    assert!(got.equal(want)?.all(..)?.item::<bool>()?, "{name}");
    Ok(())
}

#[test]
fn results_that_bypass_the_caches_are_those_of_smaller_calls() -> Result<()> {
    for shape in [[2101, 2101], [1_200_001, 3], [100_001, 37]] {
        let counts = counts(&shape)?;
        for x in [counts.astype(DType::BF16)?, counts.astype(DType::F32)?, counts] {
            for axis in [0, 1] {
                let (whole, across) = (x.cumsum(axis)?, 1 - axis);
                let lanes = shape[across as usize];
                for first in (0..lanes).step_by(lanes.div_ceil(3)) {
                    let part = first..lanes.min(first + lanes.div_ceil(3));
                    let want = x.view().slice(across, part.clone(), 1)?.cumsum(axis)?;
                    let name = format!("{}{shape:?} along {axis}", x.dtype());
                    assert_equal(&*whole.view().slice(across, part, 1)?, &want, &name)?;
                }
            }
        }
    }
    Ok(())
}

#[test]
fn so_are_those_of_a_normalisation() -> Result<()> {
    for shape in [[40_001, 91], [1_200_001, 3], [4001, 901]] {
        let x = counts(&shape)?.astype(DType::F32)?;
        let (whole, tail) = (x.softmax(1)?, shape[0] - 1000..);
        let want = x.view().slice(0, tail.clone(), 1)?.softmax(1)?;
        assert_equal(&*whole.view().slice(0, tail, 1)?, &want, &format!("{shape:?}"))?;
    }
    Ok(())
}

#[test]
fn repeated_and_reversed_lanes_give_what_their_copies_do() -> Result<()> {
    let (long, short, ragged) =
        (counts(&[1, 150_001])?, counts(&[1, 67])?, counts(&[5, 17, 7, 7])?);
    for (x, axis) in [
        (long.view().broadcast(&[3, 150_001])?, 1),
        (short.view().broadcast(&[67, 67])?, 1),
        (ragged.view().flip(-1)?, 0),
        (ragged.view().flip(-1)?, 1),
    ] {
        let (name, want) = (format!("{:?}", x.shape()), x.copy(Order::RowMajor)?.cumsum(axis)?);
        assert_equal(&*x.cumsum(axis)?, &want, &name)?;
        let mut given = Tensor::zeros(DType::U64, x.shape())?;
        Context::global()?.scan_into(Scan::CumSum, &x, axis, &mut given)?;
        assert_equal(&given, &want, &name)?;
    }
    Ok(())
}
