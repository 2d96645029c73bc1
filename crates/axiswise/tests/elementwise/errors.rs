//! Refused calls say why, and leave the output as it was.

use crate::support::CONTEXTS;
use axiswise::{Binary, Context, DType, Error, Op, Operand, Result, Tensor, Unary, View, ViewMut};

#[test]
fn a_zero_divisor_anywhere_leaves_the_output_untouched() -> Result<()> {
    use Binary::*;
    for (side, context) in [3, 500].into_iter().flat_map(|n| CONTEXTS.iter().map(move |c| (n, c))) {
        let mut divisors = vec![3i16; side * side];
        divisors[side * side - 2] = 0;
        let divisors = Tensor::from_vec(divisors, &[side, side])?;
        let wide = divisors.astype(DType::I32)?;
        let last_row = wide.view().slice(0, side - 1.., 1)?;
        let mut x = Tensor::from_vec(vec![7i32; side * side], &[side, side])?;
        for op in [FloorDivide, TruncDivide, Remainder, Fmod] {
            let error = Error::DivisionByZero { op: op.name() };
            let crossed = wide.view().transpose();
            for divisor in [
                Operand::from(&divisors),
                (&wide).into(),
                (&crossed).into(),
                (&last_row).into(),
                0.into(),
            ] {
                assert_eq!(context.binary(op, &x, divisor).unwrap_err(), error);
                assert_eq!(context.binary_in_place(op, &mut x, divisor).unwrap_err(), error);
            }
        }
        assert!(x.as_slice::<i32>()?.iter().all(|&element| element == 7));
    }
    Ok(())
}

#[test]
fn no_elements_divide_by_nothing() -> Result<()> {
    let empty = Tensor::zeros(DType::I32, &[0, 2])?;
    assert_eq!(empty.remainder(0)?.shape(), [0, 2]);
    assert_eq!(empty.remainder(Tensor::zeros(DType::I32, &[2])?)?.shape(), [0, 2]);
    Ok(())
}

#[test]
fn each_refusal_names_its_cause() -> Result<()> {
    let context = Context::global()?;
    let (x, z) = (View::new(&[1i8; 6], &[2, 3])?, Tensor::zeros(DType::Complex64, &[3])?);
    let message = |result: Result<Tensor>| result.unwrap_err().to_string();

    let mismatch = x.add(x.view().transpose()).unwrap_err();
    assert!(matches!(mismatch, Error::ShapeMismatch { op: "add", left, right, .. }
        if left == [2, 3] && right == [3, 2]));
    let unordered = z.maximum(&z).unwrap_err();
    assert!(
        matches!(&unordered, Error::UnsupportedDType { dtype: DType::Complex64, supported, .. }
        if supported.len() == 15)
    );
    assert!(unordered.to_string().contains("`abs`"));
    assert!(message(z.astype(DType::F32)).contains("`real`, `imag` or `abs`"));
    assert!(message(x.add(128)).contains("128 is out of range for i8"));
    assert_eq!(x.pow(-1).unwrap_err(), Error::NegativeExponent { op: "pow" });
    assert!(message(context.map(Op::Select, &[(&x).into()])).contains("3 for where"));
    assert!(message(x.add(Operand::Absent)).contains("only a bound of `clip`"));

    let one = View::new(&[1u8], &[1, 1])?;
    let [tall, wide] =
        [[1 << 40, 1], [1, 1 << 40]].map(|shape| one.view().broadcast(&shape).unwrap());
    assert!(matches!(tall.add(&wide), Err(Error::TooLarge { .. })));
    assert!(matches!(tall.add(wide.slice(1, ..1 << 20, 1)?), Err(Error::OutOfMemory { .. })));
    Ok(())
}

#[test]
fn an_output_must_fit() -> Result<()> {
    let (context, mut elements) = (Context::global()?, [5i32; 3]);
    let mut out = ViewMut::new(&mut elements, &[3])?;
    let x = View::new(&[1i32; 6], &[2, 3])?;
    let small = context.unary_into(Unary::Abs, &x, &mut out).unwrap_err();
    assert_eq!(small, Error::OutputShape { op: "abs", got: vec![3], expected: vec![2, 3] });
    let float = context.binary_in_place(Binary::Add, &mut out, 0.5).unwrap_err();
    assert!(matches!(float, Error::ResultDType { from: DType::F64, to: DType::I32, .. }));
    assert_eq!(elements, [5; 3]);
    Ok(())
}
