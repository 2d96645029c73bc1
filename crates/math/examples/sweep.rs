//! Runs the vector functions of one argument on every `f32`, and prints their largest errors.
//!
//! `cargo run --release -p axiswise-math --example sweep [FUNCTION]...`
//!
//! `AXISWISE_SWEEP_STEP=n` takes every nth encoding instead.
//! The oracle is the `f64` function, which the tests check against 256-bit arithmetic.

#[allow(dead_code)]
#[path = "../tests/math/kernels.rs"]
mod kernels;

use axiswise_math::bounds::{ACTIVATION_ULP, ELEMENTARY_ULP, GELU_TAIL, GELU_TAIL_EPSILONS};
use axiswise_simd::Isa;
use kernels::*;
use std::num::NonZeroU16;
use std::process::ExitCode;

const BLOCK: u32 = 2048;
/// Rounding treats infinity as this value.
const OVERFLOW: f64 = 2.0 * (1u128 << 127) as f64;

#[derive(Clone, Copy, Default)]
struct Worst {
    error: f64,
    at: f32,
}

fn main() -> ExitCode {
    let elementary = [
        exp, expm1, log, log1p, log2, log10, sin, cos, tan, asin, acos, atan, sinh, cosh, tanh,
        asinh, acosh, atanh,
    ];
    let activations = [erf, sigmoid, silu, softplus, gelu, gelu_tanh];
    let mut chosen: Vec<_> = activations.iter().map(|f| (f(), ACTIVATION_ULP)).collect();
    chosen.extend(elementary.iter().map(|f| (f(), ELEMENTARY_ULP)));
    let names: Vec<String> = std::env::args().skip(1).collect();
    let known: Vec<_> = chosen.iter().map(|(function, _)| function.name).collect();
    if let Some(name) = names.iter().find(|name| !known.contains(&name.as_str())) {
        eprintln!("no function {name:?}: choose from {}", known.join(", "));
        return ExitCode::FAILURE;
    }
    chosen.retain(|(f, _)| names.is_empty() || names.iter().any(|name| name == f.name));
    let Ok(step) = std::env::var("AXISWISE_SWEEP_STEP").map_or(Ok(NonZeroU16::MIN), |n| n.parse())
    else {
        eprintln!("AXISWISE_SWEEP_STEP must be a whole number from 1 to 65535");
        return ExitCode::FAILURE;
    };

    println!("| function | largest error | at | bound |\n| --- | --- | --- | --- |");
    let mut within_bounds = true;
    for (function, bound) in chosen {
        let mut print = |range: &str, Worst { error, at }, bound: f64, unit: &str| {
            println!("| {}{range} | {error:.3} {unit} | {at:e} | {bound} {unit} |", function.name);
            within_bounds &= error <= bound;
        };
        let has_tail = function.name.starts_with("gelu");
        let tail = if has_tail { GELU_TAIL } else { f64::NEG_INFINITY };
        let (body, tail) = sweep(&function, tail, step);
        print("", body, bound, "ulp");
        if has_tail {
            print(", tail", tail, GELU_TAIL_EPSILONS, "ε");
        }
    }
    ExitCode::from(u8::from(!within_bounds))
}

/// The worst error in ulps from `tail` up, and the worst absolute error in ε below it.
fn sweep(function: &Function, tail: f64, step: NonZeroU16) -> (Worst, Worst) {
    let isa = Isa::Avx512.best_up_to();
    let mut worst = [Worst::default(); 2];
    let (mut results, mut exact) = ([0f32; BLOCK as usize], [0f64; BLOCK as usize]);
    for first in (0..=u32::MAX).step_by(BLOCK as usize * usize::from(step.get())) {
        let encoding = |i: usize| first.wrapping_add(i as u32 * u32::from(step.get()));
        let inputs: [f32; BLOCK as usize] = std::array::from_fn(|i| f32::from_bits(encoding(i)));
        function.run(isa, &[&inputs], &mut [&mut results]);
        function.run(isa, &[&inputs.map(f64::from)], &mut [&mut exact]);
        let mut errors = [0f64; BLOCK as usize];
        for i in 0..errors.len() {
            errors[i] = error(results[i].into(), exact[i], f64::from(inputs[i]) < tail);
        }
        // Most blocks set no record, and this test of that vectorises.
        let record = |x: f32| if f64::from(x) < tail { worst[1].error } else { worst[0].error };
        if inputs.iter().zip(&errors).fold(false, |any, (&x, &error)| any | (error > record(x))) {
            for (&at, &error) in inputs.iter().zip(&errors) {
                let worst = &mut worst[usize::from(f64::from(at) < tail)];
                if error > worst.error {
                    *worst = Worst { error, at };
                }
            }
        }
    }
    worst.into()
}

fn error(result: f64, exact: f64, absolute: bool) -> f64 {
    let (result, exact) = (result.clamp(-OVERFLOW, OVERFLOW), exact.clamp(-OVERFLOW, OVERFLOW));
    let binade = f64::from_bits(exact.to_bits() & f64::INFINITY.to_bits());
    let binade =
        if absolute { 1.0 } else { binade.clamp(f32::MIN_POSITIVE.into(), OVERFLOW / 2.0) };
    let error = (result - exact).abs() / (binade * f64::from(f32::EPSILON));
    let mismatch = if result.is_nan() & exact.is_nan() { 0.0 } else { f64::INFINITY };
    if error.is_nan() { mismatch } else { error }
}
