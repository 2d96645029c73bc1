//! How many passes an expression takes, and how much memory.

use crate::{keeping, matrix, wave};
use axiswise::{Context, DType, Expr, Program, Reduction, Result};

#[test]
fn pass_counts() -> Result<()> {
    let (a, b, bias) =
        (matrix("a"), matrix("b"), Expr::placeholder("bias", DType::F16, ["columns"]));
    let (d, rows) = (&a - &b, keeping(1));
    let e = (&a - a.max(1).unsqueeze(1)).exp();
    let cases = [
        (1, vec![(&d * &bias + 1.0).tanh().astype(DType::I8)]),
        (1, vec![d.square().sum(..).sqrt()]),
        (1, vec![d.min(0), d.max(0), a.mean(0) * 2.0]),
        (1, vec![(&a * &b).sum(1) / (a.norm(1) * b.norm(1))]),
        (1, vec![&e / e.sum(rows), e.sum(1).log()]),
        (1, vec![(&a - a.mean(0)) / a.std(0)]),
        (1, vec![a.sum(0) / a.size(0) + &bias]),
        (1, vec![d.clone(), d.sum(1)]),
        (1, vec![(d.transpose() * 2.0).exp()]),
        (1, vec![(a.unsqueeze(1) - b.unsqueeze(0)).square().sum(2)]),
        (1, vec![a.slice(0, 1.., 1) - a.slice(0, ..-1, 1)]),
        (1, vec![a.reduce_where(Reduction::Sum, 1, b.greater(0))]),
        (1, vec![&a + &bias * 0.5]),
        (2, vec![&a * bias.exp()]),
        (2, vec![d.sum(0), d.sum(1)]),
        (2, vec![d.sum(1).max(0)]),
        (3, vec![d.cumsum(1) * 2.0]),
        (0, vec![a.transpose()]),
    ];
    for (passes, outputs) in cases {
        let program = Program::new([&a, &b, &bias], outputs)?;
        assert_eq!(program.passes(), passes, "{}", program.explain());
    }
    Ok(())
}

#[test]
fn the_listing_shares_folds_and_drops() -> Result<()> {
    let (a, b) = (matrix("a"), matrix("b"));
    let _dead = (&a + &b).exp();
    let error = ((&a - &b) * (&a - &b)).sum(1) / (a.size(1) - 1) * (Expr::from(3.0) / 2);
    let listing = "\
input a: f32[rows, columns]
input b: f32[rows, columns]
pass 1, over [rows, columns], reducing axes [1]:
    %0: f32[rows, columns] = subtract(a, b)
    %1: f32[rows, columns] = square(%0)
    %2: f32[rows, 1] = sum(%1, axes [1])
    %3: f32[rows, 1] = divide(%2, subtract(columns, 1))
    %4: f32[rows, 1] = multiply(%3, 1.5)
    store %4
%5: f32[rows] = view(%4)
return %5
";
    assert_eq!(Program::new([&a, &b], [error])?.explain(), listing);
    Ok(())
}

#[test]
fn constants_keep_their_sign_and_order() -> Result<()> {
    let x = axiswise::View::new(&[-0.0f32, 1.0], &[2])?;
    let outputs = [x.lazy() + 0.0, x.lazy() + -0.0, x.lazy() + 1e8 - 1e8];
    let bits =
        Context::global()?.evaluate(outputs)?.map(|x| format!("{:?}", x.to_vec::<f32>().unwrap()));
    assert_eq!(bits, ["[0.0, 1.0]", "[-0.0, 1.0]", "[0.0, 0.0]"]);
    Ok(())
}

/// The pool keeps every large buffer that was ever in use at once.
#[test]
fn memory_is_the_results_and_the_listed_intermediates() -> Result<()> {
    const MATRIX: usize = 4 << 20;
    let (a, b, data) = (matrix("a"), matrix("b"), wave(&[1024, 1024]));
    let d = &a - b.transpose();
    let scans = (0..6).fold(d.clone(), |x, _| x.cummax(0));
    let cases = [
        (0, d.square().sum(..)),
        (0, d.sum(0) + d.sum(1)),
        (1, (&d - d.mean(..)) / d.std(..)),
        (1, d.exp() / d.exp().sum(keeping(1))),
        (2, scans),
    ];
    for (matrices, output) in cases {
        let (context, program) =
            (Context::builder().threads(2).build()?, Program::new([&a, &b], [output])?);
        drop(context.run(&program, &[(&data).into(), (&data).into()])?);
        assert_eq!(context.pooled_bytes() / MATRIX, matrices, "{}", program.explain());
        assert!(context.pooled_bytes() % MATRIX <= 2 << 20, "{}", program.explain());
    }
    Ok(())
}
