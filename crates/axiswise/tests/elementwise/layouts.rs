//! Random operations, dtypes, layouts and aliasing, on every instruction set and thread count.
#![allow(unsafe_code)]

use crate::support::{CONTEXTS, Dice, Stored, assert_same, same};
use crate::{oracle::check, values::divides};
use axiswise::{
    Binary, Conversion, DType, Op, Operand, Order, Result, Scalar, Tensor, View, ViewMut,
};

enum Input {
    Stored(Stored),
    Number(Scalar),
}

impl Input {
    fn view(&self) -> Option<View<'_>> {
        if let Input::Stored(stored) = self { Some(stored.view()) } else { None }
    }
}

const ADD: Op = Op::Binary(Binary::Add);

type Position<'a> = &'a dyn Fn(usize, usize) -> usize;

fn draw(dice: &mut Dice, shape: &[usize]) -> (Op, Vec<Input>) {
    let common = [Op::Binary(Binary::Subtract), Op::Binary(Binary::Less), Op::Select, Op::Clip];
    let op =
        if dice.one_in(2) { dice.pick(&common) } else { dice.pick(&Op::all().collect::<Vec<_>>()) };
    let usual = dice.pick(&op.supported().collect::<Vec<_>>());
    let inputs = (0..op.arity()).map(|place| {
        if op.arity() > 1 && dice.one_in(7) {
            return Input::Number(Scalar::Int(1 + dice.below(4) as i128));
        }
        let dtype = if dice.one_in(5) { dice.pick(&DType::ALL) } else { usual };
        let dtype = if op == Op::Select && place == 0 { DType::Bool } else { dtype };
        let own = dice.part_of(shape);
        Input::Stored(Stored::random(dice, dtype, &own, place == 1 && divides(op)))
    });
    (op, inputs.collect())
}

#[test]
fn any_layout_gives_the_oracles_values() -> Result<()> {
    let mut ran = 0;
    for seed in 0..1200 {
        let mut dice = Dice::new(seed);
        let shape = dice.shape();
        let (op, inputs) = draw(&mut dice, &shape);
        let views: Vec<Option<View<'_>>> = inputs.iter().map(Input::view).collect();
        let operand = |(input, view)| match (input, view) {
            (&Input::Number(value), _) => Operand::Scalar(value),
            (_, view) => Option::as_ref(view).map(Operand::from).unwrap(),
        };
        let operands: Vec<Operand<'_>> = inputs.iter().zip(&views).map(operand).collect();
        let Ok((dtype, result_shape)) = CONTEXTS[0].map_output(op, &operands) else { continue };
        ran += 1;

        let case = format!("seed {seed}");
        let want = CONTEXTS[0].map_ordered(op, &operands, Order::RowMajor)?;
        assert!(want.is_contiguous(Order::RowMajor), "{case}");
        assert_eq!((want.dtype(), want.shape()), (dtype, &result_shape[..]), "{case}");
        check(op, &operands, &want, &case);

        let wider = Some(dice.pick(&DType::ALL)).filter(|&to| dtype.casts_same_kind(to));
        let to = wider.filter(|_| dice.one_in(2)).unwrap_or(dtype);
        let before = Stored::random(&mut dice, to, &shape, false);
        let mut first: Option<Stored> = None;
        for context in CONTEXTS.iter() {
            let case = format!("{case} on {context:?}");
            let got = context.map(op, &operands)?;
            assert_same(&*context.copy(&got, Order::RowMajor)?, &want, &case);

            let mut out = before.clone();
            context.map_into(op, &operands, &mut out.view_mut())?;
            if first.as_ref().is_none_or(|first| first.bytes != out.bytes) {
                assert_same(&out.view(), &*want.astype(to)?.view().broadcast(&shape)?, &case);
                assert!(out.keeps_gaps_of(&before), "{case}");
                first = Some(out);
            }
        }
    }
    assert!(ran > 1000, "only {ran} draws had supported dtypes");
    Ok(())
}

