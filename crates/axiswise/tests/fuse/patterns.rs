//! Formulas with rounded reductions, on every layout and driver, against `f64`.

use crate::support::{CONTEXTS, Dice, Stored, assert_same};
use crate::{placeholder, wave};
use axiswise::{Chain, Context, DType, Expr, Over, Program, Result, Tensor, TensorRef};

type Lazy = fn(&Expr<'static>, Over<'static>) -> Expr<'static>;
type Eager = fn(&TensorRef, Over<'static>) -> Result<Tensor>;

const FORMULAS: [(Lazy, Eager); 5] = [
    (
        |x, over| (x - x.max(over)).exp() / (x - x.max(over)).exp().sum(over),
        |x, over| (x - x.max(over)).exp()? / (x - x.max(over)).exp()?.sum(over),
    ),
    (
        |x, over| (x - x.mean(over)) / (x.std(over) + 0.5),
        |x, over| (x - x.mean(over))? / (x.std(over)? + 0.5),
    ),
    (
        |x, over| (x * x.tanh()).sum(over) / ((x * x).sum(over) + 1.0),
        |x, over| (x * x.tanh())?.sum(over)? / ((x * x)?.sum(over)? + 1.0),
    ),
    (|x, over| (x - x.mean(over)).square().mean(over).sqrt(), |x, over| x.std(over)),
    (
        |x, over| (x - 1.0).var(over.correction(-1.0)) + (x * 0.001).norm(over),
        |x, over| x.var(over.correction(-1.0))? + (x * 0.001)?.norm(over),
    ),
];

#[test]
fn row_formulas_hold_on_any_layout() -> Result<()> {
    let long =
        [vec![3, 70_001], vec![70_001, 3], vec![300, 700], vec![9, 20_000], vec![4, 5, 60, 70]];
    for seed in 0..300 {
        let mut dice = Dice::new(seed);
        let shape = if seed % 5 == 0 { long[dice.below(long.len())].clone() } else { dice.shape() };
        if shape.contains(&0) {
            continue;
        }
        let mut stored = Stored::random(&mut dice, DType::F32, &shape, false);
        Context::global()?.copy_into(wave(&shape), &mut stored.view_mut())?;
        let axes: Vec<isize> = (0..shape.len() as isize).filter(|_| dice.one_in(2)).collect();
        let (over, (lazy, eager)) = (Over::axes(&axes).keepdims(true), dice.pick(&FORMULAS));
        let (x, input) = (stored.view(), placeholder("x", DType::F32, &shape));
        let program = Program::new([&input], [lazy(&input, over)])?;
        let case = format!("seed {seed}: {shape:?} over {axes:?}\n{}", program.explain());
        assert_eq!(program.passes(), 1, "{case}");

        let (got, want) =
            (CONTEXTS[0].run_one(&program, &[(&x).into()])?, eager(&*x.astype(DType::F64)?, over)?);
        let excess = ((&got - &want).abs()? - (want.abs()? * 4e-6))?.max(..)?.item::<f64>()?;
        let is_softmax = std::ptr::fn_addr_eq(lazy, FORMULAS[0].0);
        assert!(excess <= if is_softmax { 0.0 } else { 1e-6 }, "{excess} in {case}");
        for context in &CONTEXTS[1..] {
            assert_same(&*context.run_one(&program, &[(&x).into()])?, &got, &case);
        }
    }
    Ok(())
}

#[test]
fn fused_sums_keep_the_hard_cases() -> Result<()> {
    for (rows, columns) in [(1025, 1), (1025, 40), (100_001, 2)] {
        let mut values = vec![1.0f32; rows * columns];
        values[..columns].fill(16_777_216.0);
        let x = Tensor::from_vec(values, &[rows, columns])?;
        let exact = 16_777_215.0 + rows as f64;
        for sum in (x.lazy() * 1.0).sum(0).eval()?.to_vec::<f32>()? {
            assert!((f64::from(sum) - exact).abs() <= 1.0 + exact / f64::from(1 << 21), "{sum}");
        }
    }
    for len in [2, 600, 100_000] {
        let huge = Tensor::from_vec(vec![1.5e38f32; len], &[len])?;
        let mean = (huge.lazy() * 2.0).mean(..).eval()?.item::<f32>()?;
        assert!((mean / 3e38 - 1.0).abs() < 1e-6, "{mean}");
    }
    Ok(())
}

#[test]
fn many_long_columns_have_the_same_sums_in_either_byte_order() -> Result<()> {
    let (rows, columns) = (700, 12_001);
    let row = wave(&[columns]);
    let x = (&row * wave(&[rows, 1]))?;
    let bits = x.to_vec::<f32>()?.into_iter().map(|x| f32::from_bits(x.to_bits().swap_bytes()));
    let swapped = Tensor::from_vec(bits.collect(), &[rows, columns])?;
    let sums = |x: &TensorRef| x.lazy().square().sum(0).eval();
    let (got, want) = (sums(&x)?, x.square()?.sum(0)?);
    assert_same(&*sums(&swapped.view().byte_swapped())?, &got, "swapped");
    for (got, want) in got.to_vec::<f32>()?.into_iter().zip(want.to_vec::<f32>()?) {
        assert!((got - want).abs() <= want * 1e-6, "{got} for {want}");
    }
    Ok(())
}

#[test]
fn large_results_bypass_the_caches_intact() -> Result<()> {
    let x = wave(&[2600, 1301]);
    let flipped = x.view().flip(0)?;
    let rows = crate::keeping(1);
    let [scaled, narrow] = Context::global()?
        .evaluate([flipped.lazy() * 2.0 + 1.0, (flipped.lazy() * 3.0).astype(DType::BF16)])?;
    assert_same(&scaled, &*((&flipped * 2.0)? + 1.0)?, "scaled");
    assert_same(&narrow, &*(&flipped * 3.0).astype(DType::BF16)?, "narrow");
    assert_same(&*(x.lazy() - x.lazy().max(rows)).eval()?, &*(&x - x.max(rows))?, "rows");
    for columns in [3, 50] {
        let x = wave(&[3_300_001 / columns, columns]);
        assert_same(&*(x.lazy() - x.lazy().max(rows)).eval()?, &*(&x - x.max(rows))?, "short rows");
    }
    Ok(())
}
