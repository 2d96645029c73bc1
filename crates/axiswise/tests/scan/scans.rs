//! Each result of a scan is the reduction of a prefix, and is held to that reduction's oracle.

use crate::forms::{Call, LARGE, any_dtype, any_shape, check_all, sample, small_shape};
use crate::inputs::{lanes, stored};
use crate::oracle::{Lane, is_nan};
use crate::support::{Dice, same};
use axiswise::{
    Along, Context, DType, Reduction, Result, Scalar, Scan, Tensor, TensorRef, ViewMut,
};

struct Case {
    op: Scan,
    axis: isize,
    exclusive: bool,
    reverse: bool,
    initial: bool,
    dtype: Option<DType>,
}

impl Case {
    fn along(&self) -> Along {
        let along = Along::axis(self.axis).exclusive(self.exclusive).reverse(self.reverse);
        along.include_initial(self.initial).dtype(self.dtype)
    }
}

/// Where an exclusive maximum or minimum starts.
fn extreme_identity(op: Scan, dtype: DType) -> Scalar {
    let end = if dtype == DType::F8E4M3 { 448.0 } else { f64::INFINITY };
    match (dtype.integer_range(), op == Scan::CumMin) {
        (_, least) if dtype == DType::Bool => Scalar::Bool(least),
        (Some((low, high)), least) => Scalar::Int(if least { high } else { low }),
        (None, least) => Scalar::Float(if least { end } else { -end }),
    }
}

impl Call for Case {
    fn fresh(&self, context: &Context, x: &TensorRef) -> Result<Tensor> {
        context.scan(self.op, x, self.along())
    }

    fn given(&self, context: &Context, x: &TensorRef, out: &mut ViewMut<'_>) -> Result<()> {
        context.scan_into(self.op, x, self.along(), out)
    }

    fn in_place(&self, context: &Context, x: &mut ViewMut<'_>) -> Result<()> {
        context.scan_in_place(self.op, x, self.along())
    }

    fn check(&self, x: &TensorRef, got: &TensorRef, name: &str) {
        let (dtype, result) = (x.dtype(), self.dtype.unwrap_or(self.op.result_dtype(x.dtype())));
        let promised = Context::global().unwrap().scan_output(self.op, x, self.along()).unwrap();
        assert_eq!((got.dtype(), got.shape()), (result, &promised.1[..]), "{name}");
        let reduction: Reduction = self.op.name().replace("cum", "").parse().unwrap();
        let bound = if dtype.is_inexact() { dtype.promote(result) } else { dtype };
        let (inputs, outputs) = (lanes(x, &[self.axis]), lanes(got, &[self.axis]));
        assert_eq!(inputs.len(), outputs.len(), "{name}");
        for number in sample(inputs.len(), 5, x.len()) {
            let (mut input, mut output) = (inputs[number].clone(), outputs[number].clone());
            assert_eq!(output.len(), input.len() + usize::from(self.initial), "{name}");
            if self.reverse {
                input.reverse();
                output.reverse();
            }
            for at in sample(output.len(), (2000 / (input.len() + 1)).clamp(4, 12), number) {
                let prefix = &input[..at + usize::from(!self.exclusive && !self.initial)];
                let present =
                    |&(_, x): &(usize, Scalar)| !(self.op.name().starts_with("nan") && is_nan(x));
                let elements = prefix.iter().copied().enumerate().filter(present).collect();
                let right = match reduction {
                    Reduction::Max | Reduction::Min if prefix.is_empty() => {
                        same(output[at], extreme_identity(self.op, dtype))
                    }
                    _ => Lane { elements, dtype, correction: 0.0 }
                        .accepts(reduction, output[at], result, bound),
                };
                let shown = &prefix[..prefix.len().min(12)];
                assert!(right, "{name}: lane {number} has {} at {at}, of {shown:?}", output[at]);
            }
        }
    }
}

fn run(seed: u64, shape: impl Fn(&mut Dice) -> Vec<usize>) {
    let mut dice = Dice::new(seed);
    let op = Scan::ALL[seed as usize % Scan::ALL.len()];
    let (dtype, shape) = (any_dtype(&mut dice, |dtype| op.supports(dtype)), shape(&mut dice));
    let own = if dice.one_in(2) { dice.part_of(&shape) } else { shape.clone() };
    let data = stored(&mut dice, dtype, &own);
    let usual = op.result_dtype(dtype);
    let others: &[DType] = match op {
        Scan::CumMax | Scan::CumMin => &[usual],
        _ if usual.is_complex() => &[DType::Complex64, DType::Complex128],
        _ if usual.is_integer() => &[DType::I8, DType::U32, DType::I32],
        _ => &[DType::F64, DType::F32, DType::BF16, DType::F16],
    };
    let exclusive = dice.one_in(4);
    let case = Case {
        op,
        axis: dice.below(2 * shape.len()) as isize - shape.len() as isize,
        exclusive,
        reverse: dice.one_in(4),
        initial: !exclusive && dice.one_in(6),
        dtype: dice.one_in(4).then(|| dice.pick(others)),
    };
    let name =
        format!("seed {seed}: {op} of {dtype}{shape:?} {:?} {:?}", data.strides, case.along());
    check_all(&case, &mut dice, &data, &shape, &name);
}

#[test]
fn any_scan_meets_its_bound_with_the_same_bits_everywhere() {
    (0..400).for_each(|seed| run(seed, any_shape));
}

#[test]
fn so_does_any_small_one() {
    (10_000..11_500).for_each(|seed| run(seed, small_shape));
}

#[test]
fn so_does_any_that_is_shared_between_threads() {
    (20_000..20_060).for_each(|seed| run(seed, |dice| dice.pick(&LARGE).to_vec()));
}

#[test]
fn every_result_of_an_integer_scan_is_right() -> Result<()> {
    for (shape, axis) in LARGE.iter().flat_map(|shape| [(shape, 0), (shape, -1)]) {
        let len: usize = shape.iter().product();
        let x = Tensor::from_vec((0..len as i32).map(|at| at % 19 - 7).collect(), shape)?;
        let sums = x.cumsum(axis)?;
        let (later, earlier) = (
            sums.view().slice(axis, 1.., 1)?,
            sums.view().slice(
                axis,
                ..x.shape()[axis.rem_euclid(x.rank() as isize) as usize] - 1,
                1,
            )?,
        );
        let steps = later.subtract(&earlier)?;
        assert!(steps.equal(x.view().slice(axis, 1.., 1)?)?.all(..)?.item::<bool>()?, "{shape:?}");
    }
    Ok(())
}
