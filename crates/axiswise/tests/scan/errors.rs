//! Bad calls name their cause, and leave the output as it was.

use axiswise::{Along, Context, DType, Normalization, Over, Result, Row, Scan, Tensor};

#[track_caller]
fn refused<T: std::fmt::Debug>(result: Result<T>, words: &str) {
    let message = result.unwrap_err().to_string();
    assert!(message.contains(words), "{message}");
}

#[test]
fn bad_scans_are_refused() -> Result<()> {
    let (context, x) = (Context::global()?, Tensor::from_vec(vec![1.0f32; 6], &[2, 3])?);
    refused(x.cumsum(2), "cumsum: axis 2 is out of range");
    refused(Tensor::zeros(DType::F32, &[])?.cumsum(0), "0-d");
    refused(Tensor::zeros(DType::Complex64, &[2])?.cummax(0), "cummax does not support complex64");
    refused(x.cumprod(Along::axis(0).dtype(DType::I32)), "cumprod cannot give i32 from f32");
    refused(x.cumsum(Along::axis(0).exclusive(true).include_initial(true)), "one or the other");
    refused("cumulate".parse::<Scan>(), "one of cumsum, cumprod");

    let mut out = Tensor::from_vec(vec![9.0f32; 6], &[2, 3])?;
    let longer = Along::axis(1).include_initial(true);
    refused(context.scan_into(Scan::CumSum, &x, longer, &mut out), "shape [2, 4]");
    refused(
        context.scan_into(Scan::CumSum, &x, Along::axis(1).dtype(DType::F64), &mut out),
        "agree",
    );
    assert_eq!(out.to_vec::<f32>()?, [9.0; 6]);
    Ok(())
}

#[test]
fn bad_normalisations_are_refused() -> Result<()> {
    let (context, x) = (Context::global()?, Tensor::zeros(DType::F32, &[2, 3])?);
    let (fits, short) = (Tensor::zeros(DType::F32, &[3])?, Tensor::zeros(DType::F32, &[2])?);
    let complex = Tensor::zeros(DType::Complex64, &[3])?;
    refused(complex.softmax(0), "softmax does not support complex64");
    refused(complex.logsumexp(0), "logsumexp does not support complex64");
    refused(x.layer_norm(Row::axis(1).weight(&complex)), "complex64");
    refused(x.layer_norm(Row::axis(1).bias(&short)), "as long as the normalised one");
    refused(x.softmax(Row::axis(1).weight(&fits)), "none with softmax");
    refused(x.rms_norm(Row::axis(1).bias(&fits)), "none with rms_norm");
    for eps in [-1.0, f64::NAN, f64::INFINITY] {
        refused(x.rms_norm(Row::axis(1).eps(eps)), "`eps`");
    }
    let mut integers = Tensor::from_vec(vec![9; 6], &[2, 3])?;
    refused(
        context.normalize_in_place(Normalization::Softmax, &mut integers, 1),
        "cannot give i32",
    );
    assert_eq!(integers.to_vec::<i32>()?, [9; 6]);
    Ok(())
}

#[test]
fn bad_norms_and_products_are_refused() -> Result<()> {
    let (x, pair) = (Tensor::zeros(DType::F32, &[2, 3])?, Tensor::zeros(DType::F32, &[2])?);
    refused(x.vector_norm(f64::NAN, ..), "`ord`");
    refused(x.vector_norm(1.0, Over::all().dtype(DType::I32)), "vector_norm cannot give i32");
    refused(x.vector_norm(1.0, Over::all().initial(1.0)), "none with vector_norm");
    refused(x.vecdot(&pair, -1), "do not fit");
    refused(x.vecdot(&*Tensor::zeros(DType::F32, &[2, 1])?, -1), "the same extent");
    refused(x.average(&pair, 1), "along the one reduced axis");
    refused(x.average(&*Tensor::zeros(DType::Complex64, &[3])?, 1), "complex64");
    Ok(())
}
