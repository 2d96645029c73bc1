//! Softmax and the layer norms, against exact sums.

use crate::exact::Exact;
use crate::forms::{Call, LARGE, any_dtype, any_shape, check_all, sample, small_shape};
use crate::inputs::{format, lanes, stored};
use crate::oracle::rounds_from;
use crate::support::{Dice, Stored, same};
use axiswise::{Context, DType, Normalization, Result, Row, Scalar, Tensor, TensorRef, ViewMut};

struct Case {
    op: Normalization,
    axis: isize,
    eps: f64,
    weight: Option<Stored>,
    bias: Option<Stored>,
}

/// A result, and its error bound in units of the relative one.
type Expected = (f64, f64);

fn softmax(lane: &[f64], log: bool) -> Vec<Expected> {
    let top = lane.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    if top.is_infinite() || lane.iter().any(|x| x.is_nan()) {
        return vec![(f64::NAN, 0.0); lane.len()];
    }
    let total: Exact = lane.iter().map(|x| Exact::float((x - top).exp())).sum();
    let (sum, gain) = (total.to_f64(), (&total - &Exact::int(1)).to_f64().ln_1p());
    let result = |x: &f64| if log { (x - top) - gain } else { (x - top).exp() / sum };
    lane.iter().map(result).map(|y| (y, 2.0 * y.abs())).collect()
}

fn standardized(lane: &[f64], centred: bool, eps: f64) -> Vec<Expected> {
    if !lane.iter().all(|x| x.is_finite()) {
        let poisoned = centred || lane.iter().any(|x| x.is_nan());
        return lane.iter().map(|x| (if poisoned { f64::NAN } else { x * 0.0 }, 0.0)).collect();
    }
    let count = Exact::int(lane.len() as i128);
    let sum: Exact = lane.iter().filter(|_| centred).map(|&x| Exact::float(x)).sum();
    let apart: Vec<Exact> = lane.iter().map(|&x| &(&Exact::float(x) * &count) - &sum).collect();
    let squares: Exact = apart.iter().map(|x| x * x).sum();
    if squares == Exact::int(0) {
        return vec![(0.0, 0.0); lane.len()];
    }
    let (total, exponent) =
        (&squares + &(&(&count * &count) * &(&count * &Exact::float(eps)))).split();
    let root = (total / lane.len() as f64).sqrt();
    let result = |x: &Exact| libm::ldexp(x.split().0 / root, x.split().1 - exponent / 2);
    apart.iter().map(result).map(|y| (y, y.abs() + f64::from(centred))).collect()
}

impl Case {
    fn with_row<T>(&self, call: impl FnOnce(Row<'_>) -> T) -> T {
        let [weight, bias] = [&self.weight, &self.bias].map(|it| it.as_ref().map(Stored::view));
        call(Row::axis(self.axis).eps(self.eps).weight(weight.as_deref()).bias(bias.as_deref()))
    }

    fn expected(&self, lane: &[f64]) -> Vec<Expected> {
        let mut results = match self.op {
            Normalization::Softmax => softmax(lane, false),
            Normalization::LogSoftmax => softmax(lane, true),
            op => standardized(lane, op == Normalization::LayerNorm, self.eps),
        };
        for (weights, is_bias) in [(&self.weight, false), (&self.bias, true)] {
            let Some(weights) = weights else { continue };
            for ((y, slack), by) in
                results.iter_mut().zip(weights.view().scalars().map(Scalar::to_f64))
            {
                (*y, *slack) = match is_bias {
                    false => (*y * by, *slack * by.abs()),
                    true => (*y + by, *slack),
                };
            }
        }
        results
    }
}

impl Call for Case {
    fn fresh(&self, context: &Context, x: &TensorRef) -> Result<Tensor> {
        self.with_row(|row| context.normalize(self.op, x, row))
    }

    fn given(&self, context: &Context, x: &TensorRef, out: &mut ViewMut<'_>) -> Result<()> {
        self.with_row(|row| context.normalize_into(self.op, x, row, out))
    }

