//! Long expressions. Recursion would overflow the stack, and quadratic work would not end.

use crate::{keeping, matrix, support::assert_same, wave};
use axiswise::{DType, Expr, Program, Result, View};

#[test]
fn a_hundred_thousand_operations() -> Result<()> {
    let (x, data) = (Expr::placeholder("x", DType::F64, ["n"]), View::new(&[1.0, 2.0], &[2])?);
    let chain = (0..100_000).fold(x.clone(), |sum, _| sum + 1.0);
    // Each term is written first, and must not wait in a register of its own.
    let terms = (0..50_000).fold(x.clone(), |sum, n| &x * n + sum);
    let program = Program::new([&x], [chain, terms])?;
    assert_eq!((program.passes(), program.explain().lines().count()), (1, 200_004));
    let results = program.run(&[(&data).into()])?;
    assert_eq!(results[0].to_vec::<f64>()?, [100_001.0, 100_002.0]);
    assert_eq!(results[1].to_vec::<f64>()?, [1_249_975_001.0, 2_499_950_002.0]);
    Ok(())
}

#[test]
fn thousands_of_passes_and_views() -> Result<()> {
    let (x, data) = (matrix("x"), wave(&[4, 5]));
    let (mut lazy, mut eager) = (x.clone(), data.to_tensor()?);
    for step in 0..10_000 {
        let axis = keeping(step / 7 % 2);
        lazy = (lazy.max(axis) - &lazy).flip(0).transpose().transpose();
        eager = (eager.max(axis) - &eager)?.flip(0)?;
    }
    assert_same(&Program::new([&x], [lazy])?.run(&[(&data).into()])?[0], &eager, "with views");

    let (mut lazy, mut eager) = (x.clone(), data.to_tensor()?);
    for step in 0..10_000 {
        let axis = keeping(step / 7 % 2);
        (lazy, eager) = (lazy.max(axis) - &lazy, (eager.max(axis) - &eager)?);
    }
    let program = Program::new([&x], [lazy])?;
    assert!(program.explain().lines().count() < 50_000);
    assert_same(&program.run(&[(&data).into()])?[0], &eager, "without views");
    Ok(())
}
