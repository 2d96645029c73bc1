//! Reuse of a kernel with its two inputs exchanged.

use crate::Step;
use axiswise_simd::{Dispatch, Kernel, Simd};
use axiswise_span::{Span, isa_of};
use std::marker::PhantomData;

pub trait Original {
    const STEP: Step;
}

pub const fn mirror<T: Original>() -> Step {
    let [a, b, c] = T::STEP.inputs;
    Step { kernel: Dispatch::of::<Mirror<T>>(), inputs: [b, a, c], ..T::STEP }
}

struct Mirror<T>(PhantomData<T>);

impl<T: Original> Kernel for Mirror<T> {
    type Args = Span;

    #[inline(always)]
    unsafe fn run<S: Simd>(simd: S, span: &Span) {
        let [a, b, c] = span.inputs;
        // SAFETY: `simd` proves the instruction set, and the span is the caller's.
        unsafe { T::STEP.kernel.call(isa_of(simd), &Span { inputs: [b, a, c], ..*span }) }
    }
}