#[test]
fn an_output_may_overlap_its_inputs() -> Result<()> {
    for seed in 0..400 {
        let mut dice = Dice::new(5000 + seed);
        let (shape, dtype) = (dice.shape(), dice.pick(&DType::ALL[1..]));
        let mut out = Stored::random(&mut dice, dtype, &shape, false);
        let own = dice.part_of(&shape);
        let mut other = Stored::random(&mut dice, dtype, &own, false);
        if dice.one_in(3) {
            other = Stored { offset: out.offset + dice.below(3) * dtype.size(), ..out.clone() };
        }
        out.bytes.resize(out.bytes.len().max(other.bytes.len()) + 32, 3);
        other.bytes = out.bytes.clone();
        let copies = dice.one_in(3);
        let want = match copies {
            true => other.view().broadcast(&shape)?.to_tensor()?,
            false => out.view().subtract(other.view())?,
        };
        let context = &CONTEXTS[dice.below(CONTEXTS.len())];
        let base = out.bytes.as_mut_ptr();
        // SAFETY: both layouts lie within the bytes, and go to one call together.
        let (mut target, mut source) = unsafe {
            (
                ViewMut::from_raw_parts(base.add(out.offset), dtype, &shape, &out.strides)?,
                View::from_raw_parts(base.add(other.offset), dtype, &other.shape, &other.strides)?,
            )
        };
        target = if out.swapped { target.byte_swapped() } else { target };
        source = if other.swapped { source.byte_swapped() } else { source };
        match copies {
            true => context.copy_into(source, &mut target)?,
            false => context.binary_in_place(Binary::Subtract, &mut target, source)?,
        }
        assert_same(&out.view(), &want, &format!("seed {seed}"));
    }
    Ok(())
}

/// These are large enough for stores that bypass the caches.
#[test]
fn results_beyond_the_caches() -> Result<()> {
    for (rows, columns) in [(2100, 2051), (1_600_003, 3), (3, 1_400_003), (70_000, 71)] {
        let x = Tensor::from_vec((0..(rows * columns) as i32).collect(), &[rows, columns])?;
        let crossed = x.view().reshape(&[columns, rows])?.transpose();
        let [row, column] = [0, 1].map(|axis| x.view().slice(axis, ..1, 1).unwrap());
        let cases: [(View<'_>, Position<'_>); 4] = [
            (crossed, &|i, j| j * rows + i),
            (x.view().flip(1)?, &|i, j| i * columns + columns - 1 - j),
            (row, &|_, j| j),
            (column, &|i, _| i * columns),
        ];
        for (y, at) in cases {
            let each = || (0..rows).flat_map(|i| (0..columns).map(move |j| at(i, j) as i32));
            let values: Vec<i32> = each().collect();
            let sums: Vec<i32> = values.iter().zip(0..).map(|(y, x)| x + y).collect();
            for context in CONTEXTS.iter().filter(|context| context.threads() == 2) {
                let case = format!("{rows} by {columns}, {:?}, {context:?}", y.byte_strides());
                assert!(context.binary(Binary::Add, &x, &y)?.as_slice::<i32>()? == sums, "{case}");
                let doubled = values.iter().map(|y| 2 * y);
                let same = y.view().broadcast(x.shape())?;
                let got = context.map_ordered(ADD, &[(&same).into(); 2], Order::RowMajor)?;
                assert!(got.as_slice::<i32>()?.iter().copied().eq(doubled), "{case}");
                let small = context.binary(Binary::Less, &same, 70_001)?;
                let wanted = values.iter().map(|&y| y < 70_001);
                assert!(small.to_vec::<bool>()?.into_iter().eq(wanted), "{case}");
                let below = context.binary(Binary::Less, &x, &y)?;
                let wanted = values.iter().zip(0..).map(|(&y, x)| x < y);
                assert!(below.as_slice::<bool>()?.iter().copied().eq(wanted), "{case}");
                let wide =
                    context.astype(&same, Conversion::to(DType::I64).order(Order::RowMajor))?;
                let wanted = values.iter().map(|&y| i64::from(y));
                assert!(wide.as_slice::<i64>()?.iter().copied().eq(wanted), "{case}");
                let copy = context.copy(&*y.view().broadcast(x.shape())?, Order::RowMajor)?;
                assert!(copy.as_slice::<i32>()? == values, "{case}");
            }
        }
    }
    Ok(())
}

/// Large transposes are cut into bands, which end where the lines of the result do.
#[test]
fn permuted_axes_beyond_the_caches() -> Result<()> {
    for (shape, order) in [([7, 83, 71, 73], [3, 2, 1, 0]), ([9, 1201, 5, 57], [2, 1, 3, 0])] {
        let x = Tensor::from_vec((0..shape.iter().product::<usize>() as i32).collect(), &shape)?;
        let permuted = x.view().permute(&order)?;
        let values = permuted.to_vec::<i32>()?;
        let (packed, odd) = (View::new(&values, permuted.shape())?, x.bitwise_and(1)?);
        let odd = odd.astype(DType::Bool)?.reshape(permuted.shape())?;
        let wanted = odd.where_(&packed, -1)?;
        for context in CONTEXTS.iter().filter(|context| context.threads() == 2) {
            let case = format!("{shape:?} by {order:?} on {context:?}");
            let chosen = context.where_(&odd, &permuted, -1)?;
            assert!(chosen.as_slice::<i32>()? == wanted.as_slice::<i32>()?, "{case}");
            let mut out = Tensor::zeros(DType::I32, permuted.shape())?.flip(0)?;
            context.copy_into(&permuted, &mut out)?;
            assert!(out.to_vec::<i32>()? == values, "{case}");
        }
    }
    Ok(())
}

