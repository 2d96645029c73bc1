//! Reductions on [`Loops`]: the `reduce` family, and those of the `scan` family.

use crate::{element::Element, loops::Loops};
use num_traits::{Float, One, Zero};
use protocol::{Calls, Case};

pub fn prepare<'a, L: Loops, T: Element>(l: L, case: &'a Case, calls: &mut Calls<'a>) {
    if case.op == "segment_sum" {
        return;
    }
    let (x, axes) = (L::operand::<T>(case, 0), &case.axes[..]);
    let count = case.lane() as i64;
    let root = case.op != "var";
    match case.op.as_str() {
        "sum" => l.add(calls, move || cast::<L, _, T::SumOut>(sum::<L, T, T::Sum>(l, &x, axes))),
        "mean" => l.add(calls, move || {
            L::finish(sum::<L, T, T::Mean>(l, &x, axes), |s| (s / count.to()).to::<T::MeanOut>())
        }),
        "prod" => l.add(calls, move || {
            cast::<L, _, T::SumOut>(l.fold(&x, axes, T::Sum::one(), T::to, |a, b| a * b))
        }),
        "max" | "nanmax" if !T::COMPLEX => l.add(calls, move || cast::<L, _, T>(max(l, &x, axes))),
        "min" if !T::COMPLEX => l.add(calls, move || {
            let highest = f64::INFINITY.to::<T::Wide>();
            cast::<L, _, T>(l.fold(&x, axes, highest, T::wide, Element::smaller))
        }),
        "any" => l.add(calls, move || l.fold(&x, axes, false, |v| v != T::default(), |a, b| a | b)),
        "all" => l.add(calls, move || l.fold(&x, axes, true, |v| v != T::default(), |a, b| a & b)),
        "norm" => l.add(calls, move || {
            let squares = l.fold(&x, axes, T::Real::zero(), T::squared_modulus, |a, b| a + b);
            L::finish(squares, |s| s.sqrt().to::<T::RealOut>())
        }),
        "var" | "std" => l.add(calls, move || {
            let variance = variance::<L, T>(l, &x, &mean::<L, T>(l, &x, case), case);
            L::finish(variance, |v| if root { v.sqrt() } else { v }.to::<T::RealOut>())
        }),
        "nanmean" if T::FLOAT => l.add(calls, move || {
            let present = |v: T| Some(v.to::<T::Real>()).filter(|v| !v.is_nan());
            let (zero, add) = (T::Real::zero(), |a, b| a + b);
            let sums = l.fold(&x, axes, zero, move |v| present(v).unwrap_or(zero), add);
            let counts = l.fold(&x, axes, 0, move |v| present(v).is_some() as i32, |a, b| a + b);
            l.zip(&L::whole(&sums), &L::whole(&counts), |s, n| (s / n.to()).to::<T::MeanOut>())
        }),
        "masked_sum" => {
            let mask = L::operand::<bool>(case, 1);
            l.add(calls, move || {
                let kept = l.zip(&x, &mask, |v, keep| if keep { v } else { T::default() });
                cast::<L, _, T::SumOut>(sum::<L, T, T::Sum>(l, &L::whole(&kept), axes))
            });
        }
        "logsumexp" if T::WORKING => l.add(calls, move || {
            let (top, e) = shifted_exp(l, &x, case);
            let sums = sum::<L, T::Real, T::Real>(l, &L::whole(&e), axes);
            l.zip(&L::whole(&sums), &L::whole(&top), |s, top| (s.ln() + top.to()).to::<T>())
        }),
        "softmax" if T::WORKING => l.add(calls, move || softmax(l, &x, case)),
        _ => {}
    }
}

pub fn cast<L: Loops, A: Element, O: Element>(array: L::Array<A>) -> L::Array<O> {
    L::finish(array, A::to)
}

pub fn sum<L: Loops, T: Element, A: Element + Zero>(
    l: L,
    x: &L::View<'_, T>,
    axes: &[usize],
) -> L::Array<A> {
    l.fold(x, axes, A::zero(), T::to, |a, b| a + b)
}

fn max<L: Loops, T: Element>(l: L, x: &L::View<'_, T>, axes: &[usize]) -> L::Array<T::Wide> {
    l.fold(x, axes, f64::NEG_INFINITY.to(), T::wide, Element::larger)
}

pub fn mean<L: Loops, T: Element>(l: L, x: &L::View<'_, T>, case: &Case) -> L::Array<T::Mean> {
    let count = (case.lane() as i64).to();
    L::finish(sum::<L, T, T::Mean>(l, x, &case.axes), |s| s / count)
}

pub fn variance<L: Loops, T: Element>(
    l: L,
    x: &L::View<'_, T>,
    mean: &L::Array<T::Mean>,
    case: &Case,
) -> L::Array<T::Real> {
    let square = |v: T, mean| (v.to::<T::Mean>() - mean).squared_modulus::<T::Real>();
    let total = if case.is_whole() {
        let mean = L::first(mean);
        l.fold(x, &case.axes, T::Real::zero(), move |v| square(v, mean), |a, b| a + b)
    } else {
        let squares = l.zip(x, &L::spread(mean, case), square);
        sum::<L, T::Real, T::Real>(l, &L::whole(&squares), &case.axes)
    };
    let count = (case.lane() as i64).to();
    L::finish(total, |s| s / count)
}

fn shifted_exp<L: Loops, T: Element>(
    l: L,
    x: &L::View<'_, T>,
    case: &Case,
) -> (L::Array<T::Wide>, L::Array<T::Real>) {
    let top = max(l, x, &case.axes);
    let e = l.zip(x, &L::spread(&top, case), |v, top| (v.wide() - top).to::<T::Real>().exp());
    (top, e)
}

pub fn softmax<L: Loops, T: Element>(l: L, x: &L::View<'_, T>, case: &Case) -> L::Array<T> {
    let (_, e) = shifted_exp(l, x, case);
    let e = L::whole(&e);
    let sums = sum::<L, T::Real, T::Real>(l, &e, &case.axes);
    l.zip(&e, &L::spread(&sums, case), |e, sum| (e / sum).to())
}
