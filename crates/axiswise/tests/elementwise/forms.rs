//! Operators, chains, buffer reuse and axis maps.

use axiswise::{Binary, Chain, Context, DType, Error, Operand, Order, Result, Tensor, View, f16};

#[test]
fn operators_follow_rust() -> Result<()> {
    let x = View::new(&[-7, 7], &[2])?;
    let values = |result: Result<Tensor>| result?.to_vec::<i32>();
    assert_eq!(values(&x / 2)?, [-3, 3]);
    assert_eq!(values(&x % 2)?, [-1, 1]);
    assert_eq!((&x / 2.0)?.to_vec::<f64>()?, [-3.5, 3.5]);
    assert_eq!(values(1 - &x)?, [8, -6]);
    assert_eq!(values(-&x)?, [7, -7]);
    assert_eq!(values(!&x)?, [6, -8]);
    assert_eq!(values(&x & 3)?, [1, 3]);
    assert_eq!(values(&x | 2)?, [-5, 7]);
    assert_eq!(values(&x ^ 1)?, [-8, 6]);
    assert_eq!(values(&x << 1)?, [-14, 14]);
    assert_eq!(values(&x >> 1)?, [-4, 3]);
    assert_eq!(values((&x + &x) * &x - &x)?, [105, 91]);
    assert_eq!(values(&x - &x * 3)?, [14, -14]);
    assert_eq!(values((&x + 1) * Operand::from(2))?, [-12, 16]);
    Ok(())
}

#[test]
fn a_chain_passes_on_its_first_error() -> Result<()> {
    let x = View::new(&[1, 2], &[2])?;
    let error = (&x + (&x / 0) * &x).exp().astype(DType::F16).unwrap_err();
    assert_eq!(error, Error::DivisionByZero { op: "trunc_divide" });
    Ok(())
}

#[test]
fn an_owned_operand_lends_its_buffer_where_the_result_fits() -> Result<()> {
    let fresh = || Tensor::from_vec(vec![1.0f32, 2.0, 3.0, 4.0], &[2, 2]);
    let (x, other) = (fresh()?, fresh()?);
    let address = x.as_ptr();
    let y = (&other - x * 3.0).abs().clip(0, 7)?;
    assert_eq!((y.as_ptr(), y.to_vec::<f32>()?), (address, vec![2.0, 4.0, 6.0, 7.0]));

    let crossed = (y.transpose() + &other)?;
    assert_eq!((crossed.as_ptr(), crossed.to_vec::<f32>()?), (address, vec![3.0, 8.0, 7.0, 11.0]));

    // Too small, gapped, or of another dtype.
    assert_eq!((fresh()?.slice(0, ..1, 1)? + &other)?.to_vec::<f32>()?, [2.0, 4.0, 4.0, 6.0]);
    assert!((fresh()?.slice(1, ..1, 1)? + 1)?.is_contiguous(Order::RowMajor));
    assert_eq!(fresh().less(3)?.to_vec::<bool>()?, [true, true, false, false]);
    Ok(())
}

#[test]
fn a_narrow_result_rounds_before_it_reaches_a_wider_output() -> Result<()> {
    let (two, mut out) = ([f16::from_f32(2.0)], Tensor::zeros(DType::F64, &[])?);
    Context::global()?.unary_into("sqrt".parse().unwrap(), View::new(&two, &[])?, &mut out)?;
    assert_eq!(out.item::<f64>()?, 1.4140625);
    Ok(())
}

#[test]
fn a_batched_outer_product_keeps_its_inputs_physical_order() -> Result<()> {
    let (js, ks, os, ts) = (5, 4, 3, 2);
    let counting = |len: usize| (1..=len as i64).collect::<Vec<_>>();
    let a = Tensor::from_vec_in(counting(js * ks * ts), &[js, ks, ts], Order::ColumnMajor)?;
    let b = Tensor::from_vec_in(counting(os * ts), &[os, ts], Order::ColumnMajor)?;
    let shape = [ts, ks, js, os];
    let left = a.view().broadcast_in_dim(&shape, &[2, 1, 0])?;
    let product = (left * b.view().broadcast_in_dim(&shape, &[-1, 0])?)?;
    assert_eq!(product.shape(), shape);
    assert_eq!(product.byte_strides(), [480, 120, 24, 8]);
    for (index, got) in product.to_vec::<i64>()?.into_iter().enumerate() {
        let (t, k, j, o) = (index / 60, index / 15 % ks, index / os % js, index % os);
        assert_eq!(got as usize, (1 + j + js * (k + ks * t)) * (1 + o + os * t));
    }
    let batch_last = a.view().broadcast_in_dim(&[js, ks, os, ts], &[0, 1, 3])?;
    let strides = batch_last.multiply(&b)?.byte_strides().to_vec();
    assert!(strides[0] < strides[1] && strides[..3].iter().all(|&stride| stride < strides[3]));

    assert!(a.view().broadcast_in_dim(&shape, &[2, 1]).is_err());
    assert!(a.view().broadcast_in_dim(&shape, &[2, 1, 1]).is_err());
    assert!(a.view().broadcast_in_dim(&shape, &[0, 1, 2]).is_err());
    Ok(())
}

#[test]
fn outer_puts_one_operands_axes_after_the_others() -> Result<()> {
    let (a, b) = (View::new(&[10, 20], &[2, 1])?, View::new(&[1, 2, 3], &[3])?);
    let mut out = Tensor::zeros(DType::I32, &[2, 1, 3])?;
    Context::global()?.outer_into(Binary::Subtract, &a, &b, &mut out)?;
    assert_eq!(out.to_vec::<i32>()?, [9, 8, 7, 19, 18, 17]);
    assert_eq!(b.outer(&a)?.shape(), [3, 2, 1]);
    Ok(())
}
