//! Reductions over all axes, on one thread. They give a plain number, and allocate nothing.

use crate::Ndarray;
use ndarray::LinalgScalar;
use num_traits::{Float, FromPrimitive, One, Zero};
use peers::element::{Element, pair};
use peers::loops::Loops;
use protocol::{Calls, Case, Sampled};

fn add<'a, O: Element>(calls: &mut Calls<'a>, run: Box<dyn Fn() -> O + 'a>) {
    calls.add("to a number", run, |&value, _| Ok(Sampled::one(O::NAME, pair(value))));
}

pub fn folds<'a, T: Element>(case: &'a Case, calls: &mut Calls<'a>) {
    let (x, count) = (Ndarray::operand::<T>(case, 0), case.lane() as i64);
    macro_rules! fold {
        ($identity:expr, $step:expr, $finish:expr) => {
            add(calls, Box::new(move || $finish(x.fold($identity, $step))))
        };
    }
    let root = case.op == "std";
    match case.op.as_str() {
        "sum" => fold!(T::Sum::zero(), |s, v| s + v.to(), T::Sum::to::<T::SumOut>),
        "prod" => fold!(T::Sum::one(), |s, v| s * v.to(), T::Sum::to::<T::SumOut>),
        "mean" => {
            let mean = move |s: T::Mean| (s / count.to()).to::<T::MeanOut>();
            fold!(T::Mean::zero(), |s, v| s + v.to(), mean);
        }
        "max" => {
            fold!(f64::NEG_INFINITY.to::<T::Wide>(), |m, v| m.larger(v.wide()), T::Wide::to::<T>)
        }
        "min" => fold!(f64::INFINITY.to::<T::Wide>(), |m, v| m.smaller(v.wide()), T::Wide::to::<T>),
        "any" => fold!(false, |any, &v| any | (v != T::default()), bool::from),
        "all" => fold!(true, |all, &v| all & (v != T::default()), bool::from),
        "norm" => {
            let norm = |s: T::Real| s.sqrt().to::<T::RealOut>();
            fold!(T::Real::zero(), |s, v| s + v.squared_modulus(), norm);
        }
        "var" | "std" => {
            let spread = move || {
                let mean = x.fold(T::Mean::zero(), |s, v| s + v.to()) / count.to();
                let square = |v: &T| (v.to::<T::Mean>() - mean).squared_modulus::<T::Real>();
                let variance = x.fold(T::Real::zero(), |s, v| s + square(v)) / count.to();
                if root { variance.sqrt() } else { variance }.to::<T::RealOut>()
            };
            add(calls, Box::new(spread));
        }
        "argmax" if x.is_standard_layout() => {
            add(calls, Box::new(move || crate::lanes::argmax(x.as_slice().expect("row-major"))));
        }
        _ => {}
    }
}

pub fn methods<'a, T>(case: &'a Case, calls: &mut Calls<'a>)
where
    T: Element + LinalgScalar + Float + FromPrimitive,
{
    let x = Ndarray::operand::<T>(case, 0);
    match (case.op.as_str(), x.to_slice_memory_order().map(ndarray::aview1)) {
        ("sum", _) => add(calls, Box::new(move || x.sum())),
        ("prod", _) => add(calls, Box::new(move || x.product())),
        ("mean", _) => add(calls, Box::new(move || x.mean().expect("some elements"))),
        ("norm", Some(flat)) => add(calls, Box::new(move || flat.dot(&flat).sqrt())),
        _ => {}
    }
}
