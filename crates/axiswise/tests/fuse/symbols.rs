//! Sizes that each call binds, and what is refused.

use crate::{matrix, wave};
use axiswise::{Context, DType, Dim, Error, Expr, Program, Result, Tensor, View};

#[test]
fn one_program_serves_any_size_and_thread() -> Result<()> {
    let x = Expr::placeholder("x", DType::I32, ["n"]);
    let pairs = x.reshape([Dim::try_from(&(x.size(0) / 2))?, 2.into()]);
    let program = Program::new([&x], [pairs.sum(1).max(0) * x.size(0)])?;
    std::thread::scope(|scope| {
        for len in [2, 10, 100_000] {
            let (program, data) =
                (&program, Tensor::from_vec((0..len).collect(), &[len as usize]).unwrap());
            scope.spawn(move || {
                let got = program.run(&[(&data).into()]).unwrap()[0].item::<i64>().unwrap();
                assert_eq!(got, i64::from(2 * len - 3) * i64::from(len));
            });
        }
    });
    let odd = program.run(&[(&View::new(&[1, 2, 3], &[3])?).into()]);
    assert!(matches!(odd, Err(Error::ShapeMismatch { op: "reshape", .. })));
    Ok(())
}

#[test]
fn conflicts_name_the_symbol() -> Result<()> {
    let (a, b, w) = (matrix("a"), matrix("b"), Expr::placeholder("w", DType::F32, ["k"]));
    let program = Program::new([&a, &b, &w], [&a * &b + &w])?;
    let message = |shapes: [&[usize]; 3]| {
        let tensors = shapes.map(wave);
        program.run(&tensors.each_ref().map(Into::into)).unwrap_err().to_string()
    };
    assert!(message([&[2, 3], &[4, 3], &[3]]).starts_with("rows is 2, but axis 0 of b is 4;"));
    assert!(message([&[2, 3], &[2, 3], &[1]]).starts_with("columns is 3, but k is 1;"));
    assert!(message([&[2, 3], &[3], &[3]]).ends_with("a tensor of f32 and rank 2 for b"));
    assert!(program.run(&[]).unwrap_err().to_string().contains("the number of inputs"));
    Ok(())
}

#[test]
fn faults_travel_to_the_end() {
    let (x, other) = (matrix("x"), matrix("other"));
    let fixed = |extent: usize| Expr::placeholder("f", DType::F32, [Dim::from("n"), extent.into()]);
    let refusal =
        |output: Expr<'static>| Program::new([&x], [output.exp().sum(..)]).unwrap_err().to_string();
    assert!(refusal(x.sum(2)).contains("axis 2 is out of range"));
    assert!(refusal(&x & 1).contains("bitwise_and does not support f32"));
    assert!(refusal(fixed(2) + fixed(3)).contains("shapes [n, 2] and [n, 3] do not fit"));
    assert!(refusal(&x + &other).contains("\"other\""));
    assert!(refusal(x.reshape(["unknown"])).contains("\"unknown\""));
    assert!(refusal(x.squeeze(0)).contains("rows"));
    assert!(Program::new([&x, &x], [&x]).is_err());
}

#[test]
fn faults_of_one_call() -> Result<()> {
    let x = Expr::placeholder("x", DType::U8, ["n"]);
    let run = |output: Expr<'static>, data: &[u8]| {
        let program = Program::new([&x], [output])?;
        Context::global()?.run_one(&program, &[(&View::new(data, &[data.len()])?).into()])
    };
    assert!(matches!(run((&x + 1).max(0), &[]), Err(Error::EmptyReduction { .. })));
    assert_eq!(run((&x + 1).sum(0), &[])?.item::<u64>()?, 0);
    assert!(matches!(run(&x + x.size(0), &[1; 300]), Err(Error::ScalarOutOfRange { .. })));
    assert!(run(x.less(x.size(0)).all(0), &[255; 300])?.item::<bool>()?);
    assert!(run(x.index(0, 3), &[1; 3]).is_err());
    assert!(run(Expr::from(1).broadcast([Dim::try_from(&(x.size(0) - 5))?]), &[1]).is_err());

    let folded = Expr::from(1).broadcast([Dim::try_from(&(Expr::from(2) - 1))?]);
    assert!(matches!(run(folded + &x, &[1; 5]), Err(Error::SizeConflict { .. })));

    // The first element settles `any`, and the last divides by zero.
    let mut divisors = vec![1; 1 << 21];
    assert!(run((7 / &x).any(0), &divisors)?.item::<bool>()?);
    divisors.push(0);
    assert!(matches!(run((7 / &x).any(0), &divisors), Err(Error::DivisionByZero { .. })));
    Ok(())
}
