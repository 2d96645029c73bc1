//! Norms of any order, dot products and weighted means, against exact sums.

use crate::exact::Exact;
use crate::forms::{any_dtype, any_shape, sample, small_shape};
use crate::inputs::{axes, lanes, stored};
use crate::oracle::{exact, is_finite, is_nan, is_zero, rounds_from};
use crate::support::{CONTEXTS, Dice, Stored, assert_same};
use axiswise::{Context, DType, Over, Result, Scalar, Tensor, TensorRef, ViewMut};

/// A tensor of any dtype and layout, with axes and perhaps a mask.
struct Setup {
    dice: Dice,
    data: Stored,
    axes: Vec<isize>,
    mask: Option<Stored>,
    name: String,
}

impl Setup {
    fn new(seed: u64) -> Setup {
        let mut dice = Dice::new(seed);
        let shape = if dice.one_in(5) { any_shape(&mut dice) } else { small_shape(&mut dice) };
        let dtype = any_dtype(&mut dice, |_| true);
        let (data, axes) = (stored(&mut dice, dtype, &shape), axes(&mut dice, shape.len()));
        let mask = dice.one_in(4).then(|| Stored::random(&mut dice, DType::Bool, &shape, false));
        let name = format!("seed {seed}: {dtype}{shape:?} {:?} over {axes:?}", data.strides);
        Setup { dice, data, axes, mask, name }
    }

    /// Each result's present elements of `x`, which broadcasts to the data.
    fn lanes(&self, x: &TensorRef) -> Vec<Vec<Scalar>> {
        let mut all = lanes(&x.view().broadcast(&self.data.shape).unwrap(), &self.axes);
        let flags = self.mask.iter().flat_map(|mask| lanes(&mask.view(), &self.axes));
        for (lane, flags) in all.iter_mut().zip(flags) {
            let mut flags = flags.into_iter();
            lane.retain(|_| flags.next() == Some(Scalar::Bool(true)));
        }
        all
    }

