//! The `fused` family on [`Loops`]: a closure fuses what one loop can hold.

use crate::reduce::{cast, mean, softmax, sum, variance};
use crate::{element::Element, loops::Loops};
use num_traits::{Float, Zero};
use protocol::{Calls, Case};

pub fn prepare<'a, L: Loops, T: Element>(l: L, case: &'a Case, calls: &mut Calls<'a>) {
    let [x, y] = [0, case.operands.len() - 1].map(|index| L::operand::<T>(case, index));
    let (real, c, axes) = (T::to::<T::Real>, f64::to::<T::Real>, &case.axes[..]);
    match case.op.as_str() {
        "squared_distance" => l.add(calls, move || {
            let square = |a, b| (real(a) - real(b)).powi(2);
            cast::<L, _, T>(l.fold_pairs(&x, &y, square, |a, b| a + b))
        }),
        "max_abs_diff" => l.add(calls, move || {
            cast::<L, _, T>(l.fold_pairs(&x, &y, |a, b| (real(a) - real(b)).abs(), Float::max))
        }),
        "axpby" => l.add(calls, move || {
            l.zip(&x, &y, |x, y| (c(1.5) * real(x) + c(-0.75) * real(y) + c(0.25)).to::<T>())
        }),
        "gelu" => l.add(calls, move || {
            l.map(&x, |x| {
                let x = real(x);
                let inner = c(0.7978845608028654) * (x + c(0.044715) * x * x * x);
                (c(0.5) * x * (c(1.0) + inner.tanh())).to::<T>()
            })
        }),
        "softmax_steps" => l.add(calls, move || softmax(l, &x, case)),
        "zscore" => l.add(calls, move || {
            let mean = mean::<L, T>(l, &x, case);
            let std = L::finish(variance::<L, T>(l, &x, &mean, case), Float::sqrt);
            let (mean, std) = (L::spread(&mean, case), L::spread(&std, case));
            l.zip3(&x, &mean, &std, |x, mean, std| ((real(x) - mean.to()) / std).to::<T>())
        }),
        "cosine" => l.add(calls, move || {
            let products = l.zip(&x, &y, |a, b| real(a) * real(b));
            let dot = sum::<L, T::Real, T::Real>(l, &L::whole(&products), axes);
            let squares = |x| l.fold(x, axes, T::Real::zero(), T::squared_modulus, |a, b| a + b);
            let (xx, yy) = (squares(&x), squares(&y));
            let [dot, xx, yy] = [&dot, &xx, &yy].map(L::whole);
            l.zip3(&dot, &xx, &yy, |dot, xx, yy| (dot / (xx * yy).sqrt()).to::<T>())
        }),
        "quantise" => l.add(calls, move || {
            let top = l.fold(&x, axes, T::Real::zero(), move |v| real(v).abs(), Float::max);
            let scale = L::finish(top, |top| c(127.0) / top);
            l.zip(&x, &L::spread(&scale, case), |x, scale| (real(x) * scale).round().to::<i8>())
        }),
        _ => {}
    }
}
