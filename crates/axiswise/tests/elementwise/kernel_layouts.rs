//! The layouts that kernels read where they lie, against the same values without gaps.

use crate::support::{CONTEXTS, Dice, Stored, assert_same, serial_contexts};
use crate::values::divides;
use axiswise::{Binary, Context, DType, Op, Operand, Result, Tensor, TensorRef, Unary, View};

#[derive(Clone, Copy, Debug)]
enum Lie {
    Plain,
    Reversed,
    EverySecond,
    Row,
    ReversedRow,
    Column,
}

/// An operand of `shape`, and a copy of it that was made an element at a time.
struct Laid {
    stored: Stored,
    copy: Stored,
}

impl Laid {
    fn new(dice: &mut Dice, dtype: DType, shape: [usize; 2], lie: Lie, positive: bool) -> Laid {
        let ([rows, columns], size) = (shape.map(|extent| extent as isize), dtype.size());
        let (first, [down, across]) = match lie {
            Lie::Plain => (0, [columns, 1]),
            Lie::Reversed => (columns - 1, [columns, -1]),
            Lie::EverySecond => (0, [2 * columns + dice.below(2) as isize, 2]),
            Lie::Row => (0, [0, 1]),
            Lie::ReversedRow => (columns - 1, [0, -1]),
            Lie::Column => (0, [1, 0]),
        };
        let at = |n: isize| (first + n / columns * down + n % columns * across) as usize * size;
        let end = (0..rows * columns).map(at).max().unwrap_or(0) + size;
        let mut bytes = dice.elements(dtype, (end / size).min(1021), positive);
        bytes = bytes.repeat(end.div_ceil(bytes.len()));
        let copied = (0..rows * columns).flat_map(|n| &bytes[at(n)..][..size]).copied().collect();
        let strides = [down, across].map(|stride| stride * size as isize).into();
        let (shape, offset) = (shape.into(), first as usize * size);
        let stored = Stored { shape, strides, offset, ..Stored::run(bytes, dtype) };
        Laid { stored, copy: Stored::run(copied, dtype) }
    }
}

/// Checks that `call` gives the same on the operands as on their copies.
fn check(laid: &[Laid], case: &str, call: impl Fn(&Context, &[View<'_>]) -> Result<Tensor>) {
    let views: Vec<_> = laid.iter().map(|operand| operand.stored.view()).collect();
    let copies: Vec<_> = laid.iter().map(|operand| operand.copy.view()).collect();
    let want = call(&CONTEXTS[0], &copies).unwrap().reshape(views[0].shape()).unwrap();
    for context in CONTEXTS.iter() {
        let got: &TensorRef = &call(context, &views).unwrap();
        assert_same(got, &want, &format!("{case} on {context:?}"));
    }
}

fn check_op(dice: &mut Dice, op: Op, dtype: DType, shape: [usize; 2], lies: [Lie; 3]) {
    let operand = |place: usize| {
        let dtype = if op == Op::Select && place == 0 { DType::Bool } else { dtype };
        Laid::new(dice, dtype, shape, lies[place], place == 1 && divides(op))
    };
    let laid: Vec<_> = (0..op.arity()).map(operand).collect();
    check(&laid, &format!("{op:?} {dtype} {shape:?} {lies:?}"), |context, views| {
        context.map(op, &views.iter().map(Operand::from).collect::<Vec<_>>())
    });
}

#[test]
fn every_kernel_on_reversed_and_gapped_rows() {
    let mut dice = Dice::new(1);
    for lie in [Lie::Reversed, Lie::EverySecond] {
        for (op, dtype) in Op::all().flat_map(|op| op.supported().map(move |dtype| (op, dtype))) {
            let shape = [1 + dice.below(2), 64 + dice.below(70)];
            let other = dice.pick(&[lie, lie, Lie::Column]);
            let third = dice.pick(&[lie, other]);
            check_op(&mut dice, op, dtype, shape, [lie, other, third]);
        }
        for (from, to) in DType::ALL.into_iter().flat_map(|a| DType::ALL.map(|b| (a, b))) {
            let shape = [1 + dice.below(2), dice.pick(&[64, 515]) + dice.below(20)];
            let laid = [Laid::new(&mut dice, from, shape, lie, false)];
            if to.is_complex() || !from.is_complex() {
                let case = format!("{from} to {to} {shape:?} {lie:?}");
                check(&laid, &case, |context, views| context.astype(&views[0], to));
            }
        }
    }
}

/// A long tensor of bytes is looked up in a table, and a short one is computed.
#[test]
fn long_runs_of_bytes_give_what_short_ones_do() -> Result<()> {
    let codes: Vec<u8> = (0..=255).collect();
    for dtype in DType::ALL.into_iter().filter(|dtype| dtype.size() == 1) {
        let (short, long) =
            (Stored::run(codes.clone(), dtype), Stored::run(codes.repeat(9), dtype));
        let check = |case: String, call: &dyn Fn(&Context, View<'_>) -> Result<Tensor>| {
            let Ok(want) = call(&CONTEXTS[0], short.view()) else { return Ok(()) };
            for context in serial_contexts() {
                let (all, case) = (want.view().broadcast(&[9, 256])?, format!("{case} {dtype}"));
                assert_same(&*call(context, long.view())?.reshape(&[9, 256])?, &all, &case);
                let backwards = call(context, long.view().flip(0)?)?.reshape(&[9, 256])?;
                assert_same(&backwards, &*all.flip(1)?, &case);
            }
            Result::Ok(())
        };
        for op in Op::all() {
            check(format!("{op:?}"), &|context, x| {
                context.map(op, &[(&x).into(), 3.into(), 7.into()][..op.arity()])
            })?;
        }
        for to in DType::ALL {
            check(format!("to {to}"), &|context, x| context.astype(&x, to))?;
        }
    }
    Ok(())
}

#[test]
fn rows_of_any_length_that_repeat_or_run_backwards() {
    use Lie::*;
    let ops = [
        Op::Binary(Binary::Multiply),
        Op::Binary(Binary::Remainder),
        Op::Binary(Binary::Atan2),
        Op::Binary(Binary::Equal),
        Op::Binary(Binary::Less),
        Op::Unary(Unary::Exp),
        Op::Select,
    ];
    for seed in 0..500 {
        let mut dice = Dice::new(seed);
        let op = dice.pick(&ops);
        let dtype = dice.pick(&op.supported().collect::<Vec<_>>());
        let (widest, len) = (dice.pick(&[5, 40, 140, 20_000]), dice.pick(&[300, 3000, 50_000]));
        let columns = 1 + dice.below(widest);
        let shape = [2 + dice.below(1 + len / columns), columns];
        let kinds = [
            [Plain, Row],
            [Row, Row],
            [Plain, Column],
            [Row, Column],
            [Reversed, Reversed],
            [Column, Row],
            [Reversed, ReversedRow],
            [EverySecond, Column],
        ];
        let kind = dice.pick(&kinds);
        let lies = [kind[0], kind[1], dice.pick(&kind)];
        check_op(&mut dice, op, dtype, shape, lies);
    }
}
