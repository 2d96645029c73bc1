//! ndarray's own reductions, which are unrolled where a closure's fold is not.

use crate::Ndarray;
use crate::loops::{by_lane, is_innermost, scalar};
use ndarray::{Array2, ArrayD, ArrayViewD, Axis, LinalgScalar, Zip};
use num_traits::{Float, FromPrimitive};
use peers::element::{Element, buffer};
use peers::loops::Loops;
use protocol::{Calls, Case, Result, absent};

fn add<T: Element + LinalgScalar>(a: &mut ArrayD<T>, b: ArrayViewD<T>) {
    a.zip_mut_with(&b, |a, &b| *a = *a + b);
}

fn sum<T: Element + LinalgScalar>(l: Ndarray, x: &ArrayViewD<T>, axes: &[usize]) -> ArrayD<T> {
    l.reduce(x, axes, &|x, axis| axis.map_or_else(|| scalar(x.sum()), |a| x.sum_axis(a)), &add)
}

pub fn sums<'a, T: Element + LinalgScalar>(l: Ndarray, case: &'a Case, calls: &mut Calls<'a>) {
    if case.family != "reduce" {
        return;
    }
    let (x, axes) = (Ndarray::operand::<T>(case, 0), &case.axes[..]);
    let count = (case.lane() as i64).to::<T>();
    match case.op.as_str() {
        "sum" => l.add(calls, move || sum(l, &x, axes)),
        "mean" if T::FLOAT || T::COMPLEX => {
            l.add(calls, move || sum(l, &x, axes).mapv_into(|s| s / count));
        }
        "prod" => l.add(calls, move || {
            l.reduce(
                &x,
                axes,
                &|x, axis| axis.map_or_else(|| scalar(x.product()), |a| x.product_axis(a)),
                &|a, b| a.zip_mut_with(&b, |a, &b| *a = *a * b),
            )
        }),
        _ => {}
    }
}

pub fn statistics<'a, T>(l: Ndarray, case: &'a Case, calls: &mut Calls<'a>)
where
    T: Element + LinalgScalar + Float + FromPrimitive,
{
    if !["norm", "var", "std", "cosine"].contains(&case.op.as_str()) {
        return;
    }
    let (x, axes) = (Ndarray::operand::<T>(case, 0), &case.axes[..]);
    let (axis, count) = (Axis(axes[0]), (case.lane() as i64).to::<T>());
    let root = case.op == "std";
    match case.op.as_str() {
        "norm" if case.is_whole() && x.as_slice_memory_order().is_some() => {
            let flat = ndarray::aview1(x.to_slice_memory_order().expect("checked")).into_dyn();
            l.add(calls, move || norm(l, &flat, &[0]));
        }
        "norm" if axes.len() == 1 && is_innermost(&x, axis) => {
            l.add(calls, move || norm(l, &x, axes))
        }
        "var" | "std" => {
            if l.parts == 1 && axes.len() == 1 {
                let x = x.clone();
                let method = if root { T::sqrt } else { |v| v };
                l.add(calls, move || x.var_axis(axis, T::zero()).mapv_into(method));
            }
            l.add(calls, move || {
                let mean = sum(l, &x, axes).mapv_into(|s| s / count);
                let squares = l.zip(&x, &Ndarray::spread(&mean, case), |v, m| (v - m) * (v - m));
                let finish = |s: T| if root { (s / count).sqrt() } else { s / count };
                sum(l, &squares.view(), axes).mapv_into(finish)
            });
        }
        "cosine" => {
            let y = Ndarray::operand::<T>(case, 1);
            l.add(calls, move || {
                let rows = Zip::from(x.lanes(axis)).and(y.lanes(axis));
                let cosine = |a: ndarray::ArrayView1<T>, b: ndarray::ArrayView1<T>| {
                    a.dot(&b) / (a.dot(&a) * b.dot(&b)).sqrt()
                };
                if l.parts == 1 { rows.map_collect(cosine) } else { rows.par_map_collect(cosine) }
            });
        }
        _ => {}
    }
}

fn norm<T>(l: Ndarray, x: &ArrayViewD<T>, axes: &[usize]) -> ArrayD<T>
where
    T: Element + LinalgScalar + Float,
{
    let dot = |x: ArrayViewD<T>, axis: Option<Axis>| {
        by_lane(&x, axis.unwrap_or(Axis(0)), &|lane| lane.dot(&lane))
    };
    l.reduce(x, axes, &dot, &add).mapv_into(T::sqrt)
}

/// The fixed-rank calls that the overhead target is measured against.
pub fn fixed_rank<'a>(case: &'a Case, calls: &mut Calls<'a>) -> Result {
    let array = |index: usize| Array2::from_shape_vec((8, 8), buffer(&case.operands[index]).into());
    let (a, b): (Array2<f32>, Array2<f32>) = (array(0)?, array(case.operands.len() - 1)?);
    match case.axes[..] {
        [axis] => calls.add("Array2", move || a.sum_axis(Axis(axis)), |_, _| absent()),
        _ => calls.add("Array2", move || &a + &b, |_, _| absent()),
    }
    calls.last_is_yardstick();
    Ok(())
}
