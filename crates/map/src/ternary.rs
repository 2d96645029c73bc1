//! The operations on three operands.

use crate::{Step, coded::Coded, lanes::Truth, real, row::*};
use axiswise_dtype::{DType, DType::*, bf16, f16};
use axiswise_simd::{Dispatch, F8E4M3, F8E5M2, prelude::*};
use axiswise_span::for_each;
use std::hint::select_unpredictable;

const SELECT_BITS: &[Step] = light!(
    each!(unsigned, T => kernel!(|condition: Truth<T>, a: T, b: T| -> T { condition.select(a, b) }))
);

const SELECT_WIDEST: Step = Step::new(
    // SAFETY: the span holds a byte and two 16-byte elements, and any bytes are valid integers.
    Dispatch::scalar(|span| unsafe {
        // A choice between 16 bytes at once compiles to a branch.
        for_each(span, |condition: u8, a: [u64; 2], b: [u64; 2]| {
            [0, 1].map(|half| select_unpredictable(condition != 0, a[half], b[half]))
        })
    }),
    [Bool, Complex128, Complex128],
    Complex128,
);

pub static SELECT: Row = row(&[light!(kernel!(|condition: Truth<u8>,
                                               a: bool,
                                               b: bool|
 -> bool { condition.select(a, b) }))])
.any_sign(SELECT_BITS)
.reusing(FLOATS, SELECT_BITS)
.reusing(&[Complex64], SELECT_BITS)
.reusing(&[DType::Complex128], &[SELECT_WIDEST])
.role(Role::Chooses);

pub static CLIP: Row = row(light!(vector!(floats, |x, low, high| real::clip(x, low, high))))
    .with(hot!(vector!(coded, |x, low, high| x.maximum(low).minimum(high))))
    .with(light!(vector!(integers, |x, low, high| x.max(low).min(high))))
    .with(vector!([bool], |x, low, high| (x | low) & high))
    .role(Role::Chooses)
    .finish();