    /// The results, which every context and a given output agree on.
    fn results(
        &mut self,
        fresh: impl Fn(&Context, &TensorRef, Over<'_>) -> Result<Tensor>,
        given: impl Fn(&Context, &TensorRef, Over<'_>, &mut ViewMut<'_>) -> Result<()>,
    ) -> Tensor {
        let (x, mask) = (self.data.view(), self.mask.as_ref().map(Stored::view));
        let over =
            mask.as_ref().map_or(Over::axes(&self.axes), |it| Over::axes(&self.axes).mask(it));
        let first =
            fresh(&CONTEXTS[0], &x, over).unwrap_or_else(|it| panic!("{}: {it}", self.name));
        for context in &CONTEXTS[1..] {
            assert_same(&fresh(context, &x, over).unwrap(), &first, &self.name);
        }
        let mut out = CONTEXTS[0].copy(&first, None).unwrap();
        CONTEXTS[0].copy_into(true, &mut out).unwrap();
        given(&CONTEXTS[0], &x, over, &mut out.view_mut()).unwrap();
        assert_same(&out, &first, &self.name);
        first
    }
}

/// ln |x|, from the exact square.
fn log_magnitude(x: Scalar) -> f64 {
    if !is_finite(x) {
        return f64::INFINITY;
    }
    let (leading, exponent) =
        (0..2).map(|part| &exact(x, part) * &exact(x, part)).sum::<Exact>().split();
    (leading.ln() + f64::from(exponent) * std::f64::consts::LN_2) / 2.0
}

fn log_norm(lane: &[Scalar], ord: f64) -> f64 {
    let logs = lane.iter().map(|&x| log_magnitude(x) * ord.signum());
    let top = logs.clone().fold(f64::NEG_INFINITY, f64::max);
    if ord.is_infinite() || top.is_infinite() {
        return top * ord.signum();
    }
    let sum: Exact = logs.map(|log| Exact::float(((log - top) * ord.abs()).exp())).sum();
    top * ord.signum() + sum.to_f64().ln() / ord
}

#[test]
fn a_norm_of_any_order_meets_its_bound() {
    for seed in 60_000..61_000 {
        let mut setup = Setup::new(seed);
        let orders = [0.0, 1.0, 2.0, 3.0, 0.5, 37.5, -1.0, -2.5, f64::INFINITY, f64::NEG_INFINITY];
        let ord = orders[seed as usize % orders.len()];
        let got = setup.results(
            |context, x, over| context.vector_norm(x, ord, over),
            |context, x, over, out| context.vector_norm_into(x, ord, over, out),
        );
        let (values, lanes) = (Vec::from_iter(got.scalars()), setup.lanes(&setup.data.view()));
        for at in sample(lanes.len(), 8, 0) {
            let (value, lane) = (values[at].to_f64(), &lanes[at]);
            // C99 gives a complex number with an infinite part an infinite magnitude.
            let is_unknown = |&x: &Scalar| match x {
                Scalar::Complex(z) if z.re.is_infinite() || z.im.is_infinite() => None,
                _ => Some(is_nan(x)),
            };
            let want = match ord {
                0.0 => (lane.iter().filter(|&&x| !is_zero(x)).count() as f64).ln(),
                _ if lane.iter().any(|x| is_unknown(x) == Some(true)) => f64::NAN,
                2.0 if lane.iter().any(|&x| is_nan(x)) => f64::NAN,
                _ => log_norm(lane, ord),
            };
            let right = if want.is_finite() {
                let octaves = (want / std::f64::consts::LN_2).round();
                let rest = (want - octaves * std::f64::consts::LN_2).exp();
                let want = &Exact::float(rest) * &Exact::power_of_two(octaves as i64);
                let unit = if got.dtype() == DType::F64 { -40 } else { -18 };
                let mut slack = &want * &Exact::power_of_two(unit);
                if setup.data.dtype.is_complex() {
                    // A subnormal magnitude is rounded.
                    let least = if got.dtype() == DType::F64 { -1074 } else { -149 };
                    let count = (lane.len() as f64).powf(ord.recip().clamp(1.0, 2.0));
                    slack = &slack + &(&Exact::float(count) * &Exact::power_of_two(least));
                }
                rounds_from(value, got.dtype(), &(&want - &slack), &(&want + &slack), |x| x)
            } else {
                value == want.exp() || value.is_nan() && want.is_nan()
            };
            let shown = &lane[..lane.len().min(12)];
            assert!(right, "{}: order {ord} gave {value:e}, of {shown:?}", setup.name);
        }
    }
}

/// The terms of one part of Σ a · b, or of Σ conj(a) · b.
fn terms(a: &[Scalar], b: &[Scalar], part: usize, conjugates: bool) -> Vec<Exact> {
    let sign = Exact::int(if conjugates == (part == 0) { 1 } else { -1 });
    let of =
        |(&a, &b)| [&exact(a, 0) * &exact(b, part), &(&exact(a, 1) * &exact(b, 1 - part)) * &sign];
    a.iter().zip(b).flat_map(of).collect()
}

fn check_products(seed: u64, mean: bool) {
    let mut setup = Setup::new(seed);
    let (dice, dtype) = (&mut setup.dice, setup.data.dtype);
    let other = if dice.one_in(3) { any_dtype(dice, |_| true) } else { dtype };
    let mut shape = setup.data.shape.clone();
    let kept = |axis: usize| {
        !setup.axes.iter().any(|it| it.rem_euclid(shape.len() as isize) == axis as isize)
    };
    if let Some(axis) = (0..shape.len()).find(|&axis| (mean || kept(axis)) && dice.one_in(4)) {
        shape[axis] = 1;
    }
    let b = stored(dice, if mean { other.real() } else { other }, &shape);
    let b = b.view();
    let got = match mean {
        true => setup.results(
            |context, x, over| context.average(x, &b, over),
            |context, x, over, out| context.average_into(x, &b, over, out),
        ),
        false => setup.results(
            |context, x, over| context.vecdot(x, &b, over),
            |context, x, over, out| context.vecdot_into(x, &b, over, out),
        ),
    };
    // Both operands are first converted to the dtype that they are multiplied in.
    let common = dtype.promote(b.dtype());
    let common = if got.dtype().is_inexact() { common.promote(DType::F64) } else { common };
    let [left, right] =
        [&*setup.data.view(), &b].map(|it| setup.lanes(&it.astype(common).unwrap()));
    let (values, result) = (Vec::from_iter(got.scalars()), got.dtype());
    let unit = Exact::power_of_two(if result.real() == DType::F64 { -47 } else { -21 });
    for at in sample(values.len(), 8, 0) {
        let (value, a, b) = (values[at], &left[at], &right[at]);
        let name = format!(
            "{}: {value} from {:?}",
            setup.name,
            (&a[..a.len().min(9)], &b[..b.len().min(9)])
        );
        if result.is_integer() {
            let int = |x: &Scalar| if let Scalar::Int(int) = *x { int } else { x.to_f64() as i128 };
            let sum = a
                .iter()
                .zip(b)
                .fold(0i128, |sum, (a, b)| sum.wrapping_add(int(a).wrapping_mul(int(b))));
            assert_eq!(int(&value) as u64, sum as u64, "{name}");
            continue;
        } else if !a.iter().chain(b).all(|&x| is_finite(x)) {
            assert!(!is_finite(value), "{name}");
            continue;
        }
        let weights = b.iter().map(|&weight| exact(weight, 0));
        let (divisor, spread) = match mean {
            true => (weights.clone().sum(), weights.map(|weight| weight.abs()).sum()),
            false => (Exact::int(1), Exact::int(1)),
        };
        // Weights that nearly cancel have no useful bound.
        if &divisor.abs() * &Exact::int(64) <= spread {
            assert!(spread != Exact::int(0) || is_nan(value), "{name}");
            continue;
        }
        let sign = Exact::int(if divisor < Exact::int(0) { -1 } else { 1 });
        for part in 0..1 + usize::from(result.is_complex()) {
            let terms = terms(a, b, part, !mean);
            // Both sides are multiplied by the divisor squared, to do without division.
            let sum = &(&terms.iter().cloned().sum::<Exact>() * &sign) * &divisor.abs();
            let size: Exact = terms.iter().map(Exact::abs).sum();
            let slack = &(&size * &unit) * &(&spread * &Exact::int(1 + i128::from(mean)));
            let got =
                if let Scalar::Complex(z) = value { [z.re, z.im][part] } else { value.to_f64() };
            let scaled = |x: Exact| &x * &(&divisor * &divisor);
            assert!(rounds_from(got, result, &(&sum - &slack), &(&sum + &slack), scaled), "{name}");
        }
    }
}

#[test]
fn a_dot_product_meets_the_bound_of_a_sum() {
    (70_000..70_800).for_each(|seed| check_products(seed, false));
}

#[test]
fn a_weighted_mean_meets_its_bound() {
    (80_000..80_800).for_each(|seed| check_products(seed, true));
}
