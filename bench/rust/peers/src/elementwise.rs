//! The `elementwise` family on [`Loops`].

use crate::element::{Complex32, Element, F8E4M3, Value, bf16, f16};
use crate::{loops::Loops, with_dtype};
use num_traits::Float;
use protocol::{Calls, Case};

pub fn prepare<'a, L: Loops, T: Element>(l: L, case: &'a Case, calls: &mut Calls<'a>) {
    let arithmetic = const { !matches!(T::NAME.as_bytes(), b"bool") };
    let operand = |index| L::operand::<T>(case, index);
    if case.op == "where" {
        let (mask, a, b) = (L::operand::<bool>(case, 0), operand(1), operand(2));
        return l.add(calls, move || l.zip3(&mask, &a, &b, |m, a, b| if m { a } else { b }));
    }
    let (x, y) = (operand(0), operand(case.operands.len() - 1));
    macro_rules! map {
        ($f:expr) => {
            l.add(calls, move || l.map(&x, $f))
        };
    }
    macro_rules! zip {
        ($f:expr) => {
            l.add(calls, move || l.zip(&x, &y, |a: T, b: T| $f(a.wide(), b.wide()).to::<T>()))
        };
    }
    let real = T::to::<T::Real>;
    match case.op.as_str() {
        "add" if arithmetic => zip!(std::ops::Add::add),
        "multiply" | "outer" if arithmetic => zip!(std::ops::Mul::mul),
        "divide" if const { T::FLOAT || T::COMPLEX } => zip!(std::ops::Div::div),
        "remainder" if !T::COMPLEX => zip!(remainder),
        "maximum" if !T::COMPLEX => zip!(Element::larger),
        "less" if !T::COMPLEX => l.add(calls, move || l.zip(&x, &y, T::less)),
        "clip" if !T::COMPLEX => {
            let [low, high] = ["low", "high"].map(|bound| case.params[bound].to::<T::Wide>());
            map!(move |v: T| v.wide().larger(low).smaller(high).to::<T>());
        }
        "abs" if T::COMPLEX => map!(|z: T| z.to::<Complex32>().norm()),
        "exp" if T::COMPLEX => map!(|z: T| z.to::<Complex32>().exp()),
        "log" if T::COMPLEX => map!(|z: T| z.to::<Complex32>().ln()),
        "abs" => map!(abs::<T>),
        "exp" if T::FLOAT => map!(move |v| real(v).exp().to::<T>()),
        "log" if T::FLOAT => map!(move |v| real(v).ln().to::<T>()),
        "tanh" if T::FLOAT => map!(move |v| real(v).tanh().to::<T>()),
        "copy" => l.add(calls, move || l.row_major(&x)),
        "astype" if const { matches!(T::NAME.as_bytes(), b"f32") } => {
            with_dtype!(case.result_dtype, O in [bf16, f16, F8E4M3, f64, i32] => map!(T::to::<O>), ())
        }
        "astype" if !T::COMPLEX => map!(T::to::<f32>),
        _ => {}
    }
}

/// With the divisor's sign, which is positive in every case.
fn remainder<W: Element + num_traits::Num>(a: W, b: W) -> W {
    let rest = a % b;
    if rest.less(W::zero()) { rest + b } else { rest }
}

fn abs<T: Element>(x: T) -> T {
    match x.value() {
        Value::Int(x) => x.wrapping_abs().to(),
        _ => x.to::<T::Real>().abs().to(),
    }
}
