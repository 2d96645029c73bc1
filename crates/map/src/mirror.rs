//! Reuse of a kernel with its two inputs exchanged.

use crate::Step;
use axiswise_simd::{Dispatch, Isa, Kernel, Simd, is_baseline};
use axiswise_span::Span;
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

#[inline(always)]
pub fn isa_of<S: Simd>(simd: S) -> Isa {
    #[cfg(target_arch = "x86_64")]
    if simd.level().as_avx512().is_some() {
        return Isa::Avx512;
    }
    match is_baseline(simd) {
        true => Isa::Baseline,
        false if cfg!(target_arch = "x86_64") => Isa::Avx2,
        false => Isa::Neon,
    }
}
