//! What an ndarray user writes lane by lane: indices, scans, row operations and selection.

use crate::Ndarray;
use crate::loops::{divide, is_innermost, scalar};
use ndarray::{ArrayD, ArrayViewD, Axis, ShapeBuilder, Zip};
use num_traits::{Float, Zero};
use peers::element::{Element, buffer};
use peers::loops::Loops;
use protocol::{Calls, Case};
use std::cmp::Ordering;

type Lane<'a, T, O> = Box<dyn Fn(&[T], &mut [O]) + Sync + 'a>;

pub fn prepare<'a, T: Element>(l: Ndarray, case: &'a Case, calls: &mut Calls<'a>) {
    let param = |name: &str| case.params[name];
    let (real, n) = (T::to::<T::Real>, case.lane());
    match case.op.as_str() {
        "cumsum" => scan::<T, T::Sum, T::SumOut>(l, case, calls, |a, b| a + b),
        "cumprod" => scan::<T, T::Sum, T::SumOut>(l, case, calls, |a, b| a * b),
        _ if T::COMPLEX => {}
        "cummax" => scan::<T, T::Wide, T>(l, case, calls, Element::larger),
        "argmax" => add::<T, i64>(l, case, calls, 1, Box::new(|x, out| out[0] = argmax(x))),
        "softmax" | "softmax_steps" if T::WORKING => {
            let lane = move |x: &[T], out: &mut [T]| {
                let top = x.iter().fold(T::Real::neg_infinity(), |top, &v| top.max(real(v)));
                x.iter().zip(&mut *out).for_each(|(&v, out)| *out = (real(v) - top).exp().to());
                let scale = sum(out, real).recip();
                out.iter_mut().for_each(|e| *e = (real(*e) * scale).to());
            };
            add(l, case, calls, n, Box::new(lane));
        }
        "layer_norm" | "rms_norm" if T::WORKING => {
            let (weight, bias) = (buffer::<T>(&case.operands[1]), case.operands.get(2).map(buffer));
            let (eps, count) = (param("eps").to::<T::Real>(), (n as i64).to::<T::Real>());
            let lane = move |x: &[T], out: &mut [T]| {
                let mean = bias.map_or(T::Real::zero(), |_| sum(x, real) / count);
                let scale = (sum(x, |v| (real(v) - mean).powi(2)) / count + eps).sqrt().recip();
                let scaled =
                    x.iter().zip(weight).map(|(&v, &w)| (real(v) - mean) * scale * real(w));
                let pairs = scaled.zip(out);
                match bias {
                    Some(bias) => pairs.zip(bias).for_each(|((v, o), &b)| *o = (v + real(b)).to()),
                    None => pairs.for_each(|(v, out)| *out = v.to()),
                }
            };
            add(l, case, calls, n, Box::new(lane));
        }
        "top_k" => {
            let lane = |x: &[T], out: &mut [T]| {
                let mut ranked: Vec<_> = x.iter().map(|v| v.wide()).zip(0u32..).collect();
                let descending = |a: &(_, u32), b: &(_, u32)| order(&b.0, &a.0);
                ranked.select_nth_unstable_by(out.len() - 1, descending);
                ranked[..out.len()].sort_unstable_by(descending);
                out.iter_mut().zip(ranked).for_each(|(out, (v, _))| *out = v.to());
            };
            add(l, case, calls, param("k") as usize, Box::new(lane));
        }
        "median" | "quantile" => {
            let rank = case.params.get("q").unwrap_or(&0.5) * (n - 1) as f64;
            let lane = move |x: &[T], out: &mut [T::MeanOut]| {
                let mut values: Vec<_> = x.iter().map(|v| v.wide()).collect();
                let (_, low, above) = values.select_nth_unstable_by(rank as usize, order);
                let high = above.iter().copied().reduce(Element::smaller).unwrap_or(*low);
                let (low, high) = (low.to::<f64>(), high.to::<f64>());
                out[0] = (low + (high - low) * rank.fract()).to();
            };
            add(l, case, calls, 1, Box::new(lane));
        }
        "histogram" => histogram::<T>(l, case, calls),
        "segment_sum" if l.parts == 1 => segment_sum::<T>(l, case, calls),
        _ => {}
    }
}

fn order<W: Element>(a: &W, b: &W) -> Ordering {
    b.less(*a).cmp(&a.less(*b))
}

/// Eight running sums, as ndarray's own `sum` keeps.
fn sum<T: Copy, R: Float>(x: &[T], term: impl Fn(T) -> R) -> R {
    let (blocks, rest) = x.as_chunks::<8>();
    let add = |sums: [R; 8], block: &[T; 8]| std::array::from_fn(|n| sums[n] + term(block[n]));
    let sums = blocks.iter().fold([R::zero(); 8], add);
    sums.into_iter().chain(rest.iter().map(|&v| term(v))).fold(R::zero(), |a, b| a + b)
}