/// Short axes make a tile fold several loops into its rows and columns.
#[test]
fn every_order_of_four_axes() -> Result<()> {
    let orders = (0..256).map(|n: isize| [n & 3, n >> 2 & 3, n >> 4 & 3, n >> 6]);
    for (order, shape) in
        orders.flat_map(|order| [[7, 45, 19, 13], [3, 5, 6, 8]].map(|s| (order, s)))
    {
        let x = Tensor::from_vec((0..shape.iter().product::<usize>() as i32).collect(), &shape)?;
        let Ok(permuted) = x.view().permute(&order) else { continue };
        let packed = Tensor::from_vec(permuted.to_vec::<i32>()?, permuted.shape())?;
        let row = packed.view().slice(0, ..1, 1)?.slice(2, ..1, 1)?;
        let wanted = packed.clip(&row, 20_000)?;
        for context in CONTEXTS.iter() {
            let case = format!("{shape:?} by {order:?} on {context:?}");
            assert_same(&*context.copy(&permuted, Order::RowMajor)?, &packed, &case);
            let operands = [(&permuted).into(), (&row).into(), 20_000.into()];
            assert_same(
                &*context.map_ordered(Op::Clip, &operands, Order::RowMajor)?,
                &wanted,
                &case,
            );
            let mut out = Tensor::zeros(DType::I64, &shape)?.permute(&order)?;
            context.clip_into(&packed, &row, 20_000, &mut out)?;
            assert_same(
                &*context.astype(&out, Conversion::to(DType::I32).order(Order::RowMajor))?,
                &wanted,
                &case,
            );
        }
    }
    Ok(())
}

#[test]
fn shuffled_axes_of_any_number_and_size() -> Result<()> {
    for seed in 0..300 {
        let mut dice = Dice::new(9000 + seed);
        let (dtype, widest) = (dice.pick(&DType::ALL), dice.pick(&[2, 3, 9, 70, 1500]));
        let (mut shape, mut left) = (Vec::new(), dice.pick(&[3000, 3000, 150_000]));
        while left > 1 {
            shape.push(2 + dice.below(widest - 1).min(left));
            left /= shape[shape.len() - 1];
        }
        let mut order: Vec<isize> = (0..shape.len() as isize).collect();
        (1..order.len()).for_each(|axis| order.swap(axis, dice.below(axis + 1)));
        let stored = Stored::run(dice.elements(dtype, shape.iter().product(), false), dtype);
        let x = stored.view().reshape(&shape)?.permute(&order)?;
        let x = if dice.one_in(4) { x.flip(dice.below(shape.len()) as isize)? } else { x };
        let context = &CONTEXTS[dice.below(CONTEXTS.len())];
        let (copy, case) = (context.copy(&x, Order::RowMajor)?, format!("seed {seed}"));
        assert!(copy.scalars().zip(x.scalars()).all(|(a, b)| same(a, b)), "{case}");
        assert_same(&*context.binary(Binary::Add, &copy, &x)?, &*copy.add(&copy)?, &case);

        // Another order for the second operand, and a third for an output of another dtype.
        let other = stored.view().reshape(x.shape())?;
        let mut out = Stored::random(&mut dice, DType::I16, x.shape(), false);
        let want = copy.not_equal(&other)?;
        assert_same(&*context.binary(Binary::NotEqual, &x, &other)?, &want, &case);
        context.binary_into(Binary::NotEqual, &x, &other, &mut out.view_mut())?;
        assert_same(&out.view(), &*want.astype(DType::I16)?, &case);
    }
    Ok(())
}

#[test]
fn a_new_result_follows_its_inputs_memory_order() -> Result<()> {
    let x = Tensor::zeros(DType::F32, &[2, 3, 4])?;
    let permuted = x.view().permute(&[1, 2, 0])?;
    assert_eq!(permuted.exp()?.byte_strides(), permuted.byte_strides());
    assert_eq!(permuted.less(1)?.byte_strides(), [4, 1, 12]);
    assert_eq!(permuted.astype(DType::F64)?.byte_strides(), [32, 8, 96]);
    assert_eq!(x.view().flip(2)?.slice(1, .., 2)?.abs()?.byte_strides(), [32, 16, 4]);
    let row = Tensor::zeros(DType::F32, &[2])?;
    assert!(row.add(x.view().transpose())?.is_contiguous(Order::ColumnMajor));
    Ok(())
}
