//! Random reductions, dtypes, layouts, axes and options, on every instruction set and thread count.

use crate::inputs::{axes, lanes, stored};
use crate::oracle::{Lane, is_nan};
use crate::support::{CONTEXTS, Dice, Stored, assert_same, same};
use axiswise::{DType, Element, Error, Order, Over, Reduction, Result, Scalar, TensorRef};

struct Case<'a> {
    op: Reduction,
    x: &'a TensorRef,
    axes: &'a [isize],
    mask: Option<&'a TensorRef>,
    initial: Option<Scalar>,
    correction: f64,
}

impl Case<'_> {
    fn lanes(&self) -> Vec<Lane> {
        let skips = self.op.name().starts_with("nan");
        let flags =
            self.mask.map(|mask| lanes(&mask.view().broadcast(self.x.shape()).unwrap(), self.axes));
        let lane = |(number, values): (usize, Vec<Scalar>)| {
            let present = |&(at, value): &(usize, Scalar)| {
                flags.as_ref().is_none_or(|flags| flags[number][at] == Scalar::Bool(true))
                    && !(skips && is_nan(value))
            };
            let elements = values
                .into_iter()
                .enumerate()
                .filter(present)
                .chain(self.initial.map(|value| (0, value)));
            Lane {
                elements: elements.collect(),
                dtype: self.x.dtype(),
                correction: self.correction,
            }
        };
        lanes(self.x, self.axes).into_iter().enumerate().map(lane).collect()
    }

    fn check(&self, got: &Result<axiswise::Tensor>, name: &str) {
        let (lanes, dtype) = (self.lanes(), self.x.dtype());
        let picks = self.op.name().ends_with("max") || self.op.name().ends_with("min");
        let nan_stands_in = matches!(self.op, Reduction::NanMax | Reduction::NanMin)
            && dtype.is_float()
            && !self.x.is_empty();
        if picks && !nan_stands_in && lanes.iter().any(|lane| lane.elements.is_empty()) {
            assert!(matches!(got, Err(Error::EmptyReduction { .. })), "{name}: {got:?}");
            return;
        }
        let got = got.as_ref().unwrap_or_else(|error| panic!("{name}: {error}"));
        assert_eq!(got.len(), lanes.len(), "{name}");
        let bound = if dtype.is_inexact() { dtype.promote(got.dtype()) } else { dtype };
        // Exact arithmetic is slow, so of many results a sample will do.
        let step = (lanes.len() / 300) | 1;
        for (at, (value, lane)) in got.scalars().zip(&lanes).enumerate() {
            if at % step == 0 || at + 20 > lanes.len() {
                let shown = &lane.elements[..lane.elements.len().min(12)];
                assert!(
                    lane.accepts(self.op, value, got.dtype(), bound),
                    "{name}: result {at} is {value}, of {shown:?}"
                );
            }
        }
    }
}

fn run(seed: u64, shape: impl Fn(&mut Dice) -> Vec<usize>) {
    let mut dice = Dice::new(seed);
    let op = Reduction::ALL[seed as usize % Reduction::ALL.len()];
    let supported: Vec<DType> =
        DType::ALL.into_iter().filter(|&dtype| op.supports(dtype)).collect();
    let dtype =
        if dice.one_in(3) { dice.pick(&[DType::F32, DType::F64]) } else { dice.pick(&supported) };
    let shape = shape(&mut dice);
    let own = if dice.one_in(2) { dice.part_of(&shape) } else { shape.clone() };
    let data = stored(&mut dice, dtype, &own);
    let x = data.view().broadcast(&shape).unwrap();
    let axes = axes(&mut dice, shape.len());
    let mask_shape = dice.part_of(&shape);
    let flags = Stored::random(&mut dice, DType::Bool, &mask_shape, false);
    let mask = dice.one_in(4).then(|| flags.view());
    let three = data.view().astype(dtype).unwrap().scalars().next().filter(|&value| !is_nan(value));
    let initial = three.filter(|_| op.takes_initial() && dice.one_in(4));
    let correction = if op.takes_correction() { dice.pick(&[0.0, 0.0, 1.0, 2.5]) } else { 0.0 };

    let usual = op.result_dtype(dtype);
    let others: &[DType] = match op.name().trim_start_matches("nan") {
        "max" | "min" => &[usual],
        "any" | "all" => &[DType::U8, DType::F32],
        "argmax" | "argmin" | "count_nonzero" => &[DType::I32, DType::U64],
        _ if usual.is_complex() => &[DType::Complex64, DType::Complex128],
        _ if usual.is_integer() => &[DType::I8, DType::U32, DType::F64],
        _ => &[DType::F64, DType::F32, DType::BF16, DType::F16],
    };
    let asked = dice.one_in(4).then(|| dice.pick(others)).filter(|_| initial.is_none());
    let keepdims = dice.one_in(3);
    let mut over = Over::axes(&axes).keepdims(keepdims).correction(correction).dtype(asked);
    over = initial.map_or(over, |initial| over.initial(initial));
    over = mask.as_ref().map_or(over, |mask| over.mask(mask));

    let name = format!(
        "seed {seed}: {op} of {dtype}{shape:?} {:?} over {axes:?} as {asked:?}",
        x.byte_strides()
    );
    let case = Case { op, x: &x, axes: &axes, mask: mask.as_deref(), initial, correction };
    let first = CONTEXTS[0].reduce(op, &x, over);
    case.check(&first, &name);
    let Ok(first) = first else { return };
    assert_eq!(
        first.rank(),
        if keepdims { shape.len() } else { shape.len() - axes.len() },
        "{name}"
    );
    assert_eq!(
        CONTEXTS[0].reduce_output(op, &x, over),
        Ok((asked.unwrap_or(usual), first.shape().to_vec()))
    );
    for context in &CONTEXTS[1..] {
        assert_same(
            &context.reduce(op, &x, over).unwrap(),
            &first,
            &format!("{name} on {context:?}"),
        );
    }

    let context = &CONTEXTS[dice.below(CONTEXTS.len())];
    let mut swapped = data.clone();
    swapped.swapped ^= true;
    let lead = swapped.offset % dtype.size();
    swapped.bytes[lead..].chunks_mut(dtype.real().size()).for_each(<[u8]>::reverse);
    let other_order = context.reduce(op, &swapped.view().broadcast(&shape).unwrap(), over).unwrap();
    assert_same(&other_order, &first, &format!("{name} in the other byte order"));

    let before = Stored::random(&mut dice, first.dtype(), first.shape(), false);
    let mut out = before.clone();
    context.reduce_into(op, &x, over, &mut out.view_mut()).unwrap();
    assert!(out.keeps_gaps_of(&before), "{name}");
    if !same_values(&out.view(), &first) {
        case.check(&out.view().copy(Order::RowMajor), &format!("{name} into {:?}", out.strides));
    }
}

