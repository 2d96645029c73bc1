//! Inputs that reach every strategy, and the oracles' view of them.

use crate::support::{CONTEXTS, Dice, Stored, assert_same};
use axiswise::{Context, DType, Scalar, Tensor, TensorRef, View};
use std::cmp::Ordering;

pub fn ordered_dtype(seed: u64) -> DType {
    let dtypes: Vec<_> = DType::ALL.into_iter().filter(|dtype| !dtype.is_complex()).collect();
    dtypes[seed as usize % dtypes.len()]
}

/// A tensor in any layout, now and then with a broadcast axis.
pub struct Input {
    stored: Stored,
    shape: Vec<usize>,
}

impl Input {
    pub fn new(dice: &mut Dice, dtype: DType, shape: Vec<usize>) -> Input {
        let part = if dice.one_in(2) { dice.part_of(&shape) } else { shape.clone() };
        Input { stored: Stored::random(dice, dtype, &part, false), shape }
    }

    /// With at least one axis, and often long lanes.
    pub fn any(dice: &mut Dice, dtype: DType) -> Input {
        let mut shape = match dice.below(12) {
            0 => vec![9000 + dice.below(30_000), 1 + dice.below(4)],
            1 => vec![1 + dice.below(20), 200 + dice.below(2000)],
            _ => dice.shape(),
        };
        shape.resize(shape.len().max(1), 37);
        Input::new(dice, dtype, shape)
    }

    pub fn view(&self) -> View<'_> {
        self.stored.view().broadcast(&self.shape).unwrap()
    }
}

/// Long arrays that defeat a sample or a pivot: sorted, tied, periodic and full of NaN.
pub fn awkward(len: usize) -> Vec<Vec<f32>> {
    let patterns: [fn(f32, f32) -> f32; 8] = [
        |i, _| i,
        |i, _| -i,
        |_, _| 1.5,
        |i, _| i % 2.0,
        |i, len| (i - len / 2.0).abs(),
        |i, _| (i * 0.618).sin() * 1e3,
        |i, _| if i % 997.0 == 0.0 { i } else { f32::NAN },
        |i, _| if i % 5.0 == 0.0 { f32::INFINITY } else { -(i % 3.0) * 0.0 },
    ];
    patterns.map(|at| (0..len).map(|i| at(i as f32, len as f32)).collect()).into()
}

/// The lanes along `axes`, in row-major order of the other axes.
pub fn lanes(x: &TensorRef, axes: &[isize]) -> Vec<Vec<Scalar>> {
    let mut order: Vec<isize> =
        (0..x.rank() as isize).filter(|axis| !axes.contains(axis)).collect();
    let extent = |&axis: &isize| x.shape()[axis as usize];
    let (count, len): (usize, usize) =
        (order.iter().map(extent).product(), axes.iter().map(extent).product());
    order.extend(axes);
    let elements: Vec<Scalar> = x.view().permute(&order).unwrap().scalars().collect();
    (0..count).map(|lane| elements[lane * len..][..len].to_vec()).collect()
}

pub fn is_nan(x: &Scalar) -> bool {
    x.to_f64().is_nan()
}

/// Numeric order, with NaN highest and the zeros tied.
pub fn compare(a: &Scalar, b: &Scalar) -> Ordering {
    match (a, b) {
        (Scalar::Int(a), Scalar::Int(b)) => a.cmp(b),
        _ => a.to_f64().partial_cmp(&b.to_f64()).unwrap_or_else(|| is_nan(a).cmp(&is_nan(b))),
    }
}

/// As [`compare`], but with −0 below +0.
pub fn compare_signed(a: &Scalar, b: &Scalar) -> Ordering {
    let positive = |x: &Scalar| is_nan(x) || x.to_f64().is_sign_positive();
    compare(a, b).then(positive(a).cmp(&positive(b)))
}

/// The results of `call`, once shown to have the same bits in every context.
pub fn everywhere<const N: usize>(
    case: &str,
    call: impl Fn(&Context) -> [Tensor; N],
) -> [Tensor; N] {
    let first = call(&CONTEXTS[0]);
    for context in &CONTEXTS[1..] {
        for (got, want) in call(context).iter().zip(&first) {
            assert_same(got, want, &format!("{case} on {context:?}"));
        }
    }
    first
}

pub fn describe(x: &TensorRef) -> String {
    format!("{}{:?} at {:?}", x.dtype(), x.shape(), x.byte_strides())
}
