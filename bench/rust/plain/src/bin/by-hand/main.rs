//! The `fused` family as hand-written vector loops, for aligned f32 rows of 768 and nothing else.
//!
//! They allocate nothing, ignore NaN and accumulate in f32: a floor for an interpreter's time.

mod vector;

use plain::Team;
use protocol::{Calls, Case, Result, Sampled, absent};
use std::{array::from_fn, rc::Rc, sync::Mutex};
use vector::*;

const WIDTH: usize = 768;
const VECTORS: usize = WIDTH / 16;
type Row = [Vector; VECTORS];

/// One thread's rows, and what it computes from them.
struct Share {
    x: Vec<Row>,
    y: Vec<Row>,
    out: Vec<Row>,
    bytes: Vec<[[i8; 16]; VECTORS]>,
    numbers: Vec<f32>,
}

/// Folds a row's terms into four independent vectors, then those into one.
#[inline(always)]
fn fold(
    start: f32,
    term: impl Fn(usize) -> Vector,
    f: impl Fn(Vector, Vector) -> Vector,
) -> Vector {
    let mut totals = [splat(start); 4];
    for at in (0..VECTORS).step_by(4) {
        for (n, total) in totals.iter_mut().enumerate() {
            *total = f(*total, term(at + n));
        }
    }
    f(f(totals[0], totals[1]), f(totals[2], totals[3]))
}

#[inline(always)]
fn sum(term: impl Fn(usize) -> Vector) -> Vector {
    fold(0.0, term, |a, b| a + b)
}

fn each_row(op: &str, Share { x, y, out, bytes, numbers }: &mut Share) {
    let pairs = x.iter().zip(y.iter());
    match op {
        "squared_distance" => {
            let row = |(x, y): (&Row, &Row)| sum(|n| (x[n] - y[n]) * (x[n] - y[n]));
            numbers[0] = lanes_sum(pairs.map(row).fold(ZERO, |a, b| a + b));
        }
        "max_abs_diff" => {
            let row = |(x, y): (&Row, &Row)| fold(0.0, |n| abs(x[n] - y[n]), max);
            numbers[0] = lanes_max(pairs.map(row).fold(ZERO, max));
        }
        "cosine" => pairs.zip(numbers).for_each(|((x, y), cosine)| {
            let [mut xy, mut xx, mut yy] = [ZERO; 3];
            for (&x, &y) in x.iter().zip(y) {
                (xy, xx, yy) = (xy + x * y, xx + x * x, yy + y * y);
            }
            *cosine = lanes_sum(xy) / (lanes_sum(xx) * lanes_sum(yy)).sqrt();
        }),
        "axpby" => pairs.zip(out).for_each(|((x, y), out)| {
            for n in 0..VECTORS {
                out[n] = splat(1.5) * x[n] + splat(-0.75) * y[n] + splat(0.25);
            }
        }),
        "gelu" => x.as_flattened().iter().zip(out.as_flattened_mut()).for_each(|(&x, out)| {
            let inner = splat(0.797_884_6) * (x + splat(0.044715) * x * x * x);
            *out = splat(0.5) * x * (splat(1.0) + tanh(inner));
        }),
        "softmax_steps" => x.iter().zip(out).for_each(|(x, out)| {
            let top = splat(lanes_max(fold(f32::NEG_INFINITY, |n| x[n], max)));
            (0..VECTORS).for_each(|n| out[n] = exp(x[n] - top));
            let total = splat(lanes_sum(sum(|n| out[n])));
            out.iter_mut().for_each(|e| *e = *e / total);
        }),
        _ => x.iter().zip(bytes).for_each(|(x, bytes)| {
            let scale = splat(127.0 / lanes_max(fold(0.0, |n| abs(x[n]), max)));
            for n in 0..VECTORS {
                bytes[n] = (x[n] * scale + ROUNDER).0.map(|v| v.to_bits() as i8);
            }
        }),
    }
}

/// Two passes: each thread's sums of its rows and of their squares, then the scores.
fn zscore(team: Team, shares: &[Mutex<Share>], rows: usize) {
    let totals = Mutex::new([[ZERO; VECTORS]; 2]);
    team.run(&|thread| {
        let [mut sums, mut squares] = [[ZERO; VECTORS]; 2];
        for x in &shares[thread].lock().unwrap().x {
            for n in 0..VECTORS {
                (sums[n], squares[n]) = (sums[n] + x[n], mul_add(x[n], x[n], squares[n]));
            }
        }
        let totals = &mut totals.lock().unwrap();
        **totals = [from_fn(|n| totals[0][n] + sums[n]), from_fn(|n| totals[1][n] + squares[n])];
    });
    let ([sums, squares], count) = (totals.into_inner().unwrap(), splat(rows as f32));
    let mean = sums.map(|sum| sum / count);
    let std: Row = from_fn(|n| sqrt(squares[n] / count - mean[n] * mean[n]));
    team.run(&|thread| {
        let Share { x, out, .. } = &mut *shares[thread].lock().unwrap();
        for (x, out) in x.iter().zip(out) {
            (0..VECTORS).for_each(|n| out[n] = (x[n] - mean[n]) / std[n]);
        }
    });
}

fn share(case: &Case, team: Team, thread: usize) -> Mutex<Share> {
    let [start, end] = [thread, thread + 1].map(|n| case.shape[0] * n / team.threads);
    let [x, y] = [0, case.operands.len() - 1].map(|index| -> Vec<Row> {
        let values: &[[f32; 16]] = bytemuck::cast_slice(case.operands[index].bytes());
        (start..end).map(|row| from_fn(|n| Vector(values[row * VECTORS + n]))).collect()
    });
    let rows = end - start;
    let (out, bytes) = (vec![[ZERO; VECTORS]; rows], vec![[[0; 16]; VECTORS]; rows]);
    Mutex::new(Share { x, y, out, bytes, numbers: vec![0.0; rows] })
}

fn result(op: &str, shares: &[Mutex<Share>]) -> Vec<f32> {
    let shares = shares.iter().map(|share| share.lock().unwrap());
    match op {
        "squared_distance" => vec![shares.map(|share| share.numbers[0]).sum()],
        "max_abs_diff" => vec![shares.map(|share| share.numbers[0]).fold(0.0, f32::max)],
        "cosine" => shares.flat_map(|share| share.numbers.clone()).collect(),
        "quantise" => {
            shares.flat_map(|share| share.bytes.concat().concat()).map(f32::from).collect()
        }
        _ => shares.flat_map(|share| share.out.concat()).flat_map(|vector| vector.0).collect(),
    }
}

fn prepare<'a>(team: Team, case: &'a Case, calls: &mut Calls<'a>) -> Result {
    if case.family != "fused" || case.size != "fixed" || case.shape[1] != WIDTH {
        return absent();
    }
    let shares: Rc<[_]> = (0..team.threads).map(|thread| share(case, team, thread)).collect();
    let (op, written) = (case.op.as_str(), Rc::clone(&shares));
    let run = move || {
        let shares = &shares[..];
        match op {
            "zscore" => zscore(team, shares, case.shape[0]),
            _ => team.run(&|thread| each_row(op, &mut shares[thread].lock().unwrap())),
        }
    };
    calls.add("", run, move |(), positions| {
        let all = result(op, &written);
        let values = positions.iter().map(|&at| [all[at].into(), 0.0]).collect();
        Ok(Sampled { dtype: case.result_dtype.clone(), len: all.len(), values })
    });
    Ok(())
}

fn main() -> Result {
    let team = Team::start();
    protocol::serve(&[("version", "")], |case, calls| prepare(team, case, calls))
}