fn same_values(a: &TensorRef, b: &TensorRef) -> bool {
    a.scalars().zip(b.scalars()).all(|(a, b)| same(a, b))
}

#[test]
fn any_reduction_meets_its_bound_with_the_same_bits_everywhere() {
    (0..1100).for_each(|seed| run(seed, Dice::shape));
}

#[test]
fn so_does_any_small_one() {
    let shape =
        |dice: &mut Dice| (0..dice.below(6)).map(|_| dice.pick(&[1, 2, 2, 3, 3, 5, 9])).collect();
    (10_000..13_000).for_each(|seed| run(seed, shape));
}

#[test]
fn so_does_any_that_is_shared_between_threads() {
    let shapes: [&[usize]; 6] =
        [&[150_001], &[401, 399], &[50_003, 3], &[3, 50_003], &[4001, 37], &[6, 11, 47, 49]];
    (20_000..20_110).for_each(|seed| run(seed, |dice| dice.pick(&shapes).to_vec()));
}

#[test]
fn so_does_any_of_short_lanes() {
    let shape = |dice: &mut Dice| {
        let (lanes, length) = (1 + dice.below(70), dice.pick(&[8, 16, 70, 400]));
        let mut shape = vec![lanes.min(4000 / length), 1 + dice.below(length)];
        shape.rotate_left(dice.below(2));
        shape.splice(..0, dice.one_in(4).then(|| 2 + dice.below(4)));
        shape
    };
    (30_000..31_000).for_each(|seed| run(seed, shape));
}

#[test]
fn so_does_any_of_narrow_rows() {
    let shape = |dice: &mut Dice| match dice.below(2) {
        0 => vec![128 + dice.below(1500), 2 + dice.below(6)],
        _ => vec![4 + dice.below(300), 2 + dice.below(9), 2 + dice.below(5)],
    };
    (40_000..40_400).for_each(|seed| run(seed, shape));
}

#[test]
fn so_does_any_of_many_tiny_axes() {
    let shape = |dice: &mut Dice| (0..6 + dice.below(4)).map(|_| dice.pick(&[2, 2, 3])).collect();
    (50_000..50_400).for_each(|seed| run(seed, shape));
}

#[test]
fn a_number_has_the_bits_of_the_tensor() {
    fn compare<T: Element>(op: Reduction, x: &TensorRef, name: &str) {
        let tensor = CONTEXTS[0].reduce(op, x, Over::all().dtype(T::DTYPE));
        let expected = tensor.map(|tensor| tensor.scalars().next().unwrap());
        for context in CONTEXTS.iter() {
            match (context.reduce_all::<T>(op, x), &expected) {
                (Ok(got), &Ok(value)) => assert!(same(got.into(), value), "{name}: {got} {value}"),
                (got, expected) => {
                    assert_eq!(got.err().as_ref(), expected.as_ref().err(), "{name}")
                }
            }
        }
    }
    for seed in 0..600 {
        let mut dice = Dice::new(seed);
        let (op, dtype, shape) = (dice.pick(Reduction::ALL), dice.pick(&DType::ALL), dice.shape());
        let data = stored(&mut dice, dtype, &shape);
        for compare in [compare::<f32>, compare::<f64>, compare::<i64>, compare::<bool>] {
            compare(op, &data.view(), &format!("seed {seed}"));
        }
    }
}
