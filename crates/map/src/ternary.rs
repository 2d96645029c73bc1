//! The operations on three operands.

use crate::{Step, coded::Coded, lanes::Truth, real, row::*};
use axiswise_dtype::{DType, DType::*, bf16, f16};
use axiswise_simd::{Dispatch, F8E4M3, F8E5M2, prelude::*};
use axiswise_span::for_each;
use std::hint::select_unpredictable;

/// The step that chooses between elements of a type.
macro_rules! select {
    ($T:ty) => {
        kernel!(|condition: Truth<$T>, a: $T, b: $T| -> $T { condition.select(a, b) })
    };
}

const SELECT_BITS: &[Step] =
    &[select!(u8), light!(select!(u16)), light!(All, select!(u32)), light!(select!(u64))];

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
    1,
);

pub static SELECT: Row = row(&[select!(bool)])
    .any_sign(SELECT_BITS)
    .reusing(FLOATS, SELECT_BITS)
    .reusing(&[Complex64], SELECT_BITS)
    .reusing(&[DType::Complex128], &[SELECT_WIDEST])
    .role(Role::Chooses);

pub static CLIP: Row = row(light!(All, vector!(floats, |x, low, high| real::clip(x, low, high))))
    .with(light!(vector!(coded, |x, low, high| x.clip(low, high))))
    .with(integers!(|x, low, high| x.max(low).min(high)))
    .with(vector!([bool], |x, low, high| (x | low) & high))
    .role(Role::Chooses)
    .finish();
