//! What is refused, and how the refusal reads.

use axiswise::{Bins, DType, Over, QuantileMethod, Quantiles, Result, Segments, Tensor, View};

#[track_caller]
fn refused<T: std::fmt::Debug>(result: Result<T>, words: &str) {
    let message = result.unwrap_err().to_string();
    assert!(message.contains(words), "{message}");
}

#[test]
fn complex_numbers_have_no_order() -> Result<()> {
    let (z, ids) = (Tensor::zeros(DType::Complex64, &[2])?, View::new(&[0, 0], &[2])?);
    refused(z.top_k(1, 0), "`abs`");
    refused(z.median(..), "`abs`");
    refused(z.histogram(3), "`abs`");
    refused(z.segment_max(&ids, 1), "`abs`");
    refused(ids.bincount(Some(&z), 0), "segment_sum");
    Ok(())
}

#[test]
fn ranks_must_exist() -> Result<()> {
    let (x, empty) = (View::new(&[1, 2, 3], &[3])?, Tensor::zeros(DType::I32, &[0])?);
    refused(x.top_k(4, 0), "at most 3");
    refused(x.top_k(1, 1), "out of range");
    refused(x.quantile([0.5, 1.5], ..), "from 0 to 1");
    refused(x.quantile(f64::NAN, ..), "from 0 to 1");
    refused(x.median(Over::all().initial(1)), "initial");
    refused(x.median(Over::all().dtype(DType::I32)), "float");
    refused("cubic".parse::<QuantileMethod>(), "midpoint");
    refused(empty.quantile(Quantiles::from(0.5).method(QuantileMethod::Lower), ..), "no elements");
    assert!(empty.median(..)?.item::<f64>()?.is_nan());
    Ok(())
}

#[test]
fn bins_must_make_sense() -> Result<()> {
    let x = View::new(&[1.0, f64::NAN], &[2])?;
    refused(x.histogram(0), "1 or more");
    refused(x.histogram(usize::MAX), "fewer than");
    refused(x.histogram(4), "finite range");
    refused(x.histogram(Bins::within(4, 2.0, 1.0)), "lower first");
    refused(x.histogram(Bins::Edges(&[1.0])), "two or more");
    refused(x.histogram(Bins::Edges(&[0.0, f64::NAN, 1.0])), "never fall");
    Ok(())
}

#[test]
fn ids_must_name_segments() -> Result<()> {
    let (x, ids) = (View::new(&[1.0f32; 3], &[3])?, View::new(&[0, 2, -1], &[3])?);
    refused(x.segment_sum(&ids, 2), "id 2, at position 1");
    refused(x.segment_mean(&ids, 3), "id -1, at position 2");
    refused(x.segment_sum(&ids, 0), "id 0");
    refused(Tensor::zeros(DType::F32, &[3, 0])?.segment_sum(&ids, 3), "id -1");
    refused(ids.bincount(None, 0), "id -1");
    refused(x.segment_sum(&x, 2), "integers");
    refused(x.segment_sum(&View::new(&[0], &[1]).unwrap(), 2), "one for each row");
    refused(View::new(&[u64::MAX], &[1])?.bincount(None, 0), "smaller");
    let ids = View::new(&[0, 2, 0], &[3])?;
    refused(x.segment_min(&ids, 3), "`initial`");
    refused(x.segment_sum(&ids, Segments::from(3).initial(1)), "initial");
    refused(ids.segment_max(&ids, Segments::from(3).initial(1i64 << 40)), "i32");
    Ok(())
}