    fn in_place(&self, context: &Context, x: &mut ViewMut<'_>) -> Result<()> {
        self.with_row(|row| context.normalize_in_place(self.op, x, row))
    }

    fn check(&self, x: &TensorRef, got: &TensorRef, name: &str) {
        let dtype = self.op.result_dtype(x.dtype());
        assert_eq!((got.dtype(), got.shape()), (dtype, x.shape()), "{name}");
        let (_, least, digits) = format(dtype.promote(DType::F32));
        let unit = Exact::power_of_two(if dtype == DType::F64 { -40 } else { -18 });
        let (inputs, outputs) = (lanes(x, &[self.axis]), lanes(got, &[self.axis]));
        for number in sample(inputs.len(), 6, x.len()) {
            let lane: Vec<f64> = inputs[number].iter().map(|x| x.to_f64()).collect();
            let expected = self.expected(&lane);
            for at in sample(lane.len(), 200, number) {
                let (got, (want, slack)) = (outputs[number][at].to_f64(), expected[at]);
                let right = if want.is_finite() {
                    // Rounding before the last step, and underflow on the way.
                    let floor = &(&Exact::float(want.abs())
                        * &Exact::power_of_two((-digits).into()))
                        + &(&Exact::int(8 + lane.len() as i128)
                            * &Exact::power_of_two((least - digits + 1).into()));
                    let slack = &(&Exact::float(slack.min(f64::MAX)) * &unit) + &floor;
                    let want = Exact::float(want);
                    rounds_from(got, dtype, &(&want - &slack), &(&want + &slack), |x| x)
                } else {
                    same(Scalar::Float(got), Scalar::Float(want))
                };
                let shown = &lane[..lane.len().min(12)];
                assert!(
                    right,
                    "{name}: lane {number} has {got:e} at {at}, not {want:e}, of {shown:?}"
                );
            }
        }
    }
}

fn coefficients(dice: &mut Dice, length: usize) -> Stored {
    let dtype = dice.pick(&[DType::F32, DType::F32, DType::F64, DType::BF16, DType::I8]);
    let mut stored = Stored::random(dice, dtype, &[length], false);
    let values: Vec<f32> = (0..length).map(|_| dice.below(64) as f32 / 8.0 - 4.0).collect();
    let values = Tensor::from_vec(values, &[length]).unwrap();
    Context::global().unwrap().astype_into(&values, false, &mut stored.view_mut()).unwrap();
    stored
}

fn run(seed: u64, shape: impl Fn(&mut Dice) -> Vec<usize>) {
    let mut dice = Dice::new(seed);
    let op = Normalization::ALL[seed as usize % Normalization::ALL.len()];
    let (dtype, shape) = (any_dtype(&mut dice, |dtype| op.supports(dtype)), shape(&mut dice));
    let own = if dice.one_in(2) { dice.part_of(&shape) } else { shape.clone() };
    let (data, axis) = (stored(&mut dice, dtype, &own), dice.below(shape.len()));
    let case = Case {
        op,
        axis: axis as isize,
        eps: dice.pick(&[0.0, 1e-5, 1e-5, 1e-50, 3.0]),
        weight: (op.takes_weight() && !dice.one_in(3))
            .then(|| coefficients(&mut dice, shape[axis])),
        bias: (op.takes_bias() && !dice.one_in(3)).then(|| coefficients(&mut dice, shape[axis])),
    };
    let name = format!(
        "seed {seed}: {op} of {dtype}{shape:?} {:?} along {axis}, eps {:e}",
        data.strides, case.eps
    );
    check_all(&case, &mut dice, &data, &shape, &name);
}

#[test]
fn any_normalisation_meets_its_bound_with_the_same_bits_everywhere() {
    (30_000..30_400).for_each(|seed| run(seed, any_shape));
}

#[test]
fn so_does_any_small_one() {
    (40_000..41_500).for_each(|seed| run(seed, small_shape));
}

#[test]
fn so_does_any_that_is_shared_between_threads() {
    (50_000..50_060).for_each(|seed| run(seed, |dice| dice.pick(&LARGE).to_vec()));
}