pub fn argmax<T: Element>(x: &[T]) -> i64 {
    let indexed = x.iter().map(|v| v.wide()).zip(0..);
    indexed.reduce(|best, next| if best.0.less(next.0) { next } else { best }).map_or(0, |b| b.1)
}

/// Adds a call that turns each lane into `len` results. A lane with gaps is gathered first.
fn add<'a, T: Element, O: Element>(
    l: Ndarray,
    case: &'a Case,
    calls: &mut Calls<'a>,
    len: usize,
    lane: Lane<'a, T, O>,
) {
    let (x, axis) = (Ndarray::operand::<T>(case, 0), Axis(case.axes[0]));
    if case.is_whole() {
        return l.add(calls, move || {
            let mut out = [O::default()];
            match x.as_slice() {
                Some(values) => lane(values, &mut out),
                None => lane(l.row_major(&x).as_slice().expect("row-major"), &mut out),
            }
            scalar(out[0])
        });
    }
    l.add(calls, move || {
        let mut shape = x.raw_dim();
        shape[axis.0] = len;
        let mut out = ArrayD::from_elem(shape.set_f(x.strides()[0] == 1), O::default());
        let lanes = Zip::from(x.lanes(axis)).and(out.lanes_mut(axis));
        let parts = l.parts.min(lanes.size());
        divide(
            lanes,
            parts,
            &|lanes| lanes.split(),
            &|lanes| {
                let (mut gathered, mut results) = (Vec::new(), vec![O::default(); len]);
                lanes.for_each(|x, mut out| {
                    let x = x.as_slice().unwrap_or_else(|| {
                        gathered.clear();
                        gathered.extend((0..x.len()).map(|at| x[at]));
                        &gathered
                    });
                    if let Some(out) = out.as_slice_mut() {
                        return lane(x, out);
                    }
                    lane(x, &mut results);
                    results.iter().enumerate().for_each(|(at, &v)| out[at] = v);
                });
            },
            &|(), ()| (),
        );
        out
    });
}

fn scan<'a, T: Element, A: Element, O: Element>(
    l: Ndarray,
    case: &'a Case,
    calls: &mut Calls<'a>,
    step: impl Fn(A, A) -> A + Sync + Copy + 'a,
) {
    let (x, axis) = (Ndarray::operand::<T>(case, 0), Axis(case.axes[0]));
    if l.parts == 1 && !is_innermost(&x, axis) {
        l.add(calls, move || {
            let mut totals = x.mapv(T::to::<A>);
            totals.accumulate_axis_inplace(axis, |&before, v| *v = step(before, *v));
            peers::reduce::cast::<Ndarray, A, O>(totals)
        });
    }
    let lane = move |x: &[T], out: &mut [O]| {
        let mut total = x[0].to::<A>();
        out[0] = total.to();
        for (v, out) in x.iter().zip(out).skip(1) {
            total = step(total, v.to());
            *out = total.to();
        }
    };
    add(l, case, calls, case.lane(), Box::new(lane));
}

fn histogram<'a, T: Element>(l: Ndarray, case: &'a Case, calls: &mut Calls<'a>) {
    let x = Ndarray::operand::<T>(case, 0);
    let [bins, low, high] = ["bins", "low", "high"].map(|name| case.params[name]);
    let scale = bins / (high - low);
    let count = move |x: ArrayViewD<T>, _| {
        let mut counts = vec![0i64; bins as usize];
        x.for_each(|v| {
            let v = v.to::<f64>();
            if (low..=high).contains(&v) {
                counts[((v - low) * scale).min(bins - 1.0) as usize] += 1;
            }
        });
        ndarray::Array1::from(counts).into_dyn()
    };
    l.add(calls, move || l.reduce(&x, &case.axes, &count, &|a, b| *a += &b));
}

fn segment_sum<'a, T: Element>(l: Ndarray, case: &'a Case, calls: &mut Calls<'a>) {
    let (x, ids) = (Ndarray::operand::<T>(case, 0), buffer::<i64>(&case.operands[1]));
    l.add(calls, move || {
        let mut sums = vec![T::Sum::zero(); case.result_shape.iter().product()];
        let (x, width) = (x.as_standard_layout(), x.len() / ids.len());
        for (row, &id) in x.as_slice().expect("row-major").chunks(width).zip(ids) {
            let sums = sums[id as usize * width..].iter_mut();
            sums.zip(row).for_each(|(sum, v)| *sum = *sum + v.to());
        }
        peers::reduce::cast::<Ndarray, _, T::SumOut>(ndarray::Array1::from(sums).into_dyn())
    });
}
