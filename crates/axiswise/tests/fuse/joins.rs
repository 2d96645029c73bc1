//! Operations that a chain joins into one loop have the bits of their separate steps.

use crate::support::{CONTEXTS, assert_same};
use crate::{placeholder, wave};
use axiswise::{DType, Expr, Operand, Program, Result, Tensor};
use std::cell::RefCell;

type Value = Expr<'static>;
/// It passes each value between its steps through the last argument.
type Formula = fn(&Value, &Value, &Value, &dyn Fn(Value) -> Value) -> Value;

const ELEMENTWISE: [Formula; 16] = [
    |w, x, y, step| step(w * x) + y,
    |w, x, y, step| y * step(w * x),
    |w, x, y, step| step(w + x) * y,
    |w, x, y, step| step(w - x) * y,
    |w, x, y, step| step(w - x) / y,
    |w, x, y, step| y / step(w - x),
    |w, x, _, step| step(w - x).square(),
    |w, x, _, step| step(w - x).exp(),
    |w, _, _, step| step(w * 0.7).tanh(),
    |w, x, _, step| step(w * 0.3) * step(x + 1.1),
    |w, x, _, step| step(w * 0.3) * step(step(x.abs()) + 1.1),
    |w, x, _, step| step(w * 0.3) + x,
    |w, x, _, step| step(step(w * 0.3) + step(x * -1.7)) + 0.1,
    |w, _, _, step| w + step(step(step(w * 0.3) * w) * w),
    |w, x, _, step| w + step(step(step(w * 0.3) * w) * x),
    |w, x, _, step| step(step(w * x).round()).astype(DType::I8),
];

/// For values whose sums are exact.
const REDUCING: [Formula; 6] = [
    |w, x, _, step| step(w * x).sum(0) * 64.0 + step(w * w).sum(0) * 8.0 + step(x * x).sum(0),
    |w, x, _, step| step(w * x).sum(1) * 64.0 + step(w * w).sum(1) * 8.0 + step(x * x).sum(1),
    |w, x, _, step| step(w * x).sum(1),
    |w, _, _, step| step(w * w).sum(1),
    |w, x, _, step| step(step(w - x).square()).sum(..),
    |w, x, _, step| step(step(w - x).abs()).max(1),
];

/// Compares each formula with itself where every step is a result too, which keeps the steps apart.
fn check(formulas: &[Formula], values: impl Fn(Tensor) -> Result<Tensor>) -> Result<()> {
    use DType::{BF16, F16, F32, F64};
    for (dtype, columns) in [(F32, 7), (F32, 150), (F64, 43), (F16, 29), (BF16, 150)] {
        let shape = [21, columns];
        let inputs = ["w", "x", "y"].map(|name| placeholder(name, dtype, &shape));
        let [w, x, y] = &inputs;
        let tensors = [1.0, 2.3, -40.1]
            .map(|scale| values(((wave(&shape) * scale)? + scale)?)?.astype(dtype));
        let tensors = tensors.into_iter().collect::<Result<Vec<_>>>()?;
        for (number, formula) in formulas.iter().enumerate() {
            let joined = Program::new(&inputs, [formula(w, x, y, &|value| value)])?;
            let steps = RefCell::new(Vec::new());
            let last = formula(w, x, y, &|value| {
                steps.borrow_mut().push(value.clone());
                value
            });
            let apart = Program::new(&inputs, [last].into_iter().chain(steps.take()))?;
            // Each bit makes an input the same all along its rows.
            for (splats, context) in
                (0..8).flat_map(|splats| CONTEXTS.iter().map(move |context| (splats, context)))
            {
                let view = |input: usize| {
                    let kept = if splats >> input & 1 == 1 { 1 } else { columns };
                    tensors[input].view().slice(1, columns - kept.., 1)?.broadcast(&shape)
                };
                let views = [view(0)?, view(1)?, view(2)?];
                let operands = views.each_ref().map(Operand::from);
                let case = format!("formula {number}, {dtype} {shape:?}, splats {splats:03b}");
                assert_same(
                    &*context.run_one(&joined, &operands)?,
                    &context.run(&apart, &operands)?[0],
                    &case,
                );
            }
        }
    }
    Ok(())
}

#[test]
fn joined_operations_round_each_step() -> Result<()> {
    check(&ELEMENTWISE, Ok)
}

#[test]
fn joined_folds_take_the_same_terms() -> Result<()> {
    check(&REDUCING, |x| x.round())
}
