//! The fused family's formulas, as programs over symbolic shapes.

use crate::entry::Entry;
use axiswise::{DType, Dim, Expr, Operand, Over, Program};
use protocol::Result;

pub fn fused(mut entry: Entry) -> Result {
    let (mut inputs, mut operands) = (Vec::new(), Vec::new());
    for index in 0..entry.case.operands.len() {
        let x = entry.view(index)?;
        let size = |(axis, &extent): (usize, &usize)| match extent {
            1 => Dim::from(1),
            _ => Dim::from(format!("n{axis}").as_str()),
        };
        let shape = x.shape().iter().enumerate().map(size);
        inputs.push(Expr::placeholder(&format!("x{index}"), x.dtype(), shape));
        operands.push(Operand::from(x));
    }
    let result = formula(&entry.case.op, &inputs[0], &inputs[inputs.len() - 1])?;
    let program = Program::new(&inputs, [result])?;
    entry.allocating(move |ctx| ctx.run_one(&program, &operands))
}

fn formula<'a>(name: &str, x: &Expr<'a>, y: &Expr<'a>) -> Result<Expr<'a>> {
    let [columns, rows] = [0, -1].map(|axis| Over::axis(axis).keepdims(true));
    Ok(match name {
        "squared_distance" => (x - y).pow(2).sum(..),
        "axpby" => 1.5 * x + -0.75 * y + 0.25,
        "max_abs_diff" => (x - y).abs().max(..),
        "gelu" => 0.5 * x * ((0.7978845608028654f64 * (x + 0.044715 * x * x * x)).tanh() + 1.0),
        "softmax_steps" => {
            let e = (x - x.max(rows)).exp();
            &e / e.sum(rows)
        }
        "zscore" => (x - x.mean(columns)) / x.std(columns),
        "cosine" => (x * y).sum(-1) / ((x * x).sum(-1) * (y * y).sum(-1)).sqrt(),
        "quantise" => (x * (127.0 / x.abs().max(rows))).round().astype(DType::I8),
        _ => return Err(format!("no formula {name}").into()),
    })
}
