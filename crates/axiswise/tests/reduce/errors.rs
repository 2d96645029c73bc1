//! Refused calls name the cause and the remedy, and leave their output as it was.
#![allow(unsafe_code)]

use axiswise::{Context, DType, Over, Reduction, Result, Tensor, View, ViewMut};

#[track_caller]
fn refused<T: std::fmt::Debug>(result: Result<T>, words: &[&str]) {
    let message = result.unwrap_err().to_string();
    assert!(words.iter().all(|word| message.contains(word)), "{message}");
}

#[test]
fn bad_axes() -> Result<()> {
    let x = Tensor::zeros(DType::F32, &[2, 3])?;
    for axis in [2, -3, 63, 64, -65, isize::MAX, isize::MIN] {
        refused(x.sum(axis), &["sum", &format!("axis {axis} is out of range"), "use -2 to 1"]);
    }
    for axes in [[1, 1], [1, -1], [-1, -1]] {
        refused(x.max(axes), &["max", "axis 1 is given twice"]);
    }
    refused(Tensor::zeros(DType::F32, &[])?.sum(0), &["0-d"]);
    assert_eq!(Tensor::zeros(DType::U8, &[1; 64])?.sum([63, -64])?.rank(), 62);
    Ok(())
}

#[test]
fn bad_dtypes() -> Result<()> {
    let (real, complex) =
        (Tensor::zeros(DType::F32, &[300])?, Tensor::zeros(DType::Complex64, &[2])?);
    refused(complex.argmax(..), &["argmax does not support complex64", "f32", "`abs`"]);
    refused(complex.sum(Over::all().dtype(DType::F64)), &["sum cannot give f64", "`real`"]);
    refused(real.sum(Over::all().dtype(DType::I64)), &["sum cannot give i64 from f32", "`astype`"]);
    refused(real.argmin(Over::all().dtype(DType::U8)), &["holds every index"]);
    refused(real.count_nonzero(Over::all().dtype(DType::I8)), &["holds the count"]);
    refused(real.sum(Over::all().mask(&real)), &["mask", "bool"]);
    refused("avg".parse::<Reduction>(), &["avg", "mean"]);
    Ok(())
}

#[test]
fn bad_options() -> Result<()> {
    let (x, mask) = (Tensor::zeros(DType::U8, &[2, 3])?, Tensor::zeros(DType::Bool, &[2])?);
    refused(x.sum(Over::all().mask(&mask)), &["[2, 3]", "[2]", "broadcasts"]);
    refused(x.mean(Over::all().initial(1)), &["initial", "mean"]);
    refused(x.max(Over::all().initial(-1)), &["-1 is out of range for u8"]);
    refused(x.sum(Over::all().initial(0.5)), &["0.5"]);
    assert_eq!(x.sum(Over::all().initial(1000))?.item::<u64>()?, 1000);
    assert_eq!(x.sum(Over::all().initial(0.5).dtype(DType::F32))?.item::<f32>()?, 0.5);
    let huge = View::new(&[0u8], &[])?.broadcast(&[1 << 25, 1 << 25, 2])?;
    refused(huge.sum(2), &["cannot allocate"]);
    Ok(())
}

#[test]
fn a_failed_call_writes_nothing() -> Result<()> {
    let context = Context::global()?;
    let x = View::new(&[1.0, 2.0, f32::NAN, f32::NAN], &[2, 2])?;
    let mask = View::new(&[true, false], &[2, 1])?;
    let (mut indices, mut values) = ([7i32; 2], [7f32; 2]);
    refused(
        context.reduce_into(Reduction::NanArgMax, &x, 1, &mut ViewMut::new(&mut indices, &[2])?),
        &["no elements"],
    );
    let mut out = ViewMut::new(&mut values, &[2])?;
    refused(
        context.reduce_into(Reduction::Max, &x, Over::axis(1).mask(&mask), &mut out),
        &["`initial`"],
    );
    refused(
        context.reduce_into(Reduction::Sum, &x, .., &mut out),
        &["[2]", "give one of shape []"],
    );
    refused(
        context.reduce_into(Reduction::Sum, &x, Over::axis(0).dtype(DType::F64), &mut out),
        &["`dtype`"],
    );
    assert_eq!((indices, values), ([7; 2], [7.0; 2]));
    Ok(())
}

#[test]
fn an_output_may_overlap_the_input() -> Result<()> {
    let (rows, columns) = (3000, 40);
    let mut data: Vec<i64> = (0..rows * columns).map(|at| at as i64).collect();
    let want = View::new(&data, &[rows, columns])?.sum(1)?.to_vec::<i64>()?;
    let base = data.as_mut_ptr().cast::<u8>();
    // SAFETY: both lie within the data, and go to one call together.
    let (x, mut out) = unsafe {
        let last_rows = base.add(8 * (rows * columns - rows));
        (
            View::from_raw_parts(base, DType::I64, &[rows, columns], &[8 * columns as isize, 8])?,
            ViewMut::from_raw_parts(last_rows, DType::I64, &[rows], &[8])?,
        )
    };
    Context::global()?.reduce_into(Reduction::Sum, &x, 1, &mut out)?;
    assert_eq!(data[rows * columns - rows..], want);
    Ok(())
}
