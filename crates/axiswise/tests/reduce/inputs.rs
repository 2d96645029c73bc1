//! Data that is hard on a reduction, in any layout, and its lanes as plain lists.

use crate::support::{Dice, Stored};
use axiswise::{Complex, Context, DType, Scalar, Tensor, TensorRef};

/// The largest exponent, the smallest normal one, and the bits of a significand.
pub fn format(dtype: DType) -> (i32, i32, i32) {
    match dtype.real() {
        DType::F8E4M3 => (8, -6, 4),
        DType::F8E5M2 => (15, -14, 3),
        DType::F16 => (15, -14, 11),
        DType::BF16 => (127, -126, 8),
        DType::F32 => (127, -126, 24),
        _ => (1023, -1022, 53),
    }
}

pub fn stored(dice: &mut Dice, dtype: DType, shape: &[usize]) -> Stored {
    let mut stored = Stored::random(dice, dtype, shape, false);
    let (len, flavour) = (shape.iter().product::<usize>(), dice.below(13));
    let values = match flavour {
        0 => return stored,
        _ if dtype.is_inexact() => floats(dice, dtype, len, flavour),
        1..7 => return stored,
        _ => {
            let (base, spread) =
                (dice.pick(&[0, 1, i64::MAX - 9, i64::MIN, -4]), dice.pick(&[1, 2, 9]));
            Tensor::from_vec((0..len).map(|_| base + dice.below(spread) as i64).collect(), &[len])
                .unwrap()
        }
    };
    let values = values.reshape(shape).unwrap();
    Context::global().unwrap().astype_into(&values, false, &mut stored.view_mut()).unwrap();
    stored
}

fn floats(dice: &mut Dice, dtype: DType, len: usize, flavour: usize) -> Tensor {
    let (most, least, digits) = format(dtype);
    let scale = |exponent: i32| 2f64.powi(exponent / 2) * 2f64.powi(exponent - exponent / 2);
    let (constant, rare) = (dice.below(1000) as f64 / 7.0, dice.pick(&[3, 40, 2000]));
    let parts: Vec<f64> = (0..2 * len)
        .map(|at| {
            let noise = dice.below(1 << 52) as f64 / (1u64 << 51) as f64 - 1.0;
            match flavour {
                1 => scale((digits - 3).min(most - 1)) + 2.0 * noise,
                2 => noise * scale(most),
                3 => noise * scale(least - digits / 3),
                4 => noise * scale(dice.below((most - least) as usize) as i32 + least),
                5 => noise.signum() * (1.0 + noise / 16.0),
                6 => dice.pick(
                    &[0.0, -0.0, 1.0, -1.0, 2.0, f64::NEG_INFINITY][..5 + usize::from(rare == 3)],
                ),
                7 if dice.one_in(rare) => f64::NAN,
                8 if dice.one_in(rare) => dice.pick(&[f64::INFINITY, -f64::INFINITY, -f64::NAN]),
                9 => constant,
                10 if at < 2 => scale(most.min(30)),
                11 => (at as f64 + noise) * 100.0 / len as f64,
                12 if at % 2 == 1 => constant * scale(most - 8),
                _ => noise,
            }
        })
        .collect();
    let pairs = parts.chunks(2).map(|pair| Complex::new(pair[0], pair[1]));
    match dtype.is_complex() {
        true => Tensor::from_vec(pairs.collect(), &[len]).unwrap(),
        false => Tensor::from_vec(pairs.map(|z| z.re).collect(), &[len]).unwrap(),
    }
}

/// Some of the axes, in any order and counted from either end.
pub fn axes(dice: &mut Dice, rank: usize) -> Vec<isize> {
    let mut axes = Vec::new();
    for axis in 0..rank as isize {
        if dice.below(5) < 3 {
            axes.insert(dice.below(axes.len() + 1), axis - dice.pick(&[0, rank as isize]));
        }
    }
    axes
}

/// Each result's elements, both in row-major order.
pub fn lanes(x: &TensorRef, axes: &[isize]) -> Vec<Vec<Scalar>> {
    let rank = x.rank() as isize;
    let (reduced, kept): (Vec<isize>, Vec<isize>) =
        (0..rank).partition(|axis| axes.contains(axis) || axes.contains(&(axis - rank)));
    let count =
        |axes: &[isize]| axes.iter().map(|&axis| x.shape()[axis as usize]).product::<usize>();
    let arranged = x.view().permute(&[&kept[..], &reduced].concat()).unwrap();
    let mut elements = arranged.scalars();
    (0..count(&kept)).map(|_| elements.by_ref().take(count(&reduced)).collect()).collect()
}
